"""Where a density lives: the bounds and periods of its axes."""

import math
from typing import NamedTuple

import numpy as np

from kdefast.arrays import Cloud, Floats, Indices, is_in_box


class Interval(NamedTuple):
    """The range of an axis that has at least one finite end."""

    axis: int
    low: float
    high: float
    period: float = 0.0  # If it has one, the range is the turn that values are reported in.

    @property
    def length(self) -> float:
        return self.period or self.high - self.low

    def folded(self, values: Floats) -> Floats:
        """Brought into the range by mirroring at its ends, or by whole turns."""
        low, high = self.low, self.high
        if self.period:
            moved = np.fmod(values, self.period)  # This is exact, however many turns it takes off.
            moved -= self.period * np.floor((moved - low) / self.period)
        else:  # From the end that was crossed, as the other may be too far to measure from.
            walls = values.clip(low, high)
            past = np.fmod(values - walls, 2 * self.length)
            moved = walls - np.copysign(np.minimum(abs(past), 2 * self.length - abs(past)), past)
        return np.where((low <= values) & (values <= high), values, moved.clip(low, high))


class Domain(NamedTuple):
    intervals: tuple[Interval, ...]  # At least one, in the order of their axes.
    is_linear: bool = False  # Bounds are met by the local linear kernel, and not by reflection.

    @property
    def walls(self) -> tuple[Interval, ...]:
        return tuple(interval for interval in self.intervals if not interval.period)

    @property
    def circles(self) -> tuple[Interval, ...]:
        return tuple(interval for interval in self.intervals if interval.period)

    def on_axis(self, axis: int) -> Interval | None:
        return next((interval for interval in self.intervals if interval.axis == axis), None)

    def less(self, origin: list[float]) -> "Domain":
        """In coordinates that are measured from an origin."""
        moved = (
            i._replace(low=i.low - origin[i.axis], high=i.high - origin[i.axis])
            for i in self.intervals
        )
        return self._replace(intervals=tuple(moved))

    def of_axes(self, axes: list[int]) -> "Domain | None":
        """For data that has only those axes, in that order."""
        found = ((place, self.on_axis(axis)) for place, axis in enumerate(axes))
        kept = tuple(interval._replace(axis=place) for place, interval in found if interval)
        return Domain(kept, self.is_linear and not all(i.period for i in kept)) if kept else None


def box_of(intervals: tuple[Interval, ...], dims: int) -> tuple[list[float], list[float]]:
    low, high = [-math.inf] * dims, [math.inf] * dims
    for interval in intervals:
        low[interval.axis], high[interval.axis] = interval.low, interval.high
    return low, high


def folded(cloud: Cloud, intervals: tuple[Interval, ...]) -> Cloud:
    """With every point inside the intervals. It is the same object if they all are."""
    strays = [i for i in intervals if cloud.low[i.axis] < i.low or cloud.high[i.axis] > i.high]
    if not strays:
        return cloud
    points = cloud.points.copy(order="F")
    for interval in strays:
        points[:, interval.axis] = interval.folded(points[:, interval.axis])
    return Cloud.of(points)


def inside(cloud: Cloud, domain: Domain | None) -> tuple[Cloud | None, Indices | slice]:
    """The points that are within the bounds, brought into the turns, and their rows."""
    if domain is None:
        return cloud, slice(None)
    cloud, box = folded(cloud, domain.circles), box_of(domain.walls, len(cloud.low))
    if cloud.is_within(*box):
        return cloud, slice(None)
    rows = np.flatnonzero(is_in_box(cloud.points, None, *box))
    return cloud.subset(rows) if rows.size else None, rows


def reached(
    walls: tuple[Interval, ...], cloud: Cloud, reaches: list[float]
) -> tuple[Interval, ...]:
    """Those that have a point within ``reaches[axis]`` of an end."""
    gaps = (min(cloud.low[axis] - low, high - cloud.high[axis]) for axis, low, high, _ in walls)
    return tuple(wall for wall, gap in zip(walls, gaps, strict=True) if gap <= reaches[wall.axis])
