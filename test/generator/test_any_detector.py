"""hitstream generate --detector, and hitstream detector, which must find that detector again."""

import math
import tomllib
from collections import defaultdict

import pytest

from places import ROOT, run, shared_data
from programs import HITSTREAM, assert_refused, rows, serial, succeed


def generate(out, detector, *arguments):
    succeed(HITSTREAM, "generate", "--detector", detector, "--out", out, *arguments)
    return out / "hits.csv"


def derive(hits, out, *arguments, unit="mm", field=2):
    succeed(HITSTREAM, "detector", "--fromHits", hits, "--unit", unit, "--field", field, "--out", out, *arguments)
    return tomllib.loads(out.read_text())


def place(layer):
    """The coordinate that is fixed, and its value."""
    return next((key, layer[key]) for key in "rz" if not isinstance(layer.get(key, []), list))


def assert_same_layers(derived, name, key, tolerance):
    shipped = tomllib.loads((ROOT / "detectors" / f"{name}.toml").read_text())
    found = {key(i, layer): layer for i, layer in enumerate(derived["layers"])}
    assert len(found) == len(shipped["layers"])
    for i, layer in enumerate(shipped["layers"]):
        axis, position = place(layer)
        assert place(found[key(i, layer)]) == (axis, pytest.approx(position, abs=tolerance))
        other, common = ("z", "cylinders") if axis == "r" else ("r", "discs")
        assert found[key(i, layer)][other] == pytest.approx((shipped[common] | layer)[other], abs=10 * tolerance)


def test_the_gun_gives_what_it_is_told_in_any_number_of_threads(tmp_path):
    gun = ["--gun", "--particles", 20, "--pt", 2, "--eta", "-1:0.5", "--tip", "0.5:1", "--field", 0, "--events", 5]
    first, second = (generate(tmp_path / str(n), "odd", *gun, "--threads", n) for n in (1, 3))
    assert first.read_bytes() == second.read_bytes()
    particles = {(row["event"], row["particle"]): row for row in rows(tmp_path / "1" / "truth_particles.csv")}
    assert len(particles) == 100
    for particle in particles.values():
        assert float(particle["pt"]) == pytest.approx(2)
        assert -1 <= float(particle["eta"]) <= 0.5
        assert 0.49 < abs(float(particle["tip"])) < 1.01
    seen = defaultdict(set)
    for hit, truth in zip(rows(first), rows(tmp_path / "1" / "truth_hits.csv"), strict=True):
        assert (hit["event"], hit["hit_id"]) == (truth["event"], truth["hit_id"])
        if particle := particles.get((truth["event"], truth["particle"])):
            seen[truth["event"], truth["particle"]].add(hit["layer"])
            phi = float(particle["phi"])
            miss = float(hit["x"]) * math.sin(phi) - float(hit["y"]) * math.cos(phi)
            assert miss == pytest.approx(10 * float(particle["tip"]), abs=1)
    assert all(len(seen[key]) == int(particle["n_layers"]) for key, particle in particles.items())


@pytest.mark.parametrize("length", [0.6, 8])
def test_a_generated_detector_is_found_again(tmp_path, length):
    hits = generate(tmp_path, "cms-phase2", "--events", 2, "--pileup", 60, "--beamLength", length, "--noTruth")
    derived = derive(hits, tmp_path / "mine.toml", field=3.8)
    assert_same_layers(derived, "cms-phase2", lambda i, _: i, 1)
    assert derived["beam"]["length"] == pytest.approx(10 * length, rel=0.3)
    assert len(rows(generate(tmp_path / "again", tmp_path / "mine.toml", "--events", 1, "--pileup", 0))) > 500


def test_one_collision_does_not_set_the_beam(tmp_path):
    page = tmp_path / "mine.toml"
    derived = derive(generate(tmp_path, "odd", "--events", 1, "--pileup", 0), page, field=3)
    assert derived["beam"]["length"] == 55
    assert "too few collisions" in page.read_text()


def test_modules_are_grouped_into_layers(tmp_path):
    serial("--maxEvents", 2, "--csv", tmp_path)
    derived = derive(tmp_path / "hits.csv", tmp_path / "mine.toml", unit="cm", field=3.8)
    assert_same_layers(derived, "phase1", lambda i, _: i, 1)
    assert [layer["modules"][0] for layer in derived["layers"]] == [0, 96, 320, 672, *range(1184, 1856, 112)]


@pytest.mark.parametrize(
    ("data", "file", "volumes", "name"),
    [("trackml", "event000021000-hits.csv.gz", "7,8,9", "trackml"), ("colliderml", "hits.csv.gz", "16,17,18", "odd")],
)
def test_outside_detectors(tmp_path, data, file, volumes, name):
    derived = derive(shared_data(data) / file, tmp_path / "mine.toml", "--volumes", volumes)
    assert_same_layers(derived, name, lambda _, layer: (layer["volume"], layer["id"]), 1.5)
    assert 40 < derived["beam"]["length"] < 120


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("x,y,z\n1,2,3\n", [], "hits need a column module, or layer"),
        ("x,y,z,layer\n1,2,3,0\n", [], "too few hits"),
        ("x,y,z,layer\n1,2,3,0\n", ["--volumes", "1"], "--volumes needs the columns"),
        ("x,y,z,volume_id,layer_id\n1,2,3,8,2\n", ["--volumes", "7"], "no hit is in volume 7; the volumes are 8"),
        ("x,y,z,layer\n30,0,600,4\n0,170,600,4\n50,0,-600,4\n", [], "layer 4 lie on neither one cylinder nor one disc"),
        ("x [cm],y,z,layer\n1,2,3,0\n", [], "cm"),
        ("x,y,z,layer\n" + "".join(f"1,2,3,{i}\n" for i in range(129)), [], "more than the 128 layers"),
    ],
    ids=range(7),
)
def test_hits_that_show_no_detector_are_refused(tmp_path, text, arguments, message):
    (tmp_path / "hits.csv").write_text(text)
    command = [HITSTREAM, "detector", "--fromHits", "hits.csv", "--unit", "mm", "--field", 2, "--out", "mine.toml"]
    assert_refused(run(*command, *arguments, cwd=tmp_path), "hits.csv", message)
    assert [path.name for path in tmp_path.iterdir()] == ["hits.csv"]
