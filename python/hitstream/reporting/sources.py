"""Finds the truth of a job, whichever form it has."""

from pathlib import Path

from hitstream.reporting.tables import ResultReader, module_of
from hitstream.reporting.trackml import TrackmlTruth
from hitstream.reporting.truth import GeneratedTruth

TruthSource = GeneratedTruth | TrackmlTruth


def truth_in(directory: Path) -> TruthSource:
    return TrackmlTruth(directory) if TrackmlTruth.is_in(directory) else GeneratedTruth(directory)


def truth_beside(reader: ResultReader) -> Path | None:
    """The directory of the job's input, if that holds truth."""
    tables = module_of(reader.job, "source").get("file", []) if reader.is_from_hits else []
    beside = [Path(file).parent for file in ([tables] if isinstance(tables, str) else tables)[:1]] + [reader.data]
    return next((at for at in beside if at and (GeneratedTruth.is_in(at) or TrackmlTruth.is_in(at))), None)
