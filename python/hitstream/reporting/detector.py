"""What a report draws of the page of a job's detector. The job has already checked the page."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hitstream.reporting.tables import Array, ReportError, module_of

GEV_PER_TESLA_CM = 0.00299792458
CM = {"mm": 0.1, "cm": 1, "m": 100}
PACKAGE = Path(__file__).resolve().parents[1]
# In a source tree or an installed one; in a wheel.
SHIPPED = [PACKAGE.parents[1] / "detectors", PACKAGE / "prefix/share/hitstream/detectors"]


@dataclass(frozen=True)
class Layer:
    """Its two ends, in cm, and the numbers of its modules if the page has them."""

    z: Array
    r: Array
    modules: range


@dataclass(frozen=True)
class Detector:
    layers: list[Layer]
    # A row of z in cm and a row of tesla.
    field: Array
    # Its position in cm, and its slopes.
    beam: Array
    slopes: Array


def detector_of(job: str) -> Detector:
    module = module_of(job, "detector")
    name = str(module.get("name", "phase1"))
    path = next(filter(Path.is_file, (folder / f"{name}.toml" for folder in SHIPPED)), Path(name))
    try:
        page = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        unit = CM[page["unit"]]
        field = module["field"][0] if module.get("field") else page["field"]
        points = np.array(field if isinstance(field, list) else [[0, field]]) * [unit, 1]
        beam = page.get("beam", {})
        position, slopes = unit * np.array(beam.get("position", [0, 0, 0])), np.array(beam.get("slopes", [0, 0]))
        return Detector([_layer(page, layer, unit) for layer in page["layers"]], points.T, position, slopes)
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise ReportError(
            f"{path}: {getattr(error, 'strerror', None) or 'it is not the page of a detector'}"
        ) from error


def _layer(page: dict[str, Any], own: dict[str, Any], unit: float) -> Layer:
    layer = page.get("cylinders" if isinstance(own.get("z", []), list) else "discs", {}) | own
    first, last = layer.get("modules", (0, -1))
    return Layer(unit * np.broadcast_to(layer["z"], 2), unit * np.broadcast_to(layer["r"], 2), range(first, last + 1))
