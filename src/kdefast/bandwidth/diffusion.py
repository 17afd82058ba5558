"""The improved Sheather-Jones selector (Botev, Grotowski and Kroese 2010).

Each functional's pilot follows from the next functionals, as in the plug-in, but the last ones are
estimated with the bandwidth itself and not taken from a normal density.
"""

import math
from functools import cache

import numpy as np

from kdefast.bandwidth.evidence import Covariance, Evidence
from kdefast.bandwidth.plugin import direct, least_error
from kdefast.bandwidth.search import fixed_width
from kdefast.bandwidth.study import Study
from kdefast.pairs.binned import BinnedPairs
from kdefast.pairs.interface import laplacian_at_zero

_DEPTHS = (7, 5)  # The highest derivative of the density in one dimension and in two.
_WIDEST = 4  # Times the plug-in. Beyond that a fixed point owes nothing to the data.


def improved_sheather_jones(found: Study) -> Covariance:
    evidence = found.evidence

    def update(width: float) -> float:
        squares = _squared_curvatures(evidence, width)
        return evidence.best_width(sum(map(sum, squares)))

    width = fixed_width(update, found.width / 8 ** (1 / evidence.dims), 1.3, 24 // evidence.dims)
    if width is None or width > min(_WIDEST * found.width, 0.99 * evidence.ceiling.width):
        if evidence.ceiling.is_low:  # Flat data has none, through no fault of the sample.
            return direct(found)
        raise ValueError(
            '"isj" has no fixed point on this data. That is usual with few points, and when many '
            'share a place or a line. Use "auto".'
        )
    if evidence.dims == 1 or found.form == "scalar":
        return evidence.kernel(width)
    eye = np.eye(evidence.dims)
    curvature = np.einsum("ac,ab,cd->abcd", _squared_curvatures(evidence, width), eye, eye)
    return least_error(found._replace(width=width), curvature)


def _squared_curvatures(evidence: Evidence, width: float) -> list[list[float]]:
    """The integrals of the squares of f's second derivatives, starting from a bandwidth."""
    dims, pairs = evidence.dims, evidence.pairs
    assert isinstance(pairs, BinnedPairs)  # As always in two dimensions.

    def raised(orders: tuple[int, ...], axis: int) -> tuple[int, ...]:
        return tuple(order + (a == axis) for a, order in enumerate(orders))

    @cache
    def integral(orders: tuple[int, ...]) -> float:
        depth, variance = sum(orders), width**2
        if depth < _DEPTHS[dims - 1]:
            following = sum(integral(raised(orders, axis)) for axis in range(dims))
            own = abs(math.prod(laplacian_at_zero(1, order) for order in orders))
            factor = 2 / 3 * (1 + 2 ** (-depth - dims / 2))
            variance = (factor * own / (evidence.size * following)) ** (2 / (dims + 2 * depth + 2))
        whitening, peak = evidence.whiten(evidence.pilot(math.sqrt(2 * variance)))
        narrowing = (whitening.diagonal() / evidence.whitening.diagonal()).tolist()
        scale = peak * math.prod(by ** (2 * k) for by, k in zip(narrowing, orders, strict=True))
        return abs(scale * pairs.partial(whitening, tuple(2 * order for order in orders)))

    first = [raised((0,) * dims, axis) for axis in range(dims)]
    return [[integral(raised(orders, axis)) for axis in range(dims)] for orders in first]
