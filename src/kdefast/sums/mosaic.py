"""A set of lattices, and the values that they can certify."""

import math
from dataclasses import replace

import numpy as np

from kdefast.arrays import Cloud, Floats, Indices, take_rows
from kdefast.sums.layout import Layout, Site
from kdefast.sums.patch import Gathering, Patch
from kdefast.sums.problem import Request, Sources
from kdefast.sums.rim import Rim
from kdefast.sums.slopes import slope_rows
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
        window: Request | None,
        has_every_site: bool,
    ) -> None:
        """`window` is the request that the sites were cut down to, if they were."""
        self.layout, self.sites, self.spline, self.rtol = layout, sites, spline, rtol
        self._box = (window.targets.low, window.targets.high) if window else None
        # Whether a target that it `serves`, but that is on no lattice, is far from every core.
        self._is_complete = has_every_site and (window is None or window.mesh is not None)
        self._sources = sources
        self._kept: list[Patch] | None = None
        self._rim: Rim | None = None

    @property
    def volume(self) -> float:
        return sum(site.volume for site in self.sites)

    def serves(self, targets: Cloud) -> bool:
        if self._box is None or self._box == (targets.low, targets.high):
            return True
        is_inside = targets.is_within(*self._box)
        return is_inside and self.layout.whole and self._sources.metric.is_diagonal

    def rim(self) -> Rim:
        self._rim = self._rim or Rim(
            self._sources, None if self.layout.whole else self.layout.cores
        )
        return self._rim

    def describe(self) -> dict[str, object]:
        return {
            "lattices": len(self.sites),
            "nodes": round(self.volume * self.spline.density),
            "order": self.spline.order,
            "cells_per_bandwidth": round(self.spline.cells, 2),
            "filter": "fft" if self.spline.prefers_fft else "sliding",
            "stragglers": self.layout.stragglers,
        }

    def certified(self, request: Request) -> tuple[Floats, Indices]:
        """The (k, m) sums, never as logs, and the targets at which they are not to be trusted."""
        sums = np.empty((request.rows, request.count))
        if request.order and self.sites:
            self._slopes(request, sums)
        if len(request.atol) == 1:
            return sums, self._column(request, 0, sums[0])
        doubted = np.zeros(request.count, bool)
        for column, values in enumerate(sums):
            doubted[self._column(request, column, values)] = True
        return sums, np.flatnonzero(doubted)

    def _slopes(self, request: Request, sums: Floats) -> None:
        """They are good wherever the sum is, as the spline's bounds allow for them."""
        rows = slope_rows(self._sources.dims, request.order)
        for row, orders in enumerate(rows[1:], 1):
            if (first := rows.index(orders)) < row:
                sums[row] = sums[first]
            else:
                _gather(self._patches(0), request.targets.points, sums[row], orders)

    def _patches(self, column: int) -> list[Patch]:
        patches = self._kept or [
            Patch(self._sources, column, site, self.spline, self.rtol) for site in self.sites
        ]
        if len(self._sources.totals) == 1:
            self._kept = patches
        return patches

    def _column(self, request: Request, column: int, values: Floats) -> Indices:
        """A value is good if its excess error is within the spare share of the tolerance."""
        points, patches = request.targets.points, self._patches(column)
        if not patches:
            return np.arange(request.count)
        floor = _gather(patches, points, values, None)

        spare, atol, judged = SPARE_SHARE * request.rtol, request.atol[column] / 2, values
        if request.own is not None:
            own = self._sources.weights_at(request.own)
            values -= own
            judged = values - own * (self.spline.envelope().error_at_source / spare)
        if request.beside is not None:
            np.maximum(values, 1e-300 * request.log, out=values)
            judged = judged + request.beside
        elif atol or request.peak is not None:
            np.maximum(values, 0.0, out=values)
        if request.peak is None:
            return _doubtful(patches, points, judged, floor, atol, spare)
        return self._against_peak(request, patches, values, floor)

    def _against_peak(
        self, request: Request, patches: list[Patch], values: Floats, floor: float
    ) -> Indices:
        largest = values.item(values.argmax())
        all_served = not math.isnan(largest)
        largest = largest if all_served else np.fmax.reduce(values)
        peak, spare = max(request.peak or 0.0, largest - floor), SPARE_SHARE * request.rtol
        # The spare share moves from each value to the peak, but for a little to divide by.
        atol = request.atol[0] / 2 + 0.99 * spare * peak
        if floor > atol:
            floor = max(patch.highest_floor() for patch in patches)
        if floor > atol or not (all_served or (self._is_complete and request.mesh)):
            return _doubtful(patches, request.targets.points, values, floor, atol, 0.01 * spare)
        if not all_served:
            np.copyto(values, self._off_the_lattices(request, peak), where=np.isnan(values))
        return _NO_ROWS

    def _off_the_lattices(self, request: Request, peak: float) -> Floats:
        """There the cores add less than any floor, so the stragglers give the sums."""
        if self.layout.whole:
            return np.zeros(1)
        return self.rim().sum(replace(request.with_share(0.5), peak=peak)).ravel()


def _gather(
    patches: list[Patch], points: Floats, values: Floats, orders: tuple[int, ...] | None
) -> float:
    """Returns the highest of their floors."""
    mode, floor = Gathering.WRITE, 0.0
    for patch in patches:
        patch.values(points, values, mode, orders)
        mode, floor = Gathering.REPLACE, max(floor, patch.floor)
    return floor


def _doubtful(
    patches: list[Patch], points: Floats, values: Floats, floor: float, atol: float, rtol: float
) -> Indices:
    """Where a value is NaN, or its excess error may be more than ``atol + rtol * value``."""
    # Most values pass against the bound that holds everywhere, and need no closer look.
    unsure = (~(values >= (floor - atol) / rtol)).nonzero()[0]
    rows = np.flatnonzero(~np.isnan(values[unsure])) if unsure.size else unsure
    if rows.size == 0:
        return unsure
    places, floors = take_rows(points, unsure[rows]), np.full(rows.size, np.nan)
    for patch in patches:
        np.fmax(floors, patch.local_floor(places), out=floors)
    return np.delete(unsure, rows[floors <= atol + rtol * values[unsure[rows]]])
