"""Counts the hits of each module, and draws them so that dead modules stand out."""

import io
from dataclasses import dataclass, field

import matplotlib as mpl
import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from hitstream.reporting.charts import Picture
from hitstream.reporting.detector import Detector
from hitstream.reporting.tables import Table
from hitstream.reporting.tallies import Counts

# The modules of a ladder of Phase-1.
ROWS = 8
MOST_MODULES = 1 << 16
DEAD_COLOUR = "#e6194b"
OCCUPANCY_KEY = (
    f"A band is a layer. Its modules run upwards in columns of {ROWS}, from the number at its left. "
    "Red ones have no hit: they are dead, or the events are too few."
)


@dataclass(frozen=True)
class Occupancy:
    """The hits of the modules of each layer whose hits name them."""

    layers: dict[int, Counts] = field(default_factory=dict)

    @classmethod
    def of(cls, hits: Table, detector: Detector) -> "Occupancy":
        layers = {}
        for number, layer in enumerate(detector.layers):
            if layer.modules and hits["module"].any():
                first, end = layer.modules.start, layer.modules.stop
                layers[number] = Counts(np.arange(first, end), np.bincount(hits["module"], minlength=end)[first:end])
            elif "module_id" in hits and hits["module_id"].dtype.kind == "i" and (own := hits["layer"] == number).any():
                layers[number] = Counts.of(hits["module_id"][own])
        return cls({number: counts for number, counts in layers.items() if _is_narrow(counts)})

    def __add__(self, other: "Occupancy") -> "Occupancy":
        both = {
            number: counts + other.layers[number] for number, counts in self.layers.items() if number in other.layers
        }
        return Occupancy(self.layers | other.layers | both)


def _is_narrow(counts: Counts) -> bool:
    return int(counts.values[-1]) - int(counts.values[0]) < MOST_MODULES


def draw_occupancy(label: str, occupancy: Occupancy) -> Picture | None:
    # For each layer its first module, and the hits of each from there on.
    counts = {
        number: (own.values[0], np.bincount(own.values - own.values[0], own.times))
        for number, own in sorted(occupancy.layers.items())
        if _is_narrow(own)
    }
    if not counts:
        return None
    band = ROWS + 2
    image = np.full((band * len(counts), max(len(own) for _, own in counts.values()) // ROWS + 1), np.nan)
    for place, (_, own) in enumerate(counts.values()):
        column, row = np.divmod(np.arange(len(own)), ROWS)
        image[band * place + row, column] = np.maximum(own, 0.5)
    figure = Figure(figsize=(14, min(1 + 0.42 * len(counts), 20)), layout="constrained")
    axes = figure.subplots()
    colours = mpl.colormaps["viridis"].with_extremes(under=DEAD_COLOUR)
    scale = LogNorm(0.9, max(10, np.nanmax(image)))
    drawn = axes.imshow(image, colours, scale, aspect="auto", interpolation="nearest", origin="lower")
    figure.colorbar(drawn, label="hits", extend="min", pad=0.01)
    names = [f"layer {number}: {first}" for number, (first, _) in counts.items()]
    axes.set_yticks(band * np.arange(len(counts)) + (ROWS - 1) / 2, names)
    axes.xaxis.set_major_formatter(lambda column, _: f"+{ROWS * column:g}")
    axes.set_xlabel("module")

    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=100)
    every = np.concatenate([own for _, own in counts.values()])
    return Picture(
        f"{label}: {(every == 0).sum()} of {len(every)} modules have no hit", "image/png", content.getvalue()
    )
