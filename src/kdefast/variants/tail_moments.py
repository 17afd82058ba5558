"""The mean and variance of a transformed estimate, whose tail may make them infinite."""

import math

import numpy as np

from kdefast.estimate import Estimate
from kdefast.kernels import GAUSSIAN, Kernel
from kdefast.line import DEEPEST, Line
from kdefast.pieces import knots_within, quadrature
from kdefast.variants.transforms import Log, Transform

_LAST = 2.0**-30  # From there to 1, the inverse of a bounded transform is as good as a power.


def moments_through(inner: Estimate, transform: Transform) -> tuple[float, float]:
    with np.errstate(divide="ignore", over="ignore"):
        return _of_logs(inner) if isinstance(transform, Log) else _by_quadrature(inner, transform)


def _of_logs(inner: Estimate) -> tuple[float, float]:
    """A draw is a sample times the exponential of a draw from the kernel."""
    sample, top = inner.sample, inner.sample.cloud.high[0]
    once, twice = (_log_growth(inner.kernel, k * inner.metric.scales[0]) for k in (1, 2))
    ratios = np.exp(sample.cloud.points[:, 0] - top)
    mean = sample.mean_of(ratios)
    grown = float(np.exp(top + once + np.log(mean)))
    if twice == math.inf:
        return grown, math.inf
    spread = sample.mean_of((ratios - mean) ** 2) - mean**2 * np.expm1(2 * once - twice)
    return grown, float(np.exp(2 * top + twice + np.log(spread)))


def _log_growth(kernel: Kernel, rate: float) -> float:
    """The log of the mean of exp(rate * u) under the kernel."""
    if kernel is GAUSSIAN:
        return rate * rate / 2
    if kernel.decays:
        return -math.log1p(-rate * rate) if rate < 1 else math.inf
    radii, weights = quadrature(np.linspace(0, 1, 257), 12)
    masses = 2 * math.exp(kernel.log_peak(1)) * kernel.profile(radii) * weights
    return math.log1p(float((masses * 2 * np.sinh(rate * radii / 2) ** 2).sum()))


def _by_quadrature(inner: Estimate, transform: Transform) -> tuple[float, float]:
    line, width = Line(inner), inner.metric.scales[0]
    knots, _ = line.cut(DEEPEST)
    edge, beyond, index = 0.0, 0.0, math.inf
    if transform.is_bounded:
        halvings = 0.5 ** np.arange(1, 1 - math.log2(_LAST))
        graded = line.place_of(np.concatenate([halvings, 1 - halvings]))
        knots = knots_within(np.union1d(knots, graded), knots[0], min(knots[-1], graded[-1]))
        if inner.kernel.decays or inner.sample.cloud.high[0] + width > 1:
            edge, index = transform.inverse(np.array(1 - _LAST)).item(), transform.tail_index()
            beyond = line.densities(graded[-1:]).item() * _LAST / width
    places, weights = (part.ravel() for part in quadrature(knots, 8))
    masses = line.densities(places) * weights
    values, masses = transform.inverse(line.value_at(places[masses > 0])), masses[masses > 0]

    def about(centre: float, power: int) -> float:
        if index <= power:
            return math.inf
        tail = beyond * np.power(edge - centre, power) / (1 - power / index) if beyond else 0.0
        return float((((values - centre) * masses ** (1 / power)) ** power).sum() + tail)

    mean = about(0.0, 1)
    return mean, about(mean, 2)
