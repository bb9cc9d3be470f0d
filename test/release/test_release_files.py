"""The tools read what release 0.1 wrote, and the jobs give its results. make-fixtures.sh made the files."""

import hashlib
import json
import subprocess
import sys

import h5py
import pyarrow.parquet as pq
import pytest
import uproot

from places import ROOT, SCRIPTS, run
from programs import CUDA, HITSTREAM, SAMPLE, SERIAL, TABLES, column, is_sanitized, serial, succeed, tables

HERE = ROOT / "test/release"
CHECKSUMS = [line.split() for line in (HERE / "checksums.txt").read_text().splitlines()]
PROVENANCE = ("conditions", "input_events", "input_checksum", "input_sizes", "covered_events", "interrupted")


@pytest.fixture(autouse=True)
def old(tmp_path, monkeypatch):
    """The working directory, which holds the release's files."""
    subprocess.run(["tar", "-xf", HERE / "fixtures.tar.xz", "--no-same-owner", "-C", tmp_path], check=True)
    for name in ("beamspot", "cablingMap", "cpefast", "fedIds", "gain"):
        (tmp_path / f"data/{name}.bin").symlink_to(SAMPLE / f"{name}.bin")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def assert_holds(new, released):
    """The result file `new` has every column of `released`, with its type and bytes, and tells of the same input."""
    with h5py.File(new) as a, h5py.File(released) as b:
        assert len(b["tracks/pt"]) > 0
        for name in PROVENANCE:
            assert a.attrs.get(name) == b.attrs.get(name), name
        for table in b.values():
            for values in table.values():
                ours = a[values.name]
                assert (ours.dtype, ours[:].tobytes()) == (values.dtype, values[:].tobytes()), values.name


@pytest.mark.parametrize("program", [SERIAL, CUDA], ids=["cpu", "gpu"])
@pytest.mark.parametrize(("job", "checksum", "digest"), CHECKSUMS, ids=[row[0] for row in CHECKSUMS])
def test_a_shipped_job_gives_the_released_results_on_the_sample(old, program, job, checksum, digest):
    if is_sanitized():
        pytest.skip("takes too long with a sanitizer")
    flags = ["--backend", "cuda" if program == CUDA else "cpu", "--transfer", "--set", "sum.type=Checksum"]
    result = run(program, "--config", job, *flags, "--csv", "new")
    if program == CUDA and "no usable GPU" in result.stdout:
        pytest.skip("needs a GPU")
    assert f"Checksum {checksum} of 20 distinct events" in result.stdout
    assert hashlib.sha256(b"".join((old / "new" / name).read_bytes() for name in TABLES)).hexdigest()[:16] == digest


def test_a_job_writes_what_the_release_wrote(old):
    outputs = ["--output", "new.h5", "--keep", "hits,errors", "--csv", "new", "--histogram"]
    assert "all 2 events passed" in serial("--data", "data", "--validation", *outputs)
    assert_holds("new.h5", "whole.h5")
    assert tables(old / "new") == tables(old / "whole")
    assert (old / "histograms_serial.txt").read_text() == (old / "whole.txt").read_text()
    serial("--data", "data", "--events", 1, "--output", "new-stages.h5", "--keep", "clusters,digis")
    assert_holds("new-stages.h5", "stages.h5")


def test_a_job_from_hits_does_too():
    serial("--data", "data", "--hits", "whole/hits.csv", "--output", "new.h5", "--keep", "hits")
    assert_holds("new.h5", "from-hits.h5")


def test_a_dumped_job_runs(old):
    for name in ("dumped", "dumped.h5", "dumped.txt"):
        (old / name).rename(old / f"released-{name}")
    serial("--config", "job.toml", "--data", "data")
    assert_holds("dumped.h5", "released-dumped.h5")
    assert tables(old / "dumped") == tables(old / "released-dumped")
    assert (old / "dumped.txt").read_text() == (old / "released-dumped.txt").read_text()
    assert "VertexFinder" in succeed(HITSTREAM, "graph", "--config", "job.toml", "--data", "data")


@pytest.mark.parametrize(
    ("name", "flags"), [("dumped.h5", "--keep hits,errors"), ("from-hits.h5", "--keep hits --hits whole/hits.csv")]
)
def test_the_job_in_a_result_file_runs(old, name, flags):
    (old / "recorded.toml").write_text(succeed(HITSTREAM, "inspect", "--job", name))
    serial("--config", "recorded.toml", "--data", "data", *flags.split(), "--output", "new.h5")
    assert_holds("new.h5", name)


@pytest.mark.parametrize("name", ["whole.h5", "shard1.h5", "stages.h5", "from-hits.h5", "data"])
def test_inspect(name):
    assert "No fault found" in succeed(HITSTREAM, "inspect", name)


def test_compare():
    succeed(HITSTREAM, "compare", "whole.h5", "whole")
    succeed(HITSTREAM, "compare", "whole.h5", "from-hits.h5")
    assert run(HITSTREAM, "compare", "whole.h5", "dumped.h5").returncode == 1


def test_merge(old):
    for suffix in (".h5", ".txt", ""):
        succeed(HITSTREAM, "merge", f"shard1{suffix}", f"shard0{suffix}", "-o", f"new{suffix}")
    assert_holds("new.h5", "whole.h5")
    assert tables(old / "new") == tables(old / "whole")
    assert (old / "new.txt").read_text() == (old / "whole.txt").read_text()
    assert "covered_events 1-2\n" in (old / "new.txt.provenance").read_text()


@pytest.mark.parametrize("name", ["data/raw.bin", "raw.zst"])
def test_a_shard_uses_the_index(old, name):
    index = old / f"{name}.index"
    before = index.stat()
    serial("--data", "data", "--input", name, "--shard", "1/2", "--csv", "new")
    assert tables(old / "new") == tables(old / "shard1")
    # An index that is not understood is replaced.
    assert (index.stat().st_ino, index.stat().st_mtime) == (before.st_ino, before.st_mtime)


def test_export(old):
    succeed(sys.executable, SCRIPTS / "export.py", "whole.h5", "--root", "new.root", "--parquet", "new")
    released = column(old / "whole/tracks.csv", "hit2")
    assert pq.read_table("new/tracks.parquet")["hit2"].to_pylist() == released
    with uproot.open(old / "new.root") as file:
        assert file["tracks"]["hit2"].array(library="np").tolist() == released


def test_report(old):
    succeed(sys.executable, SCRIPTS / "report.py", "whole.h5", "from-hits.h5", "--truth", "data", "--json", "new.json")
    for figures in json.loads((old / "new.json").read_text()).values():
        assert figures["good_tracks"] == sum(column(old / "whole/events.csv", "good_tracks")) / 2
        # As the release's own script counts them.
        assert figures["efficiency"] == pytest.approx(56 / 59)
