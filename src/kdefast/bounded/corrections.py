"""The local linear kernel's correction along one bounded axis.

Cut off by the bounds, the kernel at a target has the mass a, mean m and variance v, in bandwidths.
If the sources under it are on average t from the target, the local linear estimate is the local
constant one times 1 + e, with e = -m (t - m) / v. Jones and Foster (1996) put exp(e) for that,
which cannot be negative. So the plain sum is multiplied by exp(level + slope * t).
"""

import math
from functools import lru_cache

import numpy as np

from kdefast import _core
from kdefast.arrays import Floats
from kdefast.domain import Interval
from kdefast.kernels import Kernel
from kdefast.pieces import Pieces, even_knots, gauss_legendre, quadrature

_TERMS, _PIECE = 6, 1 / 32  # Of a polynomial in the tables, and its length in bandwidths.


class Correction:
    def __init__(self, kernel: Kernel, interval: Interval, scale: float) -> None:
        self.axis = interval.axis
        # Places are measured inwards from the bound nearer zero, which leaves both their digits.
        wall, side = min((interval.low, 1), (interval.high, -1), key=lambda end: abs(end[0]))
        self._frame = _core.Frame([wall], [side / scale])
        length = min(interval.length / scale, 1e15) if math.isfinite(interval.length) else math.inf
        #: The greatest that the log of the factor can be.
        self._levels, self._slopes, self.most = _tables(kernel, length, side)

    def exponents(self, points: Floats, offsets: Floats) -> Floats:
        values, slopes = points[:, self.axis, None], self._slopes.coefficients
        return _core.evaluate_pieces(*self._levels, values, self._frame, slopes, offsets)

    def slopes(self, points: Floats) -> Floats:
        return self._slopes.at(points[:, self.axis], self._frame)


@lru_cache(maxsize=32)
def _tables(kernel: Kernel, length: float, side: int) -> tuple[Pieces, Pieces, float]:
    reach = kernel.reach(1e-19)
    near = min(reach, length / 2)
    knots = even_knots(0.0, near, min(_PIECE * (1 + 3 * (reach > 20)), near / 16))
    if math.isfinite(length):
        kinks = np.clip([1.0, length - 1], 0, length)
        knots = np.unique(np.concatenate([knots, length - knots, kinks]))
    else:
        knots = np.append(knots, 2 * reach)
    places, _ = quadrature(knots, _TERMS)
    before = _moments(kernel, np.minimum(places, reach))
    after = _moments(kernel, np.minimum(length - places, reach))
    mass, first, second = after + before * np.array([1, -1, 1])[:, None, None]
    mean = first / mass
    slopes = -mean / (second / mass - mean**2)
    levels = -np.log(mass / (2 * _moments(kernel, np.array(reach))[0])) - slopes * mean
    nearest = np.where(slopes < 0, -np.minimum(places, 1e3), np.minimum(length - places, 1e3))
    if not kernel.decays:
        nearest = nearest.clip(-1, 1)
    most = float((levels + slopes * nearest).max()) + 0.05  # It may peak between the nodes.
    return Pieces.through(knots, levels), Pieces.through(knots, side * slopes), most


def _moments(kernel: Kernel, ends: Floats) -> Floats:
    """The integrals of k(t), t k(t) and t^2 k(t) from 0."""
    nodes, shares = gauss_legendre(40)
    radii = ends[..., None] * nodes
    terms = kernel.profile(radii) * shares * ends[..., None]
    return np.array([(terms * radii**power).sum(axis=-1) for power in range(3)])
