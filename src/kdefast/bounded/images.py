"""The mirror images and whole turns of targets that come near enough to the data to count."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kdefast.arrays import Cloud, Floats, Indices, take_rows
from kdefast.domain import Interval
from kdefast.kernels import GAUSSIAN
from kdefast.sums.problem import Request, Sources
from kdefast.sums.slopes import STEEPEST

_MOST_IMAGES = 1e5
_SKIPPED_SHARE = 0.3  # Of a request's tolerance, for the images that are out of reach.
_SLACK = 1.01  # On a reach, so that rounding loses no image at its edge.
_FAINT = 1e-6  # Of a mean weight. Fainter targets each have their own reach.

Reaches = Sequence[Floats | float]  # For each interval, one length or one for each point.


class Images(NamedTuple):
    """Some points, under one map."""

    points: Floats
    rows: Indices | None  # Their originals, unless they are the originals.
    mirrored: frozenset[int] = frozenset()  # The axes that the map reverses.


def images_of(
    points: Floats, intervals: tuple[Interval, ...], near: Cloud, reaches: Reaches
) -> Iterator[Images]:
    """Of points in the intervals, those that land within reach of the box of `near`."""

    def extended(some: Images, index: int) -> Iterator[Images]:
        for later in range(index, len(intervals)):
            for direction in (-1, 1):
                for moved in _outwards(some, intervals[later], direction, near, reaches[later]):
                    yield moved
                    yield from extended(moved, later + 1)

    return extended(Images(points, None), 0)


def reaches_for(
    sources: Sources, intervals: tuple[Interval, ...], request: Request, sums: Floats
) -> Reaches:
    """For each interval, how far from the data an image can be and still add to these sums."""
    metric = sources.metric
    total, rtol = sources.totals[0], max(request.rtol, 1e-17) * _SKIPPED_SHARE
    crowd = math.prod(3 + 3 * metric.scales[i.axis] / i.length for i in intervals)
    depth = math.log(crowd * STEEPEST**request.order / rtol)

    faint = _FAINT * total / sources.count
    if request.log:
        levels = sums if (least := float(sums.min())) < math.log(faint) else least
        levels = np.where(np.isfinite(levels), levels, -700.0)[()]
    else:
        least = float(sums.min() if request.peak is None else max(request.peak, sums.max()))
        floor = max(request.atol[0] / max(request.rtol, 1e-17), 1e-290 * total / sources.count)
        is_even = max(least, floor) >= faint or request.peak is not None
        levels = np.log(np.maximum(least if is_even else sums, floor))
    radius = sources.kernel.radius(np.maximum(depth + math.log(total) - levels, 0))

    reaches = []
    for axis, low, high, _ in intervals:
        reach = radius * metric.scales[axis]
        if sources.kernel is GAUSSIAN and metric.is_uncorrelated(axis):
            # Then each term has a factor for this axis alone, however small the others are.
            span = max(high, sources.cloud.high[axis]) - min(low, sources.cloud.low[axis])
            enough = math.hypot(span, GAUSSIAN.radius(depth) * metric.scales[axis])
            reach = np.minimum(reach, enough)
        reaches.append(reach)
    return reaches


def reaches_of(reaches: Reaches, rows: slice) -> Reaches:
    return [reach[rows] if isinstance(reach, np.ndarray) else reach for reach in reaches]


def count_images(
    targets: Cloud,
    intervals: tuple[Interval, ...],
    near: Cloud,
    reaches: Reaches,
    limit: float = _MOST_IMAGES,
) -> float:
    """The most that one target can have, with itself. More than the limit are refused."""
    pairs = zip(intervals, reaches, strict=True)
    count = math.prod(_most_images(targets, i, near, float(np.max(reach))) for i, reach in pairs)
    require_few_images(count, limit)
    return count


def require_few_images(count: float, limit: float) -> None:
    if count > limit:
        raise ValueError(
            f"the bounds and periods would give a point up to {count:.3g} images, and the limit is "
            f"{limit:g} for this call. Bound only the axes whose bounds the data comes near, use a "
            "narrower bandwidth, or ask for points nearer the data."
        )


def _most_images(targets: Cloud, interval: Interval, near: Cloud, reach: float) -> float:
    """That one target can have along an axis, with itself."""
    axis, low, high, period = interval
    below, above = targets.low[axis] - low, high - targets.high[axis]
    below, above = (above, below) if period else (below, above)
    gaps = near.low[axis] - low, high - near.high[axis]
    spare = _SLACK * reach - below - gaps[0], _SLACK * reach - above - gaps[1]
    return 1 + sum(1 + room // interval.length for room in spare if room >= 0)


def _outwards(
    some: Images, interval: Interval, direction: int, near: Cloud, reach: Floats | float
) -> Iterator[Images]:
    """Through one end of the interval after another, each time farther from the data."""
    axis, period = interval.axis, interval.period
    wall, edge = (interval.low, near.low) if direction < 0 else (interval.high, near.high)
    is_short_of = np.greater_equal if direction < 0 else np.less_equal
    is_beyond = np.less_equal if direction < 0 else np.greater_equal
    while math.isfinite(wall):
        points, rows, mirrored = some
        room = reach[rows] if isinstance(reach, np.ndarray) and rows is not None else reach
        limit = edge[axis] + direction * (_SLACK * room + 8 * math.ulp(wall))
        if period:
            kept = np.flatnonzero(is_short_of(points[:, axis], limit - direction * period))
        else:
            with np.errstate(over="ignore"):
                kept = np.flatnonzero(is_beyond(points[:, axis], wall + (wall - limit)))
        if kept.size == 0:
            return
        moved = take_rows(points, kept)
        values = moved[:, axis]
        if period:
            values += direction * period
        else:
            np.add(wall, np.subtract(wall, values, out=values), out=values)
            mirrored ^= {axis}
        some = Images(moved, kept if rows is None else rows[kept], mirrored)
        yield some
        wall += direction * interval.length
