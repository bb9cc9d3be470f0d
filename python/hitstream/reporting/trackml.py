"""Reads the truth of the TrackML challenge, which has files for each event, in mm."""

from pathlib import Path

import numpy as np

from hitstream.reporting.csv_rows import read_csv
from hitstream.reporting.detector import GEV_PER_TESLA_CM
from hitstream.reporting.tables import Array, ReportError, Table, take
from hitstream.reporting.truth import Truth, sorted_without_twins

CM_PER_MM = 0.1
TESLA = 2
# The fields of a particle's id. The first collision is the hard scatter.
COLLISION_SHIFT, GENERATION_SHIFT, GENERATION_MASK = 52, 24, 0xFFF
SIGNAL = 1
# The challenge's first generation includes decay products. A primary is born within this many cm of the beam.
FARTHEST_BIRTH = 0.1


class TrackmlTruth:
    def __init__(self, directory: Path, only: int | None = None) -> None:
        """The event `only` stands for whichever is asked for."""
        self._directory, self._only = directory, only

    @staticmethod
    def is_in(directory: Path) -> bool:
        return any(directory.glob("event*-particles.csv*"))

    def read(self, events: Array) -> Truth:
        """The truth of these ascending events."""
        parts = [_read_event(self._directory, int(e) if self._only is None else self._only, int(e)) for e in events]
        return Truth(
            *({name: np.concatenate([t[name] for t in same]) for name in same[0]} for same in zip(*parts, strict=True))
        )


def _find(directory: Path, event: int, *kinds: str) -> Path:
    paths = [directory / f"event{event:09d}-{kind}.csv{packed}" for kind in kinds for packed in ("", ".gz")]
    if path := next(filter(Path.is_file, paths), None):
        return path
    raise ReportError(f"{directory}: there is no truth for event {event}, in {paths[0].name}")


def _read_event(directory: Path, stored: int, event: int) -> list[Table]:
    path = _find(directory, stored, "particles")
    given = read_csv(path, ["particle_id", "vx", "vy", "vz", "px", "py", "pz", "q"], ["nhits"])
    given = sorted_without_twins(path, given, ["particle_id"])
    ids = given["particle_id"]
    x, y, z = (CM_PER_MM * given[name].astype(float) for name in ("vx", "vy", "vz"))
    first_generation = ids >> GENERATION_SHIFT & GENERATION_MASK == 0
    primary = first_generation & (np.hypot(x, y) < FARTHEST_BIRTH)
    collisions, vertex = np.unique(ids >> COLLISION_SHIFT, return_inverse=True)
    members = [own & primary if (own & primary).any() else own for own in (vertex == v for v in range(len(collisions)))]
    vertices = {"z": np.array([np.median(z[own]) for own in members]), "signal": collisions == SIGNAL}
    particles = {"vertex": vertex, "signal": vertices["signal"][vertex], "primary": primary} | _perigees(given, x, y, z)
    particles |= {"particle": ids, "first_generation": first_generation, "birth_z": z}
    particles |= {"n_hits": given["nhits"]} if "nhits" in given else {}

    hits_path = _find(directory, stored, "truth", "pixeltruth")
    hits = sorted_without_twins(hits_path, read_csv(hits_path, ["hit_id", "particle_id"]), ["hit_id"])
    hits, noise = take(hits, hits["particle_id"] != 0), {"hit_id": hits["hit_id"][hits["particle_id"] == 0]}
    if len(unknown := np.setdiff1d(hits["particle_id"], ids)):
        raise ReportError(f"{path}: it has no particle {unknown[0]}, which {hits_path.name} names; is the table cut?")
    traces = {"hit_id": hits["hit_id"], "particle": np.searchsorted(ids, hits["particle_id"])}
    return [t | {"event": np.full(len(next(iter(t.values()))), event)} for t in (vertices, particles, traces, noise)]


def _perigees(given: Table, x: Array, y: Array, z: Array) -> Table:
    px, py, charge = given["px"].astype(float), given["py"].astype(float), np.where(given["q"] < 0, -1, 1)
    pt = np.maximum(np.hypot(px, py), np.finfo(np.float32).tiny)
    radius = pt / (GEV_PER_TESLA_CM * TESLA)
    # A positive particle turns clockwise, about a centre on its right.
    centre_x, centre_y = x + charge * radius * py / pt, y - charge * radius * px / pt
    phi = np.arctan2(charge * centre_x, -charge * centre_y)
    turn = (phi - np.arctan2(py, px) + np.pi) % (2 * np.pi) - np.pi
    slope = given["pz"] / pt
    tip = charge * (np.hypot(centre_x, centre_y) - radius)
    return {
        "charge": charge,
        "pt": pt,
        "eta": np.arcsinh(slope),
        "phi": phi,
        "tip": tip,
        "zip": z - charge * radius * turn * slope,
    }
