"""Leaving out Gaussian sources that are known to be far from the targets."""

import math

import numpy as np

from kdefast.arrays import Flags, Floats
from kdefast.sums.problem import Request, Sources
from kdefast.sums.slopes import STEEPEST

_SHARE = 0.1  # Of the tolerance, for those sources.


def leaving_room(request: Request) -> Request:
    """What to ask of the other sources."""
    return request.with_share(1 - 2 * _SHARE)


def are_negligible(
    sources: Sources, squared_clearance: Floats | float, request: Request, sums: Floats
) -> Flags:
    """For each target: whether all the weight, at that distance, would fit its share of the error
    that the other sources' `sums` allow."""
    good, atols = np.ones(request.count, bool), request.effective_atol(sources)
    with np.errstate(divide="ignore"):
        for values, atol, total in zip(sums, atols, sources.totals, strict=False):
            most = np.log(total * STEEPEST**request.order / _SHARE) - squared_clearance / 2
            if request.log:
                good &= values >= most - math.log(request.rtol)
            else:
                good &= values >= (np.exp(most) - atol) / request.rtol
    return good
