"""Track jets, and the filters on jets, tracks and vertices, against plain implementations."""

import numpy as np
import pytest
from result_files import read_tables, serial, settings

from places import shared_data

DEFAULTS = dict(minHits=4, minPt=1, saturation=100, maxAbsEta=2.5, maxDz=0.1, radius=0.4, minJetPt=5)
# The second has more tracks than fit in shared memory, and the third more than the room at first.
CUTS = [
    {},
    dict(minHits=3, minPt=0.7, saturation=3, maxAbsEta=2, maxDz=4, radius=1, minJetPt=0),
    dict(minHits=3, minPt=0.1, maxAbsEta=9, maxDz=99, radius=0.2, minJetPt=2),
]
JOBS = ["default", "best-physics", "general"]


def rows_of(table, event):
    return {name: column[table["event"] == event] for name, column in table.items()}


def wrapped(phi):
    return (phi + np.pi) % (2 * np.pi) - np.pi


def anti_kt(pt, eta, phi, radius):
    """From the definition, with all pairs at each step. Rows of pT, η, φ and tracks, by descending pT."""
    left, jets = np.array([pt, eta, phi, np.ones(len(pt))], float).T, []

    def distances(i):
        separations = (left[i, 1] - left[:, 1]) ** 2 + wrapped(left[i, 2] - left[:, 2]) ** 2
        separations[i] = radius**2
        return np.where(left[:, 3] > 0, separations / np.maximum(left[i, 0], left[:, 0]) ** 2, np.inf)

    matrix = np.array([distances(i) for i in range(len(left))])
    for _ in range(len(left)):
        i, j = np.unravel_index(np.argmin(matrix), matrix.shape)
        a, b = left[i].copy(), left[j].copy()
        left[j, 3], matrix[j, :], matrix[:, j] = 0, np.inf, np.inf
        if i == j:
            jets.append(a)
            continue
        share = b[0] / (a[0] + b[0])
        left[i] = a[0] + b[0], a[1] + share * (b[1] - a[1]), wrapped(a[2] + share * wrapped(b[2] - a[2])), a[3] + b[3]
        matrix[i, :] = matrix[:, i] = distances(i)
    return np.array(sorted(jets, key=lambda jet: -jet[0])).reshape(-1, 4)


@pytest.mark.parametrize(("job", "changes"), [(JOBS[0], cuts) for cuts in CUTS] + [(job, {}) for job in JOBS[1:]])
def test_jets_are_those_of_the_definition(tmp_path, job, changes):
    words = settings("jets.type=TrackJets", *(f"jets.{key}={value}" for key, value in changes.items()))
    serial("--config", job, "--maxEvents", 2, *words, "--output", "r.h5", "--keep", "jets,ht", cwd=tmp_path)
    tables, cuts = read_tables(tmp_path / "r.h5"), DEFAULTS | changes
    assert len(tables["jets"]["pt"]) > 1
    for event in (1, 2):
        tracks, vertices, jets, ht = (rows_of(tables[name], event) for name in ("tracks", "vertices", "jets", "ht"))
        used = (tracks["quality"] == 2) & (tracks["n_hits"] >= cuts["minHits"]) & (tracks["pt"] >= cuts["minPt"])
        used &= abs(tracks["eta"]) <= cuts["maxAbsEta"]
        pt, assigned = np.minimum(tracks["pt"], cuts["saturation"]), used & (tracks["vertex"] >= 0)
        primary = np.argmax(np.bincount(tracks["vertex"][assigned], pt[assigned] ** 2))
        used &= abs(tracks["zip"] - vertices["z"][primary]) <= cuts["maxDz"]
        expected = anti_kt(pt[used], tracks["eta"][used], tracks["phi"][used], cuts["radius"])
        expected = expected[expected[:, 0] >= cuts["minJetPt"]]
        found = np.array([jets[name] for name in ("pt", "eta", "phi", "n_tracks")]).T
        assert np.all(np.diff(jets["pt"]) <= 0)
        assert found[np.argsort(found[:, 1])] == pytest.approx(expected[np.argsort(expected[:, 1])], rel=1e-5, abs=1e-5)
        assert ht["ht"] == pytest.approx([expected[:, 0].sum()], rel=1e-5)


def test_a_mismeasured_forward_track_does_not_choose_the_vertex(tmp_path):
    hits = shared_data("trackml") / "event000021000-hits.csv.gz"
    job = ("--detector", "trackml", "--hits", hits, *settings("jets.type=TrackJets"))
    serial(*job, "--output", "r.h5", "--keep", "ht", cwd=tmp_path)
    assert read_tables(tmp_path / "r.h5")["ht"]["ht"][0] > 100


def test_an_event_without_a_vertex_has_no_jet_and_one_with_too_many_tracks_is_refused(tmp_path):
    job = ["--maxEvents", 1, *settings("jets.type=TrackJets"), "--csv", ".", "--keep", "jets,ht"]
    serial(*job, *settings("vertices.minPt=999"), cwd=tmp_path)
    assert (tmp_path / "jets.csv").read_text() == "event,jet,pt,eta,phi,n_tracks\n"
    assert (tmp_path / "ht.csv").read_text() == "event,ht\n1,0\n"
    assert "more than 2 tracks for jet finding" in serial(*job, *settings("jets.maxTracks=2"), cwd=tmp_path, status=2)


def counted(tables):
    """A type of filter, its parameter for the number, its cuts, its table, and which rows count."""
    tracks, vertices, jets = tables["tracks"], tables["vertices"], tables["jets"]
    loose = tracks["quality"] == 2
    cuts = {"minHits=4": tracks["n_hits"] >= 4, "minPt=2": tracks["pt"] >= 2, "maxChi2=1": tracks["chi2"] <= 1}
    cuts |= {"maxAbsEta=1": abs(tracks["eta"]) <= 1, "minAbsTip=0.03125": abs(tracks["tip"]) >= 0.03125}
    for cut, counts in cuts.items():
        yield "TrackFilter", "minTracks", cut, tracks, loose & counts
    yield "VertexFilter", "minVertices", "minTracks=9", vertices, vertices["ndof"] >= 8
    yield "VertexFilter", "minVertices", "minSumPt2=10", vertices, vertices["sum_pt2"] >= 10
    yield "JetFilter", "minJets", "minPt=2", jets, jets["pt"] >= 2
    yield "JetFilter", "minJets", "maxAbsEta=1", jets, abs(jets["eta"]) <= 1
    yield "JetFilter", "minJets", "minTracks=2", jets, jets["n_tracks"] >= 2


@pytest.mark.parametrize("job", JOBS)
def test_each_filter_turns_at_the_exact_count(tmp_path, job):
    common = ["--config", job, "--maxEvents", 1, *settings("jets.type=TrackJets", "jets.minJetPt=0", "jets.maxDz=1")]
    serial(*common, "--output", "all.h5", "--keep", "jets,ht", cwd=tmp_path)
    tables = read_tables(tmp_path / "all.h5")
    ht = tables["ht"]["ht"][0]
    filters = [["type=HtFilter", f"minHt={float(least)}"] for least in (ht, np.nextafter(ht, np.float32(np.inf)))]
    for kind, least, cut, table, counts in counted(tables):
        assert 0 < counts.sum() < len(table["event"])
        filters += [[f"type={kind}", cut, f"{least}={counts.sum() + more}"] for more in (0, 1)]
    words = [f"f{i}.{key}" for i, keys in enumerate(filters) for key in keys]
    words += [f"job.paths.P{i}.filters=f{i}" for i in range(len(filters))]
    serial(*common, *settings(*words), "--csv", ".", cwd=tmp_path)
    assert (tmp_path / "decisions.csv").read_text().splitlines()[1] == "1" + ",1,0" * (len(filters) // 2)
