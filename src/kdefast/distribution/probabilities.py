"""The probability of boxes, with the estimate's bounds and periods."""

import itertools
import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from kdefast.arrays import Floats
from kdefast.distribution.boxes import mass_in_box
from kdefast.domain import Interval, box_of
from kdefast.estimate import Estimate


def within_turns(
    lows: Floats, highs: Floats, circles: tuple[Interval, ...]
) -> Iterator[tuple[Floats, Floats]]:
    """(m, d) boxes, as sums of boxes that do not cross a seam. An arc runs up from its low end."""
    if not circles:
        yield lows, highs
        return
    axis, start, end, period = circle = circles[0]
    with np.errstate(invalid="ignore"):
        lengths = highs[:, axis] - lows[:, axis]
        lengths = np.where(lengths < 0, lengths % period, lengths)
        is_whole = ~(lengths < period)
        firsts = np.where(is_whole, start, circle.folded(lows[:, axis]))
    lasts = np.where(is_whole, end, firsts + lengths)
    for first, last in (
        (firsts, np.minimum(lasts, end)),
        (start, np.maximum(lasts - period, start)),
    ):
        lows, highs = lows.copy(), highs.copy()
        lows[:, axis], highs[:, axis] = first, last
        yield from within_turns(lows, highs, circles[1:])


def box_probability(estimate: Estimate, low: Floats, high: Floats) -> float:
    """Of one box that crosses no seam."""
    sample, domain, linear = estimate.sample, estimate.sample.domain, estimate.linear
    ranges = [[ends] for ends in zip(low.tolist(), high.tolist(), strict=True)]
    if domain:
        low, high = np.clip([low, high], *box_of(domain.intervals, len(low)))
        if (low == high).any():
            return 0.0
        ranges = [[ends] for ends in zip(low.tolist(), high.tolist(), strict=True)]
        for interval in domain.circles if linear else domain.intervals:
            ranges[interval.axis] = _unfolded(estimate, interval, *ranges[interval.axis][0])
    summed = partial(
        mass_in_box,
        sample.cloud.points,
        sample.weights,
        estimate.factors,
        estimate.metric,
        estimate.kernel,
    )
    boxes = (np.array(box).T for box in itertools.product(*ranges))
    mass = math.fsum(summed(box[0], box[1], estimate.rtol) for box in boxes)
    if linear:
        mass = (mass + linear.gain((low, high))) * linear.scale
    return min(max(mass / sample.total, 0.0), 1.0)


def _unfolded(
    estimate: Estimate, interval: Interval, low: float, high: float
) -> list[tuple[float, float]]:
    """The ranges that fold onto one, as far as the kernels have any mass to speak of."""
    axis, start, end, period = interval
    if (low, high) == (start, end):
        return [(-math.inf, math.inf)]
    wall = start if math.isfinite(start) else end
    ranges = [(low, high)] + [(wall + (wall - high), wall + (wall - low))] * (not period)
    reach = estimate.kernel.reach(1e-17) * estimate.metric.scales[axis]
    first, last = estimate.sample.cloud.low[axis] - reach, estimate.sample.cloud.high[axis] + reach
    if math.isfinite(repeat := period or 2 * interval.length):
        turns = range(math.floor((first - end) / repeat), math.ceil((last - start) / repeat) + 2)
        ranges = [(a + turn * repeat, b + turn * repeat) for turn in turns for a, b in ranges]
    return [(a, b) for a, b in ranges if (a, b) == (low, high) or (a < last and b > first)]
