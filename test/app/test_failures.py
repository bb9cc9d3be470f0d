"""Bad files, damaged and oversized events, signals and short memory."""

import math
import re
import resource
import signal
import struct
import subprocess
import time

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
    assert_refused(result, "The events in flight (2) are saved", "event 2")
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

    assert_refused(run(SERIAL, "--data", data, "--csv", tmp_path, preexec_fn=limit_file_size), "hits.csv")
    assert not list(tmp_path.iterdir())
