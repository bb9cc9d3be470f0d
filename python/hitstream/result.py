"""The tables of a run or of a result file."""

import json
import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hitstream.errors import InputError

if TYPE_CHECKING:
    from hitstream._native import Tables

StrPath = str | os.PathLike[str]


class Table(dict[str, Any]):
    """Columns of one length, by name: numpy arrays, or for a run `on_device` what `torch.from_dlpack` takes.

    `pandas.DataFrame(table)` and `pyarrow.table(table)` take it as it is. `units` has those of the columns with one.
    """

    def __init__(self, columns: Mapping[str, Any], units: Mapping[str, str] | None = None, rows: int | None = None):
        super().__init__(columns)
        self.units = dict(units or {})
        self.rows = len(next(iter(columns.values()), ())) if rows is None else rows

    def __missing__(self, name: str) -> Any:
        raise KeyError(f"there is no column {name!r} among {', '.join(self)}")

    def where(self, rows: Any) -> "Table":
        """The rows of a mask, a slice or a list of indices."""
        return Table({name: column[rows] for name, column in self.items()}, self.units)

    def __repr__(self) -> str:
        return f"<Table of {self.rows} rows: {', '.join(self)}>"


class ResultHits(Table):
    """Hits as results have them, in cm and from the beam spot, which a job knows when it is given them."""

    # The text of the job that made them.
    job = ""

    def where(self, rows: Any) -> "ResultHits":
        chosen = ResultHits(super().where(rows), self.units)
        chosen.job = self.job
        return chosen


def _table(name: str, columns: Mapping[str, Any], units: Mapping[str, str], rows: int | None = None) -> Table:
    return (ResultHits if name == "hits" else Table)(columns, units, rows)


def tables_of(tables: "Tables") -> dict[str, Table]:
    return {name: _table(name, *parts) for name, parts in tables.items()}


def refuse_repeats(events: NDArray[Any]) -> None:
    """Rows are grouped by their event's number."""
    if len(back := np.flatnonzero(events[1:] <= events[:-1])):
        raise InputError(
            f"event {events[back[0] + 1]} follows event {events[back[0]]}, since the job repeated its choice of events;"
            " an entry for each event needs one pass"
        )


def group_by_event(events: NDArray[Any], table: Mapping[str, Any]) -> Any:
    """An awkward array with the list of a table's rows in each of these ascending events."""
    import awkward as ak

    own = np.isin(table["event"], events)
    counts = np.bincount(np.searchsorted(events, table["event"][own]), minlength=len(events))
    columns = {name: column if own.all() else column[own] for name, column in table.items() if name != "event"}
    return ak.unflatten(ak.zip(columns), counts)


class Result(Mapping[str, Table]):
    """The tables of a result file, by name or as attributes: `result.tracks["pt"]`. docs/formats.md lists them."""

    def __init__(self, tables: Mapping[str, Any], attributes: Mapping[str, Any], summary: str = "{}") -> None:
        """Job.run() and open() make one."""
        # Those of a file are its groups, which are read when they are first asked for.
        self.stored = tables
        # Those of a result file, such as `job`, the text of what decided the results.
        self.attributes = attributes
        self.path: Path | None = None
        self._summary = summary
        self._read: dict[str, Table] = {}

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What --json writes of the run: its events, time, errors and paths. Empty for a file or a chunk."""
        return dict(json.loads(self._summary))

    def __iter__(self) -> Iterator[str]:
        return iter(self.stored)

    def __len__(self) -> int:
        return len(self.stored)

    def __contains__(self, name: object) -> bool:
        return name in self.stored

    def __getitem__(self, name: str) -> Table:
        if name not in self:
            raise KeyError(f"there is no table {name!r} among {', '.join(self)}; a job keeps more with keep=")
        stored = self.stored[name]
        if not isinstance(stored, Table) and name not in self._read:
            self._read[name] = self._load(name, stored)
        table: Table = self._read.get(name, stored)
        if isinstance(table, ResultHits):
            table.job = str(self.attributes.get("job", ""))
        return table

    def __getattr__(self, name: str) -> Table:
        if name.startswith("_") or name == "stored":
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError as error:
            raise AttributeError(*error.args) from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        return f"<Result of {len(self.stored['events']['event'])} events: {', '.join(self)}>"

    def check_members(self) -> None:
        """Raises if it is a series whose files have gone or been replaced since it was opened."""
        if self.path is None:
            return
        from hitstream.series import fault_of_members

        if fault := fault_of_members(self.stored["events"].file):
            raise InputError(f"{self.path}: {fault}")

    def _load(self, name: str, group: Any) -> Table:
        from hitstream.files import columns_of

        self.check_members()
        columns = columns_of(self.path, name, group)
        units = {key: str(column.attrs["unit"]) for key, column in columns.items() if column.attrs.get("unit")}
        try:
            return _table(name, {key: column[:] for key, column in columns.items()}, units)
        except OSError as error:
            raise InputError(f"{self.path}: the table {name} is damaged: {error}") from error

    def to_awkward(self) -> Any:
        """An awkward array with a record for each event: `event`, `status`, and a list of rows from each table."""
        import awkward as ak

        events = self["events"]
        refuse_repeats(events["event"])
        lists = {name: group_by_event(events["event"], self[name]) for name in self if name != "events"}
        return ak.zip({"event": events["event"], "status": events["status"], **lists}, depth_limit=1)


def open(path: StrPath) -> Result:
    """Opens a result file, or a series of them. Each table is read when it is first used."""
    from hitstream.files import open_results, table_names

    file = open_results(Path(path))
    result = Result({name: file[name] for name in table_names(file)}, dict(file.attrs))
    result.path = Path(path)
    return result
