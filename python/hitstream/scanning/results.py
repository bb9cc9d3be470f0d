"""The runs of one program in a scan, and their JSON file."""

import json
import math
import statistics
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from hitstream.errors import InputError


class ScanError(InputError):
    """A fault that the user can mend."""


class Setting(NamedTuple):
    threads: int
    streams: int
    events_per_launch: int = 1

    def __str__(self) -> str:
        batch = f", {self.events_per_launch} events a launch" if self.events_per_launch != 1 else ""
        return f"{self.threads} threads, {self.streams} streams{batch}"


@dataclass(frozen=True)
class Run:
    setting: Setting
    hostname: str
    events: int
    throughput: float  # events/s
    cpu_usage: float  # per cent of each thread

    @property
    def seconds(self) -> float:
        return self.events / self.throughput


@dataclass(frozen=True)
class Failure:
    setting: Setting
    reason: str


@dataclass
class Results:
    label: str
    program: str
    args: str
    runs: list[Run] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)

    def throughputs(self, setting: Setting) -> list[float]:
        return [run.throughput for run in self.runs if run.setting == setting]

    def medians(self) -> dict[Setting, float]:
        """The median throughput of each setting that has a good run, in order."""
        settings = sorted({run.setting for run in self.runs})
        return {setting: statistics.median(self.throughputs(setting)) for setting in settings}


def _setting_to_json(setting: Setting) -> dict[str, Any]:
    return {"threads": setting.threads, "streams": setting.streams, "eventsPerLaunch": setting.events_per_launch}


def _setting_from_json(item: dict[str, Any]) -> Setting:
    setting = Setting(int(item["threads"]), int(item["streams"]), int(item.get("eventsPerLaunch", 1)))
    if min(setting) < 1:
        raise ValueError(f"a run with {setting}")
    return setting


def _run_to_json(run: Run) -> dict[str, Any]:
    measured = {"events": run.events, "throughput": run.throughput, "cpueff": run.cpu_usage}
    return {"hostname": run.hostname, **_setting_to_json(run.setting), **measured}


def _run_from_json(item: dict[str, Any]) -> Run:
    throughput = float(item["throughput"])
    if not 0 < throughput < math.inf:
        raise ValueError(f"a throughput of {throughput}")
    return Run(_setting_from_json(item), str(item["hostname"]), int(item["events"]), throughput, float(item["cpueff"]))


def save(results: Results, path: Path) -> None:
    """Replaces the file in one step, so that an interrupted scan leaves a whole one."""
    content = {
        "program": results.program,
        "args": results.args,
        "label": results.label,
        "results": [_run_to_json(run) for run in results.runs],
        "failures": [{**_setting_to_json(failure.setting), "reason": failure.reason} for failure in results.failures],
    }
    partial = path.with_name(path.name + ".part")
    partial.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
    partial.replace(path)


def load(path: Path) -> Results:
    """Reads a file of save(), or of pixeltrack-standalone's run-scan.py."""
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
        results = Results(
            str(content.get("label", path.stem)),
            str(content["program"]),
            str(content["args"]),
            [_run_from_json(item) for item in content["results"]],
            [Failure(_setting_from_json(item), str(item["reason"])) for item in content.get("failures", [])],
        )
    except KeyError as error:
        raise ScanError(f"{path} is not the result of a scan: it lacks {error}") from error
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise ScanError(f"{path} is not the result of a scan: {error}") from error
    if not results.runs and not results.failures:
        raise ScanError(f"{path} holds no runs")
    return results
