"""Whitening once for all, in the dimensions where doing it for every block of targets is dear."""

from collections.abc import Callable
from dataclasses import replace

from kdefast.arrays import Cloud, Floats
from kdefast.sums.choice import Cheapest
from kdefast.sums.metric import Metric
from kdefast.sums.problem import Method, Offer, Request, Sources


def cheapest_of(make: Callable[[Sources], list[Method]], sources: Sources, rtol: float) -> Cheapest:
    """Over a whitened copy of the sources, where that is both useful and harmless.

    An error e in a position changes a term at r <= 40 bandwidths by r e; allow a 20th of rtol. A
    compact kernel's edge allows no such error.
    """
    metric = sources.metric
    if sources.dims > 3 and not metric.is_diagonal and sources.kernel.decays:
        image = metric.image(sources.cloud.points, sources.cloud.centre())
        if 40 * metric.rounding * max(-min(image.low), max(image.high)) <= rtol / 20:
            copy = replace(sources, cloud=image, metric=Metric([1.0] * sources.dims))
            return _Whitened(make(copy), sources, image)
    return Cheapest(make(sources))


class _Whitened(Cheapest):
    def __init__(self, methods: list[Method], given: Sources, image: Cloud) -> None:
        super().__init__(methods)
        self._given, self._image = given, image

    def explain(self, request: Request) -> Offer:
        return super().explain(self._whiten(request))

    def sum(self, request: Request) -> Floats:
        return super().sum(self._whiten(request))

    def _whiten(self, request: Request) -> Request:
        given, targets = self._given, self._image
        if request.targets is not given.cloud:
            targets = given.metric.image(request.targets.points, given.cloud.centre())
        return request.moved(targets)
