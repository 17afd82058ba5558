"""Targets anywhere, for sums that know only those in their domain."""

from dataclasses import replace

from kdefast.arrays import Floats
from kdefast.domain import Domain, inside
from kdefast.sums.problem import Offer, PlannedSums, Request


class Confined:
    """Periodic coordinates go round, and outside the bounds there is nothing."""

    def __init__(self, domain: Domain, sums: PlannedSums) -> None:
        self._domain, self._sums = domain, sums

    def explain(self, request: Request) -> Offer:
        targets, _ = inside(request.targets, self._domain)
        return self._sums.explain(request.moved(targets or request.targets))

    def sum(self, request: Request) -> Floats:
        targets, rows = inside(request.targets, self._domain)
        if targets and isinstance(rows, slice):
            return self._sums.sum(request if targets is request.targets else request.moved(targets))
        sums = request.zeros()
        if targets:
            own = None if request.own is None else request.own[rows]
            found = self._sums.sum(replace(request.moved(targets), own=own))
            for row, values in zip(sums, found, strict=True):
                row[rows] = values
        return sums
