"""Draws one event in r–φ and r–z."""

import io

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from hitstream.reporting.charts import Picture
from hitstream.reporting.detector import GEV_PER_TESLA_CM, Detector
from hitstream.reporting.figures import Sample
from hitstream.reporting.tables import Array, Result, Table, row_of, take
from hitstream.reporting.truth import NONE

MARGIN = 1.04
LAYER_COLOUR = "#d0d0d0"
POINTS = 16
HIT_COLOUR, TRACK_COLOUR, FAKE_COLOUR, VERTEX_COLOUR = "#8a8a8a", "#1b4f72", "#e6194b", "#ffb000"
KEY = "Hits are grey, loose tracks blue, fakes red and vertices yellow. In r–z, a track lies on the side of its φ."


def extent_of(detector: Detector) -> tuple[float, float]:
    """Its radius and half its length."""
    return max(layer.r.max() for layer in detector.layers), max(abs(layer.z).max() for layer in detector.layers)


def curvatures(tracks: Table, detector: Detector, z: Array) -> Array:
    return np.asarray(GEV_PER_TESLA_CM * np.interp(z, *detector.field) * tracks["charge"] / tracks["pt"])


def path_lengths(result: Result, detector: Detector) -> Array:
    """How far each track is drawn in the transverse plane: to its last hit, or else to the edge of the detector."""
    tracks, hits = result.tracks, result.hits
    if hits is None:
        radius, half_length = extent_of(detector)
        with np.errstate(divide="ignore"):
            reach = np.minimum(radius, half_length / np.abs(np.sinh(tracks["eta"])))
    else:
        ends = np.searchsorted(result.track_hits["track"], np.arange(len(tracks["pt"])), "right")
        last = row_of(hits, tracks["event"], result.track_hits["hit"][ends - 1])
        reach = np.hypot(hits["x"][last], hits["y"][last])
    half_turn = np.arcsin(np.minimum(1, reach * np.abs(curvatures(tracks, detector, tracks["zip"])) / 2))
    return np.asarray(reach / np.sinc(half_turn / np.pi))


def helices(tracks: Table, detector: Detector, lengths: Array) -> tuple[Array, Array, Array]:
    """The x, y and z of points along the tracks, with a row for each track."""
    z = tracks["zip"] + np.linspace(0, lengths, POINTS) * np.sinh(tracks["eta"])
    step = lengths / (POINTS - 1)
    turns = step * curvatures(tracks, detector, (z[1:] + z[:-1]) / 2)
    chords = step * np.exp(1j * (tracks["phi"] - np.cumsum(turns, axis=0) + turns / 2))
    points = np.cumsum([-1j * tracks["tip"] * np.exp(1j * tracks["phi"]), *chords], axis=0)
    return points.real.T, points.imag.T, z.T


def draw_event(sample: Sample, detector: Detector, event: int) -> Picture:
    result = sample.result
    rows = result.tracks["event"] == event
    tracks = take(result.tracks, rows)
    hits = None if result.hits is None else take(result.hits, result.hits["event"] == event)
    fake = np.zeros(rows.sum(), bool) if sample.matches is None else sample.matches.particle[rows] == NONE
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
    title = f"{sample.label}, event {event}: {len(fake)} loose tracks and {len(vertex_z)} vertices"
    return Picture(title, "image/png", content.getvalue())
