"""hs.Job on raw data."""

import itertools
import logging
import os
import pickle
import signal
import sys
import threading
import time

import awkward as ak
import numpy as np
import pytest
from packaged import ENVIRONMENT, assert_same, by_command_line, python

import hitstream as hs
from places import run
from programs import SAMPLE, make_data, pack_events, read_events, replace


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    return by_command_line(tmp_path_factory.mktemp("four") / "a.h5", "--maxEvents", 4, "--keep", "hits")


def test_every_run_has_the_bytes_of_the_command_line(four):
    job = hs.Job(keep="hits", threads=2, streams=3)
    assert_same(job.run(max_events=4), four)
    assert job.run(events=[2, 7]).events["event"].tolist() == [2, 7]
    again = job.run(max_events=4)
    assert_same(again, four)
    assert (again.summary["events"], again.attributes["job"]) == (4, four.attributes["job"])
    assert_same(pickle.loads(pickle.dumps(job)).run(max_events=4), four)


@pytest.mark.parametrize("config", ["general", "trigger", "best-physics"])
def test_so_have_other_jobs_and_their_files(tmp_path, config):
    flags = ["--config", config, "--set", "vertices.minPt=1", "--tracks", "loose", "--maxEvents", 2]
    expected = by_command_line(tmp_path / "a.h5", *flags)
    job = hs.Job(config, set={"vertices.minPt": 1}, tracks="loose")
    assert_same(job.run(max_events=2), expected)
    for overwrite in (False, True):
        job.run(max_events=2, output=tmp_path / "b.h5", overwrite=overwrite)
        assert (tmp_path / "b.h5").read_bytes() == (tmp_path / "a.h5").read_bytes()
    with pytest.raises(hs.InputError, match="exists"):
        job.run(max_events=2, output=tmp_path / "b.h5")


def test_a_parameter_can_be_set_and_taken_back(four):
    job = hs.Job(keep="hits")
    job.set({"tracks.minHits": 4})
    assert job.run(max_events=1).tracks["n_hits"].min() == 4
    job.set({"tracks.minHits": None})
    assert_same(job.run(max_events=4), four)


def test_a_run_reads_its_files_again_only_if_they_have_changed(tmp_path, four):
    first, second = read_events(SAMPLE, 2)
    job = hs.Job(data=make_data(tmp_path / "data", [first]))
    assert job.run().events["clusters"] == four.events["clusters"][0]
    replace(tmp_path / "data/raw.bin", pack_events([second]))
    assert job.run().events["clusters"] == four.events["clusters"][1]


def test_a_run_heeds_a_changed_job_file(tmp_path):
    job = hs.Job(tmp_path / "job.toml")
    for least in (3, 4):
        (tmp_path / "job.toml").write_text(f"[tracks]\nminHits = {least}\n")
        assert job.run(max_events=1).tracks["n_hits"].min() == least


def test_a_series_that_is_replaced_after_it_was_opened_is_refused(tmp_path):
    job, path = hs.Job(flags=["--eventsPerFile=1"]), tmp_path / "series.h5"
    job.run(max_events=2, output=path)
    opened = hs.open(path)
    job.variant(set={"vertices.minPt": 2}).run(max_events=2, output=path, overwrite=True)
    with pytest.raises(hs.InputError, match="has been replaced"):
        opened["tracks"]


def test_the_input_can_be_a_glob(tmp_path):
    (tmp_path / "a.bin").write_bytes(pack_events(read_events(SAMPLE, 2)))
    assert hs.Job().run(input=tmp_path.glob("*.bin")).events.rows == 2


def test_slips_that_would_lose_something_are_refused(tmp_path, four):
    with pytest.raises(hs.InputError, match="list of files is empty"):
        hs.Job().run(input=[])
    with pytest.raises(hs.InputError, match="cannot be a module's label"):
        hs.Job().add_producer(lambda tracks: tracks, {"pt": "f4"}, label="events")
    with pytest.raises(hs.InputError, match="name of a result file"):
        hs.display(four).save(tmp_path / "a.h5")


def test_awkward_has_a_record_for_each_event(four):
    events = four.to_awkward()
    assert ak.num(events.tracks).tolist() == four.events["tracks"].tolist()
    assert np.array_equal(events.vertices.z[2], four.vertices["z"][four.vertices["event"] == 3])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (dict(set={"tracks.minHit": 4}), "minHit"),
        (dict(set={"tracks.minHits": "many"}), "minHits"),
        (dict(data="nowhere"), "nowhere"),
        (dict(keep="nothing"), "nothing"),
        (dict(threads=-1), "numberOfThreads"),
        (dict(flags="--mpi"), "command line"),
    ],
)
def test_a_bad_job_raises_our_message(options, message):
    with pytest.raises(hs.InputError, match=message):
        hs.Job(**options).run(max_events=1)


def test_messages_go_to_logging_and_nothing_is_printed(caplog, capfd):
    with caplog.at_level(logging.INFO, "hitstream"):
        hs.Job().run(max_events=1)
    assert "Processing 1 event" in caplog.text
    assert capfd.readouterr() == ("", "")


def test_other_threads_run_meanwhile_and_ctrl_c_drains_and_raises(four):
    job, seen = hs.Job(keep="hits"), []

    def interrupt():
        while not any(seen):
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    # A shell has its background jobs ignore it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        job.run(max_events=10**6, progress=lambda done, total: seen.append(done))
    assert 0 < seen[-1] < 10**4
    assert_same(job.run(max_events=4), four)


@pytest.mark.parametrize("which", [signal.SIGTERM, signal.SIGHUP])
def test_a_deadly_signal_closes_the_output_first(tmp_path, which):
    code = f"""
import os, signal, hitstream as hs
signal.signal({which}, signal.SIG_DFL)
hs.Job().run(max_events=10**6, output="r.h5", progress=lambda done, _: done and os.kill(os.getpid(), {which}))
"""
    assert run(sys.executable, "-c", code, cwd=tmp_path, env=ENVIRONMENT, timeout=500).returncode == -which
    assert hs.open(tmp_path / "r.h5").events.rows > 0


def test_chunks_have_the_whole_events_before_a_cut(tmp_path):
    (tmp_path / "cut.bin").write_bytes(pack_events(read_events(SAMPLE, 4))[:-100])
    chunks = hs.Job().iterate(input=tmp_path / "cut.bin", chunk=2)
    assert [part.events["event"].tolist() for part in itertools.islice(chunks, 2)] == [[1, 2], [3]]
    with pytest.raises(hs.InputError, match="3 whole events"):
        next(chunks)


def test_a_line_shows_the_progress(capsys):
    hs.Job().run(max_events=60, progress=True)
    assert " of 60 events, " in capsys.readouterr().err


@pytest.mark.parametrize(("chunk", "sizes"), [(1, [1] * 4), (2, [2, 2]), (3, [3, 1]), (9, [4])])
def test_chunks_add_up_to_the_whole(four, chunk, sizes):
    chunks = list(hs.Job(keep="hits", threads=2).iterate(chunk=chunk, max_events=4))
    assert [part.events.rows for part in chunks] == sizes
    joined = {n: hs.Table({c: np.concatenate([p[n][c] for p in chunks]) for c in t}, t.units) for n, t in four.items()}
    assert_same(joined, four)


def test_iterating_waits_for_a_slow_reader_and_ends_with_the_loop():
    job, calls = hs.Job(), itertools.count()
    job.add_filter(lambda events: np.full(events.rows, next(calls) >= 0), label="called")
    for _ in job.iterate(chunk=2, max_events=10**6):
        time.sleep(1)
        break
    assert 2 <= next(calls) <= 20
    assert job.run(max_events=1).events.rows == 1


def test_a_forked_child_can_run_and_an_unfinished_loop_lets_python_exit():
    script = """
import os, sys, pandas, hitstream as hs
job = hs.Job(threads=2)
tracks = job.run(max_events=1).tracks.rows
if os.fork() == 0:
    sys.exit(job.run(max_events=1).tracks.rows != tracks)
chunks = job.iterate(chunk=1, max_events=10**6)
print(os.wait()[1], next(chunks).tracks.rows == tracks)
"""
    assert python("-c", script, timeout=120) == "0 True\n"


def test_no_thread_of_a_job_is_alive_at_a_fork_or_else_the_child_is_refused():
    script = """
import os, hitstream as hs

def threads():
    return len(os.listdir("/proc/self/task"))

def run_in_child():
    if os.fork() == 0:
        try:
            print(hs.Job().run(max_events=1).events.rows, flush=True)
        except hs.Error as error:
            print(error, flush=True)
        os._exit(0)
    os.wait()

job = hs.Job(threads=2)
run_in_child()
before = threads()
try:
    job.run(max_events=10**6, progress=lambda *_: 1 / 0)
except ZeroDivisionError:
    assert threads() > before
    run_in_child()
assert threads() == before
for _ in job.iterate(chunk=1, max_events=10**6):
    run_in_child()
    break
run_in_child()
"""
    printed = python("-c", script, timeout=120).splitlines()
    assert [line.partition(",")[0] for line in printed] == ["1", "1", "this process was forked while a job ran", "1"]


def test_generate_and_scan(tmp_path):
    data = hs.generate(tmp_path / "muons", events=2, gun=True, particles=30, pt=(2, 5), eta=(-1, 1), no_expected=True)
    found = hs.scan(hs.Job("general", data=data), {"tracks.minEta": [-3, 0]})
    assert found["efficiency"][0] > 0.9
    assert 0.3 < found["efficiency"][1] < 0.7
    assert (found["ms_per_event"] > 0).all()
    with pytest.raises(hs.InputError, match="overwrite"):
        hs.generate(data, events=1)
