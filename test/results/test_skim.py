"""--skim, and jobs that read a skim."""

import shutil
import struct

import pyarrow as pa
import pytest
from result_files import SAMPLE, assert_same_tables, data_with, read_tables, serial, settings, tool

from programs import pack_events, read_events

CHOSEN = [2, 5, 7]
LIST = ("--events", ",".join(map(str, CHOSEN)))


@pytest.fixture(scope="module")
def skims(tmp_path_factory):
    folder = tmp_path_factory.mktemp("skims")
    for name in ("skim.bin", "skim.zst"):
        serial(*LIST, "--skim", name, "--warmupEvents", 1, cwd=folder)
    return folder


def test_a_skim_has_the_bytes_of_its_events_and_a_list_of_them(skims):
    events = [pack_events([read_events(SAMPLE, number)[-1]]) for number in CHOSEN]
    assert (skims / "skim.bin").read_bytes() == b"".join(events)
    assert pa.input_stream(skims / "skim.zst", compression="zstd").read() == b"".join(events)
    assert (skims / "skim.zst").stat().st_size < (skims / "skim.bin").stat().st_size
    rows = "".join(f"{number},{len(event)}\n" for number, event in zip(CHOSEN, events, strict=True))
    for name in ("skim.bin.events", "skim.zst.events"):
        assert (skims / name).read_text() == "event,bytes\n" + rows


def test_a_replay_keeps_the_numbers_and_so_the_conditions(skims, tmp_path):
    beam = bytearray((SAMPLE / "beamspot.bin").read_bytes())
    struct.pack_into("<f", beam, 8, 3)
    (tmp_path / "moved.bin").write_bytes(beam)
    (tmp_path / "job.toml").write_text(f'[beamSpot]\nchanges = "5={tmp_path / "moved.bin"}"\n')
    job = ("--config", "job.toml", "--output", "r.h5", "--overwrite")
    serial(*job, *LIST, cwd=tmp_path)
    expected = read_tables(tmp_path / "r.h5")
    assert abs(expected["vertices"]["z"][expected["vertices"]["event"] > 2].mean() + 3) < 1.5
    for flags in (["skim.bin"], ["skim.zst", "--preload"], ["skim.zst", "--resume", "--rangeEvents", 2]):
        serial(*job, "--input", skims / flags[0], *flags[1:], cwd=tmp_path)
        assert_same_tables(read_tables(tmp_path / "r.h5"), expected)


def test_a_link_to_a_skim_keeps_the_numbers(skims, tmp_path):
    (tmp_path / "link").symlink_to(skims / "skim.zst")
    serial("--input", "link", "--output", "r.h5", cwd=tmp_path)
    assert read_tables(tmp_path / "r.h5")["events"]["event"].tolist() == CHOSEN


def test_a_replay_is_validated_by_the_counts_of_the_original_events(skims):
    assert "all 3 events passed validation" in serial("--input", skims / "skim.zst", "--validation")


@pytest.mark.parametrize(
    ("flags", "numbers"),
    [
        (["--events", "5,7"], [5, 7]),
        (["--skipEvents", 2, "--preload"], [7]),
        (["--shard", "1/2"], [5, 7]),
        (["--maxEvents", 4], [2, 5, 7, 9]),
        (settings("job.paths.Odd.filters=[]", "job.paths.Odd.prescale=5"), [5]),
    ],
)
def test_the_events_of_a_skim_are_chosen_by_their_numbers_and_skimmed_again(skims, tmp_path, flags, numbers):
    serial("--input", skims / "skim.bin", *flags, "--skim", tmp_path / "again")
    assert [int(line.split(",")[0]) for line in (tmp_path / "again.events").read_text().split()[1:]] == numbers


def test_a_skim_serves_as_a_raw_bin(skims, tmp_path):
    data = data_with(tmp_path / "data", {"raw.bin": (skims / "skim.bin").read_bytes()})
    for numbers in ([1, 2, 3], CHOSEN):
        serial("--writeExpected", tmp_path / "counts", data=data)
        serial("--output", tmp_path / "r.h5", "--overwrite", data=data)
        assert read_tables(tmp_path / "r.h5")["events"]["event"].tolist() == numbers
        shutil.copy(skims / "skim.bin.events", data / "raw.bin.events")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[:-1], "do they belong together?"),
        (lambda rows: [*rows, "9,8"], "the skim has 3 events, but there are 4 in"),
        (lambda rows: [*rows[:2], "5,8", rows[3]], "bytes in the skim, but 8 in"),
        (lambda rows: [rows[0], *rows[:0:-1]], "event 5 follows event 7"),
        (lambda rows: [rows[0], "0,8"], "skim.bin.events"),
    ],
)
def test_a_list_that_does_not_fit_is_refused(skims, tmp_path, change, message):
    (tmp_path / "skim.bin").symlink_to(skims / "skim.bin")
    (tmp_path / "skim.bin.events").write_text("\n".join(change((skims / "skim.bin.events").read_text().split())) + "\n")
    assert message in serial("--input", "skim.bin", "--output", "r.h5", cwd=tmp_path, status=1)
    assert message in tool("merge", "-o", tmp_path / "merged", tmp_path / "skim.bin", status=1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["skim.bin", "skim.bin.events"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--skim", "skim.bin"], "exists"),
        (["--input", "skim.bin", "--skim", "skim.bin", "--overwrite"], "skim.bin"),
        (["--input", "skim.bin", "--output", "skim.bin.events", "--overwrite"], "skim.bin.events"),
        (["--input", "skim.bin", "--events", 3], "there is no event 3 in skim.bin.events"),
        (["--input", "skim.bin", "skim.zst"], "event 2 follows event 7"),
        (["--input", "skim.bin", SAMPLE / "raw.bin"], "skim.bin is a skim"),
        (["--skim", "other", "--events", 2, "--maxEvents", 2], "a skim holds each once"),
    ],
)
def test_what_would_lose_or_confuse_events_is_refused(skims, flags, message):
    before = {path: path.read_bytes() for path in skims.iterdir()}
    assert message in serial(*flags, cwd=skims, status=1)
    assert {path: path.read_bytes() for path in skims.iterdir()} == before


def test_skims_with_an_event_in_common_are_not_merged(skims, tmp_path):
    assert "2,5,7" in tool("merge", "-o", tmp_path / "all", skims / "skim.bin", skims / "skim.zst", status=1)
