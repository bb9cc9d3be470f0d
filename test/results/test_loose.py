"""Outputs that take only the loose tracks."""

import h5py
import numpy as np
import pytest
from result_files import assert_same_tables, read_csv, read_tables, serial, settings, tool

LOOSE = ("--tracks", "loose")


def loose_of(tables):
    good = tables["tracks"]["quality"] == 2
    assert 0 < good.sum() < len(good)
    return {
        "events": tables["events"] | {"tracks": tables["events"]["good_tracks"]},
        "tracks": {name: column[good] for name, column in tables["tracks"].items()},
        "vertices": tables["vertices"],
    }


@pytest.fixture(scope="module")
def loose(tmp_path_factory):
    folder = tmp_path_factory.mktemp("loose")
    serial("--maxEvents", 4, "--output", "r.h5", "--csv", ".", *LOOSE, cwd=folder)
    return folder


def test_they_are_the_loose_rows_of_the_whole_file_with_their_numbers(results, loose):
    expected = loose_of(read_tables(results / "results.h5"))
    assert_same_tables(read_tables(loose / "r.h5"), expected)
    for table, columns in expected.items():
        for name, values in read_csv(loose / f"{table}.csv").items():
            assert np.array_equal(values.astype(columns[name].dtype), columns[name])


def test_the_file_says_so(results, loose):
    with h5py.File(loose / "r.h5") as file, h5py.File(results / "results.h5") as whole:
        assert (file.attrs["track_quality"], "track_quality" in whole.attrs) == ("loose", False)
    assert "only the loose tracks" in tool("inspect", loose / "r.h5")


def test_nothing_asks_for_the_other_tracks(tmp_path):
    for flags, tracks in (([], "Arrived<Tracks>"), (LOOSE, "Arrived<LooseTracks>")):
        graph = tool("graph", "--output", tmp_path / "r.h5", "--csv", tmp_path, "--transfer", *flags)
        assert [kind for kind in ("Arrived<Tracks>", "Arrived<LooseTracks>") if kind in graph] == [tracks]


def test_a_transfer_serves_the_output_and_validation_still_counts_all(loose, tmp_path):
    serial("--maxEvents", 4, "--output", tmp_path / "r.h5", *LOOSE, "--transfer", "--validation")
    assert_same_tables(read_tables(tmp_path / "r.h5"), read_tables(loose / "r.h5"))


def test_a_second_collection_is_selected_too(tmp_path):
    wiring = ("more.type=TrackFinder", "more.minHits=4", "more.outputs.tracks=long", "vertices.inputs.tracks=long")
    job = ("--maxEvents", 1, *settings(*wiring, "output.inputs.tracks=long"))
    serial(*job, "--output", tmp_path / "all.h5")
    serial(*job, "--output", tmp_path / "loose.h5", *LOOSE)
    assert_same_tables(read_tables(tmp_path / "loose.h5"), loose_of(read_tables(tmp_path / "all.h5")))


def test_the_tracks_that_a_helper_downloads_are_selected(tmp_path):
    wiring = ("more.type=TrackFinder", "more.minHits=4", "more.outputs.tracks=long", "vertices.inputs.tracks=long")
    job = ("--maxEvents", 1, *settings(*wiring, "tracksToHost.inputs.tracks=long"))
    serial(*job, "--output", tmp_path / "all.h5")
    serial(*job, "--output", tmp_path / "loose.h5", *settings("output.quality=loose"))
    assert_same_tables(read_tables(tmp_path / "loose.h5"), loose_of(read_tables(tmp_path / "all.h5")))


def test_histograms_show_what_a_helper_downloads(tmp_path):
    wiring = ("more.type=VertexFinder", "more.minPt=2.0", "more.outputs.vertices=hard")
    texts = []
    for wire in ("verticesToHost.inputs.vertices=hard", "histograms.inputs.vertices=hard", "more.enabled=true"):
        serial("--maxEvents", 1, "--histogram", *settings(*wiring, wire), cwd=tmp_path)
        texts.append((tmp_path / "histograms_serial.txt").read_text())
    assert texts[0] == texts[1] != texts[2]


def test_a_dumped_job_takes_another_selection(results, loose, tmp_path):
    for dumped, flags, expected in (([], LOOSE, loose / "r.h5"), (LOOSE, ("--tracks", "all"), results / "results.h5")):
        (tmp_path / "job.toml").write_text(serial("--output", "r.h5", "--overwrite", *dumped, "--dumpConfig"))
        serial("--config", "job.toml", "--maxEvents", 4, *flags, cwd=tmp_path)
        assert_same_tables(
            {"tracks": read_tables(tmp_path / "r.h5")["tracks"]}, {"tracks": read_tables(expected)["tracks"]}
        )


def test_compare_takes_the_loose_tracks_of_the_other_side(results, loose):
    count = len(read_tables(loose / "r.h5")["tracks"]["pt"])
    assert f"quality: {count} of {count}" in tool("compare", results / "results.h5", loose / "r.h5")
    assert f"quality: {count} of {count}" in tool("compare", results, loose)
    assert f"quality: {count} of {count}" in tool("compare", results, results, "--tracks", "loose")


def test_a_csv_folder_says_what_it_holds_now(loose, tmp_path):
    serial("--events", 5, "--csv", tmp_path / "more", *LOOSE)
    tool("merge", "-o", tmp_path / "both", loose, tmp_path / "more")
    assert (tmp_path / "both/only_loose_tracks.txt").exists()
    serial("--events", 5, "--csv", tmp_path / "more")
    assert "differ in their tracks" in tool("merge", "-o", tmp_path / "mixed", loose, tmp_path / "more", status=1)


def test_shards_merge_only_with_the_same_selection(loose, tmp_path):
    for name, events, flags in (("a", "1-2", LOOSE), ("b", "3-4", LOOSE), ("all", "3-4", [])):
        serial("--events", events, "--output", tmp_path / name, *flags)
    out = tmp_path / "r.h5"
    assert "differ in their tracks" in tool("merge", "-o", out, tmp_path / "a", tmp_path / "all", status=1)
    tool("merge", "-o", out, tmp_path / "b", tmp_path / "a")
    assert out.read_bytes() == (loose / "r.h5").read_bytes()
