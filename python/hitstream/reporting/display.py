"""Draws one event in r–φ and r–z."""

import io

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from hitstream.reporting.charts import Picture
from hitstream.reporting.figures import Sample
from hitstream.reporting.matching import NONE
from hitstream.reporting.tables import HIT_COLUMNS, Array, Table, take

# The radius of a track in 3.8 T, in cm for each GeV of pT.
RADIUS_PER_GEV = 87.78
# Of the detector, in cm.
OUTER_RADIUS = 16.5
HALF_LENGTH = 52
POINTS = 12
HIT_COLOUR, TRACK_COLOUR, FAKE_COLOUR, VERTEX_COLOUR = "#8a8a8a", "#1b4f72", "#e6194b", "#ffb000"
KEY = "Hits are grey, loose tracks blue, fakes red and vertices yellow. In r–z, a track lies on the side of its φ."


def path_lengths(tracks: Table, hits: Table | None) -> Array:
    """How far each track is drawn in the transverse plane: to its last hit, or else to the edge of the detector."""
    if hits is None:
        with np.errstate(divide="ignore"):
            reach = np.minimum(OUTER_RADIUS, HALF_LENGTH / np.abs(np.sinh(tracks["eta"])))
    else:
        last = np.choose(tracks["n_hits"].astype(int) - 1, [tracks[name] for name in HIT_COLUMNS])
        reach = np.hypot(hits["x"][last], hits["y"][last])
    diameter = 2 * RADIUS_PER_GEV * tracks["pt"]
    return np.asarray(diameter * np.arcsin(np.minimum(1, reach / diameter)))


def helices(tracks: Table, lengths: Array) -> tuple[Array, Array, Array]:
    """The x, y and z of points along the tracks, with a row for each track."""
    path = np.linspace(0, lengths, POINTS)
    curvature = tracks["charge"] / (RADIUS_PER_GEV * tracks["pt"])
    phi = tracks["phi"].astype(float)
    direction = phi - curvature * path
    x = tracks["tip"] * np.sin(phi) + (np.sin(phi) - np.sin(direction)) / curvature
    y = -tracks["tip"] * np.cos(phi) + (np.cos(direction) - np.cos(phi)) / curvature
    return x.T, y.T, (tracks["zip"] + path * np.sinh(tracks["eta"])).T


def draw_event(sample: Sample, event: int) -> Picture:
    result = sample.result
    rows = result.tracks["event"] == event
    tracks = take(result.tracks, rows)
    hits = None if result.hits is None else take(result.hits, result.hits["event"] == event)
    fake = np.zeros(rows.sum(), bool) if sample.matches is None else sample.matches.particle[rows] == NONE
    x, y, z = helices(tracks, path_lengths(tracks, hits))
    r = np.copysign(np.hypot(x, y), tracks["phi"][:, None])

    figure = Figure(figsize=(14, 3.7), layout="constrained")
    across, along = figure.subplots(1, 2, width_ratios=[OUTER_RADIUS, HALF_LENGTH])
    if hits is not None:
        hit_r = np.copysign(np.hypot(hits["x"], hits["y"]), hits["y"])
        across.scatter(hits["x"], hits["y"], s=0.6, color=HIT_COLOUR, linewidths=0)
        along.scatter(hits["z"], hit_r, s=0.6, color=HIT_COLOUR, linewidths=0)
    for axes, points in ((across, np.stack([x, y], axis=2)), (along, np.stack([z, r], axis=2))):
        for chosen, colour in ((~fake, TRACK_COLOUR), (fake, FAKE_COLOUR)):
            axes.add_collection(LineCollection(list(points[chosen]), colors=colour, linewidths=0.35, alpha=0.6))
        axes.set(aspect="equal", ylim=(-OUTER_RADIUS, OUTER_RADIUS))
    vertex_z = result.vertices["z"][result.vertices["event"] == event]
    along.scatter(vertex_z, np.zeros_like(vertex_z), s=12, color=VERTEX_COLOUR, linewidths=0, zorder=3)
    across.set(xlabel="x (cm)", ylabel="y (cm)", xlim=(-OUTER_RADIUS, OUTER_RADIUS))
    along.set(xlabel="z (cm)", ylabel="±r (cm)", xlim=(-HALF_LENGTH, HALF_LENGTH))

    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=130)
    title = f"{sample.label}, event {event}: {len(fake)} loose tracks and {len(vertex_z)} vertices"
    return Picture(title, "image/png", content.getvalue())
