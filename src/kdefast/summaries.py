"""The mean, covariance and quantiles of a weighted sample, each in a pass or two of the core."""

import bisect
import math
from typing import NamedTuple

import numpy as np

from kdefast import _core
from kdefast.arrays import Floats, probe_rows, rows_at_marks
from kdefast.door.sample import Sample

_PROBE_SIZE = 1 << 14


class Spread(NamedTuple):
    """A covariance, kept as two factors so that neither overflows in any units."""

    deviations: Floats
    correlation: Floats  # NaN for an axis without spread.


def spread(sample: Sample) -> Spread:
    """The unbiased sample covariance, which needs more than one effective point."""
    return unbiased(mean_and_spread(sample)[1], sample.n_effective)


def unbiased(found: Spread, size: float) -> Spread:
    return found._replace(deviations=found.deviations * math.sqrt(size / (size - 1)))


def mean_and_spread(sample: Sample) -> tuple[Floats, Spread]:
    points, low, high = sample.cloud
    widths = np.array([b / 2 - a / 2 or 1.0 for a, b in zip(low, high, strict=True)])
    centre = points[len(points) // 2]
    for _ in range(3):
        frame = _core.Frame(centre.tolist(), (1 / widths).tolist())
        sums = _core.moments(points, sample.weights, frame)
        sums /= sums[0, 0]
        shift, second = sums[1:, 0], sums[1:, 1:] + np.tril(sums[1:, 1:], -1).T
        covariance = second - np.outer(shift, shift)
        centre = centre + shift * widths
        if (shift**2 <= 100 * covariance.diagonal()).all():
            break  # Otherwise the subtraction has cancelled: start again from the mean.
    deviations = np.sqrt(np.maximum(covariance.diagonal(), 0))
    with np.errstate(invalid="ignore", divide="ignore"):
        correlation = covariance / np.outer(deviations, deviations)
    return centre, Spread(deviations * widths, correlation)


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
    column = sample.cloud.points[:, axis : axis + 1]
    # A larger probe leaves fewer values to sort round each window.
    size = _PROBE_SIZE * (4 if len(column) > 3e6 and not roughly else 1)
    probe = _Sorted.of(*probe_of(sample, axis, size), 0.0)
    if roughly or len(probe.values) == len(column):
        return [probe.mean_between(a * probe.edges[-1], b * probe.edges[-1]) for a, b in windows]
    confidence = 3.5
    means = _bracketed(sample, column, probe, windows, confidence)
    if not means and sample.weights is not None:
        probe = _drawn_by_weight(column, sample.weights, size)
        means = _bracketed(sample, column, probe, windows, confidence)
    while not means:
        confidence *= 4
        means = _bracketed(sample, column, probe, windows, confidence)
    return means


def weighted_median(values: Floats, weights: Floats | None) -> float:
    """The lowest value with more than half the weight at or below it."""
    ordered = _Sorted.of(values, weights, 0.0)
    return float(ordered.values[ordered.place(ordered.edges[-1] / 2)])


def probe_of(sample: Sample, axis: int, size: int = _PROBE_SIZE) -> tuple[Floats, Floats | None]:
    """The values on an axis and their weights: all of them, or enough to stand for very many."""
    points, weights = sample.cloud.points, sample.weights
    rows = (
        probe_rows(len(points), size) if len(points) > max(4 * _PROBE_SIZE, size) else slice(None)
    )
    return points[rows, axis], None if weights is None else weights[rows, 0]


class _Sorted(NamedTuple):
    values: Floats
    # Value i holds the cumulative weight from edges[i] to edges[i + 1].
    edges: Floats | range

    @classmethod
    def of(cls, values: Floats, weights: Floats | None, below: float) -> "_Sorted":
        if weights is None:
            return cls(np.sort(values), range(int(below), int(below) + len(values) + 1))
        order = np.argsort(values)
        return cls(values[order], np.cumsum(np.concatenate([[below], weights[order]])))

    def place(self, weight: float) -> int:
        return min(max(bisect.bisect(self.edges, weight) - 1, 0), len(self.values) - 1)

    def mean_between(self, start: float, end: float) -> float:
        first, last = self.place(start), self.place(end)
        if self.values[first] == self.values[last]:
            return float(self.values[first])
        edges = np.asarray(self.edges[first : last + 2], float).clip(start, end)
        offsets = self.values[first : last + 1] - self.values[first]
        rise = np.einsum("i,i", edges[1:] - edges[:-1], offsets) / (end - start)
        return float(self.values[first] + rise)


def _drawn_by_weight(column: Floats, weights: Floats, size: int) -> _Sorted:
    """A probe that holds the heavy rows, which an even one misses when the weights are skewed."""
    rows = rows_at_marks(np.cumsum(weights), np.arange(size), size)
    return _Sorted.of(column[rows, 0], None, 0.0)


def _bracketed(
    sample: Sample,
    column: Floats,
    probe: _Sorted,
    windows: list[tuple[float, float]],
    confidence: float,
) -> list[float] | None:
    """From only the values that the probe puts round each window, unless it has missed one.

    `confidence` is the margin, in standard errors.
    """
    lows, highs, total, size = [], [], probe.edges[-1], len(probe.values)
    for start, end in windows:
        margin = confidence * math.sqrt((end * (1 - start) + 4 / size) / size)
        first, last = probe.place((start - margin) * total), probe.place((end + margin) * total)
        lows.append(probe.values[first] if start > margin else -math.inf)
        highs.append(probe.values[last] if end + margin < 1 else math.inf)
    means, slabs = [], _core.slabs(column, sample.weights, lows, highs)
    for (start, end), high, slab in zip(windows, highs, slabs, strict=True):
        found, start, end = _Sorted.of(*slab), start * sample.total, end * sample.total
        if start < found.edges[0] or (end > found.edges[-1] and high < math.inf):
            return None
        means.append(found.mean_between(start, end))
    return means
