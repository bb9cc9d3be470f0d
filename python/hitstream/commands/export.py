"""Converts an HDF5 result file to ROOT, with a tree for each table, or to Parquet, with a file for each."""

import argparse
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import h5py
import pyarrow as pa
import pyarrow.parquet as pq
import uproot

from hitstream.series import fault_of_members

FORMAT = "hitstream-results"
FORMAT_VERSION = 1
TABLES = ("events", "tracks", "vertices")
OPTIONAL_TABLES = ("hits", "clusters", "digis", "errors", "track_hits")
# A basket of a tree, or a row group: about 30 MB of tracks.
BLOCK_ROWS = 1 << 18


class ExportError(Exception):
    """A failure that the user can mend."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ExportError(f"{message} (see --help)")


def text_of(attribute: object) -> str:
    """ROOT and Parquet take only Unicode, so the bytes of a path that are not UTF-8 become escapes."""
    return os.fsencode(str(attribute)).decode(errors="backslashreplace")


def attributes_of(item: h5py.HLObject) -> dict[str, str]:
    return {name: text_of(value) for name, value in item.attrs.items()}


@dataclass(frozen=True)
class Table:
    name: str
    columns: dict[str, h5py.Dataset]
    rows: int

    def blocks(self) -> Iterator[dict[str, Any]]:
        for first in range(0, self.rows, BLOCK_ROWS):
            yield {name: read(column, first) for name, column in self.columns.items()}


def read(column: h5py.Dataset, first: int) -> Any:
    try:
        return column[first : first + BLOCK_ROWS]
    except OSError as error:
        raise ExportError(f"{column.file.filename}: {column.name} is damaged after row {first}: {error}") from error


def table_of(file: h5py.File, name: str) -> Table:
    group = file.get(name)
    if not isinstance(group, h5py.Group) or "columns" not in group.attrs:
        raise ExportError(f"{file.filename}: the table {name} is missing, or does not list its columns")
    # Columns that a user has added come last.
    names = dict.fromkeys([*text_of(group.attrs["columns"]).split(","), *group])
    columns = {column: group.get(column) for column in names}
    for column, values in columns.items():
        if not isinstance(values, h5py.Dataset) or values.ndim != 1 or values.dtype.kind not in "biuf":
            raise ExportError(f"{file.filename}: {name}/{column} is missing, or is not a list of numbers")
    lengths = {len(values) for values in columns.values()}
    if len(lengths) != 1:
        raise ExportError(f"{file.filename}: the columns of {name} have from {min(lengths)} to {max(lengths)} rows")
    return Table(name, columns, lengths.pop())


def open_results(path: Path) -> h5py.File:
    if not path.is_file():
        raise ExportError(f"cannot read {path}: there is no such file")
    if not h5py.is_hdf5(path):
        raise ExportError(f"cannot read {path}: it is not an HDF5 file")
    try:
        return h5py.File(path, "r", locking=False)
    except OSError as error:
        raise ExportError(f"cannot read {path}: {error}") from error


def tables_of(file: h5py.File) -> list[Table]:
    attributes = attributes_of(file)
    if attributes.get("format") != FORMAT:
        raise ExportError(f"{file.filename} is an HDF5 file, but not one of Hitstream's results")
    if (version := attributes.get("format_version")) != str(FORMAT_VERSION):
        raise ExportError(f"{file.filename} has format version {version}, but this script reads {FORMAT_VERSION}")
    if fault := fault_of_members(file):
        raise ExportError(f"cannot read {file.filename}: {fault}")
    kept = [*(name for name in OPTIONAL_TABLES if name in file), *(n for n in file if "columns" in file[n].attrs)]
    return [table_of(file, name) for name in dict.fromkeys([*TABLES, *kept])]


def write_root(path: Path, tables: list[Table], provenance: dict[str, str]) -> None:
    # Given a name, uproot would read a colon in it as part of a URL.
    with path.open("w+b") as stream, uproot.recreate(stream) as output:
        for name, value in provenance.items():
            output[f"provenance/{name}"] = value
        output["columns"] = json.dumps(
            {table.name: {name: attributes_of(column) for name, column in table.columns.items()} for table in tables}
        )
        for table in tables:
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


def refuse_existing(paths: list[Path], source: Path, overwrite: bool) -> None:
    for path in filter(Path.exists, paths):
        if path.samefile(source):
            raise ExportError(f"{path} is the input")
        if not path.is_file():
            raise ExportError(f"{path} exists, and is not a regular file")
        if not overwrite:
            raise ExportError(f"{path} already exists; --overwrite replaces it")


def export(source: Path, root: Path | None, parquet: Path | None, overwrite: bool) -> None:
    with open_results(source) as file, ExitStack() as scratch:
        tables = tables_of(file)
        names = [*OPTIONAL_TABLES, *(table.name for table in tables)]
        parquet_files = {name: parquet / f"{name}.parquet" for name in names} if parquet else {}
        provenance = attributes_of(file)
        refuse_existing([*parquet_files.values(), *([root] if root else [])], source, overwrite)
        drafts: dict[Path, Path] = {}

        def draft_of(path: Path) -> Path:
            path.parent.mkdir(parents=True, exist_ok=True)
            folder = scratch.enter_context(tempfile.TemporaryDirectory(".part", path.name + ".", path.parent))
            return drafts.setdefault(path, Path(folder) / path.name)

        if root:
            write_root(draft_of(root), tables, provenance)
        if parquet:
            for table in tables:
                write_parquet(draft_of(parquet_files[table.name]), table, provenance)
        for path, draft in drafts.items():
            draft.replace(path)
            print(f"Wrote {path}")
    # Tables of an earlier export would pass for part of this one.
    for path in parquet_files.values():
        if path not in drafts and path.exists():
            path.unlink()
            print(f"Removed {path}")


def main() -> int:
    parser = Parser(description=__doc__)
    parser.add_argument("file", type=Path, help="a file that --output wrote")
    parser.add_argument("--root", type=Path, metavar="FILE", help="the ROOT file to write")
    parser.add_argument("--parquet", type=Path, metavar="DIR", help="the directory for TABLE.parquet")
    parser.add_argument("--overwrite", action="store_true", help="replace earlier exports")
    try:
        arguments = parser.parse_args()
        if not arguments.root and not arguments.parquet:
            raise ExportError("give --root FILE, --parquet DIR or both")
        export(arguments.file, arguments.root, arguments.parquet, arguments.overwrite)
    except ExportError as error:
        print(f"Error: {error}")
        return 1
    except OSError as error:
        print(f"Error: cannot export {arguments.file}: {error}")
        return 1
    return 0
