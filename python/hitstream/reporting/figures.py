"""The quantities that a report shows, and its table of figures. docs/physics.md gives the definitions."""

import math
from dataclasses import dataclass, replace

import numpy as np

from hitstream.reporting.matching import Matches, best_of_each
from hitstream.reporting.tables import Array, Result, row_of, take
from hitstream.reporting.tallies import Mean, Spread, Total
from hitstream.reporting.truth import NONE

# The particles that the tracking is made for: GeV, and the acceptance of the detector.
MIN_PT = 0.9
MAX_ETA = 2.5
CENTRAL_ETA = 1
# Below this a particle does not reach the default vertex finder, in GeV.
SOFT_PT = 0.5
FEWEST_HITS = 3
MICROMETRES_PER_CM = 1e4


@dataclass(frozen=True)
class Figure:
    key: str
    title: str
    tally: Mean | Spread | Total
    digits: int
    is_share: bool = False

    def __add__(self, other: "Figure") -> "Figure":
        return replace(self, tally=self.tally + other.tally)  # type: ignore[operator]

    @property
    def value(self) -> float:
        return self.tally.value

    @property
    def error(self) -> float | None:
        if not (self.is_share and isinstance(self.tally, Mean) and self.tally.count):
            return None
        return math.sqrt(self.value * (1 - self.value) / self.tally.count)


@dataclass(frozen=True)
class Parameter:
    """A helix parameter, whose residual is shown in `unit` after a multiplication by `scale`."""

    name: str
    symbol: str
    unit: str
    scale: float


PARAMETERS = [
    Parameter("inv_pt", "q/pT", "%", 100),
    Parameter("phi", "φ", "mrad", 1e3),
    Parameter("cot_theta", "cot θ", "10⁻³", 1e3),
    Parameter("tip", "tip", "µm", MICROMETRES_PER_CM),
    Parameter("zip", "zip", "µm", MICROMETRES_PER_CM),
]


@dataclass(frozen=True)
class Residuals:
    """Of the tracks of primaries, by parameter. That of q/pT is relative."""

    pt: Array
    eta: Array
    scaled: dict[str, Array]
    pulls: dict[str, Array]


def primaries(matches: Matches, min_pt: float = 0, max_eta: float = math.inf) -> Array:
    particles = matches.truth.particles
    return np.asarray((particles["primary"] == 1) & (particles["pt"] > min_pt) & (np.abs(particles["eta"]) < max_eta))


def displacements(matches: Matches) -> tuple[Array, Array]:
    """For the particles that left enough hits, secondaries too: the distance from the beam, and if it has a track."""
    particles, traces = matches.truth.particles, matches.truth.traces
    hits = np.bincount(row_of(particles, traces["event"], traces["particle"]), minlength=len(particles["pt"]))
    rows = (hits >= FEWEST_HITS) & (particles["pt"] > MIN_PT) & (np.abs(particles["eta"]) < MAX_ETA)
    return np.abs(particles["tip"][rows]), matches.particle_found[rows]


def residuals(result: Result, matches: Matches) -> Residuals:
    rows = np.flatnonzero(matches.particle != NONE)
    rows = rows[primaries(matches)[matches.particle[rows]]]
    track, true = take(result.tracks, rows), take(matches.truth.particles, matches.particle[rows])
    differences = {
        "inv_pt": track["charge"] / track["pt"] - true["charge"] / true["pt"],
        "phi": (track["phi"] - true["phi"] + math.pi) % math.tau - math.pi,
        "cot_theta": np.sinh(track["eta"]) - np.sinh(true["eta"]),
        "tip": track["tip"] - true["tip"],
        "zip": track["zip"] - true["zip"],
    }
    pulls = {name: value / np.sqrt(track[f"{name}_var"]) for name, value in differences.items()}
    differences["inv_pt"] *= true["pt"]
    return Residuals(true["pt"], true["eta"], {p.name: differences[p.name] * p.scale for p in PARAMETERS}, pulls)


def vertex_residuals(result: Result, matches: Matches) -> tuple[Array, Array, Array]:
    """For each true vertex its number of tracks, its residual in µm, and its pull."""
    true = matches.collision != NONE
    vertices = take(result.vertices, true)
    difference = vertices["z"] - matches.truth.vertices["z"][matches.collision[true]]
    return vertices["ndof"] + 1, difference * MICROMETRES_PER_CM, difference * np.sqrt(vertices["weight"])


def multiplicities(matches: Matches) -> Array:
    """For each collision, its primaries that could give a track for a vertex."""
    particles, collisions = take(matches.truth.particles, primaries(matches, SOFT_PT, MAX_ETA)), matches.truth.vertices
    return np.bincount(row_of(collisions, particles["event"], particles["vertex"]), minlength=len(collisions["z"]))


def isolations(matches: Matches) -> Array:
    """For each collision, the distance in z to the nearest other one, in cm."""
    collisions = matches.truth.vertices
    order = np.lexsort((collisions["z"], collisions["event"]))
    gaps = np.where(np.diff(collisions["event"][order]) == 0, np.diff(collisions["z"][order]), math.inf)
    result = np.empty(len(order))
    result[order] = np.minimum(np.append(gaps, math.inf), np.insert(gaps, 0, math.inf))
    return result


def share(key: str, title: str, passed: Array, digits: int = 3) -> Figure:
    return Figure(key, title, Mean(int(passed.sum()), len(passed)), digits, is_share=True)


def count_figures(result: Result) -> list[Figure]:
    events, size = result.events, len(result.events["event"])
    titles = {"clusters": "Hits", "tracks": "Ntuplets", "good_tracks": "Loose tracks", "vertices": "Vertices"}
    return [
        Figure("events", "Events", Total(size), 0),
        *(Figure(key, f"{title} an event", Mean(int(events[key].sum()), size), 1) for key, title in titles.items()),
        share("triplet_share", "Triplets among the loose tracks", result.tracks["n_hits"] == 3),
    ]


def track_figures(result: Result, matches: Matches) -> list[Figure]:
    found, fake = matches.particle_found, matches.particle == NONE
    triplet = result.tracks["n_hits"] == 3
    hard = primaries(matches, MIN_PT, MAX_ETA)
    signal = hard & (matches.truth.particles["signal"] == 1)
    central = primaries(matches, MIN_PT, CENTRAL_ETA)
    soft = primaries(matches, SOFT_PT, MAX_ETA) & ~hard
    return [
        share("signal_efficiency", f"Efficiency, hard scatter, pT > {MIN_PT} GeV", found[signal]),
        share("efficiency", f"Efficiency, all collisions, pT > {MIN_PT} GeV", found[hard]),
        share("central_efficiency", f"The same for |η| < {CENTRAL_ETA}", found[central]),
        share("soft_efficiency", f"Efficiency, pT from {SOFT_PT} to {MIN_PT} GeV", found[soft]),
        share("fake_rate", "Fake rate", fake),
        share("triplet_fake_rate", "Fake rate of triplets", fake[triplet]),
        share("long_fake_rate", "Fake rate of longer tracks", fake[~triplet]),
        share("duplicate_rate", "Duplicate rate", matches.duplicate, digits=4),
    ]


def fit_figures(result: Result, matches: Matches) -> list[Figure]:
    found = residuals(result, matches)
    hard = found.pt > MIN_PT
    return [
        Figure(f"{p.name}_resolution", f"Resolution of {p.symbol} ({p.unit})", Spread.of(found.scaled[p.name][hard]), 2)
        for p in PARAMETERS
    ] + [
        Figure(f"{p.name}_pull", f"Pull width of {p.symbol}", Spread.of(found.pulls[p.name][hard]), 2)
        for p in PARAMETERS
    ]


def vertex_figures(result: Result, matches: Matches) -> list[Figure]:
    events = len(result.events["event"])
    leading = matches.collision[best_of_each(result.vertices["event"], result.vertices["sum_pt2"])]
    signal = np.flatnonzero(matches.truth.vertices["signal"])
    _, differences, pulls = vertex_residuals(result, matches)
    return [
        Figure("collisions", "Collisions an event", Mean(len(matches.collision_found), events), 1),
        Figure("true_vertices", "True vertices an event", Mean(int(matches.collision_found.sum()), events), 1),
        share("vertex_efficiency", "Vertex efficiency", matches.collision_found),
        share("merged_rate", "Merged collisions", matches.collision_merged),
        share("false_vertex_rate", "False vertices", matches.collision == NONE),
        share("split_rate", "Split vertices (counted as false)", matches.split),
        share("primary_vertex_efficiency", "Hard scatter has the highest Σ pT²", np.isin(signal, leading)),
        Figure("vertex_resolution", "Resolution of z (µm)", Spread.of(differences), 1),
        Figure("vertex_pull", "Pull width of z", Spread.of(pulls), 2),
    ]


def figures_of(result: Result, matches: Matches | None) -> dict[str, list[Figure]]:
    """The figures under their headings."""
    groups = {"Counts": count_figures(result)}
    if matches is not None:
        groups["Tracks"] = track_figures(result, matches)
        groups[f"Fit, pT > {MIN_PT} GeV"] = fit_figures(result, matches)
        groups["Vertices"] = vertex_figures(result, matches)
    return groups
