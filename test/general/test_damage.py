"""Long clusters that radiation has broken or shortened."""

import csv

import pytest

from programs import HITSTREAM, rows, serial, succeed

PIXEL = 0.015
UNITS_PER_PIXEL = 8


def piece(hit, begin, end):
    """The hit of this part of a cluster's length."""
    size = int(hit["size_y"])
    shift = (begin + end - 1) / 2 * size / UNITS_PER_PIXEL * PIXEL
    return {**hit, "z": float(hit["z"]) + shift, "size_y": int(size * (end - begin))}


def is_long(hit):
    return int(hit["module"]) < 96 and int(hit["size_y"]) >= 5 * UNITS_PER_PIXEL


def tracks_from_layer1(data, out, hits):
    out.mkdir()
    with (out / "in.csv").open("w") as file:
        writer = csv.DictWriter(file, ["event", "module", "x", "y", "z", "size_x", "size_y"], extrasaction="ignore")
        writer.writeheader()
        writer.writerows(hits)
    serial("--config", "general", "--data", data, "--hits", out / "in.csv", "--csv", out)
    inner = {(hit["event"], hit["hit"]) for hit in rows(out / "hits.csv") if int(hit["module"]) < 96}
    return sum((track["event"], track["hit0"]) in inner for track in rows(out / "tracks.csv"))


@pytest.mark.parametrize("parts", [[(0, 0.4), (0.6, 1)], [(0, 0.6)]], ids=["broken", "shortened"])
def test_damaged_clusters_stay_on_their_tracks(tmp_path, parts):
    data = tmp_path / "data"
    gun = ("--gun", "--particles", 30, "--eta", "1.7:2.2")
    succeed(HITSTREAM, "generate", "--out", data, "--events", 5, "--noExpected", *gun)
    serial("--config", "general", "--data", data, "--csv", tmp_path / "raw")
    hits = rows(tmp_path / "raw/hits.csv")
    assert sum(map(is_long, hits)) > 80
    damaged = [hit for hit in hits if not is_long(hit)]
    damaged += [piece(hit, *part) for hit in hits if is_long(hit) for part in parts]
    intact = tracks_from_layer1(data, tmp_path / "intact", hits)
    assert intact > 120
    assert tracks_from_layer1(data, tmp_path / "damaged", damaged) >= 0.95 * intact
