"""A quick look at the data, and a guess from it at what walking a tree would take."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from kdefast import _core
from kdefast.arrays import Cloud, Floats, probe_rows
from kdefast.kernels import KERNELS
from kdefast.sums.problem import Request, Sources

Work = Mapping[str, float]  # The counts in csrc/summation.hpp.

_LEAF_SIZE = 40  # On average.
_MANY_DIMS = 10  # Past this, series are of little use, and boxes part only points far apart.


class Survey(NamedTuple):
    share: float  # Of all pairs, those near enough to matter.
    tied: float  # And those that coincide.
    crowding: float  # The halvings that cut the data's box down to its bulk.
    can_gain: bool  # Whether a tree could beat the direct sum at all.
    is_trusted: bool  # Whether a guess is likely to be within a factor of three.


def survey(sources: Sources, request: Request) -> Survey:
    """From a few thousand pairs. A few targets are taken to be like the sources."""
    dims, cloud = sources.dims, sources.cloud
    reach = sources.kernel.reach(request.rtol / 10) * (
        math.sqrt(dims / 4) if dims > _MANY_DIMS else 1
    )
    targets = (request.targets if request.count >= 32 else cloud).points
    some = cloud.points[probe_rows(sources.count, 256)]
    at = targets[probe_rows(len(targets), 48)]

    def shares_within(radius: float, at: Floats) -> Floats:
        counts = KERNELS["uniform"].sums(sources.metric.widened(radius), some, None, at)
        return counts.ravel() / len(some)

    shares = shares_within(reach, at)
    share = float(shares.sum()) / len(at)
    if sources.kernel.decays and 2 * np.count_nonzero(shares) < len(at):
        # Far targets still need the data's near side.
        share = max(share, float(shares_within(reach, some[::8]).mean()) - 1 / len(some))
    share = min(1.0, share + 1 / sources.count)
    tied = 0.0
    if sources.count > 4 * _core.BLOCK_SIZE:
        tied = float(shares_within(1e-9, at).sum()) / len(at)

    crowding = 0.0
    few = Cloud.of(some[::16])
    for axis, scale in enumerate(sources.metric.scales):
        bulk = 3 * (few.high[axis] - few.low[axis]) + scale
        crowding += math.log2(max(1.0, (cloud.high[axis] - cloud.low[axis]) / bulk))
    can_gain = dims <= _MANY_DIMS or share < 0.7 or farthest(sources, request) < 4
    return Survey(share, tied, crowding, can_gain, dims <= 3)


def farthest(sources: Sources, request: Request) -> float:
    """About the largest distance from a source to a target, in bandwidths."""
    ours, theirs, widths = sources.cloud, request.targets, sources.metric.section_widths()
    sides = zip(ours.low, ours.high, theirs.low, theirs.high, widths, strict=True)
    return math.hypot(
        *[max(high - start, end - low) / width for low, high, start, end, width in sides]
    )


def guess_work(sources: Sources, request: Request, found: Survey, most_terms: int) -> Work:
    count, dims, targets = float(sources.count), sources.dims, float(request.count)
    if found.tied > 0.001:  # More than the few pairs of a sample with itself.
        # The commonest points dominate the share of ties, so there are more than its inverse.
        distinct = 10 / found.tied
        count, targets = (
            min(n, distinct) if n * found.tied > _core.BLOCK_SIZE else n for n in (count, targets)
        )
    near = min(count, 1.3 * count * found.share + _LEAF_SIZE * 1.8 ** min(dims, 40))
    # Where there are series, only about the surface of the kernel's reach is left to pairs.
    summed = near
    affords_order_8 = most_terms >= 8**dims
    if affords_order_8 and (dims == 1 or not sources.kernel.has_cusp):
        summed *= min(1.0, 4 * dims * (_LEAF_SIZE / near) ** (1 / dims))
    tiles = summed / (2 * _LEAF_SIZE)
    return {
        "visits": targets * (2 * tiles + 2 * math.log2(count)),
        "loads": targets * summed / min(1 + targets * near / count, 16),
        "tiles": targets * tiles,
        "pairs": targets * summed,
        "fits": 0.0,
        "terms": targets * summed * (summed < near),  # About as many again.
        "coefficients": 0.0,
    }
