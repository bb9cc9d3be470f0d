"""Reads result files into columns."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from hitstream.series import fault_of_members

Array = NDArray[Any]
Table = dict[str, Array]

FORMAT = "hitstream-results"
FORMAT_VERSION = 1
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
# Columns of the hits that only some files have.
HIT_LABELS = ["layer", "module_id"]


class ReportError(Exception):
    """A fault of the input, told to the user without a traceback."""


class NoEventError(ReportError):
    """A sound result file has no event to show."""


@dataclass(frozen=True)
class Result:
    """Each reconstructed event of the input once, under its number in the input. The tracks are the loose ones."""

    path: Path
    job: str
    data: Path | None
    notes: list[str]
    events: Table
    tracks: Table
    vertices: Table
    hits: Table | None
    # For each hit of each track, from the inside outwards: the track's row, the hit's number, and any hit_id.
    track_hits: Table

    def module(self, label: str) -> dict[str, Any]:
        """The parameters of a module of the job; none if it has no such module."""
        try:
            return dict(tomllib.loads(self.job).get(label, {}))
        except tomllib.TOMLDecodeError:
            return {}


def take(table: Table, rows: Array) -> Table:
    return {name: column[rows] for name, column in table.items()}


def row_of(table: Table, event: Array, number: Array) -> Array:
    """The rows of the objects that have these numbers in these events."""
    return np.asarray(np.searchsorted(table["event"], event) + number)


def read_result(path: Path, max_events: int | None) -> Result:
    if not path.is_file():
        raise ReportError(f"{path}: there is no such file; cuda and serial write one with --output")
    try:
        with h5py.File(path, "r", locking=False) as file:
            return _read_result(path, file, max_events)
    except (OSError, KeyError, ValueError, IndexError) as error:
        raise ReportError(f"{path}: it is not a whole result file: {error}") from error


def _text(file: Any, attribute: str) -> str:
    return str(file.attrs.get(attribute, ""))


def _numbers_in_input(file: Any, events: Table) -> Array:
    """A job that repeats its input counts on. Raw events count from 1, but hits and skims have their own numbers."""
    numbers, period = events["event"], int(file.attrs["input_events"])
    if period <= 0:
        return numbers
    if not events["digis"].any() or ("input_checksum" in file.attrs and "input_sizes" not in file.attrs):
        return np.asarray(numbers[np.arange(len(numbers)) % period])
    return np.asarray((numbers - 1) % period + 1)


def _read_result(path: Path, file: Any, max_events: int | None) -> Result:
    if _text(file, "format") != FORMAT:
        raise ReportError(f"{path}: this HDF5 file does not hold Hitstream's results")
    if (version := file.attrs["format_version"]) != FORMAT_VERSION:
        raise ReportError(f"{path}: its format has version {version}, but this script reads version {FORMAT_VERSION}")

    if fault := fault_of_members(file):
        raise ReportError(f"{path}: {fault}")

    events = {name: file["events"][name][:] for name in RESULT_COLUMNS["events"]}
    events["event"] = _numbers_in_input(file, events)
    reconstructed = np.flatnonzero(events["status"] == 0)
    distinct = reconstructed[np.unique(events["event"][reconstructed], return_index=True)[1]]
    chosen = distinct[:max_events]
    if len(chosen) == 0:
        raise NoEventError(f"{path}: it holds no reconstructed event")
    left_out = {
        "that the job refused": len(events["event"]) - len(reconstructed),
        "that repeat earlier ones": len(reconstructed) - len(distinct),
        "beyond --maxEvents": len(distinct) - len(chosen),
    }
    notes = [f"Left out: {count} events {why}." for why, count in left_out.items() if count]
    if file.attrs.get("interrupted", 0):
        notes.append("The job was interrupted.")

    def rows_of(name: str, counts: Array) -> Table:
        counts = counts.astype(np.int64)
        if (size := len(file[name]["event"])) != counts.sum():
            raise ValueError(f"the events count {counts.sum()} {name}, but there are {size}")
        rows = expand((np.cumsum(counts) - counts)[chosen], counts[chosen])
        return {"row": rows, "event": np.repeat(events["event"][chosen], counts[chosen])}

    def read(name: str, rows: Table) -> Table:
        labels = [label for label in HIT_LABELS if label in file[name]]
        return _read_rows(file[name], RESULT_COLUMNS[name] + labels, rows["row"]) | rows

    tracks = rows_of("tracks", events["tracks"])
    tracks = read("tracks", take(tracks, _read_rows(file["tracks"], ["quality"], tracks["row"])["quality"] >= LOOSE))
    data = _text(file, "data")
    return Result(
        path,
        _text(file, "job"),
        Path(data) if data else None,
        notes,
        take(events, chosen),
        tracks,
        read("vertices", rows_of("vertices", events["vertices"])),
        read("hits", rows_of("hits", events["clusters"])) if "hits" in file else None,
        _read_track_hits(file, tracks),
    )


def _read_rows(group: Any, columns: list[str], rows: Array) -> Table:
    end = int(rows.max(initial=-1)) + 1
    return {column: group[column][:end][rows] for column in columns}


def _read_track_hits(file: Any, tracks: Table) -> Table:
    if "track_hits" not in file:
        numbers = np.stack([tracks[name] for name in HIT_COLUMNS], axis=1)
        track, place = np.nonzero(numbers >= 0)
        return {"track": track, "hit": numbers[track, place]}
    counts = file["tracks"]["n_hits"][:].astype(np.int64)
    if (size := len(file["track_hits"]["hit"])) != counts.sum():
        raise ValueError(f"the tracks count {counts.sum()} hits, but track_hits has {size}")
    own = counts[tracks["row"]]
    rows = expand((np.cumsum(counts) - counts)[tracks["row"]], own)
    return _read_rows(file["track_hits"], ["hit", "hit_id"], rows) | {"track": np.repeat(np.arange(len(own)), own)}


def expand(starts: Array, counts: Array) -> Array:
    """The ranges with these starts and lengths, one after the other."""
    return np.asarray(np.arange(counts.sum()) + np.repeat(starts - (np.cumsum(counts) - counts), counts))
