"""Efficiency, fakes and time over the values of parameters."""

import itertools
import json
import math
import tempfile
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hitstream import result as results
from hitstream.labels import Match, reader_of, source_of
from hitstream.reporting.sources import TruthSource
from hitstream.result import Result, StrPath, Table
from hitstream.scanning.programs import Program
from hitstream.scanning.results import ScanError
from hitstream.scanning.table import markdown
from hitstream.values import as_toml

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHOWN = {"efficiency": "efficiency", "fake_rate": "fake rate", "ms_per_event": "ms an event"}
# The first events of a job take its memory.
WARM_UP = "--warmupEvents=1"
# Gives the result at a setting, and its summary.
Runner = Callable[[dict[str, Any]], tuple[Result, Mapping[str, Any]]]


class Scan(Table):
    """A row for each setting: the parameters, `ms_per_event`, and the figures of a Match, such as `efficiency`."""

    def __init__(self, parameters: list[str], rows: list[dict[str, Any]]) -> None:
        super().__init__({name: _column([row[name] for row in rows]) for name in rows[0]})
        self.parameters = parameters

    def __repr__(self) -> str:
        settings = [[str(value) for value in self[name]] for name in self.parameters]
        figures = [[f"{value:.4f}" for value in self[name]] for name in SHOWN]
        return "\n".join(markdown([[*self.parameters, *SHOWN.values()], *zip(*settings, *figures, strict=True)]))

    def plot(self) -> "Figure":
        """Against the first parameter, with a line for each setting of the others; and efficiency against fakes."""
        from matplotlib.figure import Figure

        first, *others = self.parameters
        names = [", ".join(f"{name} = {self[name][row]}" for name in others) for row in range(self.rows)]
        x = self[first] if self[first].dtype.kind in "iuf" else np.array([_literal(value) for value in self[first]])
        figure = Figure(figsize=(14, 3.8), layout="constrained")
        *panels, against_fakes = figure.subplots(1, len(SHOWN) + 1)
        for name in dict.fromkeys(names):
            rows = np.flatnonzero(np.array(names) == name)
            rows = rows[np.argsort(x[rows])] if x.dtype.kind in "iuf" else rows
            for axes, (key, title) in zip(panels, SHOWN.items(), strict=True):
                axes.plot(x[rows], self[key][rows], "o-")
                axes.set(xlabel=_literal(first), ylabel=title)
            against_fakes.plot(self["fake_rate"][rows], self["efficiency"][rows], "o-", label=_literal(name))
        against_fakes.set(xlabel=SHOWN["fake_rate"], ylabel=SHOWN["efficiency"])
        for axes in figure.axes:
            axes.grid(alpha=0.3)
        if others:
            figure.legend(loc="outside lower center", ncols=4, frameon=False)
        return figure

    def save_plot(self, path: StrPath) -> Path:
        """As PNG, SVG or PDF."""
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        try:
            self.plot().savefig(path, dpi=130)
        except ValueError as error:
            raise ScanError(f"cannot write {path}: {error}") from error
        return Path(path)


def _column(values: list[Any]) -> Any:
    kinds = {float if isinstance(value, int | float | np.number) else type(value) for value in values}
    return np.array(values) if kinds in ({float}, {str}) else np.fromiter(values, object)


def _literal(text: object) -> str:
    return str(text).replace("$", r"\$")


def rows_of(values: Mapping[str, Iterable[Any]], run: Runner, truth: StrPath | None) -> Iterator[dict[str, Any]]:
    """One for each combination."""
    if alone := [key for key, own in values.items() if isinstance(own, str) or not isinstance(own, Iterable)]:
        raise ScanError(f"the values of {alone[0]} must be a list")
    lists = {key: list(own) for key, own in values.items()}
    if not lists or not all(lists.values()):
        raise ScanError("a scan needs a parameter, and a value for each")
    source: TruthSource | None = None
    for combination in itertools.product(*lists.values()):
        setting = dict(zip(lists, combination, strict=True))
        result, summary = run(setting)
        reader = reader_of(result)
        source = source or source_of(reader, truth)
        figures = Match(result, reader, source).figures
        yield setting | {"ms_per_event": 1e3 * summary["seconds"] / summary["events"]} | figures


def parse_values(settings: list[str]) -> dict[str, list[Any]]:
    """Each is KEY=A,B,C, with values as in a job file, or else bare words."""
    values = {}
    for setting in settings:
        key, equals, text = (part.strip() for part in setting.partition("="))
        if not equals or key in values:
            raise ScanError(f"--set {setting}: the form is MODULE.PARAMETER=A,B,C, once for each parameter")
        try:
            values[key] = tomllib.loads(f"values = [{text}]")["values"]
        except tomllib.TOMLDecodeError:
            values[key] = [word.strip() for word in text.split(",")]
    return values


def scan_program(program: Program, values: Mapping[str, list[Any]], truth: Path | None, saved: Path) -> Scan:
    """Writes the rows to `saved` as they come."""
    rows: list[dict[str, Any]] = []
    with tempfile.TemporaryDirectory() as scratch:

        def run(setting: dict[str, Any]) -> tuple[Result, Mapping[str, Any]]:
            output, summary = Path(scratch, "result.h5"), Path(scratch, "summary.json")
            flags = [f"--set={key}={as_toml(value)}" for key, value in setting.items()]
            print(" ".join(flags), flush=True)
            output.unlink(missing_ok=True)
            program.output_of([*flags, WARM_UP, f"--output={output}", "--keep=hits", f"--json={summary}"])
            return results.open(output), json.loads(summary.read_text())

        for row in rows_of(values, run, truth):
            rows.append(row)
            plain = [
                {k: None if isinstance(v, float) and not math.isfinite(v) else v for k, v in r.items()} for r in rows
            ]
            saved.write_text(json.dumps(plain, indent=2) + "\n", encoding="utf-8")
    return Scan(list(values), rows)
