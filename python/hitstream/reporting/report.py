"""Sums up result files, a few events at a time, and writes the page."""

import json
import math
from collections.abc import Sequence
from pathlib import Path

from hitstream.files import open_results
from hitstream.reporting.charts import COLOURS
from hitstream.reporting.detector import detector_of
from hitstream.reporting.display import draw_event
from hitstream.reporting.figures import figures_of
from hitstream.reporting.matching import match
from hitstream.reporting.occupancy import Occupancy
from hitstream.reporting.page import Summary, render
from hitstream.reporting.sections import sections_of
from hitstream.reporting.sources import TruthSource, truth_beside, truth_in
from hitstream.reporting.tables import NoEventError, ReportError, ResultReader
from hitstream.reporting.trigger import read_trigger
from hitstream.result import Result, StrPath


def _sum_up(label: str, reader: ResultReader, truth: TruthSource | None, event: int) -> Summary:
    summary = Summary(label, reader.path, reader.job, list(reader.notes))
    detector = None
    try:
        detector = detector_of(reader.job)
    except ReportError as error:
        summary.notes.append(f"Its detector is not drawn: {error}.")
    for result in reader.chunks():
        matches = match(result, truth.read(result.events["event"])) if truth else None
        summary.add(figures_of(result, matches), sections_of(result, matches))
        if detector and result.hits is not None:
            summary.occupancy += Occupancy.of(result.hits, detector)
        if detector and event in result.events["event"]:
            summary.display = draw_event(label, result, matches, detector, event)
    return summary


def summarise(
    label: str, reader: ResultReader, directory: Path | None, event: int | None, known: dict[Path, TruthSource]
) -> Summary:
    """A truth that was asked for must fit. One that merely lies beside the input is left out, with a note, if not."""
    if event is not None and event not in reader.numbers:
        raise ReportError(f"{reader.path}: event {event} is not among those of the report")
    drawn = int(reader.numbers[0]) if event is None else event
    note = "Its data come with no truth; --truth names a directory."
    try:
        if place := directory or truth_beside(reader):
            return _sum_up(label, reader, known.get(place) or known.setdefault(place, truth_in(place)), drawn)
    except ReportError as error:
        if directory:
            raise
        note = f"The truth is not used: {error}."
    summary = _sum_up(label, reader, None, drawn)
    summary.notes.append(note)
    return summary


def _labels_of(files: list[Path], given: Sequence[str] | None) -> list[str]:
    stems = [file.stem for file in files]
    labels = list(given) if given is not None else stems if len(set(stems)) == len(stems) else list(map(str, files))
    if len(set(labels)) != len(files) or len(labels) != len(files):
        raise ReportError(f"--labels must give {len(files)} different names, one for each file")
    return labels


def _path_of(given: Result | StrPath) -> Path:
    if not (path := given.path if isinstance(given, Result) else given):
        raise ReportError("a report reads result files; run the job with output=")
    return Path(path)


def _write(path: Path, text: str) -> None:
    try:
        path.write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        raise ReportError(f"{path}: cannot write it: {error.strerror}") from error


def report(
    *files: Result | StrPath,
    output: StrPath = "report.html",
    labels: Sequence[str] | None = None,
    truth: StrPath | None = None,
    event: int | None = None,
    max_events: int | None = None,
    input_rate: float | None = None,
    figures: StrPath | None = None,
) -> dict[str, list[str]]:
    """Writes the page of scripts/report.py on result files, and any `figures` as JSON. Returns the notes on each."""
    paths = [_path_of(file) for file in files]
    if not 0 < len(paths) <= len(COLOURS):
        raise ReportError(f"a page shows from 1 to {len(COLOURS)} files")
    for written in map(Path, filter(None, (output, figures))):
        if written.suffix == ".h5" or written.resolve() in [path.resolve() for path in paths]:
            raise ReportError(f"{written} is the name of a result file, and would be replaced")
    known: dict[Path, TruthSource] = {}
    summaries, triggers, notes = [], {}, {}
    for label, path in zip(_labels_of(paths, labels), paths, strict=True):
        with open_results(path) as file:
            if trigger := read_trigger(path, input_rate):
                triggers[label] = trigger
            try:
                reader = ResultReader(path, file, file.attrs, max_events)
            except NoEventError:
                if not trigger:
                    raise
                notes[label] = ["No event was selected, so only its paths are shown."]
                continue
            summaries.append(summarise(label, reader, Path(truth) if truth else None, event, known))
            notes[label] = summaries[-1].notes
    _write(Path(output), render(summaries, triggers))
    if figures:
        values = {
            each.label: {f.key: f.value if math.isfinite(f.value) else None for g in each.figures.values() for f in g}
            for each in summaries
        }
        _write(Path(figures), json.dumps(values, indent=2) + "\n")
    return notes
