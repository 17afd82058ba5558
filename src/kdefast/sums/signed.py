"""Signed weights, for methods that know only non-negative ones."""

import numpy as np

from kdefast.arrays import Cloud, Floats
from kdefast.door.sample import weight_unit


class PositiveParts:
    """Columns of signed weights as differences of non-negative ones, in a safe scale."""

    def __init__(self, weights: Cloud | None, count: int) -> None:
        self.weights: Floats | None = None
        self.totals = [float(count)]
        self._factors = [(0, 1.0)]  # For each part, its column and what that was multiplied by.
        if weights is None:
            return
        self._factors = []
        for column, (low, high) in enumerate(zip(weights.low, weights.high, strict=True)):
            if high > 0 or low == 0:
                self._factors.append((column, weight_unit(high)))
            if low < 0:
                self._factors.append((column, -weight_unit(low)))
        self.weights = weights.points
        if not self._are_the_columns():
            parts = [np.maximum(weights.points[:, c] * factor, 0) for c, factor in self._factors]
            self.weights = np.array(parts).T
        self.totals = [float(part.sum()) for part in self.weights.T]

    def _are_the_columns(self) -> bool:
        return all(factor == 1 for _, factor in self._factors)

    def split(self, atol: float) -> list[float]:
        return [min(atol / 2 * abs(factor), 1e150) for _, factor in self._factors]

    def combine(self, sums: Floats) -> Floats:
        if self._are_the_columns():
            return sums
        signed = np.zeros((self._factors[-1][0] + 1, sums.shape[1]))
        for (column, factor), part in zip(self._factors, sums, strict=True):
            signed[column] += part / factor
        return signed
