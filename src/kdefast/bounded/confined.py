"""Targets anywhere, for sums that know only those in their domain."""

import numpy as np

from kdefast.arrays import Floats, is_in_box
from kdefast.domain import Domain, box_of, folded
from kdefast.sums.problem import Offer, PlannedSums, Request


class Confined:
    """Periodic coordinates go round, and outside the bounds there is nothing."""

    def __init__(self, domain: Domain, sums: PlannedSums) -> None:
        self._circles, self._walls, self._sums = domain.circles, domain.walls, sums

    def explain(self, request: Request) -> Offer:
        return self._sums.explain(self._turned(request))

    def sum(self, request: Request) -> Floats:
        request = self._turned(request)
        low, high = box_of(self._walls, len(request.targets.low))
        if request.targets.is_within(low, high):
            return self._sums.sum(request)
        sums = request.zeros()
        inside = np.flatnonzero(is_in_box(request.targets.points, None, low, high))
        if inside.size:
            for row, values in zip(sums, self._sums.sum(request.subset(inside)), strict=True):
                row[inside] = values
        return sums

    def _turned(self, request: Request) -> Request:
        targets = folded(request.targets, self._circles)
        return request if targets is request.targets else request.moved(targets)
