"""Reflection and periods: the sum at a target, plus the sums at its images.

That folds the plain estimate's mass into the domain, so none is lost whatever H is.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from kdefast.arrays import Cloud, Floats, Indices
from kdefast.bounded.images import Images, Reaches, count_images, images_of, reaches_for, reaches_of
from kdefast.domain import Interval
from kdefast.sums.direct import Direct
from kdefast.sums.planner import planner
from kdefast.sums.problem import Offer, Request, Run, Sources, stretches
from kdefast.sums.slopes import mapped, to_logs

# Each sum has a third of the tolerance. Of that, the images that are passed over may have 0.3, and
# the others err by a tenth beside the target's own sum. The rest lets a point's own images cancel.
_SUM_SHARE, _BESIDE_SHARE = 1 / 3, 0.1
_MOST_CANCELLING = 1.3  # Times what remains.
_POINTS_AT_ONCE = 1 << 21


class Folded:
    """For one column of weights, and targets in the intervals."""

    def __init__(
        self, sources: Sources, intervals: tuple[Interval, ...], method: str, rtol: float
    ) -> None:
        self._sources, self._intervals = sources, intervals
        self._sums = planner(sources, method, _SUM_SHARE * rtol)

    def explain(self, request: Request) -> Offer:
        return self._sums.explain(_at_targets(request))

    def sum(self, request: Request) -> Floats:
        request = _at_targets(request)
        sums = self._sums.sum(request)
        if request.own is None:
            return self._with_images(request, sums, self._sums.sum)

        # The quick methods can leave a source out only at its own place. At its images it is
        # subtracted, unless that would cancel.
        sources, intervals = self._sources, self._intervals
        reaches = reaches_for(sources, intervals, request, sums[0])
        own = own_images(sources, intervals, request.targets.points, reaches)
        own *= sources.weights_at(request.own)
        rest = np.exp(sums[0]) if request.log else sums[0]
        cancels = (own > _MOST_CANCELLING * rest) | (rest < 1e-250 * sources.totals[0])
        if (rows := np.flatnonzero(~cancels)).size:
            part = replace(request.subset(rows), own=None)
            found = self._with_images(part, sums.take(rows, axis=1), self._sums.sum)[0]
            sums[0, rows] = np.log(np.exp(found) - own[rows]) if request.log else found - own[rows]
        if (rows := np.flatnonzero(cancels)).size:
            direct = Direct(sources).sum
            sums[:, rows] = self._with_images(request.subset(rows), sums[:, rows], direct)
        return sums

    def _with_images(self, request: Request, sums: Floats, summed: Run) -> Floats:
        """Adds to the targets' own sums, in place."""
        reaches = reaches_for(self._sources, self._intervals, request, sums[0])
        count = count_images(request.targets, self._intervals, self._sources.cloud, reaches)
        atol = request.atol[0]
        if request.peak is not None:
            atol += request.rtol * max(request.peak, sums.max())
        request = replace(request, atol=[atol / count], peak=None)
        for rows in stretches(request):
            near = reaches_of(reaches, rows)
            part = request.part(rows)
            images = images_of(part.targets.points, self._intervals, self._sources.cloud, near)
            for batch in _batches(images):
                self._add(part, batch, _BESIDE_SHARE / count, sums[:, rows], summed)
        return sums

    def _add(
        self, request: Request, batch: list[Images], share: float, sums: Floats, summed: Run
    ) -> None:
        rows = _joined([some.rows for some in batch])
        beside = sums[0].take(rows)
        beside = np.exp(beside, out=beside) if request.log else beside
        beside *= share
        own = None if request.own is None else request.own[rows]
        targets = Cloud.of(_joined([some.points for some in batch]))
        found = summed(replace(request, targets=targets, own=own, beside=beside))
        if request.order:
            self._unmirror(batch, found)
        if request.log:
            return _add_logs(sums, rows, found)
        for row, values in zip(sums, found, strict=True):
            np.add.at(row, rows, values)

    def _unmirror(self, batch: list[Images], sums: Floats) -> None:
        """Turns derivatives at the images into those at the targets."""
        start = 0
        for some in batch:
            part = sums[1:, start : start + len(some.points)]
            start += len(some.points)
            if some.mirrored:
                part[:] = mapped(part, self._sources.metric.mirror(some.mirrored))


def _at_targets(request: Request) -> Request:
    """The first of the sums. Those at the images follow."""
    return replace(request.with_share(_SUM_SHARE), is_one_of_many=request.is_pointwise)


def own_images(
    sources: Sources, intervals: tuple[Interval, ...], points: Floats, reaches: Reaches
) -> Floats:
    """At each point, the sum of a kernel centred there over the point's images."""
    count_images(Cloud.of(points), intervals, sources.cloud, reaches)
    sums, centre = np.zeros(len(points)), np.zeros((1, sources.dims))
    for images, rows, _ in images_of(points, intervals, sources.cloud, reaches):
        gaps = images - points[rows]
        sums[rows] += sources.kernel.sums(sources.metric.core, centre, None, gaps)[0]
    return sums


def _batches(images: Iterator[Images]) -> Iterator[list[Images]]:
    batch, size = [], 0
    for some in images:
        batch.append(some)
        if (size := size + len(some.points)) >= _POINTS_AT_ONCE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _joined(arrays: list[Any]) -> Any:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _add_logs(sums: Floats, rows: Indices, more: Floats) -> None:
    """For logs, above any derivatives as shares of their sums. A row may come more than once."""
    largest = np.maximum(sums[0], -1e308)
    np.maximum.at(largest, rows, more[0])
    shares, added = np.exp(sums[0] - largest), np.exp(more[0] - largest.take(rows))
    sums[1:] *= shares
    sums[0], more[0] = shares, 1.0
    for row, values in zip(sums, more, strict=True):
        np.add.at(row, rows, values * added)
    with np.errstate(divide="ignore", invalid="ignore"):
        to_logs(sums, len(sums) > 1)[0] += largest
