"""Modules whose work a Python function does."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from hitstream.errors import InputError
from hitstream.result import Table

# In the order of ColumnType.
TYPES = [np.dtype(name) for name in ("int32", "int64", "float32", "float64")]
BEFORE_VERTICES = ("events", "vertices")
# The rows of each event, and their columns.
Answer = tuple[list[int], list[NDArray[Any]]]
# The kind, the label, the tables with commas, and each column's name and place in TYPES.
Description = tuple[int, str, str, tuple[tuple[str, int], ...]]


class Kind(IntEnum):
    PRODUCER = 0
    FILTER = 1
    SELECTOR = 2


@dataclass(frozen=True)
class Function:
    kind: Kind
    label: str
    call: Callable[..., Any]
    # The tables that it is given, in the order of its arguments.
    reads: tuple[str, ...]
    columns: dict[str, np.dtype[Any]]

    @classmethod
    def of(
        cls,
        kind: Kind,
        call: Callable[..., Any],
        label: str | None,
        reads: Sequence[str] | None,
        columns: Mapping[str, DTypeLike] | None = None,
    ) -> "Function":
        label = getattr(call, "__name__", "") if label is None else label
        if not re.fullmatch(r"[A-Za-z0-9_-]+", label):
            raise InputError(f"'{label}' cannot be a module's label; give label= with letters, digits, _ and -")
        if label == "events":
            raise InputError("'events' is a table of every result, and cannot be a module's label")
        if reads is None:
            arguments = inspect.signature(call).parameters.values()
            reads = [a.name for a in arguments if a.default is a.empty and a.kind <= a.POSITIONAL_OR_KEYWORD]
        tables = (reads,) if isinstance(reads, str) else tuple(reads)
        if not tables:
            raise InputError(f"the function {label} takes no table; name its arguments after tables, or give reads=")
        if kind == Kind.SELECTOR and set(tables) & set(BEFORE_VERTICES):
            raise InputError(
                f"the selector {label} runs before the vertices are found, so it has no events or vertices"
            )
        types = {name: np.dtype(dtype) for name, dtype in (columns or {}).items()}
        for name, dtype in types.items():
            if dtype not in TYPES:
                raise InputError(f"the column {name} of {label} is {dtype}, not one of {', '.join(map(str, TYPES))}")
        if kind == Kind.PRODUCER and not types:
            raise InputError(f"the producer {label} declares no column")
        return cls(kind, label, call, tables, types)

    def description(self) -> Description:
        reads = {*self.reads, "tracks"} if self.kind == Kind.SELECTOR else self.reads
        columns = tuple((name, TYPES.index(dtype)) for name, dtype in self.columns.items())
        return self.kind.value, self.label, ",".join(sorted(reads)), columns

    def answer(self, events: list[int], tables: dict[str, Table]) -> Answer:
        """Calls it on a batch."""
        try:
            if self.kind == Kind.SELECTOR:
                del tables["tracks"]["vertex"]
            given = self.call(*(tables[name] for name in self.reads))
            if self.kind == Kind.FILTER:
                return self._mask(np.atleast_1d(given), len(events), "events").astype(int).tolist(), []
            if self.kind == Kind.PRODUCER:
                return self._rows(given, events, tables[self.reads[0]])
            tracks = tables["tracks"]
            rejected = ~self._mask(np.asarray(given), tracks.rows, "tracks")
            return self._by_event(events, tracks["event"][rejected], [tracks["track"][rejected].astype(np.uint32)])
        except Exception as error:
            error.add_note(f"in the module '{self.label}', at event {', '.join(map(str, events))}")
            raise

    def _mask(self, given: NDArray[Any], size: int, what: str) -> NDArray[np.bool_]:
        if given.shape != (size,) or (size and given.dtype != bool):
            found = f"{given.dtype} of shape {given.shape}"
            raise InputError(f"{self.label} must return a bool for each of its {size} {what}, not {found}")
        return given.astype(bool)

    def _rows(self, given: Any, events: list[int], first: Table) -> Answer:
        if not hasattr(given, "keys"):
            raise InputError(f"{self.label} must return a dict of columns, not a {type(given).__name__}")
        if wrong := (set(given.keys()) - {"event"}) ^ set(self.columns):
            raise InputError(
                f"{self.label} declares {', '.join(self.columns)}; it lacks or adds {min(map(str, wrong))}"
            )
        of_row = np.asarray(given["event"] if "event" in given else first["event"])
        columns = []
        for name, dtype in self.columns.items():
            values = np.asarray(given[name])
            if values.ndim != 1 or values.shape != of_row.shape:
                whose = "its column event" if "event" in given else f"{self.reads[0]}, and no column event,"
                raise InputError(f"{name} of {self.label} has the shape {values.shape}, but {whose} {of_row.shape}")
            if values.dtype.kind not in "biuf" or not np.isfinite(values).all():
                raise InputError(f"{name} of {self.label} has a value that is not a finite number")
            with np.errstate(all="ignore"):
                columns.append(values.astype(dtype))
            if not (np.isfinite(columns[-1]) if dtype.kind == "f" else columns[-1] == values).all():
                raise InputError(f"{name} of {self.label} has a value that {dtype} cannot hold")
        return self._by_event(events, of_row, columns)

    def _by_event(self, events: list[int], of_row: NDArray[Any], columns: list[NDArray[Any]]) -> Answer:
        rows = [np.flatnonzero(of_row == event) for event in events]
        order = np.concatenate(rows)
        if len(order) != len(of_row):
            raise InputError(
                f"{self.label} gives rows of event {np.setdiff1d(of_row, events)[0]}, which it was not given"
            )
        return [len(own) for own in rows], [column[order] for column in columns]
