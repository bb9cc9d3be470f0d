"""Python functions as modules."""

import numpy as np
import pytest
from packaged import assert_same

import hitstream as hs


@pytest.fixture(scope="module")
def plain():
    return hs.Job().run(max_events=4)


@pytest.fixture(params=[dict(), dict(threads=2, streams=2, events_per_launch=2)], ids=["alone", "in batches"])
def job(request):
    return hs.Job(**request.param)


def test_a_producer_adds_a_table_that_a_filter_can_read(job, plain, tmp_path):
    job.add_producer(lambda tracks: {"pz": tracks["pt"] * tracks["cot_theta"]}, {"pz": "f4"}, label="momenta")
    expected = plain.tracks["pt"] * plain.tracks["cot_theta"]
    assert np.array_equal(job.run(max_events=4).momenta["pz"], expected)

    @job.add_filter
    def even(events, momenta):
        assert momenta.rows == events["tracks"].sum()
        return events["event"] % 2 == 0

    result = job.run(max_events=4, output=tmp_path / "a.h5")
    assert result.events["event"].tolist() == [2, 4]
    assert np.array_equal(result.momenta["pz"], expected[plain.tracks["event"] % 2 == 0])
    assert_same(result, hs.open(tmp_path / "a.h5"))


def test_a_producer_can_have_rows_of_its_own(job, plain):
    def far(vertices):
        return {name: vertices[name][vertices["z"] > 3] for name in ("event", "z")}

    job.add_producer(far, {"z": np.float64})
    found = job.run(max_events=4).far
    assert found.rows > 4
    assert {name: column.tolist() for name, column in found.items()} == {
        name: column.tolist() for name, column in far(plain.vertices).items()
    }


def test_an_event_may_be_repeated_in_a_batch(job, plain):
    job.add_producer(lambda tracks: {"pt": tracks["pt"]}, {"pt": "f4"}, label="same")
    once = plain.tracks["pt"][plain.tracks["event"] == 2]
    assert np.array_equal(job.run(events=[2], max_events=4).same["pt"], np.tile(once, 4))


def test_a_selector_decides_which_tracks_reach_the_vertices(job, plain):
    job.add_selector(lambda tracks: tracks["pt"] > 0, label="choice")
    assert_same(job.run(max_events=4), plain)
    job.add_selector(lambda tracks: tracks["zip"] > 0, label="choice")
    result = job.run(max_events=4)
    rejected = (plain.tracks["quality"] == 2) & (plain.tracks["zip"] <= 0)
    assert np.array_equal(result.tracks["quality"], np.where(rejected, 0, plain.tracks["quality"]))
    assert plain.vertices["z"].min() < 0 < result.vertices["z"].min()


def test_a_selector_works_in_the_general_job():
    job = hs.Job("general", tracks="loose")
    job.add_selector(lambda tracks, track_hits: tracks["n_hits"] > 4, label="long")
    result = job.run(max_events=1)
    assert result.tracks["n_hits"].min() == 5
    assert result.track_hits.rows == result.tracks["n_hits"].sum()


def test_a_filter_can_stand_on_a_path():
    job = hs.Job(set={"job.paths.Odd.filters": ["odd"]})
    job.add_filter(lambda events: events["event"] % 2 == 1, label="odd")
    assert job.run(max_events=3).decisions["Odd"].tolist() == [1, 0, 1]


def test_an_exception_ends_the_job_cleanly(job, plain, tmp_path):
    job.add_filter(lambda events: [1 / (int(event) - 3) != 0 for event in events["event"]], label="divides")
    with pytest.raises(ZeroDivisionError) as raised:
        job.run(max_events=10**6, output=tmp_path / "a.h5")
    assert "in the module 'divides', at event 3" in raised.value.__notes__[0]
    assert list(tmp_path.iterdir()) == []
    job.add_filter(lambda events: events["event"] > 0, label="divides")
    assert_same(job.run(max_events=4), plain)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda tracks: None, "must return a dict"),
        (lambda tracks: {"b": tracks["pt"]}, "lacks or adds a"),
        (lambda tracks: {"a": [1]}, r"a of f has the shape \(1,\)"),
        (lambda tracks: {"a": tracks["pt"] * np.nan}, "not a finite number"),
        (lambda tracks: {"a": tracks["pt"]}, "int32 cannot hold"),
        (lambda tracks: {"a": [1], "event": [99]}, "rows of event 99"),
    ],
)
def test_a_wrong_answer_is_refused(answer, message):
    job = hs.Job()
    job.add_producer(answer, {"a": "i4"}, label="f")
    with pytest.raises(hs.InputError, match=message):
        job.run(max_events=1)


@pytest.mark.parametrize(
    ("label", "function", "message"),
    [
        ("f", lambda tracks: tracks["pt"], "must return a bool for each"),
        ("f", lambda trakcs: None, "trakcs"),
        ("vertices", lambda tracks: None, "already has a module 'vertices'"),
    ],
)
def test_a_wrong_selector_is_refused(label, function, message):
    job = hs.Job()
    job.add_selector(function, label=label)
    with pytest.raises(hs.InputError, match=message):
        job.run(max_events=1)
