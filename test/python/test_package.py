"""The package as a wheel lays it out, and the examples."""

import re
import shutil

import pytest
from packaged import python

from places import BUILD, ROOT, SCRIPTS, run
from programs import succeed


def example(name, folder):
    return python(ROOT / "examples/python" / name, cwd=folder)


def test_the_score(tmp_path):
    assert float(re.search(r"score ([\d.]+)", example("score.py", tmp_path))[1]) > 0.8


def test_the_scan(tmp_path):
    assert len(re.findall(r"\| +0\.\d{4} \| +0\.\d{4} \|", example("scan_cuts.py", tmp_path))) == 6
    assert (tmp_path / "cuts.png").read_bytes().startswith(b"\x89PNG")


def test_the_classifier(tmp_path):
    found = re.findall(r"efficiency ([\d.]+), fake_rate ([\d.]+)", example("classifier.py", tmp_path))
    (efficiency, fakes), (new_efficiency, new_fakes) = (map(float, pair) for pair in found)
    assert new_fakes < 0.7 * fakes
    assert new_efficiency > 0.97 * efficiency


def test_the_lines_of_the_readme(tmp_path):
    python("-c", re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1], cwd=tmp_path)
    assert (tmp_path / "event.html").is_file()


@pytest.fixture
def package(tmp_path):
    """What scikit-build-core puts into a wheel, from this build."""
    package = shutil.copytree(ROOT / "python/hitstream", tmp_path / "hitstream")
    for component in ("Unspecified", "wheel"):
        succeed("cmake", "--install", BUILD, "--prefix", package / "prefix", "--component", component)
    yield package
    shutil.rmtree(package)


def test_a_wheel_holds_all_but_the_c_runtime(package):
    script = """
import hitstream as hs
result = hs.Job("general", keep="hits").run(max_events=1)
print(hs.shared_directory(), hs.match(result).efficiency > 0.8, len(hs.display(result).html) > 10**5)
"""
    assert python("-c", script, cwd=package.parent, env={}) == f"{package}/prefix/share/hitstream True True\n"
    ours = [*package.glob("_native*"), *package.glob("prefix/bin/*"), *package.glob("prefix/lib/hitstream/*")]
    needed = dict(re.findall(r"(\S+)\.so\S* => (\S+)", run("ldd", *ours).stdout))
    outside = {name for name, place in needed.items() if not place.startswith(str(package))}
    assert {"libc"} <= outside <= {"libc", "libm", "libdl", "librt", "libpthread", "libgcc_s", "libstdc++"}


def test_a_missing_library_is_named_with_its_command():
    done = run("cmake", "-DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF", "-P", ROOT / "cmake/Prerequisites.cmake")
    assert done.returncode != 0
    named = set(re.search(r"sudo apt-get install (.*)", done.stderr)[1].split())
    installed = succeed("bash", "-c", 'source "$0"; echo "${BUILD_PACKAGES[@]}"', SCRIPTS / "common.sh").split()
    others = {"dpkg-dev", "libopenmpi-dev"}
    assert named == {name for name in installed if name.endswith("-dev")} - others
