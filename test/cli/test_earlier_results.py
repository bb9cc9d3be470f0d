"""What a job does to results that are there already, and to those of a job that runs beside it."""

import contextlib
import os
import re
import signal
import time
from functools import partial

import h5py
import pytest

from places import run
from programs import HITSTREAM, SERIAL, TABLES, assert_refused, column, serial, succeed
from ranged import files_in, start, wait_until

OUTPUTS = ["--csv", "tables", "--histogram", "--output", "r.h5", "--overwrite"]
SERIES = ["--eventsPerFile", 2]


@contextlib.contextmanager
def running(data, folder, *flags, **options):
    """A job that goes on until it is told to stop. It has begun its events."""
    with start([SERIAL, "--data", data, "--maxEvents", 10**6, *flags], folder, **options) as job:
        try:
            while "Processing" not in (line := job.stdout.readline()):
                assert line
            yield job
        finally:
            job.kill()


def stop(job, which=signal.SIGINT):
    job.send_signal(which)
    text = job.stdout.read()
    assert job.wait() == 128 + which, text
    return text


@pytest.mark.parametrize(("earlier", "later"), [([], []), (SERIES, SERIES), (SERIES, []), ([], SERIES)])
def test_an_interrupted_job_spares_finished_results(tmp_path, data, earlier, later):
    serial("--data", data, *OUTPUTS, *earlier, "--tracks", "loose", cwd=tmp_path)
    before = files_in(tmp_path)
    with running(data, tmp_path, *OUTPUTS, *later, "--status", 0.1) as job:
        while not re.search(r'"events":[1-9]', job.stdout.readline()):
            pass
        text = stop(job)
    folder = re.search(r"partial ones are in tables/(partial-\w+)/events.csv", text)[1]
    assert {name: kept for name, kept in files_in(tmp_path).items() if folder not in name} == before
    count = int(re.search(r"after (\d+) events", text)[1])
    assert column(tmp_path / "tables" / folder / "events.csv", "event") == list(range(1, count + 1))
    assert f"{folder}/r.h5" in text
    assert f" {count} events: " in succeed(HITSTREAM, "inspect", tmp_path / folder / "r.h5")
    assert f"\ncounted_events {count}\n" in next((tmp_path / folder).glob("histograms_serial.txt.*")).read_text()


def test_a_cut_input_spares_them_too(tmp_path, data):
    serial("--data", data, "--csv", ".", cwd=tmp_path)
    (tmp_path / "cut.bin").write_bytes((data / "raw.bin").read_bytes()[:-100])
    result = run(SERIAL, "--data", data, "--input", "cut.bin", "--csv", ".", cwd=tmp_path)
    assert (result.returncode, column(tmp_path / "events.csv", "event")) == (1, [1, 2, 3])
    assert column(tmp_path / re.search(r"ones are in (\S+),", result.stdout)[1], "event") == [1, 2]


@pytest.mark.parametrize("series", [[], SERIES])
def test_a_job_that_succeeds_says_what_it_replaces(tmp_path, data, series):
    assert "replaced" not in serial("--data", data, *OUTPUTS, *series, cwd=tmp_path)
    text = serial("--data", data, *OUTPUTS, *series, "--events", 2, cwd=tmp_path)
    assert "Note: replaced tables/events.csv, " in text
    assert "Note: replaced histograms_serial.txt" in text
    assert [name for name in files_in(tmp_path) if ".part" in name] == ["r.part000000.h5"][: len(series)]
    with h5py.File(tmp_path / "r.h5") as file:
        assert list(file["events/event"]) == [2]


@pytest.mark.parametrize("which", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_that_comes_twice_at_once_is_one_and_a_later_one_kills(tmp_path, data, which):
    with running(data, tmp_path, "--output", "r.h5") as job:
        # With its standard output full, the job cannot end.
        pipe = os.open(f"/proc/{job.pid}/fd/1", os.O_WRONLY | os.O_NONBLOCK)
        with contextlib.suppress(BlockingIOError):
            while os.write(pipe, b"\n"):
                pass
        os.close(pipe)
        # Stopped, it is as late to handle the second signal as when it waits for a disk.
        for sent, pause in ((which, 0.05), (signal.SIGSTOP, 0.05), (which, 1.2), (signal.SIGCONT, 0.5)):
            job.send_signal(sent)
            time.sleep(pause)
        assert job.poll() is None
        wait_until(lambda: job.send_signal(which) or job.poll() is not None)
        assert job.returncode == -which


def test_a_hangup_ends_a_job_as_a_termination_does(tmp_path, data):
    with running(data, tmp_path, "--csv", ".", preexec_fn=partial(signal.signal, signal.SIGHUP, signal.SIG_DFL)) as job:
        job.send_signal(signal.SIGHUP)
        assert "Interrupted by SIGHUP" in stop(job, signal.SIGHUP)
    assert set(files_in(tmp_path)) == set(TABLES)


def test_an_ignored_hangup_stays_ignored(tmp_path, data):
    with running(
        data, tmp_path, "--status", 0.1, preexec_fn=partial(signal.signal, signal.SIGHUP, signal.SIG_IGN)
    ) as job:
        job.send_signal(signal.SIGHUP)
        assert all('"events"' in job.stdout.readline() for _ in range(3))
        stop(job)


@pytest.mark.parametrize("flags", ["--csv tables", "--output r.h5 --overwrite", "--histogram", "--csv tables --resume"])
def test_a_second_job_with_the_same_output_fails_early(tmp_path, data, flags):
    with running(data, tmp_path, *OUTPUTS, "--json", "job.json") as job:
        second = run(SERIAL, "--data", data, *flags.split(), "--json", "job.json", cwd=tmp_path)
        assert_refused(second, "is being written by another job")
        assert ("Processing" in second.stdout, (tmp_path / "job.json").exists()) == (False, False)
        assert "partial" not in stop(job)
    assert not [name for name in files_in(tmp_path) if name.endswith((".lock", ".part"))]


def test_a_killed_job_keeps_nobody_out(tmp_path, data):
    with running(data, tmp_path, "--output", "r.h5"):
        serial("--data", data, "--empty", "--json", "other.json", cwd=tmp_path)
    serial("--data", data, "--events", 1, "--output", "r.h5", cwd=tmp_path)
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("flag", ["--json", "--trace"])
def test_a_report_replaces_only_a_report(tmp_path, own_data, flag):
    serial("--data", own_data, "--events", 1, *OUTPUTS, flag, "report", cwd=tmp_path)
    before = files_in(tmp_path)
    for name in ("r.h5", "tables/tracks.csv", "histograms_serial.txt", "data/tracks.bin"):
        assert_refused(run(SERIAL, "--data", own_data, flag, name, cwd=tmp_path), f"{flag} would replace {name}")
    assert files_in(tmp_path) == before
    serial("--data", own_data, "--empty", flag, "report", cwd=tmp_path)
    assert files_in(tmp_path)["report"] != before["report"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--histogram --set histograms.file=fifo", "not a regular file"),
        ("--histogram --set histograms.file=fifo/below", "cannot write"),
        ("--writeExpected fifo", "cannot write"),
        ("--csv . --json only_loose_tracks.txt", "would both write"),
    ],
)
def test_a_place_that_cannot_be_written_is_refused_before_the_first_event(tmp_path, data, flags, message):
    os.mkfifo(tmp_path / "fifo")
    result = run(SERIAL, "--data", data, *flags.split(), cwd=tmp_path)
    assert_refused(result, message)
    assert "Processing" not in result.stdout


@pytest.mark.parametrize("in_place", [False, True])
def test_an_input_that_changes_between_passes_is_an_error(tmp_path, own_data, in_place):
    path = own_data / "raw.bin"
    with running(own_data, tmp_path, "--input", path, "--output", "r.h5", "--status", 0.1) as job:
        job.stdout.readline()
        if in_place:
            with path.open("r+b") as file:
                file.write(path.read_bytes()[:4])
        else:
            (own_data / "new").write_bytes(path.read_bytes())
            (own_data / "new").rename(path)
        text = job.communicate(timeout=300)[0]
    assert (job.returncode, f"{path} has been changed or replaced" in text) == (1, True)
    assert not (tmp_path / "r.h5").exists()


def test_histograms_replace_no_result_file(tmp_path, data):
    serial("--data", data, "--output", "r.h5", cwd=tmp_path)
    result = run(SERIAL, "--data", data, "--histogram", "--set", "histograms.file=r.h5", cwd=tmp_path)
    assert_refused(result, "would replace r.h5, which is a result file")


def test_a_name_that_promises_another_format_gets_a_warning(tmp_path, data):
    text = serial("--data", data, "--maxEvents", 0, "--output", "x.root", cwd=tmp_path)
    assert re.search("Warning: x.root will be an HDF5 file.*export", text)
