"""Random points from an estimate: a sample, moved by a draw from the kernel."""

import math

import numpy as np
from numpy.random import Generator

from kdefast import _core
from kdefast.arrays import Cloud, Floats, Indices, take_rows
from kdefast.domain import folded, inside
from kdefast.door.sample import Sample
from kdefast.estimate import Estimate
from kdefast.kernels import GAUSSIAN, KERNELS, Kernel

_PROPOSALS_AT_ONCE = 1 << 20


def draw(estimate: Estimate, count: int, rng: Generator) -> Floats:
    """(count, d) of them, where count is at least 1."""
    domain, linear = estimate.sample.domain, estimate.linear
    if domain is None:
        return _plain(estimate, count, rng).points
    if linear is None:
        return folded(_plain(estimate, count, rng), domain.intervals).points

    # By rejection, as the correction is a bounded factor on the plain estimate.
    kept, found = [], 0
    while found < count:
        wanted = min(math.ceil(1.1 * linear.most * (count - found)) + 16, _PROPOSALS_AT_ONCE)
        if cloud := inside(_plain(estimate, wanted, rng), domain)[0]:
            factors = np.exp(linear.parts(estimate.request(cloud, log=True))[1])
            kept.append(cloud.points[rng.random(len(factors)) * linear.most < factors])
            found += len(kept[-1])
    return np.concatenate(kept)[:count]


def _plain(estimate: Estimate, count: int, rng: Generator) -> Cloud:
    sample, dims = estimate.sample, len(estimate.metric.scales)
    rows = _rows(sample, count, rng)
    frame = _core.Frame([0.0] * dims, estimate.metric.root().ravel().tolist())
    moves = Cloud.image_of(_from_kernel(estimate.kernel, count, dims, rng), frame).points
    if estimate.factors is not None:
        moves *= estimate.factors[rows, None]
    moves += take_rows(sample.cloud.points, rows)
    return Cloud.of(moves)


def _rows(sample: Sample, count: int, rng: Generator) -> Indices:
    if sample.weights is None:
        return rng.choice(len(sample.cloud.points), count)
    # In order, the searches stay in the cache: several times quicker than `choice` with weights.
    running = np.cumsum(sample.weights)
    rows = running[:-1].searchsorted(np.sort(rng.random(count)) * running[-1], "right")
    return rng.permutation(rows)


def _from_kernel(kernel: Kernel, count: int, dims: int, rng: Generator) -> Floats:
    points = rng.standard_normal((dims, count))
    if kernel is not GAUSSIAN:
        lengths = np.sqrt(np.einsum("ij,ij->j", points, points))
        points *= _radii(kernel, count, dims, rng) / np.maximum(lengths, 1e-300)
    return points.T


def _radii(kernel: Kernel, count: int, dims: int, rng: Generator) -> Floats:
    if kernel.decays:
        return rng.gamma(dims, size=count)
    if kernel.powers:
        inner, outer = kernel.powers
        return rng.beta(dims / inner, outer + 1, count) ** (1 / inner)
    # The cosine lies under the parabola, and has at least pi / 4 of its mass.
    radii, rows = np.empty(count), np.arange(count)
    while rows.size:
        radii[rows] = tried = _radii(KERNELS["epanechnikov"], rows.size, dims, rng)
        rows = rows[rng.random(rows.size) * (1 - tried**2) > kernel.profile(tried)]
    return radii
