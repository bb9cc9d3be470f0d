"""Which charts a report holds."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hitstream.reporting import figures
from hitstream.reporting.curves import Axis, Curve, Histogram, Rates, Widths, linear, logarithmic
from hitstream.reporting.figures import MAX_ETA, MIN_PT, PARAMETERS
from hitstream.reporting.matching import LEAST_SHARE_OF_HITS, Matches
from hitstream.reporting.tables import Result
from hitstream.reporting.truth import NONE

PT = logarithmic("pT (GeV)", 0.1, 30, 22)
ETA = linear("η", -4, 4, 32)
PHI = linear("φ", -math.pi, math.pi, 32)
TIP = logarithmic("distance from the beam (cm)", 1e-4, 10, 20)
PULL = linear("residual / error", -5, 5, 40)


@dataclass(frozen=True)
class Section:
    title: str
    explanation: str
    curves: list[Curve]

    def __add__(self, other: "Section") -> "Section":
        pairs: list[tuple[Any, Any]] = list(zip(self.curves, other.curves, strict=True))
        return replace(self, curves=[a + b for a, b in pairs])


def distributions(result: Result) -> Section:
    def chart(title: str, table: str, column: str, axis: Axis | str, offset: int = 0) -> Curve:
        unit = "share of events" if table == "events" else f"{table} an event"
        return Histogram.of(title, axis, unit, getattr(result, table)[column] + offset, len(result.events["event"]))

    return Section(
        "Distributions",
        "Tracks are the loose ones. The first and last bin include what lies beyond them.",
        [
            chart("Hits", "events", "clusters", "hits"),
            chart("Loose tracks", "events", "good_tracks", "tracks"),
            chart("Vertices", "events", "vertices", "vertices"),
            chart("Hits of a track", "tracks", "n_hits", "hits"),
            chart("Track pT", "tracks", "pt", PT),
            chart("Track η", "tracks", "eta", ETA),
            chart("Track φ", "tracks", "phi", PHI),
            chart("Track χ²", "tracks", "chi2", logarithmic("χ² / ndof", 0.01, 100, 32)),
            chart("Track tip", "tracks", "tip", linear("tip (cm)", -0.2, 0.2, 40)),
            chart("Track zip", "tracks", "zip", linear("zip (cm)", -15, 15, 30)),
            chart("Vertex z", "vertices", "z", linear("z (cm)", -15, 15, 30)),
            chart("Tracks of a vertex", "vertices", "ndof", "tracks", offset=1),
        ],
    )


def tracking(result: Result, matches: Matches) -> Section:
    def efficiency(column: str, symbol: str, axis: Axis, min_pt: float, max_eta: float) -> Curve:
        rows = figures.primaries(matches, min_pt, max_eta)
        values = matches.truth.particles[column][rows]
        return Rates.of(f"Efficiency against {symbol}", axis, values, matches.particle_found[rows])

    def charts(column: str, symbol: str, axis: Axis, min_pt: float, max_eta: float) -> list[Curve]:
        return [
            efficiency(column, symbol, axis, min_pt, max_eta),
            Rates.of(f"Fake rate against {symbol}", axis, result.tracks[column], matches.particle == NONE),
            Rates.of(f"Duplicate rate against {symbol}", axis, result.tracks[column], matches.duplicate),
        ]

    return Section(
        "Efficiency, fakes and duplicates",
        f"A track is true if {LEAST_SHARE_OF_HITS:.0%} or more of its hits come from one particle. Efficiency is that "
        f"for the primaries of all collisions with |η| < {MAX_ETA} and pT > {MIN_PT} GeV, without the cut on what is "
        f"plotted. Against displacement it is for all such particles with {figures.FEWEST_HITS} or more hits.",
        [
            *charts("pt", "pT", PT, 0, MAX_ETA),
            *charts("eta", "η", ETA, MIN_PT, math.inf),
            efficiency("phi", "φ", PHI, MIN_PT, MAX_ETA),
            Rates.of("Efficiency against displacement", TIP, *figures.displacements(matches)),
        ],
    )


def fit(result: Result, matches: Matches) -> list[Section]:
    found = figures.residuals(result, matches)
    hard = found.pt > MIN_PT
    by_pt: list[Curve] = []
    by_eta: list[Curve] = []
    pulls: list[Curve] = []
    for p in PARAMETERS:
        title, scaled = f"Resolution of {p.symbol}", found.scaled[p.name]
        by_pt.append(Widths.of(f"{title} against pT", PT, p.unit, found.pt, scaled))
        by_eta.append(Widths.of(f"{title} against η", ETA, p.unit, found.eta[hard], scaled[hard]))
        own = found.pulls[p.name][hard]
        pulls.append(Histogram.of(f"Pull of {p.symbol}", PULL, "share of tracks", own, len(own)))
    return [
        Section(
            "Resolutions",
            "Half the interval that holds the middle 68% of the residuals, for the tracks of primaries; "
            f"against η, with pT > {MIN_PT} GeV. That of q/pT is relative.",
            by_pt + by_eta,
        ),
        Section("Pulls", f"For the tracks of primaries with pT > {MIN_PT} GeV. Correct errors give width 1.", pulls),
    ]


def vertexing(result: Result, matches: Matches) -> Section:
    particles = linear(f"primaries with pT > {figures.SOFT_PT} GeV", -0.5, 59.5, 20)
    distance = logarithmic("distance to the nearest collision (cm)", 0.002, 1.5, 16)
    tracks = Axis(
        "tracks", np.array([0.7, 1.5, 2.5, 3.5, 5.5, 8.5, 13.5, 19.5, 29.5, 49.5, 99.5, 170]), logarithmic=True
    )
    found, isolations = matches.collision_found, figures.isolations(matches)
    sizes, residuals, pulls = figures.vertex_residuals(result, matches)
    return Section(
        "Vertices",
        "A vertex is true if it is the best one of the collision that gives most of its tracks. "
        "A collision is merged if its tracks are found only in the vertex of another.",
        [
            Rates.of("Vertex efficiency against multiplicity", particles, figures.multiplicities(matches), found),
            Rates.of("Vertex efficiency against isolation", distance, isolations, found),
            Rates.of("Merged collisions", distance, isolations, matches.collision_merged),
            Rates.of("False vertices", tracks, result.vertices["ndof"] + 1, matches.collision == NONE),
            Widths.of("Resolution of vertex z", tracks, "µm", sizes, residuals),
            Histogram.of("Pull of vertex z", PULL, "share of vertices", pulls, len(pulls)),
        ],
    )


def sections_of(result: Result, matches: Matches | None) -> list[Section]:
    if matches is None:
        return [distributions(result)]
    return [tracking(result, matches), *fit(result, matches), vertexing(result, matches), distributions(result)]
