"""Draws one event in r–φ and r–z."""

import io

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from hitstream.reporting.charts import Picture
from hitstream.reporting.detector import Detector
from hitstream.reporting.helices import extent_of, helices, path_lengths
from hitstream.reporting.matching import Matches
from hitstream.reporting.tables import Result, take
from hitstream.reporting.truth import NONE

MARGIN = 1.04
LAYER_COLOUR = "#d0d0d0"
HIT_COLOUR, TRACK_COLOUR, FAKE_COLOUR, VERTEX_COLOUR = "#8a8a8a", "#1b4f72", "#e6194b", "#ffb000"
KEY = "Hits are grey, loose tracks blue, fakes red and vertices yellow. In r–z, a track lies on the side of its φ."


def draw_event(label: str, result: Result, matches: Matches | None, detector: Detector, event: int) -> Picture:
    rows = result.tracks["event"] == event
    tracks = take(result.tracks, rows)
    hits = None if result.hits is None else take(result.hits, result.hits["event"] == event)
    fake = np.zeros(rows.sum(), bool) if matches is None else matches.particle[rows] == NONE
    x, y, z = helices(tracks, detector, path_lengths(result, detector)[rows])
    r = np.copysign(np.hypot(x, y), tracks["phi"][:, None])
    radius, half_length = (MARGIN * size for size in extent_of(detector))

    figure = Figure(figsize=(14, 3.7), layout="constrained")
    across, along = figure.subplots(1, 2, width_ratios=[1, 3.1])
    for layer in detector.layers:
        along.plot(layer.z, layer.r, layer.z, -layer.r, color=LAYER_COLOUR, linewidth=1, zorder=0)
        if layer.r[0] == layer.r[1]:
            across.add_patch(Circle((0, 0), layer.r[0], fill=False, color=LAYER_COLOUR, linewidth=1, zorder=0))
    if hits is not None:
        hit_r = np.copysign(np.hypot(hits["x"], hits["y"]), hits["y"])
        across.scatter(hits["x"], hits["y"], s=0.6, color=HIT_COLOUR, linewidths=0)
        along.scatter(hits["z"], hit_r, s=0.6, color=HIT_COLOUR, linewidths=0)
    for axes, points in ((across, np.stack([x, y], axis=2)), (along, np.stack([z, r], axis=2))):
        for chosen, colour in ((~fake, TRACK_COLOUR), (fake, FAKE_COLOUR)):
            axes.add_collection(LineCollection(list(points[chosen]), colors=colour, linewidths=0.35, alpha=0.6))
        axes.set(ylim=(-radius, radius))
    vertex_z = result.vertices["z"][result.vertices["event"] == event]
    along.scatter(vertex_z, np.zeros_like(vertex_z), s=12, color=VERTEX_COLOUR, linewidths=0, zorder=3)
    across.set(xlabel="x (cm)", ylabel="y (cm)", xlim=(-radius, radius), aspect="equal")
    along.set(xlabel="z (cm)", ylabel="±r (cm)", xlim=(-half_length, half_length))

    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=130)
    title = f"{label}, event {event}: {len(fake)} loose tracks and {len(vertex_z)} vertices"
    return Picture(title, "image/png", content.getvalue())
