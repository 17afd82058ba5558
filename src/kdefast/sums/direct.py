"""The direct method: every source at every target."""

from kdefast import _core
from kdefast.arrays import Cloud, Floats
from kdefast.sums import costs
from kdefast.sums.problem import Offer, Request, Sources


class Direct:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def offer(self, request: Request, to_beat: float, credit: float) -> Offer:
        seconds = costs.direct(self._sources, request)
        if seconds < costs.ONE_THREAD:
            seconds = min(2 * seconds, costs.ONE_THREAD)
        return Offer("direct", seconds, 0.0, self.sum)

    def sum(self, request: Request) -> Floats:
        sources, points = self._sources, self._sources.cloud.points
        if (
            sources.dims > 3
            and request.count > 4 * _core.BLOCK_SIZE
            and not points.flags.f_contiguous
        ):
            points = Cloud.copy_of(points).points  # Every block reads them, an axis at a time.
        summation, targets = request.summation(sources), request.targets.points
        return _core.direct_sum(
            summation,
            points,
            sources.weights,
            targets,
            request.own,
            sources.squeezes,
            request.squeezes,
        )
