"""Rules of thumb for the Gaussian kernel's bandwidth."""

import numpy as np

from kdefast.bandwidth.degeneracy import require_full_rank, require_spread
from kdefast.bandwidth.robust import robust_scale
from kdefast.bandwidth.summary import whole_spread
from kdefast.door.sample import Sample
from kdefast.summaries import Spread


def silverman(sample: Sample) -> Spread:
    """``0.9 min(sd, IQR / 1.34) n^(-1 / (d + 4))`` on each axis."""
    require_spread(sample)
    deviations = whole_spread(sample).deviations
    scales = [robust_scale(sample, axis, sd, 1.34) for axis, sd in enumerate(deviations.tolist())]
    require_full_rank(sample, np.array(scales))
    return Spread(0.9 * _shrinkage(sample) * np.array(scales), np.eye(len(scales)))


def scott(sample: Sample) -> Spread:
    """``H = n^(-2 / (d + 4)) S``."""
    require_spread(sample)
    deviations, correlation = whole_spread(sample)
    require_full_rank(sample, deviations, correlation)
    return Spread(_shrinkage(sample) * deviations, correlation)


def normal(sample: Sample) -> Spread:
    """``H = (4 / ((d + 2) n))^(2 / (d + 4)) S``, the best for normal data."""
    deviations, correlation = scott(sample)
    return Spread(_normal_factor(sample) * deviations, correlation)


def normal_width(sample: Sample) -> float:
    """The normal rule, for data whose covariance is the identity."""
    return _normal_factor(sample) * _shrinkage(sample)


def _normal_factor(sample: Sample) -> float:
    dims = sample.rows.schema.dims
    return float((4 / (dims + 2)) ** (1 / (dims + 4)))


def _shrinkage(sample: Sample) -> float:
    return float(sample.n_effective ** (-1 / (sample.rows.schema.dims + 4)))
