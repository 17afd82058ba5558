"""Sums of a class of Gaussians of unlike widths, on lattices, with bounds on their errors."""

import math
from dataclasses import replace

import numpy as np

from kdefast.arrays import Floats, Indices, is_in_box
from kdefast.sums import costs
from kdefast.sums.blur import Blur
from kdefast.sums.direct import Direct
from kdefast.sums.layout import find_layout, site_of, whole_layout
from kdefast.sums.metric import Box
from kdefast.sums.patch import Gathering, Patch
from kdefast.sums.problem import Request, Sources
from kdefast.sums.spline import MOST_NODES, cheapest_spline, splines
from kdefast.sums.tree import Tree

_KEPT = 0.85  # Of the narrowest width, for the Gaussian that the nodes share.


class Blurred:
    """The sums of some sources, which are added to `sums` and not kept, and their error bound."""

    def __init__(
        self, sources: Sources, peak: float, origin: list[float], request: Request
    ) -> None:
        self._sources, self._request, self._peak = sources, request, peak
        self._kept = _kept_width(sources)
        self._metric = sources.metric.times(self._kept)
        self._reach = sources.kernel.reach(request.rtol * 1e-6)
        self._box = sources.metric.box(sources.cloud, origin)
        sharpest = self._kept * math.sqrt(1 - _KEPT**2)
        self._blur = Blur(sources, self._box, self._kept, sharpest, self._reach, request.rtol)
        reached = self._box.grown(self._reach).times(1 / self._kept)
        served = self._metric.box_within(request.targets, reached)
        self._choices = splines(sources.dims, request.rtol, True)
        self._site = None
        if served.low[0] <= served.high[0]:
            margin = self._choices[0].margin
            self._site = site_of(served.grown(0.01), self._blur.box.times(1 / self._kept), margin)
        self._patch: Patch | None = None
        self._mass = 2 * sources.dims * peak * sources.totals[0]
        #: Bounds the excess error at every target.
        self.floor = self._mass * math.exp(-(self._reach**2) / 2)

    def is_affordable(self) -> bool:
        blur = math.prod(self._blur.shape)
        patch = self._site.volume * self._choices[-1].density if self._site else 0
        return max(blur, patch) <= MOST_NODES

    def add_to(self, sums: Floats) -> None:
        if not self._site:
            return
        (cloud, weights), request = self._blur.nodes(), self._request
        weights *= self._peak / self._kept**self._sources.dims
        nodes = Sources(cloud, weights, [float(weights.sum())], self._metric, self._sources.kernel)
        spline = cheapest_spline(self._choices, self._site.volume, nodes.count + request.count)
        self._patch = Patch(nodes, 0, self._site, spline, request.rtol, is_relative=True)
        self._patch.values(request.targets.points, sums, Gathering.ADD)
        self._patch.release()
        self.floor += self._patch.floor

    def local_floor(self, points: Floats) -> Floats:
        clearance = self._sources.metric.squared_clearance(points, self._box)
        cut_off = self._mass * np.exp(-np.maximum(clearance, self._reach**2) / 2)
        return cut_off + np.nan_to_num(self._patch.local_floor(points)) if self._patch else cut_off


def blurred(
    sources: Sources, peak: float, request: Request, sums: Floats
) -> tuple[list[Blurred], Indices]:
    """Adds `peak` times the sums of the sources that lattices repay, and returns the other rows."""
    request, rest = replace(request, peak=None, own=None), np.arange(sources.count)
    spline = splines(sources.dims, request.rtol, True)[-1]
    rival = Direct(sources).offer(request, math.inf, 0.0).seconds
    gathering = request.count * costs.stencil(sources.dims, 8)
    least = costs.blurring(sources.count, sources.dims) + gathering
    if rival > least and (walk := Tree(sources).offer(request, rival, 0.0)):
        rival = min(rival, walk.seconds)
    if rival < least:
        return [], rest

    narrow = replace(sources, metric=sources.metric.times(_kept_width(sources)))
    layout = whole_layout(narrow, request, spline) or find_layout(narrow, request, spline, rival)
    fields = []
    for core in layout.cores:
        inside = slice(None) if layout.whole else _members(narrow, rest, core.grown(spline.margin))
        if (rows := rest[inside]).size == 0:
            continue
        members = sources if rows.size == sources.count else sources.subset(rows)
        field = Blurred(members, peak, core.origin, request)
        if field.is_affordable():
            field.add_to(sums)
            fields.append(field)
            rest = np.delete(rest, inside)
    return fields, rest


def _kept_width(sources: Sources) -> float:
    assert sources.squeezes is not None
    return _KEPT / math.sqrt(sources.squeezes.max())


def _members(sources: Sources, rows: Indices, box: Box) -> Indices:
    inside = is_in_box(sources.cloud.points, sources.metric.frame(box.origin), box.low, box.high)
    return np.flatnonzero(inside[rows])
