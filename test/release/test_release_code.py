"""Code that was written for release 0.1 builds against an installed copy, and runs."""

import re

import pytest

from places import BUILD, ROOT, run
from programs import SAMPLE, column, make_data, read_events, rows, serial, succeed

CACHE = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
CMAKE = CACHE["CMAKE_COMMAND"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds an installed copy, consumer/ configured against it, two events and their tables."""
    folder = tmp_path_factory.mktemp("release")
    succeed(CMAKE, "--install", BUILD, "--prefix", folder / "prefix")
    shared = ("CMAKE_CXX_COMPILER", "CMAKE_CUDA_COMPILER", "fmt_DIR", "hwy_DIR")
    settings = {key: CACHE[key] for key in shared if key in CACHE} | {"CMAKE_PREFIX_PATH": folder / "prefix"}
    if "CMAKE_CUDA_ARCHITECTURES" in CACHE:
        settings["CMAKE_CUDA_ARCHITECTURES"] = CACHE["CMAKE_CUDA_ARCHITECTURES"].split(";")[0].removesuffix("-real")
    definitions = [f"-D{key}={value}" for key, value in settings.items()]
    succeed(CMAKE, "-S", ROOT / "test/release/consumer", "-B", folder, "-G", CACHE["CMAKE_GENERATOR"], *definitions)
    serial("--data", make_data(folder / "data", read_events(SAMPLE, 2)), "--csv", folder / "tables")
    return folder


def build(folder, target):
    succeed(CMAKE, "--build", folder, "--target", target, "--parallel", 1)


def test_each_public_header_compiles_alone_and_what_it_declared_links(folder):
    build(folder, "uses")


def test_the_example_plugin(folder):
    build(folder, "heavy-hits")
    hits = rows(folder / "tables/hits.csv")
    heavy = sum(int(hit["charge"]) > (100_000 if int(hit["module"]) < 1184 else 60_000) for hit in hits)
    assert heavy > 0
    arguments = ["--config", folder / "plugin/heavy-hits.toml", "--data", folder / "data", "--numberOfThreads", 2]
    assert f"\nHeavy hits: {heavy}\n" in succeed(folder / "prefix/bin/serial", *arguments)
    on_gpu = run(folder / "prefix/bin/cuda", "--backend", "cuda", *arguments)
    assert f"\nHeavy hits: {heavy}\n" in on_gpu.stdout or "no usable GPU" in on_gpu.stdout


def test_the_embedding_example(folder):
    build(folder, "embed")
    first, second = column(folder / "tables/events.csv", "vertices")
    printed = succeed(folder / "embedding/embed", folder / "data")
    assert printed == f"Event 1: {first} vertices\nEvent 2: {second} vertices\n"
