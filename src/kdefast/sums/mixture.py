"""The exponential kernel in 2-D and 3-D, as a sum of Gaussians and a short-range remainder.

``exp(-r)`` is ``sqrt(2 / pi)`` times the integral over widths s of ``exp(-r^2 / 2 s^2 - s^2 / 2)``.
The wide terms of a quadrature go on lattices. The narrow ones, which make the cusp, are one
tabulated kernel that reaches few points.
"""

import math
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple, TypeVar

import numpy as np

from kdefast import _core
from kdefast.arrays import Cloud, Flags, Floats, is_in_box, probe_rows
from kdefast.kernels import GAUSSIAN, KERNELS, Kernel
from kdefast.sums import costs
from kdefast.sums.binned import Binned
from kdefast.sums.choice import Cheapest, led_by, without_lattices
from kdefast.sums.mesh import Mesh
from kdefast.sums.metric import Box
from kdefast.sums.problem import Offer, Request, Sources
from kdefast.sums.spline import splines
from kdefast.tasks import tracked

Width = TypeVar("Width", float, Floats)

EXPONENTIAL = KERNELS["exponential"]

_TIGHTEST_RTOL = 1e-9
_LONGEST_TABLE = 4.0  # In bandwidths.
_TABLE_ERROR = 2.5e-10  # Of its interpolation, for each bandwidth of its length.
_PROBE_SIZE = 512
_REACH = 40.0  # In bandwidths. Up to here, the terms add up to the kernel.
_FIT_SHARE = 1 / 8  # Of rtol, for each of the quadrature, its end, and the remainder's end.
_NARROWEST = 1e-3  # Of the terms that may go on a lattice.


class _Term(NamedTuple):
    kernel: Kernel
    width: float
    weight: float


class Mixture:
    def __init__(self, sources: Sources, fallback: Cheapest) -> None:
        self._sources, self._fallback = sources, fallback

    def offer(self, request: Request, to_beat: float, credit: float) -> Offer | None:
        sources = self._sources
        is_plain = sources.squeezes is None and request.squeezes is None and not request.order
        if not is_plain or request.rtol < _TIGHTEST_RTOL or to_beat < 100 * costs.PLANNING:
            return None
        probe = sources.cloud.points[probe_rows(sources.count, _PROBE_SIZE)]
        bulk = sources.metric.box(Cloud.of(probe), probe[0].tolist())
        targets = request.targets.points[probe_rows(request.count, _PROBE_SIZE // 4)]
        if self._is_near(targets, bulk).mean() < (0.5 if request.is_pointwise else 0.01):
            return None
        prices = self._prices(request, bulk, probe, targets) * len(request.atol)
        count = int(prices.argmin()) + 1
        run = partial(self._sum, count, bulk)
        return Offer("mixture", float(prices.min()), 0.0, run, lambda: {"gaussians": count})

    def _is_near(self, points: Floats, bulk: Box) -> Flags:
        """Farther out, lattices certify little, and each term would need a tree of its own."""
        origin, low, high = bulk.grown(2 + max(np.subtract(bulk.high, bulk.low)) / 8)
        return is_in_box(points, self._sources.metric.frame(origin), low, high)

    def _prices(self, request: Request, bulk: Box, probe: Floats, targets: Floats) -> Floats:
        """With one Gaussian, two, and so on."""
        sources, dims = self._sources, self._sources.dims
        widths = np.array([term.width for term in _gaussians(request.rtol)])
        reaches = _reach_beneath(widths, request.rtol)
        spline = splines(dims, request.rtol / (2 * len(widths)), request.is_pointwise)[-1]
        sides = np.subtract(bulk.high, bulk.low) / widths[:, None] + 2 * spline.margin
        points = (sources.count + request.count) * costs.stencil(dims, 8)
        lattices = np.cumsum(costs.LAYOUT + points + sides.prod(axis=1) * spline.volume_seconds)
        lattices[_TABLE_ERROR * reaches > _FIT_SHARE * request.rtol] = np.inf
        lattices[reaches > _LONGEST_TABLE] = np.inf

        if mesh := request.mesh:
            stamps = [costs.stamps(sources, mesh, reach) for reach in reaches.tolist()]
            return np.asarray(lattices + stamps)
        widest = sources.metric.widened(_LONGEST_TABLE)
        near = KERNELS["uniform"].sums(widest, probe, None, targets).mean() / len(probe)
        pairs = near * (reaches / _LONGEST_TABLE) ** dims * sources.count * request.count
        trees = costs.tree_building(sources.count + request.count, dims)
        return np.asarray(lattices + trees + pairs * costs.TABULATED_PAIR)

    def _sum(self, count: int, bulk: Box, request: Request) -> Floats:
        terms = [*_gaussians(request.rtol)[:count], _remainder(request.rtol, count)]
        sources, sums = self._sources, np.zeros((request.rows, request.count))
        doubtful = ~self._is_near(request.targets.points, bulk) & request.is_pointwise
        rows = np.flatnonzero(~doubtful)
        near = request.subset(rows) if doubtful.any() else request
        for column, (total, atol) in enumerate(zip(sources.totals, request.atol, strict=True)):
            own = replace(sources, weights=sources.column(column), totals=[total])
            sums[column, rows] = _mixed(terms, own, replace(near, atol=[atol], log=False))
            judged = sums[column] if request.is_pointwise else sums.max()
            doubtful |= total * math.exp(-_REACH) - atol / 2 >= _FIT_SHARE * request.rtol * judged

        if request.log:
            with np.errstate(divide="ignore"):
                np.log(sums, out=sums)
        if (rows := np.flatnonzero(doubtful)).size:
            sums[:, rows] = self._fallback.sum(request.subset(rows))
        return sums


def _mixed(terms: list[_Term], sources: Sources, request: Request) -> Floats:
    """The widest term comes first. What the sum has so far, the next need not resolve."""
    request, sums = request.with_share(1 / (2 * len(terms))), np.zeros(request.count)
    for kernel, width, weight in tracked(terms, "summing"):
        own = replace(sources, metric=sources.metric.times(width), kernel=kernel)
        part = replace(request, atol=[request.atol[0] / weight])
        if part.peak is None:
            part.beside = sums / weight
        else:
            part.peak = max(part.peak, sums.max() / 2) / weight
            part.mesh = part.mesh and Mesh(part.mesh.axes, own.metric)
        methods = Cheapest(led_by(own, Binned)) if kernel is GAUSSIAN else without_lattices(own)
        sums += weight * methods.sum(part).ravel()
    return sums


@lru_cache(maxsize=8)
def _gaussians(rtol: float) -> tuple[_Term, ...]:
    """The widest first. The step is the longest at which they fit the kernel."""
    radii = np.append(np.geomspace(1e-3, 1, 200), np.linspace(1, _REACH, 800))
    step, error = 0.5, math.inf
    while error > _FIT_SHARE * rtol / 2:  # Half, for the places between those.
        step *= 0.95
        widths, weights = _quadrature(step, rtol)
        error = abs(np.exp(radii[:, None] - (radii[:, None] / widths) ** 2 / 2) @ weights - 1).max()
    pairs = zip(widths.tolist(), weights.tolist(), strict=True)
    return tuple(_Term(GAUSSIAN, *pair) for pair in pairs if pair[0] >= _NARROWEST)


def _quadrature(step: float, rtol: float) -> tuple[Floats, Floats]:
    """Trapezoidal in t, for s = 2 log(1 + e^t): even steps of wide s, and ratios of narrow ones."""
    # Over the kernel's value, the integrand is exp(-(s - r / s)^2 / 2).
    half = GAUSSIAN.reach(rtol / 100) / 2
    widest = half + math.sqrt(half**2 + _REACH)
    t = np.arange(widest / 2, math.log(_NARROWEST / 100), -step)
    widths, slopes = 2 * np.logaddexp(0, t), 2 / (1 + np.exp(-t))
    return widths, math.sqrt(2 / math.pi) * step * slopes * np.exp(-(widths**2) / 2)


def _reach_beneath(width: Width, rtol: float) -> Width:
    """Where the terms that are narrower than a width have become negligible beside the kernel."""
    return width * (width + GAUSSIAN.reach(_FIT_SHARE * rtol))


@lru_cache(maxsize=8)
def _remainder(rtol: float, count: int) -> _Term:
    """What the first Gaussians leave of the kernel."""
    terms = _gaussians(rtol)[:count]
    reach = _reach_beneath(terms[-1].width, rtol)
    radii = np.linspace(0, reach, _core.TABLE_CELLS + 1)
    table = np.exp(-radii)
    for _, width, weight in terms:
        table -= weight * np.exp(-((radii / width) ** 2) / 2)
    table[-1] = 0
    return _Term(EXPONENTIAL.tabulated(table.clip(0) / table[0]), reach, table.item(0))
