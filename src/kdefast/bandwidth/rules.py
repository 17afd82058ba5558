"""Rules of thumb for the Gaussian kernel's bandwidth."""

import numpy as np

from kdefast.bandwidth.degeneracy import require_full_rank, require_spread
from kdefast.door.sample import Sample
from kdefast.summaries import Spread, quantiles, spread


def silverman(sample: Sample) -> Spread:
    """``0.9 min(sd, IQR / 1.34) n^(-1 / (d + 4))`` on each axis."""
    require_spread(sample)
    deviations = spread(sample).deviations
    scales = [_robust_scale(sample, axis, sd) for axis, sd in enumerate(deviations.tolist())]
    require_full_rank(sample, np.array(scales))
    return Spread(0.9 * _shrinkage(sample) * np.array(scales), np.eye(len(scales)))


def scott(sample: Sample) -> Spread:
    """``H = n^(-2 / (d + 4)) S``."""
    require_spread(sample)
    deviations, correlation = spread(sample)
    require_full_rank(sample, deviations, correlation)
    return Spread(_shrinkage(sample) * deviations, correlation)


def normal(sample: Sample) -> Spread:
    """``H = (4 / ((d + 2) n))^(2 / (d + 4)) S``, the best for normal data."""
    deviations, correlation = scott(sample)
    dims = len(deviations)
    return Spread((4 / (dims + 2)) ** (1 / (dims + 4)) * deviations, correlation)


def _shrinkage(sample: Sample) -> float:
    return float(sample.n_effective ** (-1 / (sample.rows.schema.dims + 4)))


def _robust_scale(sample: Sample, axis: int, deviation: float) -> float:
    """The smaller of the sd and IQR / 1.34, unless the middle half of the data is all but tied."""
    lower, upper = quantiles(sample, axis, [0.25, 0.75])
    if upper - lower <= 1e-9 * (sample.cloud.high[axis] - sample.cloud.low[axis]):
        bottom, top = quantiles(sample, axis, [0.05, 0.95])
        if upper - lower <= 1e-9 * (top - bottom):
            return deviation
    return min(deviation, (upper - lower) / 1.34)
