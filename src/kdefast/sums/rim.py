"""Sums at targets far from every lattice, over only the sources that are in no core."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from kdefast import _core
from kdefast.arrays import Flags, Floats, Indices
from kdefast.sums.choice import Cheapest, pair_by_pair
from kdefast.sums.metric import Box
from kdefast.sums.problem import Request, Sources

_CORE_SHARE = 0.1  # Of the tolerance, for the sources that are passed over.


class Rim:
    """The stragglers. They are few, so their tree is far cheaper to build than the whole data's."""

    def __init__(self, sources: Sources, cores: list[Box]) -> None:
        self._sources, self._cores = sources, cores

    @cached_property
    def _rows(self) -> Indices:
        points, metric = self._sources.cloud.points, self._sources.metric
        inside = np.zeros(len(points), np.uint8)
        for origin, low, high in self._cores:
            _core.weight_inside(points, None, metric.frame(origin), low, high, inside)
        return np.flatnonzero(inside == 0)

    @cached_property
    def _sums(self) -> Cheapest:
        return pair_by_pair(self._sources.subset(self._rows))

    def certified(self, request: Request) -> tuple[Floats, Flags]:
        """The (k, m) sums, and where the sources in the cores cannot matter."""
        clearance = self._squared_clearance(request.targets.points)
        sums, good = request.zeros(), clearance > 25
        rows = np.flatnonzero(good)
        if rows.size and self._rows.size:
            part = request.subset(rows)
            kept = 1 - 2 * _CORE_SHARE
            own = None if part.own is None else self._rows.searchsorted(part.own)
            sums[:, rows] = self._sums.sum(
                replace(part, rtol=kept * part.rtol, atol=[kept * a for a in part.atol], own=own)
            )
        with np.errstate(divide="ignore"):
            for values, atol, total in zip(sums, request.atol, self._sources.totals, strict=True):
                if request.log:
                    allowed = values + math.log(request.rtol)
                else:
                    negligible = 1e-290 * request.rtol * total / self._sources.count
                    allowed = np.log(max(atol, negligible) + request.rtol * values)
                good &= np.log(total / _CORE_SHARE) - clearance / 2 <= allowed
        return sums, good

    def _squared_clearance(self, points: Floats) -> Floats:
        """A lower bound of each point's squared distance from the cores, in bandwidths."""
        metric, nearest = self._sources.metric, np.full(len(points), np.inf)
        for origin, low, high in self._cores:
            gaps = metric.whiten(points, origin)
            for gap, start, end in zip(gaps, low, high, strict=True):
                gap -= gap.clip(start, end)
            np.minimum(nearest, np.einsum("ij,ij->j", gaps, gaps), out=nearest)
        nearest *= 1 - 1e-6  # For rounding.
        return nearest
