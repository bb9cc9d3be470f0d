"""hitstream inspect"""

import shutil

import h5py
import numpy as np
import pytest
from result_files import SAMPLE, data_with, read_tables, serial, tool


def broken_lines(printed):
    return [line.strip() for line in printed.splitlines() if "BROKEN" in line]


def test_summarises_a_data_directory():
    words = np.fromfile(SAMPLE / "digicluster.bin", "<u4")[1::3]
    printed = tool("inspect", SAMPLE)
    assert f"20 events of {words.min()} to {words.max()} payload words" in printed
    assert "1856 modules" in printed
    assert f"{(SAMPLE / 'truth_vertices.csv').read_text().count(chr(10)) - 1} rows" in printed


NO_TRUTH = dict.fromkeys(["truth_vertices.csv", "truth_particles.csv", "truth_crossings.csv"])


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("raw.bin", lambda data: data[:-100], "event 20"),
        ("raw.bin", lambda _: b"<html><body>Not found</body></html>", "is this raw data?"),
        ("fedIds.bin", lambda _: None, "No such file"),
        ("cablingMap.bin", lambda data: data[:1000], "cablingMap.bin"),
        ("gain.bin", lambda data: data[:30_000], "gain.bin"),
        ("cpefast.bin", lambda data: data[:16] + bytes(4) + data[20:], "describes 0 modules"),
        ("beamspot.bin", lambda data: b"\xff" * len(data), "nan"),
        ("tracks.bin", lambda data: data[:-4], "event 20 of 20"),
        ("digicluster.bin", lambda data: data[12:] + data[:12], "they are not those of raw.bin: event 1"),
    ],
)
def test_names_the_one_broken_file(tmp_path, name, change, cause):
    data = data_with(tmp_path / "data", {name: change((SAMPLE / name).read_bytes()), **NO_TRUTH})
    [line] = broken_lines(tool("inspect", data, status=1))
    assert name in line
    assert cause in line


def test_goes_on_after_a_fault(tmp_path):
    crossings = b"event,particle,module,x_local,y_local\n1,0,0,0,oops\n"
    truth = zip(NO_TRUTH, [b"event,vertex\n21,0\n", b"event,particle,vertex\n1\n", crossings], strict=True)
    lines = broken_lines(tool("inspect", data_with(tmp_path / "data", dict(truth)), status=1))
    for line, cause in zip(lines, ["has no event 21", "1 fields", "not a number"], strict=True):
        assert cause in line


@pytest.fixture(scope="module", params=["crossings", "hits"])
def generated(request, tmp_path_factory):
    """A small directory with truth, and the name of its third table."""
    folder = tmp_path_factory.mktemp("truth")
    kind = ["--detector", "trackml"] if request.param == "hits" else ["--noExpected"]
    tool("generate", "--out", folder, "--events", 2, "--pileup", 3, *kind)
    return folder, request.param


@pytest.mark.parametrize(
    ("table", "change", "cause"),
    [
        *((table, lambda rows: rows[::-1], None) for table in ("vertices", "particles", None)),
        *((table, lambda rows: rows[: len(rows) // 3], "cut") for table in ("vertices", "particles", None)),
        *((table, lambda rows: rows + rows[1:2], "doubled") for table in ("vertices", "particles", None)),
        ("particles", lambda rows: rows[1:], "event 1 has no particle 0"),
        ("particles", lambda rows: [rows[0].rpartition(",")[0] + ",inf\n", *rows[1:]], "inf"),
    ],
)
def test_truth_may_be_in_any_order_but_must_be_whole(generated, tmp_path, table, change, cause):
    data = shutil.copytree(generated[0], tmp_path / "data")
    path = data / f"truth_{table or generated[1]}.csv"
    header, *rows = path.read_text().splitlines(keepends=True)
    path.write_text(header + "".join(change(rows)))
    printed = tool("inspect", data, status=1 if cause else 0)
    assert [path.name in line and cause in line for line in broken_lines(printed)] == ([True] if cause else [])


def test_a_crossing_may_repeat_in_the_next_row_but_a_hit_may_not(generated, tmp_path):
    data = shutil.copytree(generated[0], tmp_path / "data")
    path = data / f"truth_{generated[1]}.csv"
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(lines[:3] + lines[2:]))
    tool("inspect", data, status=int(generated[1] == "hits"))


def test_refuses_what_is_neither(tmp_path):
    assert "not a data directory" in tool("inspect", tmp_path, status=1)
    assert "No such file" in tool("inspect", tmp_path / "none", status=1)
    assert "not an HDF5 file" in tool("inspect", SAMPLE / "raw.bin", status=1)
    h5py.File(tmp_path / "other.h5", "w").close()
    assert "not one of Hitstream's results" in tool("inspect", tmp_path / "other.h5", status=1)


def test_summarises_a_result_file(results):
    tables = read_tables(results / "results.h5")
    printed = tool("inspect", results / "results.h5")
    assert f"from event 1 to event 4; 0 refused; {np.sum(tables['tracks']['quality'] == 2)} good tracks" in printed
    for name, columns in tables.items():
        assert f"{name:20} {len(columns['event'])} rows" in printed


def test_accepts_an_event_twice_and_notes_changed_conditions(tmp_path):
    data = data_with(tmp_path / "data", {"beamspot.bin": (SAMPLE / "beamspot.bin").read_bytes()})
    serial("--events", 3, "--maxEvents", 2, "--output", tmp_path / "r.h5", "--keep", "digis", data=data)
    assert "not those" not in tool("inspect", tmp_path / "r.h5")
    (data / "beamspot.bin").write_bytes(bytes(44))
    assert "conditions are not those that the job read" in tool("inspect", tmp_path / "r.h5")


def shorten(table):
    for column in table.values():
        column.resize((len(column) - 1,))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda file: file.pop("vertices"), "table vertices: the table is missing"),
        (lambda file: file.pop("tracks/zip"), "column zip: the column is missing"),
        (lambda file: file["hits/x"].resize((5,)), "column x: it has 5 rows"),
        (lambda file: shorten(file["tracks"]), "event 4 has"),
        (lambda file: file["tracks/pt"].__setitem__(17, np.nan), "row 17: pt is nan"),
        (lambda file: file["tracks/hit2"].__setitem__(3, 10**6), "row 3: it names hit 1000000"),
        (lambda file: file["tracks/vertex"].__setitem__(3, 500), "row 3: it names vertex 500"),
        (lambda file: file["digis/event"].__setitem__(9, 7), "row 9: the events table has no place"),
        (lambda file: file.attrs.modify("format_version", 2), "it has format version 2"),
        (lambda file: file.attrs.pop("job"), "lacks the attribute 'job'"),
    ],
)
def test_says_what_is_wrong_with_a_result_file(results, tmp_path, damage, cause):
    copy = shutil.copy(results / "results.h5", tmp_path)
    with h5py.File(copy, "r+") as file:
        damage(file)
    assert cause in tool("inspect", copy, status=1)


def test_finds_a_flipped_bit_and_a_cut(results, tmp_path):
    data = bytearray((results / "results.h5").read_bytes())
    with h5py.File(results / "results.h5") as file:
        data[file["tracks/eta"].id.get_chunk_info(0).byte_offset + 40] ^= 1
    path = tmp_path / "r.h5"
    path.write_bytes(data)
    [line] = broken_lines(tool("inspect", path, status=1))
    assert "column eta, rows 0 to" in line
    assert "checksum" in line
    path.write_bytes(data[: len(data) // 2])
    assert "truncated" in tool("inspect", path, status=1)
