"""A set of lattices, and the values that they can certify."""

import math

import numpy as np

from kdefast.arrays import Cloud, Floats, Indices
from kdefast.sums.layout import Layout, Site
from kdefast.sums.patch import Patch
from kdefast.sums.problem import Request, Sources
from kdefast.sums.rim import Rim
from kdefast.sums.spline import SPARE_SHARE, Spline

_NO_ROWS = np.empty(0, np.intp)


class Mosaic:
    """Lattices at some sites. They are built on first use, and kept if there is one column."""

    def __init__(
        self,
        sources: Sources,
        layout: Layout,
        sites: list[Site],
        spline: Spline,
        rtol: float,
        window: Cloud | None,
    ) -> None:
        """`window` holds the targets that the sites were cut down to, if they were."""
        self.layout, self.sites, self.spline, self.rtol = layout, sites, spline, rtol
        self._window = window and window._replace(points=np.empty(0))  # Only its box is kept.
        self._sources = sources
        self._kept: list[Patch] | None = None
        self._rim: Rim | None = None

    def serves(self, targets: Cloud) -> bool:
        window = self._window
        if window is None or (window.low, window.high) == (targets.low, targets.high):
            return True
        is_inside = targets.is_within(window.low, window.high)
        return is_inside and self.layout.whole and self._sources.metric.is_diagonal

    def rim(self) -> Rim:
        self._rim = self._rim or Rim(self._sources, self.layout.cores)
        return self._rim

    def describe(self) -> dict[str, object]:
        return {
            "lattices": len(self.sites),
            "nodes": round(sum(site.volume for site in self.sites) * self.spline.density),
            "order": self.spline.order,
            "cells_per_bandwidth": round(self.spline.cells, 2),
            "filter": "fft" if self.spline.prefers_fft else "sliding",
            "stragglers": self.layout.stragglers,
        }

    def certified(self, request: Request) -> tuple[Floats, Indices]:
        """The (k, m) sums, never as logs, and the targets at which they are not to be trusted."""
        if len(request.atol) == 1:
            values, doubtful = self._column(request, 0)
            return values[None], doubtful
        sums, doubted = np.empty((len(request.atol), request.count)), np.zeros(request.count, bool)
        for column in range(len(sums)):
            sums[column], doubtful = self._column(request, column)
            doubted[doubtful] = True
        return sums, np.flatnonzero(doubted)

    def _patches(self, column: int) -> list[Patch]:
        patches = self._kept or [
            Patch(self._sources, column, site, self.spline, self.rtol) for site in self.sites
        ]
        if len(self._sources.totals) == 1:
            self._kept = patches
        return patches

    def _column(self, request: Request, column: int) -> tuple[Floats, Indices]:
        """A value is good if its excess error is within the spare share of the tolerance."""
        points, patches = request.targets.points, self._patches(column)
        values, floor = None, 0.0
        for patch in patches:
            values, floor = patch.values(points, values), max(floor, patch.floor)
        if values is None:
            return np.zeros(request.count), np.arange(request.count)

        spare, atol, judged = SPARE_SHARE * self.rtol, request.atol[column] / 2, values
        if request.own is not None:
            own = self._sources.weights_at(request.own)
            values -= own
            judged = values - own * (self.spline.envelope().error_at_source / spare)
        if atol or request.peak is not None:
            np.maximum(values, 0.0, out=values)
        if request.peak is not None:
            largest = values.item(values.argmax())
            all_served = not math.isnan(largest)
            largest = largest if all_served else np.fmax.reduce(values)
            # The spare share moves from each value to the peak, but for a little to divide by.
            atol += 0.99 * spare * max(request.peak, largest - floor)
            spare *= 0.01
            if all_served and floor <= atol:
                return values, _NO_ROWS
        return values, _doubtful(patches, points, judged, floor, atol, spare)


def _doubtful(
    patches: list[Patch], points: Floats, values: Floats, floor: float, atol: float, rtol: float
) -> Indices:
    """Where a value is NaN, or its excess error may be more than ``atol + rtol * value``."""
    # Most values pass against the bound that holds everywhere, and need no closer look.
    unsure = (~(values >= (floor - atol) / rtol)).nonzero()[0]
    rows = np.flatnonzero(~np.isnan(values[unsure])) if unsure.size else unsure
    if rows.size == 0:
        return unsure
    places, floors = points[unsure[rows]], np.full(rows.size, np.nan)
    for patch in patches:
        np.fmax(floors, patch.local_floor(places), out=floors)
    return np.delete(unsure, rows[floors <= atol + rtol * values[unsure[rows]]])
