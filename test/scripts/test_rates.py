"""scripts/rates.py and soak.py, on a few events and with no demand on the speed."""

import re

from places import BUILD, SCRIPTS, run


def test_each_build_gets_a_cell_and_one_that_refuses_a_job_a_dash(tmp_path):
    (tmp_path / "old/bin").mkdir(parents=True)
    (tmp_path / "old/bin/cuda").symlink_to("/bin/false")
    (tmp_path / "scratch").mkdir()
    flags = ["--events", 1, "--seconds", 0, "--repeat", 1, "--scratch", tmp_path / "scratch"]
    result = run(SCRIPTS / "rates.py", BUILD, tmp_path / "old", "--jobs", "series", "hits", *flags)
    assert result.returncode == 0, result.stderr
    assert re.findall(r"^\| (\w+) \| [1-9]\d* \(.+ ms.* \| - \|$", result.stdout, re.MULTILINE) == ["series", "hits"]
    assert not list((tmp_path / "scratch").iterdir())


def test_the_soak_reports_events_and_memory():
    result = run(SCRIPTS / "soak.py", BUILD, "--minutes", 0.01, "--pause", 0.2, timeout=300)
    assert result.returncode == 0, result.stderr
    assert re.search(r"\| [1-9]\d* \| \d+ \| [1-9][\d.]+ \|\n$", result.stdout)
