"""The points through which tracks are drawn."""

import numpy as np

from hitstream.reporting.detector import GEV_PER_TESLA_CM, Detector
from hitstream.reporting.tables import Array, Result, Table, row_of

POINTS = 16


def extent_of(detector: Detector) -> tuple[float, float]:
    """Its radius and half its length."""
    return max(layer.r.max() for layer in detector.layers), max(abs(layer.z).max() for layer in detector.layers)


def curvatures(tracks: Table, detector: Detector, z: Array) -> Array:
    return np.asarray(GEV_PER_TESLA_CM * np.interp(z, *detector.field) * tracks["charge"] / tracks["pt"])


def path_lengths(result: Result, detector: Detector) -> Array:
    """How far each track is drawn in the transverse plane: to its last hit, or else to the edge of the detector."""
    tracks, hits = result.tracks, result.hits
    if hits is None:
        return lengths_to_edge(tracks, detector)
    ends = np.searchsorted(result.track_hits["track"], np.arange(len(tracks["pt"])), "right")
    last = row_of(hits, tracks["event"], result.track_hits["hit"][ends - 1])
    return _lengths_to(np.hypot(hits["x"][last], hits["y"][last]), tracks, detector)


def lengths_to_edge(tracks: Table, detector: Detector) -> Array:
    radius, half_length = extent_of(detector)
    with np.errstate(divide="ignore"):
        return _lengths_to(np.minimum(radius, half_length / np.abs(np.sinh(tracks["eta"]))), tracks, detector)


def _lengths_to(reach: Array, tracks: Table, detector: Detector) -> Array:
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
