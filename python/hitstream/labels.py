"""Labels a result with its truth, by the report's own matching."""

import logging
import os
import re
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hitstream import result as results
from hitstream.errors import InputError
from hitstream.reporting import matching
from hitstream.reporting.curves import Rates, axis_of
from hitstream.reporting.figures import figures_of
from hitstream.reporting.score import score_of
from hitstream.reporting.sections import sections_of
from hitstream.reporting.sources import TruthSource, truth_beside, truth_in
from hitstream.reporting.tables import Array, ResultReader, row_of
from hitstream.reporting.trackml import TrackmlTruth
from hitstream.reporting.truth import NONE
from hitstream.result import Result, StrPath, Table


def as_result(given: Result | StrPath) -> Result:
    return given if isinstance(given, Result) else results.open(given)


def reader_of(result: Result) -> ResultReader:
    if not hasattr(result.stored["tracks"]["pt"], "dtype"):
        raise InputError("the result is on the GPU; run the job with on_device=False")
    result.check_members()
    return ResultReader(result.path or Path("the result"), result.stored, result.attributes)


def source_of(reader: ResultReader, truth: StrPath | None) -> TruthSource:
    if not isinstance(truth, str | os.PathLike | None):
        raise InputError(f"the truth is the path of a directory, not a {type(truth).__name__}")
    if (directory := truth_beside(reader) if truth is None else Path(truth)) is None:
        raise InputError("no truth lies beside the job's input; name its directory")
    if (prefix := re.fullmatch(r"event(\d{9})", directory.name)) and not directory.is_dir():
        if len(reader.numbers) > 1:
            raise InputError(f"{directory} is one event, but the result has {len(reader.numbers)}; name its directory")
        return TrackmlTruth(directory.parent, int(prefix[1]))
    if not directory.is_dir():
        raise InputError(f"the truth is a directory, which {directory} is not")
    return truth_in(directory)


class Match:
    """A result with its truth. docs/physics.md has the definitions.

    A particle is given as `particle`, the truth's own number or id, and as `particle_row`, its row in `particles`.
    Both are -1 for none. Each of the report's `figures` is an attribute too, such as `efficiency` and `fake_rate`.
    """

    def __init__(self, result: Result, reader: ResultReader, truth: TruthSource) -> None:
        """match() makes one."""
        self._stored = result.stored
        self._result = reader.read()
        given = truth.read(reader.numbers)
        if "hit_id" not in given.traces and self._result.hits is None:
            raise InputError('matching to the truth of raw data needs the hits; give the job keep="hits"')
        self._matches = matching.match(self._result, given)
        self._truth = self._matches.truth
        for note in reader.notes:
            logging.getLogger("hitstream").warning("%s", note)

    def __getattr__(self, name: str) -> float:
        if name.startswith("_") or name not in self.figures:
            raise AttributeError(f"a Match has no '{name}'")
        return self.figures[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.figures]

    def __repr__(self) -> str:
        shown = ", ".join(f"{key} {self.figures[key]:.4f}" for key in ("efficiency", "fake_rate", "duplicate_rate"))
        return f"<Match of {self.figures['events']} events: {shown}>"

    @cached_property
    def figures(self) -> dict[str, float]:
        """The report's table, by the keys of its --json."""
        return {f.key: f.value for group in figures_of(self._result, self._matches).values() for f in group}

    @cached_property
    def curves(self) -> dict[str, Table]:
        """The report's charts by their titles: each bin's `low`, `high` and `value`; of a rate `passed` and `total`."""
        tables = {}
        for curve in (curve for section in sections_of(self._result, self._matches) for curve in section.curves):
            axis = axis_of([curve])
            counts = {"passed": curve.passed, "total": curve.totals} if isinstance(curve, Rates) else {}
            tables[curve.title] = Table(
                {"low": axis.edges[:-1], "high": axis.edges[1:], "value": curve.values(axis)} | counts
            )
        return tables

    @cached_property
    def tracks(self) -> Table:
        """For each row of the result's tracks: its particle, `fake` and `duplicate`.

        Only those are `judged` that are loose, and in no event that repeats another.
        """
        particle, rows = self._matches.particle, self._result.tracks["row"]
        flags = {"judged": np.ones(len(rows), bool), "fake": particle == NONE, "duplicate": self._matches.duplicate}
        return self._for_all("tracks", rows, self._named(particle) | flags)

    @cached_property
    def hits(self) -> Table:
        """For each row of the result's hits: its particle, or one of those of a merged cluster."""
        return self._for_all("hits", self._kept_hits()["row"], self._named(self._owners))

    @cached_property
    def track_hits(self) -> Table:
        """For each row of the result's track_hits: the particle of the hit."""
        listed = self._result.track_hits
        if "row" not in listed:
            raise InputError("the result has no table track_hits")
        if "hit_id" in self._truth.traces:
            owners = _first_of_each(len(listed["row"]), *matching.match_by_id(self._result, self._truth))
        else:
            owners = self._owners[
                row_of(self._kept_hits(), self._result.tracks["event"][listed["track"]], listed["hit"])
            ]
        return self._for_all("track_hits", listed["row"], self._named(owners))

    @cached_property
    def vertices(self) -> Table:
        """For each row of the result's vertices: its row in `collisions` or -1, and whether it is `split`."""
        columns = {"collision_row": self._matches.collision, "split": self._matches.split}
        return self._for_all("vertices", self._result.vertices["row"], columns)

    @cached_property
    def particles(self) -> Table:
        """The true particles, in cm and GeV, and whether each is `found`."""
        return Table(self._truth.particles | {"found": self._matches.particle_found})

    @cached_property
    def collisions(self) -> Table:
        """The true collisions, and whether each is `found` or `merged`."""
        return Table(
            self._truth.vertices | {"found": self._matches.collision_found, "merged": self._matches.collision_merged}
        )

    @cached_property
    def score(self) -> float:
        """The TrackML challenge's, over the hits of the result."""
        return score_of(self._result, self._owners, self._truth)

    def _kept_hits(self) -> dict[str, Array]:
        if self._result.hits is None:
            raise InputError('the result has no hits; give the job keep="hits"')
        return self._result.hits

    @cached_property
    def _owners(self) -> Array:
        hits = self._kept_hits()
        size = len(hits["row"])
        if "hit_id" in self._truth.traces:
            return _first_of_each(
                size, *matching.owners_by_id(self._result.path, hits["event"], hits["hit_id"], self._truth)
            )
        return _first_of_each(size, *matching.owners_by_place(hits, np.arange(size), self._truth))

    def _named(self, rows: Array) -> dict[str, Array]:
        return {"particle": np.append(self._truth.particles["particle"], NONE)[rows], "particle_row": rows}

    def _for_all(self, name: str, rows: Array, columns: dict[str, Array]) -> Table:
        table: dict[str, Any] = {"event": self._stored[name]["event"][:]}
        for key, values in columns.items():
            table[key] = np.full(len(table["event"]), False if values.dtype == bool else NONE, values.dtype)
            table[key][rows] = values
        return Table(table)


def _first_of_each(size: int, rows: Array, particles: Array) -> Array:
    owners = np.full(size, NONE)
    distinct, first = np.unique(rows, return_index=True)
    owners[distinct] = particles[first]
    return owners


def match(result: Result | StrPath, truth: StrPath | None = None) -> Match:
    """Matches tracks and hits to particles, and vertices to collisions.

    `truth` is a directory of generate(), or one with the files of the TrackML challenge; by default that of the job's
    input. For a result of one event it may be a prefix such as DIR/event000021000, whatever the result's number. Its
    rows may be in any order. Truth that is cut, doubled or not finite raises InputError.
    """
    result = as_result(result)
    reader = reader_of(result)
    return Match(result, reader, source_of(reader, truth))
