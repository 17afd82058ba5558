"""The modified Champernowne distribution function (Buch-Larsen et al. 2005), as a transform."""

import math
from dataclasses import astuple, dataclass
from typing import Any, Self

import numpy as np

from kdefast.arrays import Floats
from kdefast.summaries import weighted_median
from kdefast.variants.transforms import Logit, Transform

_BINS = 2048  # Of the logs of the values, when there are too many to fit to one by one.


@dataclass(frozen=True)
class Champernowne(Transform):
    """``T(x) = A(x) / (A(x) + A(median))``, where ``A(x) = (x + shift)^power - shift^power``."""

    name, needs, low, is_bounded = "champernowne", "of at least 0", 0.0, True

    median: float
    power: float
    shift: float  # In medians, and positive.

    @classmethod
    def fitted(cls, values: Floats, weights: Floats | None) -> Self:
        """By maximum likelihood. Zeros would make it unbounded, so they only limit the shift."""
        from scipy.optimize import minimize

        if not (is_positive := values > 0).any():
            raise ValueError('the "champernowne" transform needs a value above 0.')
        values, weights = values[is_positive], None if weights is None else weights[is_positive]
        median = weighted_median(values, weights)
        least = 1e-30 if is_positive.all() else max(values.min() / median, 1e-30)
        ratios, shares = _summarised(values / median, weights)

        def candidate(parameters: Floats) -> "Champernowne":
            return cls(1.0, math.exp(parameters[0]), float(least + math.sinh(parameters[1]) ** 2))

        def loss(parameters: Floats) -> float:
            return -float(np.einsum("i,i", shares, candidate(parameters).log_slope(ratios)))

        simplex, bounds = np.array([[0.5, 0.3], [1.0, 0.3], [0.5, 1.0]]), [(-7, 14), (-4, 4)]
        options: Any = {"initial_simplex": simplex, "fatol": 1e-9}
        best = minimize(loss, simplex[0], method="Nelder-Mead", bounds=bounds, options=options)
        return cls(median, *astuple(candidate(best.x))[1:])

    def forward(self, values: Floats) -> Floats:
        return Logit().inverse(self._log_rise(values) - self._log_rise(self.median))

    def log_slope(self, values: Floats) -> Floats:
        middle = self._log_rise(self.median)
        rate = math.log(self.power / self.shift) - math.log(self.median)
        rise = (self.power - 1) * self._log_ratio(values)
        return np.asarray(rate + rise + middle - 2 * np.logaddexp(self._log_rise(values), middle))

    def inverse(self, images: Floats) -> Floats:
        log_rise = Logit().forward(images) + self._log_rise(self.median)
        ratios = self.shift * np.expm1(np.logaddexp(log_rise, 0) / self.power)
        return np.asarray(self.median * ratios)

    def tail_index(self) -> float:
        return self.power

    def _log_ratio(self, values: Floats | float) -> Floats:
        """Of ``x + shift`` to the shift."""
        ratios = np.asarray(values) / self.median / self.shift
        if np.isfinite(ratios).all():
            return np.asarray(np.log1p(ratios))
        logs = np.log(values) - math.log(self.median) - math.log(self.shift)
        return np.asarray(np.logaddexp(logs, 0))

    def _log_rise(self, values: Floats | float) -> Floats:
        """Of A over ``shift^power``."""
        exponents = self.power * self._log_ratio(values)
        return np.asarray(exponents + np.log(-np.expm1(-exponents)))


def _summarised(values: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """Values that stand for them all, with their shares of the weight."""
    weights = np.ones(len(values)) if weights is None else weights
    if len(values) > 4 * _BINS:
        logs = np.log(values)
        bins = ((logs - logs.min()) * (_BINS / (np.ptp(logs) or 1.0))).astype(np.intp)
        masses = np.bincount(bins, weights).astype(np.float64)
        weights, sums = masses[masses > 0], np.bincount(bins, weights * logs)[masses > 0]
        values = np.exp(sums / weights)
    return values, weights / weights.sum()
