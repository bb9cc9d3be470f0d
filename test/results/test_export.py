"""scripts/export.py"""

import json
import shutil
import sys

import h5py
import numpy as np
import pyarrow.parquet as pq
import pytest
import uproot
from result_files import SAMPLE, disk_of, read_tables

import hitstream
from hitstream import InputError, export, exporting, files
from places import SCRIPTS, run
from programs import serial


def script(*arguments, status=0, **options):
    done = run(sys.executable, SCRIPTS / "export.py", *arguments, **options)
    assert (done.returncode, done.stderr) == (status, ""), done.stdout
    return done.stdout


def assert_same(found, expected):
    assert list(found) == list(expected)
    for name, values in expected.items():
        assert found[name].dtype == values.dtype
        assert np.array_equal(found[name], values), name


def test_both_formats_read_back_the_same_over_several_blocks(results, tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "BLOCK_ROWS", 50_000)
    export(results / "results.h5", tmp_path / "r.root", tmp_path / "parquet", overwrite=False)
    tables = read_tables(results / "results.h5")
    with uproot.open(tmp_path / "r.root") as root:
        for name, columns in tables.items():
            assert root[name].classname == "TTree"
            assert_same({branch.name: branch.array(library="np") for branch in root[name].branches}, columns)
        assert root["provenance/data"] == str(SAMPLE.resolve())
        assert json.loads(root["columns"])["tracks"]["pt"]["unit"] == "GeV"
    for name, columns in tables.items():
        table = pq.read_table(tmp_path / f"parquet/{name}.parquet")
        assert_same({column: table[column].to_numpy() for column in table.column_names}, columns)
        assert table.schema.metadata[b"format_version"] == b"1"
    assert pq.read_schema(tmp_path / "parquet/hits.parquet").field("x").metadata[b"unit"] == b"cm"
    assert pq.read_metadata(tmp_path / "parquet/digis.parquet").num_row_groups > 1


def test_root_can_have_an_entry_for_each_event(results, tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "BLOCK_ROWS", 100_000)
    export(results / "results.h5", tmp_path / "r.root", by_event=True)
    tables = read_tables(results / "results.h5")
    events = tables.pop("events")
    with uproot.open(tmp_path / "r.root") as root:
        tree = root["Events"]
        assert tree["event"].num_baskets > 1
        assert np.array_equal(tree["event"].array(library="np"), events["event"])
        assert np.array_equal(tree["ntracks"].array(library="np"), events["tracks"])
        for name, columns in tables.items():
            for column in columns.keys() - {"event"}:
                for event, values in zip(events["event"], tree[f"{name}_{column}"].array(library="np"), strict=True):
                    assert np.array_equal(values, columns[column][columns["event"] == event]), (name, column)
    assert "--byEvent needs --root" in script(results / "results.h5", "--parquet", tmp_path, "--byEvent", status=1)


@pytest.fixture
def small(results, tmp_path):
    path = shutil.copy(results / "results.h5", tmp_path / "small.h5")
    with h5py.File(path, "r+") as file:
        for name in files.OPTIONAL_TABLES:
            file.pop(name, None)
    return path


def test_replaces_an_export_only_when_told_to_and_then_whole(small, tmp_path):
    folder = tmp_path / "parquet"
    folder.mkdir()
    (folder / "hits.parquet").write_text("earlier")
    (folder / "notes.txt").write_text("mine")
    assert "hits.parquet already exists" in script(small, "--parquet", folder, status=1)
    script(small, "--parquet", folder, "--overwrite")
    assert sorted(path.stem for path in folder.iterdir()) == ["events", "notes", "tracks", "vertices"]


@pytest.mark.parametrize("flag", ["--root", "--parquet"])
def test_a_full_disk_leaves_no_file(small, tmp_path, flag):
    assert "File too large" in script(small, flag, tmp_path / "out", status=1, preexec_fn=disk_of(100_000))
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [small]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda file: file.attrs.pop("format"), "does not hold Hitstream's results"),
        (lambda file: file.attrs.modify("format_version", 2), "format has version 2"),
        (lambda file: file.pop("vertices"), "the table vertices is missing"),
        (lambda file: file.pop("tracks/pt"), "tracks/pt is missing"),
        (lambda file: file["tracks/pt"].resize((5,)), "from 5 to"),
    ],
)
def test_refuses_a_broken_file(small, tmp_path, damage, cause):
    with h5py.File(small, "r+") as file:
        damage(file)
    with pytest.raises(InputError, match=cause):
        export(small, tmp_path / "r.root", None, overwrite=False)


def test_refuses_a_result_in_place_of_its_file(small, tmp_path):
    with pytest.raises(InputError, match="path of a result file"):
        export(hitstream.open(small), tmp_path / "r.root")


def test_refuses_entries_by_event_if_an_event_is_repeated(tmp_path):
    serial("--events", "1,3", "--maxEvents", 3, "--output", tmp_path / "r.h5")
    with pytest.raises(InputError, match="event 1 follows event 3"):
        export(tmp_path / "r.h5", tmp_path / "r.root", by_event=True)
    with pytest.raises(InputError, match="event 1 follows event 3"):
        hitstream.open(tmp_path / "r.h5").to_awkward()
    assert not (tmp_path / "r.root").exists()


def test_a_series_is_spared_and_stays_open_in_another_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    serial("--maxEvents", 2, "--output", "s.h5", "--eventsPerFile", 1)
    with pytest.raises(InputError, match="is the input"):
        export("s.h5", "s.part000001.h5", overwrite=True)
    result = hitstream.open("s.h5")
    monkeypatch.chdir(SAMPLE)
    assert result.events["event"].tolist() == [1, 2]


def test_refuses_other_files_and_its_own_input(small, tmp_path):
    with pytest.raises(InputError, match="not an HDF5 file"):
        export(SAMPLE / "raw.bin", tmp_path / "r.root", None, overwrite=False)
    with pytest.raises(InputError, match="is the input"):
        export(small, small, None, overwrite=True)
