"""Runs jobs on the built-in sample, and reads what they write."""

import resource
import signal

import h5py
import numpy as np

from places import BUILD, run

SAMPLE = BUILD / "share/hitstream/sample"
SERIAL = BUILD / "bin/serial"
TOOL = BUILD / "bin/hitstream"
EVERYTHING = ("--keep", "hits,clusters,digis,errors")


def serial(*arguments, status=0, data=SAMPLE, **options):
    done = run(SERIAL, "--data", data, *arguments, **options)
    assert done.returncode == status, done.stdout + done.stderr
    assert done.stderr == ""
    return done.stdout


def tool(*arguments, status=0):
    done = run(TOOL, *arguments)
    assert done.returncode == status, done.stdout + done.stderr
    assert done.stderr == ""
    return done.stdout


def settings(*texts):
    return [word for text in texts for word in ("--set", text)]


def assert_same_tables(found, expected):
    assert {name: list(table) for name, table in found.items()} == {name: list(t) for name, t in expected.items()}
    for name, table in expected.items():
        for column, values in table.items():
            assert found[name][column].dtype == values.dtype
            assert np.array_equal(found[name][column], values), (name, column)


def read_tables(path):
    with h5py.File(path) as file:
        return {name: {c: group[c][:] for c in group.attrs["columns"].split(",")} for name, group in file.items()}


def read_csv(path):
    rows = np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)
    return dict(zip(path.read_text().partition("\n")[0].split(","), rows.T, strict=True))


def data_with(directory, files):
    """The sample, with other contents for some files. None leaves a file out."""
    directory.mkdir()
    for path in SAMPLE.iterdir():
        if path.name not in files:
            (directory / path.name).symlink_to(path)
        elif files[path.name] is not None:
            (directory / path.name).write_bytes(files[path.name])
    return directory


def disk_of(size):
    """For preexec_fn: a write beyond `size` bytes fails, as on a full disk."""

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return limit
