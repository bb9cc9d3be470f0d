"""--output, and what `hitstream compare` makes of its files."""

import re
import shutil
import signal
import struct
import subprocess
import time
import zlib
from contextlib import contextmanager

import h5py
import numpy as np
import pytest
from result_files import EVERYTHING, SAMPLE, SERIAL, data_with, disk_of, read_csv, read_tables, serial, tool

from places import ROOT


@pytest.fixture(scope="module")
def tables(results):
    return read_tables(results / "results.h5")


@pytest.mark.parametrize("table", ["events", "hits", "tracks", "vertices"])
def test_holds_the_values_of_the_csv_tables(results, tables, table):
    for name, values in read_csv(results / f"{table}.csv").items():
        column = tables[table][name]
        assert len(column) > 0
        assert np.array_equal(column, values.astype(column.dtype)), name


def test_fitted_tracks_have_a_covariance_and_their_cot_theta(tables):
    good = {name: column[tables["tracks"]["quality"] == 2].astype(float) for name, column in tables["tracks"].items()}
    assert np.allclose(np.arcsinh(good["cot_theta"]), good["eta"], atol=1e-5)

    def correlation(a, b):
        return good[f"{a}_{b}_cov"] / np.sqrt(good[f"{a}_var"] * good[f"{b}_var"])

    a, b, c = correlation("phi", "tip"), correlation("phi", "inv_pt"), correlation("tip", "inv_pt")
    assert np.all(1 + 2 * a * b * c - a * a - b * b - c * c > 0)
    for values in (a, b, c, correlation("cot_theta", "zip")):
        assert np.all(np.abs(values) < 1)
        assert np.median(np.abs(values)) > 0.2


def test_clusters_give_the_hits_and_hold_their_first_digi(tables):
    clusters, digis = tables["clusters"], tables["digis"]
    for name in ("event", "module", "charge"):
        assert np.array_equal(clusters[name], tables["hits"][name])
    first = np.searchsorted(digis["event"] << 32 | digis["digi"], clusters["event"] << 32 | clusters["first_digi"])
    assert np.array_equal(digis["digi"][first], clusters["first_digi"])
    assert np.array_equal(digis["module"][first], clusters["module"])
    for axis in ("row", "column"):
        assert np.all(
            (clusters[f"first_{axis}"] <= digis[axis][first]) & (digis[axis][first] <= clusters[f"last_{axis}"])
        )
        narrow = clusters[f"first_{axis}"] == clusters[f"last_{axis}"]
        for end in ("first", "last"):
            assert np.array_equal(clusters[f"{end}_{axis}_charge"] == clusters["charge"], narrow)
    single = (clusters["first_row"] == clusters["last_row"]) & (clusters["first_column"] == clusters["last_column"])
    assert np.array_equal(digis["charge"][first][single], clusters["charge"][single])


def test_errors_of_fragments_come_before_those_of_words(tmp_path):
    def fragment(fed, words, flags=0):
        body = struct.pack(
            f"<Q{len(words)}IQ", 5 << 60 | fed << 8, *words, 10 << 60 | (len(words) // 2 + 2) << 32 | flags
        )
        return struct.pack("<II", fed, len(body)) + body

    _, first, second = struct.unpack_from("<3I", (SAMPLE / "fedIds.bin").read_bytes())
    gap, fifo, crc_flag = 1 << 26 | 26 << 21, 1 << 26 | 28 << 21, 4
    raw = struct.pack("<I", 2) + fragment(first, [0, fifo, 0, gap]) + fragment(second, [gap, gap], crc_flag)
    serial("--output", "r.h5", "--keep", "errors", data=data_with(tmp_path / "data", {"raw.bin": raw}), cwd=tmp_path)
    tables = read_tables(tmp_path / "r.h5")
    assert set(tables) == {"events", "tracks", "vertices", "errors"}
    assert len(tables["tracks"]["pt"]) == 0
    assert {name: column.tolist() for name, column in tables["errors"].items()} == dict(
        event=[1, 1, 1],
        fed=[second, first, first],
        type=[39, 28, 26],
        position=[-1, 1, 3],
        word=[0, fifo, gap],
        detector_id=[2**32 - 1] * 3,
    )


def test_records_how_it_was_made(results):
    with h5py.File(results / "results.h5") as file:
        made = dict(file.attrs)
        assert file["tracks/pt"].attrs["unit"] == "GeV"
        assert all("unit" in c.attrs and c.attrs["description"] for table in file.values() for c in table.values())
    assert (made["format"], made["format_version"]) == ("hitstream-results", 1)
    assert (made["data"], made["input_events"], made["interrupted"]) == (str(SAMPLE.resolve()), 20, 0)
    names = ["fedIds.bin", "cablingMap.bin", "gain.bin", "cpefast.bin", "beamspot.bin"]
    assert made["conditions"] == "".join(f"{zlib.crc32((SAMPLE / name).read_bytes()):08x} {name}\n" for name in names)


def test_the_manual_names_every_column(tables):
    manual = (ROOT / "docs/formats.md").read_text().replace("`hit0` … `hit5`", " ".join(f"`hit{k}`" for k in range(6)))
    for name, columns in tables.items():
        rows = re.search(rf"^\| `{name}` \| Meaning \|\n(.*?)\n\n", manual, re.M | re.S)[1].splitlines()
        assert {word for row in rows for word in re.findall(r"`(\w+)`", row.split("|")[1])} == set(columns)


def test_bytes_depend_on_neither_threads_nor_time(results, tmp_path):
    time.sleep(1)  # HDF5 would store whole seconds.
    job = ("--maxEvents", 4, "--output", "results.h5", *EVERYTHING, "--csv", ".")
    serial(*job, "--numberOfThreads", 3, "--numberOfStreams", 4, "--warmupEvents", 1, cwd=tmp_path)
    assert (tmp_path / "results.h5").read_bytes() == (results / "results.h5").read_bytes()


def test_chosen_events_keep_their_numbers(tables, tmp_path):
    serial("--events", "2,4", "--output", tmp_path / "r.h5")
    chosen = read_tables(tmp_path / "r.h5")
    assert chosen["events"]["event"].tolist() == [2, 4]
    assert np.array_equal(chosen["tracks"]["pt"], tables["tracks"]["pt"][tables["tracks"]["event"] % 2 == 0])


def test_a_filtered_event_has_no_row_and_a_refused_one_only_its_status(tables, tmp_path):
    events = tables["events"]
    largest, poorest = events["clusters"].argmax(), events["vertices"].argmin()
    assert largest != poorest
    settings = [
        f"clusters.maxClusters={events['clusters'][largest] - 1}",
        "filter.type=VertexFilter",
        f"filter.minVertices={events['vertices'][poorest] + 1}",
    ]
    flags = [word for setting in settings for word in ("--set", setting)]
    serial("--maxEvents", 4, "--output", tmp_path / "r.h5", *EVERYTHING, *flags, status=2)
    found = read_tables(tmp_path / "r.h5")
    passed = [k + 1 for k in range(4) if k != largest and events["vertices"][k] > events["vertices"][poorest]]
    assert passed
    statuses = list(zip(found["events"]["event"], found["events"]["status"], strict=True))
    assert statuses == sorted([(largest + 1, 1), *((number, 0) for number in passed)])
    for name in ("tracks", "vertices", "hits", "clusters", "digis"):
        assert np.unique(found[name]["event"]).tolist() == passed


def test_the_recorded_job_makes_the_same_file_again(tmp_path):
    serial("--events", 2, "--output", "r.h5", "--set", "tracks.minHits=4", cwd=tmp_path)
    again = tmp_path / "again"
    again.mkdir()
    (again / "job.toml").write_text(tool("inspect", tmp_path / "r.h5", "--job"))
    serial("--config", "job.toml", "--output", "r.h5", cwd=again)
    assert read_tables(again / "r.h5")["tracks"]["n_hits"].min() == 4
    assert (again / "r.h5").read_bytes() == (tmp_path / "r.h5").read_bytes()


def test_replaces_a_file_only_when_told_to(tmp_path):
    path = tmp_path / "r.h5"
    path.write_text("earlier")
    assert f"{path} already exists; --overwrite" in serial("--output", path, status=1)
    assert path.read_text() == "earlier"
    serial("--maxEvents", 0, "--output", path, "--overwrite")
    assert len(read_tables(path)["events"]["event"]) == 0
    assert list(tmp_path.iterdir()) == [path]


def test_refuses_a_bad_place(tmp_path):
    assert "not a regular file" in serial("--output", tmp_path, "--overwrite", status=1)
    assert "none/r.h5: No such file or directory" in serial("--output", tmp_path / "none/r.h5", status=1)


@pytest.mark.parametrize("share", [0, 0.0001, 0.3, 0.95, 0.99999])
def test_a_full_disk_is_an_error_and_spares_the_earlier_file(results, tmp_path, share):
    room = int(share * ((results / "results.h5").stat().st_size - 10_000))
    path = tmp_path / "r.h5"
    path.write_text("earlier")
    printed = serial("--maxEvents", 4, "--output", path, "--overwrite", *EVERYTHING, status=1, preexec_fn=disk_of(room))
    assert f"cannot write {path}: File too large" in printed
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "earlier"


@contextmanager
def long_job(path):
    """Gives the job once it has written rows."""
    command = [SERIAL, "--data", SAMPLE, "--maxEvents", "100000", "--output", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as job:
        try:
            while not any(part.stat().st_size > 100_000 for part in path.parent.glob("*.part")):
                assert job.poll() is None
                time.sleep(0.01)
            yield job
        finally:
            job.kill()


def test_an_interrupted_job_leaves_a_whole_file_and_none_before(tmp_path):
    path = tmp_path / "r.h5"
    with long_job(path) as job:
        assert not path.exists()
        job.send_signal(signal.SIGTERM)
        job.communicate(timeout=120)
    assert "the job was interrupted" in tool("inspect", path)
    numbers = read_tables(path)["events"]["event"].tolist()
    assert numbers == list(range(1, max(numbers) + 1))


def test_spares_a_file_that_appears_during_the_job(tmp_path):
    path = tmp_path / "r.h5"
    with long_job(path) as job:
        path.write_text("of another job")
        job.send_signal(signal.SIGTERM)
        assert "already exists" in job.communicate(timeout=120)[0]
    assert job.returncode == 1
    assert path.read_text() == "of another job"


def test_compare_takes_a_file_on_either_side(results):
    assert "Not compared" not in tool("compare", results / "results.h5", results)
    assert "A and B agree" in tool("compare", results, results / "results.h5")


def test_compare_finds_a_changed_value(results, tmp_path):
    changed = shutil.copy(results / "results.h5", tmp_path)
    with h5py.File(changed, "r+") as file:
        file["hits/z"][40_000] += 0.01
        place = f"event {file['hits/event'][40_000]}, hit {file['hits/hit'][40_000]}"
    assert place in tool("compare", changed, results / "results.h5", status=1)


def test_compare_reads_every_column_of_every_table(tmp_path):
    serial("--maxEvents", 1, "--output", tmp_path / "a.h5", "--keep", "hits,clusters")
    tables = read_tables(tmp_path / "a.h5")
    good = np.flatnonzero((tables["tracks"]["quality"] == 2) & (tables["tracks"]["vertex"] >= 0))[0]
    # Rows are paired by what they hold, whatever their numbers; the status shows in the counts.
    for name in {f"{t}/{c}" for t in tables for c in tables[t]} - {"tracks/track", "events/status"}:
        changed = shutil.copy(tmp_path / "a.h5", tmp_path / "b.h5")
        with h5py.File(changed, "r+") as file:
            file[name][good if name.startswith("tracks") else 0] += 100_001 if "weight" in name else 1001
        tool("compare", changed, tmp_path / "a.h5", "--ntupletFraction=1", "--vertexFraction=1", status=1)


def test_compare_needs_tracks_but_not_hits(results, tmp_path):
    copy = shutil.copy(results / "results.h5", tmp_path)
    with h5py.File(copy, "r+") as file:
        del file["hits"]
    assert "Not compared: the hits table is missing from A" in tool("compare", copy, results)
    with h5py.File(copy, "r+") as file:
        del file["tracks"]
    assert "the tracks table is missing from A" in tool("compare", copy, results, status=1)
