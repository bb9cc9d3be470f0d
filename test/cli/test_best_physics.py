"""configs/best-physics.toml against the standard job. With `pytest -s` it prints what it measures."""

import numpy as np
import pytest

import hitstream as hs
from hitstream.labels import reader_of
from places import shared_data
from programs import HITSTREAM, SAMPLE, serial, succeed


def both_results(folder, data, *arguments):
    for config in ("default", "best-physics"):
        serial("--data", data, "--config", config, "--output", folder / f"{config}.h5", "--keep", "hits", *arguments)
        yield hs.open(folder / f"{config}.h5")


@pytest.mark.parametrize("detector", ["nominal", "real"])
def test_it_beats_the_standard_job(tmp_path, detector):
    data = SAMPLE
    if detector == "real":
        data = tmp_path / "data"
        conditions = shared_data("ttbar-pu50")
        succeed(HITSTREAM, "generate", "--out", data, "--events", 12, "--conditions", conditions, "--noExpected")
    standard, best = (hs.match(result, data).figures for result in both_results(tmp_path, data, "--maxEvents", 12))
    print(standard, best, sep="\n")
    assert best["fake_rate"] <= standard["fake_rate"] / 2
    for efficiency in ("signal_efficiency", "efficiency", "soft_efficiency"):
        assert best[efficiency] >= standard[efficiency]
    assert best["duplicate_rate"] < 0.002
    assert best["true_vertices"] > 1.05 * standard["true_vertices"]
    assert best["false_vertex_rate"] <= standard["false_vertex_rate"]


def long_tracks(result):
    """Each as its event and its second and third hit, which survive the choice of another duplicate."""
    rows = result.tracks["n_hits"] > 3
    return set(zip(*(result.tracks[name][rows] for name in ("event", "hit1", "hit2")), strict=True))


@pytest.mark.parametrize(("name", "events"), [("real", 2), ("ttbar-pu50", 8)])
def test_it_keeps_the_long_tracks_and_vertices_of_other_simulators(tmp_path, name, events):
    standard, best = (reader_of(r).read() for r in both_results(tmp_path, shared_data(name), "--maxEvents", events))
    assert len(long_tracks(standard) & long_tracks(best)) > 0.98 * len(long_tracks(standard))
    assert (best.tracks["n_hits"] == 3).sum() < 0.7 * (standard.tracks["n_hits"] == 3).sum()
    assert len(best.vertices["z"]) > len(standard.vertices["z"])
    large = standard.vertices["ndof"] >= 9
    same_event = standard.vertices["event"][large, None] == best.vertices["event"]
    near = np.abs(standard.vertices["z"][large, None] - best.vertices["z"]) < 0.05
    assert (same_event & near).any(axis=1).mean() > 0.97
