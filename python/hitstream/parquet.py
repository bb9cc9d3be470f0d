"""Reads hits from Parquet files, whose events are numbered as those of text files are."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from hitstream.errors import InputError
from hitstream.inputs import Arrays, arrays_of, parse_heading, refuse_other_event_columns


def is_parquet(paths: list[str]) -> bool:
    kinds = {Path(path).suffix.lower() in (".parquet", ".pq") for path in paths}
    if len(kinds) > 1:
        raise InputError("hits: Parquet files cannot be mixed with others")
    return kinds.pop()


def read_parquet(paths: list[str], events_at_once: int | None = None) -> Iterator[Arrays]:
    """In one piece, unless `events_at_once` is given and the files have a row of lists for each event."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        files = [pq.ParquetFile(path) for path in paths]
        x = _field(files[0].schema_arrow, "x")
        numbering = Numbering(paths, x is not None and pa.types.is_nested(x.type))
        if events_at_once and numbering.has_lists:
            for place, file in enumerate(files):
                parts = (arrays_of(numbering.of(batch, place)) for batch in file.iter_batches(events_at_once))
                yield from (part for part in parts if len(part.columns[0].values))
        else:
            yield arrays_of(pa.concat_tables(numbering.of(file.read(), place) for place, file in enumerate(files)))
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"cannot read {', '.join(paths)}: {error}") from error


def _field(schema: Any, name: str) -> Any:
    return next((field for field in schema if parse_heading(field.name)[0] == name), None)


class Numbering:
    """Gives each part of the files its column of events, and sees that no two parts share an event."""

    def __init__(self, paths: list[str], has_lists: bool) -> None:
        self._paths, self.has_lists = paths, has_lists
        self._file_of: dict[int, str] = {}

    def of(self, part: Any, place: int) -> Any:
        import pyarrow as pa

        part, path = pa.table(part), self._paths[place]
        field = _field(part.schema, "event") or _field(part.schema, "event_id")
        if field is None:
            refuse_other_event_columns(part.schema.names)
            named = re.search(r"event[_-]*(\d{1,15})(?!\d)", Path(path).name)
            only = np.full(len(part), int(named[1]) if named else place + 1)
            numbers = len(self._file_of) + 1 + np.arange(len(part)) if self.has_lists else only
            part = part.append_column("event", pa.array(numbers))
        events = part[field.name if field else "event"]
        for event in [] if pa.types.is_nested(events.type) else events.unique().drop_null().to_pylist():
            if event in self._file_of:
                raise InputError(f"hits: event {event} is in both {self._file_of[event]} and {path}")
            self._file_of[event] = path
        return part
