"""The tree methods: distant nodes are dropped, and series stand for whole nodes where they can.

With the Gaussian's Taylor series this is the Fast Gauss Transform, ``fgt``. Without them, or with
the finite series of the other kernels, it is ``tree``.
"""

import math
from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from kdefast import _core
from kdefast.arrays import Floats, Indices, probe_rows
from kdefast.kernels import GAUSSIAN, KERNELS
from kdefast.sums import costs
from kdefast.sums.problem import Offer, Request, Sources

_LEAF_SIZE = 40  # On average.
_MOST_TERMS = 8000  # Of a series.
_FEW_TARGETS = 64
# Predicting by rehearsal needs the tree, so the best other offer must be this many times its cost.
_REHEARSAL_NEEDS = 2.5


class _Job(NamedTuple):
    """A request, laid out for the core."""

    walk: _core.Walk
    summation: _core.Summation
    targets: _core.Tree
    skip: Indices | None


class Tree:
    """`name` is "tree", "fgt", or None for whichever of them a request turns out to be."""

    def __init__(self, sources: Sources, name: str | None = None) -> None:
        self._sources, self._name = sources, name
        self._tree: _core.Tree | None = None
        self._walk: tuple[_core.Walk, int] | None = None  # With the most terms of its series.
        self._share: float | None = None
        self._asked = 0  # Targets so far.

    def offer(self, request: Request, to_beat: float, credit: float) -> Offer | None:
        if to_beat < costs.TREE_CALL:
            return None
        sources, targets = self._sources, request.count
        building = 0.0 if self._tree else costs.tree_building(sources.count, sources.dims)
        sorting = (
            0.0 if request.targets is sources.cloud else costs.tree_building(targets, sources.dims)
        )
        preparing = max(building - credit, 0.0) + sorting + costs.TREE_CALL
        if preparing + targets * costs.WALK_TARGET > to_beat:
            return None

        share = self._share_in_reach(request)
        uses = max(1.0, (self._asked + targets) * share)
        most_terms = self._most_terms(uses)
        if (
            targets >= _FEW_TARGETS
            and _REHEARSAL_NEEDS * (preparing + costs.LAYOUT) < to_beat < math.inf
        ):
            job = self._prepare(request, most_terms)
            work, building, sorting = job.walk.rehearse(*job[1:]), 0.0, 0.0
            run = partial(self._finish, job)
        else:
            work, run = self._guess_work(request, share, most_terms), partial(self._sum, most_terms)
        seconds = building + sorting + costs.walk(sources, request, work, uses)
        name = self._name or ("fgt" if sources.kernel is GAUSSIAN and work["terms"] else "tree")
        return Offer(name, seconds, building, run, partial(_describe, work, targets))

    def _share_in_reach(self, request: Request) -> float:
        """Of all pairs, those near enough to matter, estimated from a few."""
        if request.count < _FEW_TARGETS and self._share is not None:
            return self._share
        sources = self._sources
        ball = sources.metric.widened(sources.kernel.reach(request.rtol / 10))
        counting = _core.Summation(KERNELS["uniform"].code, ball, 0.1, [0.0], False)
        some = sources.cloud.points[probe_rows(sources.count, 509)]
        targets = request.targets if request.count >= _FEW_TARGETS else sources.cloud
        at = targets.points[probe_rows(len(targets.points), 61)]
        near = float(_core.direct_sum(counting, some, None, at, None).mean())
        self._share = min(1.0, near / len(some) + _LEAF_SIZE / sources.count)
        return self._share

    def _most_terms(self, uses: float) -> int:
        """So that making a series costs about a third of the pairs that it would replace."""
        if self._name == "tree" and self._sources.kernel is GAUSSIAN:
            return 0
        return min(int(1.5 * uses), _MOST_TERMS)

    def _guess_work(self, request: Request, share: float, most_terms: int) -> dict[str, float]:
        count, dims = self._tree.size if self._tree else self._sources.count, self._sources.dims
        near = min(count, 1.3 * count * share + _LEAF_SIZE * 2.0 ** min(dims, 40))
        # Where there are series, only about the surface of the kernel's reach is left to pairs.
        summed = near
        if most_terms >= 8**dims and (dims == 1 or not self._sources.kernel.has_cusp):
            summed *= min(1.0, 4 * dims * (_LEAF_SIZE / near) ** (1 / dims))
        tiles = summed / (2 * _LEAF_SIZE)
        per_target = {
            "visits": 4 * tiles + 2 * math.log2(count),
            "loads": summed / min(request.count, 8),
            "tiles": tiles,
            "pairs": summed,
            "terms": summed * (summed < near),
        }
        return defaultdict(float, {key: value * request.count for key, value in per_target.items()})

    def _sum(self, most_terms: int, request: Request) -> Floats:
        return self._finish(self._prepare(request, most_terms), request)

    def _prepare(self, request: Request, most_terms: int) -> _Job:
        sources = self._sources
        if self._tree is None:
            self._tree = _core.Tree(sources.cloud.points, sources.weights, sources.metric.core)
        tree = targets = self._tree
        if self._walk is None or most_terms > 3 * self._walk[1]:
            self._walk = _core.Walk(tree, request.rtol, most_terms), most_terms
        if not request.is_pointwise:
            pilot = replace(request.subset(probe_rows(request.count, 128)), rtol=0.1, peak=None)
            request = request.given_peak((self._sum(0, pilot).max() - request.atol[0]) / 1.1)
        if request.targets is not sources.cloud:
            targets = _core.Tree(request.targets.points, None, sources.metric.core)
        skip = None
        if request.own is not None:
            skip = np.empty(targets.size, np.intp)
            skip[targets.slots] = tree.slots[request.own]
        return _Job(self._walk[0], request.summation(sources), targets, skip)

    def _finish(self, job: _Job, request: Request) -> Floats:
        self._asked += request.count
        sums = job.walk.sum(*job[1:]).take(job.targets.slots, axis=1)
        if request.own is None or job.walk.sources.size == self._sources.count:
            return sums
        mates = _weight_of_mates(self._sources, job.walk.sources, request.own)
        with np.errstate(divide="ignore"):
            return np.logaddexp(sums, np.log(mates)) if request.log else sums + mates


def _weight_of_mates(sources: Sources, tree: _core.Tree, rows: Indices) -> Floats:
    """The weight of the other sources that share each row's slot."""
    slots, totals = tree.slots, tree.weights()[0]
    weights = np.broadcast_to(sources.weights_at(slice(None)), slots.shape)
    # Subtracting a weight that is most of its slot's would cancel.
    minor = weights <= totals[slots] / 2
    minor_totals = np.bincount(slots[minor], weights[minor], tree.size)
    own = slots[rows]
    return np.where(minor[rows], totals[own] - weights[rows], minor_totals[own])


def _describe(work: dict[str, float], targets: int) -> dict[str, object]:
    return {f"{key}_per_target": round(work[key] / targets) for key in ("pairs", "terms")}
