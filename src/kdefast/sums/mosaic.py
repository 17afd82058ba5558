"""A set of lattices, and the values that they can certify."""

import numpy as np

from kdefast.arrays import Cloud, Floats, Indices
from kdefast.sums.layout import Layout, Site
from kdefast.sums.patch import Patch
from kdefast.sums.problem import Request, Sources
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
        self._window = window and (window.low, window.high)
        self._sources = sources
        self._kept: list[Patch] | None = None

    def serves(self, targets: Cloud) -> bool:
        if self._window is None or self._window == (targets.low, targets.high):
            return True
        low, high = self._window
        is_inside = all(map(float.__le__, low + targets.high, targets.low + high))
        return is_inside and self.layout.whole and self._sources.metric.is_diagonal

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
            at_source = 1.1 * self._sources.dims * self.spline.envelope.error_at_source + 1e-14
            judged = values - own * (at_source / spare)
        if atol or request.peak is not None:
            np.maximum(values, 0.0, out=values)
        if request.peak is not None:
            largest = values.item(values.argmax())  # NaN if any target is not served.
            peak = largest if largest == largest else np.fmax.reduce(values)
            atol += 0.99 * spare * max(request.peak, peak - floor)
            spare *= 0.01
            if largest == largest and floor <= atol:
                return values, _NO_ROWS

        # Most values pass against the bound that holds everywhere, and need no closer look.
        unsure = (~(judged >= (floor - atol) / spare)).nonzero()[0]
        if unsure.size == 0:
            return values, unsure
        rows = np.flatnonzero(~np.isnan(values[unsure]))
        if rows.size:
            served, floors = unsure[rows], np.full(rows.size, np.nan)
            places = points[served]
            for patch in patches:
                np.fmax(floors, patch.local_floor(places), out=floors)
            unsure = np.delete(unsure, rows[floors <= atol + spare * judged[served]])
        return values, unsure
