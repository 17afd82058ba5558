"""The density that a sketch gives at one bandwidth."""

import math
from collections.abc import Callable
from functools import reduce
from typing import NoReturn

import numpy as np

from kdefast.arrays import Cloud, Floats
from kdefast.estimate import Estimate, Settings
from kdefast.kernels import GAUSSIAN
from kdefast.pairs.lags import Part
from kdefast.streaming import nodes
from kdefast.streaming.contents import BLUR, Contents
from kdefast.sums.metric import Metric

_WIDEST_BLUR = 8.0  # In steps.
_OUTLINE_SIZE = 1 << 18
_TRUSTED = 10  # Times the error that is allowed. A lower density is in the far tails.


class Sketched:
    """A `Model`. The loose points are summed as they are, and nodes stand for the others."""

    def __init__(self, contents: Contents, metric: Metric, rtol: float, size: float) -> None:
        self.metric, self.kernel, self._contents, self._rtol = metric, GAUSSIAN, contents, rtol
        self._size = size
        self._loose = [self._estimate(part, metric) for part in contents.tiles.loose]
        self._dense: list[Estimate] = []
        self._far: list[Estimate] | None = None
        self._log_peak: float | None = None
        parts = list(contents.tiles.loose)
        if len(contents.tiles.keys):
            part, left = self._blurred()
            self._dense = [self._estimate(part, left)]
            some = nodes.thinned(part, _OUTLINE_SIZE)
            parts.append(some._replace(points=some.points.clip(*contents.box)))
        corners = Part(contents.box, np.full((2, 1), 1e-30 * contents.total))
        #: For a grid's default limits and its mass, which it gives roughly.
        self.sample = contents.sample_of(Part.joined([*parts, corners]), size)
        self._outline = Estimate(self.sample, metric, Settings(GAUSSIAN))

    def __reduce__(self) -> tuple[type["Sketched"], tuple[object, ...]]:
        return Sketched, (self._contents, self.metric, self._rtol, self._size)

    def widths(self) -> list[float]:
        return self._outline.widths()

    def covering(self, axis: int, first: float, last: float, depth: float) -> tuple[float, float]:
        return self._outline.covering(axis, first, last, depth)

    def at(self, targets: Cloud, log: bool) -> Floats:
        if not log:
            return self._mixed(lambda part: part.at(targets, False))
        logs = self._logs(self._loose + self._dense, targets)
        if self._dense and (rows := np.flatnonzero(logs < self._faint())).size:
            logs[rows] = self._logs(self._loose + self._tails(), targets.subset(rows))
        return logs

    def leaving_one_out(self, log: bool) -> NoReturn:
        raise ValueError("a sketch does not keep its samples, so it cannot leave one out.")

    def on_grid(self, nodes: Cloud, axes: list[Floats], peak: float | None) -> Floats:
        return self._mixed(lambda part: part.on_grid(nodes, axes, peak))

    def _mixed(self, values_of: Callable[[Estimate], Floats]) -> Floats:
        parts, total = self._loose + self._dense, self._contents.total
        return reduce(np.add, (part.sample.total / total * values_of(part) for part in parts))

    def _blurred(self) -> tuple[Part, Metric]:
        """Nodes with some of the bandwidth in them, and the bandwidth that is left to apply."""
        steps, dims = self._contents.tiles.steps, len(self.metric.scales)
        narrowest = 1 / np.linalg.norm(self.metric.whitening() * steps, 2)
        width = min(BLUR * float(narrowest), _WIDEST_BLUR)
        # The trapezoidal rule over these nodes errs by a tenth of rtol.
        sharpest = width * math.sqrt(1 - (width / narrowest) ** 2)
        stride = math.floor(sharpest * math.pi / math.sqrt(math.log(20 * dims / self._rtol) / 2))
        least = self._rtol / 100 * float(np.prod(width * steps / self.metric.scales))
        part = nodes.blurred(self._contents.tiles, width, max(stride, 1), max(least, 1e-30))
        return part, self.metric.less(width * steps)

    def _faint(self) -> float:
        """The log of a density that the blurred nodes' error could spoil."""
        (dense,) = self._dense
        if self._log_peak is None:
            assert dense.sample.weights is not None
            heaviest = dense.sample.cloud.points[[dense.sample.weights.argmax()]]
            self._log_peak = float(self._logs([dense], Cloud.of(heaviest))[0])
        return self._log_peak + math.log(_TRUSTED * self._rtol)

    def _tails(self) -> list[Estimate]:
        """The spline widens the near tails but not the far ones, so half its variance comes off."""
        if self._far is None:
            tiles = self._contents.tiles
            metric = self.metric.less(math.sqrt(nodes.SPLINE_VARIANCE / 2) * tiles.steps)
            self._far = [self._estimate(nodes.plain(tiles), metric, 1e-3)]
        return self._far

    def _estimate(self, part: Part, metric: Metric, rtol: float | None = None) -> Estimate:
        settings = Settings(GAUSSIAN, rtol or self._rtol / 4)
        return Estimate(self._contents.sample_of(part), metric, settings)

    def _logs(self, parts: list[Estimate], targets: Cloud) -> Floats:
        whole = math.log(self._contents.total)
        logs = [part.at(targets, True) + (math.log(part.sample.total) - whole) for part in parts]
        return logs[0] if len(logs) == 1 else np.logaddexp(*logs)
