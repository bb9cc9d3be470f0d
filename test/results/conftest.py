import pytest
from result_files import EVERYTHING, serial


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    """A folder with results.h5 and the CSV tables of four events: enough digis for more than one chunk."""
    folder = tmp_path_factory.mktemp("results")
    serial("--maxEvents", 4, "--output", "results.h5", *EVERYTHING, "--csv", ".", cwd=folder)
    return folder
