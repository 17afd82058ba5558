"""Whitening once for all, in the dimensions where doing it for every block of targets is dear."""

from dataclasses import replace

from kdefast.arrays import Cloud, Floats
from kdefast.sums.choice import Cheapest
from kdefast.sums.metric import Metric
from kdefast.sums.problem import Offer, Request, Sources


class Whitened:
    """Answers requests from a whitened copy of the sources."""

    def __init__(self, given: Sources, origin: list[float], inner: Cheapest, copy: Cloud) -> None:
        self._given, self._origin, self._inner, self._copy = given, origin, inner, copy

    def choose(self, request: Request) -> Offer:
        return self._inner.choose(self._whiten(request))

    def sum(self, request: Request) -> Floats:
        return self._inner.sum(self._whiten(request))

    def _whiten(self, request: Request) -> Request:
        if request.targets is self._given.cloud:
            return replace(request, targets=self._copy)
        return replace(
            request, targets=self._given.metric.image(request.targets.points, self._origin)
        )


def whitened_copy(sources: Sources, rtol: float) -> tuple[Sources, list[float]] | None:
    """The sources in units of the bandwidth, and their origin, if that is both useful and harmless.

    An error e in a position changes a term at r <= 40 bandwidths by r e; allow a 20th of rtol. A
    compact kernel's edge allows no such error.
    """
    metric = sources.metric
    if sources.dims <= 3 or metric.is_diagonal or not sources.kernel.decays:
        return None
    origin = sources.cloud.centre()
    copy = metric.image(sources.cloud.points, origin)
    if 20 * 40 * metric.rounding * max(-min(copy.low), max(copy.high)) > rtol:
        return None
    return replace(sources, cloud=copy, metric=Metric([1.0] * sources.dims)), origin
