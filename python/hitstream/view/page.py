"""Puts an event into one page, which needs no other file."""

import base64
import hashlib
import json
import logging
from dataclasses import dataclass, field
from html import escape
from importlib import resources
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from hitstream.errors import InputError
from hitstream.labels import as_result, reader_of, source_of
from hitstream.reporting import figures, tables
from hitstream.reporting.detector import Detector, detector_of
from hitstream.reporting.helices import extent_of, helices, lengths_to_edge, path_lengths
from hitstream.reporting.matching import Matches, match
from hitstream.reporting.sources import truth_beside
from hitstream.reporting.tables import Array, Table, take
from hitstream.reporting.truth import NONE
from hitstream.result import Result, StrPath

HELIX = ["pt", "eta", "phi", "tip", "zip", "charge"]
FIT = [*HELIX, "chi2", "vertex", "inv_pt_var", "phi_var", "tip_var", "zip_var"]


@dataclass(frozen=True)
class Display:
    """The page of an event. A notebook shows it."""

    html: str = field(repr=False)

    def save(self, path: StrPath) -> Path:
        if Path(path).suffix == ".h5":
            raise InputError(f"{path} is the name of a result file, not of a page")
        Path(path).write_text(self.html, encoding="utf-8", errors="replace")
        return Path(path)

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 620px; border: 1px solid #d5dae0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{escape(self.html)}"></iframe>'


def _packed(values: Any) -> str:
    return base64.b64encode(np.ascontiguousarray(values, "<f4").tobytes()).decode()


def _paths(table: Table, detector: Detector, lengths: Array) -> str:
    return _packed(np.stack(helices(table, detector, lengths), axis=2))


def _missed(matches: Matches, detector: Detector) -> dict[str, Any]:
    """The primaries that left enough hits for a track, and have none."""
    particles = matches.truth.particles
    seen = np.bincount(matches.truth.traces["particle"], minlength=len(particles["pt"]))
    missed = take(particles, figures.primaries(matches) & (seen >= figures.FEWEST_HITS) & ~matches.particle_found)
    return {
        "columns": {name: _packed(missed[name]) for name in HELIX},
        "paths": _paths(missed, detector, lengths_to_edge(missed, detector)),
        # Their ids have more bits than JavaScript's numbers.
        "particles": [str(number) for number in missed["particle"]],
    }


def _scene(event: tables.Result, numbers: Array, matches: Matches | None, detector: Detector) -> dict[str, Any]:
    tracks, listed = event.tracks, event.track_hits
    hits = event.hits or {axis: np.empty(0) for axis in "xyz"}
    ends = np.searchsorted(listed["track"], np.arange(len(numbers)), "right")
    columns = {name: tracks[name] for name in FIT} | {"track": numbers, "end": ends}
    particles = None
    if matches:
        names = matches.truth.particles["particle"]
        particles = [None if row == NONE else str(names[row]) for row in matches.particle]
        columns["true_pt"] = np.append(matches.truth.particles["pt"], 0)[matches.particle]
    return {
        "extent": [float(size) for size in extent_of(detector)],
        "layers": [[*layer.z.tolist(), *layer.r.tolist()] for layer in detector.layers],
        "hits": _packed(np.stack([hits[axis] for axis in "xyz"], axis=1)),
        "vertices": _packed(event.vertices["z"]),
        "tracks": {
            "columns": {name: _packed(values) for name, values in columns.items()},
            "paths": _paths(tracks, detector, path_lengths(event, detector)),
            "particles": particles,
        },
        "trackHits": listed["hit"].tolist(),
        "hitIds": [str(number) for number in listed.get("hit_id", listed["hit"])],
        "missed": _missed(matches, detector) if matches else None,
    }


def _page(title: str, scene: dict[str, Any]) -> str:
    files = resources.files("hitstream.view")
    script = files.joinpath("view.js").read_text(encoding="utf-8")
    return Template(files.joinpath("view.html").read_text(encoding="utf-8")).substitute(
        title=escape(title),
        scene=json.dumps(scene).replace("<", "\\u003c"),
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def display(
    result: Result | StrPath, event: int | None = None, truth: StrPath | None = None, *, title: str | None = None
) -> Display:
    """An interactive view of the loose tracks of an event, by default the first, and of its hits if they were kept.

    With the truth of match() it also shows fakes and missed particles. Display.save() writes it as one HTML file.
    """
    result = as_result(result)
    reader = reader_of(result)
    number = reader.numbers[0] if event is None else event
    if number not in reader.numbers:
        raise InputError(f"{reader.path} has no event {event} among {reader.numbers[0]} to {reader.numbers[-1]}")
    own = reader.read(np.array([number]))
    matches = None
    try:
        if truth is not None or truth_beside(reader):
            matches = match(own, source_of(reader, truth).read(own.events["event"]))
    except InputError as error:
        if truth is not None:
            raise
        logging.getLogger("hitstream").warning("The truth is not used: %s", error)
    numbers = tables.read_rows(result.stored["tracks"], ["track"], own.tracks["row"])["track"]
    if title is None:
        title = f"{result.path}, event {number}" if result.path else f"Event {number}"
    return Display(_page(title, _scene(own, numbers, matches, detector_of(reader.job))))
