"""Heat maps: (1 - r^2)^k on a 2-D grid, by a sweep along its rows. See csrc/sweep.hpp."""

from functools import partial

from kdefast import _core
from kdefast.arrays import Floats
from kdefast.sums import costs
from kdefast.sums.choice import Cheapest
from kdefast.sums.problem import Offer, Request, Sources

POWERS = {"epanechnikov": 1, "biweight": 2, "triweight": 3}
# A chunk's 256 sources are each added and taken off, with room to spare.
_ROUNDINGS = 1024 * 2.0**-53


class Sweep:
    """For 2-D sources under one of those kernels, with a diagonal H."""

    def __init__(self, sources: Sources, fallback: Cheapest) -> None:
        self._sources, self._fallback = sources, fallback

    def offer(self, request: Request, to_beat: float, credit: float) -> Offer | None:
        if request.axes is None or min(request.steps) <= 0:
            return None
        scales = self._sources.metric.scales
        radii = [scale / step for scale, step in zip(scales, request.steps, strict=True)]
        if min(radii) < 1 or max(radii) > 1e6:
            return None
        seconds = costs.sweep(self._sources.count, radii, [len(axis) for axis in request.axes])
        return Offer("sweep", seconds, 0.0, partial(self._sum, request.axes, radii))

    def _sum(self, axes: list[Floats], radii: list[float], request: Request) -> Floats:
        """The sweep's values if its rounding is within the tolerance, and otherwise the tree's."""
        sources, targets, power = self._sources, request.targets, POWERS[self._sources.kernel.name]
        frame = _core.Frame(targets.low, [1 / step for step in request.steps])
        sums, weight, width = _core.sweep(
            sources.cloud.points, sources.weights, frame, list(map(len, axes)), radii, power
        )
        # Terms in t and e are at most this large, and the nodes are even only to their rounding.
        terms = (1 + (1 + (width + 2) / radii[1]) ** 2) ** power
        error = weight * (_ROUNDINGS * terms + 2 * request.unevenness(sources.metric.scales))
        peak = max(request.peak or 0.0, sums.max() - error)
        if error <= request.atol[0] + request.rtol / 2 * peak:
            return sums.reshape(1, -1)
        return self._fallback.sum(request)
