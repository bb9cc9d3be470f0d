"""The score of the TrackML challenge, over the hits that a job was given."""

import math

import numpy as np

from hitstream.reporting.matching import best_of_each, count_pairs
from hitstream.reporting.tables import Array, Result, row_of
from hitstream.reporting.truth import NONE, Truth

# The challenge's weights of a particle's hits, from the first to the last, and of its pT in GeV.
ORDER_WEIGHTS = (10, 8, 6, 5, 3, 3, 3, 5, 6)
FEWEST_HITS, MOST_HITS = 4, 20
LEAST_PT = 0.05
PT_WEIGHTS = ((0.5, 3), (0.2, 1))


def _shares() -> Array:
    """Of each hit of a particle, by their number and its place. The last place is for those that have none."""
    shares = np.zeros((MOST_HITS + 1, MOST_HITS + 1))
    for hits in range(FEWEST_HITS, MOST_HITS + 1):
        weights = np.interp(np.linspace(0, len(ORDER_WEIGHTS) - 1, hits), np.arange(len(ORDER_WEIGHTS)), ORDER_WEIGHTS)
        shares[hits, :hits] = weights / weights.sum()
    return shares


def _weights(z: Array, owner: Array, seen: Array, truth: Truth) -> Array:
    particles = truth.particles
    rows = np.flatnonzero(owner != NONE)
    rows = rows[np.lexsort((np.abs(z[rows] - particles.get("birth_z", particles["zip"])[owner[rows]]), owner[rows]))]
    own = owner[rows]
    place = np.arange(len(own)) - np.searchsorted(own, own)
    pt = particles["pt"][own]
    counts = particles.get("first_generation", particles["primary"])[own] & (pt >= LEAST_PT)
    share = _shares()[np.minimum(particles.get("n_hits", seen)[own], MOST_HITS), np.minimum(place, MOST_HITS)]
    weights = np.zeros(len(owner))
    weights[rows] = counts * share * np.interp(pt, *PT_WEIGHTS)
    return weights


def score_of(result: Result, owner: Array, truth: Truth) -> float:
    """`owner` is the row of each hit's particle, or NONE. A hit counts for the first track that lists it.

    A track earns the weights of a particle's hits if those are most of its own, and most of the particle's.
    """
    assert result.hits is not None
    seen = np.bincount(owner[owner != NONE], minlength=len(truth.particles["pt"]))
    weights = _weights(result.hits["z"], owner, seen, truth)
    listed = result.track_hits
    hit, first = np.unique(row_of(result.hits, result.tracks["event"][listed["track"]], listed["hit"]), True)
    track, owned = listed["track"][first], owner[hit] != NONE
    tracks, particles, votes = count_pairs(track[owned], owner[hit][owned])
    best = best_of_each(tracks, votes)
    best = best[2 * votes[best] > np.maximum(np.bincount(track)[tracks[best]], seen[particles[best]])]
    winner = np.full(len(result.tracks["pt"]), NONE)
    winner[tracks[best]] = particles[best]
    total = weights.sum()
    return float(weights[hit[winner[track] == owner[hit]]].sum() / total) if total else math.nan
