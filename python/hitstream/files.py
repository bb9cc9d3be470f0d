"""Opens result files, and checks their tables."""

from pathlib import Path
from typing import Any

import h5py

from hitstream.errors import InputError
from hitstream.series import fault_of_members

FORMAT = "hitstream-results"
FORMAT_VERSION = 1
TABLES = ("events", "tracks", "vertices")
OPTIONAL_TABLES = ("hits", "clusters", "digis", "errors", "track_hits")


def open_results(path: Path) -> h5py.File:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file; a job writes one with --output")
    if not h5py.is_hdf5(path):
        raise InputError(f"{path}: it is not an HDF5 file")
    try:
        file = h5py.File(path.absolute(), "r", locking=False)
        fault = _fault_of(file)
    except (OSError, KeyError, ValueError) as error:
        raise InputError(f"{path}: it is not a whole result file: {error}") from error
    if fault:
        file.close()
        raise InputError(f"{path}: {fault}")
    return file


def _fault_of(file: h5py.File) -> str | None:
    if str(file.attrs.get("format")) != FORMAT:
        return "this HDF5 file does not hold Hitstream's results"
    if str(version := file.attrs.get("format_version")) != str(FORMAT_VERSION):
        return f"its format has version {version}, but this Hitstream reads version {FORMAT_VERSION}"
    missing = [name for name in TABLES if not isinstance(file.get(name), h5py.Group)]
    return f"the table {missing[0]} is missing" if missing else fault_of_members(file)


def table_names(file: h5py.File) -> list[str]:
    kept = [*(name for name in OPTIONAL_TABLES if name in file), *(n for n in file if "columns" in file[n].attrs)]
    return list(dict.fromkeys([*TABLES, *kept]))


def columns_of(path: object, name: str, group: Any) -> dict[str, h5py.Dataset]:
    """In the file's order. Those that a user has added come last."""
    if not isinstance(group, h5py.Group) or "columns" not in group.attrs:
        raise InputError(f"{path}: the table {name} is missing, or does not list its columns")
    columns = {column: group.get(column) for column in [*str(group.attrs["columns"]).split(","), *group]}
    for column, values in columns.items():
        if not isinstance(values, h5py.Dataset) or values.ndim != 1 or values.dtype.kind not in "biuf":
            raise InputError(f"{path}: {name}/{column} is missing, or is not a list of numbers")
    lengths = {len(values) for values in columns.values()}
    if len(lengths) != 1:
        raise InputError(f"{path}: the columns of {name} have from {min(lengths)} to {max(lengths)} rows")
    return columns
