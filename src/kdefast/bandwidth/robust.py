"""Measures of spread that far outliers cannot move."""

import numpy as np

from kdefast.arrays import is_in_box
from kdefast.bandwidth.degeneracy import FEWEST_POINTS
from kdefast.bandwidth.forms import definite
from kdefast.door.sample import Sample
from kdefast.summaries import Spread, probe_of, quantiles, spread, weighted_median

TIED = 1e-9  # Values that differ by this share of the 5% to 95% range are as good as equal.
NORMAL_IQR = 1.349  # In standard deviations.
_FENCE = 25  # In median deviations: 17 standard deviations of normal data.


def robust_scale(sample: Sample, axis: int, deviation: float, normal_iqr: float) -> float:
    """The smaller of the sd and IQR / `normal_iqr`, unless the middle half of the data is tied."""
    lower, upper = quantiles(sample, axis, [0.25, 0.75])
    if upper - lower <= TIED * (sample.cloud.high[axis] - sample.cloud.low[axis]):
        bottom, top = quantiles(sample, axis, [0.05, 0.95])
        if upper - lower <= TIED * (top - bottom):
            return deviation
    return min(deviation, (upper - lower) / normal_iqr)


def robust_spread(sample: Sample) -> Spread:
    """The covariance of the rows that are not very far out, which on most data is all of them."""
    dims = sample.rows.schema.dims
    medians, widths = np.array([median_and_deviation(sample, axis) for axis in range(dims)]).T
    low, high = (medians - _FENCE * widths).tolist(), (medians + _FENCE * widths).tolist()
    if not sample.cloud.is_within(low, high):
        rows = np.flatnonzero(is_in_box(sample.cloud.points, None, low, high))
        if rows.size <= dims or (sample := sample.subset(rows)).n_effective < FEWEST_POINTS:
            return Spread(widths, np.eye(dims))
    deviations, correlation = spread(sample)
    if not deviations.all():
        return Spread(widths, np.eye(dims))
    return definite(Spread(deviations, correlation))


def median_and_deviation(sample: Sample, axis: int) -> tuple[float, float]:
    """The median, and the median distance from it of the values that are not tied with it."""
    values, weights = probe_of(sample, axis)
    median = weighted_median(values, weights)
    distances = np.abs(values - median)
    untied = distances > 0
    if not untied.any():
        return median, max(median - sample.cloud.low[axis], sample.cloud.high[axis] - median)
    return median, weighted_median(distances[untied], None if weights is None else weights[untied])
