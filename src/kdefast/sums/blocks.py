"""Sums over vast sources a block of rows at a time, for the methods that copy what they sum."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from kdefast.arrays import Cloud, Floats
from kdefast.sums.problem import Request, Sources

BLOCK_VALUES = 1 << 24


def blocks_of(sources: Sources, request: Request) -> list[slice]:
    """Just one, unless the sources are borrowed and a copy of them would be large."""
    # Below four dimensions, a tree's indices outweigh its coordinates. Each block goes through all
    # the targets, so one with fewer rows than those would cost much time and save little memory.
    size = max(BLOCK_VALUES // max(sources.dims, 4), request.count)
    is_plain = request.own is None and not request.log and sources.squeezes is None
    if not (sources.is_borrowed and is_plain and sources.count > 4 * size):
        return [slice(None)]
    return [slice(start, start + size) for start in range(0, sources.count, size)]


def sum_by_blocks(
    sources: Sources,
    blocks: list[slice],
    summed: Callable[[Sources, Request], Floats],
    request: Request,
) -> Floats:
    """The blocks share atol. None may use its own peak, as those add up to more than the sum's."""
    sums = request.zeros()
    for rows in blocks:
        block, asked = _block(sources, rows), request
        if not request.is_pointwise:
            asked = request.given_peak((sums[0].max() - request.atol[0]) / (1 + request.rtol))
        atol = [each * block.count / sources.count for each in asked.atol]
        sums += summed(block, replace(asked, atol=atol, beside=None))
    return sums


def _block(sources: Sources, rows: slice) -> Sources:
    points = sources.cloud.points[rows]
    weights = None if sources.weights is None else sources.weights[rows]
    totals = [float(len(points))] if weights is None else np.sum(weights, axis=0).tolist()
    return Sources(Cloud.of(points), weights, totals, sources.metric, sources.kernel)
