"""Choosing the cheapest of several methods."""

import math
from collections.abc import Sequence

from kdefast.arrays import Floats
from kdefast.sums.direct import Direct
from kdefast.sums.problem import Method, Offer, Request, Sources
from kdefast.sums.tree import Tree


class Cheapest:
    """Answers each request by the method that predicts the least time.

    Time spent without building anything is credit towards building. So a run of small requests
    is summed directly until that has cost as much as a lattice or tree would, and then builds one.
    """

    def __init__(self, methods: Sequence[Method]) -> None:
        self._methods = methods
        self._credit = 0.0

    def choose(self, request: Request) -> Offer:
        best, to_beat = None, math.inf
        for method in self._methods:
            if offer := method.offer(request, to_beat, self._credit):
                seconds = offer.seconds - min(offer.building, self._credit)
                if best is None or seconds < to_beat:
                    best, to_beat = offer, seconds
        assert best is not None  # No method declines when there is nothing to beat.
        return best

    def sum(self, request: Request) -> Floats:
        offer = self.choose(request)
        self._credit = 0.0 if offer.building else self._credit + offer.seconds
        return offer.run(request)


def without_lattices(sources: Sources) -> Cheapest:
    """The methods that serve every request, and need no help."""
    return Cheapest([Direct(sources), Tree(sources)])
