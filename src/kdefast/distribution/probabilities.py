"""The probability of boxes, with the estimate's bounds and periods."""

import itertools
import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from kdefast.arrays import Floats
from kdefast.bounded.images import require_few_images
from kdefast.distribution.boxes import mass_in_box
from kdefast.domain import Interval, box_of
from kdefast.estimate import Estimate

_MOST_BOXES = 5000


def within_turns(
    lows: Floats, highs: Floats, circles: tuple[Interval, ...]
) -> Iterator[tuple[Floats, Floats]]:
    """(m, d) boxes, as sums of boxes that do not cross a seam. An arc runs up from its low end."""
    if not circles:
        yield lows, highs
        return
    axis, start, end, period = circle = circles[0]
    firsts = np.where(np.isinf(lows[:, axis]), start, lows[:, axis])  # An open end is the seam.
    lengths = np.where(np.isinf(highs[:, axis]), end, highs[:, axis]) - firsts
    has_open_end = np.isinf(lows[:, axis]) != np.isinf(highs[:, axis])
    wraps = (lengths < 0) | (has_open_end & (lengths > period))
    lengths = np.where(wraps, lengths % period, lengths)
    is_whole = lengths >= period
    firsts = np.where(is_whole, start, circle.folded(firsts))
    lasts = np.where(is_whole, end, firsts + lengths)
    before_seam = firsts, np.minimum(lasts, end)
    after_seam = start, np.maximum(lasts - period, start)
    for first, last in (before_seam, after_seam):
        lows, highs = lows.copy(), highs.copy()
        lows[:, axis], highs[:, axis] = first, last
        yield from within_turns(lows, highs, circles[1:])


def box_probability(estimate: Estimate, low: Floats, high: Floats) -> float:
    """Of one box that crosses no seam."""
    sample, domain, linear = estimate.sample, estimate.sample.domain, estimate.linear
    points, metric, kernel = sample.cloud.points, estimate.metric, estimate.kernel
    mass_in = partial(mass_in_box, points, sample.weights, estimate.factors, metric, kernel)
    box = np.clip([low, high], *box_of(domain.intervals if domain else (), len(low)))
    if (box[0] == box[1]).any():
        return 0.0
    mass = mass_in(box[0], box[1], estimate.rtol)
    if intervals := domain and (domain.circles if linear else domain.intervals):
        radius = estimate.kernel.reach(max(estimate.rtol * mass / sample.total, 1e-14) / 50)
        ranges = [[(start, end)] for start, end in box.T.tolist()]
        for interval in intervals:
            ranges[interval.axis] = _unfolded(estimate, interval, radius, *ranges[interval.axis][0])
        require_few_images(math.prod(map(len, ranges)), _MOST_BOXES)
        boxes = (np.array(ends).T for ends in itertools.product(*ranges))
        mass = math.fsum(
            mass if (each == box).all() else mass_in(each[0], each[1], estimate.rtol)
            for each in boxes
        )
    if linear:
        mass = (mass + linear.gain(box)) * linear.scale
    return min(max(mass / sample.total, 0.0), 1.0)


def _unfolded(
    estimate: Estimate, interval: Interval, radius: float, low: float, high: float
) -> list[tuple[float, float]]:
    """The ranges that fold onto one, out to a radius from the data."""
    axis, start, end, period = interval
    if (low, high) == (start, end):
        return [(-math.inf, math.inf)]
    wall = start if math.isfinite(start) else end
    ranges = [(low, high)] + [(wall + (wall - high), wall + (wall - low))] * (not period)
    reach = radius * estimate.metric.scales[axis]
    first, last = estimate.sample.cloud.low[axis] - reach, estimate.sample.cloud.high[axis] + reach
    if math.isfinite(repeat := period or 2 * interval.length):
        turns = range(math.floor((first - end) / repeat), math.ceil((last - start) / repeat) + 2)
        require_few_images(turns.stop - turns.start, _MOST_BOXES)
        ranges = [(a + turn * repeat, b + turn * repeat) for turn in turns for a, b in ranges]
    return [(a, b) for a, b in ranges if (a, b) == (low, high) or (a < last and b > first)]
