"""The shipped jobs that start from the general one."""

import math

import pytest

from programs import HITSTREAM, rows, serial, succeed


def share_found(data, out, config):
    """Of the gun's particles, those that have a track in their direction and at their distance from the beam."""
    serial("--config", config, "--data", data, "--csv", out)
    cells = {}
    for track in rows(out / "tracks.csv"):
        cells.setdefault(round(float(track["eta"]) * 10), []).append(track)
    found = [
        any(
            abs(float(track["eta"]) - float(particle["eta"])) < 0.02
            and abs(math.remainder(float(track["phi"]) - float(particle["phi"]), math.tau)) < 0.03
            and abs(float(track["tip"]) - float(particle["tip"])) < 0.1
            for step in (-1, 0, 1)
            for track in cells.get(round(float(particle["eta"]) * 10) + step, [])
        )
        for particle in rows(data / "truth_particles.csv")
    ]
    return sum(found) / len(found)


@pytest.mark.parametrize(
    ("preset", "gun"), [("displaced", "--particles 150 --tip 1:2"), ("heavy-ion", "--particles 1000 --pt 0.2:0.25")]
)
def test_a_preset_finds_what_the_general_job_does_not_seek(tmp_path, preset, gun):
    data = tmp_path / "data"
    succeed(HITSTREAM, "generate", "--out", data, "--events", 1, "--noExpected", "--gun", "--eta=-2:2", *gun.split())
    assert share_found(data, tmp_path / "preset", preset) > 0.8
    assert share_found(data, tmp_path / "general", "general") < 0.2


def test_a_preset_is_the_same_after_the_general_job():
    alone = serial("--config", "displaced", "--dumpConfig")
    assert "GeneralTrackFinder" in alone
    assert serial("--config", "general", "--config", "displaced", "--dumpConfig") == alone
    assert "trackml" in serial("--config", "displaced", "--detector", "trackml", "--hits", "h.csv", "--dumpConfig")
