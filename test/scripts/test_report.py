"""report.py, on a small event whose answers are worked out by hand, and on generated ones."""

import json
import math
import sys
import tracemalloc
from html.parser import HTMLParser

import h5py
import numpy as np
import pytest

import hitstream as hs
from hitstream.labels import reader_of
from hitstream.reporting import helices, matching, tables
from hitstream.reporting.detector import detector_of
from hitstream.reporting.report import summarise
from hitstream.reporting.sources import truth_in
from hitstream.reporting.tables import ReportError
from hitstream.reporting.tallies import MOST_VALUES, Spread
from known_event import HOSTILE, write_result, write_truth
from places import SCRIPTS, run
from programs import SAMPLE, serial


def values_of(path, truth):
    return hs.match(path, truth).figures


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
    assert Spread.of(values).value == pytest.approx(2, rel=0.03)
    assert math.isnan(Spread.of(values[:5]).value)


@pytest.mark.parametrize("seed", range(3))
def test_a_width_summed_in_parts_is_that_of_the_whole(seed):
    values = np.random.default_rng(seed).standard_t(3, 300_000)
    parts = sum(map(Spread.of, np.array_split(values, 500)), Spread.of(values[:0]))
    assert len(parts.values) <= MOST_VALUES
    assert parts.value == pytest.approx(Spread.of(values).value, rel=0.002)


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

    assert {"×1.000", "×0.000"} <= set(page.texts)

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
    with pytest.raises(ReportError, match="run the job with output="):
        hs.report(hs.Result({}, {}))
    path = tmp_path / "a.h5"
    for attributes, message in [(dict(format_version=2), "has version 2"), (dict(format="x"), "does not hold")]:
        with pytest.raises(hs.InputError, match=message):
            hs.open(write_result(path, **attributes))
    path.write_bytes(write_result(path).read_bytes()[:3000])
    with pytest.raises(hs.InputError, match="not a whole result file"):
        hs.open(path)


def test_generated_events_make_sense(tmp_path):
    path = tmp_path / "a.h5"
    serial("--data", SAMPLE, "--events", "2-7", "--output", path, "--keep", "hits")
    found = values_of(path, SAMPLE)
    assert found["central_efficiency"] == pytest.approx(0.9, abs=0.05)
    pulls = [found[f"{name}_pull"] for name in ("inv_pt", "phi", "cot_theta", "tip", "zip")]
    assert pulls == pytest.approx([1] * 5, abs=0.2)

    # The drawn helices end on their last hits.
    reader = reader_of(hs.open(path))
    result = reader.read(reader.numbers[:1])
    tracks, hits = result.tracks, result.hits
    detector = detector_of(reader.job)
    ends = np.array(helices.helices(tracks, detector, helices.path_lengths(result, detector)))[:, :, -1]
    last = [tracks[f"hit{count - 1}"][i] for i, count in enumerate(tracks["n_hits"])]
    assert np.median(np.linalg.norm(ends - [hits[axis][last] for axis in "xyz"], axis=0)) < 0.1


def test_figures_summed_in_chunks_are_those_of_the_whole_and_memory_stays_flat(tmp_path, monkeypatch):
    path = tmp_path / "a.h5"
    serial("--data", SAMPLE, "--maxEvents", 10, "--output", path, "--keep", "hits")
    monkeypatch.setattr(tables, "ROWS_AT_ONCE", 1)
    monkeypatch.setattr("hitstream.reporting.report.draw_event", lambda *_: None)
    truth, peaks = {SAMPLE: truth_in(SAMPLE)}, {}
    with h5py.File(path) as file:
        for events in (1, 10):
            tracemalloc.start()
            summary = summarise("", tables.ResultReader(path, file, file.attrs, events), SAMPLE, None, truth)
            peaks[events] = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
    assert peaks[10] < 3 * peaks[1]
    summed = {figure.key: figure.value for group in summary.figures.values() for figure in group}
    assert summed == pytest.approx(values_of(path, SAMPLE))


def test_events_from_a_table_of_hits_keep_their_numbers(tmp_path):
    serial("--maxEvents", 1, "--csv", tmp_path)
    header, hit = (tmp_path / "hits.csv").read_text().splitlines()[:2]
    rows = [f"{event},{hit.partition(',')[2]}" for event in (0, 3, 9)]
    (tmp_path / "given.csv").write_text("\n".join([header, *rows]))
    serial("--hits", tmp_path / "given.csv", "--maxEvents", 5, "--output", tmp_path / "a.h5")
    reader = reader_of(hs.open(tmp_path / "a.h5"))
    assert reader.numbers.tolist() == [0, 3, 9]
    assert reader.notes == ["Left out: 2 events that repeat earlier ones."]
    assert report("a.h5", "--event", 0, cwd=tmp_path).returncode == 0
    assert "a, event 0:" in (tmp_path / "report.html").read_text()
