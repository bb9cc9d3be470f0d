import sys

import pytest

import check_layers
from places import SCRIPTS, run

HEADERS = [f"src/{layer}/A.h" for layer in ("base", "kernel", "device", "framework", "phase1", "job", "ranges", "cli")]
HEADERS += ["plugins/vertex/Own.h", "plugins/rechit/Other.h", "test/support/Catch.h", "src/compat/pixel/A.h"]
FILES = dict.fromkeys(HEADERS, "") | {
    "src/base/Loop.h": '#include "Via.h"',
    "src/base/Via.h": '#include "hitstream/base/Back.h"',
    "plugins/vertex/Plugin.cpp": 'registry.add<A<B>>(\n"VertexFinder", "x"); registry.add<C>("Checksum", "y");',
}


def check(root, name, text):
    for path, content in (FILES | {name: text}).items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(content)
    return run(sys.executable, SCRIPTS / "check_layers.py", root)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "src/framework/B.cpp",
            '#include "hitstream/base/A.h"\n#include "hitstream/device/A.h"\n#include <oneapi/tbb/task_arena.h>',
        ),
        ("src/cli/tool/B.cpp", '#include "hitstream/framework/A.h"\n#include "hitstream/phase1/A.h"'),
        ("plugins/vertex/gpu/B.cu", '#include "Own.h"\n#include "hitstream/kernel/A.h"\n#include <cub/cub.cuh>'),
        ("src/device/cuda/B.cpp", "#include <cuda_runtime.h>\nvoid f() { cudaFree(nullptr); }"),
        (
            "src/base/B.cpp",
            '// cudaFree(p)\n/*\n#include "hitstream/phase1/A.h"\n*/ auto s = "cudaFree(p)"; int cut(int);',
        ),
        ("src/results/B.cpp", '#include "hitstream/framework/A.h"'),
        ("test/release/B.cpp", '#include "pixel/A.h"'),
        ("src/cli/FlagEdits.cpp", 'auto type = "VertexFinder";'),
        ("src/job/B.cpp", '#include "Checksum"\n// "VertexFinder"\nauto text = "Checksum of the VertexFinders";'),
    ],
)
def test_allowed(tmp_path, name, text):
    result = check(tmp_path, name, text)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("src/base/B.h", '\n#include "hitstream/kernel/A.h"', "2: src/base may not use src/kernel"),
        ("src/framework/B.h", "#  include <hitstream/phase1/A.h>", "1: src/framework may not use src/phase1"),
        ("src/phase1/B.inc", '#include "../device/A.h"', "1: src/phase1 may not use src/device"),
        ("src/device/B.cpp", "#include <tbb/task_group.h>", "1: src/device may not use oneTBB"),
        ("src/cli/B.cpp", '#include "../../plugins/vertex/Own.h"', "1: src/cli may not use plugins/vertex"),
        ("src/cli/B.cpp", '#include "test/support/Catch.h"', "1: src/cli may not use test/support"),
        ("plugins/vertex/B.cuh", '#include "../rechit/Other.h"', "1: plugins/vertex may not use plugins/rechit"),
        ("plugins/vertex/B.cpp", '#include "rechit/Other.h"', "1: plugins/vertex may not use plugins/rechit"),
        ("plugins/vertex/B.cpp", '#include "hitstream/cli/A.h"', "1: plugins/vertex may not use src/cli"),
        ("src/device/B.cpp", "#include <cuda_runtime_api.h>", "1: only src/device/cuda may include"),
        (
            "plugins/vertex/B.cu",
            "/* a\nb */ f('\"', 1'000); cudaMalloc<int>(&p, 4);",
            "2: only src/device/cuda may call",
        ),
        ("plugins/vertex/B.cu", "cuInit (0);", "1: only src/device/cuda may call"),
        ("plugins/vertex/B.cu", "fit<<<1, 1>>>();", "1: only src/device/cuda may call"),
        ("src/job/B.cpp", '#include "hitstream/ranges/A.h"', "1: src/job may not use src/ranges"),
        ("src/job/B.cpp", '#include "hitstream/cli/A.h"', "1: src/job may not use src/cli"),
        ("src/cli/B.cpp", '#include "hitstream/compat/pixel/A.h"', "1: src/cli may not use src/compat"),
        ("plugins/vertex/B.cpp", '#include "pixel/A.h"', "1: plugins/vertex may not use src/compat"),
        ("examples/plugin/B.cpp", '#include "pixel/A.h"', "1: examples/plugin may not use src/compat"),
        (
            "src/base/Back.h",
            '#include "Loop.h"',
            "1: the includes form a circle: src/base/Back.h -> src/base/Loop.h -> src/base/Via.h -> src/base/Back.h",
        ),
        ("src/job/B.cpp", '\nbool b = type == "Checksum";', "2: only plugins, configs and"),
        ("src/cli/B.cpp", 'f("hitstream::pixel::VertexFinder");', "1: only plugins, configs and"),
        ("scripts/b.py", "TYPE = 'type = \"VertexFinder\"'", "1: only plugins, configs and"),
        ("src/extra/B.cpp", "", "1: src/extra is not a layer"),
    ],
)
def test_refused(tmp_path, name, text, fault):
    result = check(tmp_path, name, text)
    assert result.returncode == 1
    assert f"{name}:{fault}" in result.stdout


def test_a_circle_among_the_layers_is_refused(tmp_path, monkeypatch):
    monkeypatch.setitem(check_layers.USES, "src/job", ("src/ranges",))
    (fault,) = check_layers.faults_in(tmp_path, [], [], [])
    assert fault.endswith("the layers form a circle: src/job -> src/ranges -> src/job")


def test_a_tree_without_sources_does_not_pass(tmp_path):
    assert run(sys.executable, SCRIPTS / "check_layers.py", tmp_path).returncode == 1
