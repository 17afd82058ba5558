"""Where lattices should go: boxes round the dense parts of the data, found from a probe."""

import math
import operator
from typing import NamedTuple

import numpy as np

from kdefast.arrays import Flags, Floats, probe_rows
from kdefast.sums import costs
from kdefast.sums.metric import Box
from kdefast.sums.problem import Request, Sources
from kdefast.sums.spline import POSITION_SHARE, Spline

_PROBE_SIZE = 2048
_HAIR = 0.01  # In bandwidths. Keeps rounding from losing the targets on a box's faces.
_STENCIL_ROOM = 3  # In bandwidths, added to each side of a lattice.


class Site(NamedTuple):
    """Where one lattice goes, in whitened coordinates."""

    origin: list[float]
    # Per axis: its start, the first and last targets that it serves, and its end.
    sides: list[tuple[float, float, float, float]]
    volume: float


class Layout(NamedTuple):
    cores: list[Box]
    stragglers: int  # About how many sources no lattice serves.
    whole: bool = False  # The one core is the data's bounding box.
    is_small: bool = False  # Too quickly built to be worth cutting down.
    good_for: float = math.inf  # If its search was cut short, the rival seconds that did that.

    def sites(self, sources: Sources, window: Request | None, margin: float) -> list[Site]:
        """Each serves the targets within the margin of a core: all, or those of one request."""
        cloud, metric, sites = sources.cloud, sources.metric, []
        for core in self.cores:
            if served := self._served(sources, core, window, margin):
                near = core if self.whole else metric.box_within(cloud, served.grown(margin))
                sites.append(site_of(served, near, margin))
        return sites

    def _served(
        self, sources: Sources, core: Box, window: Request | None, margin: float
    ) -> Box | None:
        if window is None:
            return core.grown(margin)
        if window.targets is sources.cloud and self.whole:
            return core.grown(_HAIR)
        metric, near = sources.metric, core.grown(margin)
        if window.mesh:
            served = near.overlap(metric.box(window.targets.corners(), core.origin))
        else:
            served = metric.box_within(window.targets, near)
        return served.grown(_HAIR) if all(map(operator.le, served.low, served.high)) else None


def site_of(served: Box, sources: Box, margin: float) -> Site:
    """The lattice takes in every source within the margin of the targets that it serves."""
    sides, volume = [], 1.0
    for axis, first in enumerate(served.low):
        last = served.high[axis]
        start, end = sources.low[axis], sources.high[axis]
        start = first if start > first else max(first - margin, start)
        end = last if end < last else min(last + margin, end)
        sides.append((start, first, last, end))
        volume *= end - start + _STENCIL_ROOM
    return Site(served.origin, sides, volume)


def whole_layout(sources: Sources, request: Request, spline: Spline) -> Layout | None:
    """One lattice over all the data, if it is so small that nothing else is worth looking for."""
    whole = sources.metric.box(sources.cloud, sources.cloud.centre())
    sides = list(map(operator.sub, whole.high, whole.low))
    volume = _volume(sides, 2 * spline.margin, _longest_side(sources, request.lattice_rtol))
    seconds = volume * spline.volume_seconds
    binning = (sources.count + request.count) * costs.stencil(sources.dims, 8)
    if seconds > 2 * costs.LAYOUT + binning or volume * spline.density > spline.most_nodes:
        return None
    return Layout([whole], 0, True, seconds < costs.PATCH + binning / 20)


def find_layout(sources: Sources, request: Request, spline: Spline, rival: float) -> Layout:
    """Trade the nodes of the lattices against the points left out.

    The search takes a small share of the `rival` seconds of another method. If that is slow, the
    data is dense, and points left out are dearer; without a rival, even a few get a lattice.
    """
    probe = sources.cloud.points[probe_rows(sources.count, _PROBE_SIZE)]
    each = sources.count / len(probe)
    straggler = costs.straggler(sources, request)
    if rival == math.inf:
        straggler = max(straggler, 0.02 / sources.count)
    else:
        straggler = min(max(straggler, rival / sources.count), 3 * straggler)
    tries = min(rival, 10 * sources.count * straggler) / costs.LAYOUT / 3
    search = _Search(sources, request, spline, each, straggler, tries)
    cover = search.cover(probe, spline.most_nodes / 2)
    return Layout(
        cover.cores, round(cover.outside * each), good_for=rival if search.tries <= 0 else math.inf
    )


def _longest_side(sources: Sources, rtol: float) -> float:
    """An error e in a position changes a term at r bandwidths by r e, and r is at most 10."""
    return POSITION_SHARE * rtol / (10 * sources.metric.rounding)


def _volume(sides: list[float], margins: float, longest: float) -> float:
    """Infinite if a side is too long."""
    volume = 1.0
    for side in sides:
        volume *= side + margins + _STENCIL_ROOM if side + margins <= longest else math.inf
    return volume


class Cover(NamedTuple):
    cores: list[Box]
    seconds: float  # For the lattices and for the points outside them.
    nodes: float = 0.0
    outside: int = 0  # Points of the probe that no lattice serves.

    def plus(self, other: "Cover") -> "Cover":
        return Cover(*map(operator.add, self, other))


_seconds = operator.attrgetter("seconds")


class _Search:
    """Each point of the probe stands for `each` sources. At most `tries` boxes are looked for."""

    def __init__(
        self,
        sources: Sources,
        request: Request,
        spline: Spline,
        each: float,
        straggler: float,
        tries: float,
    ) -> None:
        self.tries = tries
        self._metric, self._spline = sources.metric, spline
        self._longest = _longest_side(sources, request.lattice_rtol)
        self._volume_seconds = spline.volume_seconds
        if request.mesh:
            self._volume_seconds += request.mesh.density() * spline.point_seconds
        self._dims = dims = sources.dims
        self._left_out = each * straggler
        self._in_rim = self._left_out if request.mesh else costs.tree_building(round(each), dims)
        self._binning = each * 2 * costs.stencil(dims, 8)
        passed = 2 * (sources.count + max(sources.count, request.count))
        self._per_patch = costs.LAYOUT + passed * dims * costs.PASSING_OVER
        self._least = self._lattice([0.0] * dims)[0]

    def cover(self, probe: Floats, nodes: float) -> Cover:
        """The cheapest of no lattice, one for most points, and a cover of each side of a gap."""
        best = self._none(len(probe))
        if best.seconds <= self._least or self.tries <= 0:
            return best
        self.tries -= 1
        origin = np.sort(probe, axis=0)[len(probe) // 2].tolist()
        coordinates = self._metric.image(probe, origin).points.T
        ordered = np.sort(coordinates, axis=1)
        single, unserved = self._best_box(coordinates, ordered, origin, nodes)
        if single.seconds < best.seconds:
            rest, few = probe[unserved], 3 * np.count_nonzero(unserved) < len(probe)
            others = self.cover(rest, nodes - single.nodes) if few else self._none(len(rest))
            best = min(best, single.plus(others), key=_seconds)
        if best.seconds <= 2 * self._least + len(probe) * self._binning:
            return best

        # Cutting between the quartiles keeps the search shallow, whatever the tails.
        middle = ordered[:, len(probe) // 4 : len(probe) - len(probe) // 4]
        wide = middle[:, -1] - middle[:, 0] > 2 * self._spline.margin
        if not wide.any():
            return best
        gaps = np.diff(middle) * wide[:, None]
        axis, place = np.unravel_index(gaps.argmax(), gaps.shape)
        below = coordinates[axis] <= middle[axis, place]
        first = self.cover(probe[below], nodes)
        both = first.plus(self.cover(probe[~below], nodes - first.nodes))
        # A cut must gain clearly: it has costs at the seam that are not counted here.
        return both if 1.2 * both.seconds < best.seconds else best

    def _none(self, count: int) -> Cover:
        return Cover([], count * self._left_out, 0.0, count)

    def _best_box(
        self, coordinates: Floats, ordered: Floats, origin: list[float], nodes: float
    ) -> tuple[Cover, Flags]:
        """One core, priced without the points that it leaves unserved, and those points.

        The candidates trim more and more points from each axis, at the end that shortens it most.
        """
        count, axes = ordered.shape[1], np.arange(self._dims)
        best, best_unserved, least = Cover([], math.inf), np.ones(count, bool), math.inf
        trimmed = 0
        while trimmed < count:
            lows, highs = ordered[:, : trimmed + 1], ordered[:, count - trimmed - 1 :]
            shortest = (highs - lows).argmin(axis=1)
            low, high = lows[axes, shortest], highs[axes, shortest]
            seconds, size = self._lattice(self._sides(ordered, low, high))
            if size <= nodes and seconds < least:
                beyond = np.maximum(low[:, None] - coordinates, coordinates - high[:, None]).max(0)
                unserved = beyond > self._spline.margin
                seconds += np.count_nonzero(beyond > 0) * self._in_rim
                left_out = np.count_nonzero(unserved) * self._left_out
                if seconds + left_out < least:
                    best = Cover([Box(origin, low.tolist(), high.tolist())], seconds, size)
                    best_unserved, least = unserved, seconds + left_out
                if left_out > seconds:
                    break
            trimmed = 2 * trimmed + 1
        return best, best_unserved

    def _sides(self, ordered: Floats, low: Floats, high: Floats) -> list[float]:
        """Of a core's lattice, which takes in two margins but stops soon after the last source."""
        reach, sides = 2 * self._spline.margin, []
        for line, start, end in zip(ordered, low.tolist(), high.tolist(), strict=True):
            first, last = line.searchsorted(start - reach), line.searchsorted(end + reach, "right")
            # The data's tails reach about 1.4 times as far as the probe's.
            seen = line[last - 1] - line[first]
            sides.append(min(1.4 * seen + self._spline.margin / 2, end - start + 2 * reach))
        return sides

    def _lattice(self, sides: list[float]) -> tuple[float, float]:
        """Its seconds and nodes."""
        volume = _volume(sides, 0.0, self._longest)
        return self._per_patch + volume * self._volume_seconds, volume * self._spline.density
