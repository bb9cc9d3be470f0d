"""Turns one result file, or several side by side, into one self-contained HTML page.

Efficiencies, fake rates, resolutions and pulls need the generator's truth or TrackML's; with raw data also --keep hits.

examples:
  scripts/report.py results.h5
  scripts/report.py default.h5 best.h5 --labels default,best --output comparison.html
"""

import argparse
import json
import math
from pathlib import Path
from typing import NoReturn

from hitstream.reporting import trackml, truth
from hitstream.reporting.charts import COLOURS
from hitstream.reporting.detector import detector_of
from hitstream.reporting.figures import Sample, figures_of
from hitstream.reporting.matching import Matches, match
from hitstream.reporting.page import Groups, render
from hitstream.reporting.sections import sections_of
from hitstream.reporting.tables import NoEventError, ReportError, Result, read_result
from hitstream.reporting.trigger import read_trigger, trigger_section
from hitstream.reporting.truth import Truth


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ReportError(f"{message} (see --help)")


def count(text: str, least: int = 1) -> int:
    if not text.isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of at least {least}")
    return int(text)


def event_number(text: str) -> int:
    return count(text, least=0)


def rate(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"'{text}' is not a number of Hz above 0")
    return float(text)


def parse_options() -> argparse.Namespace:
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
    if len(options.files) > len(COLOURS):
        parser.error(f"a page can tell at most {len(COLOURS)} files apart")
    for output in (options.output, options.json):
        if output and (output.suffix == ".h5" or output.resolve() in [file.resolve() for file in options.files]):
            parser.error(f"{output} is the name of a result file, and would be replaced")
    return options


def labels_of(files: list[Path], given: str | None) -> list[str]:
    if given is None:
        stems = [file.stem for file in files]
        labels = stems if len(set(stems)) == len(stems) else [str(file) for file in files]
    else:
        labels = given.split(",")
    if len(set(labels)) != len(files) or len(labels) != len(files):
        raise ReportError(f"--labels must give {len(files)} different names, one for each file")
    return labels


def match_to_truth(result: Result, directory: Path | None, known: dict[tuple[Path, bytes], Truth]) -> Matches | None:
    """None if no directory is given, and no truth lies beside the job's input."""
    tables = result.module("source").get("file", []) if not result.events["digis"].any() else []
    beside = [Path(file).parent for file in ([tables] if isinstance(tables, str) else tables)[:1]] + [result.data]
    source = directory or next((at for at in beside if at and (truth.holds_truth(at) or trackml.holds_truth(at))), None)
    if source is None:
        return None
    key = (source, result.events["event"].tobytes())
    if key not in known:
        read = trackml.read_truth if trackml.holds_truth(source) else truth.read_truth
        known[key] = read(source, result.events["event"])
    return match(result, known[key])


def make_sample(label: str, result: Result, directory: Path | None, known: dict[tuple[Path, bytes], Truth]) -> Sample:
    """A truth that was asked for must fit. One that merely lies beside the input is left out, with a note, if not."""
    matches, detector, notes = None, None, list(result.notes)
    try:
        if (matches := match_to_truth(result, directory, known)) is None:
            notes.append("Its data come with no truth; --truth names a directory.")
    except ReportError as error:
        if directory:
            raise
        notes.append(f"The truth is not used: {error}.")
    try:
        detector = detector_of(result)
    except ReportError as error:
        notes.append(f"Its detector is not drawn: {error}.")
    return Sample(label, result, matches, notes, detector)


def as_json(samples: list[Sample], figures: list[Groups]) -> str:
    values = {
        sample.label: {f.key: f.value if math.isfinite(f.value) else None for group in groups.values() for f in group}
        for sample, groups in zip(samples, figures, strict=True)
    }
    return json.dumps(values, indent=2) + "\n"


def write(path: Path, text: str) -> None:
    try:
        path.write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        raise ReportError(f"{path}: cannot write it: {error.strerror}") from error


def run() -> None:
    options = parse_options()
    known: dict[tuple[Path, bytes], Truth] = {}
    samples = []
    files = dict(zip(labels_of(options.files, options.labels), options.files, strict=True))
    for label, file in files.items():
        try:
            result = read_result(file, options.maxEvents)
        except NoEventError:
            if not read_trigger(file, None):
                raise
            print(f"{label}: No event was selected, so only its paths are shown.")
            continue
        if options.event is not None and options.event not in result.events["event"]:
            raise ReportError(f"{file}: event {options.event} is not among those of the report")
        samples.append(make_sample(label, result, options.truth, known))
        for note in samples[-1].notes:
            print(f"{label}: {note}")
    figures = [figures_of(sample) for sample in samples]
    triggers = {label: found for label, file in files.items() if (found := read_trigger(file, options.inputRate))}
    sections = [trigger_section(triggers)] if triggers else []
    sections += sections_of(samples, options.event) if samples else []
    write(options.output, render(samples, figures, sections))
    if options.json:
        write(options.json, as_json(samples, figures))
    print(f"The report is {options.output.resolve()}")


def main() -> int:
    try:
        run()
    except ReportError as error:
        print(f"Error: {error}")
        return 1
    return 0
