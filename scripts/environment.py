"""Finds the Python packages that the scripts need, in the .venv that run.sh and test.sh make."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

INTERPRETER = Path(__file__).resolve().parents[1] / ".venv/bin/python"


def restart_in_venv() -> None:
    """Starts the running script anew under .venv. Returns only if it runs there already, or there is no usable one."""
    if Path(sys.executable).parent.resolve() != INTERPRETER.parent.resolve():
        with suppress(OSError):
            os.execv(INTERPRETER, [str(INTERPRETER), *sys.argv])


def restart_or_exit(missing: ImportError) -> NoReturn:
    """For a script that cannot do without a package."""
    restart_in_venv()
    print(f"Error: {missing}; install the Python packages of requirements.txt beside this script")
    sys.exit(1)
