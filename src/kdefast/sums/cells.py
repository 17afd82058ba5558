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
# At these places, a cubic through a function on [0, w] errs by w^4 / 3072 of that derivative.
_PLACES = (1 + np.cos(np.pi * (np.arange(4) + 0.5) / 4)) / 2
_TO_POWERS = np.linalg.inv(np.vander(_PLACES, increasing=True))


class _Layout(NamedTuple):
    split: int  # Cells in one step of the grid.
    radius: float  # The bandwidth, in cells.
    reach: int  # The cells on each side of a node that count.
    cells: int  # In all.
    batch: int  # Sources binned at a time, which bounds the rounding however many there are.


class Cells:
    def __init__(self, sources: Sources, fallback: Cheapest) -> None:
        self._sources, self._fallback = sources, fallback

    def offer(self, request: Request, to_beat: float, credit: float) -> Offer | None:
        (low,), (high,), kernel = request.targets.low, request.targets.high, self._sources.kernel
        if request.axes is None or to_beat < costs.CELLS_CALL or not 0 < high - low < math.inf:
            return None
        radius = self._sources.metric.scales[0] / (high - low) * (request.count - 1)
        if not 1e-3 < radius < _MOST_CELLS:
            return None
        fineness = (FOURTH_DERIVATIVES[kernel.name] / 3072 / (request.rtol / 64)) ** 0.25
        split = max(1, math.ceil(fineness / radius))
        reach = math.floor(split * radius * kernel.reach(request.rtol * 1e-4)) + 2
        cells, batch = (request.count - 1) * split + 2 * reach, int(request.rtol / 16 * 2.0**52)
        layout = _Layout(split, split * radius, reach, cells, max(batch, cells, 1 << 12))
        if layout.cells > _MOST_CELLS:
            return None
        seconds = costs.cells(self._sources.count, layout.cells, request.count * 2 * reach)
        return Offer("cells", seconds, 0.0, partial(self._sum, layout))

    def _sum(self, layout: _Layout, request: Request) -> Floats:
        """The cells' values if their error is within the tolerance, and otherwise the tree's."""
        sources, (_, (low,), (high,)) = self._sources, request.targets
        split, radius, reach, count, _ = layout
        # In bandwidths: the nodes are even, and sources are placed, only to a few ulps.
        slack = request.unevenness(sources.metric.scales) + 16 * math.ulp(count) / radius
        is_sheer = sources.kernel.name == "uniform"
        ends = [radius * (1 - slack), radius * (1 + slack)] if is_sheer else [radius]
        starts = sorted({0.0, *(side * end % 1 % 1 for end in ends for side in (-1, 1))})
        frame = _core.Frame([low], [(request.count - 1) * split / (high - low)])
        moments = self._moments(frame, layout, starts)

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
        error = self._error(layout, moments, slack * (not is_sheer))
        if error > request.atol[0] + request.rtol / 2 * max(
            request.peak or 0.0, sums.max() - error
        ):
            return self._fallback.sum(request)
        if doubtful.size:
            sums[doubtful] = self._fallback.sum(request.subset(doubtful))[0]
        return np.atleast_2d(sums)

    def _moments(self, frame: _core.Frame, layout: _Layout, starts: list[float]) -> Floats:
        points, weights = self._sources.cloud.points, self._sources.weights

        def of_batch(first: int) -> Floats:
            rows = slice(first, first + layout.batch)
            some = None if weights is None else weights[rows]
            return _core.cell_moments(points[rows], some, frame, layout.reach, layout.cells, starts)

        return sum(map(of_batch, range(layout.batch, len(points), layout.batch)), of_batch(0))

    def _error(self, layout: _Layout, moments: Floats, slack: float) -> float:
        sources, kernel, window = self._sources, self._sources.kernel, 2 * layout.reach
        running = np.concatenate([[0.0], np.einsum("cp->c", moments[:, :, 0]).cumsum()])
        weight = float((running[window:] - running[:-window]).max())
        fitting = FOURTH_DERIVATIVES[kernel.name] / 3072 / layout.radius**4
        additions = min(sources.count, layout.batch) + sources.count // layout.batch
        rounding = 2.0**-52 * (additions + 100 * window)  # Tied points all round one way.
        beyond = sources.totals[0] * math.exp(-layout.reach / layout.radius) * kernel.decays
        return weight * (fitting + _STEEPEST * slack + rounding) + beyond
