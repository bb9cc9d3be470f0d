import gzip
import math
import random

import pytest

from places import BUILD, run, shared_data

MICROMETRE = 1e-4
EVENTS, HITS, TRACKS, VERTICES = 2, 20, 500, 60
SIGMA = 0.01


def make_track(rng, event, number):
    hits = dict(n_hits=4, hit0=number, hit1=1000 + rng.randrange(99), hit2=2000, hit3=3000, hit4=-1)
    fit = dict(pt=2.0, eta=1.0, phi=rng.uniform(-3, 3), tip=0.01, zip=rng.uniform(-9, 9), charge=1, chi2=2.0)
    variances = {f"{name}_var": SIGMA**2 for name in ("phi", "tip", "inv_pt", "cot_theta", "zip")}
    return dict(event=event, track=number, quality=2, **hits, **fit, **variances, vertex=number % VERTICES)


def make_hit(rng, event, number):
    position = {name: rng.uniform(-3, 3) for name in ("x_local", "y_local", "x", "y", "z")}
    rest = dict(x_local_var=1e-6, y_local_var=4e-6, iphi=32767, charge=20000, size_x=8, size_y=-16)
    return dict(event=event, hit=number, module=number // 2, **position, **rest)


def make_vertex(_, event, number):
    return dict(event=event, vertex=number, z=number / 10, weight=1e5, chi2=9.0, ndof=13, sum_pt2=20.0)


def make_tables():
    rng = random.Random(1)
    makers = {"hits": (make_hit, HITS), "tracks": (make_track, TRACKS), "vertices": (make_vertex, VERTICES)}
    return {
        name: [make(rng, event, number) for event in range(1, EVENTS + 1) for number in range(count)]
        for name, (make, count) in makers.items()
    }


def count_events(tables):
    def rows(name, event):
        return [row for row in tables[name] if row["event"] == event]

    return [
        dict(
            event=event,
            modules=10,
            digis=80,
            clusters=len(rows("hits", event)),
            tracks=len(rows("tracks", event)),
            good_tracks=sum(row["quality"] == 2 for row in rows("tracks", event)),
            vertices=len(rows("vertices", event)),
        )
        for event in sorted({row["event"] for row in tables["hits"]})
    ]


class Folders:
    """Two equal sets of results, which a test alters before it compares them."""

    def __init__(self, root):
        self.a, self.b = make_tables(), make_tables()
        self.path_a, self.path_b = root / "a", root / "b"

    def write(self):
        for folder, tables in ((self.path_a, self.a), (self.path_b, self.b)):
            folder.mkdir(exist_ok=True)
            for name, rows in {"events": count_events(tables), **tables}.items():
                lines = [rows[0].keys(), *(row.values() for row in rows)]
                (folder / f"{name}.csv").write_text("".join(",".join(map(str, line)) + "\n" for line in lines))

    def edit(self, name, change):
        self.write()
        (self.path_b / name).write_text(change((self.path_b / name).read_text()))

    def expect(self, status, text, *flags):
        """The verdict must not depend on the order of the folders."""
        if not self.path_a.exists():
            self.write()
        result = compare(self.path_a, self.path_b, *flags)
        assert (result.returncode, result.stderr) == (status, ""), result.stdout
        assert text in result.stdout
        assert compare(self.path_b, self.path_a, *flags).returncode == status


def compare(*arguments):
    return run(BUILD / "bin" / "hitstream", "compare", *arguments)


@pytest.fixture
def folders(tmp_path):
    return Folders(tmp_path)


def test_equal_results_agree_with_no_tolerance(folders):
    flags = [f"--{name}Tolerance=0" for name in ("hit", "fit", "vertex", "relative")]
    folders.expect(0, "ntuplets with the same hits and quality: 1000 of 1000", *flags)


# Each value is that of a shift by exactly the default tolerance.
SHIFTS = [
    *(("hits", name, 0.1 * MICROMETRE, "--hitTolerance") for name in ("x_local", "y_local", "x", "y", "z")),
    *(("tracks", name, 0.01 * SIGMA, "--fitTolerance") for name in ("phi", "tip", "zip")),
    ("tracks", "pt", 0.01 * SIGMA * 2.0**2, "--fitTolerance"),
    ("tracks", "eta", 0.01 * SIGMA / math.cosh(1), "--fitTolerance"),
    ("tracks", "chi2", 0.02, "--relativeTolerance"),
    ("tracks", "zip_var", 0.01 * SIGMA**2, "--relativeTolerance"),
    ("tracks", "cot_theta_var", 0.01 * SIGMA**2, "--relativeTolerance"),
    ("hits", "x_local_var", 1e-8, "--relativeTolerance"),
    ("hits", "y_local_var", 4e-8, "--relativeTolerance"),
]


@pytest.mark.parametrize(("table", "column", "tolerance", "flag"), SHIFTS)
def test_one_value_at_its_tolerance(folders, table, column, tolerance, flag):
    folders.b[table][7][column] += 0.95 * tolerance
    folders.expect(0, "agree within")
    folders.b[table][7][column] += 0.1 * tolerance
    folders.write()
    folders.expect(1, f"event 1, {table[:-1]} 7")
    folders.expect(0, "agree within", flag, "0.2")


@pytest.mark.parametrize(
    ("table", "column"),
    [*(("hits", name) for name in ("module", "charge", "size_x", "size_y", "iphi")), ("tracks", "charge")],
)
def test_exact_columns(folders, table, column):
    folders.b[table][7][column] -= 2
    folders.expect(1, column)


@pytest.mark.parametrize(("counts", "column"), [("2,11,80", "modules"), ("2,10,81", "digis")])
def test_counts_must_be_equal(folders, counts, column):
    folders.edit("events.csv", lambda text: text.replace("2,10,80", counts))
    folders.expect(1, f"event 2: {column} is")


def test_a_missing_hit_fails(folders):
    del folders.b["hits"][HITS - 1]
    folders.expect(1, "event 1, hit 19: only in A")


def test_angles_wrap_around(folders):
    folders.a["tracks"][0]["phi"], folders.b["tracks"][0]["phi"] = math.pi - 1e-6, -math.pi + 1e-6
    folders.b["hits"][0]["iphi"] = -32768
    folders.expect(0, "agree within")


def test_transverse_variances_may_differ_but_never_widen_the_tolerance(folders):
    for name in ("phi_var", "tip_var", "inv_pt_var"):
        folders.b["tracks"][0][name] *= 100
    folders.expect(0, "agree within")
    folders.b["tracks"][0]["tip"] += 0.02 * SIGMA
    folders.write()
    folders.expect(1, "(off by 0.02)")


@pytest.mark.parametrize("variance", [0, -1])
def test_a_shift_without_an_error_fails(folders, variance):
    folders.b["tracks"][0].update(tip_var=variance, tip=0.0100001)
    folders.expect(1, "FAILED fits")


def test_a_good_track_needs_a_fit(folders):
    folders.b["tracks"][0]["pt"] = 0
    folders.expect(1, "a good track has no fit")


def test_extra_ntuplets_do_not_shift_the_rest(folders):
    tracks = folders.b["tracks"]
    for extra, status in ((1, 0), (2, 0), (3, 1)):
        tracks.insert(0, tracks[0] | {"hit2": 2000 + extra})
        for number, row in enumerate(tracks[: TRACKS + extra]):
            row["track"] = number
        folders.write()
        folders.expect(status, f"same hits and quality: 1000 of {1000 + extra}")
    folders.expect(0, "only in B", "--ntupletFraction", "0.99")
    folders.expect(1, "and 2 more", "--show", "1")


def test_quality_counts_against_the_fraction(folders):
    for row in folders.b["tracks"][:3]:
        row["quality"] = 1
    folders.expect(1, "quality is 2 in A, 1 in B")


def test_six_hit_ntuplets_that_list_the_same_hits(folders):
    for tables in (folders.a, folders.b):
        for row, count in zip(tables["tracks"], (6, 6, 5), strict=False):
            row.update(n_hits=count, hit0=0, hit1=1000, hit4=4000)
    folders.expect(0, "quality: 1000 of 1000")
    folders.b["tracks"][1]["n_hits"] = 5
    folders.write()
    folders.expect(1, "(6 hits: 0 1000 2000 3000 4000): only in A", "--ntupletFraction", "1")


@pytest.mark.parametrize("seed", range(3))
def test_numbering_does_not_matter(folders, seed):
    rng = random.Random(seed)
    tracks, vertices = rng.sample(range(TRACKS), TRACKS), rng.sample(range(VERTICES), VERTICES)
    for row in folders.b["tracks"]:
        row.update(track=tracks[row["track"]], vertex=vertices[row["vertex"]])
    for row in folders.b["vertices"]:
        row["vertex"] = vertices[row["vertex"]]
    folders.expect(0, "tracks in the same vertex: 1000 of 1000")


def test_vertices_at_their_tolerances(folders):
    for row in folders.b["vertices"]:
        row["z"] += 0.95 * MICROMETRE
    for moved, status in ((1, 0), (2, 1)):
        folders.b["vertices"][moved]["z"] += 0.1 * MICROMETRE
        folders.write()
        folders.expect(status, f"vertices within 1 um: {120 - moved} of 120")
    folders.expect(0, "120 of 120", "--vertexTolerance", "1.1")
    folders.expect(0, "118 of 120", "--vertexFraction", "0.98")


@pytest.mark.parametrize("column", ["ndof", "weight", "chi2", "sum_pt2"])
def test_vertex_details(folders, column):
    for row in folders.b["vertices"][:2]:
        row[column] *= 2
    folders.expect(1, f"{column} is")


def test_tracks_in_other_vertices(folders):
    for row in folders.b["tracks"][:11]:
        row["vertex"] = -1
    folders.expect(1, "FAILED tracks in the same vertex: 989 of 1000")


@pytest.mark.parametrize("table", ["events", "hits", "tracks", "vertices"])
def test_a_missing_table(folders, table):
    folders.write()
    (folders.path_b / f"{table}.csv").unlink()
    folders.expect(1, f"the {table} table is missing from B")
    folders.expect(0, f"Not compared: the {table} table", "--allowMissing")


@pytest.mark.parametrize("table", ["tracks", "vertices"])
def test_counts_stand_in_for_a_missing_table(folders, table):
    del folders.b[table][:3]
    folders.write()
    (folders.path_b / f"{table}.csv").unlink()
    folders.expect(1, "event 1: at least 3 differ", "--allowMissing")


def test_a_missing_event(folders):
    folders.b = {name: [row for row in rows if row["event"] == 1] for name, rows in folders.b.items()}
    folders.expect(1, "event 2 is not in B")
    (folders.path_b / "events.csv").unlink()
    folders.expect(1, "event 2 is not in B", "--allowMissing")


def test_nothing_to_compare_fails(folders):
    folders.write()
    for path in [*folders.path_a.iterdir(), *folders.path_b.iterdir()]:
        path.write_text(path.read_text().splitlines(keepends=True)[0])
    folders.expect(1, "no results in common")
    for path in list(folders.path_a.iterdir()):
        path.unlink()
    folders.expect(1, "no results in common", "--allowMissing")


def lines_of(text):
    return text.splitlines(keepends=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda _: "", "tracks.csv is empty"),
        (lambda text: text[:-2], "tracks.csv, line 1001: the line has no end"),
        (lambda text: "".join(lines_of(text)[:-1]), "event 2: B has 499 rows of tracks"),
        (lambda text: lines_of(text)[0], "event 1: B has 0 rows of tracks"),
        (lambda text: text.replace(",zip,", ",z0,"), "line 1: no column 'zip'"),
        (lambda text: text.replace(",zip,", ",tip,"), "line 1: columns 13 and 14 are both tip"),
        (lambda text: text.replace("\n1,3,2,", "\n1,3,"), "line 5: 21 fields, where the header has 22"),
        (lambda text: text.replace("\n1,3,2,", "\n1,3,2x,"), "line 5: quality is '2x', which is not a number"),
        (lambda text: text.replace("\n1,3,2,", "\n1,3,,"), "line 5: quality is empty"),
        (lambda text: text.replace("\n1,3,2,", "\n1,3,2.5,"), "line 5: quality is 2.5, which is not an integer"),
        (lambda text: text.replace("\n1,3,2,", "\n1,2,2,"), "event 1 has two rows numbered 2"),
        (lambda text: text + lines_of(text)[1], "line 1002: event 1 follows event 2"),
    ],
)
def test_a_damaged_table(folders, change, message):
    folders.edit("tracks.csv", change)
    folders.expect(1, message, "--allowMissing")


@pytest.mark.parametrize("value", [math.nan, math.inf])
@pytest.mark.parametrize(("table", "column"), [("hits", "x"), ("tracks", "tip_var"), ("vertices", "z")])
def test_values_that_are_not_finite_fail_even_on_both_sides(folders, table, column, value):
    folders.a[table][0][column] = folders.b[table][0][column] = value
    folders.expect(1, f"{table}.csv, line 2: {column} is {value}, which is not finite")


def test_columns_in_another_order_and_crlf(folders):
    folders.edit("hits.csv", lambda text: "".join(",".join(line.split(",")[::-1]) + "\r\n" for line in text.split()))
    folders.expect(0, "hits within 0.1 um: 40 of 40")


def test_gzipped_tables(folders):
    folders.write()
    plain, packed = folders.path_b / "tracks.csv", folders.path_b / "tracks.csv.gz"
    whole = gzip.compress(plain.read_bytes())
    packed.write_bytes(whole)
    folders.expect(1, "exist; remove one")
    plain.unlink()
    folders.expect(0, "quality: 1000 of 1000")
    for length in (len(whole) // 2, len(whole) - 1):
        packed.write_bytes(whole[:length])
        folders.expect(1, "tracks.csv.gz, line")
        folders.expect(1, "the compressed file was cut short")
    packed.write_bytes(whole[:-8] + bytes(4) + whole[-4:])
    folders.expect(1, "incorrect data check")


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("hit_x 4 0 1 0 1000 1000 0", 0, "histograms that agree: 1 of 1"),
        ("hit_x 4 0 1 0 998 1002 0", 0, "hit_x: 2 entries differ, within the 2 allowed"),
        ("hit_x 4 0 1 0 997 1003 0", 1, "hit_x: 3 entries differ, beyond the 2 allowed"),
        ("hit_x 4 0 1 0 1000 1000 3", 1, "hit_x: 3 entries differ"),
        ("hit_x 4 0 2 0 1000 1000 0", 1, "hit_x: the binning differs"),
        ("hit_y 4 0 1 0 1000 1000 0", 1, "hit_y: not in histograms_serial.txt of A"),
        ("hit_x 4 0 1 0 1000 1000", 1, "histograms_cuda.txt, line 1: 3 bins, where the line announces 4"),
        ("", 1, "histograms_cuda.txt is empty"),
    ],
)
def test_histograms(folders, line, status, message):
    folders.write()
    (folders.path_a / "histograms_serial.txt").write_text("hit_x 4 0 1 0 1000 1000 0\n")
    folders.expect(0, "only A has histograms")
    (folders.path_b / "histograms_cuda.txt").write_text(line + "\n")
    folders.expect(status, message)


@pytest.mark.parametrize("flag", ["--fitTolerance=nan", "--hitTolerance=-1", "--vertexFraction=99", "--show=x", "--no"])
def test_bad_flags(folders, flag):
    folders.expect(1, flag.split("=")[0], flag)


def test_a_missing_folder(tmp_path):
    result = compare(tmp_path, tmp_path / "absent", "--allowMissing")
    assert result.returncode == 1
    assert "absent: No such file or directory" in result.stdout


def test_the_reference_tables():
    reference = shared_data("real") / "reference"
    result = compare(reference, reference)
    assert result.returncode == 0, result.stdout
    for summary in ("0.1 um: 21880 of 21880", "quality: 5382 of 5382", "1 um: 48 of 48", "agree: 33 of 33"):
        assert summary in result.stdout
    other = shared_data("ttbar-pu50") / "reference"
    assert compare(reference, other, "--allowMissing").returncode == 1


def test_a_side_without_digis_is_compared_by_its_clusters(folders):
    folders.edit("events.csv", lambda text: text.replace(",10,80,", ",9,0,"))
    folders.expect(0, "Not compared: the module and digi counts")
    folders.edit("events.csv", lambda text: text.replace(f",10,80,{HITS},", f",9,0,{HITS + 1},"))
    folders.expect(1, "FAILED events with equal cluster counts")
