"""Finds the package hitstream beside the scripts, and what it needs in the .venv that run.sh and test.sh make."""

import importlib
import importlib.util
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parents[1]
INTERPRETER = ROOT / ".venv/bin/python"


def restart_in_venv() -> None:
    """Starts the running script anew under .venv. Returns only if it runs there already, or there is no usable one."""
    if Path(sys.executable).parent.resolve() != INTERPRETER.parent.resolve():
        with suppress(OSError):
            os.execv(INTERPRETER, [str(INTERPRETER), *sys.argv])


def run_command(name: str, better_with: str | None = None) -> NoReturn:
    """Runs a module of hitstream.commands. `better_with` is a package that it can do without."""
    sys.path.insert(0, str(ROOT / "python"))
    if better_with and not importlib.util.find_spec(better_with):
        restart_in_venv()
    try:
        command = importlib.import_module(f"hitstream.commands.{name}")
    except ImportError as missing:
        restart_in_venv()
        print(f"Error: {missing}; install the Python packages of requirements.txt beside this script")
        sys.exit(1)
    sys.exit(command.main())
