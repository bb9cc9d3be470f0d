"""Draws the same curve of several samples, which it tells apart by colour alone, and their ratios to the first.

The page holds the legend, so only the names of bars come from the user's files.
"""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from hitstream.reporting.curves import Axis, Curve, Histogram, Rates, axis_of
from hitstream.reporting.tables import Array

# From the palette of Okabe and Ito, which suits colour-blind readers.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999"]
LARGEST_RATIO_SHOWN = 3


@dataclass(frozen=True)
class Picture:
    title: str
    media_type: str
    content: bytes


def _panel(figure: Figure, place: tuple[float, float, float, float], axis: Axis, label: str) -> Axes:
    axes = figure.add_axes(place)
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
    return axes


def _finish(title: str, figure: Figure) -> Picture:
    content = io.BytesIO()
    # The salt and the missing date make the same input give the same page.
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "hitstream"}):
        figure.savefig(content, format="svg", metadata={"Date": None})
    return Picture(title, "image/svg+xml", content.getvalue())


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


def _plot(axes: Axes, axis: Axis, values: Array, colour: str) -> None:
    axes.plot(axis.centres(), values, "o-", color=colour, markersize=3, linewidth=0.6)


def draw(curves: Sequence[Curve | None]) -> Picture:
    """There is a curve, or None, for each sample."""
    shown = {colour: curve for colour, curve in zip(COLOURS, curves, strict=False) if curve is not None}
    first, *others = shown.values()
    axis = axis_of([first, *others])
    figure = Figure(figsize=(4.2, 3.8 if others else 3))
    axes = _panel(figure, (0.16, 0.36, 0.8, 0.61) if others else (0.16, 0.16, 0.8, 0.8), axis, first.unit)
    for colour, curve in shown.items():
        if isinstance(curve, Histogram):
            axes.stairs(curve.values(axis), axis.edges, color=colour, linewidth=1.4)
        else:
            _plot(axes, axis, curve.values(axis), colour)
        if isinstance(curve, Rates):
            axes.vlines(axis.centres(), *curve.intervals(), color=colour, linewidth=1)
    top = axes.get_ylim()[1]
    axes.set_ylim(0, min(1.02, top) if isinstance(first, Rates) else 1.05 * top)
    if others:
        axes.set_xlabel("")
        axes.tick_params(labelbottom=False)
        below = _panel(figure, (0.16, 0.13, 0.8, 0.19), axis, "ratio")
        below.axhline(1, color=next(iter(shown)), linewidth=0.8)
        reference = first.values(axis)
        for colour, curve in list(shown.items())[1:]:
            _plot(below, axis, curve.values(axis) / np.where(reference > 0, reference, np.nan), colour)
        low, high = below.get_ylim()
        below.set_ylim(max(low, 0), min(high, LARGEST_RATIO_SHOWN))
    return _finish(first.title, figure)
