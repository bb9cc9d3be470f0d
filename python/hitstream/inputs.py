"""Turns the tables that people hold into flat columns of hits. The extension checks their values."""

import logging
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hitstream._native import HIT_COLUMNS, OTHER_EVENT_COLUMNS
from hitstream.errors import InputError
from hitstream.result import Result, ResultHits, Table

DLPACK_CUDA = 2
# DLPack's name for CUDA's default stream, for which the job waits.
DEFAULT_STREAM = 1
KNOWN = {name.replace("_", ""): name for name in [*HIT_COLUMNS, "event_id", "hit_id", "run", "lumi"]}
NUMBERING = ("event", "hit", "hit_id")
SHORTEST_ROUNDED = 1e11
UNIT_WORDS = {"millimeter": "mm", "centimeter": "cm", "meter": "m", "dimensionless": "", "**": "^", "²": "^2", " ": ""}

log = logging.getLogger("hitstream")


class Column(NamedTuple):
    name: str
    unit: str
    values: Any


class Lists(NamedTuple):
    """A column with a list for each event."""

    values: NDArray[Any]
    counts: NDArray[Any]


class NoNumbersError(Exception):
    """Of a column, which is refused if the job needs it, and else left out."""


@dataclass(frozen=True)
class Arrays:
    """What the extension reads. Columns are numpy arrays without gaps, or DLPack capsules of one GPU."""

    columns: list[Column]
    on_gpu: bool = False
    as_results: bool = False
    # The number that each row had before it was sorted.
    origins: NDArray[Any] | None = None

    def sorted_by_event(self) -> "Arrays":
        order = np.argsort(next(column.values for column in self.columns if column.name == "event"), kind="stable")
        columns = [column._replace(values=column.values[order]) for column in self.columns]
        return Arrays(columns, False, self.as_results, order)


def paths_of(given: Any) -> list[str] | None:
    """None unless it is a path, or a list of them."""
    items = given if isinstance(given, list | tuple) else [given]
    are_paths = items and all(isinstance(item, str | os.PathLike) for item in items)
    return [os.fspath(item) for item in items] if are_paths else None


def arrays_of(table: Any) -> Arrays:
    table = table["hits"] if isinstance(table, Result) else table
    columns: dict[str, Column] = {}
    for heading, stated, values in _columns_of(table):
        name, unit = parse_heading(str(heading))
        if name in columns:
            raise InputError(f"hits: there are two columns {name}")
        unit = unit or stated or getattr(values, "units", None) or getattr(values, "unit", None) or ""
        try:
            columns[name] = Column(name, _plain_unit(str(unit)), values if _is_on_gpu(values) else _numbers(values))
        except NoNumbersError as fault:
            if name in KNOWN.values():
                raise InputError(f"hits: {name} {fault}") from None
            log.info("hits: the column '%s' is not used, since it %s", name, fault)
    if "event" not in columns and "event_id" in columns:
        columns["event"] = columns.pop("event_id")._replace(name="event")
    if "event" not in columns:
        refuse_other_event_columns(columns)
    if "x" not in columns:
        raise InputError(f"hits: there is no column 'x' among {', '.join(columns)}")

    as_results = isinstance(table, ResultHits)
    on_gpu = [name for name, column in columns.items() if _is_on_gpu(column.values)]
    if on_gpu:
        return Arrays(_capsules(columns, on_gpu[0]), True, as_results)
    if isinstance(lists := columns["x"].values, Lists):
        columns.setdefault("event", Column("event", "", 1 + np.arange(len(lists.counts))))
        columns = _flattened(columns, lists.counts)
    return Arrays([_settled(column) for column in columns.values()], False, as_results)


def refuse_other_event_columns(headings: Iterable[str]) -> None:
    """For a table that has no column `event`, and so would be taken for one event."""
    for heading in headings:
        if re.sub(r"[\s_-]", "", heading).lower() in OTHER_EVENT_COLUMNS:
            raise InputError(f"hits: there is no column event, but one '{heading}'; rename it if it numbers the events")


def _library_of(thing: object) -> str:
    return type(thing).__module__.partition(".")[0]


def _columns_of(table: Any) -> list[tuple[Any, str, Any]]:
    """The heading, the stated unit and the values of each."""
    if _library_of(table) == "pandas" and table.ndim == 2:
        levels = [name for name in table.index.names if name is not None and name not in table.columns]
        return [(name, "", values) for name, values in (table.reset_index(levels) if levels else table).items()]
    if isinstance(table, Mapping):
        units = table.units if isinstance(table, Table) else {}
        return [(heading, units.get(heading, ""), values) for heading, values in table.items()]
    if _library_of(table) == "awkward":
        return [(field, "", table[field]) for field in table.fields]
    if isinstance(table, np.ndarray) and table.dtype.names:
        return [(field, "", table[field]) for field in table.dtype.names]
    if hasattr(table, "__arrow_c_stream__") and _library_of(table) != "pandas":
        import pyarrow as pa

        table = pa.table(table)
        fields = zip(table.schema, table.columns, strict=True)
        return [(field.name, (field.metadata or {}).get(b"unit", b"").decode(), values) for field, values in fields]
    raise TypeError(f"hits must be paths, or a table with named columns, not a {type(table).__name__}")


@lru_cache(maxsize=1024)
def parse_heading(heading: str) -> tuple[str, str]:
    """Our name for it, whatever its case, spaces, hyphens and underscores; and any unit in brackets."""
    parts = re.fullmatch(r"(.+?)\s*[(\[](.*)[)\]]\s*", heading)
    name, unit = parts.groups() if parts else (heading, "")
    return KNOWN.get(re.sub(r"[\s_-]", "", name).lower(), name), unit


@lru_cache(maxsize=1024)
def _plain_unit(unit: str) -> str:
    for word, sign in UNIT_WORDS.items():
        unit = unit.replace(word, sign)
    return re.sub(r"m2$", "m^2", unit)


def _is_on_gpu(values: Any) -> bool:
    return hasattr(type(values), "__dlpack_device__") and (
        _library_of(values) not in ("numpy", "pyarrow") and values.__dlpack_device__()[0] == DLPACK_CUDA
    )


def _detached(values: Any) -> Any:
    """PyTorch exports no tensor that has a gradient."""
    return values.detach() if _library_of(values) == "torch" else values


def _capsules(columns: dict[str, Column], first: str) -> list[Column]:
    place = columns[first].values.__dlpack_device__()
    for name, _, values in columns.values():
        if not _is_on_gpu(values) or values.__dlpack_device__() != place:
            raise InputError(f"hits: {first} is on GPU {place[1]}, but {name} is not")
    return [c._replace(values=_detached(c.values).__dlpack__(stream=DEFAULT_STREAM)) for c in columns.values()]


def _numbers(values: Any) -> NDArray[Any] | Lists:
    if _library_of(values) == "awkward":
        return _numbers_of_awkward(values)
    if _library_of(values) == "pyarrow":
        return _numbers_of_arrow(values)
    if np.ma.isMaskedArray(values) and values.mask.any():
        raise NoNumbersError("has masked values")
    if isinstance(values, list | tuple) and values and np.ndim(values[0]) > 0:
        return _numbers_of_arrow(values)
    array = np.asarray(_detached(values))
    if array.ndim != 1:
        raise NoNumbersError(f"has {array.ndim} dimensions, not one")
    if array.dtype.kind == "O":
        return _numbers_of_arrow(array)
    if array.dtype.kind not in "biuf":
        raise NoNumbersError(f"has the type {array.dtype}, not one of real or whole numbers")
    return array


def _numbers_of_awkward(values: Any) -> NDArray[Any] | Lists:
    import awkward as ak

    if values.fields or values.ndim > 2:
        raise NoNumbersError(f"has the type {values.type.content}, not numbers or lists of them")
    if any(ak.any(ak.is_none(values, axis=axis)) for axis in range(values.ndim)):
        raise NoNumbersError("has missing values")
    flat = np.asarray(_numbers(ak.to_numpy(ak.flatten(values) if values.ndim == 2 else values)))
    return Lists(flat, np.asarray(ak.num(values))) if values.ndim == 2 else flat


def _numbers_of_arrow(values: Any) -> NDArray[Any] | Lists:
    import pyarrow as pa
    import pyarrow.compute as pc

    try:
        column = values if _library_of(values) == "pyarrow" else pa.array(values)
    except (pa.ArrowException, OverflowError) as error:
        raise NoNumbersError(f"is not all numbers: {error}") from error
    types = pa.types
    is_list = any(test(column.type) for test in (types.is_list, types.is_large_list, types.is_fixed_size_list))
    flat = pc.list_flatten(column) if is_list else column
    if not any(test(flat.type) for test in (types.is_integer, types.is_floating, types.is_boolean)):
        raise NoNumbersError(f"has the type {column.type}, not numbers or lists of them")
    if column.null_count or flat.null_count:
        raise NoNumbersError("has missing values")
    numbers = flat.to_numpy(zero_copy_only=False)
    return Lists(numbers, pc.list_value_length(column).to_numpy()) if is_list else np.asarray(numbers)


def _flattened(columns: dict[str, Column], counts: NDArray[Any]) -> dict[str, Column]:
    """A column with one value for each event repeats it for each hit."""
    if empty := np.count_nonzero(counts == 0):
        log.warning("hits: %d events have no hit, and so no row in the results", empty)
    flat = {}
    for name, column in columns.items():
        values = column.values
        own = values.counts if isinstance(values, Lists) else values
        if len(own) != len(counts):
            raise InputError(f"hits: {name} has {len(own)} events, but x has {len(counts)}")
        if isinstance(values, Lists) and len(wrong := np.flatnonzero(own != counts)):
            row = wrong[0]
            raise InputError(f"hits, row {row}: {name} has {own[row]} values, but x has {counts[row]}")
        flat[name] = column._replace(values=values.values if isinstance(values, Lists) else np.repeat(values, counts))
    numbers = columns["event"].values
    if not isinstance(numbers, Lists) and len(np.unique(numbers)) < len(numbers):
        distinct, times = np.unique(numbers, return_counts=True)
        raise InputError(f"hits: {times.max()} rows of lists have the event {distinct[times.argmax()]}")
    return flat


def _refuse_rounded(events: NDArray[Any]) -> None:
    """A spreadsheet writes a number of twelve digits or more as 1.23457E+11."""
    long = np.unique(events[events >= SHORTEST_ROUNDED])
    if len(long) and all(float(f"{number:.5e}") == number for number in long):
        raise InputError(
            f"hits: event is {long[0]:.5e}, which has been rounded, so events may have been merged; give it as integers"
        )


def _settled(column: Column) -> Column:
    """In a type and a layout that the extension reads."""
    name, unit, values = column
    if isinstance(values, Lists):
        raise InputError(f"hits: {name} has a list in each row, but x has not")
    dtype = values.dtype
    if dtype.kind == "f" and name in NUMBERING:
        exact = (np.abs(values) < 2.0 ** (np.finfo(dtype).nmant + 1)) & (values == np.round(values))
        if not exact.all():
            row = exact.argmin()
            raise InputError(f"hits, row {row}: {name} is {values[row]}, which as {dtype} is no exact whole number")
        if name == "event":
            _refuse_rounded(values)
        dtype = np.dtype(np.int64)
    elif dtype.kind == "f" and dtype.itemsize != np.float32().itemsize:
        dtype = np.dtype(np.float64)
    return Column(name, unit, np.require(values, dtype.newbyteorder("="), ["C", "A"]))
