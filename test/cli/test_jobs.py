"""Job files, --set, the shipped jobs, and the tools that show modules and jobs."""

import random
import re
import struct
import tomllib

import pytest

from places import ROOT, run
from programs import HITSTREAM, SERIAL, assert_refused, column, replace, rows, serial, succeed, tables


@pytest.fixture
def job(tmp_path):
    def write(text, name="job.toml"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


def dump(*arguments, **options):
    return tomllib.loads(serial("--dumpConfig", *arguments, **options))


def test_the_dump_runs_unchanged_from_anywhere(tmp_path, job, data):
    flags = ["--data", data.name, "--set", "tracks.minPt=1.1", "--numberOfThreads", 2, "--csv", tmp_path / 'a "\\ é']
    text = serial("--dumpConfig", *flags, cwd=data.parent)
    assert re.search(r"\nminPt = 1.1 +# .+ \[GeV, 0 to 10000\]\n", text)
    assert serial("--config", job(text), "--dumpConfig", cwd="/") == text
    assert "2 threads" in serial("--config", job(text), cwd="/")
    serial(*flags, "--csv", tmp_path / "direct", cwd=data.parent)
    assert tables(tmp_path / 'a "\\ é') == tables(tmp_path / "direct")


def test_flags_win_over_the_file(tmp_path, job, data):
    dumped = job(serial("--dumpConfig", "--config", "throughput", "--csv", "old", "--validation"))
    flags = ["--data", data, "--csv", "new", "--numberOfStreams", 3, "--transfer", "--set", "tracks.minHits=5"]
    assert dump("--config", dumped, *flags) == dump("--config", "throughput", "--validation", *flags)
    found = dump("--config", job('[csv]\ndirectory = "old"\n[tracks]\nminHits = 4\n[source]\ndata = "old"'), *flags)
    assert (found["csv"]["directory"], found["tracks"]["minHits"], found["job"]["data"]) == ("new", 5, str(data))
    assert "data" not in found["source"]


def test_directories_count_from_the_file_and_a_module_may_have_its_own(job, own_data, data):
    replace(own_data / "gain.bin", b"")
    assert_refused(run(SERIAL, "--config", job('[job]\ndata = "data"'), cwd="/"), own_data / "gain.bin")
    assert "all 3 events" in serial("--config", job(f'job.data = "data"\ngains.data = "{data}"'), "--validation")


def test_later_files_win(job):
    found = dump("--config", "quadruplets", "--config=throughput", "--config", job("[job]\neventsPerLaunch = 2"))
    assert (found["tracks"]["minHits"], found["job"]["numberOfThreads"], found["job"]["eventsPerLaunch"]) == (4, 12, 2)


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("tracks.minPt=1", 1.0),
        ("tracks.minPt = 2.5e-1", 0.25),
        ("tracks.jumps=false", False),
        ("tracks.fit=riemann", "riemann"),
        ('tracks.fit="riemann"', "riemann"),
        ("source.events=3", "3"),
        ("source.events=1,3-4", "1,3-4"),
        ("source.saveFailed=a=b.c", "a=b.c"),
    ],
)
def test_set_takes_the_type_of_the_parameter(setting, value):
    label, name = setting.split("=")[0].strip().split(".")
    found = dump("--set", setting)[label][name]
    assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("[tracks]\n\nminHit = 4", 3, "no parameter 'minHit'; did you mean 'minHits'?"),
        ("[vertices]\nenable = false", 2, "did you mean 'enabled'?"),
        ('[x]\ntyp = "VertexFilter"', 2, "did you mean 'type'?"),
        ("\n[track]\nminHits = 4", 2, "no module 'track'; did you mean 'tracks'?"),
        ('[tracks]\nminHits = "4"', 2, "'minHits' must be an integer"),
        ("[tracks]\nminHits = 4.5", 2, "'minHits' must be an integer"),
        ("[tracks]\nminHits = 9", 2, "must be from 3 to 5"),
        ("[tracks]\nminPt = nan", 2, "must be from"),
        ("[tracks]\nminPt = [1]", 2, "'minPt' must be a number"),
        ("[tracks]\nminPt = [1979-05-27]", 2, "must be a number, a string"),
        ("[tracks]\nminPt = " + "[" * 9 + "]" * 9, 2, "at most 8 deep"),
        ("[tracks]\nminPt = 0,9", 2, "pars"),
        ("[tracks]\nminPt = 1\nminPt = 2", 3, "minPt"),
        ('[tracks]\nfit = "rieman"', 2, "did you mean 'riemann'?"),
        ('[more]\n\ntype = "TrackFindr"', 3, "did you mean 'TrackFinder'?"),
        ('[vertices]\n\ninputs.tracks = "trax"', 3, "no module gives; did you mean 'tracks'?"),
        ('[vertices]\ninputs.track = "tracks"', 2, "no input 'track'; did you mean 'tracks'?"),
        ('[vertices]\ninputs = "tracks"', 2, "maps names to labels"),
        ('[vertices]\nbefore = "hit"', 2, "did you mean 'hits'?"),
        ("[vertices]\nenabled = 0", 2, "true or false"),
        ("[modules.tracks]\nminHits = 4", 1, "holds the table 'tracks'"),
        ('["a b"]\ntype = "Relay"', 1, "cannot be a module's label"),
        ("minHits = 4", 1, "must stand under a heading"),
        ("[job]\nnumberOfThread = 4", 2, "did you mean 'numberOfThreads'?"),
        ("[job]\neventsPerLaunch = 0", 2, "from 1 to"),
        pytest.param("\n" + "a." * 100_000 + "a = 1", 2, "more than 16 parts", id="endless key"),
        ('[job]\nbase = "default"', 2, '"standard", "general" or "none"'),
    ],
)
def test_a_mistake_is_refused_with_its_line(job, text, line, message):
    result = run(SERIAL, "--config", job(text))
    assert_refused(result, f"job.toml:{line}: ", message)
    assert "Processing" not in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--set minHits=4", "the form is MODULE.PARAMETER=VALUE"),
        ("--set minPt=0.5", "the form is"),
        ("--set tracks.minHits", "the form is"),
        ("--set tracks.minHits=four", "--set tracks.minHits=four: module 'tracks': the parameter 'minHits' must be an"),
        ("--set vertex.minPt=1", "did you mean 'vertices'?"),
        ("--set source.enabled=false", "no source"),
        ("--set more.type=TrackFinder", "'tracks' and 'more' both give"),
        ("--set hits.enabled=false", "module 'tracks' takes the product Hits"),
        ("--set csv.type=Relay --csv out", "the label 'csv' is that of the CsvOutput"),
        ("--config quadruplet", "did you mean 'quadruplets'?"),
        ("--config ./absent.toml", "cannot read ./absent.toml"),
        ("--config fwtest --validation", "--validation: module"),
        ("--plugins nowhere", "plugin directory nowhere"),
    ],
)
def test_a_bad_job_is_refused(tmp_path, arguments, message):
    assert_refused(run(SERIAL, *arguments.split(), cwd=tmp_path), message)


def test_files_as_windows_saves_them(job):
    text = "# Größe\r\n[tracks]\r\nminHits = 4"
    assert dump("--config", job(text.encode("utf-8-sig"))) == dump("--config", "quadruplets")
    assert_refused(run(SERIAL, "--config", job(text.encode("utf-16"))), "job.toml:1: ", "utf-8")
    assert_refused(run(SERIAL, "--config", job(text.encode("latin-1"))), "job.toml:1")


def test_an_empty_file_is_not_taken_for_the_standard_job(job):
    assert_refused(run(SERIAL, "--config", job("")), "job.toml is empty")


def test_hits_replace_the_raw_data_of_any_job(tmp_path, job, data, standard):
    flags = ["--hits", standard / "hits.csv", "--set", "source.tolerance=0.6", "--set", "source.events=1-3"]
    dumped = job(serial("--dumpConfig", "--data", data))
    assert dump("--config", dumped, *flags) == dump("--data", data, *flags)
    serial("--config", job(serial("--dumpConfig", "--config", dumped, *flags)), "--csv", tmp_path, "--stats")
    assert tables(tmp_path)["tracks.csv"] == tables(standard)["tracks.csv"]


def test_a_result_file_records_only_what_decides_the_results(tmp_path, job, data):
    h5py = pytest.importorskip("h5py")

    def recorded(*flags):
        serial("--data", data, "--maxEvents", 1, "--output", tmp_path / "a.h5", "--overwrite", *flags)
        with h5py.File(tmp_path / "a.h5") as file:
            text = file.attrs["job"]
        return text.decode() if isinstance(text, bytes) else text

    text = recorded("--config", "quadruplets")
    assert dump("--config", job(text))["tracks"]["minHits"] == 4
    assert (
        recorded("--config", job(text), "--numberOfThreads", 2, "--csv", tmp_path, "--keep", "hits", "--stats") == text
    )


def test_mangled_files_never_crash(job):
    rng = random.Random(1)
    pieces = [*"[]{}=.,\"'#\\\n -_+:0é", "[[", '"""', "1979-05-27", "0x", "T07:32"]
    original = '[job]\nplugins = []\n[tracks]\nminPt = 1.5\ninputs = {hits = "hits"}\n[a]\ntype = "VertexFilter"\n'
    for _ in range(60):
        text = original
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(pieces) + text[at + rng.randint(0, 2) :]
        result = run(SERIAL, "--dumpConfig", "--config", job(text), errors="replace")
        assert (result.returncode in {0, 1}, result.stderr) == (True, ""), text


def test_a_module_runs_twice_under_two_labels(tmp_path, job, data, standard):
    twice = job("""
        [tight]
        type = "VertexFinder"
        minPt = 2
        outputs.vertices = "tight"
        [second]
        type = "CsvOutput"
        inputs.vertices = "tight"
        directory = "second"
    """)
    serial("--data", data, "--config", twice, "--csv", "first", cwd=tmp_path)
    serial("--data", data, "--set", "vertices.minPt=2", "--csv", "alone", cwd=tmp_path)
    assert tables(tmp_path / "first") == tables(standard)
    assert rows(tmp_path / "second/vertices.csv") == rows(tmp_path / "alone/vertices.csv")
    assert len(rows(tmp_path / "second/vertices.csv")) < len(rows(standard / "vertices.csv"))


def test_modules_can_be_moved_and_disabled(job):
    file = job('[z]\ntype = "VertexFilter"\n[a]\ntype = "VertexFilter"\nenabled = false')
    assert list(dump("--config", file))[-2:] == ["errors", "z"]
    found = dump("--config", file, "--set", "a.enabled=true", "--set", "z.before=errors")
    assert list(found)[-3:] == ["z", "errors", "a"]


@pytest.mark.parametrize(
    ("parameter", "score"),
    [
        ("minVertices", len),
        ("minTracks", lambda vertices: max(int(vertex["ndof"]) + 1 for vertex in vertices)),
        ("minSumPt2", lambda vertices: int(max(float(vertex["sum_pt2"]) for vertex in vertices))),
    ],
)
def test_the_filter_hides_events_from_the_output(tmp_path, data, standard, parameter, score):
    vertices = rows(standard / "vertices.csv")
    scores = {event: score([row for row in vertices if row["event"] == event]) for event in "123"}
    passing = [event for event in "123" if scores[event] == max(scores.values())]
    settings = ["--set", "busy.type=VertexFilter", "--set", f"busy.{parameter}={max(scores.values())}"]
    text = serial("--data", data, *settings, "--csv", tmp_path, "--eventsPerLaunch", 2, "--stats")
    assert len(passing) < 3
    assert f"Filter 'busy': {len(passing)} of 3 events passed" in text
    assert re.search(r"\n  events +3 ", text)
    assert rows(tmp_path / "vertices.csv") == [row for row in vertices if row["event"] in passing]


@pytest.mark.parametrize("config", sorted((ROOT / "configs").glob("*.toml")), ids=lambda path: path.stem)
def test_every_shipped_job_runs_by_name(data, config):
    assert dump("--config", config.stem) == dump("--config", config)
    assert "Processed 1 events" in serial("--config", config.stem, "--data", data, "--transfer", "--maxEvents", 1)


def test_default_is_the_job_without_a_file():
    assert serial("--dumpConfig", "--config", "default") == serial("--dumpConfig")


def test_quadruplets(tmp_path, data, standard):
    serial("--data", data, "--config", "quadruplets", "--csv", tmp_path)
    assert (min(column(tmp_path / "tracks.csv", "n_hits")), min(column(standard / "tracks.csv", "n_hits"))) == (4, 3)


def test_throughput(tmp_path, data, standard):
    text = serial("--data", data, "--config", "throughput", "--csv", tmp_path, "--validation")
    assert "with 1 concurrent" not in text
    assert tables(tmp_path) == tables(standard)


def test_high_pileup(tmp_path):
    data = tmp_path / "data"
    succeed(HITSTREAM, "generate", "--out", data, "--events", 1, "--pileup", 200, "--noExpected", "--noTruth")
    serial("--data", data, "--csv", tmp_path / "standard")
    serial("--data", data, "--csv", tmp_path / "high", "--config", "high-pileup")
    standard, high = (rows(tmp_path / name / "events.csv")[0] for name in ("standard", "high"))
    assert int(high["tracks"]) < int(standard["tracks"]) / 10
    assert int(high["vertices"]) > 100


def test_fwtest():
    assert "Processed 1000 events" in serial("--config", "fwtest", "--numberOfThreads", 2, "--numberOfStreams", 5)
    assert_refused(run(SERIAL, "--config", "fwtest", "--set", "relay9.inputs.baton=leg7"), "passed 9 times, not 10")


def test_modules_lists_all_that_a_job_can_set():
    listing = succeed(HITSTREAM, "modules")
    for module in list(dump("--histogram", "--stats").values())[1:]:
        entry = listing.split(f"\n{module['type']} (")[1].split("\n\n")[0]
        assert all(f" {name} = " in entry for name in module.keys() - {"type", "inputs", "outputs"})
    text = succeed(HITSTREAM, "modules", "VertexFinder")
    assert re.match(r'VertexFinder .+\n  reads +Tracks "tracks"\n  writes +Vertices "vertices"\n', text)
    assert re.search(r"\n  real +minPt = 0.5 +.+ \[GeV, 0 to 10000\]\n", text)
    assert_refused(run(HITSTREAM, "modules", "RecHit"), "did you mean 'RecHits'?")


def test_graph_follows_the_products():
    text = succeed(HITSTREAM, "graph", "quadruplets", "--set", "cut.type=VertexFilter", "--transfer")
    assert (text.startswith("digraph job {\n"), text.endswith("}\n")) == (True, True)
    assert '"hits" -> "tracks" [label="Hits\\nhits"];' in text
    assert '"cut" -> "tracksToHost" [style=dotted];' in text
    assert set(re.findall(r'"(\w+)" -> "hits"', text)) == {"clusters", "geometry", "beamSpot"}
    assert_refused(run(HITSTREAM, "graph", "--set", "hit.a=1"), "did you mean 'hits'?")


def test_the_beam_spot_changes_with_the_event_number(tmp_path, own_data, standard):
    moved = bytearray((own_data / "beamspot.bin").read_bytes())
    struct.pack_into("<f", moved, 8, struct.unpack_from("<f", moved, 8)[0] + 1)
    (own_data / "moved.bin").write_bytes(moved)
    changes = "beamSpot.changes=2=moved.bin,3=beamspot.bin"
    serial("--data", own_data, "--set", changes, "--csv", tmp_path, "--numberOfThreads", 3)
    for before, after in zip(rows(standard / "hits.csv"), rows(tmp_path / "hits.csv"), strict=True):
        assert abs(float(before["z"]) - float(after["z"]) - (before["event"] == "2")) < 1e-4
    assert_refused(run(SERIAL, "--data", own_data, "--set", "beamSpot.changes=moved.bin"), "EVENT=FILE")

    # Event 4 repeats the raw data of event 1 under another beam spot, which the checksum must notice.
    flags = ["--data", own_data, "--transfer", "--set", "sum.type=Checksum", "--maxEvents", 4]
    assert_refused(run(SERIAL, *flags, "--set", "beamSpot.changes=4=moved.bin"), "event 1 of the input gave other")


def test_the_checksum_follows_the_results_alone(data):
    def checksum(*flags):
        text = serial("--data", data, "--transfer", "--set", "sum.type=Checksum", *flags)
        return re.search(r"Checksum (\w{16}) of 3 distinct events", text)[1]

    assert checksum() == checksum("--maxEvents", 7, "--numberOfThreads", 3, "--eventsPerLaunch", 2)
    assert checksum() != checksum("--set", "vertices.maxChi2=4")
