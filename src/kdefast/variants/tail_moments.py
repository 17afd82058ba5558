"""The mean and variance of a transformed estimate, whose tail may make them infinite."""

import math

import numpy as np

from kdefast.estimate import Estimate
from kdefast.line import DEEPEST, Line
from kdefast.pieces import knots_within, quadrature
from kdefast.variants.transforms import Champernowne, Transform

_LAST = 2.0**-30  # From there to 1, the inverse of Champernowne's map is as good as a power.


def moments_through(inner: Estimate, transform: Transform) -> tuple[float, float]:
    """By quadrature over the transformed variable."""
    line, index = Line(inner), _tail_index(inner, transform)
    knots, _ = line.cut(DEEPEST)
    if is_bounded := isinstance(transform, Champernowne):
        halvings = 0.5 ** np.arange(1, 1 - math.log2(_LAST))
        graded = line.place_of(np.concatenate([halvings, 1 - halvings]))
        knots = knots_within(np.union1d(knots, graded), knots[0], min(knots[-1], graded[-1]))
    places, weights = (part.ravel() for part in quadrature(knots, 8))
    masses = line.densities(places) * weights
    places, masses = places[masses > 0], masses[masses > 0]
    with np.errstate(divide="ignore", over="ignore"):
        values = transform.inverse(line.value_at(places))
        edge, beyond = 0.0, 0.0
        if is_bounded:
            edge = transform.inverse(np.array(1 - _LAST)).item()
            beyond = line.densities(knots[-1:]).item() * _LAST / inner.metric.scales[0]

        def about(centre: float, power: int) -> float:
            if index <= power:
                return math.inf
            terms = (values - centre) * masses ** (1 / power)
            return float(
                (terms**power).sum() + beyond * (edge - centre) ** power / (1 - power / index)
            )

        mean = about(0.0, 1)
        return mean, about(mean, 2)


def _tail_index(inner: Estimate, transform: Transform) -> float:
    """The moments of this order and above are infinite."""
    width = inner.metric.scales[0]
    if isinstance(transform, Champernowne):
        reaches_one = inner.kernel.decays or inner.sample.cloud.high[0] + width > 1
        return transform.power if reaches_one else math.inf
    return 1 / width if transform.name == "log" and inner.kernel.name == "exponential" else math.inf
