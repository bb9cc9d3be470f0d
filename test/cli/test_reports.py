"""--stats, --json, --trace, --timing and the progress bar."""

import contextlib
import json
import os
import re
import select
import signal
import subprocess
from collections import Counter

import pytest

from places import run
from programs import SERIAL, assert_refused, column, is_sanitized, make_data, patch, rows, serial

MODULES = {"source", "clusters", "hits", "tracks", "vertices", "errors"}


def test_stats_count_what_the_tables_hold(data, standard):
    text = serial("--data", data, "--stats", "--warmupEvents", 1, "--numberOfThreads", 2)
    found = {name: (int(a), int(b)) for name, a, b in re.findall(r"\n  (\w+) +(\d+) +\d+\.\d +(\d+)", text)}
    names = dict(digis="digis", modules="modules", clusters="clusters", ntuplets="tracks", loose="good_tracks")
    for name, count in (names | dict(vertices="vertices")).items():
        counts = column(standard / "events.csv", count)
        assert found[name] == (sum(counts), max(counts))
    assert found["hitsBPix1"][0] == sum(module < 96 for module in column(standard / "hits.csv", "module"))
    assert sum(total for name, (total, _) in found.items() if name.startswith("hits")) == found["clusters"][0]
    assert 0 < found["killedDoublets"][0] < found["connectedDoublets"][0] <= 2 * found["connections"][0]
    qualities = Counter(column(standard / "tracks.csv", "quality"))
    assert (found["bad"][0], found["duplicate"][0]) == (qualities[0], qualities[1])
    assert sum(float(row["pt"]) != 0 for row in rows(standard / "tracks.csv")) <= found["fitted"][0]
    assert found["fitted"][0] < found["ntuplets"][0]
    assert re.search(
        r"\n  cpu +\d+ +[1-9]\d* +\d+\.\d\n(.*\n)?Attempts redone with more room: \d+, in 3 events\n", text
    )


def test_json_agrees_with_the_output(tmp_path, data):
    flags = ["--validation", "--stats", "--numberOfThreads", 2, "--set", "all.type=VertexFilter"]
    text = serial("--data", data, "--json", tmp_path / "job.json", *flags)
    found = json.loads((tmp_path / "job.json").read_text())
    assert f"Processed 3 events in {found['seconds']:e} seconds, throughput {found['throughput']:g} events/s" in text
    assert [found[key] for key in ("exitStatus", "events", "threads", "backend")] == [0, 3, 2, "cpu"]
    assert 0 < found["latencySeconds"]["median"] <= found["latencySeconds"]["maximum"] <= found["seconds"]
    assert min(found["memory"]["cpu"]["peakBytes"], found["memory"]["peakResidentBytes"]) > 10**6
    assert found["modules"]["validation"] == dict(passed=True, events=3, failed=0, notChecked=0)
    assert found["modules"]["all"] == dict(passed=3, rejected=0)
    assert (found["modules"]["errors"], found["modules"]["stats"]["events"]) == (dict(total=0), 3)


def test_json_tells_of_failures(tmp_path, events):
    data = make_data(tmp_path / "data", [events[0], [(events[1][0][0], bytes(8))]])
    assert_refused(run(SERIAL, "--data", data, "--validation", "--json", tmp_path / "job.json"))
    found = json.loads((tmp_path / "job.json").read_text())
    assert (found["exitStatus"], found["error"]) == (1, "CountValidator failed")
    validation = dict(passed=False, events=2, failed=1, notChecked=0)
    assert found["modules"] == dict(errors=dict(type42=1, total=1), validation=validation)

    patch(data / "cpefast.bin", 16, "<I", 5)
    assert_refused(run(SERIAL, "--data", data, "--json", tmp_path / "job.json"))
    found = json.loads((tmp_path / "job.json").read_text())
    assert (found["exitStatus"], "5 modules" in found["error"], "throughput" in found) == (1, True, False)


@pytest.mark.parametrize("flag", ["--json", "--trace"])
def test_a_report_never_replaces_a_pipe(tmp_path, flag):
    os.mkfifo(tmp_path / "pipe")
    assert_refused(run(SERIAL, "--empty", flag, tmp_path / "pipe"), "not a regular file")
    assert (tmp_path / "pipe").is_fifo()


def test_trace_has_each_step_within_its_event(tmp_path, data):
    serial("--data", data, "--trace", tmp_path / "trace.json", "--warmupEvents", 1, "--numberOfThreads", 2)
    entries = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    names = {(entry["pid"], entry["tid"]): entry["args"]["name"] for entry in entries if entry["ph"] == "M"}
    events = {entry["name"]: entry for entry in entries if entry["name"].startswith("event ")}
    steps = [entry for entry in entries if entry.get("cat") == "produce"]
    assert sorted((step["args"]["event"], step["name"]) for step in steps) == sorted(
        (event, module) for event in (1, 2, 3) for module in MODULES
    )
    for step in steps:
        event = events[f"event {step['args']['event']}"]
        assert event["ts"] <= step["ts"] <= step["ts"] + step["dur"] <= event["ts"] + event["dur"] + 0.002
        assert names[event["pid"], event["tid"]] == f"stream {step['args']['stream']}"
        assert names[step["pid"], step["tid"]] == "worker"


@pytest.mark.skipif(is_sanitized(), reason="takes too long with a sanitizer")
def test_a_long_trace_is_bounded_and_says_so(tmp_path):
    text = serial("--config", "fwtest", "--maxEvents", 45_000, "--trace", tmp_path / "trace.json")
    missing = int(re.search(r"The trace is full: it lacks the last (\d+) events", text)[1])
    assert (tmp_path / "trace.json").read_bytes().count(b'"name":"event ') == 45_000 - missing
    (tmp_path / "trace.json").unlink()


def test_timing_accounts_for_the_job(data):
    text = serial("--data", data, "--timing")
    modules, kernels = text.split("Modules, on the host")[1].split("Kernels, on their device")
    times = {name: float(time) for name, time in re.findall(r"\n  (\w+) +(\S+) +\S+%", modules)}
    assert times.pop("total") == pytest.approx(sum(times.values()), abs=1)
    assert set(times) == MODULES
    assert 0 < 3e-6 * sum(times.values()) <= float(re.search(r"events in (\S+) seconds", text)[1])
    assert re.search(r"\n  hits +MakeHits ", kernels)
    assert re.search(r"Latency of an event: median [1-9]\d* us", text)


def test_progress_is_shown_on_a_terminal_only():
    screen, terminal = os.openpty()
    command = [SERIAL, "--config", "fwtest", "--maxEvents", str(10**12)]
    shown = b""
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, text=True, env=environment) as process:
        os.close(terminal)
        try:
            while b"left" not in shown and select.select([screen], [], [], 60)[0]:
                shown += os.read(screen, 1000)
        finally:
            process.send_signal(signal.SIGTERM)
        text = process.communicate(timeout=60)[0]
    with contextlib.suppress(OSError):
        while more := os.read(screen, 1000):
            shown += more
    os.close(screen)
    assert re.search(rb"\[ {20}\] +0% \d+ events, \d+/s, \d+:\d\d:\d\d left", shown)
    assert shown.endswith(b"\r\x1b[K")
    assert [line.split()[0] for line in text.splitlines()] == ["Processing", "Interrupted", "Processed"]
    result = run("timeout", 1, *command, env=environment)
    assert (result.returncode, result.stderr) == (124, "")
