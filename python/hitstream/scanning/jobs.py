"""The scan of a Job."""

from collections.abc import Iterable, Mapping
from typing import Any

from hitstream.job import Job
from hitstream.result import Result, StrPath
from hitstream.scanning.cuts import WARM_UP, Scan, rows_of


def scan(job: Job, values: Mapping[str, Iterable[Any]], truth: StrPath | None = None, **run: Any) -> Scan:
    """Runs a copy of `job` at every combination of `values`, as in {"tracks.minPt": [0.5, 1]}, and matches its tracks.

    `truth` is that of match(), and further arguments, such as `hits`, are those of Job.run(). The time is that of the
    events, after a warm-up, with their hits kept.
    """
    with job.variant(keep="hits", flags=[WARM_UP]) as own:

        def run_at(setting: dict[str, Any]) -> tuple[Result, Mapping[str, Any]]:
            own.set(setting)
            result = own.run(on_device=False, **run)
            return result, result.summary

        return Scan(list(values), list(rows_of(values, run_at, truth)))
