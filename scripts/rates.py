#!/usr/bin/env python3
"""Times the jobs of docs/performance.md on generated events, for one build or for several in turns.

A rate includes closing the outputs, if the build reports that time. A build that refuses a job's flags gets a dash.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

FAST = "--config throughput"
# A stream starts again at the end of its file, so that holds the events several times.
COPIES_IN_STREAM = 4


@dataclass(frozen=True)
class Job:
    flags: str
    # Enough to learn its rate from.
    first_events: int
    program: str = "cuda"


JOBS = {
    "memory": Job(f"--data ../pu50 {FAST} --numberOfThreads 4 --transfer", 20_000),
    "loose": Job(f"--data ../pu50 {FAST} --numberOfThreads 4 --transfer --tracks loose", 20_000),
    "untriggered": Job(f"--data ../pu50 {FAST}", 20_000),
    "trigger": Job(f"--data ../pu50 {FAST} --config trigger --output r.h5 --keep jets,ht --skim skim.bin", 20_000),
    "streamed": Job(f"--data ../pu50 {FAST} --input ../stream.bin --transfer", 10_000),
    "file": Job(f"--data ../pu50 {FAST} --input ../stream.bin --output r.h5", 1000),
    "series": Job(
        f"--data ../pu50 {FAST} --input ../stream.bin --output r.h5 --tracks loose --eventsPerFile 1000", 10_000
    ),
    "csv": Job(f"--data ../pu50 {FAST} --input ../stream.bin --csv tables", 300),
    "histogram": Job(f"--data ../pu50 {FAST} --histogram", 4000),
    "hits": Job(f"--data ../pu50 {FAST} --hits ../hits.h5 --transfer", 10_000),
    "unbatched": Job("--data ../pu50 --numberOfThreads 4 --numberOfStreams 8 --transfer", 5000),
    "single": Job("--data ../pu50 --transfer", 1000),
    "pileup200": Job(f"--data ../pu200 {FAST} --transfer", 300),
    "core": Job("--data ../pu50 --transfer", 50, "serial"),
    "core-writing": Job("--data ../pu50 --output r.h5 --tracks loose", 50, "serial"),
    "general": Job(f"--data ../pu50 --config general {FAST} --transfer", 10_000),
    "general200": Job(f"--data ../pu200 --config general {FAST} --transfer", 1000),
    "general-core": Job("--data ../pu50 --config general --transfer", 50, "serial"),
    "general-core200": Job("--data ../pu200 --config general --transfer", 10, "serial"),
}


@dataclass(frozen=True)
class Run:
    rate: float
    seconds: float
    latency: float
    late_allocations: int


def prepare(build: Path, work: Path, events: int, jobs: list[Job]) -> None:
    def make(program: str, flags: str) -> None:
        subprocess.run([build / "bin" / program, *flags.split()], cwd=work, check=True, stdout=subprocess.DEVNULL)

    def needs(name: str) -> bool:
        return any(name in job.flags for job in jobs)

    for pileup in (50, 200):
        if needs(f"pu{pileup}"):
            make(
                "hitstream",
                f"generate --out pu{pileup} --pileup {pileup} --events {events} --noTruth --noExpected --threads 0",
            )
    if needs("stream.bin"):
        (work / "stream.bin").write_bytes((work / "pu50/raw.bin").read_bytes() * COPIES_IN_STREAM)
    if needs("hits.h5"):
        make("cuda", f"--data pu50 {FAST} --output hits.h5 --keep hits --tracks loose")


def run_once(build: Path, job: Job, work: Path, warm_up: int, events: int) -> Run | None:
    folder = work / "run"
    folder.mkdir()
    flags = f"{job.flags} --warmupEvents {warm_up} --maxEvents {events} --json job.json"
    try:
        ended = subprocess.run(
            [build / "bin" / job.program, *flags.split()], cwd=folder, capture_output=True, text=True, check=False
        )
        if ended.returncode != 0:
            print(f"{build}: {job.flags}: {ended.stdout.strip()[-200:]}", file=sys.stderr)
            return None
        summary = json.loads((folder / "job.json").read_text())
    finally:
        shutil.rmtree(folder)
    seconds = summary["seconds"] + summary.get("finishSeconds", 0)
    pools = [pool for pool in summary["memory"].values() if isinstance(pool, dict) and "fromDriverInWarmUp" in pool]
    late = sum(pool["fromDriver"] - pool["fromDriverInWarmUp"] for pool in pools)
    return Run(summary["events"] / seconds, seconds, summary["latencySeconds"]["median"], late)


def time_job(job: Job, work: Path, options: argparse.Namespace) -> list[str]:
    """A cell for each build."""
    warm_up = 2 * options.events if job.program == "cuda" else min(options.events, job.first_events)
    first = [
        run_once(build, job, work, warm_up // 4, min(job.first_events, 20 * options.events)) for build in options.builds
    ]
    rates = [run.rate if run else 0.0 for run in first]
    runs: list[list[Run]] = [[] for _ in rates]
    for _ in range(options.repeat):
        for i, build in enumerate(options.builds):
            while rates[i] and (run := run_once(build, job, work, warm_up, 1 + int(1.15 * rates[i] * options.seconds))):
                rates[i] = max(rates[i], run.rate)
                if run.seconds >= options.seconds:
                    runs[i].append(run)
                    break
    return [cell_of(own) if len(own) == options.repeat else "-" for own in runs]


def cell_of(runs: list[Run]) -> str:
    rates = sorted(run.rate for run in runs)
    late = max(run.late_allocations for run in runs)
    return (
        f"{statistics.median(rates):.0f} ({rates[0]:.0f} to {rates[-1]:.0f}), "
        f"{1e3 * statistics.median(run.latency for run in runs):.2f} ms"
        + (f", {late} allocations after the warm-up" if late else "")
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("builds", nargs="+", type=lambda text: Path(text).resolve(), help="folders that hold bin/")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--events", type=int, default=1024, help="the distinct events (default 1024)")
    parser.add_argument("--seconds", type=float, default=3, help="the least that a run lasts (default 3)")
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--scratch", default="/dev/shm", help="where the files lie, up to 30 GB (default /dev/shm)")
    options = parser.parse_args()
    failed = False
    with tempfile.TemporaryDirectory(dir=options.scratch) as work:
        prepare(options.builds[0], Path(work), options.events, [JOBS[name] for name in options.jobs])
        print("| Events/s (range), median latency |", " | ".join(build.name for build in options.builds), "|")
        print("|---" * (1 + len(options.builds)) + "|")
        for name in options.jobs:
            cells = time_job(JOBS[name], Path(work), options)
            print(f"| {name} |", " | ".join(cells), "|", flush=True)
            failed |= cells[0] == "-"
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
