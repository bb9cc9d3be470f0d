import pytest

from programs import SAMPLE, make_data, read_events, serial
from ranged import make_job


@pytest.fixture(scope="session")
def events():
    return read_events(SAMPLE, 3)


@pytest.fixture(scope="session")
def data(tmp_path_factory, events):
    """Three events with their expected counts. Tests must not change it."""
    return make_data(tmp_path_factory.mktemp("shared") / "data", events)


@pytest.fixture
def own_data(tmp_path, events):
    return make_data(tmp_path / "data", events)


@pytest.fixture(scope="session")
def standard(tmp_path_factory, data):
    """The tables of the standard job on `data`."""
    folder = tmp_path_factory.mktemp("standard")
    serial("--data", data, "--csv", folder)
    return folder


@pytest.fixture(scope="session")
def job(tmp_path_factory):
    """A small job with every output, for the tests of ranges."""
    return make_job(tmp_path_factory.mktemp("job"))
