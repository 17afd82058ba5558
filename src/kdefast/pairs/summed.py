"""Pair sums in any dimension, from kernel sums at the points."""

import itertools

import numpy as np

from kdefast import _core
from kdefast.arrays import Cloud, Floats, probe_rows
from kdefast.kernels import GAUSSIAN
from kdefast.pairs.interface import laplacian_at_zero
from kdefast.runs import Runs
from kdefast.sums.metric import Metric
from kdefast.sums.planner import planner
from kdefast.sums.problem import Sources
from kdefast.sums.signed import PositiveParts

_RTOL = 1e-11  # Derivatives are small differences of these sums.
_REACH = 9.0  # In standard deviations.
_STEP = 0.03  # Of a finite difference in the variance.


class SummedPairs:
    """`PairSums`, at the cost of a sum over the points for each."""

    def __init__(self, cloud: Cloud, weights: Floats | None, total: float) -> None:
        self._points = cloud.points
        count, self._dims = cloud.points.shape
        self._shares = (np.ones(count) if weights is None else weights[:, 0]) / total
        self._origin = np.median(cloud.points[probe_rows(count, 255)], axis=0).tolist()

    def laplacian(self, whitening: Floats, power: int) -> float:
        """By the heat equation, the Laplacian is twice the derivative in the variance."""
        points, shares = self._image(whitening), self._shares
        own = float(np.einsum("i,i", shares, shares))
        others = []
        for variance in 1 + _STEP * (np.arange(power + 1) - power / 2):
            sums = _kernel_sums(points, shares[:, None], variance**0.5)[0]
            others.append((np.einsum("i,i", shares, sums) - own) * variance ** (-self._dims / 2))
        difference = np.diff(np.array(others), power).item() * (2 / _STEP) ** power
        return float(difference + own * laplacian_at_zero(self._dims, power))

    def derivatives(self, whitening: Floats, order: int) -> tuple[float, Floats]:
        """Hermite polynomials of the lags, from their moments."""
        value, second, fourth = self._moments(self._image(whitening), order)
        eye = np.eye(self._dims)
        if fourth is None:
            return value, second - value * eye
        return value, _symmetric(fourth + np.multiply.outer(3 * value * eye - 6 * second, eye))

    def _image(self, whitening: Floats) -> Floats:
        frame = _core.Frame(self._origin, whitening.ravel().tolist())
        return Cloud.image_of(self._points, frame).points

    def _moments(self, points: Floats, order: int) -> tuple[float, Floats, Floats | None]:
        """Of ``x_i - x_j``, expanded in powers of each. Swapping i and j halves those of x_j.

        That cancels for large x, so x is measured from the middle of a cluster. A point that is
        still far out has only its own term.
        """
        x, dims = points.copy(), self._dims
        for axis in np.flatnonzero(np.ptp(points, axis=0) > 5 * _REACH):
            x[:, axis] = Runs(points[:, axis], _REACH).offsets(points[:, axis])
        farness = np.abs(x).max(axis=1)
        is_near = farness <= max(_RTOL ** (-0.9 / order), farness.min())
        points, x, shares = points[is_near], x[is_near], self._shares[is_near]
        own = float(np.square(self._shares[~is_near]).sum())
        rows, columns = np.triu_indices(dims if order == 4 else 0)
        powers = np.concatenate([np.ones((len(x), 1)), x, x[:, rows] * x[:, columns]], axis=1)
        sums = shares * _kernel_sums(points, shares[:, None] * powers, 1.0)
        zeroth, first = sums[0], sums[1 : dims + 1].T

        value = float(zeroth.sum()) + own
        second = _symmetric(2 * np.einsum("ia,ib->ab", x, zeroth[:, None] * x - first))
        if order == 2:
            return value, second, None
        others = x[:, rows] * (2 * zeroth[:, None] * x[:, columns] - 4 * first[:, columns])
        others += 6 * sums[dims + 1 :].T - 4 * first[:, rows] * x[:, columns]
        places = np.empty((dims, dims), np.intp)
        places[rows, columns] = places[columns, rows] = np.arange(len(rows))
        return value, second, (powers[:, dims + 1 :].T @ others)[places][..., places]


def _kernel_sums(points: Floats, weights: Floats, width: float) -> Floats:
    cloud, parts = Cloud.of(points), PositiveParts(Cloud.of(weights), len(points))
    metric = Metric([width] * len(cloud.low))
    sources = Sources(cloud, parts.weights, parts.totals, metric, GAUSSIAN)
    return parts.combine(planner(sources, "auto", _RTOL).sum(parts.request(cloud, _RTOL, 0.0)))


def _symmetric(tensor: Floats) -> Floats:
    orders = list(itertools.permutations(range(tensor.ndim)))
    return np.asarray(sum(map(tensor.transpose, orders)) / len(orders))
