"""How the scripts install packages, with stand-ins for the system's programs."""

import shutil
from pathlib import Path

import pytest

from places import SCRIPTS, run

STAND_INS = {
    "dpkg-query": "case $3 in have) echo installed ;; removed) echo config-files ;; *) exit 1 ;; esac",
    "apt-get": 'echo "apt-get $*"; case $* in *broken*) exit 100 ;; esac',
    "sudo": 'printf "sudo "; exec "$@"',
    "id": "echo $USER_ID",
    "nproc": "echo 1000000",
}


def call(folder, command, user=0, without=None, **environment):
    for name in ("dirname", "readlink", "grep", "env", "sed", "cat"):
        (folder / name).symlink_to(shutil.which(name))
    for name in STAND_INS.keys() - {without}:
        (folder / name).write_text(f"#!/bin/sh\n{STAND_INS[name]}\n")
        (folder / name).chmod(0o755)
    script = f'set -euo pipefail; source "$0"; {command}'
    environment |= {"PATH": str(folder), "USER_ID": str(user)}
    return run(shutil.which("bash"), "-c", script, SCRIPTS / "common.sh", env=environment)


@pytest.mark.parametrize(("user", "start"), [(0, "apt-get"), (1000, "sudo apt-get")])
def test_only_missing_packages_are_installed(tmp_path, user, start):
    result = call(tmp_path, "install_packages have removed absent", user)
    update, install = result.stdout.splitlines()[1:]
    assert (update.startswith(start), update.endswith("update")) == (True, True)
    assert (install.startswith(start), install.endswith("--no-install-recommends removed absent")) == (True, True)


@pytest.mark.parametrize("command", ["install_packages have", "may_install=false; install_packages absent"])
def test_nothing_to_install_needs_no_sudo(tmp_path, command):
    result = call(tmp_path, command, user=1000, without="sudo")
    assert (result.returncode, result.stdout) == (0, "")


@pytest.mark.parametrize(
    ("without", "message"),
    [("sudo", "stay missing: broken"), ("apt-get", "no apt-get"), (None, "could not install broken")],
)
def test_a_failure_points_to_no_install(tmp_path, without, message):
    result = call(tmp_path, "install_packages have broken", user=1000, without=without)
    assert result.returncode == 1
    assert message in result.stdout
    assert "--no-install (see" in result.stdout


def test_memory_bounds_the_jobs(tmp_path):
    gibibytes = int(Path("/proc/meminfo").read_text().split()[1]) / 2**20
    assert 1 <= int(call(tmp_path, "job_count").stdout) <= max(1, gibibytes)


def test_the_user_can_set_the_jobs(tmp_path):
    assert call(tmp_path, "job_count", CMAKE_BUILD_PARALLEL_LEVEL="7").stdout == "7\n"


@pytest.mark.parametrize("script", ["build.sh", "test.sh"])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--preset", "fast"], "no preset 'fast'"), (["--preset"], "needs a value"), (["--fast"], "unknown argument")],
)
def test_bad_arguments(script, arguments, message):
    result = run(SCRIPTS / script, "--no-install", *arguments)
    assert (result.returncode, message in result.stdout) == (1, True)
