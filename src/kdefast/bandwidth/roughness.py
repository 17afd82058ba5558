"""The integral of an estimate's square, for any kernel."""

import math

import numpy as np

from kdefast.arrays import Cloud
from kdefast.bandwidth.convolution import self_convolution
from kdefast.door.sample import Sample
from kdefast.kernels import GAUSSIAN, Kernel
from kdefast.pairs.gaps import split_at_gaps
from kdefast.sums.metric import Metric
from kdefast.sums.planner import planner
from kdefast.sums.problem import Request, Sources

_RTOL = 1e-7
_PIECES_AT_ONCE = 1 << 19


def relative_roughness(sample: Sample, metric: Metric, kernel: Kernel) -> float:
    """Over that of one kernel. It is the mean over all pairs of ``(K * K)(u) / (K * K)(0)``."""
    dims = len(metric.scales)
    if kernel is GAUSSIAN:
        return _mean_over_pairs(sample, metric.times(math.sqrt(2)), kernel, _RTOL)
    if dims > 1:
        overlap, radius = self_convolution(kernel, dims)
        return _mean_over_pairs(sample, metric.times(radius), overlap, _RTOL)
    if kernel.decays:  # (1 + r) exp(-r) is the derivative of h exp(-r / h) at h = 1.
        wider, narrower = (
            h * _mean_over_pairs(sample, metric.times(h), kernel, 1e-11) for h in (1.0005, 0.9995)
        )
        return (wider - narrower) / 0.001
    return _by_quadrature(sample, metric.scales[0], kernel)


def _mean_over_pairs(sample: Sample, metric: Metric, kernel: Kernel, rtol: float) -> float:
    sources = Sources(sample.cloud, sample.weights, [sample.total], metric, kernel)
    sums = planner(sources, "auto", rtol).sum(Request(sample.cloud, rtol, [0.0]))[0]
    return sample.mean_of(sums) / sample.total


def _by_quadrature(sample: Sample, radius: float, kernel: Kernel) -> float:
    """In one dimension, between the kernels' centres and ends, the estimate is a polynomial."""
    centres = np.add(*split_at_gaps(sample.cloud.points[:, 0], 2.5 * radius)) / radius
    cloud = Cloud.of(centres[:, None])
    sources = Sources(cloud, sample.weights, [sample.total], Metric([1.0]), kernel)
    sums, integral = planner(sources, "auto", _RTOL), 0.0
    knots = np.unique(np.concatenate([centres - 1, centres + 1, *[centres] * kernel.has_cusp]))
    for first in range(0, len(knots) - 1, _PIECES_AT_ONCE):
        ends = knots[first : first + _PIECES_AT_ONCE + 1]
        halves = np.diff(ends) / 2
        for order, pieces in ((2, halves < 1e-3), (8, halves >= 1e-3)):
            if pieces.any():
                nodes, shares = np.polynomial.legendre.leggauss(order)
                places = ends[:-1][pieces, None] + halves[pieces, None] * (1 + nodes)
                values = sums.sum(Request(Cloud.of(places.reshape(-1, 1)), _RTOL, [0.0]))
                integral += np.einsum(
                    "ij,i,j", values.reshape(-1, order) ** 2, halves[pieces], shares
                )
    return integral / sample.total**2 / math.exp(kernel.log_roughness(1) - 2 * kernel.log_peak(1))
