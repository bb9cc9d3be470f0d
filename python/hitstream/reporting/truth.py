"""The truth of events, and the reader of the generator's tables of it."""

import gzip
import warnings
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hitstream.reporting.tables import Array, ReportError, Table, row_of, take

NONE = -1
COLUMNS = {
    "vertices": ["event", "z", "signal"],
    "particles": ["event", "vertex", "signal", "primary", "charge", "pt", "eta", "phi", "tip", "zip"],
    "crossings": ["event", "particle", "module", "x_local", "y_local"],
    "hits": ["event", "particle", "hit_id"],
}
WHOLE_NUMBERS = {"event", "vertex", "signal", "primary", "particle", "module", "hit_id", "particle_id"}


@dataclass(frozen=True)
class Truth:
    """Each table is in the order of the events."""

    vertices: Table
    particles: Table
    # Where the particles were seen, with the columns of either crossings or hits.
    traces: Table


def holds_truth(directory: Path) -> bool:
    return (directory / "truth_particles.csv").is_file()


def read_truth(directory: Path, events: Array) -> Truth:
    """The truth of these events."""

    def read(name: str) -> Table:
        table = read_csv(directory / f"truth_{name}.csv", COLUMNS[name])
        rows = np.flatnonzero(np.isin(table["event"], events) & (table["particle"] != NONE if name == "hits" else True))
        return take(table, rows[np.argsort(table["event"][rows], kind="stable")])

    traces = "hits" if (directory / "truth_hits.csv").is_file() else "crossings"
    truth = Truth(read("vertices"), read("particles"), read(traces))
    if len(missing := np.setdiff1d(events, truth.vertices["event"])):
        raise ReportError(f"{directory}: there is no truth for event {missing[0]}")
    _check_numbers(directory / "truth_particles.csv", truth.particles, "vertex", truth.vertices)
    _check_numbers(directory / f"truth_{traces}.csv", truth.traces, "particle", truth.particles)
    return truth


def _check_numbers(path: Path, table: Table, column: str, target: Table) -> None:
    event, number = table["event"], table[column]
    wrong = (number < 0) | (row_of(target, event, number) >= np.searchsorted(target["event"], event, "right"))
    if wrong.any():
        raise ReportError(f"{path}: event {event[wrong][0]} has no {column} {number[wrong][0]}")


def read_csv(path: Path, columns: list[str]) -> Table:
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "loadtxt: input contained no data")
            header = file.readline().strip().split(",")
            if missing := [name for name in columns if name not in header]:
                raise ReportError(f"{path}: it has no column '{missing[0]}'")
            types = [(name, np.int64 if name in WHOLE_NUMBERS else np.float32) for name in columns]
            rows = np.loadtxt(file, types, delimiter=",", usecols=[header.index(name) for name in columns], ndmin=1)
    except (OSError, ValueError, EOFError, zlib.error) as error:
        raise ReportError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    return {name: rows[name] for name in columns}
