"""What a report keeps of some events. Each kind adds to that of other events, and does not grow with their number."""

import math
from dataclasses import dataclass

import numpy as np

from hitstream.reporting.tables import Array

# One standard deviation on either side of a Gaussian's mean.
ONE_SIGMA = (0.15865, 0.84135)
FEWEST_FOR_A_WIDTH = 10
MOST_VALUES = 16384
QUANTILES_KEPT = 4096


@dataclass(frozen=True)
class Mean:
    total: float
    count: int

    def __add__(self, other: "Mean") -> "Mean":
        return Mean(self.total + other.total, self.count + other.count)

    @property
    def value(self) -> float:
        return self.total / self.count if self.count else math.nan


@dataclass(frozen=True)
class Total:
    value: float

    def __add__(self, other: "Total") -> "Total":
        return Total(self.value + other.value)


@dataclass(frozen=True)
class Spread:
    """Values, for their width. Beyond MOST_VALUES evenly spaced quantiles stand for them, each with a weight."""

    values: Array
    weights: Array

    @classmethod
    def of(cls, values: Array) -> "Spread":
        return cls(values, np.ones(len(values), np.float32))

    def __add__(self, other: "Spread") -> "Spread":
        both = Spread(np.append(self.values, other.values), np.append(self.weights, other.weights))
        if len(both.values) <= MOST_VALUES:
            return both
        quantiles = both._quantiles((np.arange(QUANTILES_KEPT) + 0.5) / QUANTILES_KEPT)
        return Spread(quantiles, np.full(QUANTILES_KEPT, both.weights.sum() / QUANTILES_KEPT))

    def _quantiles(self, shares: Array) -> Array:
        order = np.argsort(self.values, kind="stable")
        weights = self.weights[order].astype(float)
        ranks = np.cumsum(weights) - (weights + 1) / 2
        return np.asarray(np.interp(shares * (weights.sum() - 1), ranks, self.values[order]))

    @property
    def value(self) -> float:
        """Half the interval that holds the middle 68%."""
        if len(self.values) < FEWEST_FOR_A_WIDTH:
            return math.nan
        low, high = self._quantiles(np.array(ONE_SIGMA))
        return float(high - low) / 2


@dataclass(frozen=True)
class Counts:
    """How often each of some ascending values has occurred."""

    values: Array
    times: Array

    @classmethod
    def of(cls, values: Array) -> "Counts":
        return cls(*np.unique(values, return_counts=True))

    def __add__(self, other: "Counts") -> "Counts":
        values, places = np.unique(np.append(self.values, other.values), return_inverse=True)
        return Counts(values, np.bincount(places, np.append(self.times, other.times), len(values)).astype(np.int64))
