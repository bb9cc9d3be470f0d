import sys

import pytest

from places import SCRIPTS, run

HEADERS = [f"src/{layer}/A.h" for layer in ("base", "kernel", "device", "framework", "pixel", "app")]
HEADERS += ["plugins/vertex/Own.h", "plugins/rechit/Other.h", "test/support/Catch.h"]


def check(root, name, text):
    for path, content in [*((header, "") for header in HEADERS), (name, text)]:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(content)
    return run(sys.executable, SCRIPTS / "check_layers.py", root)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("src/framework/B.cpp", '#include "base/A.h"\n#include "device/A.h"\n#include <oneapi/tbb/task_arena.h>'),
        ("src/app/tool/B.cpp", '#include "framework/A.h"\n#include "pixel/A.h"'),
        ("plugins/vertex/gpu/B.cu", '#include "Own.h"\n#include "kernel/A.h"\n#include <cub/cub.cuh>'),
        ("src/device/cuda/B.cpp", "#include <cuda_runtime.h>\nvoid f() { cudaFree(nullptr); }"),
        ("src/base/B.cpp", '// cudaFree(p)\n/*\n#include "pixel/A.h"\n*/ auto s = "cudaFree(p)"; int cut(int);'),
    ],
)
def test_allowed(tmp_path, name, text):
    result = check(tmp_path, name, text)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("src/base/B.h", '\n#include "kernel/A.h"', "2: src/base may not use src/kernel"),
        ("src/framework/B.h", "#  include <pixel/A.h>", "1: src/framework may not use src/pixel"),
        ("src/pixel/B.inc", '#include "../device/A.h"', "1: src/pixel may not use src/device"),
        ("src/device/B.cpp", "#include <tbb/task_group.h>", "1: src/device may not use oneTBB"),
        ("src/app/B.cpp", '#include "../../plugins/vertex/Own.h"', "1: src/app may not use plugins/vertex"),
        ("src/app/B.cpp", '#include "test/support/Catch.h"', "1: src/app may not use test/support"),
        ("plugins/vertex/B.cuh", '#include "../rechit/Other.h"', "1: plugins/vertex may not use plugins/rechit"),
        ("plugins/vertex/B.cpp", '#include "rechit/Other.h"', "1: plugins/vertex may not use plugins/rechit"),
        ("plugins/vertex/B.cpp", '#include "app/A.h"', "1: plugins/vertex may not use src/app"),
        ("src/device/B.cpp", "#include <cuda_runtime_api.h>", "1: only src/device/cuda may include"),
        (
            "plugins/vertex/B.cu",
            "/* a\nb */ f('\"', 1'000); cudaMalloc<int>(&p, 4);",
            "2: only src/device/cuda may call",
        ),
        ("plugins/vertex/B.cu", "cuInit (0);", "1: only src/device/cuda may call"),
        ("plugins/vertex/B.cu", "fit<<<1, 1>>>();", "1: only src/device/cuda may call"),
        ("src/extra/B.cpp", "", "1: src/extra is not a layer"),
    ],
)
def test_refused(tmp_path, name, text, fault):
    result = check(tmp_path, name, text)
    assert result.returncode == 1
    assert f"{name}:{fault}" in result.stdout


def test_a_tree_without_sources_does_not_pass(tmp_path):
    assert run(sys.executable, SCRIPTS / "check_layers.py", tmp_path).returncode == 1
