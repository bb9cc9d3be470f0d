"""The plots of throughput and scaling. Only this file needs matplotlib."""

from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, StrMethodFormatter

from hitstream.scanning.results import Results, ScanError, Setting

SIZE_IN_INCHES = (12, 5)
DOTS_PER_INCH = 130
MARKERS = "osD^vPX"
# Throughputs that differ by more than this factor get a logarithmic axis.
LINEAR_RANGE = 50
MAX_LEVEL_TICK_LABELS = 8


@dataclass(frozen=True)
class Curve:
    """One program at one batch size. The colour tells the program, and the marker the batch size."""

    results: Results
    medians: dict[Setting, float]
    style: dict[str, Any]


def _curves(scans: list[Results]) -> list[Curve]:
    batches = sorted({run.setting.events_per_launch for results in scans for run in results.runs})
    curves = []
    for index, results in enumerate(scans):
        for batch, marker in zip(batches, cycle(MARKERS)):
            medians = {at: value for at, value in results.medians().items() if at.events_per_launch == batch}
            label = results.label.replace("$", r"\$") + (f", {batch} events a launch" if batch != 1 else "")
            if medians:
                curves.append(Curve(results, medians, {"label": label, "color": f"C{index}", "marker": marker}))
    return curves


def _draw_throughput(axes: Axes, curves: list[Curve]) -> None:
    columns = sorted({(setting.threads, setting.streams) for curve in curves for setting in curve.medians})
    for curve in curves:
        below = [median - min(curve.results.throughputs(at)) for at, median in curve.medians.items()]
        above = [max(curve.results.throughputs(at)) - median for at, median in curve.medians.items()]
        places = [columns.index((at.threads, at.streams)) for at in curve.medians]
        axes.errorbar(places, list(curve.medians.values()), [below, above], capsize=3, **curve.style)
    labels = [f"{threads}, {streams}" for threads, streams in columns]
    axes.set_xticks(range(len(columns)), labels, rotation=0 if len(columns) <= MAX_LEVEL_TICK_LABELS else 90)
    medians = [median for curve in curves for median in curve.medians.values()]
    if max(medians) > LINEAR_RANGE * min(medians):
        axes.set_yscale("log")
    else:
        axes.set_ylim(bottom=0)
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axes.set(title="Throughput (median and range)", xlabel="threads, streams", ylabel="events/s")


def _draw_scaling(axes: Axes, curves: list[Curve]) -> None:
    """Against threads, each at its best number of streams. Against streams if the threads were not varied."""
    settings = {setting for curve in curves for setting in curve.medians}
    varied = "threads" if len({setting.threads for setting in settings}) > 1 else "streams"
    for curve in curves:
        best: dict[int, float] = {}
        for setting, median in curve.medians.items():
            count = getattr(setting, varied)
            best[count] = max(median, best.get(count, 0))
        axes.plot(list(best), [median / best[min(best)] for median in best.values()], **curve.style)
    counts = sorted({getattr(setting, varied) for setting in settings})
    axes.plot(counts, [count / counts[0] for count in counts], color="grey", linestyle=":", label="linear")
    axes.set_xscale("log", base=2)
    axes.set_yscale("log", base=2)
    axes.set_xticks(counts, [str(count) for count in counts])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.set(title="Scaling", xlabel=varied, ylabel=f"speed-up over the fewest {varied}")


def draw(scans: list[Results], path: Path) -> None:
    """At least one of `scans` must hold a run. The suffix of `path` chooses the format."""
    figure = Figure(figsize=SIZE_IN_INCHES, layout="constrained")
    curves = _curves(scans)
    for place, draw_panel in enumerate((_draw_throughput, _draw_scaling), start=1):
        axes = figure.add_subplot(1, 2, place)
        draw_panel(axes, curves)
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    try:
        figure.savefig(path, dpi=DOTS_PER_INCH)
    except ValueError as error:
        raise ScanError(f"cannot write {path}: {error}") from error
