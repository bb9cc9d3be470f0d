"""The general job on a detector that is not perfect: dead parts, a beam that has moved, and faults of the raw data."""

import json
import shutil
import struct

import pytest

from places import run
from programs import HITSTREAM, SERIAL, assert_refused, pack_events, patch, read_events, rows, serial, succeed

GENERAL = ("--config", "general")
BARREL = ["0-95", "96-319", "320-671", "672-1183"]
WARNING = "the beam is not where the beam spot says"
BEAM = ("x", "y", "z", "length", "widthX", "widthY", "slopeX", "slopeY")


def generate(out, *arguments, events=4, pileup=8):
    succeed(HITSTREAM, "generate", "--out", out, "--events", events, "--pileup", pileup, *arguments)
    return out


def raw_data(out, *arguments, **options):
    return generate(out, "--noExpected", *arguments, **options)


def share_found(data, out, *arguments):
    """What the general job printed, and the share of the collisions that have a vertex within 0.3 mm."""
    printed = serial(*GENERAL, "--data", data, "--csv", out, *arguments)
    vertices = rows(out / "vertices.csv")
    found = [
        any(
            vertex["event"] == true["event"] and abs(float(vertex["z"]) - float(true["z"])) < 0.03
            for vertex in vertices
        )
        for true in rows(data / "truth_vertices.csv")
    ]
    return printed, sum(found) / len(found)


def beam_in(path):
    return dict(zip(BEAM, struct.unpack("<8f12x", path.read_bytes()), strict=True))


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """A data directory, with the results of the general job in results/, and the share of collisions in those."""
    data = raw_data(tmp_path_factory.mktemp("sound"))
    printed, share = share_found(data, data / "results")
    assert "Warning" not in printed
    assert share > 0.6
    return data, share


@pytest.mark.parametrize("modules", BARREL)
def test_vertices_survive_a_dead_barrel_layer(sound, tmp_path, modules):
    data, usual = sound
    dead = ("--set", f"cabling.deadModules={modules}")
    assert share_found(data, tmp_path, *dead)[1] > 0.7 * usual
    first, last = map(int, modules.split("-"))
    assert not any(first <= int(hit["module"]) <= last for hit in rows(tmp_path / "hits.csv"))

    from_hits = (*GENERAL, "--data", data, "--hits", tmp_path / "hits.csv")
    serial(*from_hits, *dead, "--csv", tmp_path / "told")
    assert (tmp_path / "told/tracks.csv").read_bytes() == (tmp_path / "tracks.csv").read_bytes()
    serial(*from_hits, "--csv", tmp_path / "untold")
    assert len(rows(tmp_path / "untold/tracks.csv")) < len(rows(tmp_path / "tracks.csv"))


def test_stuck_links_are_dead_in_their_event_alone(sound, tmp_path):
    data = sound[0]
    channels = 57600
    cabling = struct.unpack_from(f"<{6 * channels}I", (data / "cablingMap.bin").read_bytes())
    layer1 = {(cabling[i], cabling[channels + i]) for i in range(channels) if cabling[5 * channels + i] < 96}

    def stuck(fed, fragment):
        words = [word for (word,) in struct.iter_unpack("<I", fragment[8:-8]) if (fed, word >> 26) not in layer1]
        words += [link << 26 | 25 << 21 for link in range(1, 49) if (fed, link) in layer1]
        words += [0] * (len(words) % 2)
        return fed, fragment[:8] + struct.pack(f"<{len(words)}IQ", *words, 0xA << 60 | len(words) // 2 + 2 << 32)

    events = read_events(data, 2)
    (tmp_path / "raw.bin").write_bytes(pack_events([[stuck(*fragment) for fragment in events[0]], events[1]]))
    printed = serial(*GENERAL, "--data", data, "--input", tmp_path / "raw.bin", "--csv", tmp_path / "stuck")
    assert f"{len(layer1)} of type 25" in printed
    serial(*GENERAL, "--data", data, "--maxEvents", 1, "--set", "cabling.deadModules=0-95", "--csv", tmp_path / "dead")
    second = [track for track in rows(data / "results/tracks.csv") if track["event"] == "2"]
    assert rows(tmp_path / "stuck/tracks.csv") == rows(tmp_path / "dead/tracks.csv") + second


@pytest.mark.parametrize(("modules", "cause"), [("1856", "the last is 1855"), ("7 96", "a list like"), ("9-3", "9-3")])
def test_a_wrong_list_of_dead_modules_is_refused(modules, cause):
    assert_refused(run(SERIAL, "--set", f"cabling.deadModules={modules}"), "deadModules", cause)


def test_the_general_job_has_the_rules_for_raw_data(sound, tmp_path):
    data = sound[0]
    event = read_events(data, 1)[0]
    fed, fragment = max(event, key=lambda pair: len(pair[1]))
    added = fragment[8:-8] + struct.pack("<2I", 26 << 21, 27 << 21)
    changed = bytearray(fragment[:-8] + added + struct.pack("<Q", 0xA << 60 | (len(fragment) + len(added)) // 8 << 32))
    changed[4] ^= 8
    (tmp_path / "raw.bin").write_bytes(pack_events([[*event, (fed, bytes(changed))]]))
    serial(*GENERAL, "--data", data, "--input", tmp_path / "raw.bin", "--csv", tmp_path, "--json", tmp_path / "s.json")
    assert json.loads((tmp_path / "s.json").read_text())["modules"]["errors"] == {"type31": 1, "total": 1}
    assert rows(tmp_path / "hits.csv") == [hit for hit in rows(data / "results/hits.csv") if hit["event"] == "1"]


def test_a_moved_and_tilted_beam_is_fitted_and_the_vertices_come_back(tmp_path):
    data = raw_data(tmp_path / "data", "--beamShift", "0.2,-0.1,0", "--beamTilt", "0.002,-0.001", events=12)
    spot = tmp_path / "spot.bin"
    printed = serial(
        *GENERAL, "--data", data, "--writeBeamSpot", spot, "--csv", tmp_path, "--json", tmp_path / "s.json"
    )
    assert WARNING in printed
    beam, fit = beam_in(spot), json.loads((tmp_path / "s.json").read_text())["modules"]["beam"]
    truth = {"x": 0.2 + 0.002 * beam["z"], "y": -0.1 - 0.001 * beam["z"], "slopeX": 0.002, "slopeY": -0.001}
    for name, value in (truth | {"z": 0, "length": 4}).items():
        assert beam[name] == pytest.approx(fit[name])
        assert abs(beam[name] - value) < 4 * fit[f"{name}Error"], name
    assert fit["xError"] < 0.001
    assert fit["slopeXError"] < 0.0003

    # Vertices count from the beam spot, and the truth from the old one.
    patch(spot, 0, "<f", beam["x"] - beam["slopeX"] * beam["z"])
    patch(spot, 4, "<f", beam["y"] - beam["slopeY"] * beam["z"])
    patch(spot, 8, "<f", 0)
    for source in ([], ["--hits", tmp_path / "hits.csv"]):
        printed, share = share_found(data, tmp_path / "again", *source, "--set", f"beamSpot.file={spot}")
        assert WARNING not in printed
        assert share > 0.6


def test_a_beam_that_moves_about_its_place_is_noticed(tmp_path):
    left, right = (raw_data(tmp_path / x, f"--beamShift={x},0,0", pileup=15) for x in ("-0.05", "0.05"))
    assert "the beam moves" in serial(*GENERAL, "--data", left, "--input", left / "raw.bin", right / "raw.bin")
    assert "beam" not in serial(*GENERAL, "--data", raw_data(tmp_path / "still", pileup=15))


def test_the_beam_is_fitted_from_the_events_that_a_trigger_rejects_too(sound, tmp_path):
    menu = ["--set=busy.type=VertexFilter", "--set=busy.minVertices=1000", '--set=job.paths.Busy.filters=["busy"]']
    for name, flags in (("all.bin", []), ("none.bin", menu)):
        serial("--data", sound[0], "--writeBeamSpot", name, *flags, cwd=tmp_path)
    assert (tmp_path / "all.bin").read_bytes() == (tmp_path / "none.bin").read_bytes()


def test_a_beam_beyond_the_reach_of_the_finder_is_noticed(tmp_path):
    data = raw_data(tmp_path / "data", "--beamShift", "0.8,0,0", events=8)
    assert "beam spot" in serial(*GENERAL, "--data", data)


def test_an_alignment_of_hits_is_said_to_move_none(sound, tmp_path):
    (tmp_path / "a.csv").write_text("layer,dx\n0,0.01\n")
    hits = ("--data", sound[0], "--hits", sound[0] / "results/hits.csv", "--maxEvents", 1)
    assert "moves no hit" in serial(*GENERAL, *hits, "--set", f"geometry.alignment={tmp_path / 'a.csv'}")


def test_the_fit_does_not_depend_on_threads_or_ranges(sound, tmp_path):
    ways = [[], ["--numberOfThreads", 2, "--numberOfStreams", 3], ["--resume", "--rangeEvents", 1]]
    for i, flags in enumerate(ways):
        serial(*GENERAL, "--data", sound[0], "--writeBeamSpot", f"{i}.bin", *flags, cwd=tmp_path)
    assert len({(tmp_path / f"{i}.bin").read_bytes() for i in range(len(ways))}) == 1


def test_the_beam_of_another_detector_is_fitted(tmp_path):
    generate(tmp_path, "--detector", "odd", "--beamShift", "0,0.05,0")
    job = ("--detector", "odd", "--hits", tmp_path / "hits.csv")
    assert WARNING in serial(*job, "--writeBeamSpot", tmp_path / "spot.bin")
    assert beam_in(tmp_path / "spot.bin")["y"] == pytest.approx(0.05, abs=0.002)
    assert WARNING not in serial(*job, "--set", f"beamSpot.file={tmp_path / 'spot.bin'}")


def test_no_tracks_give_no_beam_spot_and_a_wild_one_is_refused(sound, tmp_path):
    spot = tmp_path / "spot.bin"
    job = (SERIAL, *GENERAL, "--data", sound[0])
    result = run(*job, "--set", "cabling.deadModules=0-1855", "--writeBeamSpot", spot)
    assert (result.returncode, "is not written" in result.stdout, spot.exists()) == (1, True, False)
    shutil.copy(sound[0] / "beamspot.bin", spot)
    patch(spot, 24, "<f", float("nan"))
    assert_refused(run(*job, "--set", f"beamSpot.file={spot}"), spot, "slope is nan")


def test_a_fitted_beam_spot_replaces_only_a_beam_spot(sound, tmp_path):
    spot, note = tmp_path / "spot.bin", tmp_path / "note.txt"
    shutil.copy(sound[0] / "beamspot.bin", spot)
    note.write_text("mine")
    job = (*GENERAL, "--data", sound[0], "--writeBeamSpot")
    assert_refused(run(SERIAL, *job, note), note, "holds no beam spot")
    assert note.read_text() == "mine"
    serial(*job, spot)
    assert spot.read_bytes() != (sound[0] / "beamspot.bin").read_bytes()


def test_the_standard_finder_follows_its_field(tmp_path):
    data = raw_data(
        tmp_path / "data", "--gun", "--particles", 50, "--pt", "0.6:0.7", "--eta", "-1:1", "--field", 1.9, pileup=0
    )

    def loose(*flags):
        printed = serial("--data", data, "--set", "tracks.field=0.00571", *flags, "--csv", tmp_path)
        return printed, [float(track["pt"]) for track in rows(tmp_path / "tracks.csv") if track["quality"] == "2"]

    printed, found = loose()
    assert "Warning" not in printed
    assert len(found) > 170
    assert sum(found) / len(found) == pytest.approx(0.65, abs=0.03)
    # With the radius that 1 GeV has in 3.8 T, these would pass.
    assert len(loose("--set", "tracks.doubletMinPt=1")[1]) < 20
    assert "tracks.doubletMinPt: the fixed windows" in loose("--set", "tracks.doubletMinPt=0.1")[0]
    assert_refused(run(SERIAL, "--set", "tracks.field=3.8"), "GeV/cm")
