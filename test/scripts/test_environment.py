"""What the Python scripts share: they switch to .venv for missing packages, and exit with 1 on a wrong argument."""

import shutil
import sys

import pytest

from places import ROOT, SCRIPTS, run

NAMES = ["export.py", "report.py", "scan.py"]


@pytest.fixture
def root(tmp_path):
    shutil.copytree(SCRIPTS, tmp_path / "scripts")
    shutil.copytree(ROOT / "python", tmp_path / "python")
    return tmp_path


def without_packages(root, name):
    """With -S, Python finds only its standard library."""
    return run(sys.executable, "-S", root / "scripts" / name, "a file", cwd=root)


@pytest.mark.parametrize("name", NAMES)
def test_a_script_restarts_in_the_venv(root, name):
    python = root / ".venv/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text('#!/bin/sh\necho "restarted $1 with $2"\n')
    python.chmod(0o755)
    assert without_packages(root, name).stdout == f"restarted {root / 'scripts' / name} with a file\n"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("export.py", "requirements.txt"),
        ("report.py", "requirements.txt"),
        ("scan.py", "does not start with a program"),
    ],
)
def test_without_a_venv_only_the_scan_goes_on(root, name, message):
    result = without_packages(root, name)
    assert (result.returncode, result.stderr) == (1, "")
    assert message in result.stdout


@pytest.mark.parametrize("name", NAMES)
def test_a_wrong_argument_gives_status_1(name):
    result = run(sys.executable, SCRIPTS / name, "a file", "--nonsense")
    assert (result.returncode, result.stderr) == (1, "")
    assert "--nonsense" in result.stdout
