"""The vertices of the general job, against the truth of generated events. With `pytest -s` it prints its figures."""

import pytest

import hitstream as hs
from places import ROOT, shared_data
from programs import HITSTREAM, SAMPLE, serial, succeed


def measure(output, truth, *arguments):
    serial(*arguments, "--output", output, "--keep", "hits")
    figures = hs.match(output, truth).figures
    print(arguments, {key: value for key, value in figures.items() if "vert" in key})
    return figures


def generate(folder, *arguments):
    succeed(HITSTREAM, "generate", "--out", folder / "data", "--noExpected", *arguments)
    return folder / "data"


def test_it_finds_more_collisions_than_best_physics(tmp_path):
    best, general = (
        measure(tmp_path / f"{config}.h5", SAMPLE, "--config", config, "--maxEvents", 10)
        for config in ("best-physics", "general")
    )
    assert general["vertex_efficiency"] > best["vertex_efficiency"] + 0.02
    assert general["false_vertex_rate"] < 0.035
    assert general["primary_vertex_efficiency"] >= best["primary_vertex_efficiency"]
    assert general["vertex_pull"] == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("modules", ["0-95", "96-319", "320-671", "672-1183"])
def test_a_dead_barrel_layer_leaves_most_vertices(tmp_path, modules):
    data = generate(tmp_path, "--events", 3, "--pileup", 25, "--deadModules", modules)
    figures = measure(tmp_path / "out.h5", data, "--config", "general", "--data", data)
    assert figures["vertex_efficiency"] > 0.45
    assert figures["false_vertex_rate"] < 0.08


@pytest.mark.parametrize("detector", ["phase1", "trackml", "odd", "cms-phase2"])
def test_every_shipped_detector_has_vertices(tmp_path, detector):
    data = generate(tmp_path, "--events", 3, "--pileup", 25, "--detector", detector)
    figures = measure(
        tmp_path / "out.h5", data, "--config", "general", "--detector", detector, "--hits", data / "hits.csv"
    )
    assert figures["vertex_efficiency"] > 0.6
    assert figures["false_vertex_rate"] < 0.08
    assert figures["primary_vertex_efficiency"] == 1


def test_trackml(tmp_path):
    data = shared_data("trackml")
    figures = measure(tmp_path / "out.h5", data, "--detector", "trackml", "--hits", data / "event000021000-hits.csv.gz")
    assert figures["vertex_efficiency"] > 0.68
    assert figures["false_vertex_rate"] < 0.06


@pytest.mark.parametrize("detector", ["phase1", "odd"])
def test_the_truth_follows_the_beam_spot_that_a_job_is_given(tmp_path, detector):
    shifts = ("--beamShift", "0.2,0.1,2", "--beamTilt", "0.002,0")
    data = generate(tmp_path, "--events", 8, "--pileup", 15, *shifts, *(["--detector", "odd"] * (detector == "odd")))
    job = (
        ("--detector", "odd", "--hits", data / "hits.csv")
        if detector == "odd"
        else ("--config=general", "--data", data)
    )
    serial(*job, "--writeBeamSpot", tmp_path / "spot.bin")
    figures = measure(tmp_path / "r.h5", data, *job, "--set", f"beamSpot.file={tmp_path / 'spot.bin'}")
    for name in ("phi", "cot_theta", "tip", "zip", "vertex"):
        assert 0.8 < figures[f"{name}_pull"] < 1.25, name
    assert figures["vertex_efficiency"] > 0.65
    (tmp_path / "spot.bin").write_bytes(bytes(44))
    with pytest.raises(hs.InputError, match="has changed since"):
        hs.match(tmp_path / "r.h5", data)


def test_the_truth_follows_the_slopes_of_a_page(tmp_path):
    page = tmp_path / "tilted.toml"
    page.write_text((ROOT / "detectors/odd.toml").read_text().replace("beam = {", "beam = { slopes = [0.003, 0],"))
    data = generate(tmp_path / "data", "--events", 8, "--pileup", 15, "--detector", page)
    figures = measure(tmp_path / "r.h5", data, "--detector", page, "--hits", data / "hits.csv")
    for name in ("phi", "cot_theta", "tip", "zip"):
        assert 0.85 < figures[f"{name}_pull"] < 1.15, name
