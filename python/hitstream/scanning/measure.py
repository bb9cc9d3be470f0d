"""The order and length of a scan's runs."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from hitstream.scanning.programs import Program, RunError
from hitstream.scanning.results import Failure, Results, Run, Setting, save

# The default warm-up and the first trial, in launches on each stream.
WARMUP_LAUNCHES = 10
TRIAL_LAUNCHES = 10
# Runs aim this far beyond the least duration, so that hardly any must be redone for being fast.
DURATION_MARGIN = 1.25
# A very short trial says little about the throughput.
MAX_GROWTH = 1000
# The programs of pixeltrack-standalone count events in an int.
MAX_EVENTS = 2**31 - 1


@dataclass(frozen=True)
class RunLength:
    events: int | None  # if None, as many as fill `seconds`
    seconds: float
    warmup_events: int | None


@dataclass
class Entrant:
    """A program, the settings at which it runs, and what it has shown so far."""

    program: Program
    settings: list[Setting]
    results: Results
    path: Path
    events: dict[Setting, int] = field(default_factory=dict)


def _run_long_enough(entrant: Entrant, setting: Setting, length: RunLength) -> Run:
    in_flight = setting.streams * setting.events_per_launch
    warmup = WARMUP_LAUNCHES * in_flight if length.warmup_events is None else length.warmup_events
    if length.events is not None:
        return entrant.program.run(setting, length.events, warmup)

    aim = DURATION_MARGIN * length.seconds
    slowest = min((run.throughput for run in entrant.results.runs), default=0)
    events = entrant.events.get(setting, min(MAX_EVENTS, max(TRIAL_LAUNCHES * in_flight, math.ceil(aim * slowest))))
    while (run := entrant.program.run(setting, events, warmup)).seconds < length.seconds:
        if events == MAX_EVENTS:
            raise RunError(f"even {events} events took less than {length.seconds:g} s")
        events = min(math.ceil(aim * run.throughput), MAX_GROWTH * events, MAX_EVENTS)
    entrant.events[setting] = min(math.ceil(aim * run.throughput), MAX_EVENTS)
    return run


def measure(entrants: list[Entrant], repeats: int, length: RunLength) -> None:
    """Programs take turns at each setting, and repeats are whole passes, so a drifting machine affects all alike."""
    settings = sorted({setting for entrant in entrants for setting in entrant.settings})
    turns = repeats * [(each, setting) for setting in settings for each in entrants if setting in each.settings]
    for number, (entrant, setting) in enumerate(turns, start=1):
        print(f"[{number}/{len(turns)}] {entrant.results.label}: {setting}: ", end="", flush=True)
        try:
            run = _run_long_enough(entrant, setting, length)
        except RunError as error:
            entrant.results.failures.append(Failure(setting, str(error)))
            print(f"FAILED: {error}", flush=True)
        else:
            entrant.results.runs.append(run)
            print(f"{run.throughput:.1f} events/s ({run.events} events in {run.seconds:.1f} s)", flush=True)
        save(entrant.results, entrant.path)
