"""Integrals of a one-dimensional estimate, by quadrature over pieces on which it is smooth."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from kdefast.arrays import Cloud, Floats
from kdefast.estimate import Estimate
from kdefast.kernels import GAUSSIAN
from kdefast.runs import Runs
from kdefast.sums.metric import Metric
from kdefast.sums.planner import planner
from kdefast.sums.problem import Request, Sources

_PIECES_AT_ONCE = 1 << 18
_SHORT = 2e-3  # In bandwidths. Three nodes integrate such a piece to rounding, and ten any other.


class Line:
    """The estimate along a line whose unit is the bandwidth, and whose long gaps are closed."""

    def __init__(self, estimate: Estimate) -> None:
        sample, kernel = estimate.sample, estimate.kernel
        self._width, self._rtol = estimate.metric.scales[0], estimate.rtol / 2
        self._peak = math.exp(kernel.log_peak(1)) / sample.total
        # Farther than this from every point, there is less mass than the lightest one rounds by.
        lightest = 1.0 if sample.weights is None else float(sample.weights.min())
        reach = kernel.reach(max(1e-17 * lightest / sample.total, 1e-300))
        self._runs = Runs(sample.cloud.points[:, 0], 2.01 * reach * self._width)
        centres = self.place_of(sample.cloud.points[:, 0])
        cloud = Cloud.of(centres[:, None])
        sources = Sources(cloud, sample.weights, [sample.total], Metric([1.0]), kernel)
        self._sums = planner(sources, estimate.method, self._rtol)

        knots = [centres] if kernel.has_cusp else []
        if kernel.decays:
            tail, step = kernel.reach(1e-300), 0.25 if kernel is GAUSSIAN else 2.0
            knots.append(np.arange(cloud.low[0] - tail, cloud.high[0] + tail + step, step))
        else:
            knots += [centres - 1, centres + 1]
        self.knots = np.unique(np.concatenate(knots))

    def place_of(self, values: Floats) -> Floats:
        return self._runs.closed(values) / self._width

    def value_at(self, places: Floats) -> Floats:
        return self._runs.opened(places * self._width)

    def integral(self, function: Callable[[Floats], Floats]) -> float:
        """Over all x, of a function of the density that is zero where the density is."""
        ends, width = (self.knots[:-1], self.knots[1:]), self._width
        return width * float(self.masses(*ends, lambda values: function(values / width)).sum())

    def masses(
        self, starts: Floats, ends: Floats, function: Callable[[Floats], Floats] = np.asarray
    ) -> Floats:
        """Between places that have no knot between them."""
        lengths, masses = ends - starts, np.empty(len(starts))
        for order, is_served in ((3, abs(lengths) < _SHORT), (10, abs(lengths) >= _SHORT)):
            nodes, shares = gauss_legendre(order)
            served = np.flatnonzero(is_served)
            for first in range(0, served.size, _PIECES_AT_ONCE):
                rows = served[first : first + _PIECES_AT_ONCE]
                places = starts[rows, None] + lengths[rows, None] * nodes
                request = Request(Cloud.of(places.reshape(-1, 1)), self._rtol, [0.0])
                values = function(self._sums.sum(request).reshape(-1, order) * self._peak)
                masses[rows] = np.einsum("ij,j", values, shares) * abs(lengths[rows])
        return masses


@cache
def gauss_legendre(order: int) -> tuple[Floats, Floats]:
    """Nodes and weights on [0, 1]."""
    nodes, shares = np.polynomial.legendre.leggauss(order)
    return (nodes + 1) / 2, shares / 2
