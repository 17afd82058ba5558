"""Any kernel but the Gaussian on a 1-D grid, from one pass that bins moments. See csrc/cells.hpp.

The cells divide the grid's step, and are cut where a node's kernel ends. So within each part every
node's kernel is smooth, and all but a cubic in the source's place: four moments give its sum.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from kdefast import _core
from kdefast.arrays import Floats
from kdefast.sums import costs
from kdefast.sums.choice import Cheapest
from kdefast.sums.mesh import Mesh
from kdefast.sums.problem import Offer, Request, Sources

#: The largest size of each profile's fourth derivative, away from its centre and its ends.
FOURTH_DERIVATIVES = {
    "uniform": 0,
    "triangular": 0,
    "epanechnikov": 0,
    "biweight": 24,
    "triweight": 288,
    "tricube": 1944,
    "cosine": 6.1,
    "exponential": 1,
}
_STEEPEST = 2.1  # Of any profile's slope.
_MOST_CELLS = 2e6
_EPSILON = 2.0**-52
_ADDITION_SHARE = 1 / 16  # Of rtol, for the rounding within a batch.
# At these places, a cubic through a function on [0, w] errs by w^4 / 3072 of that derivative.
_PLACES = (1 + np.cos(np.pi * (np.arange(4) + 0.5) / 4)) / 2
_TO_POWERS = np.linalg.inv(np.vander(_PLACES, increasing=True))


class _Cutting(NamedTuple):
    split: int  # Cells in one step of the grid.
    radius: float  # The bandwidth, in cells.
    reach: int  # The cells on each side of a node that count.
    cells: int  # In all.
    batch: int  # Sources binned at a time, which bounds the rounding however many there are.


class Cells:
    def __init__(self, sources: Sources, fallback: Cheapest) -> None:
        self._sources, self._fallback = sources, fallback

    def offer(self, request: Request, to_beat: float, credit: float) -> Offer | None:
        mesh, kernel = request.mesh, self._sources.kernel
        if mesh is None or to_beat < costs.CELLS_CALL or request.count < 2:
            return None
        if not 1e-3 < (radius := mesh.radii[0]) < _MOST_CELLS:
            return None
        fineness = (FOURTH_DERIVATIVES[kernel.name] / 3072 / (request.rtol / 64)) ** 0.25
        split = max(1, math.ceil(fineness / radius))
        reach = math.floor(split * radius * kernel.reach(request.rtol * 1e-4)) + 2
        cells = (request.count - 1) * split + 2 * reach
        batch = int(_ADDITION_SHARE * request.rtol / _EPSILON)
        cutting = _Cutting(split, split * radius, reach, cells, max(batch, cells, 1 << 12))
        if cutting.cells > _MOST_CELLS:
            return None
        seconds = costs.cells(self._sources.count, cutting.cells, request.count * 2 * reach)
        return Offer("cells", seconds, 0.0, partial(self._sum, mesh, cutting))

    def _sum(self, mesh: Mesh, cutting: _Cutting, request: Request) -> Floats:
        """The cells' values if their error is within the tolerance, and otherwise the tree's."""
        sources, (_, (low,), (high,)) = self._sources, request.targets
        split, radius, reach, count, _ = cutting
        # In bandwidths: the nodes are even, and sources are placed, only to a few ulps.
        slack = mesh.displacement() + 16 * math.ulp(count) / radius
        is_sheer = sources.kernel.name == "uniform"
        ends = [radius * (1 - slack), radius * (1 + slack)] if is_sheer else [radius]
        starts = sorted({0.0, *(side * end % 1 % 1 for end in ends for side in (-1, 1))})
        frame = _core.Frame([low], [(request.count - 1) * split / (high - low)])
        moments = self._moments(frame, cutting, starts)

        edges = np.array([*starts, 1.0])
        places = edges[:-1, None] + (edges[1:] - edges[:-1])[:, None] * _PLACES
        distances = np.abs(np.arange(-reach, reach)[:, None, None] + places) / radius
        taps = np.einsum("cpi,ki->cpk", sources.kernel.profile(distances), _TO_POWERS)
        windows = partial(_core.sum_windows, moments.ravel(), split * moments[0].size)
        sums = np.maximum(windows(taps.ravel()), 0)

        doubtful = np.empty(0, np.intp)
        if is_sheer:  # A source at a node's very edge is inside or not by its rounding alone.
            at_edge = abs(distances.mean(axis=2, keepdims=True) - 1) < slack
            doubtful = np.flatnonzero(windows((at_edge * [1.0, 0, 0, 0]).ravel()))
            sums[doubtful] = 0
        error = self._error(cutting, moments, slack * (not is_sheer))
        if not request.allows(error, sums):
            return self._fallback.sum(request)
        if doubtful.size:
            sums[doubtful] = self._fallback.sum(request.subset(doubtful))[0]
        return np.atleast_2d(sums)

    def _moments(self, frame: _core.Frame, cutting: _Cutting, starts: list[float]) -> Floats:
        points, weights = self._sources.cloud.points, self._sources.weights

        def of_batch(first: int) -> Floats:
            rows = slice(first, first + cutting.batch)
            some = None if weights is None else weights[rows]
            return _core.cell_moments(
                points[rows], some, frame, cutting.reach, cutting.cells, starts
            )

        return sum(map(of_batch, range(cutting.batch, len(points), cutting.batch)), of_batch(0))

    def _error(self, cutting: _Cutting, moments: Floats, slack: float) -> float:
        sources, kernel, window = self._sources, self._sources.kernel, 2 * cutting.reach
        running = np.concatenate([[0.0], np.einsum("cp->c", moments[:, :, 0]).cumsum()])
        weight = float((running[window:] - running[:-window]).max())
        fitting = FOURTH_DERIVATIVES[kernel.name] / 3072 / cutting.radius**4
        additions = min(sources.count, cutting.batch) + sources.count // cutting.batch
        rounding = _EPSILON * (additions + 100 * window)  # Tied points all round one way.
        beyond = sources.totals[0] * math.exp(-cutting.reach / cutting.radius) * kernel.decays
        return weight * (fitting + _STEEPEST * slack + rounding) + beyond
