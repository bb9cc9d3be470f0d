"""What each kind of chart holds of one sample. They add up over its events."""

import itertools
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hitstream.reporting.tables import Array
from hitstream.reporting.tallies import Counts, Spread


@dataclass(frozen=True)
class Axis:
    label: str
    edges: Array
    logarithmic: bool = False

    def centres(self) -> Array:
        low, high = self.edges[:-1], self.edges[1:]
        return np.asarray(np.sqrt(low * high) if self.logarithmic else (low + high) / 2)


def linear(label: str, low: float, high: float, bins: int) -> Axis:
    return Axis(label, np.linspace(low, high, bins + 1))


def logarithmic(label: str, low: float, high: float, bins: int) -> Axis:
    return Axis(label, np.geomspace(low, high, bins + 1), logarithmic=True)


def whole_numbers(label: str, values: Array, most_bins: int = 25) -> Axis:
    """Covers the values, with the same number of integers in each bin."""
    low, high = (int(values.min()), int(values.max())) if len(values) else (0, 0)
    step = (high - low) // most_bins + 1
    return Axis(label, np.arange(low, high + step + 1, step) - 0.5)


@dataclass(frozen=True)
class Histogram:
    """With only a label for its axis, it is of whole numbers, and its bins follow from them."""

    title: str
    axis: Axis | str
    unit: str
    counts: Counts
    divisor: int

    @classmethod
    def of(cls, title: str, axis: Axis | str, unit: str, values: Array, divisor: int) -> Self:
        """The outermost bins take what lies beyond them."""
        if isinstance(axis, Axis):
            values = axis.centres()[np.searchsorted(axis.edges[1:-1], values[~np.isnan(values)], "right")]
        return cls(title, axis, unit, Counts.of(values), divisor)

    def __add__(self, other: Self) -> Self:
        return replace(self, counts=self.counts + other.counts, divisor=self.divisor + other.divisor)

    def values(self, axis: Axis) -> Array:
        counts = np.histogram(self.counts.values, axis.edges, weights=self.counts.times)[0]
        return np.asarray(counts / max(self.divisor, 1))


@dataclass(frozen=True)
class Rates:
    title: str
    axis: Axis
    passed: Array
    totals: Array
    unit: str = "share"

    @classmethod
    def of(cls, title: str, axis: Axis, values: Array, passed: Array) -> Self:
        return cls(title, axis, np.histogram(values[passed], axis.edges)[0], np.histogram(values, axis.edges)[0])

    def __add__(self, other: Self) -> Self:
        return replace(self, passed=self.passed + other.passed, totals=self.totals + other.totals)

    def values(self, _: Axis) -> Array:
        return np.where(self.totals > 0, self.passed / np.maximum(self.totals, 1), np.nan)

    def intervals(self) -> tuple[Array, Array]:
        """Wilson's, of 68%."""
        n, rate = self.totals, self.values(self.axis)
        middle, half = (n * rate + 0.5) / (n + 1), np.sqrt(n * rate * (1 - rate) + 0.25) / (n + 1)
        return middle - half, middle + half


@dataclass(frozen=True)
class Widths:
    title: str
    axis: Axis
    unit: str
    spreads: list[Spread]

    @classmethod
    def of(cls, title: str, axis: Axis, unit: str, values: Array, residuals: Array) -> Self:
        bins = itertools.pairwise(axis.edges)
        return cls(title, axis, unit, [Spread.of(residuals[(values >= a) & (values < b)]) for a, b in bins])

    def __add__(self, other: Self) -> Self:
        return replace(self, spreads=[a + b for a, b in zip(self.spreads, other.spreads, strict=True)])

    def values(self, _: Axis) -> Array:
        return np.array([spread.value for spread in self.spreads])


Curve = Histogram | Rates | Widths


def axis_of(curves: list[Curve]) -> Axis:
    """The one on which the same curve of several samples is shown."""
    if isinstance(axis := curves[0].axis, Axis):
        return axis
    return whole_numbers(axis, np.concatenate([c.counts.values for c in curves if isinstance(c, Histogram)]))
