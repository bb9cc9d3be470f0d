"""Which charts a report holds."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from hitstream.reporting import figures
from hitstream.reporting.charts import Axis, Picture, histogram, linear, logarithmic, rates, whole_numbers, widths
from hitstream.reporting.display import KEY, draw_event
from hitstream.reporting.figures import MAX_ETA, MIN_PT, PARAMETERS, Sample
from hitstream.reporting.matching import LEAST_SHARE_OF_HITS, Matches
from hitstream.reporting.occupancy import OCCUPANCY_KEY, count_hits, draw_occupancy
from hitstream.reporting.tables import Array, Result
from hitstream.reporting.truth import NONE

Item = TypeVar("Item")

PT = logarithmic("pT (GeV)", 0.1, 30, 22)
ETA = linear("η", -4, 4, 32)
PHI = linear("φ", -math.pi, math.pi, 32)
TIP = logarithmic("distance from the beam (cm)", 1e-4, 10, 20)
PULL = linear("residual / error", -5, 5, 40)


@dataclass(frozen=True)
class Section:
    title: str
    explanation: str
    pictures: list[Picture]
    wide: bool = False
    # Each is rows of cells, with the headings first.
    tables: list[list[list[str]]] = field(default_factory=list)


def with_truth(samples: list[Sample], function: Callable[[Result, Matches], Item]) -> list[Item | None]:
    return [None if sample.matches is None else function(sample.result, sample.matches) for sample in samples]


def distributions(samples: list[Sample]) -> Section:
    results = [sample.result for sample in samples]

    def chart(title: str, table: str, column: str, axis: Axis | str, offset: int = 0) -> Picture:
        series = [(getattr(result, table)[column] + offset, len(result.events["event"])) for result in results]
        if isinstance(axis, str):
            axis = whole_numbers(axis, np.concatenate([values for values, _ in series]))
        return histogram(title, axis, "share of events" if table == "events" else f"{table} an event", series)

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


def tracking(samples: list[Sample]) -> Section:
    def efficiency(column: str, symbol: str, axis: Axis, min_pt: float, max_eta: float) -> Picture:
        def found(_: Result, matches: Matches) -> tuple[Array, Array]:
            rows = figures.primaries(matches, min_pt, max_eta)
            return matches.truth.particles[column][rows], matches.particle_found[rows]

        return rates(f"Efficiency against {symbol}", axis, with_truth(samples, found))

    def charts(column: str, symbol: str, axis: Axis, min_pt: float, max_eta: float) -> list[Picture]:
        fakes = with_truth(samples, lambda result, matches: (result.tracks[column], matches.particle == NONE))
        duplicates = with_truth(samples, lambda result, matches: (result.tracks[column], matches.duplicate))
        return [
            efficiency(column, symbol, axis, min_pt, max_eta),
            rates(f"Fake rate against {symbol}", axis, fakes),
            rates(f"Duplicate rate against {symbol}", axis, duplicates),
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
            rates("Efficiency against displacement", TIP, with_truth(samples, lambda _, m: figures.displacements(m))),
        ],
    )


def fit(samples: list[Sample]) -> list[Section]:
    residuals = with_truth(samples, figures.residuals)
    resolutions, pulls = [], []
    for p in PARAMETERS:
        by_pt = [(r.pt, r.scaled[p.name]) if r else None for r in residuals]
        by_eta = [(r.eta[r.pt > MIN_PT], r.scaled[p.name][r.pt > MIN_PT]) if r else None for r in residuals]
        resolutions.append(widths(f"Resolution of {p.symbol} against pT", PT, p.unit, by_pt))
        resolutions.append(widths(f"Resolution of {p.symbol} against η", ETA, p.unit, by_eta))
        series = [(r.pulls[p.name][r.pt > MIN_PT], float((r.pt > MIN_PT).sum())) if r else None for r in residuals]
        pulls.append(histogram(f"Pull of {p.symbol}", PULL, "share of tracks", series))
    return [
        Section(
            "Resolutions",
            "Half the interval that holds the middle 68% of the residuals, for the tracks of primaries; "
            f"against η, with pT > {MIN_PT} GeV. That of q/pT is relative.",
            resolutions[0::2] + resolutions[1::2],
        ),
        Section("Pulls", f"For the tracks of primaries with pT > {MIN_PT} GeV. Correct errors give width 1.", pulls),
    ]


def vertexing(samples: list[Sample]) -> Section:
    particles = linear(f"primaries with pT > {figures.SOFT_PT} GeV", -0.5, 59.5, 20)
    distance = logarithmic("distance to the nearest collision (cm)", 0.002, 1.5, 16)
    tracks = Axis(
        "tracks", np.array([0.7, 1.5, 2.5, 3.5, 5.5, 8.5, 13.5, 19.5, 29.5, 49.5, 99.5, 170]), logarithmic=True
    )
    by_size = with_truth(samples, lambda _, m: (figures.multiplicities(m), m.collision_found))
    by_distance = with_truth(samples, lambda _, m: (figures.isolations(m), m.collision_found))
    merged = with_truth(samples, lambda _, m: (figures.isolations(m), m.collision_merged))
    false = with_truth(samples, lambda result, m: (result.vertices["ndof"] + 1, m.collision == NONE))
    residuals = with_truth(samples, figures.vertex_residuals)
    return Section(
        "Vertices",
        "A vertex is true if it is the best one of the collision that gives most of its tracks. "
        "A collision is merged if its tracks are found only in the vertex of another.",
        [
            rates("Vertex efficiency against multiplicity", particles, by_size),
            rates("Vertex efficiency against isolation", distance, by_distance),
            rates("Merged collisions", distance, merged),
            rates("False vertices", tracks, false),
            widths("Resolution of vertex z", tracks, "µm", [(r[0], r[1]) if r else None for r in residuals]),
            histogram(
                "Pull of vertex z", PULL, "share of vertices", [(r[2], len(r[2])) if r else None for r in residuals]
            ),
        ],
    )


def sections_of(samples: list[Sample], event: int | None) -> list[Section]:
    """`event` is the one to draw; None is the first of each sample."""
    displays, maps = [], []
    for each in samples:
        if each.detector is None:
            continue
        displays.append(
            draw_event(each, each.detector, int(each.result.events["event"][0]) if event is None else event)
        )
        if each.result.hits is not None and (counts := count_hits(each.result.hits, each.detector)):
            maps.append(draw_occupancy(each.label, counts))
    sections = [Section("Event display", KEY, displays, wide=True)]
    if any(sample.matches for sample in samples):
        sections += [tracking(samples), *fit(samples), vertexing(samples)]
    sections += [distributions(samples), Section("Modules", OCCUPANCY_KEY, maps, wide=True)]
    return [section for section in sections if section.pictures]
