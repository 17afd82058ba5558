"""The binned method: lattices where the data is dense, and pair sums for what is left in doubt."""

import math
from functools import partial

from kdefast.arrays import Floats, Indices
from kdefast.sums import costs
from kdefast.sums.choice import Cheapest
from kdefast.sums.layout import Layout, find_layout, whole_layout
from kdefast.sums.mosaic import Mosaic
from kdefast.sums.problem import Offer, Request, Sources
from kdefast.sums.slopes import to_logs
from kdefast.sums.spline import Spline, cheapest_spline, splines
from kdefast.tasks import tracked

_BATCH = 1 << 20  # Targets summed again at a time, which bounds the memory for their copies.


class Binned:
    """One instance serves one rtol."""

    __slots__ = ("_built", "_fallback", "_layouts", "_sources")

    def __init__(self, sources: Sources, fallback: Cheapest) -> None:
        self._sources, self._fallback = sources, fallback
        self._layouts: dict[int, Layout] = {}  # By the order of the derivatives.
        self._built: dict[tuple[bool, int], Mosaic] = {}  # By pointwise tolerance, and order.

    def offer(self, request: Request, to_beat: float, credit: float) -> Offer | None:
        sources = self._sources
        if mosaic := self._built and self._kept_for(request):
            return self._offer_of(mosaic, request, 0.0)
        choices = splines(sources.dims, request.lattice_rtol, request.is_pointwise, request.order)
        spreading = costs.PATCH + sources.count * choices[0].point_seconds
        least = len(request.atol) * choices[0].fields * spreading
        if least - credit > to_beat:
            return None
        layout = self._layouts.get(request.order) or whole_layout(sources, request, choices[-1])
        if layout and to_beat + credit <= 4 * layout.good_for:
            return self._design(request, layout, choices)

        def after_search(rival: float) -> Offer | None:
            if rival + credit < 2 * least + 6 * costs.LAYOUT:
                return None
            found = self._layouts.get(request.order)
            if not found or rival + credit > 4 * found.good_for:
                found = find_layout(sources, request, choices[-1], rival + credit)
                self._layouts[request.order] = found
            if not found.cores and rival < math.inf:  # Pricing the fallback could build its tree.
                return None
            return self._design(request, found, choices)

        if to_beat == math.inf:
            return after_search(to_beat)
        # It cannot win until a search has given it a price.
        return Offer(
            "binned", math.inf, 0.0, self._fallback.sum, dict, after_search, 3 * costs.LAYOUT
        )

    def _offer_of(self, mosaic: Mosaic, request: Request, building: float) -> Offer:
        sources, spline, served = self._sources, mosaic.spline, float(request.count)
        seconds = mosaic.layout.stragglers * costs.STRAGGLER * request.count / sources.count
        if request.mesh and not mosaic.layout.whole:
            served = min(served, mosaic.volume * request.mesh.density())
            seconds = mosaic.layout.stragglers * costs.straggler(sources, request)
        seconds += len(request.atol) * spline.fields * (building + served * spline.point_seconds)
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
        self._layouts[request.order] = layout
        # A first request pays only for the lattice that it needs; after that, build it all.
        is_repeated = request.is_one_of_many or (pointwise, request.order) in self._built
        window = None if layout.is_small or is_repeated else request
        sites, volume, wanted = [], 0.0, layout.sites(sources, window, choices[0].margin)
        for site in wanted:
            if (volume + site.volume) * choices[-1].density <= choices[-1].most_nodes:
                sites.append(site)
                volume += site.volume

        binned = sources.count - layout.stragglers
        spline = cheapest_spline(choices, volume, binned + request.count)
        building = costs.PATCH + volume * spline.volume_seconds + binned * spline.point_seconds
        if len(sites) > 1:
            building += len(sites) * (binned + request.count) * sources.dims * costs.PASSING_OVER
        mosaic = Mosaic(
            sources, layout, sites, spline, request.lattice_rtol, window, len(sites) == len(wanted)
        )
        return self._offer_of(mosaic, request, building)

    def _sum(self, mosaic: Mosaic, request: Request) -> Floats:
        sums, doubtful = mosaic.certified(request)
        if len(request.atol) == 1 and mosaic not in self._built.values():
            self._built = {**self._built, (request.is_pointwise, request.order): mosaic}
        if request.mesh and doubtful.size == request.count:
            return self._fallback.sum(request)
        if doubtful.size:
            sums[:, doubtful] = 1.0 if request.log else 0.0
        if request.log:
            to_logs(sums, request.order)
        if doubtful.size == 0:
            return sums
        if not request.is_pointwise and (peak := sums.max() * (1 - request.rtol)) > 0:
            request = request.given_peak(peak - request.atol[0])
        for start in tracked(range(0, doubtful.size, _BATCH), "summing"):
            self._sum_again(mosaic, request, doubtful[start : start + _BATCH], sums)
        return sums

    def _sum_again(self, mosaic: Mosaic, request: Request, rows: Indices, sums: Floats) -> None:
        has_small_rim = mosaic.layout.stragglers < self._sources.count / 4
        if request.is_pointwise and has_small_rim:
            sums[:, rows], good = mosaic.rim().certified(request.subset(rows))
            rows = rows[~good]
        if rows.size:
            sums[:, rows] = self._fallback.sum(request.subset(rows))
