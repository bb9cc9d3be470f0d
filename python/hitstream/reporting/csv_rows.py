"""Reads the tables of truth, a block of rows at a time."""

import csv
import gzip
import itertools
import tempfile
import weakref
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from hitstream.reporting.tables import Array, ReportError, Table

WHOLE_NUMBERS = {
    *("event", "vertex", "signal", "primary", "particle", "module", "hit_id", "particle_id", "n_layers", "nhits")
}
BLOCK_ROWS = 50_000


def _blocks(path: Path, required: Sequence[str], optional: Sequence[str]) -> Iterator[Array]:
    """Structured arrays, of which the first is empty."""
    opener = gzip.open if path.suffix == ".gz" else open
    line = 2
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            header = [name.strip() for name in next(csv.reader([file.readline()]), [])]
            if missing := [name for name in required if name not in header]:
                raise ReportError(f"{path}: it has no column '{missing[0]}' among those that commas part")
            names = [*required, *(name for name in optional if name in header)]
            dtype = np.dtype([(name, np.int64 if name in WHOLE_NUMBERS else np.float32) for name in names])
            yield np.empty(0, dtype)
            while lines := list(itertools.islice(file, BLOCK_ROWS)):
                if not lines[-1].endswith("\n"):
                    raise ReportError(f"{path}: its last line has no end, so the file was cut short")
                if filled := [text for text in lines if not text.isspace()]:
                    places = [header.index(name) for name in names]
                    yield _finite(path, np.loadtxt(filled, dtype, None, ",", usecols=places, ndmin=1, quotechar='"'))
                line += len(lines)
    except ReportError:
        raise
    except (OSError, EOFError, zlib.error) as error:
        raise ReportError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    except (ValueError, csv.Error) as error:
        raise ReportError(f"{path}: counting rows from line {line}, {error}") from error


def _finite(path: Path, rows: Array) -> Array:
    names = rows.dtype.names or ()
    for name in names:
        if not (finite := np.isfinite(rows[name])).all():
            row = rows[finite.argmin()]
            raise ReportError(f"{path}: {name} is {row[name]} in a row of {names[0]} {row[names[0]]}")
    return rows


def _as_table(rows: Array) -> Table:
    return {name: np.ascontiguousarray(rows[name]) for name in rows.dtype.names or ()}


def read_csv(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> Table:
    return _as_table(np.concatenate(list(_blocks(path, required, optional))))


class EventRows:
    """A table whose rows may come in any order. They wait in a temporary file, and only their places in memory."""

    def __init__(self, path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        # By event: where its rows are in the file, and their bytes.
        self._places: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for block in _blocks(path, required, optional):
            self._dtype = block.dtype
            rows = block[np.argsort(block["event"], kind="stable")]
            for event, first, count in zip(
                *np.unique(rows["event"], return_index=True, return_counts=True), strict=True
            ):
                self._places[int(event)].append((self._file.tell() + first * rows.itemsize, count * rows.itemsize))
            try:
                self._file.write(rows.tobytes())
            except OSError as error:
                raise ReportError(f"{path}: no room to sort it in {tempfile.gettempdir()}: {error.strerror}") from error

    def read(self, events: Array) -> Table:
        """In the order of these events."""
        pieces = []
        for event in events.tolist():
            for offset, size in self._places.get(event, ()):
                self._file.seek(offset)
                pieces.append(self._file.read(size))
        return _as_table(np.frombuffer(b"".join(pieces), self._dtype))
