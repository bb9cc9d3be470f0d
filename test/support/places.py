"""Where the tests written in Python find the project, its programs and the shared data."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = ROOT / "scripts"
BUILD = Path(os.environ.get("HITSTREAM_BUILD", ROOT / "build"))


def shared_data(name):
    """The directory of a shared data set. The test is skipped if it is absent."""
    path = Path(os.environ.get("HITSTREAM_TEST_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.is_dir():
        pytest.skip(f"there is no data set at {path}")
    return path


def run(*command, **options):
    """Runs a program to its end, and keeps what it printed."""
    return subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False, **options)
