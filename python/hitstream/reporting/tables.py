"""Reads result files and truth tables into columns."""

import warnings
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
TRUTH_COLUMNS = {
    "vertices": ["event", "z", "signal"],
    "particles": ["event", "vertex", "signal", "primary", "charge", "pt", "eta", "phi", "tip", "zip"],
    "crossings": ["event", "particle", "module", "x_local", "y_local"],
}
WHOLE_NUMBERS = {"event", "vertex", "signal", "primary", "particle", "module"}


class ReportError(Exception):
    """A fault of the input, told to the user without a traceback."""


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


@dataclass(frozen=True)
class Truth:
    vertices: Table
    particles: Table
    crossings: Table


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
    """A job that repeats its input counts on. Raw events count from 1, but a table of hits has numbers of its own."""
    numbers, period = events["event"], int(file.attrs["input_events"])
    if period <= 0:
        return numbers
    if not events["digis"].any():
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
        raise ReportError(f"{path}: it holds no reconstructed event")
    left_out = {
        "that the job refused": len(events["event"]) - len(reconstructed),
        "that repeat earlier ones": len(reconstructed) - len(distinct),
        "beyond --maxEvents": len(distinct) - len(chosen),
    }
    notes = [f"Left out: {count} events {why}." for why, count in left_out.items() if count]
    if file.attrs.get("interrupted", 0):
        notes.append("The job was interrupted.")

    def read(name: str, counts: Array) -> Table:
        group = file[name]
        if len(group["event"]) != counts.sum():
            raise ValueError(f"the events count {counts.sum()} {name}, but there are {len(group['event'])}")
        rows = expand((np.cumsum(counts) - counts)[chosen], counts[chosen])
        numbers = np.repeat(events["event"][chosen], counts[chosen])
        end = int(rows.max(initial=-1)) + 1
        if name == "tracks":
            loose = group["quality"][:end][rows] >= LOOSE
            rows, numbers = rows[loose], numbers[loose]
        return {column: group[column][:end][rows] for column in RESULT_COLUMNS[name]} | {"event": numbers}

    counts = {name: events[name].astype(np.int64) for name in ("tracks", "vertices", "clusters")}
    data = _text(file, "data")
    return Result(
        path,
        _text(file, "job"),
        Path(data) if data else None,
        notes,
        take(events, chosen),
        read("tracks", counts["tracks"]),
        read("vertices", counts["vertices"]),
        read("hits", counts["clusters"]) if "hits" in file else None,
    )


def expand(starts: Array, counts: Array) -> Array:
    """The ranges with these starts and lengths, one after the other."""
    return np.asarray(np.arange(counts.sum()) + np.repeat(starts - (np.cumsum(counts) - counts), counts))


def has_truth(directory: Path) -> bool:
    return (directory / "truth_particles.csv").is_file()


def read_truth(directory: Path, events: Array) -> Truth:
    """The truth of these events."""
    tables = {}
    for name, columns in TRUTH_COLUMNS.items():
        table = _read_csv(directory / f"truth_{name}.csv", columns)
        rows = np.flatnonzero(np.isin(table["event"], events))
        tables[name] = take(table, rows[np.argsort(table["event"][rows], kind="stable")])
    truth = Truth(**tables)
    if len(missing := np.setdiff1d(events, truth.vertices["event"])):
        raise ReportError(f"{directory}: there is no truth for event {missing[0]}")
    _check_numbers(directory / "truth_particles.csv", truth.particles, "vertex", truth.vertices)
    _check_numbers(directory / "truth_crossings.csv", truth.crossings, "particle", truth.particles)
    return truth


def _check_numbers(path: Path, table: Table, column: str, target: Table) -> None:
    event, number = table["event"], table[column]
    wrong = (number < 0) | (row_of(target, event, number) >= np.searchsorted(target["event"], event, "right"))
    if wrong.any():
        raise ReportError(f"{path}: event {event[wrong][0]} has no {column} {number[wrong][0]}")


def _read_csv(path: Path, columns: list[str]) -> Table:
    try:
        with path.open(encoding="utf-8-sig") as file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "loadtxt: input contained no data")
            header = file.readline().strip().split(",")
            if missing := [name for name in columns if name not in header]:
                raise ReportError(f"{path}: it has no column '{missing[0]}'")
            types = [(name, np.int64 if name in WHOLE_NUMBERS else np.float32) for name in columns]
            rows = np.loadtxt(file, types, delimiter=",", usecols=[header.index(name) for name in columns], ndmin=1)
    except (OSError, ValueError) as error:
        raise ReportError(f"{path}: {error.strerror if isinstance(error, OSError) else error}") from error
    return {name: rows[name] for name in columns}
