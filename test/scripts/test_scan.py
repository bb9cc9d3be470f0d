import json
import shlex
import socket
import sys
from pathlib import Path

import pytest

from places import SCRIPTS, run
from programs import SERIAL

FAKE = shlex.join([sys.executable, "-S", str(Path(__file__).with_name("fake_program.py"))])
BATCHING, PLAIN = f"{FAKE} batching", f"{FAKE} plain"
ONCE = ["--threads", "1", "--repeat", "1"]


@pytest.fixture(autouse=True)
def in_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scan(*arguments, status=0, matplotlib=False):
    """With -S, Python finds only its standard library."""
    result = run(sys.executable, *([] if matplotlib else ["-S"]), SCRIPTS / "scan.py", *arguments)
    assert result.returncode == status, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    return result.stdout


def saved(name="result"):
    return json.loads(Path(f"{name}.json").read_text())


def calls():
    return [json.loads(line) for line in Path("calls.log").read_text().splitlines()]


def table(output):
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in output.splitlines() if line[:1] == "|"][2:]


def test_the_grid_and_its_json():
    output = scan(PLAIN, "--threads", "1,2", "--streams", "2,2x", "--repeat", "1", "--events", "50", "--", "--transfer")
    assert table(output) == [["1", "2", "1", "102.0"], ["2", "2", "1", "202.0"], ["2", "4", "1", "204.0"]]
    assert "[3/3]" in output
    assert "No plot, because matplotlib is missing" in output
    assert saved()["program"] == sys.executable
    assert saved()["args"].endswith("plain --transfer")
    measured = {"events": 50, "throughput": 204, "cpueff": 99.8}
    setting = {"threads": 2, "streams": 4, "eventsPerLaunch": 1}
    assert saved()["results"][2] == {"hostname": socket.gethostname(), **setting, **measured}
    assert [call["warmupEvents"] for call in calls()] == [20, 20, 40]


def test_the_table_holds_medians():
    output = scan(f"{PLAIN} --script 9,1,2", "--threads", "1", "--events", "5")
    assert table(output) == [["1", "1", "1", "202.0 +-200.0%"]]


def test_programs_alternate_and_only_ours_gets_batches():
    flags = ["--labels", "ours,theirs", "--settings", "4:8", "--eventsPerLaunch", "1,8", "--repeat", "2", "--events=5"]
    output = scan(f"{BATCHING} --transfer", PLAIN, *flags)
    order = [(call["kind"], call.get("eventsPerLaunch"), call["transfer"]) for call in calls()]
    assert order == 2 * [("batching", 1, True), ("plain", None, False), ("batching", 8, True)]
    assert table(output)[1] == ["4", "8", "8", "3208.0 +-0.0%", "-"]
    assert "Best of ours: 3208.0 events/s with 4 threads, 8 streams, 8 events a launch" in output
    assert [len(saved(f"result-{label}")["results"]) for label in ("ours", "theirs")] == [4, 2]


def test_runs_last_long_enough_even_when_the_program_speeds_up():
    scan(f"{PLAIN} --script 1,1,3,3,3", "--threads", "1", "--seconds", "20")
    seconds = [result["events"] / result["throughput"] for result in saved()["results"]]
    assert len(seconds) == 3
    assert all(20 <= each < 30 for each in seconds)
    assert len(calls()) == 5


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("status", "the device is lost"),
        ("killed", "killed by a signal"),
        ("silent", "no line with the throughput"),
        ("short", "4 events instead of 5"),
        ("0", "a throughput of 0"),
    ],
)
def test_a_failed_run_is_reported_and_left_out(fault, message):
    output = scan(f"{PLAIN} --script 2,{fault},4", "--threads", "1", "--events", "5", status=1)
    assert message in output
    assert table(output) == [["1", "1", "1", "303.0 +-33.3% (1 FAILED)"]]
    assert [result["throughput"] for result in saved()["results"]] == [202, 404]
    assert message in saved()["failures"][0]["reason"]
    assert table(scan("--replot", "result.json", status=1)) == table(output)


def test_a_hung_run():
    output = scan(f"{PLAIN} --script hang", *ONCE, "--timeout", "0.5", status=1)
    assert "not finished after 0.5 s" in output
    assert table(output) == [["1", "1", "1", "1 FAILED"]]


def test_results_are_replaced_only_on_request():
    scan(PLAIN, *ONCE, "--events", "5")
    assert "result.json exists" in scan(PLAIN, *ONCE, "--events", "6", status=1)
    assert saved()["results"][0]["events"] == 5
    scan(PLAIN, *ONCE, "--events", "6", "--overwrite")
    assert saved()["results"][0]["events"] == 6


def test_replot_beside_a_file_of_run_scan():
    pytest.importorskip("matplotlib")
    scan(BATCHING, "--labels=ours", "--threads=1,2", "--eventsPerLaunch=1,4", "--repeat=1", "--events=5", "--noPlot")
    result = {"hostname": "node", "threads": 4, "streams": 4, "events": 400, "throughput": 1234.5, "cpueff": 99.8}
    Path("theirs.json").write_text(json.dumps({"program": "./cuda", "args": "", "results": [result]}))
    output = scan("--replot", "result.json", "theirs.json", "--plot", "both.svg", matplotlib=True)
    assert table(output)[-1] == ["4", "4", "1", "-", "1234.5"]
    assert len(calls()) == 4
    for text in ("Throughput", "Scaling", "ours, 4 events a launch", "theirs"):
        assert text in Path("both.svg").read_text()
    assert "without matplotlib" in scan("--replot", "result.json", "--plot", "again.svg", status=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name either programs"),
        (["./absent"], "does not start with a program"),
        ([PLAIN, "--threads", "1,0"], "'0' is not a whole number"),
        ([PLAIN, "--seconds", "nan"], "not a positive number"),
        ([PLAIN, "--settings", "4"], "--settings"),
        ([PLAIN, "--settings", "4:8", "--threads", "2"], "takes the place of"),
        ([PLAIN, "--", "--maxEvents=3"], "the scan sets --maxEvents itself"),
        ([PLAIN, PLAIN, "--labels", "a,a"], "2 different names"),
        ([PLAIN, PLAIN, "--labels", "a b,a/b"], "would share"),
        (["--replot", "absent.json"], "absent.json"),
        (["--replot", __file__], "is not the result of a scan"),
    ],
)
def test_bad_arguments(arguments, message):
    assert message in scan(*arguments, status=1)
    assert not Path("calls.log").exists()


def test_set_scans_the_physics_of_a_program(tmp_path):
    settings = ["--set", "tracks.minHits=3,4", "--set", "vertices.minPt=0.5,2"]
    done = run(sys.executable, SCRIPTS / "scan.py", SERIAL, *settings, "--", "--maxEvents", 2, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    rows = json.loads((tmp_path / "result.json").read_text())
    assert [(row["tracks.minHits"], row["vertices.minPt"]) for row in rows] == [(3, 0.5), (3, 2), (4, 0.5), (4, 2)]
    assert rows[2]["fake_rate"] < rows[0]["fake_rate"] / 2
    assert rows[2]["efficiency"] < rows[0]["efficiency"]
    assert rows[1]["true_vertices"] < rows[0]["true_vertices"]
    assert all(row["ms_per_event"] > 0 for row in rows)
    assert (tmp_path / "result.png").read_bytes().startswith(b"\x89PNG")
