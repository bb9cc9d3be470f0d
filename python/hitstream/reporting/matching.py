"""Matches hits and tracks to particles, and vertices to collisions. docs/physics.md gives the definitions."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hitstream.reporting.frames import in_frame_of
from hitstream.reporting.tables import Array, ReportError, Result, Table, expand, row_of
from hitstream.reporting.truth import NONE, Truth

MODULES = 1856
# In cm.
PITCH = {"x": 0.01, "y": 0.015}
SIZE_UNITS_PER_PITCH = 8
LEAST_SHARE_OF_HITS = 0.75
LEAST_TRACKS_OF_A_COLLISION = 2
MAX_VERTEX_DISTANCE = 0.1
# Below this share of hits with a particle, the truth is that of other events.
LEAST_EXPLAINED_HITS = 0.5
# Likewise of tracks, if there are so many. An id finds a particle in any truth.
LEAST_TRUE_TRACKS, TRACKS_TO_TELL = 0.02, 50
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


def owners_by_place(hits: Table, rows: Array, truth: Truth) -> tuple[Array, Array]:
    """The pairs of one of these rows of hits and a particle that crossed within a pixel of its cluster, in order."""
    crossings = truth.traces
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


def owners_by_id(path: Path, event: Array, hit_id: Array, truth: Truth) -> tuple[Array, Array]:
    """The pairs of a place among these hits and the particle that has its id, in order."""
    traces, noise = truth.traces, truth.noise or {}
    events = np.unique(np.concatenate([event, traces["event"], noise["event"]]), return_inverse=True)[1]
    ids = np.unique(np.concatenate([hit_id, traces["hit_id"], noise["hit_id"]]), return_inverse=True)[1]
    own, known = np.split(events * len(ids) + ids, [len(event)])
    order = np.argsort(known, kind="stable")
    i, j = join(own, known[order])
    if len(i) < len(own):
        lacking = flags(len(own), i).argmin()
        raise ReportError(
            f"{path}: the truth of event {event[lacking]} has no hit_id {hit_id[lacking]}, so it is cut, or the truth "
            "is of other events"
        )
    is_trace = order[j] < len(traces["event"])
    return i[is_trace], row_of(truth.particles, traces["event"], traces["particle"])[order[j][is_trace]]


def match_by_place(result: Result, truth: Truth) -> tuple[Array, Array]:
    """The pairs of a row of track_hits and a particle of its hit."""
    if result.hits is None:
        raise ReportError(f"{result.path}: matching to the truth needs the hits; write it with --keep hits")
    listed = row_of(result.hits, result.tracks["event"][result.track_hits["track"]], result.track_hits["hit"])
    rows = np.unique(listed)
    hit, particle = owners_by_place(result.hits, rows, truth)
    if len(np.unique(hit)) < LEAST_EXPLAINED_HITS * len(rows):
        raise ReportError(f"{result.path}: most of its hits are far from any particle, so the truth is of other events")
    i, j = join(listed, hit)
    return i, particle[j]


def match_by_id(result: Result, truth: Truth) -> tuple[Array, Array]:
    """Likewise."""
    listed = result.track_hits
    if "hit_id" not in listed:
        raise ReportError(f"{result.path}: matching to this truth needs the table track_hits, of the general job")
    return owners_by_id(result.path, result.tracks["event"][listed["track"]], listed["hit_id"], truth)


def match_tracks(result: Result, truth: Truth) -> Array:
    tracks = result.track_hits["track"]
    by_id = "hit_id" in truth.traces
    listed, particle = (match_by_id if by_id else match_by_place)(result, truth)
    track, particle, shared = count_pairs(tracks[listed], particle)
    best = best_of_each(track, shared)
    best = best[shared[best] >= LEAST_SHARE_OF_HITS * np.bincount(tracks)[track[best]]]
    particles = np.full(len(result.tracks["pt"]), NONE)
    particles[track[best]] = particle[best]
    if by_id and len(particles) >= TRACKS_TO_TELL and len(best) < LEAST_TRUE_TRACKS * len(particles):
        raise ReportError(
            f"{result.path}: hardly a track has the hits of one particle, so the truth is of other events"
        )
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
    truth = in_frame_of(result.attributes, truth)
    particle = match_tracks(result, truth)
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
