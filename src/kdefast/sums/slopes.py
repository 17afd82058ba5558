"""The rows of derivatives that go under a sum: d of the gradient, then d * d of the Hessian."""

import itertools
from functools import cache

import numpy as np

from kdefast.arrays import Floats

STEEPEST = 40.0  # The most that a derivative adds to a term that has not underflowed.


@cache
def slope_rows(dims: int, order: int) -> list[tuple[int, ...]]:
    """For the sum and each row under it, how often it is differentiated along each axis."""
    choices = (itertools.product(range(dims), repeat=degree) for degree in range(order + 1))
    return [tuple(map(axes.count, range(dims))) for axes in itertools.chain(*choices)]


def mapped(slopes: Floats, matrix: Floats) -> Floats:
    """The same rows in other coordinates, in which the gradient is `matrix` times this one."""
    dims = len(matrix)
    gradient = np.einsum("ab,bm->am", matrix, slopes[:dims])
    if len(slopes) == dims:
        return np.asarray(gradient)
    half = np.einsum("ab,bcm->acm", matrix, slopes[dims:].reshape(dims, dims, -1))
    return np.concatenate([gradient, np.einsum("dc,acm->adm", matrix, half).reshape(dims**2, -1)])


def to_logs(sums: Floats, order: int) -> Floats:
    """In place, into the form that a request for logs is answered in."""
    if order:
        sums[1:] /= sums[0]
    np.log(values := sums[:1] if order else sums, out=values)
    return sums
