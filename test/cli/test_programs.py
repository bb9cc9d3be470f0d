"""cuda and serial as replacements for the programs of pixeltrack-standalone, and their results."""

import os
import re
import shutil
import struct

import pytest

from places import BUILD, run, shared_data
from programs import CUDA, HITSTREAM, SERIAL, assert_refused, column, patch, replace, serial, succeed, tables

LAST_LINE = re.compile(
    r"Processed (\d+) events in (\d\.\d{6}e[-+]\d\d) seconds, throughput (\S+) events/s, "
    r"CPU usage per thread: \d+\.\d%"
)
NO_GPU = os.environ | {"CUDA_VISIBLE_DEVICES": ""}


@pytest.mark.parametrize(
    ("arguments", "start", "count"),
    [
        ("", "3 events, with 1 concurrent events and 1 threads.", 3),
        ("--maxEvents -1 --numberOfThreads 2", "3 events, with 2 concurrent events and 2 threads.", 3),
        ("--maxEvents=010 --numberOfStreams=4", "10 events, with 4 concurrent events and 1 threads.", 10),
        ("--maxEvents 0", "0 events, with 1 concurrent events and 1 threads.", 0),
        ("--warmupEvents 5", "3 events, after 5 events of warm up, with 1 concurrent events and 1 threads.", 3),
        ("--maxEvents 1 --maxEvents 2", "2 events, with 1 concurrent events and 1 threads.", 2),
    ],
)
def test_output_lines(data, arguments, start, count):
    first, last = serial("--data", data, "--empty", *arguments.split()).splitlines()
    assert first == f"Processing {start}"
    events, seconds, rate = LAST_LINE.fullmatch(last).groups()
    assert int(events) == count
    assert float(rate) == pytest.approx(count / float(seconds), rel=1e-5)


def test_running_by_time_takes_whole_passes(data):
    first, last = serial("--data", data, "--empty", "--runForMinutes", 0).splitlines()
    assert first.startswith("Processing for about 0 minutes, with")
    assert LAST_LINE.fullmatch(last)[1] == "3"


def test_zero_threads_means_all_cores(data):
    cores = min(256, len(os.sched_getaffinity(0)))
    assert f"and {cores} threads." in serial("--data", data, "--empty", "--numberOfThreads", 0)


@pytest.mark.parametrize("program", [CUDA, SERIAL])
def test_help_and_version(program):
    text = succeed(program, "-h")
    assert all(word in text for word in ("Events:", "Results:", "--numberOfStreams", "Examples:"))
    assert re.fullmatch(r"Hitstream \d+\.\d+\.\d+\n", succeed(program, "--version"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--fast", "--fast"),
        ("stray", "stray"),
        ("--maxEvents", "--maxEvents"),
        ("--maxEvents ten", "--maxEvents takes a whole number, not 'ten'"),
        ("--maxEvents 1e3", "not '1e3'"),
        ("--maxEvents 99999999999999999999", "--maxEvents"),
        ("--numberOfThreads -1", "--numberOfThreads must be at least 0"),
        ("--numberOfStreams 100000", "--numberOfStreams can be at most"),
        ("--eventsPerLaunch 0", "--eventsPerLaunch must be at least 1"),
        ("--maxEvents 1 --runForMinutes 1", "exclude each other"),
        ("--data nowhere", "'nowhere' does not exist"),
        ("--csv --validation", "--csv needs a value"),
        ("--csv /dev/null/tables", "/dev/null/tables"),
        ("--json nowhere/job.json", "nowhere/job.json"),
        ("--trace nowhere/trace.json", "nowhere/trace.json"),
        ("--empty --csv tables", "--empty leaves no results"),
        ("--backend cuda", "--backend takes cpu"),
        ("--deviceMemory plenty", "--deviceMemory"),
        ("--preloadLimit -1", "cannot be negative"),
        ("--events 0", "not an event number"),
        ("--events 3-1", "runs backwards"),
        ("--keep hits", "--keep needs --output"),
        ("--output a.h5 --keep hit", "label 'hit', which no module gives; did you mean 'hits'?"),
        ("--tracks loose", "--tracks needs --transfer"),
        ("--transfer --tracks tight", "--tracks takes all|loose"),
        ("--eventsPerFile 5", "--eventsPerFile needs --output"),
        ("--eventsPerLaunch many", "--eventsPerLaunch takes a whole number"),
        ("--hits a.csv --validation", "--validation needs raw data"),
    ],
)
def test_bad_arguments_are_named(tmp_path, arguments, message):
    assert_refused(run(SERIAL, *arguments.split(), cwd=tmp_path), message)
    assert not list(tmp_path.iterdir())


def test_the_cpu_backend_of_cuda(tmp_path, data, standard):
    text = succeed(CUDA, "--backend", "cpu", "--data", data, "--csv", tmp_path)
    assert text.startswith("Found 0 devices\nUsing the CPU backend")
    assert tables(tmp_path) == tables(standard)


def test_without_a_gpu_the_cpu_is_never_taken_silently():
    assert_refused(run(CUDA, "--backend", "cuda", env=NO_GPU), "no usable GPU")
    result = run(CUDA, "--empty", env=NO_GPU)
    assert (result.returncode, "Using the CPU backend" in result.stdout, "no usable GPU" in result.stdout) in {
        (0, True, False),
        (1, False, True),
    }


@pytest.mark.parametrize(("name", "count"), [("real", 2), ("ttbar-pu50", 50)])
def test_results_are_those_of_the_reference(tmp_path, name, count):
    data = shared_data(name)
    text = serial("--data", data, "--validation", "--histogram", "--csv", ".", "--numberOfThreads", 2, cwd=tmp_path)
    assert f"CountValidator: all {count} events passed validation" in text
    missing = [] if (data / "reference" / "hits.csv.gz").exists() else ["--allowMissing"]
    assert "histogram" in succeed(HITSTREAM, "compare", tmp_path, data / "reference", *missing).lower()


def test_validation_covers_warm_up_and_repeats(data):
    text = serial("--data", data, "--validation", "--warmupEvents", 1, "--maxEvents", 4)
    assert "CountValidator: all 5 events passed validation\n" in text


@pytest.mark.parametrize(
    ("file", "offset", "change", "name"),
    [
        ("digicluster.bin", 12, 1, "modules"),
        ("digicluster.bin", 16, -1, "digis"),
        ("digicluster.bin", 20, 1, "clusters"),
        ("tracks.bin", 4, 500, "tracks"),
        ("vertices.bin", 4, 3, "vertices"),
    ],
)
def test_validation_fails_with_an_altered_count(tmp_path, own_data, file, offset, change, name):
    altered = struct.unpack_from("<I", (own_data / file).read_bytes(), offset)[0] + change
    patch(own_data / file, offset, "<I", altered)
    result = run(SERIAL, "--data", own_data, "--events", "1-2", "--validation", "--histogram", cwd=tmp_path)
    assert_refused(result)
    assert re.search(rf"\nEvent 2 \n N\({name}\) is \d+ expected {altered}\b", result.stdout)
    assert result.stdout.endswith(
        "CountValidator: 1 events failed validation (see details above)\n\n"
        "----------\nCaught std::runtime_error\nCountValidator failed\n"
    )
    assert not (tmp_path / "histograms_serial.txt").exists()


@pytest.mark.parametrize(("threads", "streams", "batch"), [(1, 4, 1), (3, 2, 1), (2, 2, 2), (1, 1, 5)])
def test_bytes_do_not_depend_on_threads_streams_or_batches(tmp_path, data, standard, threads, streams, batch):
    shape = ["--numberOfThreads", threads, "--numberOfStreams", streams, "--eventsPerLaunch", batch]
    serial("--data", data, "--csv", tmp_path, "--warmupEvents", 1, *shape)
    assert tables(tmp_path) == tables(standard)


def test_written_counts_validate(own_data, standard):
    for name in ("digicluster.bin", "tracks.bin", "vertices.bin"):
        (own_data / name).unlink()
    assert_refused(run(SERIAL, "--data", own_data, "--validation"), "digicluster.bin")
    serial("--data", own_data, "--writeExpected", own_data, "--numberOfThreads", 2)
    assert list(struct.unpack("<3I", (own_data / "tracks.bin").read_bytes())) == column(
        standard / "events.csv", "tracks"
    )
    assert "all 3 events passed validation\nProcessed" in serial("--data", own_data, "--validation")


def test_counts_of_part_of_the_input_are_not_written(tmp_path, data):
    assert_refused(run(SERIAL, "--data", data, "--maxEvents", 1, "--writeExpected", tmp_path), "event 2")
    assert not list(tmp_path.iterdir())


def test_histograms_hold_the_results(tmp_path, data, standard):
    succeed(CUDA, "--backend=cpu", "--data", data, "--histogram", "--numberOfThreads", 2, cwd=tmp_path)
    lines = [line.split(" ") for line in (tmp_path / "histograms_cuda.txt").read_text().splitlines()]
    assert (len(lines), lines) == (33, sorted(lines))
    assert all(len(line) == 4 + int(line[1]) for line in lines)
    entries = {line[0]: sum(map(int, line[4:])) for line in lines}
    counts = {"digi_adc": "digis", "hit_gz": "clusters", "track_pt": "good_tracks", "vertex_z": "vertices"}
    for histogram, count in counts.items():
        assert entries[histogram] == sum(column(standard / "events.csv", count))


def test_empty_needs_no_conditions_and_writes_nothing(tmp_path, own_data):
    replace(own_data / "gain.bin", b"")
    assert "CountValidator" not in serial("--data", own_data, "--empty", "--validation", "--histogram", cwd=tmp_path)
    assert list(tmp_path.iterdir()) == [own_data]


def test_a_moved_build_uses_its_own_files(tmp_path, data):
    moved = tmp_path / "moved build"
    shutil.copytree(BUILD / "lib", moved / "lib", ignore=shutil.ignore_patterns("*.a", "examples"))
    (moved / "bin").mkdir()
    program = shutil.copy(SERIAL, moved / "bin")
    (moved / "share").symlink_to(BUILD / "share")
    assert "all 1 events passed" in succeed(program, "--validation", "--maxEvents", 1, cwd="/")
    (moved / "bin" / "data").symlink_to(data)
    assert "Processing 3 events" in succeed(program, "--empty")
    (moved / "lib" / "hitstream" / "vertex.so").unlink()
    assert_refused(run(program), "no plugin has the type 'VertexFinder'")
