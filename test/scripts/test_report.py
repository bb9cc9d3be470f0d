"""report.py, on a small event whose answers are worked out by hand, and on generated ones."""

import json
import math
import sys
from html.parser import HTMLParser

import h5py
import numpy as np
import pytest

from hitstream.reporting import display, matching
from hitstream.reporting.detector import detector_of
from hitstream.reporting.figures import Sample, figures_of, width
from hitstream.reporting.tables import RESULT_COLUMNS, ReportError, read_result
from hitstream.reporting.truth import read_truth
from places import SCRIPTS, run
from programs import SAMPLE, serial

# Collision, primary, pT and η. Particle p crosses modules 10 p to 10 p + 4, at the centre.
PARTICLES = [(0, 1, 2, 0)] * 5 + [(1, 1, 2, 1.5)] * 2 + [(0, 1, 2, 2.7), (0, 1, 0.6, 0), (0, 0, 2, 0)]
COLLISIONS = [1.0, 1.02, 5.0]
# The particle of each hit, and the vertex.
TRACKS = [
    ([0, 0, 0, 0], 0),
    ([1, 1, 1, 9], 0),  # three of four hits suffice
    ([2, 2, 2, 2, 2], 0),
    ([5, 5, 5, 5], 0),  # collision 1 is merged into that vertex
    ([6, 6, 6, 6], 0),
    ([7, 7, 7, 7], 1),  # split from collision 0
    ([9, 9, 9, 9], 1),
    ([0, 0, 0], -1),  # a duplicate
    ([3, 3, 4], 2),  # fakes
    ([4, 4, 4, 8, 8], 2),
]
VERTICES = [dict(z=1.003, ndof=4, sum_pt2=20), dict(z=0.95, ndof=1, sum_pt2=8), dict(z=5.0, ndof=1, sum_pt2=8)]
HOSTILE = "<img src=x onerror=alert(1)> & $x^$ 'q\""


def write_truth(folder, x=0):
    folder.mkdir(exist_ok=True)
    tables = dict(
        vertices=[dict(vertex=v, z=z, signal=int(v == 0)) for v, z in enumerate(COLLISIONS)],
        particles=[
            dict(particle=p, vertex=v, signal=int(v == 0), primary=primary, pt=pt, eta=eta)
            | dict(charge=1, phi=0, tip=0, zip=COLLISIONS[v])
            for p, (v, primary, pt, eta) in enumerate(PARTICLES)
        ],
        crossings=[dict(particle=p, module=10 * p + k, x_local=x, y_local=0) for p in range(10) for k in range(5)],
    )
    for name, rows in tables.items():
        lines = [["event", *rows[0]], *([1, *row.values()] for row in rows)]
        (folder / f"truth_{name}.csv").write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    return folder


def write_result(path, data="", passes=1, keep_hits=True, empty=False, **attributes):
    hits = [dict(module=10 * p + k, x=3 + 3 * k, size_x=8, size_y=16) for p in range(10) for k in range(5)]
    tracks = [
        dict(quality=2, n_hits=len(owners), vertex=vertex, pt=2, charge=1, zip=1)
        | {f"hit{k}": 5 * owners[k] + k if k < len(owners) else -1 for k in range(6)}
        | {name: 1 for name in RESULT_COLUMNS["tracks"] if name.endswith("_var")}
        for owners, vertex in TRACKS
    ]
    tracks.insert(0, tracks[-1] | dict(quality=1))
    tables = dict(tracks=tracks, vertices=VERTICES, hits=hits)
    if empty:
        tables = {name: [] for name in tables}
    counts = {name: len(rows) for name, rows in tables.items()}
    tables["events"] = [counts | dict(clusters=counts["hits"], good_tracks=0 if empty else len(TRACKS))]
    if not keep_hits:
        del tables["hits"]
    with h5py.File(path, "w") as file:
        file.attrs.update(dict(format="hitstream-results", format_version=1, data=str(data), input_events=1))
        file.attrs.update(attributes)
        for name, rows in tables.items():
            for column in RESULT_COLUMNS[name]:
                values = [e if column == "event" else row.get(column, 0) for e in range(1, passes + 1) for row in rows]
                file[f"{name}/{column}"] = np.array(values, None if values else np.int64)
    return path


def values_of(path, truth):
    result = read_result(path, None)
    matches = matching.match(result, read_truth(truth, result.events["event"]))
    return {f.key: f.value for group in figures_of(Sample("", result, matches, [])).values() for f in group}


def report(*arguments, cwd):
    return run(sys.executable, SCRIPTS / "report.py", *arguments, cwd=cwd)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), [], []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.texts.append(data)


@pytest.mark.parametrize("passes", [1, 3])
def test_figures_of_a_known_event(tmp_path, passes):
    found = values_of(write_result(tmp_path / "a.h5", passes=passes), write_truth(tmp_path))
    expected = dict(events=1, signal_efficiency=3 / 5, efficiency=5 / 7, central_efficiency=3 / 5, soft_efficiency=0)
    expected |= dict(fake_rate=0.2, triplet_fake_rate=0.5, long_fake_rate=1 / 8, duplicate_rate=0.1)
    expected |= dict(true_vertices=1, vertex_efficiency=1 / 3, merged_rate=1 / 3, primary_vertex_efficiency=1)
    expected |= dict(false_vertex_rate=2 / 3, split_rate=1 / 3)
    assert {key: found[key] for key in expected} == pytest.approx(expected)


def test_a_hit_reaches_one_pixel_beyond_its_cluster(tmp_path):
    path = write_result(tmp_path / "a.h5")
    assert values_of(path, write_truth(tmp_path, x=0.0149))["fake_rate"] == 0.2
    with pytest.raises(ReportError, match="the truth is of other events"):
        values_of(path, write_truth(tmp_path, x=0.0151))


def test_join_gives_all_equal_pairs():
    random = np.random.default_rng(1)
    for size in range(30):
        keys, others = random.integers(8, size=size), np.sort(random.integers(8, size=29 - size))
        assert np.array_equal(matching.join(keys, others), np.nonzero(keys[:, None] == others))


def test_width_is_that_of_a_gaussian_core():
    values = np.append(np.random.default_rng(1).normal(5, 2, 20_000), [1e9] * 20)
    assert width(values) == pytest.approx(2, rel=0.03)
    assert math.isnan(width(values[:5]))


def test_page_is_self_contained_and_keeps_names_as_text(tmp_path):
    first = write_result(tmp_path / f"{HOSTILE}.h5", write_truth(tmp_path / "truth"), job="</pre><script>")
    no_hits = write_result(tmp_path / "no hits.h5", tmp_path / "truth", passes=2, keep_hits=False)
    empty = write_result(tmp_path / "empty.h5", tmp_path / "truth", empty=True)
    result = report(first, no_hits, empty, "--json", "figures.json", cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, "")

    page = Page(tmp_path / "report.html")
    assert "script" not in page.tags
    assert {HOSTILE, "</pre><script>", "Fake rate against η", "Pull of zip", "Merged collisions"} <= set(page.texts)
    assert "onerror" not in dict(page.attributes)
    links = [value for name, value in page.attributes if name in ("src", "href")]
    assert len(links) > 40
    assert all(link.startswith(("data:image/", "#")) for link in links)
    for note in ("write it with --keep hits", "1 events that repeat earlier ones"):
        assert note in result.stdout
        assert note in "".join(page.texts)

    figures = json.loads((tmp_path / "figures.json").read_text())
    assert figures[HOSTILE]["fake_rate"] == 0.2
    assert "fake_rate" not in figures["no hits"]
    assert (figures["empty"]["fake_rate"], figures["empty"]["efficiency"]) == (None, 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.h5"], "absent.h5: there is no such file"),
        (["a.h5", "--event", 2], "a.h5: event 2 is not among"),
        (["a.h5", "--labels", "x,y"], "--labels must give 1 different names"),
        (["a.h5", "--output", "a.h5"], "would be replaced"),
        (["a.h5", "--truth", "nowhere"], "truth_vertices.csv: No such file"),
    ],
)
def test_bad_arguments_are_refused(tmp_path, arguments, message):
    write_result(tmp_path / "a.h5")
    result = report(*arguments, cwd=tmp_path)
    assert (result.returncode, result.stderr) == (1, "")
    assert message in result.stdout
    assert not (tmp_path / "report.html").exists()


def test_bad_files_are_refused(tmp_path):
    path = tmp_path / "a.h5"
    for attributes, message in [(dict(format_version=2), "has version 2"), (dict(format="x"), "does not hold")]:
        with pytest.raises(ReportError, match=message):
            read_result(write_result(path, **attributes), None)
    path.write_bytes(write_result(path).read_bytes()[:3000])
    with pytest.raises(ReportError, match="not a whole result file"):
        read_result(path, None)

    with pytest.raises(ReportError, match="no truth for event 2"):
        read_truth(write_truth(tmp_path), np.array([1, 2]))
    crossings = tmp_path / "truth_crossings.csv"
    whole = crossings.read_text()
    for row, message in [("1,10,0,0,0", "event 1 has no particle 10"), ("1,0,0,oops,0", "crossings.csv: .*oops")]:
        crossings.write_text(whole + row)
        with pytest.raises(ReportError, match=message):
            read_truth(tmp_path, np.array([1]))


def test_generated_events_make_sense(tmp_path):
    path = tmp_path / "a.h5"
    serial("--data", SAMPLE, "--events", "2-7", "--output", path, "--keep", "hits")
    found = values_of(path, SAMPLE)
    assert found["central_efficiency"] == pytest.approx(0.9, abs=0.05)
    pulls = [found[f"{name}_pull"] for name in ("inv_pt", "phi", "cot_theta", "tip", "zip")]
    assert pulls == pytest.approx([1] * 5, abs=0.2)

    # The drawn helices end on their last hits.
    result = read_result(path, 1)
    tracks, hits = result.tracks, result.hits
    detector = detector_of(result)
    ends = np.array(display.helices(tracks, detector, display.path_lengths(result, detector)))[:, :, -1]
    last = [tracks[f"hit{count - 1}"][i] for i, count in enumerate(tracks["n_hits"])]
    assert np.median(np.linalg.norm(ends - [hits[axis][last] for axis in "xyz"], axis=0)) < 0.1


def test_events_from_a_table_of_hits_keep_their_numbers(tmp_path):
    serial("--maxEvents", 1, "--csv", tmp_path)
    header, hit = (tmp_path / "hits.csv").read_text().splitlines()[:2]
    rows = [f"{event},{hit.partition(',')[2]}" for event in (0, 3, 9)]
    (tmp_path / "given.csv").write_text("\n".join([header, *rows]))
    serial("--hits", tmp_path / "given.csv", "--maxEvents", 5, "--output", tmp_path / "a.h5")
    result = read_result(tmp_path / "a.h5", None)
    assert result.events["event"].tolist() == [0, 3, 9]
    assert result.notes == ["Left out: 2 events that repeat earlier ones."]
    assert report("a.h5", "--event", 0, cwd=tmp_path).returncode == 0
    assert "a, event 0:" in (tmp_path / "report.html").read_text()
