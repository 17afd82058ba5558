"""The tree method: only the sources that matter at each target."""

from dataclasses import replace

import numpy as np

from kdefast import _core
from kdefast.arrays import Floats, Indices, probe_rows
from kdefast.kernels import KERNELS
from kdefast.sums import costs
from kdefast.sums.problem import Offer, Request, Sources

_LEAF_SIZE = 40  # On average.


class Tree:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._tree: _core.Tree | None = None

    def offer(self, request: Request, to_beat: float, credit: float) -> Offer | None:
        if to_beat < costs.TREE_CALL:
            return None
        sources, targets = self._sources, request.count
        building = 0.0 if self._tree else costs.tree_building(sources.count, sources.dims)
        seconds = costs.TREE_CALL + building + costs.tree_walk(targets, sources.dims)
        if request.targets is not sources.cloud:
            seconds += costs.tree_building(targets, sources.dims)
        if seconds - min(building, credit) > to_beat:
            return None
        visited = self._sources_visited(request)
        seconds += (
            1.2 * targets * visited * costs.pair(sources.dims, len(sources.totals), request.rtol)
        )
        return Offer("tree", seconds, building, self.sum, lambda: {"sources_per_target": visited})

    def _sources_visited(self, request: Request) -> int:
        """An estimate, from the share of a few pairs that are within the kernel's reach."""
        sources = self._sources
        count = self._tree.size if self._tree else sources.count
        around_leaf = _LEAF_SIZE * 2.0 ** min(sources.dims, 40)
        if count <= around_leaf or (self._tree and request.count < 16):
            return int(min(count, around_leaf))
        reach = sources.kernel.reach(request.rtol / 10)
        ball = sources.metric.widened(reach)
        some = sources.cloud.points[probe_rows(sources.count, 509)]
        at = request.targets.points[probe_rows(request.count, 61)]
        near = _core.direct_sum(
            _core.Summation(KERNELS["uniform"].code, ball, 0.1, [0.0], False), some, None, at, None
        )
        return int(min(count, around_leaf + 1.3 * count * near.mean() / len(some)))

    def sum(self, request: Request) -> Floats:
        sources = self._sources
        if self._tree is None:
            self._tree = _core.Tree(sources.cloud.points, sources.weights, sources.metric.core)
        if request.peak is not None:
            pilot = replace(request.subset(probe_rows(request.count, 128)), rtol=0.1, peak=None)
            peak = (self.sum(pilot).max() - request.atol[0]) / 1.1
            request = request.given_peak(peak)
        tree = targets = self._tree
        if request.targets is not sources.cloud:
            targets = _core.Tree(request.targets.points, None, sources.metric.core)

        skip = None
        if request.own is not None:
            skip = np.empty(targets.size, np.intp)
            skip[targets.slots] = tree.slots[request.own]
        sums = tree.sum(request.summation(sources), targets, skip).take(targets.slots, axis=1)
        if request.own is None or tree.size == sources.count:
            return sums
        mates = self._weight_of_mates(tree, request.own)
        with np.errstate(divide="ignore"):
            return np.logaddexp(sums, np.log(mates)) if request.log else sums + mates

    def _weight_of_mates(self, tree: _core.Tree, rows: Indices) -> Floats:
        """The weight of the other sources that share each row's slot."""
        slots, totals = tree.slots, tree.weights()[0]
        weights = np.broadcast_to(self._sources.weights_at(slice(None)), slots.shape)
        # Subtracting a weight that is most of its slot's would cancel.
        minor = weights <= totals[slots] / 2
        minor_totals = np.bincount(slots[minor], weights[minor], tree.size)
        own = slots[rows]
        return np.where(minor[rows], totals[own] - weights[rows], minor_totals[own])
