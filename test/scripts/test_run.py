"""run.sh, in a copy of the scripts whose build.sh does nothing and whose programs are those of this build."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from places import SCRIPTS, run
from programs import CUDA, SAMPLE, make_data, patch, read_events

QUICK = ["--events", "1", "--maxEvents=3"]


def write_script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "a clone"
    shutil.copytree(SCRIPTS, root / "scripts")
    (root / "python").symlink_to(SCRIPTS.parent / "python")
    write_script(root / "scripts/build.sh", "")
    write_script(root / "build/bin/cuda", f'echo "$*" >>calls\nexec "{CUDA}" "$@"')
    return root


def run_script(root, *arguments):
    """The result, and the arguments of the last two runs of cuda."""
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    result = run(root / "scripts/run.sh", "--no-install", *arguments, cwd=root.parent, env=os.environ | {"PATH": path})
    return result, (root.parent / "calls").read_text().splitlines()[-2:]


def without_report(root):
    write_script(root / ".venv/bin/python", "")


def test_it_validates_and_reports_and_can_run_again(root):
    result, (first, second) = run_script(root, *QUICK)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "all 1 events passed validation" in result.stdout
    assert re.search(r"^Throughput: [\d.]+ events/s on the [CG]PU$", result.stdout, re.MULTILINE)
    assert "Efficiency against pT" in Path(result.stdout.split("Report:")[1].strip()).read_text()
    assert ("--maxEvents" in first, "--maxEvents=3" in second, "--output" in second) == (False, True, False)

    without_report(root)
    result, calls = run_script(root, *QUICK, "--config", "quadruplets", "--keep", "errors")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "it is not validated" in result.stdout
    assert all("--config quadruplets" in call for call in calls)
    assert "--keep errors,hits" in calls[0]


def test_a_failed_validation_fails_it(root):
    data = make_data(root / "data", read_events(SAMPLE, 20))
    patch(data / "vertices.bin", 0, "<I", 999)
    result, _ = run_script(root, *QUICK, "--data", data)
    assert result.returncode == 1
    assert "the reconstruction failed" in result.stdout
    assert "Report:" not in result.stdout


@pytest.mark.parametrize(
    ("answer", "machine"), [("Found 2 devices", "GPU"), ("Error: no usable GPU: it is too old; --backend cpu", "CPU")]
)
def test_it_takes_a_gpu_only_if_one_is_usable(root, answer, machine):
    write_script(root / "build/bin/cuda", f'echo "$*" >>calls\necho "{answer}"')
    without_report(root)
    result, calls = run_script(root)
    assert f"on the {machine}" in result.stdout
    assert ["--backend cpu" in call for call in calls] == [machine == "CPU"] * 2


def test_a_failure_to_install_python_costs_only_the_report(root):
    with (root / "scripts/common.sh").open("a") as common:
        common.write("install_python_environment() { fail 'pip failed'; }\n")
    result, _ = run_script(root, *QUICK)
    assert result.returncode == 1
    assert re.search("passed validation.*Throughput: .*Results: .*pip failed", result.stdout, re.DOTALL)
