"""Rising maps of one variable, under which skewed or heavy-tailed data is easier to estimate.

At the ends of their ranges, they may divide by zero and overflow.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from kdefast.arrays import Floats

_BINS = 2048  # Of the logs of the values, when there are too many to fit to one by one.


class Identity(NamedTuple):
    name: str = "identity"

    def forward(self, values: Floats) -> Floats:
        return values

    def inverse(self, images: Floats) -> Floats:
        return images

    def log_slope(self, values: Floats) -> Floats:
        return np.zeros(values.shape)


class Log(NamedTuple):
    name: str = "log"

    def forward(self, values: Floats) -> Floats:
        return np.log(values)

    def log_slope(self, values: Floats) -> Floats:
        return -np.log(values)

    def inverse(self, images: Floats) -> Floats:
        return np.exp(images)


class Logit(NamedTuple):
    name: str = "logit"

    def forward(self, values: Floats) -> Floats:
        return np.asarray(np.log(values) - np.log1p(-values))

    def log_slope(self, values: Floats) -> Floats:
        return -np.log(values) - np.log1p(-values)

    def inverse(self, images: Floats) -> Floats:
        return np.asarray(1 / (1 + np.exp(-images)))


class Champernowne(NamedTuple):
    """``T(x) = A(x) / (A(x) + A(median))``, where ``A(x) = (x + shift)^power - shift^power``."""

    name: str = "champernowne"
    median: float = 1.0
    power: float = 1.0
    shift: float = 1.0  # In medians, and positive.

    def forward(self, values: Floats) -> Floats:
        return Logit().inverse(self._log_rise(values / self.median) - self._log_rise(np.array(1.0)))

    def log_slope(self, values: Floats) -> Floats:
        ratios, middle = values / self.median, self._log_rise(np.array(1.0))
        rate = math.log(self.power / self.shift) - math.log(self.median)
        rise = (self.power - 1) * np.log1p(ratios / self.shift)
        return np.asarray(rate + rise + middle - 2 * np.logaddexp(self._log_rise(ratios), middle))

    def inverse(self, images: Floats) -> Floats:
        log_rise = Logit().forward(images) + self._log_rise(np.array(1.0))
        return np.asarray(
            self.median * self.shift * np.expm1(np.logaddexp(log_rise, 0) / self.power)
        )

    def _log_rise(self, ratios: Floats) -> Floats:
        """Of A over ``shift^power``."""
        exponents = self.power * np.log1p(ratios / self.shift)
        return np.asarray(exponents + np.log(-np.expm1(-exponents)))


def fit_champernowne(values: Floats, weights: Floats, median: float) -> Champernowne:
    """By maximum likelihood (Buch-Larsen et al. 2005), to positive values.

    A zero would make the likelihood unbounded, so zeros only keep the shift off zero.
    """
    from scipy.optimize import minimize

    least = max(values[values > 0].min() / median if not values.all() else 0.0, 1e-30)
    values, weights = values[values > 0] / median, weights[values > 0]
    if len(values) > 4 * _BINS:
        logs = np.log(values)
        bins = ((logs - logs.min()) * (_BINS / (np.ptp(logs) or 1.0))).astype(np.intp)
        masses = np.bincount(bins, weights).astype(np.float64)
        weights, sums = masses[masses > 0], np.bincount(bins, weights * logs)[masses > 0]
        values = np.exp(sums / weights)
    shares = weights / weights.sum()

    def candidate(parameters: Floats) -> Champernowne:
        power, shift = math.exp(parameters[0]), least + math.sinh(parameters[1]) ** 2
        return Champernowne(power=power, shift=shift)

    def loss(parameters: Floats) -> float:
        return -float(np.einsum("i,i", shares, candidate(parameters).log_slope(values)))

    options: Any = {
        "initial_simplex": np.array([[0.5, 0.3], [1.0, 0.3], [0.5, 1.0]]),
        "fatol": 1e-9,
    }
    best = minimize(
        loss, [0.5, 0.3], method="Nelder-Mead", bounds=[(-7, 14), (-4, 4)], options=options
    )
    return candidate(best.x)._replace(median=median)


Transform = Identity | Log | Logit | Champernowne
TRANSFORMS: dict[str, Transform] = {t.name: t for t in (Log(), Logit(), Champernowne(), Identity())}
#: Where each is defined, and whether it is at the lower end.
RANGES = {
    "identity": (-math.inf, math.inf, False),
    "log": (0.0, math.inf, False),
    "logit": (0.0, 1.0, False),
    "champernowne": (0.0, math.inf, True),
}
