"""A set of lattices, and the values that they can certify."""

from collections.abc import Iterator

import numpy as np

from kdefast.arrays import Cloud, Floats, Indices
from kdefast.sums.metric import Box
from kdefast.sums.patch import Patch, Site
from kdefast.sums.problem import Request, Sources
from kdefast.sums.spline import SPARE_SHARE, Spline

_NO_ROWS = np.empty(0, np.intp)


def site_around(core: Box, data: Box, window: Box | None, margin: float) -> Site | None:
    """Serve the targets within the margin of a core, and span the sources within that of them."""
    served_low, served_high, spanned_low, spanned_high = [], [], [], []
    for axis, start in enumerate(core.low):
        low, high = start - margin, core.high[axis] + margin
        if window is not None:
            low, high = max(low, window.low[axis] - 0.01), min(high, window.high[axis] + 0.01)
        if low > high:
            return None
        served_low.append(low)
        served_high.append(high)
        spanned_low.append(min(low, max(low - margin, data.low[axis])))
        spanned_high.append(max(high, min(high + margin, data.high[axis])))
    origin = core.origin
    return Site(Box(origin, served_low, served_high), Box(origin, spanned_low, spanned_high))


class Mosaic:
    """Lattices at some sites. They are built on first use, and kept if there is one column."""

    def __init__(
        self, sources: Sources, sites: list[Site], spline: Spline, rtol: float, window: Cloud | None
    ) -> None:
        self.sites, self.spline, self.rtol = sites, spline, rtol
        self.window = window and (window.low, window.high)  # Of the targets it was cut down to.
        self._sources = sources
        self._kept: list[Patch] | None = None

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

    def _patches(self, column: int) -> Iterator[Patch] | list[Patch]:
        sources = self._sources
        patches = (Patch(sources, column, site, self.spline, self.rtol) for site in self.sites)
        if len(sources.totals) > 1:
            return patches
        if self._kept is None:
            self._kept = list(patches)
        return self._kept

    def _column(self, request: Request, column: int) -> tuple[Floats, Indices]:
        """Each target is answered by the first lattice that serves it."""
        points, doubtful = request.targets.points, []
        values, waiting = None, _NO_ROWS
        for patch in self._patches(column):
            if values is None:
                values = patch.values(points)
                waiting, rejected = self._judge(patch, values, None, request, column)
            else:
                more = patch.values(points)[waiting]
                served = np.flatnonzero(more == more)
                rows, found = waiting[served], more[served]
                rejected = rows[self._judge(patch, found, rows, request, column)[1]]
                values[rows], waiting = found, np.delete(waiting, served)
            doubtful.append(rejected)
        if values is None:
            return np.zeros(request.count), np.arange(request.count)
        return values, np.concatenate([waiting, *doubtful])

    def _judge(
        self, patch: Patch, values: Floats, rows: Indices | None, request: Request, column: int
    ) -> tuple[Indices, Indices]:
        """Which of the values at some targets are absent, and which may be outside the tolerance.

        A value is good if the excess error is within the spare share of the tolerance. Takes each
        target's own weight off its value, if it is to be left out, and raises negative ones to 0.
        """
        spare, atol = SPARE_SHARE * self.rtol, request.atol[column] / 2
        judged = values
        if request.own is not None:
            own = self._sources.weights_at(request.own if rows is None else request.own[rows])
            values -= own
            at_source = 1.1 * self._sources.dims * self.spline.envelope.error_at_source + 1e-14
            judged = values - own * (at_source / spare)
        if atol or request.peak is not None:
            np.maximum(values, 0.0, out=values)
        if request.peak is not None and values.size:
            atol += spare * max(request.peak, np.fmax.reduce(values) - patch.floor)
            spare = 0.0
        # Most values pass against the bound that holds everywhere, and need no closer look.
        least = (patch.floor - atol) / spare if spare else 0.0 if patch.floor <= atol else np.inf
        unsure = (~(judged >= least)).nonzero()[0]
        if unsure.size == 0:
            return _NO_ROWS, _NO_ROWS
        is_absent = np.isnan(values[unsure])
        absent, unsure = unsure[is_absent], unsure[~is_absent]
        if unsure.size:
            floor = patch.local_floor(
                request.targets.points[unsure if rows is None else rows[unsure]]
            )
            unsure = unsure[~(floor <= atol + spare * judged[unsure])]
        return absent, unsure
