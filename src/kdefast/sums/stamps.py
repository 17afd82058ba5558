"""Any kernel on a grid in up to 3-D, from each source's few nodes. See csrc/stamps.hpp."""

import math
from functools import partial

import numpy as np

from kdefast import _core
from kdefast.arrays import Floats, probe_rows
from kdefast.sums import costs
from kdefast.sums.problem import Offer, Request, Sources

_PROBE_SIZE = 2048
_PILOTS = 16


class Stamps:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def offer(self, request: Request, to_beat: float, credit: float) -> Offer | None:
        sources = self._sources
        if to_beat < costs.STAMPS_CALL or not self._serves(request):
            return None
        reach = sources.kernel.reach(request.rtol)
        if sources.kernel.decays:
            hoped = costs.stamps(sources, request, reach) + costs.PLANNING
            if hoped > to_beat:
                return None
            allowed = request.effective_atol(sources)[0] + request.rtol / 2 * self._peak(request)
            reach = sources.kernel.reach(min(allowed / sources.totals[0], 0.1))
        seconds = costs.stamps(sources, request, reach)
        if seconds > to_beat or request.unevenness(request.steps) > _core.STAMP_SLACK / 2:
            return None
        return Offer("stamps", seconds, 0.0, partial(self._sum, reach))

    def _serves(self, request: Request) -> bool:
        sources, axes = self._sources, request.axes
        if axes is None or len(axes) > 3 or sources.squeezes is not None:
            return False
        rounding = sources.count * 2.0**-53 + 40 * 40 * sources.metric.rounding
        return rounding <= request.rtol / 4 and all(0 < step < math.inf for step in request.steps)

    def _peak(self, request: Request) -> float:
        """A lower bound: the sums of a probe, at the nodes that are nearest to some of it."""
        sources, (_, low, high), steps = self._sources, request.targets, request.steps
        assert request.axes is not None
        rows = probe_rows(sources.count, _PROBE_SIZE)
        probe = sources.cloud.points[rows]
        places = ((probe.clip(low, high) - low) / steps).round().astype(np.intp)
        nodes = np.array([axis[at] for axis, at in zip(request.axes, places.T, strict=True)]).T
        gaps = sources.metric.image(nodes - probe, [0.0] * sources.dims).points
        nearest = np.einsum("pa,pa->p", gaps, gaps).argsort()[:_PILOTS]
        weights = None if sources.weights is None else sources.weights[rows]
        sums = sources.kernel.sums(sources.metric.core, probe, weights, nodes[nearest], rtol=1e-3)
        return max(0.99 * float(sums.max()), request.peak or 0.0)

    def _sum(self, reach: float, request: Request) -> Floats:
        sources, steps = self._sources, request.steps
        assert request.axes is not None
        extents = [reach * h / step for h, step in zip(sources.metric.scales, steps, strict=True)]
        summation, points = request.summation(sources), sources.cloud.points
        return _core.stamp(summation, points, sources.weights, request.axes, steps, reach, extents)
