"""Hits from a caller's tables, and results that stay on the device."""

import awkward as ak
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from packaged import assert_same, by_command_line, torch_on_gpu

import hitstream as hs
from places import shared_data


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return hs.generate(tmp_path_factory.mktemp("hits"), events=3, pileup=4, detector="trackml")


@pytest.fixture(scope="module")
def expected(folder):
    return by_command_line(folder / "a.h5", "--detector", "trackml", "--hits", folder / "hits.csv", "--keep", "hits")


@pytest.fixture
def frame(folder):
    return pd.read_csv(folder / "hits.csv")


@pytest.fixture(scope="module")
def job():
    return hs.Job("general", detector="trackml", keep="hits")


def as_lists(frame):
    """As ColliderML ships its hits."""
    lists = frame.rename(columns={"event": "event_id"}).groupby("event_id").agg(list).reset_index()
    return pa.Table.from_pandas(lists)


FORMS = {
    "pandas": lambda frame: frame,
    "dict": lambda frame: {name: column.to_numpy() for name, column in frame.items()},
    "lists": lambda frame: frame.to_dict("list"),
    "records": lambda frame: frame.to_records(index=False),
    "narrow": lambda frame: frame.astype(dict(x="f4", y=">f4", z="f4", layer="u1", event="i2", hit_id="f8")),
    "shuffled": lambda frame: frame.sample(frac=1, random_state=1),
    "indexed": lambda frame: frame.set_index(["event", "hit_id"]),
    "headings": lambda frame: frame.rename(columns={"x": "X (mm)", "hit_id": "Hit ID"}).assign(note="text"),
    "arrow": pa.Table.from_pandas,
    "arrow lists": as_lists,
    "awkward": lambda frame: ak.from_arrow(as_lists(frame)),
    "awkward records": lambda frame: ak.zip(ak.unzip(ak.from_arrow(as_lists(frame)), how=dict)),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_bytes_of_the_command_line(job, frame, expected, form):
    assert_same(job.run(hits=FORMS[form](frame)), expected)


def test_so_do_files(job, folder, frame, expected):
    pq.write_table(as_lists(frame), folder / "lists.parquet")
    frame.to_parquet(folder / "rows.parquet")
    for name in ("hits.csv", "lists.parquet", "rows.parquet"):
        assert_same(job.run(hits=folder / name), expected)
        assert [part.events["event"].tolist() for part in job.iterate(folder / name, chunk=2)] == [[1, 2], [3]]
    (folder / "cut.parquet").write_bytes((folder / "rows.parquet").read_bytes()[:-50])
    with pytest.raises(hs.InputError, match=r"cut\.parquet"):
        job.run(hits=folder / "cut.parquet")


@pytest.mark.parametrize("config", ["default", "general"])
@pytest.mark.parametrize("columns", [None, ["event", "module", "x", "y", "z"]])
def test_so_do_the_hits_of_raw_data(tmp_path, config, columns):
    first = hs.Job(config, keep="hits").run(max_events=1)
    hits = pd.DataFrame(first.hits)[columns or list(first.hits)]
    hits.to_csv(tmp_path / "hits.csv", index=False)
    expected = by_command_line(tmp_path / "a.h5", "--config", config, "--hits", tmp_path / "hits.csv", "--keep", "hits")
    assert_same(hs.Job(config, keep="hits").run(hits=hits.sample(frac=1, random_state=1)), expected)


@pytest.mark.parametrize("detector", ["trackml", "phase1"])
def test_so_do_hits_with_another_and_tilted_beam(tmp_path, frame, detector):
    spot = tmp_path / "spot.bin"
    np.array([0.01, -0.02, 0.5, 5, 0.002, 0.002, 1e-3, -2e-3, 0, 0, 0], "f4").tofile(spot)
    if detector == "phase1":
        frame = pd.DataFrame(hs.Job(keep="hits").run(max_events=1).hits)
    frame.to_csv(tmp_path / "hits.csv", index=False)
    flags = ("--config", "general", "--detector", detector, "--keep", "hits", "--set", f"beamSpot.file={spot}")
    expected = by_command_line(tmp_path / "a.h5", *flags, "--hits", tmp_path / "hits.csv")
    job = hs.Job("general", detector=detector, keep="hits", set={"beamSpot.file": str(spot)})
    assert_same(job.run(hits=frame), expected)


@pytest.mark.parametrize("detector", ["trackml", "phase1"])
def test_a_result_with_another_beam_gives_its_own_tracks_again(tmp_path, frame, detector):
    spot = tmp_path / "spot.bin"
    np.array([0.01, -0.02, 0.5, 5, 0.002, 0.002, 0, 0, 0, 0, 0], "f4").tofile(spot)
    job = hs.Job("general", detector=detector, keep="hits", set={"beamSpot.file": str(spot)})
    first = job.run(hits=frame if detector == "trackml" else None, max_events=1, output=tmp_path / "a.h5")
    for hits in (first, first.hits, tmp_path / "a.h5"):
        assert_same({"tracks": job.run(hits=hits).tracks}, {"tracks": first.tracks})
    spot.write_bytes(bytes(44))
    with pytest.raises(hs.InputError, match="gone or has changed"):
        job.variant().run(hits=tmp_path / "a.h5")


def test_a_result_from_the_beam_of_the_page_is_refused_with_another(tmp_path, folder, expected):
    (tmp_path / "spot.bin").write_bytes(bytes(44))
    job = hs.Job(detector="trackml", set={"beamSpot.file": str(tmp_path / "spot.bin")})
    for hits in (expected, folder / "a.h5"):
        with pytest.raises(hs.InputError, match="give the original hits"):
            job.run(hits=hits)


def test_parquet_files_are_numbered_like_text_and_never_merged(job, frame, expected, tmp_path):
    paths = [tmp_path / f"event00{event}-hits.parquet" for event in (3, 1, 2)]
    for event, path in zip((3, 1, 2), paths, strict=True):
        frame[frame.event == event].drop(columns="event").to_parquet(path, index=False)
    assert_same(job.run(hits=paths), expected)
    with pytest.raises(hs.InputError, match="which is an input"):
        job.run(hits=paths, output=paths[0], overwrite=True)
    for table in (pa.table(frame), as_lists(frame)):
        for path in paths:
            pq.write_table(table, path)
        with pytest.raises(hs.InputError, match="event 1 is in both"):
            list(job.iterate(hits=paths))
    skipping = job.variant(flags=["--skipEvents=1"]).iterate(hits=paths[0], chunk=2)
    assert [part.events["event"].tolist() for part in skipping] == [[2, 3]]


def test_chunks_of_parquet_go_on_after_an_event_without_hits(job, frame, tmp_path, caplog):
    rows = as_lists(frame).to_pylist()
    rows[1] = {name: [] if isinstance(value, list) else value for name, value in rows[1].items()}
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "h.parquet")
    assert [part.events["event"].tolist() for part in job.iterate(hits=tmp_path / "h.parquet", chunk=1)] == [[1], [3]]
    assert "have no hit" in caplog.text


def test_a_later_call_tells_of_its_own_faults(frame, caplog):
    job, plain = hs.Job(detector="trackml"), frame.drop(columns="hit_id")
    for count in (1, 5):
        job.run(hits=pd.concat([plain, plain[:count]]))
        assert f"{count} rows repeat" in caplog.text
    for count in (1, 2, len(plain) // 2):
        caplog.clear()
        job.run(hits=plain.assign(layer=plain.layer.where(plain.index >= count, 999)))
        assert ("are left out" in caplog.text) == (count != 2)


def test_a_result_gives_its_own_tracks_again(job, expected):
    assert_same({"tracks": job.run(hits=expected).tracks}, {"tracks": expected.tracks})


@pytest.mark.parametrize(
    ("name", "file", "detector"),
    [("trackml", "event000021000-hits.csv.gz", "trackml"), ("colliderml", "hits.csv.gz", "odd")],
)
def test_so_do_public_data(tmp_path, name, file, detector):
    path = shared_data(name) / file
    expected = by_command_line(tmp_path / "a.h5", "--detector", detector, "--hits", path, "--keep", "hits")
    hits = pd.read_csv(path)
    hits = hits.assign(event=21000) if name == "trackml" else as_lists(hits)
    assert_same(hs.Job(detector=detector, keep="hits").run(hits=hits), expected)


def changed(name, value, row=7):
    return lambda frame: frame.assign(**{name: frame[name].where(frame.index != row, value)})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.drop(columns="z"), "no column 'z'"),
        (lambda frame: frame.drop(columns="layer"), "layer"),
        (lambda frame: frame.assign(X=1), "two columns x"),
        (lambda frame: frame.astype({"y": str}), "hits: y "),
        (lambda frame: frame.astype({"y": complex}), "y has the type complex"),
        (lambda frame: dict(frame.items()) | {"y": [1.0]}, "y has 1 rows"),
        (lambda frame: dict(frame.items()) | {"y": np.ones((3, 3))}, "y has 2 dimensions"),
        (lambda frame: frame.rename(columns={"x": "x [cm]"}), "x is in cm, but this job takes mm"),
        (lambda frame: frame.assign(x=frame.x / 10, y=frame.y / 10, z=frame.z / 10), "lengths are in mm"),
        (lambda frame: frame[:0], "no row"),
        (lambda frame: frame.rename(columns={"event": "Event Number"}), "no column event, but one 'Event Number'"),
        (lambda frame: frame.assign(event=1.23457e11), "has been rounded"),
        (changed("x", np.nan), "row 7: x is nan"),
        (changed("z", -np.inf), "row 7: z is -inf"),
        (lambda frame: changed("z", 1e300)(frame)[::-1].reset_index(drop=True)[-8:], "row 0: z is 1e"),
        (changed("layer", 0.5), "row 7: layer is 0.5"),
        (changed("event", -1), "row 7: event is -1"),
        (lambda frame: changed("hit_id", frame.hit_id[3])(frame), "row 7.*hit_id"),
        (lambda frame: as_lists(frame).set_column(3, "y", [[[1.0]] * 3]), "row 0: y has 1 values"),
    ],
)
def test_bad_hits_are_refused_by_name_and_the_job_lives_on(job, frame, expected, change, message):
    with pytest.raises(hs.InputError, match=message):
        job.run(hits=change(frame))
    assert_same(job.run(hits=frame), expected)


@pytest.mark.parametrize(
    ("column", "steps"),
    [
        ("x", [9, 1e30]),
        ("z", [15, -900]),
        ("layer", [0, 1, 99]),
        ("x_local_var", [-1, 1, 1e3]),
        ("charge", [-2, 5]),
    ],
)
def test_arrays_and_text_are_judged_alike(job, frame, tmp_path, column, steps):
    from_text, refused = job.variant(), 0
    for step in steps:
        hits = frame[(frame.event == 1) & (frame.layer == 1)].assign(x_local_var=1e-4, charge=1)
        hits.loc[hits.index[0], column] += step
        hits.to_csv(tmp_path / "hits.csv", index=False)
        try:
            expected = from_text.run(hits=tmp_path / "hits.csv")
        except hs.InputError:
            refused += 1
            with pytest.raises(hs.InputError, match="row 0"):
                job.run(hits=hits)
        else:
            assert_same(job.run(hits=hits), expected)
    assert 0 < refused < len(steps)


def without_hits(result):
    return {name: table for name, table in result.items() if name in ("events", "tracks", "vertices", "track_hits")}


def test_the_kernels_that_keep_results_on_the_device_give_the_same_bytes(frame, expected):
    job = hs.Job(detector="trackml", backend="cpu")
    assert_same(job.run(hits=frame, on_device=True), without_hits(expected))
    job = hs.Job(backend="cpu")
    assert_same(job.run(max_events=2, on_device=True), job.run(max_events=2))


@pytest.mark.parametrize("batch", [1, 4])
def test_tensors_go_in_and_come_out_on_the_gpu(frame, expected, batch):
    torch = torch_on_gpu()
    frame = frame.sample(frac=1, random_state=1).sort_values("event", kind="stable")
    hits = {name: torch.tensor(column.to_numpy(), device="cuda") for name, column in frame.items()}
    hits |= dict(zip("xyz", torch.stack([hits[axis] for axis in "xyz"], dim=1).float().unbind(1), strict=True))
    job = hs.Job(detector="trackml", backend="cuda", devices=0, events_per_launch=batch)
    result = job.run(hits=hits)
    assert torch.from_dlpack(result.tracks["pt"]).is_cuda
    fetched = {n: hs.Table({c: torch.from_dlpack(v).cpu() for c, v in t.items()}, t.units) for n, t in result.items()}
    assert_same(fetched, without_hits(expected))
    assert_same(job.variant(keep="hits").run(hits=hits, on_device=False), expected)
    hits["x"][7] = torch.nan
    with pytest.raises(hs.InputError, match="row 7: x is nan"):
        job.run(hits=hits)
