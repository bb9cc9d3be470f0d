"""Bad files, damaged and oversized events, signals and short memory."""

import json
import math
import os
import re
import resource
import signal
import struct
import subprocess
import time
import zlib
from pathlib import Path

import h5py
import pytest

from places import run
from programs import (
    SERIAL,
    assert_refused,
    column,
    is_sanitized,
    make_data,
    pack_events,
    patch,
    read_events,
    replace,
    rows,
    serial,
    tables,
)

GIBIBYTE = 2**30


def limit_memory_and_time():
    # A sanitizer reserves terabytes of address space.
    if not is_sanitized():
        resource.setrlimit(resource.RLIMIT_AS, (GIBIBYTE, GIBIBYTE))
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))


def assert_refused_quickly(data, file, *messages):
    result = run(SERIAL, "--data", data, "--validation", preexec_fn=limit_memory_and_time)
    assert_refused(result, data / file)
    assert all(message in result.stdout.replace(str(data), "") for message in messages), result.stdout
    assert result.stdout.count("\n") == 1


@pytest.mark.parametrize(
    ("damage", "messages"),
    [
        (lambda raw: b"", ["empty"]),
        (lambda raw: raw[:-100], ["event 3, offset", "too short"]),
        (lambda raw: raw + b"\0\0", ["event 4"]),
        (lambda raw: raw[:8] + struct.pack("<I", 2**32 - 8) + raw[12:], ["event 1, offset 4", "4294967288 bytes"]),
        (lambda raw: raw[:8] + struct.pack("<I", 12) + raw[12:], ["event 1, offset 4", "multiple of 8"]),
        (lambda raw: struct.pack("<I", 2**32 - 1) + bytes(80), ["event 1"]),
        (lambda raw: b"<!DOCTYPE html><html><body>404 Not Found</body></html>", ["offset 4", "is this raw data?"]),
    ],
)
def test_bad_raw_data(own_data, damage, messages):
    replace(own_data / "raw.bin", damage((own_data / "raw.bin").read_bytes()))
    assert_refused_quickly(own_data, "raw.bin", *messages)


@pytest.mark.parametrize("name", ["fedIds", "cablingMap", "gain", "cpefast", "beamspot", "digicluster", "vertices"])
def test_short_and_missing_files(own_data, name):
    path = own_data / f"{name}.bin"
    replace(path, path.read_bytes()[:9])
    assert_refused_quickly(own_data, path.name, "short")
    path.unlink()
    assert_refused_quickly(own_data, path.name, "No such file")
    path.mkdir()
    assert_refused_quickly(own_data, path.name, "directory")


@pytest.mark.parametrize(
    ("file", "offset", "layout", "value", "message"),
    [
        ("cpefast.bin", 16, "<I", 2**31, "2147483648 modules"),
        ("cpefast.bin", 20 + 112 * 7 + 64, "<f", math.nan, "module 7"),
        ("beamspot.bin", 4, "<f", math.inf, "position"),
        ("gain.bin", 24028, "<f", math.nan, "finite"),
        ("gain.bin", 24048, "<I", 2**32 - 2, "short"),
        ("cablingMap.bin", 1440128, "<I", 2**32 - 1, "short"),
        ("fedIds.bin", 0, "<I", 2**32 - 1, "short"),
        ("fedIds.bin", 4, "<I", 7, "7 is not a pixel FED"),
    ],
)
def test_senseless_conditions(own_data, file, offset, layout, value, message):
    patch(own_data / file, offset, layout, value)
    assert_refused_quickly(own_data, file, message)


def of_event(folder, name, event):
    return [row for row in rows(folder / name) if row["event"] == str(event)]


def test_damage_is_counted_and_leaves_other_events_alone(tmp_path, events, standard):
    (short_fed, _), (crc_fed, fragment), *rest = events[1]
    flagged = fragment[:-8] + bytes([fragment[-8] | 4]) + fragment[-7:]
    damaged = [(short_fed, bytes(8)), (crc_fed, flagged), *rest]
    data = make_data(tmp_path / "data", [events[0], damaged, events[2], damaged, []])
    text = serial("--data", data, "--csv", tmp_path, "--numberOfThreads", 2)
    assert re.search(rf"\n 2 of type 39 \(.+\), first in event 2, FED {crc_fed}\n", text)
    assert re.search(rf"\n 2 of type 42 \(.+\), first in event 2, FED {short_fed}\n", text)
    for event in (1, 3):
        assert of_event(tmp_path, "tracks.csv", event) == of_event(standard, "tracks.csv", event)
    assert list(rows(tmp_path / "events.csv")[4].values()) == ["5"] + 7 * ["0"]


@pytest.mark.parametrize(("limit", "count"), [("clusters.maxWords", "digis"), ("clusters.maxClusters", "clusters")])
def test_an_event_beyond_a_limit_is_marked_and_the_job_goes_on(tmp_path, data, standard, limit, count):
    counts = column(standard / "events.csv", count)
    arguments = ["--set", f"{limit}={(max(counts) + sorted(counts)[1]) // 2}", "--eventsPerLaunch", 2]
    result = run(SERIAL, "--data", data, "--csv", tmp_path, *arguments)
    largest = counts.index(max(counts)) + 1
    assert result.returncode == 2
    assert f"Event {largest} is refused by module 'clusters'" in result.stdout
    assert "1 of 3 events were refused for being beyond a limit\nProcessed 3 events" in result.stdout
    assert column(tmp_path / "events.csv", "status") == [int(event == largest) for event in (1, 2, 3)]
    others = [row for row in rows(standard / "tracks.csv") if row["event"] != str(largest)]
    assert rows(tmp_path / "tracks.csv") == others


@pytest.mark.parametrize("which", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_drains_the_job_and_closes_the_outputs(tmp_path, data, which):
    command = [SERIAL, "--data", data, "--csv", tmp_path, "--maxEvents", "2000", "--numberOfStreams", "3"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not any(path.stat().st_size > 10**5 for path in tmp_path.iterdir()):
            time.sleep(0.02)
        process.send_signal(which)
        text = process.communicate(timeout=300)[0]
    assert process.returncode == 128 + which
    count = int(re.search(rf"Interrupted by {which.name} after (\d+) events", text)[1])
    assert 0 < count < 2000
    assert column(tmp_path / "events.csv", "event") == list(range(1, count + 1))
    assert (tmp_path / "hits.csv").read_text().count("\n") - 1 == sum(column(tmp_path / "events.csv", "clusters"))
    assert len(list(tmp_path.iterdir())) == 4


def test_chosen_events_keep_their_numbers(tmp_path, data, standard):
    assert "all 2 events passed" in serial("--data", data, "--events", "3,2-3", "--csv", tmp_path, "--validation")
    assert rows(tmp_path / "tracks.csv") == of_event(standard, "tracks.csv", 2) + of_event(standard, "tracks.csv", 3)


def test_a_failed_event_is_saved_and_can_be_replayed(tmp_path, events):
    data = make_data(tmp_path / "data", [[], events[1], events[2]])
    saved = tmp_path / "saved"
    failing = ["--deviceMemory", "4KiB"]
    result = run(SERIAL, "--data", data, "--events", "2-3", "--saveFailed", saved, *failing)
    assert_refused(result, "The events in flight (2) are saved", "event 2", "Only the five conditions files")
    assert (saved / "raw.bin").read_bytes() == pack_events([events[1]])
    assert_refused(run(SERIAL, "--data", saved, *failing), "event 1", "memory")
    assert "Processed 1 events" in serial("--data", saved)
    assert_refused(run(SERIAL, "--data", data, "--saveFailed", saved), "already holds")
    assert read_events(saved, 1) == [events[1]]


def test_short_memory_runs_fewer_events_at_once(tmp_path, data, standard):
    alone = float(re.search(r"\n  cpu +\d+ +\d+ +(\S+)", serial("--data", data, "--stats"))[1])
    limit = f"{math.ceil(1.5 * alone)}MiB"
    text = serial("--data", data, "--csv", tmp_path, "--eventsPerLaunch", 3, "--deviceMemory", limit, "--stats")
    assert "memory" in text
    assert float(re.search(r"\n  cpu +\d+ +\d+ +(\S+)", text)[1]) <= math.ceil(1.5 * alone)
    assert tables(tmp_path) == tables(standard)


@pytest.mark.parametrize("flags", ["--poison", "--poison --allocator direct", "--syncEachLaunch", "--noGraphs"])
def test_diagnostics_do_not_change_the_results(tmp_path, data, standard, flags):
    serial("--data", data, "--csv", tmp_path, *flags.split())
    assert tables(tmp_path) == tables(standard)


def test_a_failed_write_is_an_error_and_leaves_no_table(tmp_path, data):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**5, 10**5))

    assert_refused(run(SERIAL, "--data", data, "--csv", tmp_path, preexec_fn=limit_file_size), ".csv: File too large")
    assert not list(tmp_path.iterdir())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--hits mine/hits.csv --csv mine", "mine/hits.csv, which is an input"),
        ("--hits mine/hits.csv --csv link --json job.json", "link/hits.csv, which is an input"),
        ("--trace data/raw.bin", "data/raw.bin, which is an input"),
        ("--json data/raw.bin --set no.such=1", "data/raw.bin, which is an input"),
        ("--config job.toml --json job.toml", "job.toml, which is an input"),
        ("--set gains.data=mine --json mine/gain.bin", "input of module 'gains'"),
        ("--set gains.data=mine --json mine/gain.bin --set no.such=1", "input of module 'gains'"),
        ("--set beamSpot.changes=2=later.bin --trace data/later.bin", "input of module 'beamSpot'"),
        ("--validation --writeExpected data", "input of module 'validation'"),
        ("--output a --json ./a", "would both write"),
        ("--json a --trace ./a", "would both write"),
        ("--csv a --json a", "would both write"),
        ("--csv a --set more.type=CsvOutput --set more.directory=a/", "would both write"),
    ],
)
def test_an_output_never_replaces_an_input_or_another_output(tmp_path, own_data, standard, arguments, message):
    (tmp_path / "mine").mkdir()
    (tmp_path / "link").symlink_to("mine")
    (tmp_path / "mine/hits.csv").write_bytes((standard / "hits.csv").read_bytes())
    (tmp_path / "job.toml").write_text("[tracks]\nminHits = 4")
    before = contents(tmp_path)
    assert_refused(run(SERIAL, "--data", own_data, *arguments.split(), cwd=tmp_path), message)
    assert contents(tmp_path) == before


def test_rejected_events_are_neither_validated_nor_searched_for_errors(tmp_path, data):
    flags = ["--data", data, "--validation", "--json", tmp_path / "job.json"]
    for setting in ("type=VertexFilter", "minSumPt2=1e9", "before=errors"):
        flags += ["--set", f"none.{setting}"]
    messages = ["3 events were rejected by a filter and not checked", "no event was checked"]
    assert_refused(run(SERIAL, *flags), *messages, "3 refused or rejected events are not counted")
    found = json.loads((tmp_path / "job.json").read_text())["modules"]["validation"]
    assert found == dict(passed=False, events=0, failed=0, notChecked=3)
    assert "all 0 events passed" in serial(*flags, "--maxEvents", 0)


def test_a_closed_pipe_does_not_lose_the_results(tmp_path, data, standard):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        subprocess.run([SERIAL, "--data", data, "--csv", tmp_path], stdout=pipe, check=True, timeout=300)
    assert tables(tmp_path) == tables(standard)


def test_a_dump_that_cannot_be_written_fails():
    with Path("/dev/full").open("w") as full:
        result = subprocess.run([SERIAL, "--dumpConfig"], stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (result.returncode, "cannot write" in result.stderr) == (1, True)


def run_in_200_megabytes(*arguments):
    if is_sanitized():
        pytest.skip("a sanitizer reserves terabytes of address space")
    return run(SERIAL, *arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 * 10**8, 2 * 10**8)))


def test_threads_that_cannot_start(data):
    assert_refused(run_in_200_megabytes("--data", data, "--numberOfThreads", 64), "cannot start 64 threads")


def test_raw_data_of_zeros(own_data):
    path = own_data / "raw.bin"
    assert "Warning" not in serial("--data", own_data, "--empty")
    replace(path, bytes(40))
    assert f"Warning: no event in {path} has any fragment" in serial("--data", own_data, "--empty")
    os.truncate(path, 5 * 10**7)
    assert_refused(run_in_200_megabytes("--data", own_data, "--empty"), path, "offset", "does not fit in memory")


def test_a_geometry_without_its_last_bytes(own_data):
    replace(own_data / "cpefast.bin", (own_data / "cpefast.bin").read_bytes()[:-3])
    assert_refused_quickly(own_data, "cpefast.bin", "too short")


def test_event_numbers_that_wrap_are_noted(data):
    assert "event 5 is its event 2" in serial("--data", data, "--empty", "--events", "1,5")
    assert "wrap" not in serial("--data", data, "--empty", "--events", "3")


def test_the_checksums_are_those_of_the_files_read(tmp_path, data, own_data):
    patch(own_data / "beamspot.bin", 0, "<f", 0.0123)
    serial("--data", data, "--set", f"beamSpot.data={own_data}", "--maxEvents", 1, "--output", tmp_path / "r.h5")
    with h5py.File(tmp_path / "r.h5") as file:
        lines = file.attrs["conditions"].splitlines()
    assert len(lines) == 5
    for path in (own_data / "beamspot.bin", data / "gain.bin"):
        assert f"{zlib.crc32(path.read_bytes()):08x} {path.name}" in lines
