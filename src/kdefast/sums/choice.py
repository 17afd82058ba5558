"""Choosing the cheapest of several methods."""

import math
from collections.abc import Callable, Sequence
from operator import attrgetter

from kdefast.arrays import Floats
from kdefast.sums import costs
from kdefast.sums.direct import Direct
from kdefast.sums.problem import Method, Offer, Request, Sources
from kdefast.sums.stamps import Stamps
from kdefast.sums.tree import Tree
from kdefast.tasks import task, this_thread


class Cheapest:
    """Answers each request by the method that predicts the least time.

    Time already spent is credit towards building. So a run of small requests is summed directly
    until that has cost as much as a lattice or tree would, and then builds one.
    """

    def __init__(self, methods: Sequence[Method]) -> None:
        self._methods = methods
        self._credit = 0.0

    def choose(self, request: Request) -> Offer:
        offers, to_beat = [], math.inf
        for method in self._methods:
            if offer := method.offer(request, to_beat, self._credit):
                offers.append(offer)
                if (price := self._price(offer)) <= to_beat:
                    best, to_beat = offer, price
            if to_beat + self._credit < costs.PLANNING / 3:
                return best
        if len(offers) == 1 or to_beat + self._credit < costs.PLANNING:
            return best
        offers.sort(key=attrgetter("refining"))
        for _ in range(2):  # What one method learns can make a look worthwhile for another.
            self._refine(offers)
        return min(offers, key=self._price)

    def explain(self, request: Request) -> Offer:
        """The choice, with a close look even where there is no other method to choose."""
        offer = self.choose(request)
        return (len(self._methods) == 1 and offer.refine and offer.refine(math.inf)) or offer

    def _price(self, offer: Offer) -> float:
        return offer.seconds - min(offer.building, self._credit) if self._credit else offer.seconds

    def _refine(self, offers: list[Offer]) -> None:
        for i, offer in enumerate(offers):
            if offer.refine:
                rival = min(map(self._price, offers[:i] + offers[i + 1 :]))
                offers[i] = offer.refine(rival) or offer

    def sum(self, request: Request) -> Floats:
        if this_thread.watch is None:  # An idle task would show in the time of a small call.
            offer = self.choose(request)
            self._credit += offer.seconds
            return offer.run(request)
        with task("summing") as summing:
            offer = self.choose(request)
            self._credit += offer.seconds
            summing.seconds = offer.seconds
            return offer.run(request)


def general_methods(sources: Sources) -> list[Method]:
    """Those that need no help, and between them serve every request. The simplest is first."""
    return [Direct(sources), Stamps(sources), Tree(sources)]


def led_by(sources: Sources, *specials: Callable[[Sources, Cheapest], Method]) -> list[Method]:
    """With methods that serve some requests, and fall back on the general ones."""
    general = general_methods(sources)
    leading = [special(sources, Cheapest(general)) for special in specials]
    return [general[0], *leading, *general[1:]]


def without_lattices(sources: Sources) -> Cheapest:
    return Cheapest(general_methods(sources))
