"""Bounds by the local linear kernel, which follows a density that slopes there."""

import math
import operator
from dataclasses import replace
from functools import reduce

import numpy as np

from kdefast.arrays import Cloud, Floats, is_in_box, probe_rows
from kdefast.bounded.compact import Compact, is_coarse
from kdefast.bounded.corrections import Correction
from kdefast.bounded.folded import Folded
from kdefast.bounded.strips import over_strips
from kdefast.domain import Domain, box_of, reached
from kdefast.kernels import GAUSSIAN, Kernel
from kdefast.sums.metric import Metric
from kdefast.sums.planner import planner
from kdefast.sums.problem import Offer, PlannedSums, Request, Sources, stretches

_SUM_SHARE = 1 / 16  # Of the tolerance. The correction magnifies the errors of the sums.
_PILOT_SIZE = 128  # Nodes, which give a lower bound of a grid's peak.
_REACHED_DEPTH = 14.0  # A kernel that is down to exp(-this) at a bound has no mass in its corners.


class LocalLinear:
    """For one column of weights, and targets in the domain. Its mass is the weights' total."""

    def __init__(self, sources: Sources, domain: Domain, method: str, rtol: float) -> None:
        _require_served(sources, domain)
        self._sources, self._domain, self._method, self._rtol = sources, domain, method, rtol
        scales = sources.metric.scales
        self.corrections = [Correction(sources.kernel, i, scales[i.axis]) for i in domain.walls]
        #: The most that the plain sum is ever multiplied by, before `scale`.
        self.most = math.exp(sum(correction.most for correction in self.corrections))
        self._share = _SUM_SHARE * min(1.0, *(i.length / scales[i.axis] for i in domain.walls))
        self._plain: PlannedSums = (
            Folded(sources, domain.circles, method, self._share * rtol)
            if domain.circles
            else planner(sources, method, self._share * rtol)
        )
        self._moments: dict[float, PlannedSums] = {}
        self._scale: float | None = None

    @property
    def scale(self) -> float:
        """What brings the corrected estimate's mass back to 1."""
        if self._scale is None:
            self._scale = 1 / (1 + self.gain(None) / self._sources.totals[0])
        return self._scale

    def gain(self, box: Floats | None) -> float:
        """The weight that the bounds add to the plain estimate's, in a (2, d) box or in all."""
        if not is_coarse(self._sources):
            return self._gain(box)
        compact = Compact(self._sources, self._domain)
        moved = LocalLinear(compact.sources, compact.domain, self._method, self._rtol)
        return moved._gain(None if box is None else compact.closed(box))

    def _gain(self, box: Floats | None) -> float:
        sources, gain = self._sources, 0.0
        low, high = box_of(self._domain.walls, sources.dims)
        for nodes, weights in over_strips(sources, self._domain, self._rtol, box):
            # The sums take their share of this, which leaves room for the corrections' factors.
            atol = self._rtol * sources.totals[0] / max(weights.sum(), 1.0)
            plain, exponents = self.parts(Request(nodes, self._rtol, [atol]))
            factors = np.exp(exponents) * is_in_box(nodes.points, None, low, high) - 1
            gain += float(np.einsum("i,i,i", plain, factors, weights))
        return gain

    def explain(self, request: Request) -> Offer:
        order = int(self._sources.kernel is GAUSSIAN)
        return self._plain.explain(replace(request.with_share(self._share), order=order))

    def sum(self, request: Request) -> Floats:
        if request.own is not None or request.order:
            wanted = "Derivatives, and so modes, are" if request.order else "leave_one_out is"
            raise NotImplementedError(
                f'{wanted} not available with boundary="linear". Use boundary="reflect".'
            )
        if request.peak is not None:  # The correction needs each sum to its own tolerance.
            if request.count > _PILOT_SIZE:
                pilot = replace(request.subset(probe_rows(request.count, _PILOT_SIZE)), peak=None)
                request = request.given_peak(self.sum(pilot).max() / 2)
            request = replace(request, rtol=min(self._rtol, 0.1), peak=None)
        request = replace(request, atol=[request.atol[0] / self.most])
        log_scale, found = math.log(self.scale), np.empty((1, request.count))
        for rows in stretches(request):
            sums, exponents = self.parts(request.part(rows))
            exponents += log_scale
            if request.log:
                np.add(sums, exponents, out=found[0, rows])
            else:
                np.multiply(sums, np.exp(exponents, out=exponents), out=found[0, rows])
        return found

    def parts(self, request: Request) -> tuple[Floats, Floats]:
        """The plain sums, and the logs of the factors that correct them."""
        sums, offsets = self.offsets(request)
        return sums, self.exponents(request.targets.points, offsets)

    def exponents(self, points: Floats, offsets: list[Floats]) -> Floats:
        terms = (c.exponents(points, t) for c, t in zip(self.corrections, offsets, strict=True))
        with np.errstate(invalid="ignore", over="ignore"):
            exponents: Floats = reduce(operator.iadd, terms)
        # Where the sum is zero or within atol of it, the offsets can be anything.
        return np.fmin(exponents, math.log(self.most), out=exponents)

    def offsets(self, request: Request) -> tuple[Floats, list[Floats]]:
        """The plain sums and, on each bounded axis, their sources' mean offset in bandwidths."""
        request = replace(request.with_share(self._share), is_one_of_many=True)
        metric = self._sources.metric
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            if self._sources.kernel is not GAUSSIAN:
                sums = self._plain.sum(request)[0]
                return sums, [self._offsets_by_moments(request, sums)]
            found = self._plain.sum(replace(request, order=1))
            if not request.log:
                found[1:] /= found[0]
            axes = [correction.axis for correction in self.corrections]
            if metric.is_diagonal:
                return found[0], [found[1 + axis] for axis in axes]
            root = metric.root() / np.array(metric.scales)[:, None]
            return found[0], [np.einsum("a,am->m", root[axis], found[1:]) for axis in axes]

    def _offsets_by_moments(self, request: Request, sums: Floats) -> Floats:
        """In one dimension. Measured from the nearer bound, the moments do not cancel."""
        sources, (interval,) = self._sources, self._domain.walls
        values, scale = request.targets.points[:, 0], sources.metric.scales[0]
        reach, offsets = sources.kernel.reach(1e-19) * scale, np.zeros(request.count)
        for wall, side in ((interval.low, 1), (interval.high, -1)):
            depths = side * (values - wall)
            rows = np.flatnonzero(depths <= min(reach, interval.length / 2))
            if rows.size and math.isfinite(wall):
                moments = self._moments_about(wall).sum(request.subset(rows))[0]
                means = np.exp(moments - sums[rows]) if request.log else moments / sums[rows]
                offsets[rows] = side * (means - depths[rows] / scale)
        return offsets

    def _moments_about(self, wall: float) -> PlannedSums:
        if wall not in self._moments:
            sources = self._sources
            depths = np.abs(sources.cloud.points[:, 0] - wall) / sources.metric.scales[0]
            weights = (depths * sources.weights_at(slice(None)))[:, None]
            weighted = replace(sources, weights=weights, totals=[float(weights.sum())])
            self._moments[wall] = planner(weighted, self._method, self._share * self._rtol)
        return self._moments[wall]


def correlates_walls(cloud: Cloud, domain: Domain, metric: Metric, kernel: Kernel) -> bool:
    """Whether H ties two axes whose bounds the data reaches. Their corrections would not factor."""
    reaches = [kernel.radius(_REACHED_DEPTH) * scale for scale in metric.scales]
    axes = [wall.axis for wall in reached(domain.walls, cloud, reaches)]
    return len(axes) > 1 and not metric.of_axes(axes).is_diagonal


def _require_served(sources: Sources, domain: Domain) -> None:
    kernel, metric, dims = sources.kernel, sources.metric, sources.dims
    if dims > (3 if kernel is GAUSSIAN else 1):
        raise NotImplementedError(
            f'boundary="linear" serves the Gaussian kernel in up to 3 dimensions and the others in '
            f'one, but this is {kernel.name} in {dims}. Use boundary="reflect".'
        )
    if correlates_walls(sources.cloud, domain, metric, kernel):
        raise NotImplementedError(
            'boundary="linear" cannot serve an H that correlates two axes whose bounds the data '
            'both reaches. Use a selector or one bandwidth for each axis, or boundary="reflect".'
        )
