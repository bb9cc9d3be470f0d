"""The truth of events, and the reader of the generator's tables of it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hitstream.reporting.csv_rows import EventRows
from hitstream.reporting.tables import Array, ReportError, Table, row_of, take

NONE = -1
COLUMNS = {
    "vertices": ["event", "vertex", "z", "signal"],
    "particles": ["event", "particle", "vertex", "signal", "primary", "charge", "pt", "eta", "phi", "tip", "zip"],
    "crossings": ["event", "particle", "module", "x_local", "y_local"],
    "hits": ["event", "hit_id", "particle"],
}


@dataclass(frozen=True)
class Truth:
    """Each table is in the order of the events. In each event, vertices and particles are in that of their numbers."""

    vertices: Table
    particles: Table
    # Where the particles were seen, with the columns of either crossings or hits.
    traces: Table
    # Beside the traces of hits: the event and hit_id of those that belong to no particle.
    noise: Table | None = None


class GeneratedTruth:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._traces = "hits" if self._path("hits").is_file() else "crossings"
        names = ("vertices", "particles", self._traces)
        self._tables = {name: EventRows(self._path(name), COLUMNS[name], ["n_layers"]) for name in names}

    @staticmethod
    def is_in(directory: Path) -> bool:
        return (directory / "truth_particles.csv").is_file()

    def _path(self, name: str) -> Path:
        return self._directory / f"truth_{name}.csv"

    def read(self, events: Array) -> Truth:
        """The truth of these ascending events."""
        vertices = self._numbered("vertices", "vertex", events)
        if len(missing := np.setdiff1d(events, vertices["event"])):
            raise ReportError(f"{self._directory}: there is no truth for event {missing[0]}")
        particles = self._numbered("particles", "particle", events)
        traces, noise = self._tables[self._traces].read(events), None
        keys = ["event", "hit_id"] if self._traces == "hits" else COLUMNS["crossings"]
        if self._traces == "crossings":
            # A particle that loops may come back to the very same place, in the next row.
            traces = take(traces, np.any([np.diff(traces[key], prepend=np.nan) != 0 for key in keys], axis=0))
        traces = sorted_without_twins(self._path(self._traces), traces, keys)
        if self._traces == "hits":
            traces, noise = take(traces, traces["particle"] != NONE), take(traces, traces["particle"] == NONE)
        self._check_references("particles", particles, "vertex", "vertices", vertices)
        self._check_references(self._traces, traces, "particle", "particles", particles)

        seen = np.bincount(row_of(particles, traces["event"], traces["particle"]), minlength=len(particles["event"]))
        if len(short := np.flatnonzero(seen < particles.get("n_layers", 0))):
            event, number, layers = (particles[name][short[0]] for name in ("event", "particle", "n_layers"))
            raise ReportError(
                f"{self._path(self._traces)}: particle {number} of event {event} crossed {layers} layers, but has "
                f"{seen[short[0]]} rows, so the table is cut"
            )
        return Truth(vertices, particles, traces, noise)

    def _numbered(self, name: str, number: str, events: Array) -> Table:
        table = sorted_without_twins(self._path(name), self._tables[name].read(events), ["event", number])
        expected = np.arange(len(table["event"])) - np.searchsorted(table["event"], table["event"])
        if len(wrong := np.flatnonzero(table[number] != expected)):
            event = table["event"][wrong[0]]
            raise ReportError(
                f"{self._path(name)}: event {event} has no {number} {expected[wrong[0]]}, so the table is cut"
            )
        return table

    def _check_references(self, name: str, table: Table, column: str, target_name: str, target: Table) -> None:
        event, number = table["event"], table[column]
        wrong = (number < 0) | (row_of(target, event, number) >= np.searchsorted(target["event"], event, "right"))
        if wrong.any():
            raise ReportError(
                f"{self._path(target_name)}: event {event[wrong][0]} has no {column} {number[wrong][0]}, which "
                f"{self._path(name).name} names; is the table cut?"
            )


def sorted_without_twins(path: Path, table: Table, keys: list[str]) -> Table:
    table = take(table, np.lexsort([table[key] for key in reversed(keys)]))
    if len(twins := np.flatnonzero(np.all([table[key][1:] == table[key][:-1] for key in keys], axis=0))):
        raise ReportError(f"{path}: the row of {', '.join(f'{key} {table[key][twins[0]]}' for key in keys)} is doubled")
    return table
