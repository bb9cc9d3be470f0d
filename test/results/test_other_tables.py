"""A plugin's own products, and further collections, in the outputs and the tools."""

import shutil
import sys

import h5py
import numpy as np
import pyarrow.parquet as pq
import pytest
from result_files import assert_same_tables, read_csv, read_tables, serial, settings, tool

from places import BUILD, SCRIPTS, run

PLUGIN = ("--plugins", BUILD / "tests/table-plugins", *settings("maker.type=StubMaker"))
TIGHT = settings("tight.type=VertexFinder", "tight.minPt=2", "tight.outputs.vertices=tight")


def job(folder, *flags, keep="stubs,edges,tight", status=0):
    folder.mkdir()
    outputs = ("--output", "r.h5", "--csv", "csv", "--keep", keep)
    return serial(*PLUGIN, *TIGHT, *outputs, *flags, cwd=folder, status=status)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("other") / "whole"
    job(folder, "--events", "1-3")
    return folder


def test_both_formats_hold_the_declared_columns(whole):
    tables = read_tables(whole / "r.h5")
    vertices = tables["vertices"]
    expected = dict(event=vertices["event"], stub=vertices["vertex"], z=vertices["z"])
    expected |= dict(third=vertices["z"].astype(float) / 3, id=2**63 - 1 - vertices["vertex"].astype(np.int64))
    assert_same_tables({"stubs": tables["stubs"]}, {"stubs": expected})
    with h5py.File(whole / "r.h5") as file:
        assert dict(file["stubs/z"].attrs) == dict(unit="cm", description="of the vertex")
    header, *rows = (line.split(",") for line in (whole / "csv/stubs.csv").read_text().splitlines())
    for name, cells in zip(header, zip(*rows, strict=True), strict=True):
        assert np.array_equal(np.array(cells, expected[name].dtype), expected[name])
    assert (whole / "csv/edges.csv").read_text().splitlines()[1] == "1,0,-1,-2.2250738585072014e-308"


def test_a_second_collection_is_a_further_table_or_takes_the_place_of_the_first(whole, tmp_path):
    tables = read_tables(whole / "r.h5")
    assert len(tables["tight"]["z"]) < len(tables["vertices"]["z"])
    wiring = settings("output.inputs.vertices=tight", "csv.inputs.vertices=tight")
    serial("--events", "1-3", *TIGHT, "--output", "r.h5", "--csv", ".", *wiring, cwd=tmp_path)
    replaced = read_tables(tmp_path / "r.h5")
    assert np.array_equal(replaced["vertices"]["z"], tables["tight"]["z"])
    for counts in (replaced["events"]["vertices"], read_csv(tmp_path / "events.csv")["vertices"]):
        assert np.array_equal(counts, np.bincount(tables["tight"]["event"])[1:])


def test_a_second_general_finder_keeps_its_tracks_and_all_their_hits(tmp_path):
    (tmp_path / "job.toml").write_text(
        '[job]\nkeep = ["stiff", "stiffHits"]\n'
        '[stiff]\ntype = "GeneralTrackFinder"\nminPt = 2\noutputs = { tracks = "stiff", trackHits = "stiffHits" }\n'
    )
    general = ("--config", "general", "--maxEvents", 2)
    serial(*general, "--config", "job.toml", "--output", "both.h5", cwd=tmp_path)
    serial(*general, *settings("tracks.minPt=2"), "--output", "alone.h5", cwd=tmp_path)
    both, alone = read_tables(tmp_path / "both.h5"), read_tables(tmp_path / "alone.h5")
    assert 0 < len(both["stiffHits"]["hit"]) < len(both["track_hits"]["hit"])
    del alone["tracks"]["vertex"], alone["track_hits"]["hit_id"]
    alone["tracks"]["n_hits"] = alone["tracks"]["n_hits"].clip(max=6)
    assert_same_tables(dict(a=both["stiff"], b=both["stiffHits"]), dict(a=alone["tracks"], b=alone["track_hits"]))


def test_inspect_reads_them(whole, tmp_path):
    assert f"{'edges':20} 900 rows, 300.0 an event" in tool("inspect", whole / "r.h5")
    copy = shutil.copy(whole / "r.h5", tmp_path)
    with h5py.File(copy, "r+") as file:
        file["stubs/third"][2] = np.inf
    assert "table stubs, row 2: third is inf" in tool("inspect", copy, status=1)


def test_they_are_exported_also_from_a_series(whole, tmp_path):
    job(tmp_path / "series", "--events", "1-3", *settings("output.eventsPerFile=2"))
    assert run(sys.executable, SCRIPTS / "export.py", tmp_path / "series/r.h5", "--parquet", tmp_path).returncode == 0
    for name, columns in read_tables(whole / "r.h5").items():
        assert pq.read_table(tmp_path / f"{name}.parquet").to_pydict() == {c: v.tolist() for c, v in columns.items()}


def test_shards_and_ranges_give_the_same_bytes(whole, tmp_path):
    job(tmp_path / "a", "--events", "1,3")
    job(tmp_path / "b", "--events", "2", keep="tight,edges,stubs")
    for name in ("r.h5", "csv"):
        tool("merge", "-o", tmp_path / name, tmp_path / "b" / name, tmp_path / "a" / name)
    job(tmp_path / "ranges", "--events", "1-3", "--resume", "--rangeEvents", 2)
    for path in (whole / "r.h5", *(whole / "csv").iterdir()):
        for folder in (tmp_path, tmp_path / "ranges"):
            assert (folder / path.relative_to(whole)).read_bytes() == path.read_bytes()

    (tmp_path / "b/csv/stubs.csv").unlink()
    assert "b/csv/stubs.csv" in tool("merge", "-o", tmp_path / "x", tmp_path / "a/csv", tmp_path / "b/csv", status=1)
    with h5py.File(tmp_path / "b/r.h5", "r+") as file:
        file["stubs/z"].attrs["unit"] = "mm"
    refusal = tool("merge", "-o", tmp_path / "x", tmp_path / "a/r.h5", tmp_path / "b/r.h5", status=1)
    assert "differ in the columns of stubs" in refusal


def drop_last_row(table):
    for column in table.values():
        column.resize((len(column) - 1,))


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        (lambda table: table["z"].__setitem__(1, table["z"][1] * 1.009), 0, "A and B agree"),
        (lambda table: table["z"].__setitem__(1, table["z"][1] * 1.011), 1, "event 1, row 1: z is"),
        (lambda table: table["id"].__setitem__(0, 2**63 - 2), 1, f"id is {2**63 - 2} in A, {2**63 - 1} in B"),
        (lambda table: table.attrs.modify("columns", "event,stub,z,id"), 1, "the column third is only in B"),
        (drop_last_row, 1, "only in B"),
    ],
)
def test_compare_finds_what_differs(whole, tmp_path, change, status, message):
    copy = shutil.copy(whole / "r.h5", tmp_path)
    with h5py.File(copy, "r+") as file:
        change(file["stubs"])
    for other in ("r.h5", "csv"):
        assert message in tool("compare", copy, whole / other, status=status)


@pytest.mark.parametrize(
    ("keep", "message"), [("stups", "'stups'"), ("clashing", "the table clashing has two columns 'event'")]
)
def test_what_cannot_be_kept_is_refused_before_the_first_event(tmp_path, keep, message):
    printed = job(tmp_path / "job", keep=keep, status=1)
    assert (message in printed, "Processing" in printed) == (True, False)


def test_a_module_reads_the_standard_tables_by_their_names(results):
    tables = read_tables(results / "results.h5")
    readers = [text for name in tables for text in (f"{name}Rows.type=RowCounter", f"{name}Rows.inputs.table={name}")]
    printed = serial("--maxEvents", 1, *PLUGIN, *settings(*readers))
    assert [line for line in printed.splitlines() if "rows, up to" in line] == [
        f"{np.sum(table['event'] == 1)} rows, up to the column {list(table)[-1]}" for table in tables.values()
    ]
