"""Reads result files into columns."""

import bisect
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hitstream.errors import InputError

Array = NDArray[Any]
Table = dict[str, Array]

LOOSE = 2
HIT_COLUMNS = [f"hit{i}" for i in range(6)]
RESULT_COLUMNS = {
    "events": ["event", "digis", "clusters", "tracks", "good_tracks", "vertices", "status"],
    "tracks": [
        *["event", "quality", "n_hits", *HIT_COLUMNS, "pt", "eta", "phi", "tip", "zip", "charge", "chi2", "vertex"],
        *["phi_var", "tip_var", "inv_pt_var", "cot_theta_var", "zip_var"],
    ],
    "vertices": ["event", "z", "weight", "ndof", "sum_pt2"],
    "hits": ["event", "module", "x_local", "y_local", "x", "y", "z", "size_x", "size_y"],
}
# The column of the events that counts the rows of a table.
COUNTED_BY = {"tracks": "tracks", "vertices": "vertices", "hits": "clusters"}
# Columns of the hits that only some files have.
HIT_LABELS = ["layer", "module_id", "hit_id"]
# The hits and ntuplets of a chunk: ten events at pile-up 50.
ROWS_AT_ONCE = 200_000


class ReportError(InputError):
    """A fault of the input, told to the user without a traceback."""


class NoEventError(ReportError):
    """A sound result file has no event to show."""


@dataclass(frozen=True)
class Result:
    """Some events, under their numbers in the input. The tracks are the loose ones. `row` is that in the file."""

    path: Path
    events: Table
    tracks: Table
    vertices: Table
    hits: Table | None
    # For each hit of each track, from the inside outwards: the track's row, the hit's number, and any hit_id.
    track_hits: Table
    attributes: Mapping[str, Any]


def module_of(job: str, label: str) -> dict[str, Any]:
    """The parameters of a module in the text of a job; none if it has no such module."""
    try:
        return dict(tomllib.loads(job).get(label, {}))
    except tomllib.TOMLDecodeError:
        return {}


def take(table: Table, rows: Array) -> Table:
    return {name: column[rows] for name, column in table.items()}


def row_of(table: Table, event: Array, number: Array) -> Array:
    """The rows of the objects that have these numbers in these events."""
    return np.asarray(np.searchsorted(table["event"], event) + number)


class ResultReader:
    """Reads each reconstructed event of the input once, from the tables of a result file or of a run."""

    def __init__(self, path: Path, tables: Any, attributes: Mapping[str, Any], max_events: int | None = None) -> None:
        self.path, self._tables, self._attributes = path, tables, attributes
        self.job = str(attributes.get("job", ""))
        self.data = Path(str(data)) if (data := attributes.get("data")) else None
        with self._reading():
            self._events = {name: tables["events"][name][:].astype(np.int64) for name in RESULT_COLUMNS["events"]}
            self.is_from_hits = not self._events["digis"].any()
            self._written = self._events["event"]
            self._events["event"] = self._numbers_in_input(attributes)
            self._starts = {name: self._starts_of(name) for name in COUNTED_BY if name in tables}
        reconstructed = np.flatnonzero(self._events["status"] == 0)
        distinct = reconstructed[np.unique(self._events["event"][reconstructed], return_index=True)[1]]
        self._chosen = distinct[:max_events]
        if len(self._chosen) == 0:
            raise NoEventError(f"{path}: it holds no reconstructed event")
        # Ascending.
        self.numbers = self._events["event"][self._chosen]
        left_out = {
            "that the job refused": len(self._written) - len(reconstructed),
            "that repeat earlier ones": len(reconstructed) - len(distinct),
            "beyond --maxEvents": len(distinct) - len(self._chosen),
        }
        self.notes = [f"Left out: {count} events {why}." for why, count in left_out.items() if count]
        if attributes.get("interrupted", 0):
            self.notes.append("The job was interrupted.")

    def chunks(self) -> Iterator[Result]:
        sizes = (self._events["clusters"] + self._events["tracks"] + 1)[self._chosen]
        # A job that repeats its input may hold neighbouring events far apart.
        apart = np.diff(self._chosen) < 0
        ends = np.flatnonzero(apart | (np.diff(np.cumsum(sizes) // ROWS_AT_ONCE) > 0)) + 1
        return map(self.read, np.split(self.numbers, ends))

    def read(self, numbers: Array | None = None) -> Result:
        """These ascending ones of `numbers`, or all."""
        chosen = self._chosen if numbers is None else self._chosen[np.searchsorted(self.numbers, numbers)]

        def rows_of(name: str) -> Table:
            counts = self._events[COUNTED_BY[name]][chosen]
            rows = expand(self._starts[name][chosen], counts)
            return {"row": rows, "event": np.repeat(self._events["event"][chosen], counts)}

        def read(name: str, rows: Table) -> Table:
            labels = [label for label in HIT_LABELS if label in self._tables[name]]
            return read_rows(self._tables[name], RESULT_COLUMNS[name] + labels, rows["row"]) | rows

        with self._reading():
            tracks = rows_of("tracks")
            loose = read_rows(self._tables["tracks"], ["quality"], tracks["row"])["quality"] >= LOOSE
            tracks = read("tracks", take(tracks, loose))
            hits = read("hits", rows_of("hits")) if "hits" in self._tables else None
            vertices = read("vertices", rows_of("vertices"))
            events, track_hits = take(self._events, chosen), self._hits_of(tracks, chosen)
            return Result(self.path, events, tracks, vertices, hits, track_hits, self._attributes)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, KeyError, ValueError, IndexError) as error:
            raise ReportError(f"{self.path}: it is not a whole result file: {error}") from error

    def _numbers_in_input(self, attributes: Mapping[str, Any]) -> Array:
        """A job that repeats its input counts on. Raw events count from 1, but hits and skims have their own."""
        if (period := int(attributes["input_events"])) <= 0:
            return np.asarray(self._written)
        if self.is_from_hits or ("input_checksum" in attributes and "input_sizes" not in attributes):
            return np.asarray(self._written[np.arange(len(self._written)) % period])
        return np.asarray((self._written - 1) % period + 1)

    def _starts_of(self, name: str) -> Array:
        counts = self._events[COUNTED_BY[name]]
        if (size := len(self._tables[name]["event"])) != counts.sum():
            raise ValueError(f"the events count {counts.sum()} {name}, but there are {size}")
        return np.asarray(np.cumsum(counts) - counts)

    def _hits_of(self, tracks: Table, chosen: Array) -> Table:
        if "track_hits" not in self._tables:
            numbers = np.stack([tracks[name] for name in HIT_COLUMNS], axis=1)
            track, place = np.nonzero(numbers >= 0)
            return {"track": track, "hit": numbers[track, place]}
        listed, low, high = self._tables["track_hits"], chosen.min(), chosen.max()
        first = bisect.bisect_left(listed["event"], self._written[low])
        end = bisect.bisect_right(listed["event"], self._written[high])
        first_track = self._starts["tracks"][low]
        end_track = self._starts["tracks"][high] + self._events["tracks"][high]
        counts = self._tables["tracks"]["n_hits"][first_track:end_track].astype(np.int64)
        if end - first != counts.sum():
            raise ValueError(f"some tracks count {counts.sum()} hits, but track_hits has {end - first} of theirs")
        own = tracks["row"] - first_track
        rows = first + expand((np.cumsum(counts) - counts)[own], counts[own])
        track = np.repeat(np.arange(len(own)), counts[own])
        return read_rows(listed, ["hit", "hit_id"], rows) | {"track": track, "row": rows}


def read_rows(group: Any, columns: list[str], rows: Array) -> Table:
    first, end = (int(rows.min()), int(rows.max()) + 1) if len(rows) else (0, 0)
    return {column: group[column][first:end][rows - first] for column in columns}


def expand(starts: Array, counts: Array) -> Array:
    """The ranges with these starts and lengths, one after the other."""
    return np.asarray(np.arange(counts.sum()) + np.repeat(starts - (np.cumsum(counts) - counts), counts))
