#!/usr/bin/env python3
"""Checks that each layer and plugin includes only what it may use and never in a circle, that the CUDA runtime stays in
its folder, and that only plugins know their modules by name."""

import argparse
import ast
import graphlib
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

TBB = "oneTBB"
PLUGIN = "plugins/*"
COMPAT = "src/compat"
# What each part is built on. It may also use whatever those may use.
USES: dict[str, tuple[str, ...]] = {
    "src/base": (),
    "src/io": ("src/base",),
    "src/kernel": ("src/base",),
    "src/device": ("src/kernel",),
    "src/framework": ("src/device", "src/io", TBB),
    "src/tracker": ("src/kernel", "src/io"),
    "src/phase1": ("src/tracker",),
    "src/results": ("src/framework", "src/phase1"),
    "src/generator": ("src/phase1",),
    "src/job": ("src/results",),
    "src/ranges": ("src/job",),
    "src/cli": ("src/ranges", "src/generator"),
    COMPAT: ("src/framework", "src/phase1"),
    PLUGIN: ("src/results",),
}
CUDA_FOLDER = "src/device/cuda"
# Beside plugins/ and configs/, the one file that may name a module's type.
FLAG_EDITS = "src/cli/FlagEdits.cpp"
# Code of the last release, which is there to include the paths of COMPAT.
RELEASED = "test/release"
SUFFIXES = {".h", ".hpp", ".cpp", ".cc", ".inc", ".cu", ".cuh"}

INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')
TBB_HEADER = re.compile(r"(oneapi/)?tbb[/.]")
CUDA_HEADER = re.compile(r"(cuda|cuda_runtime\w*|cuda_device_runtime_api|cuda_profiler_api|driver_types)\.h")
CUDA_CALL = re.compile(r"\bcu(?:da)?[A-Z]\w*(?=\s*(?:<[^;()]*>\s*)?\()|<<<")
COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]*|/\*.*?\*/|R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""", re.DOTALL
)
MODULE_TYPE = re.compile(r'\bregistry\s*\.\s*add\s*<[^;"]*>\s*\(\s*"(\w+)"')


def part_of(path: Path) -> str:
    """The layer or plugin that holds `path`, which is relative to the project's root."""
    return "/".join(path.parts[:2])


def row_of(part: str) -> str:
    return PLUGIN if part.startswith("plugins/") else part


def usable_by(part: str) -> set[str]:
    return {part}.union(*(usable_by(used) for used in USES.get(row_of(part), ())))


def circle_in(graph: Mapping[str, Iterable[str]]) -> list[str]:
    """Nodes that each use the next, from the least round to it again; none if there is no circle."""
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        circle: list[str] = error.args[1][:0:-1]
        start = circle.index(min(circle))
        return circle[start:] + circle[: start + 1]
    return []


def blank_out(match: re.Match[str]) -> str:
    return " " + "\n" * match[0].count("\n")


class Source:
    """A file of C++ or CUDA, by its path from the project's root."""

    def __init__(self, root: Path, path: Path) -> None:
        self.root, self.path = root, path
        self.text = (root / path).read_text(encoding="utf-8")
        self.code = COMMENT_OR_LITERAL.sub(blank_out, self.text).split("\n")
        lines = enumerate(zip(self.text.split("\n"), self.code, strict=True), start=1)
        self.includes = {
            number: match[1] for number, (line, code) in lines if "include" in code and (match := INCLUDE.match(line))
        }
        self.included = {number: file for number, header in self.includes.items() if (file := self.find(header))}

    def find(self, header: str) -> Path | None:
        header = re.sub("^hitstream/", "src/", header)
        for folder in (self.path.parent, part_of(self.path), ".", "plugins", COMPAT):
            found = (self.root / folder / header).resolve()
            if found.is_file() and found.is_relative_to(self.root):
                return found.relative_to(self.root)
        return None

    def literals(self) -> Iterator[tuple[int, str]]:
        for match in COMMENT_OR_LITERAL.finditer(self.text):
            if match[0].endswith('"') and not match[0].startswith("/"):
                number = self.text.count("\n", 0, match.start()) + 1
                if number not in self.includes:
                    yield number, match[0][1:-1]


def layer_faults(source: Source) -> Iterator[str]:
    part = part_of(source.path)
    if row_of(part) not in USES:
        yield f"{source.path}:1: {part} is not a layer; scripts/check_layers.py lists them"
        return
    usable = usable_by(part)
    for number, header in source.includes.items():
        used = TBB if TBB_HEADER.match(header) else part_of(source.included.get(number, source.path))
        if used not in usable:
            yield f"{source.path}:{number}: {part} may not use {used} ({header})"


def cuda_faults(source: Source) -> Iterator[str]:
    if source.path.is_relative_to(CUDA_FOLDER):
        return
    for number, code in enumerate(source.code, start=1):
        if CUDA_HEADER.fullmatch(header := source.includes.get(number, "")):
            yield f"{source.path}:{number}: only {CUDA_FOLDER} may include {header}"
        elif call := CUDA_CALL.search(code):
            yield f"{source.path}:{number}: only {CUDA_FOLDER} may call the CUDA runtime ({call[0]})"


def compat_faults(source: Source) -> Iterator[str]:
    for number, file in source.included.items():
        if part_of(file) == COMPAT and part_of(source.path) != RELEASED:
            yield f"{source.path}:{number}: {part_of(source.path)} may not use {COMPAT} ({source.includes[number]})"


def python_literals(path: Path) -> Iterator[tuple[int, str]]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.lineno, node.value


def name_faults(path: Path, literals: Iterable[tuple[int, str]], types: Collection[str]) -> Iterator[str]:
    for number, literal in literals:
        for word in re.findall(r"\w+", literal):
            # Within a sentence, a name such as Checksum is only a word.
            if word in types and (word == literal or not word[1:].islower()):
                yield f"{path}:{number}: only plugins, configs and {FLAG_EDITS} may name the module type {word}"


def sources_under(root: Path, *folders: str) -> list[Source]:
    paths = sorted(path for folder in folders for path in (root / folder).rglob("*") if path.suffix in SUFFIXES)
    return [Source(root, path.relative_to(root)) for path in paths]


def faults_in(root: Path, layers: list[Source], plugins: list[Source], others: list[Source]) -> Iterator[str]:
    if circle := circle_in(USES):
        yield f"scripts/check_layers.py:1: the layers form a circle: {' -> '.join(circle)}"
        return
    for source in layers + plugins:
        yield from layer_faults(source)
        yield from cuda_faults(source)
    for source in others:
        yield from compat_faults(source)
    if circle := circle_in({str(source.path): map(str, source.included.values()) for source in layers + plugins}):
        yield f"{circle[0]}:1: the includes form a circle: {' -> '.join(circle)}"
    types = {name for source in plugins for name in MODULE_TYPE.findall(source.text)}
    for source in layers:
        if source.path != Path(FLAG_EDITS):
            yield from name_faults(source.path, source.literals(), types)
    for script in sorted(path for folder in ("scripts", "python") for path in (root / folder).rglob("*.py")):
        yield from name_faults(script.relative_to(root), python_literals(script), types)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", nargs="?", type=Path, default=Path(__file__).resolve().parents[1])
    root = parser.parse_args().root.resolve()
    groups = sources_under(root, "src"), sources_under(root, "plugins"), sources_under(root, "examples", "test")
    if not groups[0]:
        print(f"Error: there are no sources under {root}")
        return 1
    faults = list(faults_in(root, *groups))
    print("\n".join([*faults, f"{sum(map(len, groups))} files checked, {len(faults)} faults"]))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
