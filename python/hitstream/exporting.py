"""Converts a result file to ROOT or Parquet, a block of rows at a time."""

import bisect
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import uproot

from hitstream.errors import InputError
from hitstream.files import OPTIONAL_TABLES, columns_of, open_results, table_names
from hitstream.result import StrPath, group_by_event, refuse_repeats
from hitstream.series import members_of

# A basket of a tree, or a row group: about 30 MB of tracks.
BLOCK_ROWS = 1 << 18
# It has rows for the events that are not selected too, so it stays a tree of its own.
DECISIONS = "decisions"


def text_of(attribute: object) -> str:
    """ROOT and Parquet take only Unicode, so the bytes of a path that are not UTF-8 become escapes."""
    return os.fsencode(str(attribute)).decode(errors="backslashreplace")


def attributes_of(item: h5py.HLObject) -> dict[str, str]:
    return {name: text_of(value) for name, value in item.attrs.items()}


@dataclass(frozen=True)
class Table:
    name: str
    columns: dict[str, h5py.Dataset]

    @property
    def rows(self) -> int:
        return len(next(iter(self.columns.values())))

    def read(self, first: int, end: int) -> dict[str, Any]:
        block = {}
        for name, column in self.columns.items():
            try:
                block[name] = column[first:end]
            except OSError as error:
                raise InputError(
                    f"{column.file.filename}: {column.name} is damaged after row {first}: {error}"
                ) from error
        return block

    def blocks(self) -> Iterator[dict[str, Any]]:
        return (self.read(first, first + BLOCK_ROWS) for first in range(0, self.rows, BLOCK_ROWS))


def write_events(output: Any, events: Table, others: list[Table]) -> None:
    """The tree Events: the columns of the events, and for each other table its rows, as nTABLE and TABLE_COLUMN."""

    def entries(first: int, end: int) -> dict[str, Any]:
        block = events.read(first, end)
        for table in others:
            start = starts[table.name]
            stop = bisect.bisect_right(table.columns["event"], block["event"][-1], start) if first < end else start
            rows = table.read(start, stop)
            if not np.isin(rows["event"], block["event"]).all():
                raise InputError(f"the table {table.name} has rows of an event that the table of events lacks")
            starts[table.name] = stop
            lists[table.name] = group_by_event(block["event"], rows)
        return {f"event_{name}" if name in lists else name: column for name, column in block.items()} | lists

    refuse_repeats(events.columns["event"][:])
    starts = {table.name: 0 for table in others}
    lists: dict[str, Any] = {}
    empty = entries(0, 0)
    types = {name: values.type.content if name in lists else values.dtype for name, values in empty.items()}
    tree = output.mktree("Events", types)
    step = max(1, BLOCK_ROWS * events.rows // max(1, *(table.rows for table in others)))
    for first in range(0, events.rows, step):
        tree.extend(entries(first, first + step))


def write_root(path: Path, tables: list[Table], provenance: dict[str, str], by_event: bool) -> None:
    # Given a name, uproot would read a colon in it as part of a URL.
    with path.open("w+b") as stream, uproot.recreate(stream) as output:
        for name, value in provenance.items():
            output[f"provenance/{name}"] = value
        output["columns"] = json.dumps(
            {table.name: {name: attributes_of(column) for name, column in table.columns.items()} for table in tables}
        )
        if by_event:
            write_events(output, tables[0], [table for table in tables[1:] if table.name != DECISIONS])
        for table in tables:
            if by_event and table.name != DECISIONS:
                continue
            tree = output.mktree(table.name, {name: column.dtype for name, column in table.columns.items()})
            for block in table.blocks():
                tree.extend(block)


def write_parquet(path: Path, table: Table, provenance: dict[str, str]) -> None:
    fields = [
        pa.field(name, pa.from_numpy_dtype(column.dtype), nullable=False, metadata=attributes_of(column))
        for name, column in table.columns.items()
    ]
    schema = pa.schema(fields, metadata=provenance)
    with path.open("wb") as stream, pq.ParquetWriter(stream, schema) as output:
        for block in table.blocks():
            output.write_table(pa.table(block, schema=schema))


def refuse_existing(paths: list[Path], sources: list[Path], overwrite: bool) -> None:
    for path in filter(Path.exists, paths):
        if any(map(path.samefile, sources)):
            raise InputError(f"{path} is the input")
        if not path.is_file():
            raise InputError(f"{path} exists, and is not a regular file")
        if not overwrite:
            raise InputError(f"{path} already exists; --overwrite replaces it")


def export(
    source: StrPath,
    root: StrPath | None = None,
    parquet: StrPath | None = None,
    *,
    by_event: bool = False,
    overwrite: bool = False,
) -> list[Path]:
    """Converts a result file to the ROOT file `root`, or to TABLE.parquet in the directory `parquet`, or to both.

    ROOT gets a flat tree for each table, or `by_event` one tree with an entry for each event. No output appears until
    all are whole. Returns the files that were written, and those of an earlier export that were removed.
    """
    if not root and (by_event or not parquet):
        raise InputError("--byEvent needs --root FILE" if by_event else "give --root FILE, --parquet DIR or both")
    if not isinstance(source, str | os.PathLike):
        raise InputError("the source is the path of a result file; run(output=...) writes one")
    path = Path(source)
    try:
        return _export(path, Path(root) if root else None, Path(parquet) if parquet else None, by_event, overwrite)
    except OSError as error:
        raise InputError(f"cannot export {path}: {error}") from error


def _export(source: Path, root: Path | None, parquet: Path | None, by_event: bool, overwrite: bool) -> list[Path]:
    with open_results(source) as file, ExitStack() as scratch:
        tables = [Table(name, columns_of(source, name, file[name])) for name in table_names(file)]
        names = [*OPTIONAL_TABLES, *(table.name for table in tables)]
        parquet_files = {name: parquet / f"{name}.parquet" for name in names} if parquet else {}
        provenance = attributes_of(file)
        sources = [source, *(member for _, member in members_of(file))]
        refuse_existing([*parquet_files.values(), *([root] if root else [])], sources, overwrite)
        drafts: dict[Path, Path] = {}

        def draft_of(path: Path) -> Path:
            path.parent.mkdir(parents=True, exist_ok=True)
            folder = scratch.enter_context(tempfile.TemporaryDirectory(".part", path.name + ".", path.parent))
            return drafts.setdefault(path, Path(folder) / path.name)

        if root:
            write_root(draft_of(root), tables, provenance, by_event)
        if parquet:
            for table in tables:
                write_parquet(draft_of(parquet_files[table.name]), table, provenance)
        for path, draft in drafts.items():
            draft.replace(path)
    # Tables of an earlier export would pass for part of this one.
    stale = [path for path in parquet_files.values() if path not in drafts and path.exists()]
    for path in stale:
        path.unlink()
    return [*drafts, *stale]
