"""What the tests of jobs in ranges share: a small job with every output, and ways to kill it and take it up again."""

import contextlib
import os
import re
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from programs import SAMPLE, SERIAL, make_data, read_events, serial

EVENTS = 40
WORK = "result.h5.ranges"
# HITSTREAM_KILL_ROUNDS=100 makes a long campaign of the tests with random kills.
KILL_SEEDS = range(int(os.environ.get("HITSTREAM_KILL_ROUNDS", "1")))
# The lines that tell how a job was run, not what it found.
SET_UP = re.compile(r"Process|Running|Resuming|Nothing to resume|Warning: rank|Found|Using|Note: replaced")


def verdicts(text):
    return [line for line in text.splitlines() if not SET_UP.match(line)]


def files_in(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@dataclass
class Job:
    """A command line, and what it prints and leaves in its working directory when it is one plain process."""

    data: Path
    arguments: list
    text: str
    files: dict


def make_job(folder):
    """Seven small events, which are repeated. A filter rejects those that are too small to have a vertex."""
    events = [event[i % 3 :: 12 if i % 5 else 3] for i, event in enumerate(read_events(SAMPLE, 7))]
    data = make_data(folder / "data", events)
    for name in ("digicluster.bin", "tracks.bin", "vertices.bin"):
        (data / name).unlink()
    serial("--data", data, "--writeExpected", data)
    arguments = ["--data", data, "--maxEvents", EVENTS, "--warmupEvents", 2, "--validation", "--histogram"]
    arguments += ["--output", "result.h5", "--keep", "errors", "--csv", "tables", "--set", "sum.type=Checksum"]
    arguments += ["--set", "busy.type=VertexFilter", "--set", "busy.minSumPt2=1"]
    arguments += ["--set", "jets.type=TrackJets", "--keep", "ht", "--skim", "skim.zst"]
    arguments += ["--set", "job.paths.All.filters=[]", "--set", "job.paths.Even.filters=[]"]
    arguments += ["--set", "job.paths.Even.prescale=2"]
    (folder / "plain").mkdir()
    text = serial(*arguments, cwd=folder / "plain")
    passed = int(re.search(rf"Filter 'busy': (\d+) of {EVENTS} events passed", text)[1])
    assert 0 < passed < EVENTS
    return Job(data, arguments, text, files_in(folder / "plain"))


def kept_ranges(work):
    """When each finished range was written, by its first position and its end."""
    found = {tuple(map(int, path.name.split("-"))): path.stat().st_mtime_ns for path in work.glob("ranges/*")}
    positions = [position for first, end in found for position in range(first, end)]
    assert len(positions) == len(set(positions))
    return found


def events_in(ranges):
    return sum(end - first for first, end in ranges)


def start(command, folder, **options):
    words = [str(word) for word in command]
    pipes = dict(stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return subprocess.Popen(words, cwd=folder, start_new_session=True, **pipes, **options)


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def processes_of(started):
    """The ids of the living processes in the session of what start() has started."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            state, _, _, session = (folder / "stat").read_text().rpartition(")")[2].split()[:4]
            # The first thread of a process can be dead while others still hold its files.
            if int(session) == started.pid and (state != "Z" or len(list((folder / "task").iterdir())) > 1):
                found.append(int(folder.name))
    return sorted(found)


def kill(pids):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def kill_all(started):
    while pids := processes_of(started):
        kill(pids)


class Resumption:
    """One job in `folder` across its kills. It checks that no finished range is lost, doubled or done again."""

    def __init__(self, job, folder):
        self.job, self.folder, self.work = job, folder, folder / WORK
        self.kept = {}
        self.complete = False

    def ended(self, status, text):
        """Takes note of a run whose processes are all gone."""
        before = events_in(self.kept)
        if "Processing" in text:
            assert f"Processing {EVENTS - before} events" in text
            assert (f"Resuming: {before} of {EVENTS} events" if before else "Nothing to resume") in text
        if "Processed" in text:
            assert f"Processed {EVENTS - before} events" in text
            assert status != 0 or verdicts(text) == verdicts(self.job.text)
        if "finished before" in text:
            assert self.complete
        elif self.complete:
            assert "Processing" not in text
        else:
            assert "Error" not in text
        self.complete |= "Processed" in text or (self.work / "finished").exists()
        if not self.complete:
            kept = kept_ranges(self.work)
            assert kept.items() >= self.kept.items()
            self.kept = kept
            assert len({path.name.split(".")[-2] for path in self.folder.glob("*.part")}) <= 1
        # A run that is killed after it has said so may not have tidied up yet.
        if status == 0 or (status == 1 and "finished before" in text):
            assert files_in(self.folder) == self.job.files
            return True
        return False


def kill_until_complete(job, folder, random, launch, murder):
    """`launch(arguments)` starts a run, and `murder(started)` kills some of it. Returns the number of kills."""
    resumption = Resumption(job, folder)
    # A run is killed at any time after its start, or soon after its events have started.
    longest = 0.03
    for kills in range(1000):
        sizes = random.choice([[], ["--rangeEvents", random.randint(1, 6)]])
        arguments = [*job.arguments, "--resume", *sizes, "--numberOfThreads", random.randint(1, 2)]
        with launch(arguments) as started:
            text = ""
            if random.random() < 0.75:
                while "Processing" not in text and (line := started.stdout.readline()):
                    text += line
            time.sleep(random.uniform(0, longest))
            try:
                murder(started)
                wait_until(lambda started=started: not processes_of(started))
            finally:
                kill_all(started)
            text += started.stdout.read()
        if resumption.ended(started.returncode, text) or (resumption.complete and not resumption.work.exists()):
            assert files_in(folder) == job.files
            return kills
        longest *= 1.5
    raise AssertionError("the job never completes")


def launch_alone(folder):
    return lambda arguments: start([SERIAL, *arguments], folder)
