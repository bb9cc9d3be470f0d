"""A plugin's own source and output get all that the shipped ones get, by declaring their files."""

import os
import tomllib
import zlib

import pytest

from places import BUILD, run
from programs import SERIAL, assert_refused, serial

PLUGINS = BUILD / "tests/outside"
JOB = f"""
[job]
base = "none"
plugins = ["{PLUGINS}"]
[source]
type = "NumberSource"
file = "numbers.txt"
[poly]
type = "Polynomial"
terms = [1, 0, 2]
extras = {{ "a b" = 3, c = 4 }}
offset = "offset.txt"
[out]
type = "LineOutput"
"""
NUMBERS = [5, 3, 8, 1, 9, 4]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "job.toml").write_text(JOB)
    (tmp_path / "numbers.txt").write_text("".join(f"{number}\n" for number in NUMBERS))
    (tmp_path / "offset.txt").write_text("12")
    return tmp_path


def written(folder, *flags):
    serial("--config", "job.toml", *flags)
    return (folder / "lines.txt").read_text().split("---\n")


def lines_of(events):
    return "".join(f"{event} {2 * NUMBERS[(event - 1) % 6] ** 2 + 10}\n" for event in events)


@pytest.mark.parametrize(
    ("flags", "events"),
    [
        ("", range(1, 7)),
        ("--events 5,2-3,8", [2, 3, 5, 8]),
        ("--skipEvents 4", [5, 6]),
        ("--shard 1/3", [3, 4]),
        ("--shard 1/2 --maxEvents 10", range(6, 11)),
        ("--events 1,3,5-6 --skipEvents 1 --shard 1/2 --resume --rangeEvents 1", [5, 6]),
    ],
)
def test_the_feed_chooses_the_events_of_any_source(folder, flags, events):
    assert written(folder, *flags.split(), "--numberOfThreads", 2)[0] == lines_of(events)


def test_a_job_file_can_choose_the_events_without_naming_the_source(folder):
    for name, events in (("a", "1"), ("b", "4-5")):
        (folder / f"{name}.toml").write_text(f'job.events = "{events}"')
    assert written(folder, "--config", "a.toml", "--config", "b.toml")[0] == lines_of([4, 5])
    assert written(folder, "--config", "b.toml", "--events", 2)[0] == lines_of([2])


def test_lists_and_tables_survive_a_dump_and_are_checked(folder):
    dumped = serial("--config", "job.toml", "--set", "poly.terms=[0, 0, 0, 0, 0, 0, 0, 0, 0, 1]", "--dumpConfig")
    found = tomllib.loads(dumped)["poly"]
    assert (found["terms"], found["extras"]) == ([0] * 9 + [1], {"a b": 3, "c": 4})
    assert written(folder, "--set", "poly.terms=7", "--maxEvents", 1)[0] == "1 16\n"
    for setting, message in (("terms=[1, 10]", "from -9 to 9"), ("terms=[1.5]", "integer"), ("extras=1", "a table")):
        assert_refused(run(SERIAL, "--config", "job.toml", "--set", f"poly.{setting}"), message)


@pytest.mark.parametrize("name", ["numbers.txt", "./offset.txt", "job.toml"])
@pytest.mark.parametrize("flag", ["--json=", "--set=out.file="])
def test_its_files_cannot_clash(folder, flag, name):
    before = (folder / name).read_bytes()
    cause = "which holds no JSON" if flag == "--json=" and name != "job.toml" else "which is an input of"
    assert_refused(run(SERIAL, "--config", "job.toml", flag + name), cause)
    assert (folder / name).read_bytes() == before


def test_its_output_is_checked_before_the_first_event(folder):
    os.mkfifo(folder / "lines.txt")
    result = run(SERIAL, "--config", "job.toml")
    assert_refused(result, "lines.txt", "not a regular file")
    assert "Processing" not in result.stdout


def test_the_record_has_what_decides_the_results(folder):
    _, text, inputs = written(folder, "--set", "poly.effort=5", "--skipEvents", 1)
    job = tomllib.loads(text)
    assert (list(job), job["poly"]["terms"]) == (["job", "source", "poly"], [1, 0, 2])
    assert ("effort" in job["poly"], "skipEvents" in job["source"]) == (False, False)
    assert sorted(inputs.split()) == ["numbers.txt", "offset.txt"]


def test_a_result_file_records_the_checksum_of_its_input(folder):
    h5py = pytest.importorskip("h5py")
    (folder / "gate.toml").write_text('[gate]\ntype = "SizeFilter"\nfile = "offset.txt"')
    serial("--plugins", PLUGINS, "--config", "gate.toml", "--maxEvents", 1, "--output", "a.h5")
    with h5py.File(folder / "a.h5") as file:
        assert file.attrs["conditions"].splitlines()[5:] == [f"{zlib.crc32(b'12'):08x} offset.txt"]


def test_resume_minds_its_inputs_and_not_what_decides_nothing(folder):
    flags = ["--config", "job.toml", "--resume", "--rangeEvents", 2]
    assert_refused(run(SERIAL, *flags, "--set", "out.failAt=5"), "4 of 6 events are kept in", "lines.txt.ranges")
    (folder / "offset.txt").write_text("21")
    assert_refused(run(SERIAL, *flags), "cannot resume", 'poly reads "offset.txt"')
    (folder / "offset.txt").write_text("12")
    assert_refused(run(SERIAL, *flags, "--set", "poly.extras={}"), "cannot resume", "poly.extras")
    assert "Resuming: 4 of 6" in serial(*flags, "--set", "poly.effort=3")
    assert (folder / "lines.txt").read_text().startswith(lines_of(range(1, 7)))


def test_an_ordered_output_without_skip_works_behind_a_filter(folder):
    (folder / "empty").touch()
    flags = ["--set", "none.type=SizeFilter", "--set", "none.file=empty", "--set", "none.before=out"]
    assert written(folder, *flags, "--maxEvents", 30)[0] == ""
