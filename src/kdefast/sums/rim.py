"""Sums at targets far from every lattice, over only the sources that are in no core."""

from dataclasses import replace

import numpy as np

from kdefast import _core
from kdefast.arrays import Flags, Floats, Indices, probe_rows
from kdefast.sums.choice import Cheapest, without_lattices
from kdefast.sums.distant import are_negligible, leaving_room
from kdefast.sums.metric import Box
from kdefast.sums.problem import Request, Sources

_NEAREST = 5  # In bandwidths. Targets nearer a core than this are not worth trying.
_BATCH = 1 << 24  # Sources that are marked at a time.


class Rim:
    """The stragglers. They are few, so their tree is far cheaper to build than the whole data's."""

    def __init__(self, sources: Sources, cores: list[Box] | None) -> None:
        """Without `cores`, the stragglers are the data's outermost few."""
        self._sources, self._cores = sources, [_inner_box(sources)] if cores is None else cores
        self._found: tuple[Indices, Cheapest | None] | None = None

    def certified(self, request: Request) -> tuple[Floats, Flags]:
        """The (k, m) sums, and where the sources in the cores cannot matter."""
        clearance = self._squared_clearance(request.targets.points)
        sums, good = request.zeros(), clearance > _NEAREST**2
        rows = np.flatnonzero(good)
        if rows.size:
            sums[:, rows] = self.sum(request.subset(rows))
        return sums, good & are_negligible(self._sources, clearance, request, sums)

    def sum(self, request: Request) -> Floats:
        """Over the stragglers, to what the cores leave of the tolerance."""
        rows, sums = self._found = self._found or self._find()
        if sums is None:
            return request.zeros()
        own = None if request.own is None else rows.searchsorted(request.own)
        return sums.sum(replace(leaving_room(request), own=own))

    def _find(self) -> tuple[Indices, Cheapest | None]:
        """The stragglers' rows, and the methods over them if there are any."""
        sources = self._sources
        rows = np.concatenate([self._outside(start) for start in range(0, sources.count, _BATCH)])
        return rows, without_lattices(sources.subset(rows)) if rows.size else None

    def _outside(self, start: int) -> Indices:
        points = self._sources.cloud.points[start : start + _BATCH]
        inside = np.zeros(len(points), np.uint8)
        for origin, low, high in self._cores:
            _core.weight_inside(points, None, self._sources.metric.frame(origin), low, high, inside)
        return start + np.flatnonzero(inside == 0)

    def _squared_clearance(self, points: Floats) -> Floats:
        """A lower bound of each point's squared distance from the cores, in bandwidths."""
        metric, nearest = self._sources.metric, np.full(len(points), np.inf)
        for core in self._cores:
            np.minimum(nearest, metric.squared_clearance(points, core), out=nearest)
        return nearest


def _inner_box(sources: Sources) -> Box:
    """Round all but about 2% of the sources."""
    origin = sources.cloud.centre()
    probe = sources.metric.image(sources.cloud.points[probe_rows(sources.count, 1024)], origin)
    ordered = np.sort(probe.points, axis=0)
    trimmed = len(ordered) // (100 * sources.dims)
    return Box(origin, ordered[trimmed].tolist(), ordered[-1 - trimmed].tolist())
