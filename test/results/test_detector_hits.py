"""--detector, its tables of hits, and the table track_hits."""

import csv
import json
import random

import h5py
import numpy as np
import pytest
from result_files import SAMPLE, SERIAL, assert_same_tables, read_tables, tool

from places import BUILD, run, shared_data

PAGES = BUILD / "share/hitstream/detectors"
# Beyond what a double holds.
FIRST_ID = 2**62 + 1


def job(*arguments, status=0, **options):
    done = run(SERIAL, *arguments, **options)
    assert (done.returncode, done.stderr) == (status, ""), done.stdout
    return done.stdout


def read_rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def write_rows(path, rows):
    with path.open("w") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def without(rows, *columns):
    return [{name: cell for name, cell in row.items() if name not in columns} for row in rows]


def reconstruct(folder, rows, *arguments, detector="trackml"):
    """What the job printed, and its tables."""
    given = write_rows(folder / "given.csv", rows)
    output = ("--output", folder / "r.h5", "--overwrite", "--keep", "hits")
    return job("--detector", detector, "--hits", given, *output, *arguments), read_tables(folder / "r.h5")


def results_in(tables):
    return {name: tables[name] for name in ("tracks", "track_hits", "vertices")}


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    tool("generate", "--detector", "trackml", "--events", 2, "--pileup", 2, "--out", folder)
    made = read_rows(folder / "hits.csv")
    return [row | {"hit_id": FIRST_ID + 2 * i, "cell": -FIRST_ID - i, "time": i / 3} for i, row in enumerate(made)]


@pytest.fixture(scope="module")
def plain(rows, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    return folder, reconstruct(folder, rows, "--csv", folder / "csv")[1]


def test_ids_and_other_numbers_keep_all_their_bits(rows, plain):
    folder, tables = plain
    hits = tables["hits"]
    given = {row["hit_id"]: row for row in rows}
    assert sorted(hits["hit_id"].tolist()) == sorted(given)
    for name in ("cell", "time"):
        assert hits[name].tolist() == [given[key][name] for key in hits["hit_id"].tolist()]
    assert hits["z"] == pytest.approx([float(given[key]["z"]) / 10 for key in hits["hit_id"].tolist()], abs=1e-4)
    for table in ("hits", "track_hits"):
        written = read_rows(folder / "csv" / f"{table}.csv")
        assert [int(row["hit_id"]) for row in written] == tables[table]["hit_id"].tolist()
    with h5py.File(folder / "r.h5") as file:
        assert file.attrs["conditions"].split()[1:] == ["trackml.toml"]


def test_track_hits_lists_every_hit_of_every_track(plain):
    hits, tracks, listed = (plain[1][name] for name in ("hits", "tracks", "track_hits"))
    assert tracks["n_hits"].max() > 6
    assert listed["track"].tolist() == np.repeat(tracks["track"], tracks["n_hits"]).tolist()
    starts = np.cumsum(tracks["n_hits"]) - tracks["n_hits"]
    for k in range(6):
        has = tracks["n_hits"] > k
        assert listed["hit"][starts[has] + k].tolist() == tracks[f"hit{k}"][has].tolist()
    rows_of_hits = np.searchsorted(hits["event"], listed["event"]) + listed["hit"]
    assert listed["hit_id"].tolist() == hits["hit_id"][rows_of_hits].tolist()


def test_volumes_any_order_and_unlisted_layers_change_nothing(rows, plain, tmp_path):
    names = [(8, i) for i in (2, 4, 6, 8)] + [(9, i) for i in range(2, 16, 2)] + [(7, i) for i in range(14, 0, -2)]
    named = [row | dict(zip(("volume_id", "layer_id"), names[int(row["layer"])], strict=True)) for row in rows]
    named += [row | {"hit_id": i, "volume_id": 13, "x": 300} for i, row in enumerate(named[:7])]
    named = without([row | {"event_id": row["event"], "note": "a, b"} for row in named], "layer", "event")
    random.Random(1).shuffle(named)
    printed, tables = reconstruct(tmp_path, named)
    assert f"7 of the {len(named)} hits" in printed
    assert "The column 'note' is not used" in printed
    assert_same_tables(results_in(tables), results_in(plain[1]))


def test_layers_go_by_their_ids_on_a_page_without_volumes(rows, tmp_path):
    renamed = [row | {"layer": 100 - 5 * int(row["layer"])} for row in rows]
    page = tmp_path / "page.toml"
    tool(
        "detector", "--fromHits", write_rows(tmp_path / "in.csv", renamed), "--unit", "mm", "--field", 2, "--out", page
    )
    printed, tables = reconstruct(tmp_path, renamed, detector=page)
    assert "left out" not in printed
    job("--detector", page, "--hits", tmp_path / "r.h5", "--output", tmp_path / "again.h5", "--keep", "hits")
    assert_same_tables(read_tables(tmp_path / "again.h5"), tables)


def test_a_file_without_events_is_numbered_by_its_name_or_place(rows, tmp_path):
    one = without([row for row in rows if row["event"] == "1"], "event")
    files = [write_rows(tmp_path / name, one) for name in ("event000000042-hits.csv", "other.csv")]
    job("--detector", "trackml", "--hits", *files, "--csv", tmp_path)
    assert [row["event"] for row in read_rows(tmp_path / "events.csv")] == ["2", "42"]


def test_a_pipe_our_own_table_and_a_dumped_job_give_the_same(plain, tmp_path):
    folder, tables = plain
    output = ("--output", tmp_path / "r.h5", "--overwrite")
    job("--detector", "trackml", "--hits", "-", *output, input=(folder / "given.csv").read_text())
    assert_same_tables(results_in(read_tables(tmp_path / "r.h5")), results_in(tables))
    job("--detector", "trackml", "--hits", folder / "csv/hits.csv", "--set", "source.asResults=true", *output)
    assert_same_tables(results_in(read_tables(tmp_path / "r.h5")), results_in(tables))
    (tmp_path / "job.toml").write_text(job("--detector", "trackml", "--hits", folder / "given.csv", "--dumpConfig"))
    job("--config", tmp_path / "job.toml", *output)
    assert_same_tables(results_in(read_tables(tmp_path / "r.h5")), results_in(tables))


def test_shards_merge_and_compare_sees_an_id(rows, plain, tmp_path):
    folder = plain[0]
    for i in range(2):
        outputs = ("--output", tmp_path / f"{i}.h5", "--keep", "hits", "--csv", tmp_path / str(i))
        job("--detector", "trackml", "--hits", folder / "given.csv", "--shard", f"{i}/2", *outputs)
    tool("merge", tmp_path / "0.h5", tmp_path / "1.h5", "--output", tmp_path / "all.h5")
    assert (tmp_path / "all.h5").read_bytes() == (folder / "r.h5").read_bytes()
    tool("merge", tmp_path / "0", tmp_path / "1", "--output", tmp_path / "all")
    assert "rows of track_hits" in tool("compare", tmp_path / "all", folder / "r.h5")
    reconstruct(tmp_path, [rows[0] | {"hit_id": FIRST_ID + 1}, *rows[1:]])
    assert "hit_id" in tool("compare", tmp_path / "r.h5", folder / "r.h5", status=1)


def test_the_checksum_covers_track_hits(rows, tmp_path):
    def checksum(given):
        printed = reconstruct(tmp_path, given, "--set", "sum.type=Checksum")[0]
        return [line for line in printed.splitlines() if "checksum" in line.lower()]

    assert checksum(rows) != checksum([row | {"hit_id": row["hit_id"] + 1} for row in rows])


def test_stats_and_histograms_need_no_clusters(rows, tmp_path):
    tables = reconstruct(
        tmp_path,
        rows,
        "--stats",
        "--json",
        tmp_path / "s.json",
        "--set",
        f"histograms.file={tmp_path}/h.txt",
        "--histogram",
    )[1]
    counts = json.loads((tmp_path / "s.json").read_text())["modules"]["stats"]
    assert counts["hitsLayer17"] == sum(row["layer"] == "17" for row in rows)
    assert {"crowdedWindows", "narrowedWindows", "droppedSeeds"} < set(counts)
    assert counts["loose"] == len(tables["tracks"]["track"])
    assert "\nhit_gz " in (tmp_path / "h.txt").read_text()


def test_the_field_can_be_set(rows, plain, tmp_path):
    page = (PAGES / "trackml.toml").read_text()
    (tmp_path / "page.toml").write_text(page[: page.index("field")] + "field = 1.5\n" + page[page.index("beam") :])
    by_page = reconstruct(tmp_path, rows, detector=tmp_path / "page.toml")[1]
    assert_same_tables(reconstruct(tmp_path, rows, "--set", "detector.field=1.5")[1], by_page)
    assert by_page["tracks"]["pt"].tolist() != plain[1]["tracks"]["pt"].tolist()


def test_raw_data_and_their_hits_give_the_same_tracks(tmp_path):
    job("--config", "general", "--maxEvents", 1, "--csv", tmp_path / "raw")
    job("--config", "general", "--data", SAMPLE, "--hits", tmp_path / "raw/hits.csv", "--csv", tmp_path)
    for name in ("tracks.csv", "track_hits.csv", "vertices.csv"):
        assert (tmp_path / name).read_bytes() == (tmp_path / "raw" / name).read_bytes()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: without(rows, "layer"), "the hits need the column layer, or both volume_id and layer_id"),
        (lambda rows: [rows[0], rows[1] | {"hit_id": FIRST_ID}], f"line 3: event 1 already has a hit_id {FIRST_ID}"),
        (lambda rows: [row | {"Evt": 1} for row in without(rows, "event")], "no column event, but one 'evt'"),
        (lambda rows: [rows[0] | {"hit_id": "4.61169E+18"}], "write all its digits"),
        (lambda rows: [row | {axis: float(row[axis]) / 10 for axis in "xyz"} for row in rows], "lengths are in mm"),
    ],
)
def test_a_faulty_table_is_refused(rows, tmp_path, change, cause):
    assert cause in job("--detector", "trackml", "--hits", write_rows(tmp_path / "a.csv", change(rows)), status=1)


def test_long_whole_numbers_beside_a_real_one_give_a_warning(rows, tmp_path):
    for long, warned in ((2**53, False), (2**53 + 1, True)):
        (folder := tmp_path / str(long)).mkdir()
        printed = reconstruct(folder, [rows[0] | {"owner": long}, rows[1] | {"owner": "0.0"}])[0]
        assert ("owner has real numbers" in printed) == warned


def test_limits_and_wrong_detectors_are_refused(rows, tmp_path):
    assert "needs --hits" in job("--detector", "odd", status=1)
    assert "cms-phase2, odd, phase1, trackml" in job("--detector", "atlas", status=1)
    given = write_rows(tmp_path / "a.csv", rows)
    assert "'maxHits'" in job("--detector", "trackml", "--hits", given, "--set", "source.maxHits=10", status=2)
    assert "read as negative" in reconstruct(tmp_path, [rows[0] | {"hit_id": 2**64 - 1}])[0]


@pytest.mark.parametrize(
    ("detector", "data", "name", "events", "hits"),
    [
        ("trackml", "trackml", "event000021000-hits.csv.gz", [21000], 66114),
        ("odd", "colliderml", "hits.csv.gz", list(range(10)), 11604),
    ],
)
def test_public_files_are_read_as_they_are(tmp_path, detector, data, name, events, hits):
    job("--detector", detector, "--hits", shared_data(data) / name, "--output", tmp_path / "r.h5")
    found = read_tables(tmp_path / "r.h5")["events"]
    assert (found["event"].tolist(), found["clusters"].sum()) == (events, hits)
