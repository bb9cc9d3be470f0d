"""Turns one result file, or several side by side, into one self-contained HTML page.

Efficiencies, fake rates, resolutions and pulls need the generator's truth or TrackML's; with raw data also --keep hits.

examples:
  scripts/report.py results.h5
  scripts/report.py default.h5 best.h5 --labels default,best --output comparison.html
"""

import argparse
import math
from pathlib import Path

from hitstream.commands.arguments import Parser, count, status_of
from hitstream.reporting.report import report


def event_number(text: str) -> int:
    return count(text, least=0)


def rate(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"'{text}' is not a number of Hz above 0")
    return float(text)


def run() -> None:
    parser = Parser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE.h5", help="what --output of cuda or serial wrote")
    parser.add_argument("-o", "--output", type=Path, default=Path("report.html"), help="the page (default report.html)")
    parser.add_argument("--labels", metavar="A,B", help="a name for each file (default: the file's own)")
    parser.add_argument("--truth", type=Path, metavar="DIR", help="the truth (default: beside each job's input)")
    parser.add_argument("--event", type=event_number, metavar="N", help="the event to draw (default: the first)")
    parser.add_argument("--maxEvents", type=count, metavar="N", help="use only the first N events of each file")
    parser.add_argument("--inputRate", type=rate, metavar="HZ", help="for the rates of paths (default: each job's)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the table of figures, for scripts")
    options = parser.parse_intermixed_args()
    notes = report(
        *options.files,
        output=options.output,
        labels=None if options.labels is None else options.labels.split(","),
        truth=options.truth,
        event=options.event,
        max_events=options.maxEvents,
        input_rate=options.inputRate,
        figures=options.json,
    )
    for label, own in notes.items():
        for note in own:
            print(f"{label}: {note}")
    print(f"The report is {options.output.resolve()}")


def main() -> int:
    return status_of(run)
