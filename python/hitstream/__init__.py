"""Studies of Hitstream's results."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hitstream.errors import Error, InputError
    from hitstream.exporting import export
    from hitstream.labels import Match, match
    from hitstream.reporting.report import report
    from hitstream.result import Result, Table, open
    from hitstream.scanning.cuts import Scan
else:
    # Each is imported when it is first used, so that the scripts need neither the extension nor every package.
    _HOMES = {
        "errors": ["Error", "InputError"],
        "exporting": ["export"],
        "labels": ["Match", "match"],
        "reporting.report": ["report"],
        "result": ["Result", "Table", "open"],
        "scanning.cuts": ["Scan"],
    }

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"hitstream.{home}"), name)
        raise AttributeError(f"module 'hitstream' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Error",
    "InputError",
    "Match",
    "Result",
    "Scan",
    "Table",
    "export",
    "match",
    "open",
    "report",
]
