"""A job in ranges on one process: its results, its work directory, kills and signals."""

import json
import os
import random
import re
import shutil
import signal

import pytest
from test_input import zstd

from places import BUILD, run
from programs import CUDA, SERIAL, assert_refused, make_data, pack_events, patch, read_events, serial, succeed, tables
from ranged import (
    EVENTS,
    KILL_SEEDS,
    WORK,
    Resumption,
    events_in,
    files_in,
    kept_ranges,
    kill_all,
    kill_until_complete,
    launch_alone,
    start,
    verdicts,
    wait_until,
)


def run_killed(call, *arguments, cwd):
    """`call` is as in KillAtCall.cpp."""
    preload = dict(LD_PRELOAD=str(BUILD / "tests/kill-at-call.so"), ASAN_OPTIONS="verify_asan_link_order=0")
    return run(SERIAL, *arguments, cwd=cwd, env=os.environ | preload | dict(KILL_AT=call), timeout=300)


@pytest.fixture(scope="module")
def half_done(tmp_path_factory, job):
    """A working directory in which the job was killed after three ranges of five events."""
    folder = tmp_path_factory.mktemp("half")
    run_killed("1 /ranges/15-20", *job.arguments, "--resume", "--rangeEvents", 5, cwd=folder)
    assert sorted(kept_ranges(folder / WORK)) == [(0, 5), (5, 10), (10, 15)]
    return folder


@pytest.fixture
def killed(tmp_path, half_done):
    return shutil.copytree(half_done, tmp_path / "killed")


def test_ranges_give_the_results_of_a_plain_job_and_a_second_resume_is_harmless(tmp_path, job):
    text = serial(*job.arguments, "--resume", "--numberOfThreads", 2, "--eventsPerLaunch", 2, cwd=tmp_path)
    assert f"Nothing to resume in {tmp_path / WORK}: starting from the beginning" in text
    assert (verdicts(text), files_in(tmp_path)) == (verdicts(job.text), job.files)
    assert_refused(run(SERIAL, *job.arguments, "--resume", cwd=tmp_path), "may have finished before")
    assert files_in(tmp_path) == job.files


@pytest.mark.parametrize("seed", KILL_SEEDS)
def test_kills_at_random_moments(tmp_path, job, seed, record_property):
    record_property("kills", kill_until_complete(job, tmp_path, random.Random(seed), launch_alone(tmp_path), kill_all))


def kill_and_resume(job, folder, call):
    resumption = Resumption(job, folder)
    result = run_killed(call, *job.arguments, "--resume", "--rangeEvents", EVENTS // 2, cwd=folder)
    if resumption.ended(result.returncode, result.stdout):
        return False
    result = run(SERIAL, *job.arguments, "--resume", cwd=folder)
    assert resumption.ended(result.returncode, result.stdout), result.stdout
    return True


@pytest.mark.parametrize(
    "call", ["1 rename tables/tracks", "1 /finished", "1 histograms_serial.txt.prov", "3 unlinkat"]
)
def test_a_kill_among_the_commits_or_in_the_clean_up(tmp_path, job, call):
    assert kill_and_resume(job, tmp_path, call)


@pytest.mark.skipif(len(KILL_SEEDS) == 1, reason="only in a long campaign")
def test_a_kill_before_each_change_to_the_file_system(tmp_path, job, record_property):
    for call in range(1, 1000):
        (tmp_path / str(call)).mkdir()
        if not kill_and_resume(job, tmp_path / str(call), f"{call} "):
            break
    assert 20 < call < 999
    record_property("kills", call - 1)


def test_another_program_with_other_threads_takes_over(killed, job):
    arguments = [*job.arguments, "--set", "histograms.file=histograms_serial.txt", "--json", killed.parent / "job.json"]
    text = succeed(CUDA, *arguments, "--resume", "--numberOfThreads", 2, cwd=killed)
    assert f"Resuming: 15 of {EVENTS} events are taken over" in text
    assert files_in(killed) == job.files
    summary = json.loads((killed.parent / "job.json").read_text())
    assert (summary["events"], summary["eventsTakenOver"], summary["ranks"]) == (EVENTS - 15, 15, 1)
    assert sum(summary["modules"]["busy"].values()) == EVENTS


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--checkpoint", WORK], "holds 15 finished events of an earlier run"),
        (["--resume", "--set", "tracks.minHits=4"], "'tracks.minHits = 3' where this one has 'tracks.minHits = 4'"),
        (["--resume", "--keep", "hits"], "another job"),
        (["--resume", "--maxEvents", 41], "maxEvents = 41"),
    ],
)
def test_ranges_of_another_job_are_refused_and_left_alone(killed, job, flags, message):
    before = files_in(killed)
    assert_refused(run(SERIAL, *job.arguments, *flags, cwd=killed), message, killed / WORK)
    assert files_in(killed) == before


@pytest.mark.parametrize(("name", "offset"), [("raw.bin", 1000), ("beamspot.bin", 0)])
def test_changed_inputs_are_refused(killed, job, name, offset):
    data = shutil.copytree(job.data, killed.parent / "data", symlinks=True)
    patch(data / name, offset, "<f", 0.125)
    assert_refused(run(SERIAL, *job.arguments, "--resume", "--data", data, cwd=killed), f'reads "{name}"')


def test_a_damaged_range_is_named_and_can_be_redone(killed, job):
    damaged = killed / WORK / "ranges/5-10"
    os.truncate(max(damaged.glob("*/*"), key=lambda path: path.stat().st_size), 100)
    assert_refused(run(SERIAL, *job.arguments, "--resume", cwd=killed), damaged, "remove that folder")
    shutil.rmtree(damaged)
    assert "Processed 5 events" in serial(*job.arguments, "--resume", cwd=killed)
    assert files_in(killed) == job.files


def test_an_output_of_another_job_is_not_replaced(killed, job):
    (killed / "result.h5").write_text("precious")
    assert_refused(run(SERIAL, *job.arguments, "--resume", cwd=killed), "result.h5 already exists")
    assert (killed / "result.h5").read_text() == "precious"


@pytest.mark.parametrize("which", [signal.SIGINT, signal.SIGTERM])
def test_a_running_job_keeps_others_out_and_a_signal_keeps_its_events(tmp_path, job, which):
    work = tmp_path / "work"
    arguments = ["--data", job.data, "--maxEvents", 10**9, "--checkpoint", work, "--csv", tmp_path / "tables"]
    with start([SERIAL, *arguments], tmp_path) as started:
        try:
            wait_until(lambda: any(work.glob("ranges/*")))
            assert_refused(run(SERIAL, *arguments, "--resume", timeout=300), "in use by a job that is still running")
        finally:
            started.send_signal(which)
        text = started.communicate(timeout=300)[0]
    assert started.returncode == 128 + which
    kept = events_in(kept_ranges(work))
    assert f"{kept} of {10**9} events are kept in {work}" in text
    assert f"Processed {kept} events" in text
    assert not any((tmp_path / "tables").iterdir())


def test_refused_events_and_a_failed_validation_end_as_in_a_plain_job(tmp_path, data):
    limit = ["--data", data, "--set", "clusters.maxClusters=1", "--maxEvents", 4]
    for flags, status in [([], 2), (["--validation"], 1)]:
        plain = run(SERIAL, *limit, *flags, "--csv", tmp_path / "plain")
        ranged = run(SERIAL, *limit, *flags, "--csv", tmp_path / "ranged", "--resume", "--rangeEvents", 3)
        assert (ranged.returncode, sorted(verdicts(ranged.stdout))) == (status, sorted(verdicts(plain.stdout)))
        assert files_in(tmp_path / "ranged") == tables(tmp_path / "plain")


def test_jobs_without_outputs_get_work_directories_of_their_own(tmp_path):
    texts = [serial("--config", "fwtest", "--resume", "--maxEvents", count, cwd=tmp_path) for count in (0, 5)]
    assert len({re.search(r"Nothing to resume in (.+):", text)[1] for text in texts}) == 2
    assert ("Processed 0 events" in texts[0], "Processed 5 events" in texts[1]) == (True, True)
    assert not any(tmp_path.iterdir())


def test_only_what_the_job_has_made_is_removed(tmp_path):
    serial("--config", "fwtest", "--checkpoint", tmp_path)
    assert not any(tmp_path.iterdir())
    (tmp_path / "manifest").write_text("mine")
    assert_refused(run(SERIAL, "--config", "fwtest", "--checkpoint", tmp_path), "holds other files")
    assert files_in(tmp_path) == {"manifest": b"mine"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--resume", "--runForMinutes", 1], "not --runForMinutes"),
        (["--rangeEvents", 3], "--rangeEvents needs"),
        (["--resume", "--rangeEvents", 0], "at least 1"),
        (["--checkpoint", "out", "--csv", "out"], "would be in the work directory"),
    ],
)
def test_flags_that_do_not_fit_are_refused(tmp_path, flags, message):
    assert_refused(run(SERIAL, *flags, cwd=tmp_path), message)
    assert not any(tmp_path.iterdir())


def test_a_pipe_is_refused_without_being_opened(tmp_path, job):
    data = make_data(tmp_path / "data", read_events(job.data, 1))
    (data / "raw.bin").unlink()
    os.mkfifo(data / "raw.bin")
    assert_refused(run(SERIAL, "--data", data, "--resume", cwd=tmp_path, timeout=300), "cannot read from a pipe")


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("--input first.zst second --skipEvents 2 --maxEvents 17 --warmupEvents 2", 0),
        ("--input first.zst second --shard 1/2 --maxEvents 23", 0),
        ("--preloadLimit 0 --events 2,4-9", 0),
        ("--input second cut --maxEvents 30", 1),
    ],
)
def test_any_input_and_selection_can_run_in_ranges(tmp_path, job, flags, status):
    events = read_events(job.data, 7)
    (tmp_path / "first.zst").write_bytes(zstd(pack_events(events[:4])))
    (tmp_path / "second").write_bytes(pack_events(events[4:]))
    (tmp_path / "cut").write_bytes(pack_events(events[:3])[:-9])
    arguments = [SERIAL, "--data", job.data, *flags.split()]
    plain = run(*arguments, "--csv", "plain", cwd=tmp_path)
    ranged = run(*arguments, "--csv", "ranged", "--resume", "--rangeEvents", 3, cwd=tmp_path)
    assert (plain.returncode, ranged.returncode, verdicts(ranged.stdout)) == (status, status, verdicts(plain.stdout))
    assert files_in(tmp_path / "ranged") == tables(tmp_path / "plain")
