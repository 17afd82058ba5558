"""The binned method: lattices where the data is dense, and pair sums for what they cannot certify."""

import math
from functools import cached_property, partial

import numpy as np

from kdefast.arrays import Cloud, Floats, Indices
from kdefast.kernels import GAUSSIAN
from kdefast.sums import costs
from kdefast.sums.choice import Cheapest
from kdefast.sums.layout import Layout, Limits, find_layout
from kdefast.sums.metric import Box
from kdefast.sums.mosaic import Mosaic, site_around
from kdefast.sums.patch import Site
from kdefast.sums.problem import Offer, Request, Sources
from kdefast.sums.rim import Rim
from kdefast.sums.spline import POSITION_SHARE, Spline, splines

_MOST_NODES = 45e6


def objection(sources: Sources) -> str | None:
    """Why the method cannot serve these sources, if it cannot."""
    if sources.kernel is not GAUSSIAN:
        return f"it needs the Gaussian kernel, not {sources.kernel.name}"
    if sources.dims > 3:
        return f"its lattice has at most 3 dimensions, and the data has {sources.dims}"
    return None


class Binned:
    """One instance serves one rtol. With `insist`, it bins even where the tree would be quicker."""

    def __init__(self, sources: Sources, fallback: Cheapest, insist: bool = False) -> None:
        self._sources, self._fallback, self._insist = sources, fallback, insist
        self._layout: Layout | None = None
        self._built: dict[bool, Mosaic] = {}  # By whether the tolerance is pointwise.

    def offer(self, request: Request, to_beat: float, credit: float) -> Offer | None:
        sources, pointwise = self._sources, request.peak is None
        columns = len(sources.totals)
        mosaic = self._kept_for(request)
        if mosaic is not None:
            building = 0.0
        else:
            least = costs.PATCH + costs.stencils(sources.count, sources.dims, 4)
            if columns * least - credit > to_beat:
                return None
            # A first request pays only for the lattice that it needs; after that, build it all.
            window = None if pointwise in self._built else request.targets
            mosaic, building = self._design(request, window)
        assert self._layout is not None
        gathering = costs.stencils(request.count, sources.dims, mosaic.spline.order)
        seconds = columns * (building + gathering)
        if stragglers := self._layout.stragglers:
            seconds += costs.STRAGGLER * stragglers * min(1.0, request.count / sources.count)
        if not mosaic.sites:
            seconds += self._fallback.choose(request).seconds
        run = partial(self._sum, mosaic)
        return Offer("binned", seconds, building, run, partial(self._describe, mosaic))

    def _kept_for(self, request: Request) -> Mosaic | None:
        for pointwise in (True,) if request.peak is None else (False, True):
            mosaic = self._built.get(pointwise)
            if mosaic and self._serves(mosaic, request.targets):
                return mosaic
        return None

    def _serves(self, mosaic: Mosaic, targets: Cloud) -> bool:
        return mosaic.window is None or mosaic.window == (targets.low, targets.high)

    def _design(self, request: Request, window: Cloud | None) -> tuple[Mosaic, float]:
        """The lattices with the cheapest order of spline, and the seconds to build them."""
        sources, dims = self._sources, self._sources.dims
        choices = splines(dims, request.rtol, request.peak is None)
        if self._layout is None:
            self._layout = self._find_layout(request, choices)
        sites = self._sites(self._layout, window, choices[0].margin)
        volume = sum(map(Site.volume, sites))
        points = sources.count - self._layout.stragglers + request.count

        def seconds(spline: Spline) -> float:
            nodes = volume * spline.cells**dims
            if nodes > _MOST_NODES and spline is not choices[-1]:
                return math.inf
            return costs.lattice(nodes, dims, spline.tap_count) + costs.stencils(
                points, dims, spline.order
            )

        spline = min(choices, key=seconds)
        building = seconds(spline) - costs.stencils(request.count, dims, spline.order) + costs.PATCH
        if len(sites) > 1:
            building += len(sites) * costs.passing_over(points, dims)
        return Mosaic(sources, sites, spline, request.rtol, window), building

    def _find_layout(self, request: Request, choices: tuple[Spline, ...]) -> Layout:
        sources, dims = self._sources, self._sources.dims
        spline = choices[-2] if len(choices) > 1 and request.rtol > 1e-8 else choices[-1]
        # An error e in a position changes a term at r bandwidths by r e, and r is at most 10.
        limits = Limits(_MOST_NODES, POSITION_SHARE * request.rtol / (10 * sources.metric.rounding))
        whole = self._whole
        sides = [b - a + 2 * spline.margin + 3 for a, b in zip(whole.low, whole.high, strict=True)]
        if max(sides) <= limits.length:
            nodes = math.prod(sides) * spline.cells**dims
            binning = costs.stencils(sources.count + request.count, dims, spline.order)
            seconds = costs.lattice(nodes, dims, spline.tap_count)
            if nodes <= limits.nodes and seconds <= costs.LAYOUT + binning:
                return Layout([whole], 0)
        straggler = costs.STRAGGLER
        if self._insist:
            straggler = max(straggler, 0.05 / sources.count)
        return find_layout(sources, spline, limits, straggler)

    @cached_property
    def _whole(self) -> Box:
        cloud = self._sources.cloud
        centre = [low / 2 + high / 2 for low, high in zip(cloud.low, cloud.high, strict=True)]
        return self._sources.metric.box(cloud, centre)

    def _sites(self, layout: Layout, window: Cloud | None, margin: float) -> list[Site]:
        cloud, metric, sites = self._sources.cloud, self._sources.metric, []
        for core in layout.cores:
            data = core if core is self._whole else metric.box(cloud, core.origin)
            wanted = data if window is cloud else window and metric.box(window, core.origin)
            if site := site_around(core, data, wanted, margin):
                sites.append(site)
        return sites

    def _describe(self, mosaic: Mosaic) -> dict[str, object]:
        assert self._layout is not None
        spline = mosaic.spline
        return {
            "lattices": len(mosaic.sites),
            "nodes": round(sum(map(Site.volume, mosaic.sites)) * spline.cells**self._sources.dims),
            "order": spline.order,
            "cells_per_bandwidth": round(spline.cells, 2),
            "stragglers": self._layout.stragglers,
        }

    def _sum(self, mosaic: Mosaic, request: Request) -> Floats:
        sums, doubtful = mosaic.certified(request)
        if len(sums) == 1 and mosaic not in self._built.values():
            self._built = self._built | {request.peak is None: mosaic}
        if doubtful.size == 0:
            return np.log(sums, out=sums) if request.log else sums
        sums[:, doubtful] = 1.0 if request.log else 0.0
        if request.log:
            np.log(sums, out=sums)
        elif request.peak is not None and (peak := sums.max() * (1 - request.rtol)) > 0:
            request = request.given_peak(peak - request.atol[0])
        self._sum_again(request, doubtful, sums)
        return sums

    def _sum_again(self, request: Request, rows: Indices, sums: Floats) -> None:
        if request.peak is None and self._rim is not None:
            sums[:, rows], good = self._rim.certified(request.subset(rows))
            rows = rows[~good]
        if rows.size:
            sums[:, rows] = self._fallback.sum(request.subset(rows))

    @cached_property
    def _rim(self) -> Rim | None:
        assert self._layout is not None
        return Rim(self._sources, self._layout.cores) if self._layout.cores else None
