"""Answers like `cuda`, at once, with a throughput of 100 x threads x batch size + streams. It logs its calls."""

import argparse
import json
import os
import sys
import time
from pathlib import Path

parser = argparse.ArgumentParser(allow_abbrev=False)
parser.add_argument("kind", choices=["batching", "plain"])
for flag in ("--maxEvents", "--numberOfThreads", "--numberOfStreams"):
    parser.add_argument(flag, type=int, required=True)
parser.add_argument("--warmupEvents", type=int, default=0)
parser.add_argument("--transfer", action="store_true")
parser.add_argument("--script", default="1", help="a factor on the throughput, or a fault, for each call in turn")
if sys.argv[1] == "batching":
    parser.add_argument("--eventsPerLaunch", type=int, default=1)
options = parser.parse_args()

log = Path("calls.log")
script = options.script.split(",")
step = script[len(log.read_text().splitlines()) % len(script)] if log.exists() else script[0]
with log.open("a") as file:
    print(json.dumps(vars(options)), file=file)

if step == "hang":
    time.sleep(60)
rate = 100 * options.numberOfThreads * getattr(options, "eventsPerLaunch", 1) + options.numberOfStreams
rate *= int(step) if step.isdecimal() else 1
events = options.maxEvents - (step == "short")
if step != "silent":
    seconds = events / rate if rate else 0
    print(f"Processed {events} events in {seconds:e} seconds, throughput {rate:g} events/s, ", end="")
    print("CPU usage per thread: 99.8%", flush=True)
if step == "killed":
    os.kill(os.getpid(), 9)
if step == "status":
    sys.exit("the device is lost")
