"""Paths in job files, and what the outputs, the summary and the report say of them."""

import json
import re
import sys

import numpy as np
import pytest
from result_files import assert_same_tables, read_csv, read_tables, serial, settings, tool

from places import ROOT, SCRIPTS, run

EVENTS = 8
MENU = """[job]
select = "HT or (Busy and not Both)"
inputRate = 1000

[jets]
type = "TrackJets"

[ht]
type = "HtFilter"
minHt = {ht}

[busy]
type = "VertexFilter"
minVertices = {vertices}

[job.paths.HT]
filters = ["ht"]
prescale = 2

[job.paths.Busy]
filters = ["busy"]

[job.paths.Both]
filters = ["ht", "busy"]

[job.paths.Third]
filters = []
prescale = 3
"""
OUTPUTS = ("--output", "r.h5", "--csv", "csv", "--keep", "jets,ht")
SKIM = ("--skim", "skim.bin.zst")


class Trigger:
    """The menu with its thresholds at the medians, its job, and what a job without paths says that it should decide."""

    def __init__(self, folder, base=(), outputs=OUTPUTS + SKIM):
        self.base, self.outputs = base, outputs
        jets = settings("jets.type=TrackJets")
        serial(*base, "--maxEvents", EVENTS, *jets, "--output", "all.h5", "--keep", "jets,ht", cwd=folder)
        self.all = read_tables(folder / "all.h5")
        self.event, ht, vertices = self.all["events"]["event"], self.all["ht"]["ht"], self.all["events"]["vertices"]
        self.menu = folder / "menu.toml"
        self.menu.write_text(MENU.format(ht=float(np.median(ht)), vertices=int(np.median(vertices))))
        high, self.busy = ht >= np.median(ht), vertices >= int(np.median(vertices))
        self.paths = dict(HT=high & (self.event % 2 == 0), Busy=self.busy, Both=high & self.busy)
        self.paths |= dict(Third=self.event % 3 == 0)
        self.selected = self.paths["HT"] | (self.busy & ~self.paths["Both"])
        assert all(0 < taken.sum() < EVENTS for taken in (*self.paths.values(), self.selected))
        self.folder = folder / "whole"
        self.printed = self.run(self.folder, "--json", "../job.json")
        self.summary = json.loads((folder / "job.json").read_text())

    def run(self, folder, *flags, status=0):
        folder.mkdir(exist_ok=True)
        job = (*self.base, "--config", self.menu, "--maxEvents", EVENTS)
        return serial(*job, *self.outputs, *flags, cwd=folder, status=status)

    def rows_of(self, chosen):
        return {
            name: {column: values[np.isin(table["event"], self.event[chosen])] for column, values in table.items()}
            for name, table in self.all.items()
        }


@pytest.fixture(scope="module")
def trigger(tmp_path_factory):
    return Trigger(tmp_path_factory.mktemp("trigger"))


@pytest.fixture(scope="module", params=["standard", "general", "detector"])
def any_trigger(request, tmp_path_factory):
    if request.param == "standard":
        return request.getfixturevalue("trigger")
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "general":
        return Trigger(folder, ("--config", "general"))
    tool("generate", "--detector", "odd", "--events", EVENTS, "--pileup", 5, "--noTruth", "--out", folder / "made")
    return Trigger(folder, ("--detector", "odd", "--hits", folder / "made/hits.csv"), OUTPUTS)


def test_every_event_has_its_decisions_and_the_selected_ones_their_results(any_trigger):
    trigger = any_trigger
    tables = read_tables(trigger.folder / "r.h5")
    expected = {name: column.tolist() for name, column in (dict(event=trigger.event) | trigger.paths).items()}
    for decisions in (tables.pop("decisions"), read_csv(trigger.folder / "csv/decisions.csv")):
        assert [(name, column.tolist()) for name, column in decisions.items()] == list(expected.items())
    assert_same_tables(tables, trigger.rows_of(trigger.selected))
    assert "A and B agree" in tool("compare", trigger.folder / "r.h5", trigger.folder / "csv")
    assert f"{'decisions':20} {EVENTS} rows" in tool("inspect", trigger.folder / "r.h5")


def test_summary_json_and_report_give_counts_rates_and_overlaps(trigger, tmp_path):
    assert run(sys.executable, SCRIPTS / "report.py", trigger.folder / "r.h5", cwd=tmp_path).returncode == 0
    page = re.sub(r"</?t[dh]>|</?tr>", " ", (tmp_path / "report.html").read_text())
    lines = [line.split() for line in (trigger.printed + re.sub("<.*?>", "\n", page)).splitlines()]
    figures = trigger.summary["trigger"]
    assert (figures["events"], figures["selected"]["count"]) == (EVENTS, trigger.selected.sum())
    for name, taken in trigger.paths.items():
        count, own = int(taken.sum()), figures["paths"][name]
        alone = int(np.sum(taken & (sum(trigger.paths.values()) == 1)))
        overlaps = {other: int(np.sum(taken & theirs)) for other, theirs in trigger.paths.items()}
        # The ends of Wilson's interval are where the count lies one standard deviation from the mean.
        low, high = sorted(np.roots([EVENTS**2 + EVENTS, -2 * EVENTS * count - EVENTS, count**2]))
        assert (own["count"], own["alone"], own["overlaps"]) == (count, alone, overlaps)
        assert (own["rate"], own["rateError"]) == pytest.approx((1000 * count / EVENTS, 500 * (high - low)))
        row = [name, str(count), f"{own['rate']:.6g}", f"{own['rateError']:.3g}", str(alone), str(own["prescale"])]
        printed, _ = [line for line in lines if line[:6] == row]
        assert " ".join(printed[6:]) == ", ".join(f"{key} {n}" for key, n in overlaps.items() if n and key != name)
        assert [name, *map(str, overlaps.values())] in lines


def test_a_job_that_selects_nothing_has_its_rates_reported(trigger, tmp_path):
    trigger.run(tmp_path, *settings("job.select=HT and not HT"))
    assert run(sys.executable, SCRIPTS / "report.py", "r.h5", "--inputRate", 8e5, cwd=tmp_path).returncode == 0
    assert "<th>Third</th><td>2</td><td>200000</td>" in (tmp_path / "report.html").read_text()
    assert "the skim is empty" in serial("--input", tmp_path / "skim.bin.zst", status=1)


def test_any_path_selects_by_default_and_a_filter_on_none_rejects_as_ever(trigger, tmp_path):
    text = trigger.menu.read_text().replace("select =", "# ").replace('["busy"]', '["ht"]').replace(', "busy"', "")
    (tmp_path / "menu.toml").write_text(text)
    serial("--config", "menu.toml", "--maxEvents", EVENTS, "--output", "r.h5", cwd=tmp_path)
    tables = read_tables(tmp_path / "r.h5")
    any_path = (tables["decisions"]["Both"] == 1) | trigger.paths["Third"]
    assert 0 < np.sum(any_path & trigger.busy) < any_path.sum()
    assert np.array_equal(tables["events"]["event"], trigger.event[any_path & trigger.busy])


def test_shards_ranges_and_a_dumped_job_give_the_same_bytes(any_trigger, tmp_path):
    trigger = any_trigger
    for shard in range(3):
        trigger.run(tmp_path / str(shard), "--shard", f"{shard}/3")
    (tmp_path / "merged").mkdir()
    for name in {"r.h5", "csv", "skim.bin.zst"}.intersection(trigger.outputs):
        tool("merge", "-o", tmp_path / "merged" / name, *(tmp_path / shard / name for shard in "201"))
    printed = trigger.run(tmp_path / "ranges", "--resume", "--rangeEvents", 3, "--numberOfThreads", 2)
    table = re.compile(r"Paths, of.*\(selected\).*?\n", re.DOTALL)
    assert table.search(printed)[0] == table.search(trigger.printed)[0]
    (tmp_path / "dump.toml").write_text(trigger.run(tmp_path / "dumped", "--dumpConfig"))
    serial("--config", "../dump.toml", "--maxEvents", EVENTS, "--eventsPerLaunch", 3, cwd=tmp_path / "dumped")
    for path in (path for path in trigger.folder.rglob("*") if path.is_file()):
        for folder in ("merged", "ranges", "dumped"):
            assert (tmp_path / folder / path.relative_to(trigger.folder)).read_bytes() == path.read_bytes(), path


def test_a_job_in_short_ranges_prints_its_status(trigger, tmp_path):
    flags = ("--resume", "--rangeEvents", 1, "--maxEvents", 60, "--status", 0.1, "--json", "job.json")
    printed = serial("--config", trigger.menu, *flags, "--checkpoint", "work", cwd=tmp_path)
    statuses = [json.loads(line) for line in printed.splitlines() if line.startswith("{")]
    assert statuses or json.loads((tmp_path / "job.json").read_text())["seconds"] < 0.2
    assert all(status["paths"]["Third"] == status["events"] // 3 for status in statuses)


def test_a_refused_event_is_taken_by_no_path(trigger, tmp_path):
    trigger.run(tmp_path, *settings("clusters.maxWords=9"), status=2)
    assert (tmp_path / "csv/decisions.csv").read_text().splitlines()[1:] == [f"{n},0,0,0,0" for n in trigger.event]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("HT or", "Ht or", ":2: in 'select', column 1: there is no path 'Ht'; did you mean 'HT'?"),
        ("HT or", "HT ||", ":2: in 'select', column 4: '|' has no meaning"),
        ("Both)", "Both", ":2: in 'select', column 25: expected 'and', 'or', or a ')' for the '(' in column 7"),
        ("HT or", "not " * 999, ":2: in 'select', column 133: parentheses and 'not' can be nested at most 32 deep"),
        (
            '["busy"]',
            '["buzy"]',
            ":21: the path 'Busy' names 'buzy', which is no module of the job; did you mean",
        ),
        ('["busy"]', '["jets"]', ":21: the path 'Busy' names 'jets', which is not a filter"),
        ("prescale = 2", "prescale = 0", ":18: 'prescale' must be an integer from 1 up"),
        ("prescale = 2", "prescal = 2", ":18: a path has no key 'prescal'; did you mean 'prescale'?"),
        ("paths.Third", 'paths."a,b"', ":27: 'a,b' cannot be a path's name"),
        ("= 1000", "= -1", ":3: 'inputRate' must be a number of Hz"),
    ],
    ids=range(10),
)
def test_a_wrong_menu_is_refused_with_its_place(tmp_path, old, new, message):
    (tmp_path / "menu.toml").write_text(MENU.format(ht=1, vertices=1).replace(old, new))
    assert f"menu.toml{message}" in serial("--config", "menu.toml", cwd=tmp_path, status=1)


def test_the_shipped_menu_and_that_of_the_manual_run(tmp_path):
    manual = (ROOT / "docs/trigger.md").read_text()
    (tmp_path / "menu.toml").write_text(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])
    assert re.search(r"```\n(Paths, of.*?)```", manual, re.DOTALL)[1] in serial("--config", tmp_path / "menu.toml")
    assert "Paths, of 1 events at an input rate of 100000 Hz" in serial("--config", "trigger", "--maxEvents", 1)
