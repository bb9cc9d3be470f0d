"""The extension, in python/native. Only the package itself calls it."""

from typing import Any

from hitstream.running import Run
from hitstream.sessions import Recipe

# By name: the columns, their units, and the number of rows.
Tables = dict[str, tuple[dict[str, Any], dict[str, str], int]]
# The job's text, its data directory, and the number of events in its input, or 0.
Record = tuple[str, str, int]

OTHER_EVENT_COLUMNS: list[str]
HIT_COLUMNS: list[str]
SHARED_DIRECTORY: str
VERSION: str

def take_messages() -> list[tuple[int, str]]:
    """What has been logged since the last call, with its level."""

class Session:
    def __init__(self, recipe: Recipe, /) -> None: ...
    def run(self, run: Run, /) -> tuple[Tables, Record, str, int]:
        """The tables that were not delivered, the record, the summary as JSON, and the number of refused events."""
