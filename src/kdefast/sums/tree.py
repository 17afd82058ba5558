"""The tree methods: distant nodes are dropped, and series stand for whole nodes where they can.

With the Gaussian's Taylor series this is the Fast Gauss Transform, ``fgt``. Without them, or with
the finite series of the other kernels, it is ``tree``.
"""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from kdefast import _core
from kdefast.arrays import Floats, Indices, probe_rows
from kdefast.kernels import GAUSSIAN
from kdefast.sums import costs
from kdefast.sums.blocks import blocks_of, sum_by_blocks
from kdefast.sums.problem import ROUNDING_RTOL, Offer, Request, Run, Sources
from kdefast.sums.slopes import STEEPEST
from kdefast.sums.survey import Survey, Work, farthest, guess_work, survey

_MOST_TERMS = 8000  # Of a series.
_FARTHEST = 100  # In bandwidths. Past this, only a thin edge of the data matters to a target.
_FEW_TARGETS = _core.BLOCK_SIZE


class _Series(NamedTuple):
    """A walk, with what its series were sized for."""

    walk: _core.Walk
    most_terms: int
    farthest: float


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
        self._series: _Series | None = None
        self._survey: Survey | None = None
        self._asked = 0  # Targets so far.

    def offer(self, request: Request, to_beat: float, credit: float) -> Offer | None:
        surveying = 0.0 if self._tree else costs.PLANNING * max(1, self._sources.dims / 6)
        # Callers pass on shares of their tolerance, which this allows for.
        if request.rtol < ROUNDING_RTOL / 8 and to_beat < math.inf:
            return None
        if to_beat < max(surveying, costs.PLANNING / 4):
            return None
        if self._preparing(request, 0.0, credit)[1] + costs.TREE_CALL > to_beat:
            return None
        if self._survey is None or request.count >= _FEW_TARGETS:
            self._survey = survey(self._sources, request)
        found = self._survey
        uses = max(1.0, (self._asked + request.count) * found.share)
        # Making series, on several levels, must cost well under the pairs that they replace.
        most_terms = min(int(0.4 * uses), _MOST_TERMS) if self._has_series(request) else 0
        building, preparing = self._preparing(request, found.crowding, credit)

        work = guess_work(self._sources, request, found, most_terms)
        walking = self._offer_of(request, work, uses, partial(self._sum, most_terms))
        seconds = walking.seconds + preparing + min(building, credit)
        if len(blocks := blocks_of(self._sources, request)) > 1:
            summed = partial(self._sum_block, most_terms)
            run = partial(sum_by_blocks, self._sources, blocks, summed)
            return walking._replace(seconds=seconds, run=run)

        def after_rehearsal(rival: float) -> Offer | None:
            if not _repays_rehearsal(found, seconds, preparing, rival):
                return None
            job = self._prepare(request, most_terms)
            counted = job.walk.rehearse(*job[1:])
            offer = self._offer_of(request, counted, uses, partial(self._finish, job))
            return offer._replace(describe=partial(_describe, counted, request.count))

        refine = after_rehearsal if request.count >= _FEW_TARGETS else None
        return walking._replace(
            seconds=seconds, building=building, refine=refine, refining=2 * preparing
        )

    def _offer_of(self, request: Request, work: Work, uses: float, run: Run) -> Offer:
        is_fgt = self._sources.kernel is GAUSSIAN and work["terms"] > 0
        name = self._name or ("fgt" if is_fgt else "tree")
        seconds = costs.walk(self._sources, request, work, uses)
        return Offer(name, seconds, 0.0, run)

    def _preparing(self, request: Request, crowding: float, credit: float) -> tuple[float, float]:
        """The seconds to build the sources' tree, and to build both trees less the credit."""
        sources = self._sources
        building = sorting = 0.0
        if not self._tree:
            building = costs.tree_building(sources.count, sources.dims, crowding)
        if request.targets is not sources.cloud:
            sorting = costs.tree_building(request.count, sources.dims, crowding)
        return building, max(building - credit, 0.0) + sorting

    def _has_series(self, request: Request) -> bool:
        sources, kernel = self._sources, self._sources.kernel
        if request.order or request.squeezes is not None or sources.squeezes is not None:
            return False
        return kernel.table is None and not (self._name == "tree" and kernel is GAUSSIAN)

    def _sum(self, most_terms: int, request: Request) -> Floats:
        return self._finish(self._prepare(request, most_terms), request)

    def _sum_block(self, most_terms: int, block: Sources, request: Request) -> Floats:
        return Tree(block, self._name)._sum(most_terms, request)

    def _prepare(self, request: Request, most_terms: int) -> _Job:
        sources = self._sources
        if self._tree is None:
            self._tree = _core.Tree(
                sources.cloud.points, sources.weights, sources.metric.core, sources.squeezes
            )
        tree = targets = self._tree
        walk = self._walk_for(tree, request, most_terms)
        if not request.is_pointwise:
            pilot = replace(request.subset(probe_rows(request.count, 128)), rtol=0.1, peak=None)
            request = request.given_peak((self._sum(0, pilot).max() - request.atol[0]) / 1.1)
        if request.targets is not sources.cloud or sources.squeezes is not request.squeezes:
            # Targets at one place may have unlike kernels to leave out.
            merges = request.own is None or sources.squeezes is None
            targets = _core.Tree(
                request.targets.points, None, sources.metric.core, request.squeezes, merges
            )
        if request.order:  # Nodes are dropped by their share of the sum alone.
            request = request.with_share(STEEPEST**-request.order)
        skip = None
        if request.own is not None:
            skip = np.empty(targets.size, np.intp)
            skip[targets.slots] = tree.slots[request.own]
        return _Job(walk, request.summation(sources), targets, skip)

    def _walk_for(self, tree: _core.Tree, request: Request, most_terms: int) -> _core.Walk:
        """The kept walk, unless this request calls for much longer series than it has."""
        if not self._has_series(request):
            return _core.Walk(tree, request.rtol, 0.0, 0)
        kept, reach = self._series, min(farthest(self._sources, request), _FARTHEST)
        if (
            kept is None
            or most_terms > 3 * kept.most_terms
            or (most_terms and reach > 2 * kept.farthest)
        ):
            if kept:
                most_terms, reach = max(most_terms, kept.most_terms), max(reach, kept.farthest)
            walk = _core.Walk(tree, request.rtol, reach, most_terms)
            kept = self._series = _Series(walk, most_terms, reach)
        return kept.walk

    def _finish(self, job: _Job, request: Request) -> Floats:
        self._asked += request.count
        sums = job.walk.sum(*job[1:]).take(job.targets.slots, axis=1)
        if request.own is None or job.walk.sources.size == self._sources.count:
            return sums
        mates = _weight_of_mates(self._sources, job.walk.sources, request.own)
        with np.errstate(divide="ignore"):
            return np.logaddexp(sums, np.log(mates)) if request.log else sums + mates


def _repays_rehearsal(found: Survey, guess: float, preparing: float, rival: float) -> bool:
    """A rehearsal needs the trees, which are wasted if the rival wins after all."""
    if rival == math.inf:
        return True
    if not found.is_trusted:
        return found.can_gain and rival > 3 * (preparing + costs.PLANNING)
    return guess < 2 * rival and rival > 8 * (preparing + costs.PLANNING)


def _weight_of_mates(sources: Sources, tree: _core.Tree, rows: Indices) -> Floats:
    """The weight of the other sources that share each row's slot."""
    slots, totals = tree.slots, tree.weights()[0]
    weights = np.broadcast_to(sources.weights_at(slice(None)), slots.shape)
    # Subtracting a weight that is most of its slot's would cancel.
    minor = weights <= totals[slots] / 2
    minor_totals = np.bincount(slots[minor], weights[minor], tree.size)
    own = slots[rows]
    return np.where(minor[rows], totals[own] - weights[rows], minor_totals[own])


def _describe(work: Work, targets: int) -> dict[str, object]:
    return {f"{key}_per_target": round(work[key] / targets) for key in ("pairs", "terms")}
