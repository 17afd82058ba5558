"""Pair sums in up to three dimensions: one binning pass serves a whole range of bandwidths."""

import itertools
import math
from functools import cache
from typing import NamedTuple

import numpy as np

from kdefast import _core
from kdefast.arrays import Cloud, Floats, Indices
from kdefast.domain import Domain, reached
from kdefast.pairs.folded import tabulate_folded
from kdefast.pairs.lags import Lags, Part, stretches
from kdefast.pairs.partition import tabulate


class Accuracy(NamedTuple):
    cells: float  # Steps in one standard deviation, at least.
    reach: float  # Standard deviations to the table's edge, at least.
    slack: float  # See `tabulate`.


EXACT = Accuracy(2.6, 7.0, 0.0)  # To about 1e-7 of the sum.
FOR_SELECTION = (Accuracy(2.0, 7.0, 1e-5), Accuracy(1.8, 6.0, 2e-3), Accuracy(1.5, 5.2, 1e-2))
_KEPT_TABLES = 8


class _Table(NamedTuple):
    weights: Floats
    extent: int
    steps: Floats  # Its columns are one step along each of the table's axes, in the data's units.


class BinnedPairs:
    """`PairSums` from tables of lags, which are made as Gaussians of new widths are asked for.

    On a domain, j also runs over the mirror images and turns of the points.
    """

    def __init__(
        self,
        cloud: Cloud,
        weights: Floats | None,
        total: float,
        accuracy: Accuracy,
        domain: Domain | None = None,
    ) -> None:
        self._cloud, self._weights, self._total, self._accuracy = cloud, weights, total, accuracy
        self._dims = len(cloud.low)
        self._intervals = domain.intervals if domain else ()
        self._tables: list[_Table] = []

    def laplacian(self, whitening: Floats, power: int) -> float:
        sums = self._hermite_sums(whitening, 2 * power)
        return float(sums.dot(_laplacian_terms(self._dims, power))) if power else sums.item()

    def derivatives(self, whitening: Floats, order: int) -> tuple[float, Floats]:
        sums = self._hermite_sums(whitening, order)
        return sums.item(0), sums[_tensor_places(self._dims, order)]

    def partial(self, whitening: Floats, orders: tuple[int, ...]) -> float:
        """For the derivative that has an even order along each axis."""
        order = sum(orders)
        return float(self._hermite_sums(whitening, order).reshape([order + 1] * self._dims)[orders])

    def _hermite_sums(self, whitening: Floats, order: int) -> Floats:
        # A derivative has a wider spectrum than the Gaussian, and longer tails.
        cells, reach = self._accuracy.cells + 0.08 * order, self._accuracy.reach + 0.35 * order
        for table in self._tables:
            per_step = whitening.dot(table.steps)
            least, most = stretches(per_step)
            if most * cells <= 1 and least * table.extent >= reach:
                break
        else:
            table = self._tabulate(whitening, cells, reach)
            per_step = whitening.dot(table.steps)
            self._tables = [table, *self._tables][:_KEPT_TABLES]
        return _core.hermite_sums(
            table.weights, self._dims, table.extent, per_step.ravel().tolist(), reach + 1, order
        )

    def _tabulate(self, whitening: Floats, cells: float, reach: float) -> _Table:
        narrower, wider = self._range_to_serve(whitening, cells)
        cells *= narrower
        lags = Lags(cells * whitening, math.ceil(cells * reach * wider))
        cloud, slack = self._cloud, self._accuracy.slack
        whole, steps = Part(cloud.points, self._weights), np.linalg.inv(whitening) / cells
        if self._intervals and (ends := reached(self._intervals, cloud, lags.reaches())):
            lags = tabulate_folded(lags, whole, cloud, ends, slack)
            steps = np.linalg.inv(lags.whitening)
        else:
            tabulate(lags, whole, whole.subset(np.arange(0)), cloud, slack)
        return _Table(lags.folded() / self._total**2, lags.extent, steps)

    def _range_to_serve(self, whitening: Floats, cells: float) -> tuple[float, float]:
        """How many times narrower and wider than the Gaussian in hand."""
        cloud, plain = self._cloud, Lags(cells * whitening, 0)
        nodes, count = plain.nodes(plain.box(cloud, cloud.centre())), len(cloud.points)
        if self._dims == 1 and not self._tables:
            # Beside another pass over much data, more nodes cost little.
            return min(max(count / 25 / max(nodes, 1e3), 4.0), 400.0), 1.5
        if self._dims == 1:
            return 4.0, 3.0
        # Where nodes outweigh the pass, a second table costs less.
        if self._dims == 2:
            return (1.25, 2.0) if nodes > 2e4 + count / 4 else (2.0, 2.0)
        return (1.25, 1.15) if nodes > 1e5 + count / 2 else (1.5, 1.5)


@cache
def _tensor_places(dims: int, order: int) -> Indices:
    """Where each entry of the tensor of derivatives is in the flat cube of Hermite sums."""
    places: Indices = ((order + 1) ** (dims - 1 - np.indices((dims,) * order))).sum(axis=0)
    return places


@cache
def _laplacian_terms(dims: int, power: int) -> Floats:
    """How often each Hermite sum comes into a power of the Laplacian."""
    terms = np.zeros((2 * power + 1,) * dims)
    for axes in itertools.product(range(dims), repeat=power):
        terms[tuple(2 * axes.count(axis) for axis in range(dims))] += 1
    return terms.ravel()
