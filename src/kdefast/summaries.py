"""The mean, covariance and quantiles of a weighted sample, each in a pass or two of the core."""

import math
from typing import NamedTuple

import numpy as np

from kdefast import _core
from kdefast.arrays import Floats, probe_rows
from kdefast.door.sample import Sample

_PROBE_SIZE = 1 << 14


class Spread(NamedTuple):
    """A covariance, kept as two factors so that neither overflows in any units."""

    deviations: Floats
    correlation: Floats  # NaN for an axis without spread.


def spread(sample: Sample) -> Spread:
    """The unbiased sample covariance, which needs more than one effective point."""
    points, low, high = sample.cloud
    widths = np.array([b / 2 - a / 2 or 1.0 for a, b in zip(low, high, strict=True)])
    centre = points[len(points) // 2]
    for _ in range(3):
        frame = _core.Frame(centre.tolist(), (1 / widths).tolist())
        sums = _core.moments(points, sample.weights, frame)
        sums /= sums[0, 0]
        shift, second = sums[1:, 0], sums[1:, 1:] + np.tril(sums[1:, 1:], -1).T
        covariance = second - np.outer(shift, shift)
        if (shift**2 <= 100 * covariance.diagonal()).all():
            break  # Otherwise the subtraction has cancelled: start again from the mean.
        centre = centre + shift * widths
    deviations = np.sqrt(np.maximum(covariance.diagonal(), 0))
    with np.errstate(invalid="ignore", divide="ignore"):
        correlation = covariance / np.outer(deviations, deviations)
    size = sample.n_effective
    return Spread(deviations * widths * math.sqrt(size / (size - 1)), correlation)


def quantiles(sample: Sample, axis: int, levels: list[float]) -> list[float]:
    """NumPy's default quantiles, extended so that counts act as repeated rows.

    With n effective points, each is the mean of the quantile function over a window of 1/n.
    """
    size = max(sample.n_effective, 1.0)
    starts = [(size - 1) * level / size for level in levels]
    return window_means(sample, axis, [(start, start + 1 / size) for start in starts])


def window_means(
    sample: Sample, axis: int, windows: list[tuple[float, float]], roughly: bool = False
) -> list[float]:
    """The mean of the values that lie between two shares of the total weight, for each window.

    `roughly` is content with those of a probe, and makes no pass over the data.
    """
    column, weights = sample.cloud.points[:, axis : axis + 1], sample.weights
    is_large = len(column) > 4 * _PROBE_SIZE
    rows = probe_rows(len(column), _PROBE_SIZE) if is_large else slice(None)
    probe = _Sorted.of(column[rows], None if weights is None else weights[rows], 0.0)
    if roughly or not is_large:
        return [probe.mean_between(a * probe.edges[-1], b * probe.edges[-1]) for a, b in windows]
    return [
        _bracket(sample, column, probe, a, b).mean_between(a * sample.total, b * sample.total)
        for a, b in windows
    ]


class _Sorted(NamedTuple):
    values: Floats
    edges: Floats  # Value i holds the cumulative weight from edges[i] to edges[i + 1].

    @classmethod
    def of(cls, column: Floats, weights: Floats | None, below: float) -> "_Sorted":
        if weights is None:
            return cls(np.sort(column[:, 0]), below + np.arange(len(column) + 1.0))
        order = np.argsort(column[:, 0])
        return cls(column[order, 0], np.cumsum(np.concatenate([[below], weights[order, 0]])))

    def place(self, weight: float) -> int:
        return min(max(int(self.edges.searchsorted(weight, "right")) - 1, 0), len(self.values) - 1)

    def mean_between(self, start: float, end: float) -> float:
        first, last = self.place(start), self.place(end)
        if self.values[first] == self.values[last]:
            return float(self.values[first])
        shares = np.diff(self.edges[first : last + 2].clip(start, end)) / (end - start)
        return float(
            self.values[first] + shares @ (self.values[first : last + 1] - self.values[first])
        )


def _bracket(sample: Sample, column: Floats, probe: _Sorted, start: float, end: float) -> _Sorted:
    """The values round a window, found from the probe so that the others need no sorting."""
    weights, total = sample.weights, probe.edges[-1]
    margin = 4 * math.sqrt((end * (1 - start) + 4 / _PROBE_SIZE) / _PROBE_SIZE)
    while True:
        low = probe.values[probe.place((start - margin) * total)] if start > margin else -math.inf
        high = probe.values[probe.place((end + margin) * total)] if end + margin < 1 else math.inf
        marks = np.zeros(len(column), np.uint8)
        inside = _core.weight_inside(column, weights, None, [low], [high], marks)
        below = _core.weight_inside(
            column, weights, None, [-math.inf], [math.nextafter(low, -math.inf)]
        )
        if below <= start * sample.total and (
            high == math.inf or end * sample.total <= below + inside
        ):
            if low == high:
                return _Sorted(np.array([low]), np.array([below, below + inside]))
            rows = np.flatnonzero(marks.view(bool))
            return _Sorted.of(column[rows], None if weights is None else weights[rows], below)
        margin *= 4
