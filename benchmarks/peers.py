"""The other ways to get a Gaussian KDE, each from the raw array to the result."""

import finufft
import mlpack
import numpy as np
import pyfigtree
import scipy.stats
from KDEpy import FFTKDE
from statsmodels.nonparametric.kde import KDEUnivariate


def kdepy_grid(data, h, size):
    dims = 1 if data.ndim == 1 else data.shape[1]
    nodes, values = FFTKDE(bw=h).fit(data).evaluate(size)
    return nodes.reshape(-1, dims), values


def statsmodels_grid(data, h, size):
    kde = KDEUnivariate(data).fit(bw=h, gridsize=size)
    return kde.support[:, None], kde.density


def kdepy_interpolated(data, h):
    return np.interp(data, *FFTKDE(bw=h).fit(data).evaluate(1024))


def finufft_at_samples(data, h, eps=1e-6):
    """A type 1 transform, times the Gaussian's spectrum, and a type 2 transform back."""
    axes = np.ascontiguousarray(data.reshape(len(data), -1).T)
    reach = np.sqrt(-2 * np.log(eps))
    low, high = axes.min(axis=1), axes.max(axis=1)
    periods = high - low + reach * h
    modes = tuple(2 * int(np.ceil(reach / h * period / (2 * np.pi))) for period in periods)
    angles = [(x - a) * (2 * np.pi / p) - np.pi for x, a, p in zip(axes, low, periods, strict=True)]
    forward = getattr(finufft, f"nufft{len(axes)}d1")
    backward = getattr(finufft, f"nufft{len(axes)}d2")
    spectrum = forward(*angles, np.ones(len(data), complex), modes, eps=eps)
    for axis, (count, period) in enumerate(zip(modes, periods, strict=True)):
        frequency = (np.arange(count) - count // 2) * (2 * np.pi / period)
        spectrum *= np.exp(-((h * frequency) ** 2) / 2).reshape(-1, *[1] * (len(axes) - axis - 1))
    return backward(*angles, spectrum, eps=eps).real / (len(data) * periods.prod())


def scipy_at(data, points):
    """With its default bandwidth, Scott's rule."""
    return scipy.stats.gaussian_kde(data.T)(points.T)


def numpy_blocked(data, points, h, block=128):
    """Distances by a matrix product, a block of points at a time so that they stay in cache."""
    centre = data.mean(axis=0)
    x, y = (data - centre) / h, (points - centre) / h
    x = np.c_[x, -(x * x).sum(axis=1) / 2, np.ones(len(x))].T.copy()
    y = np.c_[y, np.ones(len(y)), -(y * y).sum(axis=1) / 2]
    terms, sums = np.empty((block, len(data))), []
    for part in np.array_split(y, -(-len(y) // block)):
        exponents = np.matmul(part, x, out=terms[: len(part)])
        sums.append(np.exp(exponents, out=exponents).mean(axis=1))
    return np.concatenate(sums) / (np.sqrt(2 * np.pi) * h) ** data.shape[1]


def figtree_at(data, points, h, epsilon):
    """It wants points in the unit cube, and its h is sqrt(2) standard deviations."""
    low, side = data.min(axis=0), np.ptp(data, axis=0).max()
    weights = np.full(len(data), 1 / len(data))
    sums = pyfigtree.figtree(
        (data - low) / side, (points - low) / side, weights, np.sqrt(2) * h / side, epsilon
    )
    return sums / (np.sqrt(2 * np.pi) * h) ** data.shape[1]


def mlpack_epanechnikov(data, h):
    """It reorders its inputs, so it gets copies."""
    rows = data.reshape(len(data), -1)
    found = mlpack.kde(
        reference=rows.copy(), query=rows.copy(), kernel="epanechnikov", bandwidth=h, rel_error=1e-6
    )
    return found["predictions"]
