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
from kdefast.arrays import Cloud, Floats, probe_rows
from kdefast.kernels import GAUSSIAN, KERNELS, Kernel
from kdefast.sums import costs
from kdefast.sums.binned import Binned
from kdefast.sums.choice import Cheapest, led_by, without_lattices
from kdefast.sums.mesh import Mesh
from kdefast.sums.problem import Offer, Request, Sources
from kdefast.sums.spline import splines
from kdefast.tasks import tracked

Width = TypeVar("Width", float, Floats)

EXPONENTIAL = KERNELS["exponential"]

# Past these, the second in bandwidths, the table's interpolation errs too much.
_TIGHTEST_RTOL, _LONGEST_TABLE = 1e-8, 4.0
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
        if not is_plain or len(request.atol) > 1 or request.rtol < _TIGHTEST_RTOL:
            return None
        if to_beat < 100 * costs.PLANNING:
            return None
        prices = self._prices(request)
        count = int(prices.argmin()) + 1
        run = partial(self._sum, count)
        return Offer("binned", float(prices.min()), 0.0, run, lambda: {"gaussians": count})

    def _prices(self, request: Request) -> Floats:
        """With one Gaussian, two, and so on."""
        sources, dims = self._sources, self._sources.dims
        widths = np.array([term.width for term in _gaussians(request.rtol)])
        reaches = _reach_beneath(widths, request.rtol)
        probe = sources.cloud.points[probe_rows(sources.count, 512)]
        box = sources.metric.box(Cloud.of(probe), probe[0].tolist())
        spline = splines(dims, request.rtol / (2 * len(widths)), request.is_pointwise)[-1]
        sides = np.subtract(box.high, box.low) / widths[:, None] + 2 * spline.margin
        points = (sources.count + request.count) * costs.stencil(dims, 8)
        lattices = np.cumsum(costs.LAYOUT + points + sides.prod(axis=1) * spline.volume_seconds)
        lattices[reaches > _LONGEST_TABLE] = np.inf

        if mesh := request.mesh:
            stamps = [costs.stamps(sources, mesh, reach) for reach in reaches.tolist()]
            return np.asarray(lattices + stamps)
        targets = request.targets.points[probe_rows(request.count, 128)]
        widest = sources.metric.widened(_LONGEST_TABLE)
        near = KERNELS["uniform"].sums(widest, probe, None, targets).mean()
        shares = near / len(probe) * (reaches / _LONGEST_TABLE) ** dims
        trees = costs.tree_building(sources.count + request.count, dims)
        pairs = shares * (sources.count * request.count)
        return np.asarray(lattices + trees + pairs * costs.TABULATED_PAIR)

    def _sum(self, count: int, request: Request) -> Floats:
        """The widest term comes first. What the sum has so far, the next need not resolve."""
        terms = [*_gaussians(request.rtol)[:count], _remainder(request.rtol, count)]
        each, sums = request.with_share(1 / (2 * len(terms))), np.zeros(request.count)
        for term in tracked(terms, "summing"):
            sums += term.weight * self._sum_of(term, each, sums)

        beyond = self._sources.totals[0] * math.exp(-_REACH) - request.atol[0] / 2
        judged = sums if request.is_pointwise else np.full_like(sums, sums.max())
        doubtful = np.flatnonzero(beyond >= _FIT_SHARE * request.rtol * judged)
        if request.log:
            with np.errstate(divide="ignore"):
                np.log(sums, out=sums)
        if doubtful.size:
            sums[doubtful] = self._fallback.sum(request.subset(doubtful))[0]
        return sums[None]

    def _sum_of(self, term: _Term, request: Request, so_far: Floats) -> Floats:
        metric = self._sources.metric.times(term.width)
        sources = replace(self._sources, metric=metric, kernel=term.kernel)
        request = replace(request, atol=[request.atol[0] / term.weight], log=False)
        if request.peak is None:
            request.beside = so_far / term.weight
        else:
            request.peak = max(request.peak, so_far.max() / 2) / term.weight
            request.mesh = request.mesh and Mesh(request.mesh.axes, metric)
        is_smooth = term.kernel is GAUSSIAN
        methods = Cheapest(led_by(Binned, sources)) if is_smooth else without_lattices(sources)
        return methods.sum(request).ravel()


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
