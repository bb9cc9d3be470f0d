"""--hits from result files, compressed files, pipes and several files, held or streamed."""

import gzip
import random
import subprocess
import sys
import zlib

import h5py
import pyarrow as pa
import pytest

from places import run
from programs import SERIAL, assert_refused, column, is_sanitized, make_data, serial, tables
from ranged import kept_ranges

NUMBERS = [0, 3, 4, 10, 11, 2**40]
STREAMED = ["--preloadLimit", "0"]
PRELOAD = ["--preload"]


class Table:
    """Six small events with the hits of a few FEDs each, and the folder of their results."""

    def __init__(self, folder, events):
        data = make_data(folder / "data", [event[k::10] for event in events for k in (0, 1)])
        serial("--data", data, "--csv", folder / "raw")
        self.header, *rows = (folder / "raw/hits.csv").read_text().splitlines(keepends=True)
        self.rows = [f"{NUMBERS[int(event) - 1]},{rest}" for event, rest in (row.split(",", 1) for row in rows)]
        self.path = folder / "given.csv"
        self.path.write_text(self.text())
        self.result = folder / "result.h5"
        serial("--hits", self.path, "--csv", folder, "--output", self.result, "--keep", "hits")
        self.tables = tables(folder)
        assert column(folder / "events.csv", "event") == NUMBERS

    def text(self, *numbers):
        return self.header + "".join(row for n in numbers or NUMBERS for row in self.rows if row.startswith(f"{n},"))

    def shuffled(self):
        return self.header + "".join(random.Random(1).sample(self.rows, len(self.rows)))


@pytest.fixture(scope="module")
def table(tmp_path_factory, events):
    return Table(tmp_path_factory.mktemp("table"), events)


def hits(*paths):
    return ["--hits", *paths]


def provenance(path):
    with h5py.File(path) as file:
        return {name: file.attrs.get(name) for name in ("input_events", "input_checksum", "covered_events")}


def write(path, text):
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


@pytest.mark.parametrize("form", ["streamed", "gzip", "zstd", "pipe", "preloaded pipe", "parts"])
def test_every_form_gives_the_same_results(table, tmp_path, form):
    text = table.text().encode()
    flags = {
        "streamed": [*hits(table.path), *STREAMED],
        "gzip": [*hits(write(tmp_path / "a", gzip.compress(text, 1))), *STREAMED],
        "zstd": hits(write(tmp_path / "b", pa.compress(text, "zstd", asbytes=True))),
        "pipe": [*hits("-"), "--warmupEvents", 9],
        "preloaded pipe": [*hits("-"), *PRELOAD],
        "parts": [*hits(table.path), *STREAMED, "--resume", "--rangeEvents", 2],
    }[form]
    outputs = ["--csv", tmp_path, "--output", tmp_path / "r.h5", "--keep", "hits"]
    serial(*flags, *outputs, "--numberOfThreads", 2, input=text.decode())
    assert tables(tmp_path) == table.tables
    assert provenance(tmp_path / "r.h5") == provenance(table.result)
    assert provenance(tmp_path / "r.h5")["input_checksum"] == f"{zlib.crc32(text):08x}"


@pytest.mark.parametrize(
    "flags",
    ["", "--events 0,10", "--skipEvents 2 --maxEvents 9", "--shard 1/2", "--events 3-4,11 --maxEvents 7 --shard 1/2"],
)
def test_a_stream_takes_the_events_that_memory_gives_in_any_order_of_rows_and_files(table, tmp_path, flags):
    serial(*hits(table.path), *flags.split(), "--csv", tmp_path / "held")
    inputs = {
        "shuffled": [write(tmp_path / "a", table.shuffled())],
        "unsorted": [write(tmp_path / "b", table.text(4, 0, 3, 2**40, 11, 10))],
        "several": [write(tmp_path / "c", table.text(3, 10, 2**40)), write(tmp_path / "d", table.text(0, 4, 11))],
        "result": [table.result],
    }
    for name, paths in inputs.items():
        serial(*hits(*paths), *STREAMED, *flags.split(), "--csv", tmp_path / name)
        assert tables(tmp_path / name) == tables(tmp_path / "held"), name


def test_a_stream_that_skips_rows_keeps_their_decimal_mark(table, tmp_path):
    module, x, y, z = (table.rows[0].split(",")[table.header.split(",").index(name)] for name in ("module", *"xyz"))
    whole = ";".join(str(round(float(value))) for value in (x, y, z))
    text = f"event;module;x;y;z\n1;{module};{x};{y};{z}\n".replace(".", ",") + f"2.000;{module};{whole}\n"
    flags = ["--set", "source.tolerance=1", "--events", 2000, "--csv", tmp_path]
    serial(*hits(write(tmp_path / "a", text)), *STREAMED, *flags)
    assert column(tmp_path / "events.csv", "event") == [2000]


def test_a_job_that_repeats_its_hits_holds_them_unless_they_are_too_many(table, tmp_path):
    parts = [write(tmp_path / str(n), table.text(n)) for n in NUMBERS]
    # Room for the first tables while they are checked, and later for the two chosen events.
    flags = ["--preloadLimit", 250_000, "--maxEvents", 7]
    assert "too large to preload" in serial(*hits(*parts), *flags)
    assert "too large to preload" not in serial(*hits(*parts), *flags, "--events", "10-11", "--csv", tmp_path)
    assert column(tmp_path / "events.csv", "event") == [10, 11, 10, 11, 10, 11, 10]


@pytest.mark.parametrize(
    ("flags", "numbers", "whole"),
    [
        ("--events 3,10", [3, 10], False),
        ("--skipEvents 4", NUMBERS[4:], True),
        ("--skipEvents 9", [], True),
        ("--maxEvents 9", NUMBERS, True),
    ],
)
def test_a_pipe_is_read_once(table, tmp_path, flags, numbers, whole):
    printed = serial(*hits("-"), *flags.split(), "--output", tmp_path / "r.h5", "--csv", tmp_path, input=table.text())
    assert column(tmp_path / "events.csv", "event") == numbers
    assert provenance(tmp_path / "r.h5")["input_events"] == (6 if whole else -1)
    assert ("can be read only once" in printed) == ("maxEvents" in flags)


def test_a_job_does_not_wait_for_the_end_of_a_pipe(table, tmp_path):
    command = [SERIAL, *hits("-"), "--maxEvents", "1", "--csv", tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as job:
        job.stdin.write(table.text(0) + table.rows[-1])
        job.stdin.flush()
        assert job.wait(timeout=200) == 0
    assert column(tmp_path / "events.csv", "event") == [0]


@pytest.mark.parametrize("piped", [False, True])
def test_a_table_without_hits_adds_nothing_to_others(table, tmp_path, piped):
    empty = write(tmp_path / "empty", table.header)
    full = "-" if piped else write(tmp_path / "full", table.text(0, 3))
    assert run(SERIAL, *hits(empty, full, empty), "--csv", tmp_path, input=table.text(0, 3)).returncode == 0
    assert column(tmp_path / "events.csv", "event") == [0, 3]
    result = run(SERIAL, *hits(empty, "-" if piped else empty), input=table.header)
    assert (result.returncode, "has no hit" in result.stdout) == (1, True)


def test_what_would_lose_or_merge_hits_is_refused(table, tmp_path):
    first, again = write(tmp_path / "first", table.text(0, 3)), write(tmp_path / "again", table.text(3, 4))
    cut = write(tmp_path / "cut", gzip.compress(table.text().encode(), 1)[:-9000])
    serial(*hits(table.path), "--output", tmp_path / "bare.h5")
    with h5py.File(write(tmp_path / "wrong.h5", table.result.read_bytes()), "r+") as file:
        file["hits/module"][5] = 2000
    cases = [
        (hits(first, again), "", f"event 3 is in both {first} and {again}"),
        (hits(first, "-"), again.read_text(), "standard input, line 2: event 3 follows event 3"),
        (hits("-"), table.text(0, 4, 3), "event 3 follows event 4"),
        (hits("-"), table.header, "the table ends without a hit"),
        (hits(cut), "", "the compressed file was cut short"),
        (hits(tmp_path / "bare.h5"), "", "--keep hits"),
        (hits(tmp_path / "wrong.h5"), "", "wrong.h5, row 5 of hits: module is 2000"),
        ([*hits("-"), "--events", "3,5"], table.text(), "no hit of event 5"),
        ([*hits("-"), "--shard", "0/2"], table.text(), "standard input cannot tell"),
        ([*hits("-"), *PRELOAD, *STREAMED], table.text(), "too large to preload"),
    ]
    for flags, text, message in cases:
        result = run(SERIAL, *flags, "--output", tmp_path / "r.h5", input=text)
        assert (result.returncode, message in result.stdout) == (1, True), result.stdout + result.stderr
        assert not (tmp_path / "r.h5").exists()


def test_a_range_with_a_fault_is_not_kept(table, tmp_path):
    path = write(tmp_path / "a", table.text() + table.rows[-1])
    flags = [*hits(path), *STREAMED, "--resume", "--rangeEvents", 4, "--checkpoint", tmp_path / "work"]
    result = run(SERIAL, *flags, "--output", tmp_path / "r.h5")
    assert (result.returncode, "already has a hit" in result.stdout) == (1, True)
    assert list(kept_ranges(tmp_path / "work")) == [(0, 4)]


def test_a_file_that_changes_under_a_stream_is_refused(table, tmp_path):
    path = write(tmp_path / "a", table.text())
    command = [SERIAL, *hits(path), *STREAMED, "--maxEvents", "1000000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as job:
        while "Processing" not in (line := job.stdout.readline()):
            assert line
        write(tmp_path / "b", table.text(0)).replace(path)
        assert "has changed since the job began" in job.communicate(timeout=200)[0]
    assert job.returncode == 1


@pytest.mark.parametrize("flags", [[], STREAMED])
def test_rows_that_stand_twice_get_a_warning(table, tmp_path, flags):
    text = table.text().replace(",hit,", ",id,", 1) + "".join(table.rows[-5:])
    printed = serial(*hits(write(tmp_path / "a", text)), *flags, "--maxEvents", 13)
    assert printed.count("Warning") == 1
    assert f"has 5 rows that repeat the module and position of another hit, the first in event {2**40}" in printed


def test_event_numbers_do_not_overflow(table, tmp_path):
    hit = table.rows[0].split(",", 1)[1]
    path = write(tmp_path / "a", f"{table.header}0,{hit}{10**15 - 1},{hit}")
    assert_refused(run(SERIAL, *hits(path), "--maxEvents", 20_000), "the number of event 999999999999999 would exceed")


@pytest.mark.skipif(is_sanitized(), reason="a sanitizer keeps freed memory")
def test_memory_does_not_grow_with_the_table(standard, tmp_path):
    header, *rows = (standard / "hits.csv").read_text().splitlines(keepends=True)
    event = "".join("@" + row[1:] for row in rows if row.startswith("1,"))
    # A child inherits the peak of its parent, so it needs a small one.
    measure = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"

    def mebibytes(count):
        path = write(tmp_path / "a", header + "".join(event.replace("@", str(n)) for n in range(count)))
        printed = run(sys.executable, "-c", measure, SERIAL, *hits(path)).stdout
        assert f"Processed {count} events" in printed
        return int(printed.split()[-1]) / 1024

    # The hits of 80 more events take 40 MiB.
    assert mebibytes(120) < mebibytes(40) + 15
