"""The report's part on the paths of a trigger. docs/trigger.md gives the definitions."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from hitstream.reporting.charts import Picture, bars
from hitstream.reporting.tables import Array, ReportError

ROWS_AT_ONCE = 1 << 14
EXPLANATION = (
    "Of all the events that each job took. An error is half of Wilson's 68% interval. Alone are the events that no "
    "other path takes, which are the dark part of a bar. An overlap counts the events that two paths both take."
)


@dataclass(frozen=True)
class Trigger:
    prescales: dict[str, int]
    input_rate: float | None
    events: int
    written: int
    alone: Array
    # Its diagonal has the count of each path.
    overlaps: Array

    def rates(self, counts: Array) -> tuple[Array, Array]:
        """With their errors: in Hz, or in per cent if there is no input rate."""
        scale, share = self.input_rate or 100, counts / max(self.events, 1)
        return scale * share, scale * np.sqrt(self.events * share * (1 - share) + 0.25) / (self.events + 1)


def read_trigger(path: Path, input_rate: float | None) -> Trigger | None:
    """Nothing if the job of this result file had no paths."""
    try:
        with h5py.File(path, "r", locking=False) as file:
            if "decisions" not in file:
                return None
            job = tomllib.loads(str(file.attrs["job"]))["job"]
            prescales = {name: int(keys["prescale"]) for name, keys in job.get("paths", {}).items()}
            if not prescales:
                return None
            events = len(file["decisions/event"])
            alone, overlaps = np.zeros(len(prescales)), np.zeros((len(prescales),) * 2)
            for first in range(0, events, ROWS_AT_ONCE):
                taken = np.array([file["decisions"][name][first : first + ROWS_AT_ONCE] for name in prescales], float)
                alone += taken @ (taken.sum(axis=0) == 1)
                overlaps += taken @ taken.T
            written = int(np.sum(file["events/status"][:] == 0))
    except (OSError, KeyError, ValueError) as error:
        raise ReportError(f"{path}: its decisions cannot be read: {error}") from error
    return Trigger(prescales, input_rate or job.get("inputRate"), events, written, alone, overlaps)


def trigger_section(triggers: dict[str, Trigger]) -> tuple[list[Picture], list[list[list[str]]]]:
    """`triggers` is by the label of each file. A table is rows of cells, with the headings first."""
    pictures, tables = [], []
    for label, trigger in triggers.items():
        names = [*trigger.prescales, "(written)"]
        counts = np.append(trigger.overlaps.diagonal(), trigger.written)
        rates, errors = trigger.rates(counts)
        quantity = "rate (Hz)" if trigger.input_rate else "share (%)"
        title = f"{label}: {trigger.events} events"
        title += f" at {trigger.input_rate:.10g} Hz" if trigger.input_rate else ""
        pictures.append(bars(title, quantity, names, rates, errors, trigger.rates(np.append(trigger.alone, 0))[0]))
        rows = [[name, f"{counts[i]:.0f}", f"{rates[i]:.6g}", f"{errors[i]:.3g}"] for i, name in enumerate(names)]
        for row, alone, prescale in zip(rows, trigger.alone, trigger.prescales.values(), strict=False):
            row += [f"{alone:.0f}", str(prescale)]
        tables.append([[title, "events", quantity, "error", "alone", "prescale"], *rows])
        overlaps = [[names[i], *(f"{count:.0f}" for count in row)] for i, row in enumerate(trigger.overlaps)]
        tables.append([[f"{label}: overlaps", *trigger.prescales], *overlaps])
    return pictures, tables
