"""Choosing the cheapest of several methods."""

import math
from collections.abc import Sequence

from kdefast.arrays import Floats
from kdefast.sums import costs
from kdefast.sums.direct import Direct
from kdefast.sums.problem import Method, Offer, Request, Sources
from kdefast.sums.tree import Tree


class Cheapest:
    """Answers each request by the method that predicts the least time.

    Time already spent is credit towards building. So a run of small requests
    is summed directly until that has cost as much as a lattice or tree would, and then builds one.
    """

    def __init__(self, methods: Sequence[Method]) -> None:
        self._methods = methods
        self._credit = 0.0

    def choose(self, request: Request) -> Offer:
        offers, seconds, to_beat = [], [], math.inf
        for method in self._methods:
            if offer := method.offer(request, to_beat, self._credit):
                offers.append(offer)
                seconds.append(offer.seconds - min(offer.building, self._credit))
                to_beat = min(to_beat, seconds[-1])
        if len(offers) == 1 or to_beat + self._credit < costs.PLANNING:
            return offers[seconds.index(to_beat)]
        # Twice round, as what one method learns can make a closer look worthwhile for another.
        for i in 2 * sorted(range(len(offers)), key=lambda i: offers[i].refining):
            refine, rival = offers[i].refine, min(seconds[:i] + seconds[i + 1 :])
            if refine and (offer := refine(rival)):
                offers[i], seconds[i] = offer, offer.seconds - min(offer.building, self._credit)
        return offers[seconds.index(min(seconds))]

    def sum(self, request: Request) -> Floats:
        offer = self.choose(request)
        self._credit += offer.seconds
        return offer.run(request)


def without_lattices(sources: Sources) -> Cheapest:
    """The methods that serve every request, and need no help."""
    return Cheapest([Direct(sources), Tree(sources)])
