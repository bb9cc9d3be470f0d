"""The programs that come with the package."""

import logging
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, NoReturn

from hitstream._native import SHARED_DIRECTORY
from hitstream.errors import Error, InputError
from hitstream.values import flags_of


def shared_directory() -> Path:
    """Where the shipped `configs`, `detectors` and `examples` are, and the built-in `sample` with its truth."""
    return Path(SHARED_DIRECTORY)


def program(name: str) -> Path:
    return shared_directory().parents[1] / "bin" / name


def generate(
    out: str | os.PathLike[str],
    events: int = 100,
    *,
    pileup: float | None = None,
    seed: int = 1,
    detector: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Path:
    """Simulates events with their truth in the directory `out`, and returns that.

    It is a data directory of Phase-1, or with `detector` it holds `hits.csv`. Further options are those of
    `hitstream generate`, as in `gun=True, pt=(1, 10), beam_shift=(0.1, 0, 0), no_expected=True`.
    """
    ranges = {n: ":".join(map(str, v)) for n in ("pt", "eta", "tip") if isinstance(v := options.get(n), list | tuple)}
    flags = flags_of(
        out=out, events=events, pileup=pileup, seed=seed, detector=detector, overwrite=overwrite, **options | ranges
    )
    command = [str(program("hitstream")), "generate", *flags]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace", check=False)
    if done.returncode != 0:
        failure = InputError if done.returncode == 1 else Error
        raise failure(done.stdout.rpartition("Error: ")[2].strip() or f"the generator ended with {done.returncode}")
    logging.getLogger("hitstream").info("%s", done.stdout.strip())
    return Path(out)


def main() -> NoReturn:
    """The commands hitstream, hitstream-cuda and hitstream-serial."""
    path = program(Path(sys.argv[0]).name.removeprefix("hitstream-"))
    os.execv(path, [str(path), *sys.argv[1:]])
