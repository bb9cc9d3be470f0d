"""A series of result files, and the file that joins them."""

import os
import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest
from result_files import SAMPLE, SERIAL, assert_same_tables, disk_of, read_tables, serial, settings, tool

from places import BUILD, SCRIPTS, run
from ranged import files_in, wait_until

JOB = ("--maxEvents", 5, "--output", "r%b.h5", "--keep", "digis")
MEMBERS = [f"r%b.part00000{k}.h5" for k in range(3)]


def per_file(events):
    return ("--eventsPerFile", events)


@pytest.fixture(scope="module")
def single(tmp_path_factory):
    folder = tmp_path_factory.mktemp("single")
    serial(*JOB, cwd=folder)
    return folder / "r%b.h5"


@pytest.fixture(scope="module")
def series(tmp_path_factory):
    """It has been moved since it was written."""
    folder = tmp_path_factory.mktemp("series")
    serial(*JOB, *per_file(2), cwd=folder)
    return folder.rename(folder.with_name("moved"))


@pytest.fixture
def copy(series, tmp_path):
    return shutil.copytree(series, tmp_path / "copy")


def test_h5py_reads_the_joining_file_as_the_one_file(single, series):
    assert sorted(files_in(series)) == ["r%b.h5", *MEMBERS]
    assert (series / "r%b.h5").stat().st_size < 100_000
    assert_same_tables(read_tables(series / "r%b.h5"), read_tables(single))
    with h5py.File(series / "r%b.h5") as joined, h5py.File(single) as one:
        assert dict(joined.attrs) == dict(one.attrs) | {"members": "1-2 {}\n3-4 {}\n5 {}\n".format(*MEMBERS)}
        assert dict(joined["tracks/pt"].attrs) == dict(one["tracks/pt"].attrs)


def test_the_tools_read_it_as_the_one_file(single, series, tmp_path):
    link = tmp_path / "link.h5"
    link.symlink_to(series / "r%b.h5")
    assert "3 files" in tool("inspect", link)
    assert "events in both: 5 of 5" in tool("compare", link, single)
    tool("merge", "-o", tmp_path / "one.h5", link)
    assert (tmp_path / "one.h5").read_bytes() == single.read_bytes()
    assert "it is the input" in tool("merge", "-o", series / MEMBERS[1], "--overwrite", link, status=1)


def test_each_member_is_a_whole_result_file(single, series, tmp_path):
    assert "2 events: 3-4" in tool("inspect", series / MEMBERS[1])
    tool("merge", "-o", tmp_path / "one.h5", *(series / name for name in MEMBERS))
    assert_same_tables(read_tables(tmp_path / "one.h5"), read_tables(single))


def shorten_tracks(path):
    with h5py.File(path, "r+") as file:
        for column in file["tracks"].values():
            column.resize((len(column) - 1,))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), f"{MEMBERS[1]}, with events 3-4, is missing"),
        (lambda path: shutil.copy(path.with_name(MEMBERS[0]), path), f"{MEMBERS[1]} has been replaced"),
        (lambda path: os.truncate(path, 5000), f"{MEMBERS[1]}: truncated"),
        (shorten_tracks, "table tracks"),
    ],
)
def test_a_damaged_series_is_an_error_in_every_tool(single, copy, damage, message):
    damage(copy / MEMBERS[1])
    for command in (("inspect",), ("compare", single), ("merge", "-o", copy / "out.h5")):
        assert message in tool(*command, copy / "r%b.h5", status=1)
    for script, *flags in (("export.py", "--parquet", copy / "out"), ("report.py", "--output", copy / "out.html")):
        done = run(sys.executable, SCRIPTS / script, copy / "r%b.h5", *flags)
        assert (done.returncode, message.removesuffix(": truncated") in done.stdout + done.stderr) == (1, True)


def test_other_programs_get_no_plausible_values_for_a_missing_member(copy):
    (copy / MEMBERS[2]).unlink()
    tracks = read_tables(copy / "r%b.h5")["tracks"]
    assert (np.isnan(tracks["pt"][-1]), tracks["event"][-1]) == (True, -(2**31))


@pytest.mark.parametrize(
    "flags",
    [
        ("--numberOfThreads", 3, "--eventsPerLaunch", 2, "--warmupEvents", 1, *settings("output.buffer=1")),
        ("--resume", "--warmupEvents", 1, "--rangeEvents", 2),
        ("--resume", "--rangeEvents", 4),
    ],
)
def test_bytes_depend_on_neither_threads_nor_ranges(series, tmp_path, flags):
    serial(*JOB, *per_file(2), *flags, cwd=tmp_path)
    assert files_in(tmp_path) == files_in(series)


@pytest.mark.parametrize("call", ["1 /ranges/2-4", f"1 {MEMBERS[1]}"])
def test_a_killed_job_in_ranges_resumes(series, tmp_path, call):
    job = (*JOB, *per_file(2), "--resume", "--rangeEvents", 2)
    preload = dict(LD_PRELOAD=str(BUILD / "tests/kill-at-call.so"), ASAN_OPTIONS="verify_asan_link_order=0")
    killed = run(SERIAL, "--data", SAMPLE, *job, cwd=tmp_path, env=os.environ | preload | dict(KILL_AT=call))
    assert killed.returncode < 0
    assert "Resuming" in serial(*job, cwd=tmp_path)
    assert files_in(tmp_path) == files_in(series)


def test_members_are_published_while_the_job_runs_and_outlive_a_kill(series, tmp_path):
    command = [SERIAL, "--data", SAMPLE, "--maxEvents", 100_000, *JOB[2:], *per_file(2)]
    with subprocess.Popen(map(str, command), cwd=tmp_path, stdout=subprocess.DEVNULL) as job:
        try:
            wait_until(lambda: job.poll() is not None or (tmp_path / MEMBERS[1]).exists())
        finally:
            job.kill()
    assert (tmp_path / MEMBERS[1]).read_bytes() == (series / MEMBERS[1]).read_bytes()


def test_an_earlier_series_is_refused_or_leaves_nothing(copy):
    shorter = ("--maxEvents", 1, "--output", "r%b.h5")
    (copy / "r%b.h5").unlink()
    (copy / MEMBERS[0]).unlink()
    (copy / "r%b.part1.h5").write_text("not a member")
    before = files_in(copy)
    assert f"{MEMBERS[1]} already exists; --overwrite" in serial(*shorter, *per_file(2), cwd=copy, status=1)
    assert files_in(copy) == before
    serial(*shorter, *per_file(2), "--overwrite", cwd=copy)
    assert sorted(files_in(copy)) == ["r%b.h5", MEMBERS[0], "r%b.part1.h5"]
    serial(*shorter, "--overwrite", cwd=copy)
    assert sorted(files_in(copy)) == ["r%b.h5", "r%b.part1.h5"]


@pytest.mark.parametrize(("events", "files"), [(0, 1), (3, 4)])
def test_a_series_without_rows(tmp_path, events, files):
    rejected = settings("busy.type=VertexFilter", "busy.minVertices=1000")
    serial("--maxEvents", events, "--output", "r.h5", *per_file(1), *rejected, cwd=tmp_path)
    assert (len(files_in(tmp_path)), len(read_tables(tmp_path / "r.h5")["events"]["event"])) == (files, 0)
    assert f" {events} events: " in tool("inspect", tmp_path / "r.h5")


def test_a_full_disk_ends_the_job_and_leaves_no_draft(tmp_path):
    job = ("--maxEvents", 100_000, "--output", "r.h5", *per_file(1))
    assert ".h5: File too large" in serial(*job, cwd=tmp_path, status=1, preexec_fn=disk_of(50_000))
    assert not files_in(tmp_path)


def test_a_member_is_no_other_input_or_output(copy):
    before = {name: (copy / name).read_bytes() for name in MEMBERS}
    for flags in (
        [*JOB, *per_file(2), "--json", "r%b.part000003.h5"],
        ["--hits", MEMBERS[0], "--output", "r%b.h5"],
        ["--hits", "r%b.h5", "--output", MEMBERS[0]],
    ):
        result = run(SERIAL, *flags, "--overwrite", cwd=copy)
        assert (result.returncode != 0, "write r%b.part" in result.stdout) == (True, True), result.stdout
    tool("merge", "-o", copy / "r%b.h5", "--overwrite", *(copy / name for name in MEMBERS), status=1)
    assert before == {name: (copy / name).read_bytes() for name in MEMBERS}


def test_a_merge_replaces_a_whole_series(single, copy):
    tool("merge", "-o", copy / "r%b.h5", "--overwrite", single)
    assert list(files_in(copy)) == ["r%b.h5"]
