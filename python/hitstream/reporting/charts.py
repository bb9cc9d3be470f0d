"""The kinds of chart. Each takes one series for each sample, or None, and tells them apart by colour alone.

The page holds the legend, so only the names of bars come from the user's files.
"""

import io
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from hitstream.reporting.figures import width
from hitstream.reporting.tables import Array

# From the palette of Okabe and Ito, which suits colour-blind readers.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999"]
Pairs = Sequence[tuple[Array, Array] | None]


@dataclass(frozen=True)
class Picture:
    title: str
    media_type: str
    content: bytes


@dataclass(frozen=True)
class Axis:
    label: str
    edges: Array
    logarithmic: bool = False

    def centres(self) -> Array:
        low, high = self.edges[:-1], self.edges[1:]
        return np.asarray(np.sqrt(low * high) if self.logarithmic else (low + high) / 2)


def linear(label: str, low: float, high: float, bins: int) -> Axis:
    return Axis(label, np.linspace(low, high, bins + 1))


def logarithmic(label: str, low: float, high: float, bins: int) -> Axis:
    return Axis(label, np.geomspace(low, high, bins + 1), logarithmic=True)


def whole_numbers(label: str, values: Array, most_bins: int = 25) -> Axis:
    """Covers the values, with the same number of integers in each bin."""
    low, high = (int(values.min()), int(values.max())) if len(values) else (0, 0)
    step = (high - low) // most_bins + 1
    return Axis(label, np.arange(low, high + step + 1, step) - 0.5)


def _start(axis: Axis, label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.2, 3))
    axes = figure.add_axes((0.16, 0.16, 0.8, 0.8))
    axes.set(xlabel=axis.label, ylabel=label)
    if axis.logarithmic:
        axes.set_xscale("log")
        few_decades = axis.edges[-1] / axis.edges[0] < 250
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if few_decades else (1,)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        whole = axis.edges[-1] - axis.edges[0] >= 2
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole))
    axes.set_xlim(axis.edges[0], axis.edges[-1])
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e8e8e8")
    axes.set_axisbelow(True)
    return figure, axes


def _finish(title: str, figure: Figure) -> Picture:
    content = io.BytesIO()
    # The salt and the missing date make the same input give the same page.
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "hitstream"}):
        figure.savefig(content, format="svg", metadata={"Date": None})
    return Picture(title, "image/svg+xml", content.getvalue())


def histogram(title: str, axis: Axis, label: str, series: Sequence[tuple[Array, float] | None]) -> Picture:
    """A series is values, and what their counts are divided by. The outermost bins take what lies beyond them."""
    figure, axes = _start(axis, label)
    for colour, entry in zip(COLOURS, series, strict=False):
        if entry is not None:
            values, divisor = entry
            counts = np.histogram(np.clip(values.astype(float), axis.edges[0], axis.edges[-1]), axis.edges)[0]
            axes.stairs(counts / max(divisor, 1), axis.edges, color=colour, linewidth=1.4)
    return _finish(title, figure)


def rates(title: str, axis: Axis, series: Pairs) -> Picture:
    """A series is values, and whether each passed. The bars are Wilson's 68% intervals."""
    figure, axes = _start(axis, "share")
    for colour, entry in zip(COLOURS, series, strict=False):
        if entry is not None:
            values, passed = entry
            totals = np.histogram(values, axis.edges)[0]
            filled = totals > 0
            n = totals[filled]
            rate = np.histogram(values[passed], axis.edges)[0][filled] / n
            middle, half = (n * rate + 0.5) / (n + 1), np.sqrt(n * rate * (1 - rate) + 0.25) / (n + 1)
            axes.vlines(axis.centres()[filled], middle - half, middle + half, color=colour, linewidth=1)
            axes.plot(axis.centres()[filled], rate, "o-", color=colour, markersize=3, linewidth=0.6)
    axes.set_ylim(0, min(1.02, axes.get_ylim()[1]))
    return _finish(title, figure)


def bars(title: str, label: str, names: list[str], values: Array, errors: Array, parts: Array) -> Picture:
    """A bar for each name, of which a part is dark. The names are shortened, and set as plain text."""
    figure = Figure(figsize=(4.2, 0.8 + 0.3 * len(names)), layout="constrained")
    axes = figure.add_subplot(xlabel=label)
    places = -np.arange(len(names))
    axes.barh(places, values, xerr=errors, color=COLOURS[0], alpha=0.35)
    axes.barh(places, parts, color=COLOURS[0])
    axes.set_yticks(places, [name[:24] for name in names], parse_math=False)
    axes.set_xlim(left=0)
    axes.spines[["top", "right"]].set_visible(False)
    return _finish(title, figure)


def widths(title: str, axis: Axis, unit: str, series: Pairs) -> Picture:
    """A series is values, and the residual of each."""
    figure, axes = _start(axis, unit)
    for colour, entry in zip(COLOURS, series, strict=False):
        if entry is not None:
            values, residuals = entry
            found = [width(residuals[(values >= a) & (values < b)]) for a, b in itertools.pairwise(axis.edges)]
            axes.plot(axis.centres(), found, "o-", color=colour, markersize=3, linewidth=0.6)
    axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
    return _finish(title, figure)
