#!/usr/bin/env python3
"""Watches the memory of a trigger that follows a FIFO, on the CPU, with every output.

Writer after writer sends the built-in sample: plain, compressed, cut, or with noise behind it.
"""

import argparse
import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

JOB = (
    "--config trigger --set job.paths.ZeroBias.prescale=50 --numberOfThreads 2 --input fifo --follow --skim skim.zst"
    " --output r.h5 --tracks loose --keep jets,ht"
)
STRETCHES = 6


def feed(serial: Path, work: Path, seconds: float, pause: float) -> list[str]:
    """Returns the lines that the job printed."""
    for name in ("plain", "packed.zst"):
        subprocess.run([serial, "--skim", name], cwd=work, check=True, stdout=subprocess.DEVNULL)
    plain, packed = (work / "plain").read_bytes(), (work / "packed.zst").read_bytes()
    streams = itertools.cycle([plain, packed, plain[:-999], plain, plain + b"\xff" * 100_000])
    os.mkfifo(work / "fifo")
    times = f"--status {max(0.1, seconds / 600)} --secondsPerFile {max(0.1, seconds / 60)}"
    with (work / "log").open("w") as log:
        job = subprocess.Popen([serial, *JOB.split(), *times.split()], cwd=work, stdout=log)
    end = time.monotonic() + seconds
    try:
        while time.monotonic() < end:
            time.sleep(pause)
            # Opening a FIFO waits for a reader.
            if job.poll() is not None:
                break
            (work / "fifo").write_bytes(next(streams))
    finally:
        job.terminate()
    if job.wait() != 128 + signal.SIGTERM:
        sys.exit(f"The job failed:\n{(work / 'log').read_text()[-2000:]}")
    return (work / "log").read_text().splitlines()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("build", type=lambda text: Path(text).resolve(), help="the folder that holds bin/")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--pause", type=float, default=2, help="seconds between two writers (default 2)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        lines = feed(options.build / "bin/serial", Path(work), 60 * options.minutes, options.pause)
    statuses = [json.loads(line) for line in lines if line.startswith("{")]
    print("| Until minute | Events | Damaged streams | Most resident MB |\n|---|---|---|---|")
    for first, end in itertools.pairwise(len(statuses) * i // STRETCHES for i in range(STRETCHES + 1)):
        if first != end:
            last, most = statuses[end - 1], max(status["memory"]["residentBytes"] for status in statuses[first:end])
            damaged = last["errors"]["damagedStreams"]
            print(f"| {last['seconds'] / 60:.1f} | {last['events']} | {damaged} | {most / 1e6:.1f} |")


if __name__ == "__main__":
    main()
