"""The other ways to get a Gaussian KDE, each from the raw array to the result."""

import finufft
import numpy as np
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
