"""Matches hits and tracks to particles, and vertices to collisions. docs/physics.md gives the definitions."""

from dataclasses import dataclass

import numpy as np

from hitstream.reporting.tables import HIT_COLUMNS, Array, ReportError, Result, Table, Truth, expand, row_of

NONE = -1
MODULES = 1856
# In cm.
PITCH = {"x": 0.01, "y": 0.015}
SIZE_UNITS_PER_PITCH = 8
LEAST_SHARE_OF_HITS = 0.75
LEAST_TRACKS_OF_A_COLLISION = 2
MAX_VERTEX_DISTANCE = 0.1
# Below this share of hits with a particle, the truth is that of other events.
LEAST_EXPLAINED_HITS = 0.5
# Bounds the memory of the pairs of hits and crossings.
HITS_AT_ONCE = 100_000


@dataclass(frozen=True)
class Matches:
    """Rows of the truth tables, or NONE, and flags."""

    truth: Truth
    # For each track.
    particle: Array
    duplicate: Array
    # For each vertex. Of several that match one collision, only the one with most of its tracks is not NONE.
    collision: Array
    split: Array
    # For each particle.
    particle_found: Array
    # For each collision.
    collision_found: Array
    collision_merged: Array


def join(keys: Array, sorted_keys: Array) -> tuple[Array, Array]:
    """All pairs (i, j) with keys[i] == sorted_keys[j]."""
    starts = np.searchsorted(sorted_keys, keys)
    counts = np.searchsorted(sorted_keys, keys, "right") - starts
    return np.repeat(np.arange(len(keys)), counts), expand(starts, counts)


def count_pairs(first: Array, second: Array) -> tuple[Array, Array, Array]:
    """The distinct pairs of two columns of row numbers, in order, and how often each occurs."""
    base = int(second.max(initial=0)) + 1
    keys, counts = np.unique(first.astype(np.int64) * base + second, return_counts=True)
    return keys // base, keys % base, counts


def best_of_each(group: Array, merit: Array) -> Array:
    """The index of the highest merit in each group; on a tie the first."""
    order = np.lexsort((-merit, group))
    return np.asarray(order[np.unique(group[order], return_index=True)[1]])


def flags(size: int, rows: Array) -> Array:
    result = np.zeros(size, bool)
    result[rows] = True
    return result


def match_hits(hits: Table, rows: Array, truth: Truth) -> tuple[Array, Array]:
    """The pairs of one of these hits and a particle that crossed within a pixel of its cluster, in order."""
    crossings = truth.crossings
    places = crossings["event"] * MODULES + crossings["module"]
    order = np.argsort(places, kind="stable")
    places = places[order]
    pairs = []
    for part in np.array_split(rows, len(rows) // HITS_AT_ONCE + 1):
        i, j = join(hits["event"][part] * MODULES + hits["module"][part], places)
        hit, crossing = part[i], order[j]
        for axis, pitch in PITCH.items():
            reach = (np.abs(hits[f"size_{axis}"][hit]) / (2 * SIZE_UNITS_PER_PITCH) + 1) * pitch
            near = np.abs(hits[f"{axis}_local"][hit] - crossings[f"{axis}_local"][crossing]) < reach
            hit, crossing = hit[near], crossing[near]
        pairs.append([hit, row_of(truth.particles, crossings["event"][crossing], crossings["particle"][crossing])])
    return count_pairs(*np.concatenate(pairs, axis=1))[:2]


def match_tracks(result: Result, hits: Table, truth: Truth) -> Array:
    tracks = result.tracks
    numbers = np.stack([tracks[name] for name in HIT_COLUMNS], axis=1)
    track, place = np.nonzero(numbers >= 0)
    track_hits = row_of(hits, tracks["event"][track], numbers[track, place])
    used = np.unique(track_hits)
    hit, particle = match_hits(hits, used, truth)
    if len(np.unique(hit)) < LEAST_EXPLAINED_HITS * len(used):
        raise ReportError(f"{result.path}: most of its hits are far from any particle, so the truth is of other events")

    i, j = join(track_hits, hit)
    track, particle, shared = count_pairs(track[i], particle[j])
    best = best_of_each(track, shared)
    best = best[shared[best] >= LEAST_SHARE_OF_HITS * tracks["n_hits"][track[best]]]
    particles = np.full(len(numbers), NONE)
    particles[track[best]] = particle[best]
    return particles


def match_vertices(result: Result, truth: Truth, particle: Array) -> tuple[Array, Array, Array]:
    """Each vertex's collision, whether it is split from a better one, and whether each collision is merged."""
    tracks, vertices, collisions = result.tracks, result.vertices, truth.vertices
    used = (tracks["vertex"] >= 0) & (particle != NONE)
    event = tracks["event"][used]
    vertex, collision, shared = count_pairs(
        row_of(vertices, event, tracks["vertex"][used]),
        row_of(collisions, event, truth.particles["vertex"][particle[used]]),
    )
    distance = np.abs(vertices["z"][vertex] - collisions["z"][collision])
    enough = (shared >= LEAST_TRACKS_OF_A_COLLISION) & (distance < MAX_VERTEX_DISTANCE)
    # The distance is below 1 where it matters, so it only breaks ties.
    merit = np.where(enough, shared - distance, 0)
    matched = best_of_each(vertex, merit)
    matched = matched[enough[matched]]
    first = matched[best_of_each(collision[matched], merit[matched])]

    collision_of = np.full(len(vertices["z"]), NONE)
    collision_of[vertex[first]] = collision[first]
    split = flags(len(collision_of), vertex[matched]) & (collision_of == NONE)
    size = len(collisions["z"])
    return collision_of, split, flags(size, collision[enough]) & ~flags(size, collision[first])


def match(result: Result, truth: Truth) -> Matches:
    if result.hits is None:
        raise ReportError(f"{result.path}: matching to the truth needs the hits; write it with --keep hits")
    particle = match_tracks(result, result.hits, truth)
    first = best_of_each(particle, result.tracks["n_hits"].astype(np.int64))
    collision, split, merged = match_vertices(result, truth, particle)
    return Matches(
        truth=truth,
        particle=particle,
        duplicate=(particle != NONE) & ~flags(len(particle), first),
        collision=collision,
        split=split,
        particle_found=flags(len(truth.particles["pt"]), particle[particle != NONE]),
        collision_found=flags(len(truth.vertices["z"]), collision[collision != NONE]),
        collision_merged=merged,
    )
