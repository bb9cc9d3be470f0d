#!/usr/bin/env python3
"""Times the installed package hitstream against its own command line, on the built-in sample or --data."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import hitstream as hs
from hitstream.programs import program
from hitstream.values import flags_of

REPEATS = 3


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def cost_of_a_call(job: hs.Job, calls: int, **given: Any) -> str:
    """The event's own time is that of the same event, repeated within one call."""
    job.run(max_events=1, **given)
    many = min(job.run(max_events=calls, **given).summary["seconds"] for _ in range(REPEATS)) / calls
    alone = statistics.median(seconds_of(lambda: job.run(max_events=1, **given)) for _ in range(calls))
    return f"{1e3 * alone:.2f} ms a call, {1e3 * many:.2f} ms an event"


def rate_of_command(flags: list[str]) -> float:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        subprocess.run([program("cuda"), *flags, "--json=s.json"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        summary = json.loads(Path(folder, "s.json").read_text())
    return float(summary["events"] / summary["seconds"])


def compare_rates(options: argparse.Namespace, tracks: Any) -> None:
    job, events = hs.Job(*options.config, data=options.data, backend=options.backend, tracks=tracks), options.events
    flags = [f"--config={name}" for name in options.config]
    flags += flags_of(data=options.data, max_events=events, warmup_events=events // 10, backend=options.backend)
    job.run(max_events=events // 10 + 1)
    ways: dict[str, Callable[[], float]] = {
        "--transfer": lambda: rate_of_command([*flags, "--transfer"]),
        "--output": lambda: rate_of_command([*flags, "--output=a.h5", f"--tracks={tracks}"]),
        "run()": lambda: events / seconds_of(lambda: job.run(max_events=events)),
        "iterate()": lambda: events / seconds_of(lambda: sum(1 for _ in job.iterate(max_events=events))),
    }
    rates = [[way() for way in ways.values()] for _ in range(options.repeat)]
    for name, own in zip(ways, zip(*rates, strict=True), strict=True):
        print(f"{tracks} tracks, {name}: {statistics.median(own):.0f} events/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", action="append", default=[], help="of the long runs")
    parser.add_argument("--backend", choices=["auto", "cuda", "cpu"], default="auto")
    parser.add_argument("--data", type=lambda text: Path(text).resolve(), metavar="DIR")
    parser.add_argument("--events", type=int, default=200, metavar="N", help="of a long run")
    parser.add_argument("--repeat", type=int, default=REPEATS, metavar="N")
    options = parser.parse_args()
    job = hs.Job(data=options.data, backend=options.backend)
    hits = job.variant(keep="hits").run(max_events=1).hits
    print("one event of hits:", cost_of_a_call(job, 100, hits=hits))
    for tracks in ("all", "loose"):
        compare_rates(options, tracks)


if __name__ == "__main__":
    main()
