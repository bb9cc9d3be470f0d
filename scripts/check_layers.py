#!/usr/bin/env python3
"""Checks that each layer and plugin includes only what it may use, and that the CUDA runtime stays in its folder."""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

TBB = "oneTBB"
PLUGIN = "plugins/*"
# What each part is built on. It may also use whatever those may use.
USES: dict[str, tuple[str, ...]] = {
    "src/base": (),
    "src/kernel": ("src/base",),
    "src/device": ("src/kernel",),
    "src/framework": ("src/device", TBB),
    "src/pixel": ("src/kernel",),
    "src/results": ("src/pixel",),
    "src/simulation": ("src/pixel",),
    "src/app": ("src/framework", "src/pixel", "src/results", "src/simulation"),
    PLUGIN: ("src/framework", "src/pixel", "src/results"),
}
CUDA_FOLDER = "src/device/cuda"
SUFFIXES = {".h", ".hpp", ".cpp", ".cc", ".inc", ".cu", ".cuh"}

INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')
TBB_HEADER = re.compile(r"(oneapi/)?tbb[/.]")
CUDA_HEADER = re.compile(r"(cuda|cuda_runtime\w*|cuda_device_runtime_api|cuda_profiler_api|driver_types)\.h")
CUDA_CALL = re.compile(r"\bcu(?:da)?[A-Z]\w*(?=\s*(?:<[^;()]*>\s*)?\()|<<<")
COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]*|/\*.*?\*/|R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""", re.DOTALL
)


def part_of(path: Path) -> str:
    """The layer or plugin that holds `path`, which is relative to the project's root."""
    return "/".join(path.parts[:2])


def row_of(part: str) -> str:
    return PLUGIN if part.startswith("plugins/") else part


def usable_by(part: str) -> set[str]:
    return {part}.union(*(usable_by(used) for used in USES.get(row_of(part), ())))


def included_part(root: Path, source: Path, header: str) -> str | None:
    """The part that `header` belongs to, or None for a library that every part may use."""
    if TBB_HEADER.match(header):
        return TBB
    for folder in (source.parent, part_of(source), "src", "plugins", "."):
        found = (root / folder / header).resolve()
        if found.is_file() and found.is_relative_to(root):
            return part_of(found.relative_to(root))
    return None


def blank_out(match: re.Match[str]) -> str:
    return " " + "\n" * match[0].count("\n")


def faults_in(root: Path, source: Path) -> Iterator[str]:
    part = part_of(source)
    if row_of(part) not in USES:
        yield f"{source}:1: {part} is not a layer; scripts/check_layers.py lists them"
        return
    usable = usable_by(part)
    may_call_cuda = source.is_relative_to(CUDA_FOLDER)
    text = (root / source).read_text(encoding="utf-8")
    code = COMMENT_OR_LITERAL.sub(blank_out, text)
    for number, (line, code_line) in enumerate(zip(text.split("\n"), code.split("\n"), strict=True), start=1):
        if "include" in code_line and (include := INCLUDE.match(line)):
            used = included_part(root, source, include[1])
            if used is not None and used not in usable:
                yield f"{source}:{number}: {part} may not use {used} ({include[1]})"
            if not may_call_cuda and CUDA_HEADER.fullmatch(include[1]):
                yield f"{source}:{number}: only {CUDA_FOLDER} may include {include[1]}"
        elif not may_call_cuda and (call := CUDA_CALL.search(code_line)):
            yield f"{source}:{number}: only {CUDA_FOLDER} may call the CUDA runtime ({call[0]})"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", nargs="?", type=Path, default=Path(__file__).resolve().parents[1])
    root = parser.parse_args().root.resolve()
    files = sorted(path for top in ("src", "plugins") for path in (root / top).rglob("*") if path.suffix in SUFFIXES)
    if not files:
        print(f"Error: there are no sources under {root}")
        return 1
    faults = [fault for path in files for fault in faults_in(root, path.relative_to(root))]
    print("\n".join([*faults, f"{len(files)} files checked, {len(faults)} faults"]))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
