"""hitstream generate as its users meet it, and the built-in sample."""

import csv
import hashlib
import resource
import shutil
import signal
import statistics
import struct
from collections import defaultdict

import pytest

from places import BUILD, ROOT, run, shared_data
from programs import serial

SAMPLE = BUILD / "share" / "hitstream" / "sample"
CONDITIONS = {"beamspot.bin", "cablingMap.bin", "cpefast.bin", "fedIds.bin", "gain.bin"}
TRUTH = {"truth_crossings.csv", "truth_particles.csv", "truth_vertices.csv"}
HEADER = "event,modules,digis,clusters,tracks,vertices\n"


def generate(out, *arguments, **options):
    return run(BUILD / "bin" / "hitstream", "generate", "--out", out, *arguments, **options)


def make(out, *arguments):
    result = generate(out, *arguments)
    assert result.returncode == 0, result.stdout + result.stderr
    return out


def quick(out, *arguments):
    return make(out, "--events", 2, "--pileup", 2, "--noExpected", *arguments)


def checksums(directory):
    """Without the index, which any shard of the data leaves."""
    paths = [path for path in directory.iterdir() if ".index" not in path.name]
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}


def table(path):
    with path.open() as file:
        return [{name: float(value) for name, value in row.items()} for row in csv.DictReader(file)]


def assert_refused(result, message):
    assert result.returncode == 1
    assert message in result.stdout
    assert "Stack trace" not in result.stdout


def test_sample_has_the_committed_checksums():
    lines = (ROOT / "data" / "sample.sha256").read_text().splitlines()
    assert checksums(SAMPLE) == {name: digest for digest, name in map(str.split, lines)}


def test_bytes_do_not_depend_on_threads(tmp_path):
    sets = [make(tmp_path / str(n), "--events", 12, "--pileup", 5, "--noExpected", "--threads", n) for n in (1, 2, 7)]
    assert checksums(sets[0]) == checksums(sets[1]) == checksums(sets[2])
    assert set(checksums(sets[0])) == CONDITIONS | TRUTH | {"raw.bin"}


def test_seed_changes_the_events_but_not_the_detector(tmp_path):
    first, second = (checksums(quick(tmp_path / str(seed), "--seed", seed)) for seed in (0, 2**64 - 1))
    assert {name for name in first if first[name] == second[name]} == CONDITIONS


def test_fewer_events_without_truth_are_the_start_of_more(tmp_path):
    short = make(tmp_path, "--events", 2, "--pileup", 50, "--seed", 1, "--noTruth", "--noExpected")
    assert (SAMPLE / "raw.bin").read_bytes().startswith((short / "raw.bin").read_bytes())
    assert set(checksums(short)) == CONDITIONS | {"raw.bin"}


def test_nominal_detector_read_from_its_files_gives_the_same_events(tmp_path):
    assert checksums(quick(tmp_path / "given", "--conditions", SAMPLE)) == checksums(quick(tmp_path / "nominal"))


def test_real_conditions_are_copied_and_used(tmp_path):
    real = shared_data("real")
    made = quick(tmp_path / "real", "--conditions", real)
    for name in CONDITIONS:
        assert (made / name).read_bytes() == (real / name).read_bytes()
    assert table(made / "truth_crossings.csv") != table(quick(tmp_path / "nominal") / "truth_crossings.csv")


@pytest.mark.parametrize(("pileup", "fewest", "most"), [(0, 1, 1), (200, 150, 250)])
def test_truth_is_consistent(tmp_path, pileup, fewest, most):
    make(tmp_path, "--events", 1, "--pileup", pileup, "--noExpected")
    vertices, particles, crossings = (
        table(tmp_path / f"truth_{n}.csv") for n in ("vertices", "particles", "crossings")
    )
    assert fewest <= len(vertices) <= most
    assert [vertex["signal"] for vertex in vertices] == [1] + [0] * (len(vertices) - 1)
    assert [particle["particle"] for particle in particles] == list(range(len(particles)))

    layer_starts = struct.unpack_from("<10I", (tmp_path / "cpefast.bin").read_bytes(), 211452)
    layers = defaultdict(set)
    for crossing in crossings:
        layers[crossing["particle"]].add(sum(crossing["module"] >= start for start in layer_starts))
        assert 0 <= crossing["first_row"] <= crossing["last_row"] < 160
        assert 0 <= crossing["first_column"] <= crossing["last_column"] < 416
    assert len(crossings) > 100
    for particle in particles:
        vertex = vertices[int(particle["vertex"])]
        assert particle["signal"] == vertex["signal"]
        assert particle["n_layers"] == len(layers[particle["particle"]])
        if particle["primary"]:
            assert abs(particle["tip"]) < 0.01
            assert abs(particle["zip"] - vertex["z"]) < 0.2
        else:
            assert particle["n_layers"] > 0


def test_faults_change_the_events_but_not_the_conditions(tmp_path):
    (tmp_path / "moves.csv").write_text("layer,dz\n3,0.1\n")
    faults = ["--deadModules", "0-95,100", "--alignment", tmp_path / "moves.csv", "--pileup", 30]
    faults += ["--beamShift", "0.2,0,1", "--beamTilt", "0,0.01", "--beamLength", 12]
    sound, faulty = quick(tmp_path / "sound"), make(tmp_path / "faulty", "--events", 2, "--noExpected", *faults)
    assert {name for name, digest in checksums(sound).items() if checksums(faulty)[name] == digest} == CONDITIONS
    modules = {crossing["module"] for crossing in table(faulty / "truth_crossings.csv")}
    assert set(range(110)) - modules == {*range(96), 100}
    vertices = table(faulty / "truth_vertices.csv")
    assert statistics.stdev(vertex["z"] for vertex in vertices) == pytest.approx(12, rel=0.3)
    for vertex in vertices:
        assert (vertex["x"], vertex["y"]) == pytest.approx((0.2, 0.01 * (vertex["z"] - 1)), abs=0.01)


def test_the_alignment_of_the_generator_restores_the_tracks(tmp_path):
    moves = tmp_path / "moves.csv"
    moves.write_text(
        "layer,module,dx,dz,rx,rz\n1,,0.05,0.1,0,0.01\n" + "".join(f",{m},0,0.05,0.01,0\n" for m in range(96))
    )
    data = make(tmp_path / "data", "--events", 1, "--pileup", 20, "--noExpected", "--alignment", moves)

    def good_tracks(*arguments):
        serial("--data", data, "--csv", tmp_path, *arguments)
        tracks = table(tmp_path / "tracks.csv")
        return sum(t["quality"] == 2 and t["n_hits"] > 3 and t["chi2"] < 2 and abs(t["eta"]) < 1.3 for t in tracks)

    assert good_tracks("--set", f"geometry.alignment={moves}") > 60 > 10 * good_tracks()


def test_existing_data_are_replaced_only_on_request(tmp_path):
    quick(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "tracks.bin").write_text("stale")
    before = checksums(tmp_path)
    assert_refused(generate(tmp_path, "--events", 1, "--noExpected"), "--overwrite")
    assert checksums(tmp_path) == before
    after = checksums(quick(tmp_path, "--overwrite", "--noTruth", "--seed", 2))
    assert set(after) == CONDITIONS | {"raw.bin", "notes.txt"}
    assert after["raw.bin"] != before["raw.bin"]


@pytest.mark.parametrize("out", ["data", "data/", "data/inner", "link", "other/../data"])
def test_conditions_directory_is_never_written(tmp_path, out):
    before = checksums(quick(tmp_path / "data"))
    (tmp_path / "link").symlink_to("data")
    result = generate(out, "--conditions", "data", "--overwrite", "--noExpected", "--events", 1, cwd=tmp_path)
    assert_refused(result, "--conditions")
    assert checksums(tmp_path / "data") == before


def test_failed_write_leaves_the_earlier_data(tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (3_500_000, 3_500_000))

    before = checksums(quick(tmp_path))
    assert_refused(generate(tmp_path, "--overwrite", "--noExpected", preexec_fn=limit_file_size), "cannot write")
    assert checksums(tmp_path) == before


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("--events", "0"),
        ("--events", "-1"),
        ("--events", "1.5"),
        ("--events", ""),
        ("--pileup", "-1"),
        ("--pileup", "nan"),
        ("--pileup", "1001"),
        ("--pileup", "many"),
        ("--seed", str(2**64)),
        ("--threads", "-2"),
        ("--threads", "100000"),
        ("--conditions", ""),
        ("--field", "nan"),
        ("--pt", "1"),
        ("--beamShift", "1,2"),
        ("--beamTilt", "1,0"),
        ("--deadModules", "1856"),
        ("--deadModules", "layer1"),
        ("--expectedFrom", "counts.csv"),
    ],
)
def test_bad_arguments_are_named(tmp_path, option, value):
    assert_refused(generate(tmp_path / "out", "--noExpected", option, value), option)
    assert not (tmp_path / "out").exists()


def test_bad_paths_are_named(tmp_path):
    (tmp_path / "file").touch()
    assert_refused(generate(tmp_path / "file", "--noExpected"), str(tmp_path / "file"))
    assert_refused(generate(tmp_path / "out", "--noExpected", "--conditions", tmp_path / "none"), "none/cpefast.bin")
    (quick(tmp_path / "short") / "gain.bin").write_bytes(bytes(100))
    assert_refused(generate(tmp_path / "out", "--noExpected", "--conditions", tmp_path / "short"), "gain.bin")
    assert not (tmp_path / "out").exists()


def test_counts_come_from_a_table(tmp_path):
    (tmp_path / "counts.csv").write_text(f"# comment\n{HEADER}1,2,3,4,5,6\r\n\n2,7,8,9,10,11")
    out = make(tmp_path / "out", "--events", 2, "--pileup", 0, "--expectedFrom", tmp_path / "counts.csv")
    assert (out / "digicluster.bin").read_bytes() == struct.pack("<6I", 2, 3, 4, 7, 8, 9)
    assert (out / "tracks.bin").read_bytes() == struct.pack("<2I", 5, 10)
    assert (out / "vertices.bin").read_bytes() == struct.pack("<2I", 6, 11)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3,4,5,6\n", "line 1"),
        (HEADER + "1,2,3,4,5\n", "line 2"),
        (HEADER + "1,2,3,4,5,6,7\n", "line 2"),
        (HEADER + "2,2,3,4,5,6\n", "line 2"),
        (HEADER + "1,2,3,-4,5,6\n", "line 2"),
        (HEADER, "counts of 0 events"),
    ],
)
def test_bad_table_of_counts_is_refused(tmp_path, text, message):
    (tmp_path / "counts.csv").write_text(text)
    assert_refused(generate(tmp_path / "out", "--events", 1, "--expectedFrom", tmp_path / "counts.csv"), message)


def test_events_that_are_refused_cost_only_the_expected_counts(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "lib").symlink_to(BUILD / "lib")
    strict = tmp_path / "bin/serial"
    strict.write_text(f'#!/bin/sh\nexec "{BUILD}/bin/serial" --set clusters.maxWords=10 "$@"\n')
    strict.chmod(0o755)
    program = shutil.copy(BUILD / "bin/hitstream", tmp_path / "bin")
    result = run(program, "generate", "--events", 1, "--pileup", 1, "--out", "out", cwd=tmp_path)
    assert (result.returncode, "without expected counts" in result.stdout) == (0, True), result.stdout
    assert [(tmp_path / "out" / name).exists() for name in ("raw.bin", "tracks.bin", "serial.json")] == [1, 0, 0]


def test_missing_or_failing_serial_leaves_no_data(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "lib").symlink_to(BUILD / "lib")
    command = [shutil.copy(BUILD / "bin" / "hitstream", tmp_path / "bin"), "generate", "--events", 1, "--out", "out"]
    assert_refused(run(*command, cwd=tmp_path), "--noExpected")
    (tmp_path / "bin" / "serial").symlink_to(shutil.which("false"))
    assert_refused(run(*command, cwd=tmp_path), "serial failed")
    assert not list((tmp_path / "out").iterdir())
