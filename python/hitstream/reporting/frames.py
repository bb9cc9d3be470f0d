"""The truth counts from the usual beam spot, without its tilt, and the results from the one that the job followed."""

import dataclasses
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hitstream.reporting.detector import GEV_PER_TESLA_CM, detector_of
from hitstream.reporting.tables import Array, ReportError, module_of
from hitstream.reporting.truth import Truth

# Among the numbers of a beamspot.bin.
POSITION, SLOPES, NUMBERS = slice(0, 3), slice(6, 8), 11


def is_beam_of_page(module: Mapping[str, Any]) -> bool:
    """Whether the module beamSpot starts from the page. That of a data directory can have changes."""
    return "changes" not in module


def _read_spot(path: Path, conditions: str | None = None) -> Array:
    try:
        content = path.read_bytes()
        spot = np.frombuffer(content, "<f4", NUMBERS).astype(float)
    except (OSError, ValueError) as error:
        raise ReportError(f"cannot read the job's beam spot {path}, which places its results") from error
    if conditions is not None and f"{zlib.crc32(content):08x} {path.name}\n" not in conditions:
        raise ReportError(f"the beam spot {path}, which places the job's results, has changed since")
    return spot


def in_frame_of(attributes: Mapping[str, Any], truth: Truth) -> Truth:
    """The collisions and helices as the job with these attributes sees them."""
    job = str(attributes.get("job", ""))
    module = module_of(job, "beamSpot")
    file = module.get("file")
    if not file and not module.get("tilt"):
        return truth
    try:
        detector = detector_of(job)
        usual = np.zeros(NUMBERS) if is_beam_of_page(module) else _read_spot(Path(attributes["data"], "beamspot.bin"))
    except ReportError:
        # A result can be matched without the files of its job, unless it is known to have another frame.
        if file:
            raise
        return truth
    if is_beam_of_page(module):
        usual[POSITION], usual[SLOPES] = detector.beam, detector.slopes
    if not file and not usual[SLOPES].any():
        return truth
    spot = _read_spot(Path(file), attributes.get("conditions")) if file else usual
    dx, dy, dz = spot[POSITION] - usual[POSITION]
    slope_x, slope_y = spot[SLOPES] if module["tilt"] else (0, 0)

    old = truth.particles
    x, y = dx + slope_x * (old["zip"] - dz), dy + slope_y * (old["zip"] - dz)
    ahead = x * np.cos(old["phi"]) + y * np.sin(old["phi"])
    aside = x * np.sin(old["phi"]) - y * np.cos(old["phi"])
    turn = ahead * old["charge"] * GEV_PER_TESLA_CM * np.interp(0, *detector.field) / old["pt"]
    # Directions too count from a tilted beam.
    cot_theta = np.sinh(old["eta"])
    direction = np.exp(1j * (old["phi"] - turn)) - complex(slope_x, slope_y) * cot_theta
    helices = {
        "tip": old["tip"] - aside + turn * ahead / 2,
        "zip": old["zip"] - dz + ahead * cot_theta,
        "phi": np.angle(direction),
        "eta": np.arcsinh(cot_theta / np.abs(direction)),
        "pt": old["pt"] * np.abs(direction),
    }
    births = {"birth_z": old["birth_z"] - dz} if "birth_z" in old else {}
    return dataclasses.replace(
        truth, vertices=truth.vertices | {"z": truth.vertices["z"] - dz}, particles=old | helices | births
    )
