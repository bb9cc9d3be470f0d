"""Pixel tracking on GPUs and CPUs, from Python.

>>> import hitstream as hs
>>> result = hs.Job(keep="hits").run()
>>> result.tracks["pt"]
>>> hs.match(result).efficiency

docs/python.md is the manual.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hitstream.errors import Error, InputError
    from hitstream.exporting import export
    from hitstream.job import Job
    from hitstream.labels import Match, match
    from hitstream.programs import generate, shared_directory
    from hitstream.reporting.report import report
    from hitstream.result import Result, Table, open
    from hitstream.scanning.cuts import Scan
    from hitstream.scanning.jobs import scan
    from hitstream.view.page import Display, display
else:
    # Each is imported when it is first used, so that the scripts need neither the extension nor every package.
    _HOMES = {
        "errors": ["Error", "InputError"],
        "exporting": ["export"],
        "job": ["Job"],
        "labels": ["Match", "match"],
        "programs": ["generate", "shared_directory"],
        "reporting.report": ["report"],
        "result": ["Result", "Table", "open"],
        "scanning.cuts": ["Scan"],
        "scanning.jobs": ["scan"],
        "view.page": ["Display", "display"],
    }

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return importlib.import_module("hitstream._native").VERSION
        for home, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"hitstream.{home}"), name)
        raise AttributeError(f"module 'hitstream' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Display",
    "Error",
    "InputError",
    "Job",
    "Match",
    "Result",
    "Scan",
    "Table",
    "display",
    "export",
    "generate",
    "match",
    "open",
    "report",
    "scan",
    "shared_directory",
]
