"""Checks a series of result files. HDF5 makes up values for a member that it cannot open, and tells nothing."""

import os
import resource
from pathlib import Path
from typing import Any

import h5py

SPARE_DESCRIPTORS = 64


def _rows(file: Any) -> dict[str, int]:
    return {name: len(table["event"]) for name, table in file.items() if "columns" in table.attrs}


def members_of(file: Any) -> list[tuple[str, Path]]:
    """The events and the path of each, if an open result file joins any."""
    lines = [line.split(" ", 1) for line in file.attrs.get("members", "").split("\n")[:-1]]
    joined = Path(os.path.realpath(file.filename))
    return [(covered, joined.with_name(name)) for covered, name in lines]


def fault_of_members(file: Any) -> str | None:
    """What is wrong with the members of an open result file, if it joins any. Call it before reading a column."""
    if not (members := members_of(file)):
        return None
    # The library holds them all open.
    needed, (soft, hard) = len(members) + SPARE_DESCRIPTORS, resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= hard < needed:
        return f"its {len(members)} members are more than can be open at once; hitstream merge makes one file of them"
    if 0 <= soft < needed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (needed, hard))

    left = _rows(file)
    for covered, path in members:
        if not path.exists():
            return f"its member {path}, with events {covered}, is missing"
        try:
            with h5py.File(path, "r", locking=False) as member:
                origin = ("job", "data", "conditions", "track_quality")
                if member.attrs["covered_events"] != covered or any(
                    member.attrs.get(a) != file.attrs.get(a) for a in origin
                ):
                    return f"its member {path} has been replaced: it has another job, or other events"
                rows = _rows(member)
                left = {table: count - rows[table] for table, count in left.items()}
        except (OSError, KeyError) as error:
            return f"cannot read its member {path}: {error}"
    wrong = [table for table, count in left.items() if count]
    return f"its members do not have the rows that it joins in the table {wrong[0]}" if wrong else None
