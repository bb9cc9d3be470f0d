"""--hits. HitsFileTest.cpp covers the forms of a table and its errors."""

import random
import struct

import numpy as np
import pytest
from result_files import SAMPLE, data_with, read_csv, read_tables, serial, tool

from places import shared_data

REQUIRED = ["event", "module", "x", "y", "z"]


def rows_of(folder, columns=None):
    """The header and the rows of hits.csv, as lists of cells."""
    lines = [line.split(",") for line in (folder / "hits.csv").read_text().splitlines()]
    places = [lines[0].index(name) for name in columns or lines[0]]
    header, *rows = ([line[place] for place in places] for line in lines)
    return header, rows


def text_of(header, rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in [header, *rows])


def reconstruct(folder, text, *arguments, **options):
    folder.mkdir(exist_ok=True)
    (folder / "given.csv").write_bytes(text.encode())
    return serial("--hits", folder / "given.csv", "--csv", folder, *arguments, **options)


def assert_same_tables(a, b):
    for name in ("hits.csv", "tracks.csv", "vertices.csv"):
        assert (a / name).read_bytes() == (b / name).read_bytes(), name


def test_our_own_table_gives_the_same_results_with_only_the_geometry(results, tmp_path):
    others = {path.name: None for path in SAMPLE.iterdir() if path.name not in ("cpefast.bin", "beamspot.bin")}
    data = data_with(tmp_path / "data", others)
    printed = reconstruct(tmp_path, (results / "hits.csv").read_text(), "--numberOfThreads", 2, data=data)
    assert "given.csv" not in printed
    assert_same_tables(tmp_path, results)
    events = read_csv(tmp_path / "events.csv")
    hits = read_csv(tmp_path / "hits.csv")
    assert events["modules"].tolist() == [len(set(hits["module"][hits["event"] == k])) for k in (1, 2, 3, 4)]
    assert not events["digis"].any()


def test_so_does_that_of_the_real_detector(tmp_path):
    data = shared_data("real")
    serial("--csv", tmp_path / "raw", data=data)
    serial("--hits", tmp_path / "raw/hits.csv", "--csv", tmp_path, data=data)
    assert_same_tables(tmp_path, tmp_path / "raw")


def test_so_does_that_table_from_a_spreadsheet(results, tmp_path):
    header, rows = rows_of(results)
    random.Random(1).shuffle(rows)
    rows = [[cell.replace(".", ",") for cell in reversed(row)] for row in rows]
    table = text_of([f'"{name.upper()}"' for name in reversed(header)], rows, ";")
    reconstruct(tmp_path, f"\ufeffMy hits;;\n;;\n{table};;;\n".replace("\n", "\r\n"))
    assert_same_tables(tmp_path, results)


def test_positions_alone_find_the_same_particles_in_any_order(results, tmp_path):
    header, rows = rows_of(results, REQUIRED)
    rows = [row for row in rows if row[0] == "1"]
    reconstruct(tmp_path / "a", text_of(header, rows))
    random.Random(2).shuffle(rows)
    reconstruct(tmp_path / "b", text_of(header, rows))
    assert_same_tables(tmp_path / "a", tmp_path / "b")

    def good_tracks(folder):
        """The pT of each, by the z of its first three hits."""
        z, tracks = read_csv(folder / "hits.csv")["z"], read_csv(folder / "tracks.csv")
        good = np.flatnonzero((tracks["quality"] == 2) & (tracks["event"] == 1))
        return {tuple(z[int(tracks[f"hit{k}"][i])] for k in range(3)): tracks["pt"][i] for i in good}

    full, bare = good_tracks(results), good_tracks(tmp_path / "a")
    common = full.keys() & bare.keys()
    assert len(common) > 0.8 * len(full) > 100
    assert np.median([abs(bare[key] / full[key] - 1) for key in common]) < 0.01


def test_positions_are_relative_to_the_beam_spot(tmp_path):
    data = data_with(tmp_path / "data", {"beamspot.bin": struct.pack("<11f", 0.1, -0.2, 1.5, *[0] * 8)})
    serial("--maxEvents", 1, "--csv", tmp_path / "raw", data=data)
    reconstruct(tmp_path / "bare", text_of(*rows_of(tmp_path / "raw", [*REQUIRED, "hit"])), data=data)
    raw, bare = read_csv(tmp_path / "raw/hits.csv"), read_csv(tmp_path / "bare/hits.csv")
    for name in ("x", "y", "z", "iphi"):
        assert np.array_equal(bare[name], raw[name])
    for name in ("x_local", "y_local"):
        assert np.allclose(bare[name], raw[name], rtol=0, atol=2e-5)
    assert "from module" in serial("--hits", tmp_path / "raw/hits.csv", status=1)
    serial("--hits", tmp_path / "raw/hits.csv", "--set", "source.tolerance=2")


@pytest.fixture(scope="module")
def one_hit(results):
    """Its module, x, y and z."""
    return rows_of(results, REQUIRED[1:])[1][0]


@pytest.mark.parametrize(
    ("arguments", "numbers"),
    [([], [0, 7, 2**40]), (["--events", "7"], [7]), (["--maxEvents", 4], [0, 7, 2**40, 2**40 + 1])],
)
def test_events_keep_their_numbers(one_hit, tmp_path, arguments, numbers):
    table = text_of(REQUIRED, [[str(event), *one_hit] for event in (7, 2**40, 0)])
    reconstruct(tmp_path, table, "--output", tmp_path / "r.h5", "--keep", "hits", *arguments)
    tables = read_tables(tmp_path / "r.h5")
    assert tables["events"]["event"].tolist() == tables["hits"]["event"].tolist() == numbers


def test_refuses_to_choose_an_event_that_is_not_there(one_hit, tmp_path):
    assert "no hit of event 2" in reconstruct(
        tmp_path, text_of(REQUIRED, [["1", *one_hit]]), "--events", "1-2", status=1
    )


def test_says_what_it_ignores_and_renumbers(one_hit, tmp_path):
    printed = reconstruct(tmp_path, text_of([*REQUIRED, "hit", "colour", "run"], [["1", *one_hit, "5", "red", "7"]]))
    assert "the column 'colour' is not used" in printed
    assert "'run'" not in printed
    assert "numbered anew" in printed


def test_an_event_of_too_many_hits_is_refused_and_marked(one_hit, tmp_path):
    rows = [["1", *one_hit]] + [["2", *one_hit]] * 250_001 + [["3", *one_hit]]
    printed = reconstruct(tmp_path, text_of(REQUIRED, rows), "--output", tmp_path / "r.h5", "--keep", "hits", status=2)
    assert "maxHits" in printed
    tables = read_tables(tmp_path / "r.h5")
    assert tables["events"]["status"].tolist() == [0, 1, 0]
    assert tables["events"]["clusters"].tolist() == [1, 0, 1]
    assert tables["hits"]["event"].tolist() == [1, 3]
    assert "1 refused" in tool("inspect", tmp_path / "r.h5")


def test_a_row_that_starts_with_a_spreadsheets_error_is_no_comment(one_hit, tmp_path):
    header = ["ratio", *REQUIRED]
    comments = [["# a note"], ["# another", *[""] * 5], ["# ratio", *REQUIRED]]
    reconstruct(tmp_path, text_of(header, [["#N/A", "1", *one_hit], *comments, ["#DIV/0!", "1", *one_hit]]))
    assert read_csv(tmp_path / "events.csv")["clusters"].tolist() == [2]
    table = text_of(REQUIRED, [["1", *one_hit], ["#REF!", *one_hit]])
    assert "line 3: event is '#REF!'" in reconstruct(tmp_path, table, status=1)


@pytest.mark.parametrize("title", ["Hits by run, event, module, x, y, z\n", "# event module x y z\nRun 7\n\n", ""])
def test_the_header_is_the_last_one_above_the_data(one_hit, tmp_path, title):
    table = text_of(REQUIRED, [["# event module x y z"], ["1", *one_hit]])
    reconstruct(tmp_path, title + table + table)
    assert read_csv(tmp_path / "events.csv")["clusters"].tolist() == [2]


def test_compare_accepts_a_job_and_one_from_its_hits(results, tmp_path):
    reconstruct(tmp_path, (results / "hits.csv").read_text())
    assert "Not compared: the module and digi counts" in tool("compare", results, tmp_path)
