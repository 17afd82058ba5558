"""Where lattices should go: boxes round the dense parts of the data, found from a probe."""

import math
from typing import NamedTuple

import numpy as np

from kdefast.arrays import Floats, probe_rows
from kdefast.sums import costs
from kdefast.sums.metric import Box
from kdefast.sums.problem import Sources
from kdefast.sums.spline import Spline

_PROBE_SIZE = 2048


class Limits(NamedTuple):
    nodes: float  # In all the lattices together.
    length: float  # Of a lattice's side, in bandwidths.


class Cover(NamedTuple):
    cores: list[Box]
    seconds: float  # For the lattices and for the points outside them.
    nodes: float = 0.0
    outside: int = 0  # Points of the probe.


class Layout(NamedTuple):
    cores: list[Box]
    stragglers: int  # About how many sources are in no core.


def find_layout(sources: Sources, spline: Spline, limits: Limits, straggler: float) -> Layout:
    """Trade the nodes of the lattices against the `straggler` seconds of each point left out."""
    probe = sources.cloud.points[probe_rows(sources.count, _PROBE_SIZE)]
    each = sources.count / len(probe)
    cover = _Search(sources, spline, limits, each, straggler).cover(probe, limits.nodes)
    return Layout(cover.cores, round(cover.outside * each))


class _Search:
    def __init__(
        self, sources: Sources, spline: Spline, limits: Limits, each: float, straggler: float
    ) -> None:
        self._metric, self._spline, self._limits = sources.metric, spline, limits
        self._dims = dims = sources.dims
        self._left_out = each * straggler
        self._binning = each * 2 * costs.stencils(1, dims, spline.order)
        self._per_patch = 3 * costs.PATCH + 2 * costs.passing_over(sources.count, dims)
        self._least = self._lattice([0.0] * dims)[0]

    def cover(self, probe: Floats, nodes: float) -> Cover:
        """The cheapest of no lattice, one lattice, and a cover of each side of the widest gap."""
        best = Cover([], len(probe) * self._left_out, outside=len(probe))
        if best.seconds <= self._least:
            return best
        origin = np.sort(probe, axis=0)[len(probe) // 2].tolist()
        coordinates = self._metric.whiten(probe, origin)
        ordered = np.sort(coordinates, axis=1)
        best = min(best, *self._single_boxes(ordered, origin, nodes), key=lambda c: c.seconds)
        if best.seconds <= 2 * (self._least + costs.LAYOUT) + len(probe) * self._binning:
            return best

        # Cutting between the quartiles keeps the search shallow, whatever the tails.
        middle = ordered[:, len(probe) // 4 : len(probe) - len(probe) // 4]
        if middle.shape[1] < 2 or not (gaps := np.diff(middle)).any():
            return best
        axis, place = np.unravel_index(gaps.argmax(), gaps.shape)
        if middle[axis, -1] - middle[axis, 0] < 2 * self._spline.margin:
            return best
        below = coordinates[axis] <= middle[axis, place]
        first = self.cover(probe[below], nodes)
        second = self.cover(probe[~below], nodes - first.nodes)
        both = Cover(*(a + b for a, b in zip(first, second, strict=True)))  # type: ignore[operator]
        return both if 1.2 * both.seconds < best.seconds else best

    def _single_boxes(self, ordered: Floats, origin: list[float], nodes: float) -> list[Cover]:
        """For more and more points trimmed from each axis, the shortest box that holds the rest."""
        count, axes = ordered.shape[1], np.arange(self._dims)
        covers, trimmed = [Cover([], math.inf)], 0
        while trimmed * self._dims < count:
            lows, highs = ordered[:, : trimmed + 1], ordered[:, count - trimmed - 1 :]
            shortest = (highs - lows).argmin(axis=1)
            low, high = lows[axes, shortest], highs[axes, shortest]
            seconds, size = self._lattice((high - low).tolist())
            outside = trimmed * self._dims
            if size <= nodes:
                box = Box(origin, low.tolist(), high.tolist())
                covers.append(Cover([box], seconds + outside * self._left_out, size, outside))
            if seconds < 2 * outside * self._left_out + self._left_out:
                break
            trimmed = 2 * trimmed + 1
        return covers

    def _lattice(self, sides: list[float]) -> tuple[float, float]:
        """The seconds and nodes for a core, which has two margins on each side."""
        spline = self._spline
        sides = [side + 4 * spline.margin + 3 for side in sides]
        if max(sides) > self._limits.length:
            return math.inf, math.inf
        nodes = math.prod(side * spline.cells for side in sides)
        return self._per_patch + costs.lattice(nodes, self._dims, spline.tap_count), nodes
