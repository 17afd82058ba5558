"""A one-dimensional estimate, cut into pieces on which it is as good as a polynomial."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kdefast import _core
from kdefast.arrays import Cloud, Floats
from kdefast.domain import Interval, folded
from kdefast.estimate import Estimate, Settings
from kdefast.kernels import GAUSSIAN, Kernel
from kdefast.pieces import even_knots, knots_round, quadrature
from kdefast.runs import Runs
from kdefast.sums.metric import Metric
from kdefast.sums.varied import width_classes
from kdefast.tasks import tracked

DEEPEST = 1e-300  # Of the mass. No tail is followed farther.

_COSINE_DEGREE = 11  # To rounding, over half a bandwidth.
_SHORT = 4e-4  # In bandwidths. On so short a piece, any compact kernel is a parabola to rounding.
_OPEN_SPAN = 2000  # In bandwidths. Narrower data has no gaps that are worth closing.
_HEADROOM = 100.0  # A lattice is cheap in one dimension, and a tree for its tails is not.
_NODES_AT_ONCE = 1 << 21


class Cut(NamedTuple):
    knots: Floats
    terms: int  # Of each piece's polynomial.


class Line:
    """The estimate along a line whose unit is the bandwidth, and whose long gaps are closed."""

    def __init__(self, estimate: Estimate) -> None:
        sample, kernel, domain = estimate.sample, estimate.kernel, estimate.sample.domain
        cloud = folded(sample.cloud, domain.intervals if domain else ())
        self._width, self._origin = estimate.metric.scales[0], cloud.centre()[0]
        self._rtol, self._runs = max(estimate.rtol, 1e-13), None
        if cloud.high[0] - cloud.low[0] > _OPEN_SPAN * self._width:
            # Farther than this from every point, there is less mass than the lightest rounds by.
            lightest = 1.0 if sample.weights is None else float(sample.weights.min())
            reach = kernel.reach(max(1e-17 * lightest / sample.total, DEEPEST))
            reach *= self._width * (1 if estimate.factors is None else estimate.factors.max())
            self._runs, self._origin = Runs(cloud.points[:, 0], 2.01 * reach), 0.0
        #: Leads from `closed` values to places on the line.
        self.frame = _core.Frame([self._origin], [1 / self._width])
        centres = Cloud.image_of(self.closed(cloud.points[:, 0])[:, None], self.frame)

        self.length = centres.high[0] - centres.low[0]
        if domain:
            _, low, high, period = domain.intervals[0]
            low, high = self.place_of(np.array([low, high])).tolist()
            domain = domain._replace(intervals=(Interval(0, low, high, period and high - low),))
        settings = Settings(kernel, estimate.rtol / 4, 0.0, estimate.method)
        moved = replace(sample.moved(centres), domain=domain)
        self._estimate = Estimate(moved, Metric([1.0]), settings, estimate.factors)

    def closed(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return self._runs.closed(values) if self._runs else values

    def place_of(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return (self.closed(values) - self._origin) * (1 / self._width)

    def value_at(self, places: Floats, origin: float = 0.0, out: Floats | None = None) -> Floats:
        values = np.multiply(places, self._width, out=out)
        if self._runs:
            return self._runs.opened(values) - origin
        values += self._origin - origin
        return values

    def cut(self, least: float, terms: int | None = None) -> Cut:
        """So that every tail with at least this share of the mass is right to the tolerance."""
        estimate, kernel = self._estimate, self._estimate.kernel
        (low,), (high,) = estimate.sample.cloud.low, estimate.sample.cloud.high
        centres, factors = estimate.sample.cloud.points[:, 0], estimate.factors
        reach = kernel.reach(max(least * self._rtol / 10, DEEPEST))
        kinks = [centres] if kernel.has_cusp else []
        if not kernel.decays:
            kinks += [centres + side * (1 if factors is None else factors) for side in (-1, 1)]

        def cost(count: int) -> float:
            return count * (sum(map(len, kinks)) + (high - low + 2) / self._longest(count, least))

        most = (8 if self._rtol > 1e-8 else 12) if kernel.decays else 1 + _degree(kernel)
        terms = terms or min(min(3, most), max(most, 8) if estimate.linear else most, key=cost)
        longest = self._longest(terms, least)
        if factors is None:
            grids = [even_knots(low - reach, high + reach, longest)]
        else:
            classes = [(centres[rows], factors[rows]) for rows in width_classes(factors, 1)]
            grids = [knots_round(c, reach * f.max(), longest * f.min()) for c, f in classes]
        knots = np.concatenate(grids + kinks)
        if estimate.sample.domain:
            knots = _folded_knots(knots, estimate.sample.domain.intervals[0])
        return Cut(np.unique(knots), terms)

    def densities(self, places: Floats, atol: float = 0.0) -> Floats:
        """Per bandwidth, at places in any shape."""
        estimate, flat, found = self._estimate, places.reshape(-1, 1), np.empty(places.size)
        for start in tracked(range(0, places.size, _NODES_AT_ONCE), "tabulating"):
            request = estimate.request(Cloud.of(flat[start : start + _NODES_AT_ONCE]))
            request.atol = [atol * estimate.sample.total / math.exp(estimate.log_peak)]
            request.headroom = _HEADROOM
            found[start : start + _NODES_AT_ONCE] = estimate.sums.sum(request)[0]
        return estimate.normalise(found, estimate.sample.total).reshape(places.shape)

    def integral(self, function: Callable[[Floats], Floats]) -> float:
        """Over all x, of a function of the density that is zero where the density is."""
        knots, terms = self.cut(1e-9)
        places, weights = quadrature(knots, max(terms, 10) if len(knots) < 1e5 else terms)
        values = function(self.densities(places) / self._width)
        return self._width * float(np.einsum("ij,ij", values, weights))

    def _longest(self, terms: int, least: float) -> float:
        """The longest piece on which so many terms will do."""
        kernel, is_linear = self._estimate.kernel, self._estimate.linear
        if kernel.decays:
            # On a piece of length 4 x / slope, exp(slope t) is fitted to 2 x^terms e^2x / terms!.
            slope = kernel.reach(least) if kernel is GAUSSIAN else 1.0
            longest = 4 / slope * (self._rtol * math.factorial(terms) / 60) ** (1 / terms)
        elif terms <= _degree(kernel) or (is_linear and terms < 8):
            longest = _SHORT
        else:
            longest = 0.5 if kernel.name == "cosine" else math.inf
        return min(longest, 1 / 16) if is_linear else longest


def _degree(kernel: Kernel) -> int:
    return math.prod(kernel.powers) if kernel.powers else _COSINE_DEGREE


def _folded_knots(knots: Floats, interval: Interval) -> Floats:
    """With the ends that they pass, and the places where a kernel just reaches those."""
    _, low, high, period = interval
    passed = np.array([knots.min() <= low, knots.max() >= high])
    passed |= bool(period) and passed.any()
    ends = np.array([[low, low + 1], [high, high - 1]])[passed]
    return interval.folded(np.append(knots, ends))
