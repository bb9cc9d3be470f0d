"""Three ranks on this machine, which talk through shared memory or the loopback interface."""

import json
import os
import random
import re
import shlex
import shutil
import signal
import time

import pytest

from places import BUILD, run
from programs import SERIAL, assert_refused, succeed
from ranged import (
    EVENTS,
    KILL_SEEDS,
    events_in,
    files_in,
    kept_ranges,
    kill,
    kill_all,
    kill_until_complete,
    processes_of,
    start,
    verdicts,
    wait_until,
)

LIBRARY = BUILD / "lib/libhitstream_mpi.so"
HAS_OPEN_MPI = shutil.which("mpirun") and "open-mpi" in run("mpirun", "--version").stdout
pytestmark = pytest.mark.skipif(not (LIBRARY.exists() and HAS_OPEN_MPI), reason="needs a build with Open MPI")


@pytest.fixture
def mpirun(tmp_path, tmp_path_factory):
    """Starts mpirun in `tmp_path`. What Open MPI leaves after a kill goes to a directory of the test's."""
    session = str(tmp_path_factory.mktemp("mpi"))
    settings = dict(plm="isolated", pml="ob1", btl="self,vader", btl_tcp_if_include="lo", oob_tcp_if_include="lo")
    settings |= dict(btl_vader_single_copy_mechanism="none", btl_vader_backing_directory=session)
    settings |= dict(orte_tmpdir_base=session, odls_base_sigkill_timeout="0", orte_execute_quiet="1")
    environment = os.environ | {f"OMPI_MCA_{key}": value for key, value in settings.items()}
    environment |= dict(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    all_started = []

    def launch(*words):
        all_started.append(start(["mpirun", "--oversubscribe", *words], tmp_path, env=environment))
        return all_started[-1]

    yield launch
    for started in all_started:
        if started.poll() is None:
            kill_all(started)


def outcome(started):
    text = started.communicate(timeout=300)[0]
    return started.returncode, text


def unlike(ranks, command, odd, flags=(), folder="."):
    """Words for mpirun that give one rank more flags, or another folder. Open MPI 5.0.7 crashes on its own `:`."""
    script = f'[ $OMPI_COMM_WORLD_RANK = {odd} ] || exec "$@"; cd {folder} && exec "$@" {shlex.join(flags)}'
    return "-n", ranks, "sh", "-c", script, "-", *command


def ranks_of(started):
    return [pid for pid in processes_of(started) if pid != started.pid]


def end_idle_launcher(started):
    """Open MPI 4.1's mpirun can hang, with no rank left, if one was killed while MPI started up."""
    idle_since = time.monotonic()

    def is_over():
        nonlocal idle_since
        if ranks_of(started):
            idle_since = time.monotonic()
        return not processes_of(started) or time.monotonic() > idle_since + 10

    wait_until(is_over)
    kill_all(started)


@pytest.mark.parametrize("transport", ["vader", "tcp"])
def test_three_ranks_give_the_results_of_a_plain_job(tmp_path, tmp_path_factory, job, mpirun, transport):
    summary = tmp_path_factory.mktemp("summary") / "job.json"
    flags = ["--mpi", "--json", summary, *(["--rangeEvents", 3] if transport == "tcp" else [])]
    status, text = outcome(mpirun("--mca", "btl", f"self,{transport}", "-n", 3, SERIAL, *job.arguments, *flags))
    assert (status, verdicts(text), files_in(tmp_path)) == (0, verdicts(job.text), job.files)
    assert text.count("with 3 concurrent events and 3 threads") == text.count(f"Processed {EVENTS} events") == 1
    assert json.loads(summary.read_text())["ranks"] == 3


def test_every_rank_works_and_one_that_is_short_of_cores_is_named(job, mpirun):
    flags = ["--data", job.data, "--mpi", "--stats", "--numberOfThreads", 2]
    core = min(os.sched_getaffinity(0))
    status, text = outcome(mpirun("--bind-to", "none", "-n", 3, "taskset", "-c", core, SERIAL, *flags))
    events = [int(count) for count in re.findall(r"^  \d on \S+ +0 +2 +(\d+)", text, re.MULTILINE)]
    assert (status, len(events), sum(events), min(events) > 0) == (0, 3, 7, True)
    assert text.count("keeps 2 threads busy, but may use only 1 of the cores") == 1


def test_the_status_of_every_rank_is_json(job, mpirun):
    flags = ["--data", job.data, "--maxEvents", 10**9, "--mpi", "--checkpoint", "work", "--status", 0.1]
    statuses = (json.loads(line) for line in mpirun("-n", 2, SERIAL, *flags).stdout if '"events"' in line)
    for rank in (0, 1):
        assert any(status["rank"] == rank and status["events"] > 0 for status in statuses)


@pytest.mark.parametrize("victims", ["one", "all"])
@pytest.mark.parametrize("seed", KILL_SEEDS)
def test_kills_at_random_moments(tmp_path, job, mpirun, victims, seed, record_property):
    chance = random.Random(f"{victims} {seed}")

    def launch(arguments):
        return mpirun("-n", chance.choice([2, 3, 3]), SERIAL, *arguments, "--mpi")

    def kill_one(started):
        share = chance.random()
        wait_until(lambda: ranks_of(started) or not processes_of(started))
        ranks = ranks_of(started)
        kill(ranks[int(share * len(ranks)) :][:1])
        end_idle_launcher(started)

    murder = kill_one if victims == "one" else kill_all
    record_property("kills", kill_until_complete(job, tmp_path, chance, launch, murder))


def test_a_signal_to_one_rank_stops_all_and_keeps_their_events(tmp_path, job, mpirun):
    started = mpirun("-n", 3, SERIAL, "--data", job.data, "--maxEvents", 10**9, "--mpi", "--checkpoint", "work")
    wait_until(lambda: any(tmp_path.glob("work/ranges/*")))
    os.kill(ranks_of(started)[-1], signal.SIGTERM)
    status, text = outcome(started)
    kept = events_in(kept_ranges(tmp_path / "work"))
    assert (status, f"{kept} of {10**9} events are kept" in text, f"Processed {kept} " in text) == (143, True, True)


@pytest.mark.parametrize(
    ("odd", "flags", "message"),
    [
        (0, ["--set", "tracks.minHits=1"], "Rank 0: Error: --set tracks.minHits=1"),
        (2, ["--set", "tracks.minHits=1"], "Rank 2: Error: --set tracks.minHits=1"),
        (1, ["--set", "tracks.minHits=4"], "is not that of rank 0: it has 'tracks.minHits = 3'"),
        (1, ["--deviceMemory", "4KiB"], "Rank 1: Error: event"),
    ],
)
def test_a_failure_of_one_rank_ends_all(tmp_path, job, mpirun, odd, flags, message):
    command = [SERIAL, "--data", job.data, "--mpi", "--maxEvents", 10**9, "--json", "job.json"]
    status, text = outcome(mpirun(*unlike(3, command, odd, flags)))
    assert (status, message in text, text.count("Error: "), "Processed" in text) == (1, True, 1, False), text
    assert json.loads((tmp_path / "job.json").read_text())["error"].splitlines()[0] in text


def test_each_rank_saves_its_own_failed_events(tmp_path, job, mpirun):
    flags = ["--data", job.data, "--mpi", "--maxEvents", 10**9, "--saveFailed", "saved"]
    status, text = outcome(mpirun(*unlike(2, [SERIAL, *flags], 1, ["--deviceMemory", "4KiB"])))
    assert (status, [path.parent.name for path in tmp_path.glob("saved/**/raw.bin")]) == (1, ["rank1"]), text


def test_a_work_directory_that_is_not_shared_is_refused(tmp_path, mpirun):
    (tmp_path / "elsewhere").mkdir()
    # This name leads each process to its own working directory.
    command = [SERIAL, "--config", "fwtest", "--mpi", "--checkpoint", "/proc/self/cwd/work"]
    status, text = outcome(mpirun(*unlike(2, command, 1, folder="elsewhere")))
    assert (status, "a file system that all ranks share" in text) == (1, True)
    assert files_in(tmp_path) == {"elsewhere": False}


def test_ranks_without_the_flag_warn(mpirun):
    status, text = outcome(mpirun("-n", 2, SERIAL, "--config", "fwtest"))
    assert (status, "one of 2 ranks, but without --mpi" in text) == (0, True)


def test_mpi_is_loaded_only_for_the_flag(tmp_path):
    assert "libmpi" not in succeed("ldd", SERIAL, *(BUILD / "lib/hitstream").iterdir())
    assert "libmpi_cxx" not in succeed("ldd", LIBRARY)
    for folder in ("bin", "lib"):
        (tmp_path / folder).mkdir()
    for path in (SERIAL, *(BUILD / "lib").glob("lib*.so*")):
        if path != LIBRARY:
            shutil.copy(path, tmp_path / path.relative_to(BUILD))
    assert_refused(run(tmp_path / "bin/serial", "--mpi"), "this build was made without MPI")
    (tmp_path / "lib" / LIBRARY.name).write_text("not a library")
    assert_refused(run(tmp_path / "bin/serial", "--mpi"), "needs the MPI that Hitstream was built with")
