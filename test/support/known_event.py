"""A small event, as a result file and as truth, whose figures are worked out on paper."""

import h5py
import numpy as np

from hitstream.reporting.tables import RESULT_COLUMNS

# Collision, primary, pT and η. Particle p crosses modules 10 p to 10 p + 4, at the centre.
PARTICLES = [(0, 1, 2, 0)] * 5 + [(1, 1, 2, 1.5)] * 2 + [(0, 1, 2, 2.7), (0, 1, 0.6, 0), (0, 0, 2, 0)]
COLLISIONS = [1.0, 1.02, 5.0]
# The particle of each hit, and the vertex.
TRACKS = [
    ([0, 0, 0, 0], 0),
    ([1, 1, 1, 9], 0),  # three of four hits suffice
    ([2, 2, 2, 2, 2], 0),
    ([5, 5, 5, 5], 0),  # collision 1 is merged into that vertex
    ([6, 6, 6, 6], 0),
    ([7, 7, 7, 7], 1),  # split from collision 0
    ([9, 9, 9, 9], 1),
    ([0, 0, 0], -1),  # a duplicate
    ([3, 3, 4], 2),  # fakes
    ([4, 4, 4, 8, 8], 2),
]
VERTICES = [dict(z=1.003, ndof=4, sum_pt2=20), dict(z=0.95, ndof=1, sum_pt2=8), dict(z=5.0, ndof=1, sum_pt2=8)]
HOSTILE = "<img src=x onerror=alert(1)> & $x^$ 'q\""


def write_truth(folder, x=0):
    folder.mkdir(exist_ok=True)
    tables = dict(
        vertices=[dict(vertex=v, z=z, signal=int(v == 0)) for v, z in enumerate(COLLISIONS)],
        particles=[
            dict(particle=p, vertex=v, signal=int(v == 0), primary=primary, pt=pt, eta=eta)
            | dict(charge=1, phi=0, tip=0, zip=COLLISIONS[v])
            for p, (v, primary, pt, eta) in enumerate(PARTICLES)
        ],
        crossings=[dict(particle=p, module=10 * p + k, x_local=x, y_local=0) for p in range(10) for k in range(5)],
    )
    for name, rows in tables.items():
        lines = [["event", *rows[0]], *([1, *row.values()] for row in rows)]
        (folder / f"truth_{name}.csv").write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    return folder


def write_result(path, data="", passes=1, keep_hits=True, empty=False, **attributes):
    hits = [dict(module=10 * p + k, x=3 + 3 * k, size_x=8, size_y=16) for p in range(10) for k in range(5)]
    tracks = [
        dict(quality=2, n_hits=len(owners), vertex=vertex, pt=2, charge=1, zip=1)
        | {f"hit{k}": 5 * owners[k] + k if k < len(owners) else -1 for k in range(6)}
        | {name: 1 for name in RESULT_COLUMNS["tracks"] if name.endswith("_var")}
        for owners, vertex in TRACKS
    ]
    tracks.insert(0, tracks[-1] | dict(quality=1))
    tables = dict(tracks=tracks, vertices=VERTICES, hits=hits)
    if empty:
        tables = {name: [] for name in tables}
    counts = {name: len(rows) for name, rows in tables.items()}
    tables["events"] = [counts | dict(clusters=counts["hits"], good_tracks=0 if empty else len(TRACKS))]
    if not keep_hits:
        del tables["hits"]
    with h5py.File(path, "w") as file:
        file.attrs.update(dict(format="hitstream-results", format_version=1, data=str(data), input_events=1))
        file.attrs.update(attributes)
        for name, rows in tables.items():
            for column in RESULT_COLUMNS[name]:
                values = [e if column == "event" else row.get(column, 0) for e in range(1, passes + 1) for row in rows]
                file[f"{name}/{column}"] = np.array(values, None if values else np.int64)
            file[name].attrs["columns"] = ",".join(RESULT_COLUMNS[name])
    return path
