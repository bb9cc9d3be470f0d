"""Measures throughput over threads, streams and batch sizes, for one program or several side by side.

With --set it measures efficiency, fakes and time over the values of parameters instead.

examples:
  scripts/scan.py build/bin/cuda --threads 1,2,4 --streams 1x,2x --eventsPerLaunch 1,8 -- --transfer
  scripts/scan.py "build/bin/cuda --transfer" ../other/serial --labels gpu,cpu --settings 1:1,4:8 -- --data DIR
  scripts/scan.py build/bin/serial --set tracks.minHits=3,4 --set vertices.minPt=0.5,1 -- --data DIR
  scripts/scan.py --replot result-gpu.json result-cpu.json
"""

import argparse
import importlib.util
import math
import re
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from hitstream.commands.arguments import Parser, count, status_of
from hitstream.scanning.measure import WARMUP_LAUNCHES, Entrant, RunLength, measure
from hitstream.scanning.programs import Program
from hitstream.scanning.results import Results, ScanError, Setting, load
from hitstream.scanning.table import format_table

Item = TypeVar("Item")


def duration(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive number of seconds")
    return float(text)


def stream_count(text: str) -> Callable[[int], int]:
    """Streams as a function of threads: "8" is eight, and "2x" two for each thread."""
    number = count(text.removesuffix("x"))
    return lambda threads: number * threads if text.endswith("x") else number


def pair(text: str) -> tuple[int, int]:
    threads, streams = text.split(":")
    return count(threads), count(streams)


def list_of(item: Callable[[str], Item]) -> Callable[[str], list[Item]]:
    def comma_separated(text: str) -> list[Item]:
        return [item(word.strip()) for word in text.split(",")]

    return comma_separated


def make_parser() -> Parser:
    parser = Parser(
        usage="%(prog)s [options] PROGRAM... [-- arguments for every program]",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("programs", nargs="*", metavar="PROGRAM", help="a program, or in quotes a program and its own arguments")
    add("--labels", type=list_of(str), metavar="LIST", help="a name for each program (default: its file name)")
    add("--threads", type=list_of(count), metavar="LIST", help="numbers of threads (default: 1,2,4)")
    add("--streams", type=list_of(stream_count), metavar="LIST", help="8 is eight, 2x two a thread (default: 1x)")
    add("--settings", type=list_of(pair), metavar="LIST", help="THREADS:STREAMS pairs, in place of those two lists")
    add("--eventsPerLaunch", type=list_of(count), default=[1], metavar="LIST", help="batch sizes (default: 1)")
    add("--set", action="append", metavar="KEY=LIST", help="values of a parameter; all their combinations are run")
    add("--truth", type=Path, metavar="DIR", help="the truth for --set (default: beside the input)")
    add("--repeat", type=count, default=3, metavar="N", help="runs at each setting (default: %(default)s)")
    length = parser.add_mutually_exclusive_group().add_argument
    length("--seconds", type=duration, default=3, metavar="S", help="least timed length of a run (default: 3)")
    length("--events", type=count, metavar="N", help="a fixed number of events for each run")
    warmup = f"events before timing starts (default: {WARMUP_LAUNCHES} x streams x batch size)"
    add("--warmupEvents", type=lambda text: count(text, least=0), metavar="N", help=warmup)
    add("--timeout", type=duration, default=3600, metavar="S", help="when a run has hung (default: %(default)s)")
    add("--output", default="result", metavar="NAME", help="write NAME.json, or NAME-LABEL.json for several programs")
    add("--overwrite", action="store_true", help="replace existing JSON files")
    plots = parser.add_mutually_exclusive_group().add_argument
    plots("--plot", type=Path, metavar="FILE", help="the plot, as .png, .svg or .pdf (default: NAME.png)")
    plots("--noPlot", action="store_true", help="make no plot")
    add("--replot", nargs="+", type=Path, metavar="JSON", help="run nothing; show the table and plot of these files")
    return parser


def pairs_to_scan(options: argparse.Namespace) -> list[tuple[int, int]]:
    if options.settings is not None:
        if options.threads or options.streams:
            raise ScanError("--settings takes the place of --threads and --streams")
        return list(options.settings)
    stream_counts = options.streams or [stream_count("1x")]
    return [(threads, streams(threads)) for threads in options.threads or [1, 2, 4] for streams in stream_counts]


def choose_labels(given: list[str] | None, defaults: list[str]) -> list[str]:
    if given is None:
        return [name if defaults.count(name) == 1 else f"{name}-{n}" for n, name in enumerate(defaults, start=1)]
    if len(given) != len(defaults) or len(set(given)) != len(given) or not all(given):
        raise ScanError(f"--labels needs {len(defaults)} different names")
    return given


def result_paths(options: argparse.Namespace, labels: list[str]) -> list[Path]:
    suffixes = [""] if len(labels) == 1 else ["-" + re.sub(r"[^\w.+-]+", "_", label) for label in labels]
    paths = [Path(f"{options.output}{suffix}.json") for suffix in suffixes]
    for path in paths:
        if paths.count(path) > 1:
            raise ScanError(f"two programs would share {path}; give them other --labels")
        if path.exists() and not options.overwrite:
            raise ScanError(f"{path} exists; choose another --output, or pass --overwrite")
        path.parent.mkdir(parents=True, exist_ok=True)
    return paths


def scan(options: argparse.Namespace, common_args: list[str]) -> list[Results]:
    pairs = pairs_to_scan(options)
    programs = [Program.parse(command, common_args, options.timeout) for command in options.programs]
    labels = choose_labels(options.labels, [Path(program.path).name for program in programs])
    entrants = []
    for program, label, path in zip(programs, labels, result_paths(options, labels), strict=True):
        print(f"{label}: {shlex.join([program.path, *program.args])} -> {path}")
        batches = options.eventsPerLaunch
        if set(batches) != {1} and not program.has_batches():
            print(f"{label} has no --eventsPerLaunch, so it runs with one event a launch only")
            batches = [1]
        settings = [Setting(threads, streams, batch) for threads, streams in pairs for batch in batches]
        entrants.append(Entrant(program, settings, Results(label, program.path, shlex.join(program.args)), path))
    measure(entrants, options.repeat, RunLength(options.events, options.seconds, options.warmupEvents))
    return [entrant.results for entrant in entrants]


def scan_cuts(options: argparse.Namespace, common_args: list[str]) -> None:
    idle = ("replot", "labels", "threads", "streams", "settings", "events", "warmupEvents")
    if len(options.programs) != 1 or options.eventsPerLaunch != [1] or any(getattr(options, name) for name in idle):
        raise ScanError("--set takes one program; give it its threads and events after --")
    try:
        from hitstream.scanning.cuts import parse_values, scan_program
    except ImportError as missing:
        raise ScanError(f"--set cannot match tracks: {missing}; install scripts/requirements.txt") from missing

    (path,) = result_paths(options, [""])
    program = Program.parse(options.programs[0], common_args, options.timeout, own_flags={"--output", "--json"})
    found = scan_program(program, parse_values(options.set), options.truth, path)
    print(f"\n{found}")
    if not options.noPlot:
        print(f"Plot: {found.save_plot(options.plot or path.with_suffix('.png'))}")


def reload(options: argparse.Namespace) -> list[Results]:
    scans = [load(path) for path in options.replot]
    for results, label in zip(scans, choose_labels(options.labels, [each.label for each in scans]), strict=True):
        results.label = label
    return scans


def can_plot() -> bool:
    return importlib.util.find_spec("matplotlib") is not None


def plot(scans: list[Results], options: argparse.Namespace) -> None:
    if not can_plot():
        advice = "scripts/test.sh installs it for .venv/bin/python, and --replot draws a finished scan"
        if options.plot is not None:
            raise ScanError(f"cannot draw {options.plot} without matplotlib; {advice}")
        print(f"No plot, because matplotlib is missing; {advice}")
        return
    from hitstream.scanning.plot import draw

    path = options.plot or Path(f"{options.output}.png")
    path.parent.mkdir(parents=True, exist_ok=True)
    draw(scans, path)
    print(f"Plot: {path}")


def run(arguments: list[str]) -> None:
    split = arguments.index("--") if "--" in arguments else len(arguments)
    options = make_parser().parse_intermixed_args(arguments[:split])
    if bool(options.programs) == bool(options.replot):
        raise ScanError("name either programs to run, or files to --replot (see --help)")
    options.output = options.output.removesuffix(".json")
    if options.set:
        return scan_cuts(options, arguments[split + 1 :])
    if options.truth:
        raise ScanError("--truth needs --set")
    scans = reload(options) if options.replot else scan(options, arguments[split + 1 :])
    print(f"\n{format_table(scans)}")
    if not options.noPlot and any(results.runs for results in scans):
        plot(scans, options)
    if failed := sum(len(results.failures) for results in scans):
        raise ScanError(f"{failed} runs failed and are not in the medians; the JSON holds their messages")
    return None


def main() -> int:
    try:
        return status_of(lambda: run(sys.argv[1:]))
    except KeyboardInterrupt:
        print("\nInterrupted. The finished runs are saved; --replot shows them.")
        return 1
