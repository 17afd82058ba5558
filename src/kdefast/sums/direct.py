"""The direct method: every source at every target."""

from kdefast import _core
from kdefast.arrays import Floats
from kdefast.sums import costs
from kdefast.sums.problem import Offer, Request, Sources


class Direct:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def offer(self, request: Request, to_beat: float, credit: float) -> Offer:
        sources = self._sources
        seconds = costs.direct(
            sources.count, request.count, sources.dims, len(sources.totals), request.rtol
        )
        return Offer("direct", seconds, 0.0, self.sum)

    def sum(self, request: Request) -> Floats:
        sources = self._sources
        return _core.direct_sum(
            request.summation(sources),
            sources.cloud.points,
            sources.weights,
            request.targets.points,
            request.own,
        )
