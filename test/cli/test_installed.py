"""An installed copy, its packages, and the examples built against it."""

import os
import re
import shutil
import tarfile

import pytest

from places import BUILD, ROOT, run
from programs import assert_refused, column, rows, serial, succeed

CACHE = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
CMAKE, CXX = CACHE["CMAKE_COMMAND"], CACHE["CMAKE_CXX_COMPILER"]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed in one place and then moved, as a tarball is."""
    folder = tmp_path_factory.mktemp("installed")
    succeed(CMAKE, "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "hitstream")


def build_example(prefix, name, folder):
    settings = {key: CACHE[key] for key in ("CMAKE_CXX_COMPILER", "CMAKE_CUDA_COMPILER", "fmt_DIR") if key in CACHE}
    # One architecture is enough here, and much faster.
    if "CMAKE_CUDA_ARCHITECTURES" in CACHE:
        settings["CMAKE_CUDA_ARCHITECTURES"] = CACHE["CMAKE_CUDA_ARCHITECTURES"].split(";")[0].removesuffix("-real")
    definitions = [f"-D{key}={value}" for key, value in (settings | {"CMAKE_PREFIX_PATH": prefix}).items()]
    source = prefix / "share/hitstream/examples" / name
    succeed(CMAKE, "-S", source, "-B", folder, "-G", CACHE["CMAKE_GENERATOR"], *definitions)
    succeed(CMAKE, "--build", folder, "--parallel", 1)
    return folder


def test_nothing_installed_refers_to_the_source_or_the_build(prefix):
    for path in (prefix / "lib/cmake/Hitstream").iterdir():
        assert not any(str(place) in path.read_text() for place in (ROOT, BUILD))
    libraries = succeed("ldd", *(prefix / "bin").iterdir(), *(prefix / "lib/hitstream").iterdir())
    assert (str(BUILD) in libraries, "not found" in libraries) == (False, False)


def test_the_programs_and_scripts_run_from_anywhere(prefix, tmp_path):
    text = succeed(prefix / "bin/cuda", "--backend=cpu", "--config=default", "--validation", "--maxEvents=2", cwd="/")
    assert "all 2 events passed validation" in text
    assert "TrackFinder" in succeed(prefix / "bin/hitstream", "modules", cwd="/")
    scan = [prefix / "share/hitstream/scripts/scan.py", prefix / "bin/serial", "--threads", 1, "--events", 1]
    succeed(*scan, "--warmupEvents", 0, "--repeat", 1, "--noPlot", cwd=tmp_path)
    assert '"throughput"' in (tmp_path / "result.json").read_text()


def test_the_example_plugin(prefix, tmp_path, data, standard):
    folder = build_example(prefix, "plugin", tmp_path)
    hits = rows(standard / "hits.csv")
    heavy = sum(int(hit["charge"]) > (100_000 if int(hit["module"]) < 1184 else 60_000) for hit in hits)
    arguments = ["--config", folder / "heavy-hits.toml", "--data", data, "--numberOfThreads", 2]
    text = succeed(prefix / "bin/serial", *arguments, "--keep", "heavy", "--csv", tmp_path / "kept")
    assert sum(column(tmp_path / "kept/heavy.csv", "count")) == heavy > 0
    assert f"\nHeavy hits: {heavy}\n" in text
    assert sum(map(int, re.search(r"heavy_hit_n 22 0 4000 (.+)", text)[1].split())) == 3
    on_gpu = run(prefix / "bin/cuda", "--backend", "cuda", *arguments)
    assert f"\nHeavy hits: {heavy}\n" in on_gpu.stdout or "no usable GPU" in on_gpu.stdout
    assert "needs    Thresholds" in succeed(prefix / "bin/hitstream", "modules", "--plugins", folder, "HeavyHitCounter")


def test_the_embedding_example(prefix, tmp_path, data, standard):
    serial("--data", data, "--set", "vertices.minPt=2", "--csv", tmp_path / "hard")
    expected = []
    for cut, folder in (("0.5", standard), ("2", tmp_path / "hard")):
        counts = enumerate(column(folder / "events.csv", "vertices"), start=1)
        expected += [f"minPt {cut}: 3 events, 0 refused", *(f"Event {i}: {count} vertices" for i, count in counts)]
        expected += [f"Highest z: {max((row['z'] for row in rows(folder / 'vertices.csv')), key=float)} cm"]
    # The program lies far from the installed copy, whose jobs and plugins it must find.
    assert succeed(build_example(prefix, "embedding", tmp_path / "build") / "embed", data).splitlines() == expected


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("int hitstreamInterfaceVersion() { return 9999; } void hitstreamAddModules() {}", "interface version 9999"),
        ("int other() { return 0; }", "is not a Hitstream plugin"),
        ("int absent(); int other() { return absent(); }", "undefined symbol: absent"),
        (None, "cannot load the plugin"),
    ],
)
def test_a_plugin_that_does_not_fit_is_refused(prefix, tmp_path, source, message):
    plugin = tmp_path / "bad.so"
    plugin.write_text("not a library")
    if source:
        succeed(CXX, "-shared", "-fPIC", "-xc++", "-", "-o", plugin, input=f'extern "C" {{ {source} }}')
    assert_refused(run(prefix / "bin/serial", "--plugins", tmp_path), plugin, message)


def make_package(kind, folder):
    succeed(CACHE["CMAKE_CPACK_COMMAND"], "--config", BUILD / "CPackConfig.cmake", "-G", kind, "-B", folder)
    return next(folder.glob("hitstream*"))


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


def test_the_tarball_holds_what_is_installed(prefix, tmp_path):
    with tarfile.open(make_package("TGZ", tmp_path)) as archive:
        assert {entry.name.split("/", 1)[1] for entry in archive if entry.isfile()} == files_under(prefix)


@pytest.mark.skipif(not (shutil.which("dpkg-shlibdeps") and shutil.which("file")), reason="needs dpkg-dev and file")
@pytest.mark.skipif(bool(os.environ.get("CMAKE_PREFIX_PATH")), reason="needs the distribution's libraries")
def test_the_debian_package_runs_and_names_its_libraries(tmp_path):
    package = make_package("DEB", tmp_path)
    assert "libtbb" in succeed("dpkg-deb", "--field", package, "Depends")
    succeed("dpkg-deb", "--extract", package, tmp_path / "root")
    assert "passed validation" in succeed(tmp_path / "root/opt/hitstream/bin/serial", "--validation", "--maxEvents", 1)


@pytest.mark.skipif(not (shutil.which("git") and (ROOT / ".git").exists()), reason="needs git and a repository")
def test_a_clone_from_a_git_url_configures(tmp_path):
    clone = tmp_path / "hitstream"
    succeed("git", "clone", "--depth", 1, ROOT.as_uri(), clone)
    settings = ["-DHITSTREAM_TESTS=OFF", "-DHITSTREAM_CUDA=OFF", f"-DCMAKE_CXX_COMPILER={CXX}"]
    succeed(CMAKE, "--preset", "release", *settings, cwd=clone)
    assert "bin/serial" in (clone / "build/build.ninja").read_text()
