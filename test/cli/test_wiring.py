"""A job with two collections of a kind must not mix them up."""

import pytest

from places import run
from programs import HITSTREAM, SERIAL, assert_refused, column, serial, succeed

SECOND_TRACKS = ["more.type=TrackFinder", "more.minHits=4", "more.outputs.tracks=long"]
SECOND_HITS = ["other.type=RecHits", "other.outputs.hits=again"]


def settings(texts):
    return [word for text in texts for word in ("--set", text)]


@pytest.mark.parametrize("output", [["--csv", "tables"], ["--output", "result.h5", "--keep", "hits"]])
@pytest.mark.parametrize(
    ("wiring", "message"),
    [
        ([*SECOND_TRACKS, "tracksToHost.inputs.tracks=long"], "vertices were not made from its tracks"),
        ([*SECOND_TRACKS, "vertices.inputs.tracks=long"], "vertices were not made from its tracks"),
        ([*SECOND_HITS, "tracks.inputs.hits=again"], "tracks were not made from its hits"),
    ],
)
def test_an_output_refuses_products_that_do_not_belong_together(tmp_path, data, output, wiring, message):
    assert_refused(run(SERIAL, "--data", data, *output, *settings(wiring), cwd=tmp_path), message)


def test_a_second_collection_can_be_written_with_its_own_vertices(tmp_path, data):
    wiring = [*SECOND_TRACKS, "tracksToHost.inputs.tracks=long", "vertices.inputs.tracks=long"]
    serial("--data", data, "--csv", tmp_path, *settings(wiring))
    assert min(column(tmp_path / "tracks.csv", "n_hits")) == 4


def test_the_counts_follow_a_second_collection_of_vertices(tmp_path, data, standard):
    wiring = ["hard.type=VertexFinder", "hard.minPt=2", "hard.outputs.vertices=few"]
    wiring += ["verticesToHost.inputs.vertices=few"]
    serial("--data", data, "--csv", ".", "--output", "r.h5", *settings(wiring), cwd=tmp_path)
    counts = column(tmp_path / "events.csv", "vertices")
    assert 0 < sum(counts) == len(column(tmp_path / "vertices.csv", "event"))
    assert counts != column(standard / "events.csv", "vertices")
    succeed(HITSTREAM, "inspect", tmp_path / "r.h5")
