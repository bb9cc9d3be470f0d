"""hs.match, on an event whose labels are known, on generated ones and on TrackML's."""

import ast
import random
import sys

import numpy as np
import pytest

import hitstream as hs
from known_event import TRACKS, write_result, write_truth
from places import ROOT, run, shared_data
from programs import HITSTREAM, serial, succeed


def edit(path, change):
    header, *rows = path.read_text().splitlines(keepends=True)
    path.write_text(header + "".join(change(rows)))


def test_labels_of_a_known_event(tmp_path):
    found = hs.match(write_result(tmp_path / "a.h5", write_truth(tmp_path)))
    # The first row is a duplicate ntuplet, which is not judged.
    assert found.tracks["judged"].tolist() == [False] + [True] * len(TRACKS)
    assert found.tracks["particle"].tolist() == [-1, 0, 1, 2, 5, 6, 7, 9, 0, -1, -1]
    assert np.flatnonzero(found.tracks["fake"]).tolist() == [9, 10]
    assert np.flatnonzero(found.tracks["duplicate"]).tolist() == [8]
    assert np.array_equal(found.hits["particle"], np.arange(50) // 5)
    assert np.flatnonzero(~found.particles["found"]).tolist() == [3, 4, 8]
    assert found.vertices["collision_row"].tolist() == [0, -1, -1]
    assert found.efficiency == 5 / 7
    curve = found.curves["Fake rate against η"]
    assert (curve["passed"].sum(), curve["total"].sum()) == (2, 10)


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_the_truth_does_not_matter(tmp_path, seed):
    path = write_result(tmp_path / "a.h5", write_truth(tmp_path))
    expected = hs.match(path)
    for table in tmp_path.glob("truth_*.csv"):
        edit(table, lambda rows: random.Random(seed).sample(rows, len(rows)))
    found = hs.match(path)
    assert found.figures == pytest.approx(expected.figures, nan_ok=True)
    assert np.array_equal(found.tracks["particle"], expected.tracks["particle"])


def test_a_looper_may_cross_one_place_twice(tmp_path):
    path = write_result(tmp_path / "a.h5", write_truth(tmp_path))
    expected = hs.match(path).figures
    edit(tmp_path / "truth_crossings.csv", lambda rows: rows[:3] + rows[2:])
    assert hs.match(path).figures == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("table", "change", "cause"),
    [
        ("particles", lambda rows: rows[:-1], "event 1 has no particle 9"),
        ("particles", lambda rows: rows[1:], "event 1 has no particle 0"),
        ("particles", lambda rows: rows + rows[3:4], "event 1, particle 3 is doubled"),
        ("particles", lambda rows: [rows[0].replace(",2,", ",nan,"), *rows[1:]], "pt is nan"),
        ("vertices", lambda rows: rows[:1], "event 1 has no vertex 1"),
        ("vertices", lambda rows: [], "no truth for event 1"),
        ("crossings", lambda rows: [*rows[:-1], rows[-1][:-1]], "cut short"),
        ("crossings", lambda rows: rows + rows, "doubled"),
        ("crossings", lambda rows: [*rows, "1,0,0,oops,0\n"], "crossings.csv: .*oops"),
    ],
)
def test_bad_truth_is_refused(tmp_path, table, change, cause):
    path = write_result(tmp_path / "a.h5", write_truth(tmp_path))
    edit(tmp_path / f"truth_{table}.csv", change)
    with pytest.raises(hs.InputError, match=cause):
        hs.match(path)


@pytest.mark.parametrize("seed", range(2))
def test_damaged_truth_is_matched_or_refused_and_nothing_else(tmp_path, seed):
    result, dice = hs.open(write_result(tmp_path / "a.h5", write_truth(tmp_path))), random.Random(seed)
    refused = 0
    for _ in range(100):
        path = dice.choice(sorted(write_truth(tmp_path).glob("truth_*.csv")))
        text = bytearray(path.read_bytes())
        at = dice.randrange(len(text))
        text[at : at + dice.choice([0, 1, 9])] = dice.choice([b"", b",", b"\n", b'"', b"-", b"\0", b"\xff", b"9" * 18])
        path.write_bytes(text)
        try:
            assert len(hs.match(result).tracks["fake"]) == len(TRACKS) + 1
        except hs.InputError:
            refused += 1
    assert 30 < refused < 100


def test_generated_hits_are_matched_by_their_ids(tmp_path):
    succeed(HITSTREAM, "generate", "--out", tmp_path, "--detector", "trackml", "--events", 3, "--pileup", 5)
    serial("--detector", "trackml", "--hits", tmp_path / "hits.csv", "--output", tmp_path / "a.h5", "--keep", "hits")
    result = hs.open(tmp_path / "a.h5")
    found = hs.match(result)
    assert found.efficiency > 0.9
    owners = {(e, h): p for e, h, p in np.loadtxt(tmp_path / "truth_hits.csv", int, None, ",", None, 1, (0, 1, 2))}
    for name in ("hits", "track_hits"):
        expected = [owners[key] for key in zip(result[name]["event"], result[name]["hit_id"], strict=True)]
        judged = np.repeat(found.tracks["judged"], result.tracks["n_hits"]) if name == "track_hits" else True
        assert np.array_equal(getattr(found, name)["particle"], np.where(judged, expected, -1))
    edit(tmp_path / "truth_hits.csv", lambda rows: rows[:-200])
    with pytest.raises(hs.InputError, match="cut"):
        hs.match(result)


def test_truth_that_is_no_path_is_refused(tmp_path):
    with pytest.raises(hs.InputError, match="path of a directory, not a dict"):
        hs.match(write_result(tmp_path / "a.h5", write_truth(tmp_path)), {"pt": [1.0]})


def test_the_widths_of_clusters_give_more_tracks_and_fewer_fakes_at_pileup_200(tmp_path):
    succeed(HITSTREAM, "generate", "--out", tmp_path, "--events", 3, "--pileup", 200, "--seed", 9, "--noExpected")
    page = (ROOT / "detectors/phase1.toml").read_text()
    (tmp_path / "blind.toml").write_text(page.replace(", widthInPixels = 2", ""))
    job = ("--config", "general", "--data", tmp_path, "--keep", "hits")
    serial(*job, "--output", tmp_path / "a.h5")
    serial(*job, "--output", tmp_path / "blind.h5", "--set", f"detector.name={tmp_path / 'blind.toml'}")
    found, blind = hs.match(tmp_path / "a.h5"), hs.match(tmp_path / "blind.h5")
    assert found.efficiency > max(0.92, blind.efficiency)
    assert found.fake_rate < min(0.065, blind.fake_rate)


def test_the_score_of_trackml_is_that_of_its_own_script(tmp_path):
    data = shared_data("trackml")
    hits = data / "event000021000-hits.csv.gz"
    serial("--detector", "trackml", "--hits", hits, "--output", tmp_path / "a.h5", "--keep", "hits", "--csv", tmp_path)
    script = data.parents[1] / "tools/score_trackml.py"
    if not script.is_file():
        pytest.skip(f"there is no {script}")
    printed = run(sys.executable, script, data / "event000021000", tmp_path / "track_hits.csv").stdout
    assert hs.match(tmp_path / "a.h5").score == pytest.approx(ast.literal_eval(printed)["score"], abs=1e-4)
