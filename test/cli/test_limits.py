"""Input at and beyond the stated limits, and values at the edge of what can be written down."""

import json
import os
import random
import resource
import struct
import subprocess
import tomllib

import pytest

from places import BUILD, run
from programs import HITSTREAM, SERIAL, assert_refused, column, is_sanitized, patch, replace, rows, serial, succeed


def capped(*command):
    def cap():
        if not is_sanitized():
            resource.setrlimit(resource.RLIMIT_AS, (2**29, 2**29))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    return run(*command, preexec_fn=cap)


@pytest.mark.parametrize("part", ["a", '"a,=.#"', "'\\'"])
def test_nested_tables_with_long_keys(tmp_path, part):
    key = ".".join([part] * 4000)
    (tmp_path / "job.toml").write_text('[x]\ny = """ \' " """"\n' + f"{key} = [\n{{" * 30 + "b = 1" + "}]" * 30)
    assert_refused(capped(SERIAL, "--config", tmp_path / "job.toml"), "job.toml:3: a key has more than 16 parts")


def test_dots_in_strings_and_comments_are_no_parts(tmp_path):
    choose = random.Random(1)
    lines = []
    while len(lines) < 200:
        quote = choose.choice(["'", '"', "'''", '"""'])
        text = "".join(choose.choices(["." * 20, "'", '"', "\\", "\n", "#", "a"], k=choose.randint(0, 6)))
        line = f"k{len(lines)} = {quote}{text}{quote} # {'.' * 20} '\n"
        try:
            tomllib.loads(line)
        except tomllib.TOMLDecodeError:
            continue
        lines.append(line)
    (tmp_path / "job.toml").write_text("".join(lines) + "a." * 16 + "a = 1")
    last = "".join(lines).count("\n") + 1
    assert_refused(run(SERIAL, "--config", tmp_path / "job.toml"), f"job.toml:{last}: a key has more")


def test_an_index_of_compressed_zeros(tmp_path):
    # One zstd frame, of blocks that each repeat a zero 128 Ki times: 4 GB in 128 kB.
    block = struct.pack("<I", 2**17 << 3 | 2)
    (tmp_path / "z.zst").write_bytes(b"\x28\xb5\x2f\xfd\x00\x38" + block * 2**15 + b"\1\0\0")
    assert_refused(capped(HITSTREAM, "index", tmp_path / "z.zst"), "z.zst has more than the", "all zeros?")


def test_an_endless_line_of_a_table(tmp_path, data):
    (tmp_path / "hits.csv").write_text("event,module,x,y,z\n" + "1," * 25_000_000)
    assert_refused(capped(SERIAL, "--data", data, "--hits", tmp_path / "hits.csv"), "line 2", "longer than 1048576")


def test_too_many_events_in_flight(data):
    result = capped(SERIAL, "--data", data, "--numberOfStreams", 4096, "--eventsPerLaunch", 1024)
    assert_refused(result, "more than the 65536 events")


def test_only_a_near_name_is_suggested():
    assert_refused(run(SERIAL, "--set", "tracks.fit=kalman"), "cannot be 'kalman'; known are '", "'riemann'")
    assert "did you mean" not in run(SERIAL, "--set", "tracks.xyzzy=1").stdout


def test_a_geometry_with_other_layers(own_data):
    path = own_data / "cpefast.bin"
    patch(path, path.read_bytes().rindex(struct.pack("<3I", 96, 320, 672)), "<I", 112)
    assert_refused(run(SERIAL, "--data", own_data), path, "the table of layers is [0, 112, 320")


def test_event_0_can_be_chosen_and_has_the_first_conditions(tmp_path, own_data, standard):
    header, *lines = (standard / "hits.csv").read_text().splitlines()
    table = [header] + [str(int(line[0]) - 1) + line[1:] for line in lines]
    (tmp_path / "zero.csv").write_text("\n".join(table) + "\n")
    (own_data / "later.bin").write_bytes((own_data / "beamspot.bin").read_bytes())
    flags = ["--hits", "zero.csv", "--events", 0, "--set", "beamSpot.changes=2=later.bin", "--csv", "."]
    serial("--data", own_data, *flags, cwd=tmp_path)
    first = [row | {"event": "0"} for row in rows(standard / "tracks.csv") if row["event"] == "1"]
    assert rows(tmp_path / "tracks.csv") == first


def test_a_long_list_of_events_can_be_dumped_and_recorded(tmp_path, own_data):
    replace(own_data / "raw.bin", bytes(4))
    numbers = list(range(10**9, 10**9 + 2000, 2))
    flags = ["--data", own_data, "--events", ",".join(map(str, numbers))]
    (tmp_path / "dumped.toml").write_text(serial(*flags, "--dumpConfig"))
    serial("--config", "dumped.toml", "--output", "r.h5", cwd=tmp_path)
    (tmp_path / "recorded.toml").write_text(succeed(HITSTREAM, "inspect", "--job", tmp_path / "r.h5"))
    serial("--config", "recorded.toml", "--data", own_data, "--csv", ".", cwd=tmp_path)
    assert column(tmp_path / "events.csv", "event") == numbers


def test_a_job_without_its_plugins_says_what_is_missing():
    flags = ["--set", "more.type=SizeFilter"]
    assert_refused(run(SERIAL, *flags), "no plugin has the type 'SizeFilter'", "--plugins DIR")
    assert "no plugin" not in run(SERIAL, *flags, "--plugins", BUILD / "tests/outside", "--dumpConfig").stdout


def test_a_path_that_is_not_utf_8(tmp_path, data):
    odd = tmp_path / os.fsdecode(b"caf\xe9")
    odd.symlink_to(data)

    def attempt(*flags):
        return subprocess.run([SERIAL, "--data", odd, *flags], cwd=tmp_path, capture_output=True, check=False)

    assert attempt("--input", odd / "missing", "--json", "job.json").returncode == 1
    assert "caf\ufffd/missing" in json.loads((tmp_path / "job.json").read_text())["error"]
    assert attempt("--events", "1", "--output", "r.h5").returncode == 0
    dump = attempt("--dumpConfig")
    assert (dump.returncode, b"caf\xe9" in dump.stdout, b"UTF-8" in dump.stdout) == (1, True, True)
