"""Streamed input, skipped events and shards."""

import json
import os
import random
import signal
import struct
import subprocess
import threading

import h5py
import pytest

from places import ROOT, run
from programs import (
    HITSTREAM,
    SAMPLE,
    SERIAL,
    assert_refused,
    column,
    is_sanitized,
    make_data,
    pack_events,
    replace,
    rows,
    serial,
    succeed,
    tables,
)

COUNT = 12
FIRST_FED = 1200
UNLISTED_FED = 7
MEBIBYTE = 2**20


def marked(mark, padding=0):
    """An event that is quick to reconstruct, and has 2 * `mark` digis, so that its results tell which it is."""
    header = struct.pack("<Q", 0x5 << 60 | FIRST_FED << 8)
    trailer = struct.pack("<Q", 0xA << 60 | (mark + 2) << 32)
    return [(UNLISTED_FED, bytes(padding)), (FIRST_FED, header + bytes(8 * mark) + trailer)]


def packed(first, last):
    return pack_events([marked(mark) for mark in range(first, last + 1)])


def zstd(content):
    """One frame of stored blocks, made by hand so that a test knows where each byte lies."""
    size = 64 if len(content) < 2**16 else 2**17
    blocks = [content[start : start + size] for start in range(0, len(content), size)]
    return b"\x28\xb5\x2f\xfd\x00\x38" + b"".join(
        (len(block) << 3 | (i == len(blocks) - 1)).to_bytes(3, "little") + block for i, block in enumerate(blocks)
    )


def write(path, content):
    path.write_bytes(content)
    return path


def delivered(folder):
    """The number and the mark of each event in the results."""
    return [(int(row["event"]), int(row["digis"]) // 2) for row in rows(folder / "events.csv")]


def expected(numbers, count=COUNT):
    return [(number, (number - 1) % count + 1) for number in numbers]


def job(folder, *arguments, **options):
    serial("--csv", folder / "csv", *arguments, **options)
    return delivered(folder / "csv")


def piped(content, *arguments):
    result = subprocess.run(
        [SERIAL, "--input", "-", *map(str, arguments)], input=content, capture_output=True, check=False, timeout=500
    )
    return subprocess.CompletedProcess(result.args, result.returncode, result.stdout.decode(), result.stderr.decode())


@pytest.fixture
def small(tmp_path):
    return make_data(tmp_path / "small", [marked(mark) for mark in range(1, COUNT + 1)])


def test_every_way_to_read_gives_the_same_bytes(tmp_path, data, events, standard):
    raw = pack_events(events)
    first, rest = write(tmp_path / "a", pack_events(events[:1])), write(tmp_path / "b", zstd(pack_events(events[1:])))
    common = ["--data", data, "--overwrite", "--output", tmp_path / "out.h5", "--csv", tmp_path, "--validation"]
    serial(*common)
    preloaded = (tmp_path / "out.h5").read_bytes()

    def check(text):
        assert "all 3 events passed" in text
        assert (tmp_path / "out.h5").read_bytes() == preloaded
        assert tables(tmp_path) == tables(standard)
        (tmp_path / "out.h5").unlink()

    check(serial(*common, "--input", first, rest, "--numberOfThreads", 2))
    check(serial(*common, "--input", first, "--input", rest, "--preload", "--shard", "0/1"))
    check(piped(zstd(raw), *common).stdout)
    text = serial(*common, "--preloadLimit", "100kB")
    assert "raw.bin is too large to preload" in text
    check(text)
    assert not list(data.glob("*.index"))


@pytest.mark.parametrize("seed", range(6))
def test_any_selection_of_any_files(tmp_path, seed):
    """The shards of a job are that job, wherever the files, frames and blocks end."""
    rng = random.Random(seed)
    sizes = [0, 0, 8, 4096, 300_000, MEBIBYTE + 8, 7 * MEBIBYTE]
    events = [marked(mark, rng.choice(sizes)) for mark in range(1, COUNT + 1)]
    ends = [0, *sorted(rng.sample(range(COUNT + 1), 2)), COUNT]
    files = []
    for i in range(3):
        content = pack_events(events[ends[i] : ends[i + 1]])
        if content and rng.random() < 0.5:
            middle = rng.randrange(1, len(content))
            content = zstd(content[:middle]) + struct.pack("<III", 0x184D2A50, 4, 0) + zstd(content[middle:])
        files.append(write(tmp_path / f"part{i}", content))
    chosen = sorted(rng.sample(range(1, COUNT + 5), 7)) if seed % 3 == 0 else None
    skip, length, shards = rng.randrange(4), rng.choice([-1, 2, 30]), rng.choice([2, 3])
    places = range(skip, skip + length if length >= 0 else len(chosen or events))
    whole = expected(chosen[place % len(chosen)] if chosen else place + 1 for place in places)
    flags = ["--input", *files, "--skipEvents", skip, "--maxEvents", length, "--warmupEvents", rng.choice([0, 15])]
    flags += ["--numberOfThreads", 2, "--numberOfStreams", 3, "--eventsPerLaunch", rng.choice([1, 4])]
    flags += ["--events", ",".join(map(str, chosen))] if chosen else []

    assert job(tmp_path, *flags) == whole
    parts = [job(tmp_path, *flags, "--shard", f"{i}/{shards}", *["--preload"] * (i % 2)) for i in range(shards)]
    assert [event for part in parts for event in part] == whole
    assert max(map(len, parts)) - min(map(len, parts)) <= 1


def test_many_streams_and_many_events(tmp_path):
    count = 20_000
    path = write(tmp_path / "raw", pack_events([marked(1)]) * count)
    text = serial("--input", path, "--empty", "--numberOfThreads", 2, "--numberOfStreams", 64, "--eventsPerLaunch", 16)
    assert f"Processed {count} events" in text


def test_nothing_left_is_a_success(tmp_path, small):
    assert job(tmp_path, "--data", small, "--shard", "0/13", "--warmupEvents", 2, "--output", tmp_path / "a.h5") == []
    with h5py.File(tmp_path / "a.h5") as file:
        assert (file.attrs["input_events"], len(file["events/event"])) == (COUNT, 0)
    for source in (["--data", small], ["--input", write(tmp_path / "raw", packed(1, COUNT))]):
        text = serial(*source, "--empty", "--skipEvents", COUNT, "--maxEvents", 3)
        assert "no event is left after skipping 12" in text
        assert "Processed 0 events" in text


def test_shards_of_hits(tmp_path, data, standard):
    serial("--data", data, "--hits", standard / "hits.csv", "--csv", tmp_path, "--skipEvents", 1, "--shard", "1/2")
    assert column(tmp_path / "events.csv", "event") == [3]


def test_a_dumped_shard_runs_unchanged(tmp_path, small):
    flags = ["--input", small / "raw.bin", small / "raw.bin", "--skipEvents", 2, "--maxEvents", 30, "--shard", "2/3"]
    dump = write(tmp_path / "job.toml", serial(*flags, "--dumpConfig").encode())
    assert serial("--config", dump, "--dumpConfig") == dump.read_text()
    assert job(tmp_path, "--config", dump) == expected(range(23, 33))
    assert_refused(run(SERIAL, "--config", dump, "--maxEvents", 3), "not given by --shard")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--shard 3/3", "i from 0 to n - 1"),
        ("--shard 1", "i from 0 to n - 1"),
        ("--shard 0/2 --runForMinutes 1", "exclude each other"),
        ("--skipEvents -1", "at least 0"),
        ("--input raw missing", "cannot read missing"),
        ("--input .", "Is a directory"),
        ("--input empty", "empty is empty"),
        ("--input -", "standard input is empty"),
        ("--input - -", "only once"),
        ("--input - --shard 0/2", "standard input cannot tell"),
        ("--input raw --hits raw", "--input needs raw data"),
        ("--input raw --json raw", "raw, which is an input"),
        ("--input raw --output raw --overwrite", "raw, which is an input"),
        ("--input raw --maxEvents 2 --writeExpected counts", "event 3 was not reconstructed"),
    ],
)
def test_refusals(tmp_path, flags, message):
    write(tmp_path / "raw", packed(1, 3))
    write(tmp_path / "empty", b"")
    assert_refused(run(SERIAL, *flags.split(), cwd=tmp_path, stdin=subprocess.DEVNULL), message)
    assert (tmp_path / "raw").read_bytes() == packed(1, 3)


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        (b"\2\0", "the input is cut"),
        (packed(4, 4)[:-1], "the input is cut"),
        (struct.pack("<III", 1, FIRST_FED, 2**32 - 8), "is this raw data?"),
        (struct.pack("<III", 1, FIRST_FED, 12), "multiple of 8"),
    ],
    ids=["count", "fragment", "huge", "odd"],
)
def test_the_events_before_a_cut_are_kept(tmp_path, tail, message):
    sound, broken = write(tmp_path / "sound", packed(1, 1)), write(tmp_path / "broken", packed(2, 3) + tail)
    outputs = ["--csv", tmp_path, "--output", tmp_path / "out.h5", "--histogram"]
    result = run(SERIAL, "--input", sound, broken, sound, *outputs, "--maxEvents", 9, cwd=tmp_path)
    assert_refused(result, f"{broken}: event 4 (its event 3), offset {len(packed(2, 3))}: ", message)
    assert delivered(tmp_path) == expected([1, 2, 3])
    with h5py.File(tmp_path / "out.h5") as file:
        assert (list(file["events/event"]), file.attrs["input_events"]) == ([1, 2, 3], -1)
    assert (tmp_path / "histograms_serial.txt").exists()
    result = piped(packed(1, 2) + tail, "--csv", tmp_path / "piped")
    assert_refused(result, f"standard input: event 3, offset {len(packed(1, 2))}: ", message)
    assert delivered(tmp_path / "piped") == expected([1, 2])


def test_a_cut_fails_only_the_jobs_that_reach_it(tmp_path):
    path = write(tmp_path / "raw.zst", zstd(packed(1, 5))[:-9])
    where = f"event 5, offset {len(packed(1, 4))} of the decompressed data: the input is cut"
    assert job(tmp_path, "--input", path, "--maxEvents", 4) == expected([1, 2, 3, 4])
    assert f"Warning: beyond the events of this job, {path}: {where}" in serial("--input", path, "--shard", "0/2")
    assert_refused(run(SERIAL, "--input", path, "--shard", "1/2", "--csv", tmp_path), where)
    assert delivered(tmp_path) == expected([3, 4])
    assert_refused(run(SERIAL, "--input", path, "--preload", "--csv", tmp_path / "none"), where)
    assert not (tmp_path / "none" / "events.csv").exists()
    assert_refused(run(HITSTREAM, "index", path), where)
    assert not list(tmp_path.glob("*.index"))


def test_frames_of_zstd_and_pzstd(tmp_path):
    """The file holds two events compressed by zstd, and then the same three times by pzstd."""
    seeds = ROOT / "test" / "fuzz" / "seeds" / "RawStream"
    compressed = write(tmp_path / "raw.zst", (seeds / "frames.zst").read_bytes())
    plain = write(tmp_path / "raw", (seeds / "two-events").read_bytes() * 4)
    assert f"8 events, {plain.stat().st_size} bytes in 2 zstd frames" in succeed(HITSTREAM, "index", compressed)
    for path in (compressed, plain):
        serial("--input", path, "--skipEvents", 3, "--csv", tmp_path / f"{path.name}.csv")
    assert tables(tmp_path / "raw.zst.csv") == tables(tmp_path / "raw.csv")


def test_no_event_of_a_damaged_zstd_frame_is_kept(tmp_path):
    damaged = bytearray(zstd(packed(3, 6)) + b"oops")
    damaged[4] |= 4
    path = write(tmp_path / "raw", zstd(packed(1, 2)) + damaged)
    for result in (run(SERIAL, "--input", path, "--csv", tmp_path), piped(path.read_bytes(), "--csv", tmp_path)):
        assert_refused(result, "checksum", "The events from 3 on")
        assert not (tmp_path / "events.csv").exists()
    # Shards know of the damage beforehand, and divide the events before that frame.
    assert job(tmp_path, "--input", path, "--shard", "0/2") == expected([1])
    where = f"event 3, offset {len(packed(1, 2))} of the decompressed data: its zstd frame is damaged"
    assert_refused(run(SERIAL, "--input", path, "--shard", "1/2", "--csv", tmp_path), where)
    assert delivered(tmp_path) == expected([2])


def test_a_result_does_not_show_whether_there_was_an_index(tmp_path):
    files = [write(tmp_path / "a", packed(1, 3)), write(tmp_path / "b", zstd(packed(4, 9)))]
    serial("--input", *files, "--maxEvents", 2, "--output", tmp_path / "without.h5")
    succeed(HITSTREAM, "index", *files)
    serial("--input", *files, "--maxEvents", 2, "--output", tmp_path / "with.h5")
    assert (tmp_path / "without.h5").read_bytes() == (tmp_path / "with.h5").read_bytes()


def test_a_pipe_is_read_once(tmp_path):
    result = piped(packed(1, 20), "--warmupEvents", 40, "--skipEvents", 1, "--maxEvents", 30, "--csv", tmp_path)
    assert (result.returncode, delivered(tmp_path)) == (0, expected(range(2, 21), 20))
    assert "the job has only 19 events, since standard input can be read only once" in result.stdout
    result = piped(packed(1, 3), "--preload", "--maxEvents", 5, "--csv", tmp_path)
    assert (result.returncode, delivered(tmp_path)) == (0, expected(range(1, 6), 3))
    assert_refused(piped(packed(1, 3), "--preload", "--preloadLimit", 10), "too large to preload")


def test_a_fifo_that_gives_a_few_bytes_at_a_time(tmp_path):
    os.mkfifo(tmp_path / "fifo")

    def drip():
        with (tmp_path / "fifo").open("wb", buffering=0) as fifo:
            for byte in zstd(packed(1, 4)):
                fifo.write(bytes([byte]))

    writer = threading.Thread(target=drip, daemon=True)
    writer.start()
    assert job(tmp_path, "--input", tmp_path / "fifo") == expected([1, 2, 3, 4])
    writer.join()


def test_a_signal_ends_a_job_on_an_idle_pipe(tmp_path):
    command = [SERIAL, "--input", "-", "--csv", tmp_path, "--validation"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(packed(1, 1) + b"\2\0")
        process.stdin.flush()
        # The event fails its validation, which shows that it was processed without waiting for more.
        assert any(line.startswith(b"Event 1") for line in process.stdout)
        process.send_signal(signal.SIGTERM)
        assert b"cut" not in process.stdout.read()
    assert delivered(tmp_path) == expected([1])
    os.mkfifo(tmp_path / "fifo")
    with subprocess.Popen([SERIAL, "--input", tmp_path / "fifo", "--empty"], stdout=subprocess.PIPE) as process:
        assert any(line.startswith(b"Processing all events") for line in process.stdout)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=100) == 128 + signal.SIGINT


def test_failed_events_of_a_stream_are_saved(tmp_path, small):
    for name, size in (("digicluster", 12), ("tracks", 4), ("vertices", 4)):
        replace(small / f"{name}.bin", bytes(size))
    result = piped(packed(1, 3), "--data", small, "--validation", "--saveFailed", tmp_path / "saved")
    assert_refused(result, "expected counts for only 1 events")
    assert (tmp_path / "saved" / "raw.bin").read_bytes() == packed(2, 2)


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("preload", [[], ["--preload"]])
def test_a_shard_does_not_read_the_others(tmp_path, compress, preload):
    """Damage in the first shard's events, of which the index cannot know, does not reach the second."""
    halves = [pack_events([marked(mark, 8192) for mark in marks]) for marks in ((1, 2), (3, 4))]
    path = write(tmp_path / "raw", b"".join(map(zstd, halves) if compress else halves))
    assert ("in 2 zstd frames" in succeed(HITSTREAM, "index", path)) == compress
    before = path.stat()
    with path.open("r+b") as file:
        file.seek(5000)
        file.write(b"\xff" * 8000)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert job(tmp_path, "--input", path, "--shard", "1/2", *preload) == expected([3, 4])
    assert_refused(run(SERIAL, "--input", path, "--shard", "0/2", "--empty", *preload), f"{path}: event ")


def test_a_stale_or_damaged_index_is_made_anew(tmp_path):
    path, sidecar = write(tmp_path / "raw", packed(1, 4)), tmp_path / "raw.index"
    assert "4 events" in succeed(HITSTREAM, "index", path)
    sound = sidecar.read_bytes()
    rng = random.Random(1)
    damaged = [b"", sound[:-1], sound + bytes(8)]
    for word in range(0, len(sound), 8):
        place = word + rng.randrange(8)
        damaged.append(sound[:place] + bytes([sound[place] ^ 1 << rng.randrange(8)]) + sound[place + 1 :])
    for content in damaged:
        sidecar.write_bytes(content)
        assert "Processed 2 events" in serial("--input", path, "--shard", "1/2", "--empty")
        assert sidecar.read_bytes() == sound

    before = path.stat()
    path.write_bytes(pack_events([marked(mark) for mark in (4, 3, 2, 1)]))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert job(tmp_path, "--input", path, "--shard", "1/2") == [(3, 2), (4, 1)]
    assert_refused(run(SERIAL, "--input", path, sidecar), "is an index")


def test_a_read_only_directory_gets_no_index(tmp_path, small):
    before = sorted(small.iterdir())
    small.chmod(0o555)
    assert job(tmp_path, "--data", small, "--shard", "1/4") == expected([4, 5, 6])
    assert_refused(run(HITSTREAM, "index", small), "cannot write", "read-only")
    assert sorted(small.iterdir()) == before
    small.chmod(0o755)


@pytest.mark.skipif(is_sanitized(), reason="a sanitizer keeps freed memory")
def test_memory_is_flat(tmp_path):
    def peak(copies, *flags):
        command = [SERIAL, "--input", *[SAMPLE / "raw.bin"] * copies, "--empty", "--json", tmp_path / "report.json"]
        # A process starts with the peak of its parent, so that must be a small one.
        succeed("sh", "-c", '"$@"; exit $?', "sh", *command, *flags)
        return json.loads((tmp_path / "report.json").read_text())["memory"]["peakResidentBytes"]

    size = (SAMPLE / "raw.bin").stat().st_size
    usual = peak(4)
    assert peak(40) < usual + 4 * size
    assert peak(40, "--preload") > 40 * size > 2 * usual
