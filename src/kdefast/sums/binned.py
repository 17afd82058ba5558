"""The binned method: lattices where the data is dense, and pair sums for what is left in doubt."""

import math
from functools import partial

import numpy as np

from kdefast.arrays import Cloud, Floats, Indices
from kdefast.sums import costs
from kdefast.sums.choice import Cheapest
from kdefast.sums.layout import MOST_NODES, Layout, find_layout, whole_layout
from kdefast.sums.mosaic import Mosaic
from kdefast.sums.problem import Offer, Request, Sources
from kdefast.sums.slopes import to_logs
from kdefast.sums.spline import Spline, splines

_BATCH = 1 << 20  # Targets summed again at a time, which bounds the memory for their copies.


class Binned:
    """One instance serves one rtol."""

    __slots__ = ("_built", "_fallback", "_layout", "_sources")

    def __init__(self, sources: Sources, fallback: Cheapest) -> None:
        self._sources, self._fallback = sources, fallback
        self._layout: Layout | None = None
        self._built: dict[tuple[bool, int], Mosaic] = {}  # By pointwise tolerance, and order.

    def offer(self, request: Request, to_beat: float, credit: float) -> Offer | None:
        sources = self._sources
        if mosaic := self._built and self._kept_for(request):
            return self._offer_of(mosaic, request, 0.0)
        choices = splines(sources.dims, request.rtol, request.is_pointwise, request.order)
        least = _fields(request) * (costs.PATCH + sources.count * choices[0].point_seconds)
        if least - credit > to_beat:
            return None
        self._layout = self._layout or whole_layout(sources, request, choices[-1])
        if self._layout and to_beat + credit <= 4 * self._layout.good_for:
            return self._design(request, self._layout, choices)

        def after_search(rival: float) -> Offer | None:
            if rival + credit < 2 * least + 6 * costs.LAYOUT:
                return None
            if not self._layout or rival + credit > 4 * self._layout.good_for:
                self._layout = find_layout(sources, request, choices[-1], rival + credit)
            return self._design(request, self._layout, choices)

        if to_beat == math.inf:
            return after_search(to_beat)
        # It cannot win until a search has given it a price.
        return Offer(
            "binned", math.inf, 0.0, self._fallback.sum, dict, after_search, 3 * costs.LAYOUT
        )

    def _offer_of(self, mosaic: Mosaic, request: Request, building: float) -> Offer:
        seconds = _fields(request) * (building + request.count * mosaic.spline.point_seconds)
        if stragglers := mosaic.layout.stragglers:
            seconds += costs.STRAGGLER * stragglers * request.count / self._sources.count
        if not mosaic.sites:
            seconds += self._fallback.choose(request).seconds
        return Offer("binned", seconds, building, partial(self._sum, mosaic), mosaic.describe)

    def _kept_for(self, request: Request) -> Mosaic | None:
        for pointwise in (True,) if request.is_pointwise else (False, True):
            mosaic = self._built.get((pointwise, request.order))
            if mosaic and mosaic.serves(request.targets):
                return mosaic
        return None

    def _design(self, request: Request, layout: Layout, choices: tuple[Spline, ...]) -> Offer:
        """To build the lattices, with the cheapest order of spline."""
        sources, pointwise = self._sources, request.is_pointwise
        # A first request pays only for the lattice that it needs; after that, build it all.
        window: Cloud | None = None
        if not (layout.is_small or (pointwise, request.order) in self._built):
            window = request.targets
        sites, volume, room = [], 0.0, MOST_NODES / (_fields(request) if request.order else 1)
        for site in layout.sites(sources, window, choices[0].margin):
            if (volume + site.volume) * choices[-1].density <= room:
                sites.append(site)
                volume += site.volume

        binned = sources.count - layout.stragglers
        spline, least = choices[-1], np.inf
        for choice in choices:
            nodes, per_point = volume * choice.density, choice.point_seconds
            if sources.dims < 3 and nodes > costs.CACHED_NODES:
                per_point += costs.UNCACHED_STENCIL
            seconds = volume * choice.volume_seconds + (binned + request.count) * per_point
            if seconds < least and nodes <= room:
                spline, least = choice, seconds
        building = costs.PATCH + volume * spline.volume_seconds + binned * spline.point_seconds
        if len(sites) > 1:
            building += len(sites) * (binned + request.count) * sources.dims * costs.PASSING_OVER
        mosaic = Mosaic(sources, layout, sites, spline, request.rtol, window)
        return self._offer_of(mosaic, request, building)

    def _sum(self, mosaic: Mosaic, request: Request) -> Floats:
        sums, doubtful = mosaic.certified(request)
        if len(request.atol) == 1 and mosaic not in self._built.values():
            self._built = self._built | {(request.is_pointwise, request.order): mosaic}
        if doubtful.size:
            sums[:, doubtful] = 1.0 if request.log else 0.0
        if request.log:
            to_logs(sums, request.order)
        if doubtful.size == 0:
            return sums
        if not request.is_pointwise and (peak := sums.max() * (1 - request.rtol)) > 0:
            request = request.given_peak(peak - request.atol[0])
        for start in range(0, doubtful.size, _BATCH):
            self._sum_again(mosaic, request, doubtful[start : start + _BATCH], sums)
        return sums

    def _sum_again(self, mosaic: Mosaic, request: Request, rows: Indices, sums: Floats) -> None:
        has_small_rim = mosaic.layout.stragglers < self._sources.count / 4
        if request.is_pointwise and has_small_rim:
            sums[:, rows], good = mosaic.rim().certified(request.subset(rows))
            rows = rows[~good]
        if rows.size:
            sums[:, rows] = self._fallback.sum(request.subset(rows))


def _fields(request: Request) -> int:
    """That a lattice has to make: one for each column, and for each distinct derivative."""
    return len(request.atol) * math.comb(len(request.targets.low) + request.order, request.order)
