"""Signed weights, for methods that know only non-negative ones."""

import numpy as np

from kdefast.arrays import Cloud, Floats
from kdefast.door.sample import weight_unit
from kdefast.sums.problem import Request

# A column of both signs has two parts, and each also has this share of the other. Otherwise a part
# would all but vanish where the other sign prevails, and so tiny a sum is dear to get right.
_MIXED = 1 / 8


class PositiveParts:
    """Columns of signed weights as differences of non-negative ones, in a safe scale."""

    def __init__(self, weights: Cloud | None, count: int) -> None:
        self.weights: Floats | None = None
        self.totals = [float(count)]
        self._factors = [(0, 1.0)]  # For each part, its column and what it is to be divided by.
        self._share = 1.0  # Of rtol.
        if weights is None:
            return
        units = []
        for column, (low, high) in enumerate(zip(weights.low, weights.high, strict=True)):
            unit, mixed = weight_unit(max(high, -low)), _MIXED * (low < 0 < high)
            self._share = min(self._share, (1 - mixed) / (1 + mixed))
            if high > 0 or low == 0:
                units.append((column, unit, mixed))
            if low < 0:
                units.append((column, -unit, mixed))
        self._factors = [(column, unit * (1 - mixed)) for column, unit, mixed in units]
        self.weights = weights.points
        if not self._are_the_columns():
            self.weights = np.empty((count, len(units)), order="F")
            for part, (column, unit, mixed) in zip(self.weights.T, units, strict=True):
                np.multiply(weights.points[:, column], unit, out=part, dtype=np.float64)
                np.maximum(part, -mixed * part, out=part)
        self.totals = [float(part.sum()) for part in self.weights.T]

    def _are_the_columns(self) -> bool:
        return all(factor == 1 for _, factor in self._factors)

    def request(self, targets: Cloud, rtol: float, atol: float) -> Request:
        """So that each column is within atol, plus rtol of its sum with the absolute weights."""
        atols = [min(atol / 2 * abs(factor), 1e150) for _, factor in self._factors]
        return Request(targets, self._share * rtol, atols)

    def combine(self, sums: Floats) -> Floats:
        if self._are_the_columns():
            return sums
        signed = np.zeros((self._factors[-1][0] + 1, sums.shape[1]))
        divisors = np.empty((len(signed), 1))
        for (column, factor), part in zip(self._factors, sums, strict=True):
            signed[column] += part if factor > 0 else -part
            divisors[column] = abs(factor)
        return np.divide(signed, divisors, out=signed)
