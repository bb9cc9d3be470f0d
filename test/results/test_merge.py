"""hitstream merge: the shards of a job give the bytes of one process, and anything else is refused."""

import random
import shutil
import struct

import h5py
import pytest
from result_files import EVERYTHING, SAMPLE, data_with, serial, tool

from programs import make_data, read_events, tables

EVENTS = 6
OUTPUTS = ("--output", "r.h5", "--histogram", "--set", "histograms.file=h.txt")
ALL = (*OUTPUTS, *EVERYTHING, "--csv", "csv")
REJECT_ALL = ("--set", "busy.type=VertexFilter", "--set", "busy.minVertices=1000")
FILES = ("r.h5", "h.txt")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Whole events, which fill several chunks, between thin ones, which are quick."""
    events = read_events(SAMPLE, EVENTS)
    thinned = [event if i in (1, 4) else event[i::4] for i, event in enumerate(events)]
    return make_data(tmp_path_factory.mktemp("merge") / "data", thinned)


def job(folder, data, *flags):
    folder.mkdir()
    serial(*flags, data=data, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def whole(data):
    return job(data.parent / "whole", data, *ALL)


@pytest.fixture(scope="module")
def thirds(data):
    return [job(data.parent / events, data, *ALL, "--events", events) for events in ("1-2", "3-4", "5-6")]


def merge(out, folders, name, *flags, status=0):
    text = tool("merge", "-o", out / name, *(folder / name for folder in folders), *flags, status=status)
    assert not list(out.rglob("*.part"))
    return text


def refused(out, folders, name, *flags):
    text = merge(out, folders, name, *flags, status=1)
    assert not (out / name).is_file()
    assert not list((out / name).glob("*"))
    return text


def assert_merges_to(whole, out, folders):
    for name in FILES:
        assert "Warning" not in merge(out, folders, name, "--refuseGaps")
    for name in (*FILES, "h.txt.provenance"):
        assert (out / name).read_bytes() == (whole / name).read_bytes(), name
    if (whole / "csv").exists():
        merge(out, folders, "csv")
        assert tables(out / "csv") == tables(whole / "csv")


def edited(source, target, edit):
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("csv"))
    with h5py.File(target / "r.h5", "r+") as file:
        edit(file)
    return target


@pytest.mark.parametrize("seed", range(2))
def test_any_split_in_any_order_gives_the_bytes_of_one_process(data, whole, tmp_path, seed):
    events = random.Random(seed).sample(range(1, EVENTS + 1), EVENTS)
    lists = [",".join(map(str, events[i :: 2 + seed])) for i in range(2 + seed)]
    assert_merges_to(whole, tmp_path, [job(tmp_path / chosen, data, *ALL, "--events", chosen) for chosen in lists])


def test_shards_give_the_bytes_of_one_process_however_they_read(data, whole, tmp_path):
    ways = [(), ("--input", data / "raw.bin"), ("--numberOfThreads", 2)]
    shards = [job(tmp_path / str(i), data, *ALL, "--shard", f"{i}/3", *way) for i, way in enumerate(ways)]
    assert_merges_to(whole, tmp_path, shards[::-1])


def test_merged_files_merge_again_and_an_empty_shard_adds_nothing(data, whole, thirds, tmp_path):
    ends = tmp_path / "ends"
    ends.mkdir()
    for name in FILES:
        assert "Warning: the inputs lack events 3-4 (2 in all)" in merge(ends, thirds[::-2], name)
    assert "no row for events 3-4" in merge(ends, thirds[::-2], "csv")
    assert "4 events: 1-2,5-6; it lacks events 3-4" in tool("inspect", ends / "r.h5")
    assert_merges_to(whole, tmp_path, [job(tmp_path / "empty", data, *ALL, "--maxEvents", 0), thirds[1], ends])


@pytest.mark.parametrize("name", FILES)
def test_gaps_at_both_ends_are_named(thirds, tmp_path, name):
    assert "Error: the inputs lack events 1-2,5-6" in refused(tmp_path, thirds[1:2], name, "--refuseGaps")


def test_rejected_events_are_no_gap_but_can_overlap(data, tmp_path):
    whole, first, rest = (
        job(tmp_path / events, data, *OUTPUTS, *REJECT_ALL, "--events", events) for events in ("1-6", "1", "2-6")
    )
    with h5py.File(whole / "r.h5") as file:
        assert (len(file["events/event"]), file.attrs["covered_events"]) == (0, "1-6")
    for name in FILES:
        assert "overlap: both have events 1" in refused(tmp_path, [whole, first], name)
    assert_merges_to(whole, tmp_path, [rest, first])


@pytest.mark.parametrize("name", [*FILES, "csv"])
def test_overlaps_are_refused(whole, thirds, tmp_path, name):
    message = f"{thirds[1] / name} and {whole / name} overlap: both have events 3-4"
    assert message in refused(tmp_path, [thirds[1], thirds[2], whole], name)
    assert "the same file" in refused(tmp_path, [whole, whole], name)


def test_the_same_data_under_another_path_merge(data, whole, thirds, tmp_path):
    copy = shutil.copytree(data, tmp_path / "copy", symlinks=True)
    assert_merges_to(whole, tmp_path, [job(tmp_path / "rest", copy, *ALL, "--events", "3-6"), thirds[0]])


def test_differences_are_named(data, thirds, tmp_path):
    raw = (data / "raw.bin").read_bytes()
    beam = struct.pack("<f", 0.01) + (SAMPLE / "beamspot.bin").read_bytes()[4:]
    moved = data_with(tmp_path / "moved", {"raw.bin": raw, "beamspot.bin": beam})
    longer = data_with(tmp_path / "longer", {"raw.bin": raw * 2})
    reordered = make_data(tmp_path / "reordered", read_events(data, EVENTS)[::-1])
    first, *others = read_events(data, EVENTS)
    swapped = make_data(tmp_path / "swapped", [first, *others[2:], *others[:2]])
    cases = [
        (data, ("--set", "tracks.minHits=4"), ("their jobs", "[tracks] minHits = 3", "[tracks] minHits = 4")),
        (moved, (), ("their conditions", "beamspot.bin")),
        (longer, (), ("their inputs", ": 6 events", ": 12 events")),
        (reordered, (), ("their inputs", "checksum")),
        (swapped, (), ("their inputs", "in their order")),
    ]
    for i, (source, flags, words) in enumerate(cases):
        other = job(tmp_path / str(i), source, *OUTPUTS, *EVERYTHING, "--events", 3, *flags)
        for name in FILES:
            text = refused(tmp_path, [thirds[0], other], name)
            assert f"{thirds[0] / name} and {other / name} differ" in text
            assert all(word in text for word in words), text
    fewer = edited(thirds[1], tmp_path / "fewer", lambda file: file.pop("digis"))
    assert f"only {thirds[0] / 'r.h5'} keeps digis" in refused(tmp_path, [fewer, thirds[0]], "r.h5")


def test_tables_of_hits_merge_by_their_own_numbers(data, whole, tmp_path):
    header, *rows = (whole / "csv/hits.csv").read_text().splitlines(keepends=True)
    table = header + "".join("10" + row for row in rows if row[0] in "13")
    for name, text in (("a.csv", table), ("b.csv", table), ("other.csv", table + "\n")):
        (tmp_path / name).write_text(text)
    both, first, second, other = (
        job(tmp_path / str(i), data, "--output", "r.h5", "--hits", tmp_path / name, "--events", events)
        for i, (name, events) in enumerate([("a.csv", "101,103"), ("a.csv", 101), ("b.csv", 103), ("other.csv", 103)])
    )
    assert "lack 1 of the 2 events" in refused(tmp_path, [first], "r.h5", "--refuseGaps")
    assert "their inputs" in refused(tmp_path, [first, other], "r.h5")
    merge(tmp_path, [second, first], "r.h5", "--refuseGaps")
    assert (tmp_path / "r.h5").read_bytes() == (both / "r.h5").read_bytes()


def test_events_that_were_run_twice_are_refused(data, thirds, tmp_path):
    twice = job(tmp_path / "twice", data, *ALL, "--events", 3, "--maxEvents", 2)
    assert "event 3 is there twice" in refused(tmp_path, [thirds[0], twice], "r.h5")
    assert "event 3 is there twice" in refused(tmp_path, [thirds[0], twice], "csv")
    assert "2 in all, but 1 distinct" in refused(tmp_path, [thirds[0], twice], "h.txt")


@pytest.mark.parametrize("name", [*FILES, "csv"])
def test_nothing_is_replaced_unasked(thirds, tmp_path, name):
    merge(tmp_path, thirds[:1], name)
    assert "--overwrite replaces it" in merge(tmp_path, thirds, name, status=1)
    assert "it is the input" in merge(tmp_path, [tmp_path, thirds[1]], name, "--overwrite", status=1)
    assert "events 1-6" in merge(tmp_path, thirds, name, "--overwrite")


def test_an_interruption_counts_until_the_rest_is_there(whole, thirds, tmp_path):
    cut = edited(thirds[0], tmp_path / "cut", lambda file: file.attrs.modify("interrupted", 1))
    merge(tmp_path, [thirds[1], cut], "r.h5")
    assert "interrupted" in tool("inspect", tmp_path / "r.h5").partition("written by")[2].partition("\n")[0]
    merge(tmp_path, [cut, *thirds[1:]], "r.h5", "--overwrite")
    assert (tmp_path / "r.h5").read_bytes() == (whole / "r.h5").read_bytes()


def test_files_without_a_record_merge_with_a_warning(whole, thirds, tmp_path):
    bare = edited(thirds[1], tmp_path / "bare", lambda file: file.attrs.pop("covered_events"))
    (bare / "h.txt.provenance").unlink()
    (tmp_path / "h.txt.provenance").write_text("of an earlier file")
    folders = [thirds[0], bare, thirds[2]]
    assert "needs the record" in refused(tmp_path, folders, "h.txt", "--refuseGaps", "--overwrite")
    assert "does not record the events" in merge(tmp_path, folders, "r.h5")
    assert "cannot be checked" in merge(tmp_path, folders, "h.txt", "--overwrite")
    assert all((tmp_path / name).read_bytes() == (whole / name).read_bytes() for name in FILES)
    assert not (tmp_path / "h.txt.provenance").exists()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda file: file.attrs.modify("covered_events", "3"), "event 4 is there twice, out of order, or not among"),
        (lambda file: file.attrs.modify("covered_events", "3-x"), "'3-x' is not a range of events"),
        (lambda file: file["tracks/event"].__setitem__(-1, 9), "no place for this row of event 9"),
        (lambda file: file["tracks"].create_dataset("mine", data=[1]), "a column that Hitstream does not write"),
        (lambda file: file.create_group("mine"), "a table that Hitstream does not write"),
        (lambda file: file.pop("vertices"), "the table is missing"),
    ],
)
def test_a_changed_result_file_is_refused(thirds, tmp_path, edit, message):
    changed = edited(thirds[1], tmp_path / "changed", edit)
    text = refused(tmp_path, [thirds[0], changed], "r.h5")
    assert message in text
    assert str(changed / "r.h5") in text


def test_changed_histograms_are_refused(thirds, tmp_path):
    changed = edited(thirds[1], tmp_path / "changed", lambda _: None)
    text = (changed / "h.txt").read_text()
    (changed / "h.txt").write_text(text.replace(" 0\n", " 1\n", 1))
    assert "does not match" in refused(tmp_path, [thirds[0], changed], "h.txt")
    (changed / "h.txt").write_text(text.replace("25000", "26000", 1))
    assert "against 'cluster_n 202 5000 26000'" in refused(tmp_path, [thirds[0], changed], "h.txt")


def test_the_inputs_must_be_there_and_of_one_kind(whole, thirds, tmp_path):
    out = ("merge", "-o", tmp_path / "out")
    assert "merge each kind by itself" in tool(*out, whole / "r.h5", whole / "h.txt", status=1)
    assert "No such file" in tool(*out, whole / "r.h5", tmp_path / "absent", status=1)
    assert "Merged 3 files" in tool(*out, *(path for third in thirds for path in third.glob("h.*")))
