"""A job that runs on and on: --follow, --status and --secondsPerFile."""

import json
import os
import signal

import pyarrow as pa
import pytest
from result_files import SAMPLE, SERIAL, assert_same_tables, read_tables, serial, settings, tool

from programs import pack_events, read_events
from ranged import start, wait_until

EVENTS = [pack_events([event[i::12]]) for i, event in enumerate(read_events(SAMPLE, 3))]


class Running:
    """A job that follows a FIFO."""

    def __init__(self, folder, *flags):
        self.fifo, self.printed = folder / "fifo", ""
        os.mkfifo(self.fifo)
        command = [SERIAL, "--data", SAMPLE, "--input", "fifo", "--follow", "--status", 0.1, "--output", "r.h5"]
        self.process = start([*command, *flags], folder)

    def status(self, is_awaited):
        """The next that is."""
        for line in self.process.stdout:
            self.printed += line
            if line.startswith("{"):
                status = json.loads(line)
                assert status["seconds"] < 300
                if is_awaited(status):
                    return status
        raise AssertionError(self.printed)

    def send(self, content, events, damaged=0):
        """Returns once the job has counted so many in all, and has had the time to see the writer leave."""
        self.fifo.write_bytes(content)
        status = self.status(lambda now: (now["events"], now["errors"]["damagedStreams"]) == (events, damaged))
        self.status(lambda now: now["seconds"] > status["seconds"] + 0.15)
        return status

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        self.printed += self.process.communicate(timeout=300)[0]
        assert self.process.returncode == 128 + signal.SIGTERM, self.printed


@pytest.fixture
def follow(tmp_path):
    jobs = []

    def launch(*flags):
        jobs.append(Running(tmp_path, *flags))
        return jobs[-1]

    yield launch
    for job in jobs:
        with job.process as process:
            process.kill()


def test_writers_come_and_go_and_damage_ends_only_its_own_stream(tmp_path, follow):
    paths = settings("job.paths.All.filters=[]", "job.paths.Even.filters=[]", "job.paths.Even.prescale=2")
    job = follow(*paths, "--json", "job.json", "--numberOfThreads", 2)
    a, b, c = EVENTS
    first = job.send(a + b, events=2)
    job.send(b"", events=2)
    job.send(c + a[:999], events=3, damaged=1)
    job.send(pa.compress(b + a, "zstd", asbytes=True), events=5, damaged=1)
    job.send(c + b"\xff" * 2_000_000 + a, events=6, damaged=2)
    job.send(pa.compress(b, "zstd", asbytes=True)[:999], events=6, damaged=3)
    last = job.send(b, events=7, damaged=3)
    job.stop()

    assert (last["selected"], last["paths"], last["errors"]["refused"]) == (7, dict(All=7, Even=3), 0)
    # A line may count an event, and the next one have its latency.
    statuses = (json.loads(line) for line in job.printed.splitlines() if line.startswith("{"))
    timed = next(status for status in statuses if status["latencySeconds"]["maximum"] > 0)
    assert timed["events"] <= 2
    assert 0 < timed["latencySeconds"]["median"] <= timed["latencySeconds"]["maximum"] <= timed["seconds"]
    assert 0 < first["rate"] <= 2 / 0.01
    assert first["memory"]["residentBytes"] > first["memory"]["cpu"]["peakBytes"] > 0
    assert "fifo: after event 3, a writer's stream is damaged" in job.printed
    assert json.loads((tmp_path / "job.json").read_text())["modules"]["source"] == dict(damagedStreams=3)
    (tmp_path / "sound.bin").write_bytes(a + b + c + b + a + c + b)
    serial("--input", "sound.bin", *paths, "--output", "sound.h5", cwd=tmp_path)
    assert_same_tables(read_tables(tmp_path / "r.h5"), read_tables(tmp_path / "sound.h5"))


def test_a_file_can_be_read_once_its_time_is_up_even_if_no_event_follows(tmp_path, follow):
    job = follow("--secondsPerFile", 0.2)
    for number, event in enumerate(EVENTS):
        job.send(event, events=number + 1)
        member = tmp_path / f"r.part{number:06}.h5"
        wait_until(member.exists)
        assert read_tables(member)["events"]["event"].tolist() == [number + 1]
    job.stop()
    assert read_tables(tmp_path / "r.h5")["events"]["event"].tolist() == [1, 2, 3]
    assert len(list(tmp_path.glob("r.*"))) == 4
    tool("inspect", tmp_path / "r.h5")


def test_a_file_also_closes_when_it_is_full(tmp_path):
    serial("--maxEvents", 3, "--output", "r.h5", "--secondsPerFile", 1e6, "--eventsPerFile", 2, cwd=tmp_path)
    members = sorted(tmp_path.glob("r.part*"))
    assert [read_tables(member)["events"]["event"].tolist() for member in members] == [[1, 2], [3]]


def test_a_followed_job_ends_with_its_last_event(follow):
    job = follow("--maxEvents", 2)
    job.send(EVENTS[0], events=1)
    job.fifo.write_bytes(EVENTS[1])
    assert "Processed 2 events" in job.process.communicate(timeout=300)[0]
    assert job.process.returncode == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--follow"], "only a FIFO can be followed"),
        (["--follow", "--input", "-"], "only a FIFO can be followed"),
        (["--follow", "--input", "fifo", "fifo"], "one FIFO can be followed"),
        (["--follow", "--input", "fifo", "--preload"], "cannot be preloaded"),
        (["--status", "nan"], "--status takes 0.1 to"),
        (["--secondsPerFile", 1], "--secondsPerFile needs --output"),
        (["--secondsPerFile", 1, "--output", "r.h5", "--resume"], "it takes --eventsPerFile"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, flags, message):
    os.mkfifo(tmp_path / "fifo")
    assert message in serial(*flags, cwd=tmp_path, status=1, timeout=300)
