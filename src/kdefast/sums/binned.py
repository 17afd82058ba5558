"""The binned method: lattices where the data is dense, and pair sums for what is left in doubt."""

from functools import partial

import numpy as np

from kdefast.arrays import Cloud, Floats, Indices
from kdefast.sums import costs
from kdefast.sums.choice import Cheapest
from kdefast.sums.layout import MOST_NODES, Layout, find_layout
from kdefast.sums.mosaic import Mosaic
from kdefast.sums.problem import Offer, Request, Sources
from kdefast.sums.rim import Rim
from kdefast.sums.spline import splines


class Binned:
    """One instance serves one rtol. With `insist`, it bins even where the tree would be quicker."""

    __slots__ = ("_built", "_fallback", "_insist", "_layout", "_rim", "_sources")

    def __init__(self, sources: Sources, fallback: Cheapest, insist: bool = False) -> None:
        self._sources, self._fallback, self._insist = sources, fallback, insist
        self._layout: Layout | None = None
        self._rim: Rim | None = None
        self._built: dict[bool, Mosaic] = {}  # By whether the tolerance is pointwise.

    def offer(self, request: Request, to_beat: float, credit: float) -> Offer | None:
        sources, columns = self._sources, len(request.atol)
        mosaic, building = self._built and self._kept_for(request), 0.0
        if not mosaic:
            least = costs.PATCH + sources.count * costs.STENCIL[sources.dims][4]
            if columns * least - credit > to_beat:
                return None
            mosaic, building = self._design(request)
        seconds = columns * (building + request.count * mosaic.spline.point_seconds)
        if stragglers := mosaic.layout.stragglers:
            seconds += costs.STRAGGLER * stragglers * min(1.0, request.count / sources.count)
        if not mosaic.sites:
            seconds += self._fallback.choose(request).seconds
        return Offer("binned", seconds, building, partial(self._sum, mosaic), mosaic.describe)

    def _kept_for(self, request: Request) -> Mosaic | None:
        for pointwise in (True,) if request.is_pointwise else (False, True):
            mosaic = self._built.get(pointwise)
            if mosaic and mosaic.serves(request.targets):
                return mosaic
        return None

    def _design(self, request: Request) -> tuple[Mosaic, float]:
        """The lattices with the cheapest order of spline, and the seconds to build them."""
        sources, pointwise = self._sources, request.is_pointwise
        choices = splines(sources.dims, request.rtol, pointwise)
        if self._layout is None:
            self._layout = find_layout(sources, request, choices[-1], self._insist)
        layout = self._layout
        # A first request pays only for the lattice that it needs; after that, build it all.
        window: Cloud | None = None
        if not (layout.is_small or pointwise in self._built):
            window = request.targets
        sites, volume = [], 0.0
        for site in layout.sites(sources, window, choices[0].margin):
            if (volume + site.volume) * choices[-1].density <= MOST_NODES:
                sites.append(site)
                volume += site.volume

        binned = sources.count - layout.stragglers
        spline, least = choices[-1], np.inf
        for choice in choices:
            seconds = (
                volume * choice.volume_seconds + (binned + request.count) * choice.point_seconds
            )
            if seconds < least and volume * choice.density <= MOST_NODES:
                spline, least = choice, seconds
        building = costs.PATCH + volume * spline.volume_seconds + binned * spline.point_seconds
        if len(sites) > 1:
            building += len(sites) * (binned + request.count) * sources.dims * costs.PASSING_OVER
        return Mosaic(sources, layout, sites, spline, request.rtol, window), building

    def _sum(self, mosaic: Mosaic, request: Request) -> Floats:
        sums, doubtful = mosaic.certified(request)
        if len(sums) == 1 and mosaic not in self._built.values():
            self._built = self._built | {request.is_pointwise: mosaic}
        if doubtful.size == 0:
            return np.log(sums, out=sums) if request.log else sums
        sums[:, doubtful] = 1.0 if request.log else 0.0
        if request.log:
            np.log(sums, out=sums)
        elif not request.is_pointwise and (peak := sums.max() * (1 - request.rtol)) > 0:
            request = request.given_peak(peak - request.atol[0])
        self._sum_again(mosaic.layout, request, doubtful, sums)
        return sums

    def _sum_again(self, layout: Layout, request: Request, rows: Indices, sums: Floats) -> None:
        if request.is_pointwise and layout.cores:
            self._rim = self._rim or Rim(self._sources, layout.cores)
            sums[:, rows], good = self._rim.certified(request.subset(rows))
            rows = rows[~good]
        if rows.size:
            sums[:, rows] = self._fallback.sum(request.subset(rows))
