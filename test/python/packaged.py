"""What the tests of the package share."""

import os
import sys

import numpy as np
import pytest

import hitstream as hs
from places import BUILD, run
from programs import serial

ENVIRONMENT = os.environ | {"PYTHONPATH": str(BUILD / "share/hitstream/python")}


def python(*arguments, **options):
    """What another interpreter printed, which must have ended well."""
    done = run(sys.executable, *arguments, **{"env": ENVIRONMENT, "timeout": 500} | options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def by_command_line(path, *arguments):
    serial(*arguments, "--output", path, "--overwrite")
    return hs.open(path)


def assert_same(found, expected):
    """The same tables, columns, types, units and bytes."""
    assert {name: list(table) for name, table in found.items()} == {name: list(t) for name, t in expected.items()}
    for name, table in expected.items():
        assert found[name].units == table.units
        for column, values in table.items():
            own = np.from_dlpack(found[name][column])
            assert (own.dtype, own.tobytes()) == (values.dtype, values.tobytes()), (name, column)


def torch_on_gpu():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    return torch
