"""The other ways to get a KDE, each from the raw array to the result.

Each imports its package when called, so that a missing one stops no other. Where `points` is
None, the estimate is wanted at the samples.
"""

import numpy as np
from oracle import as_rows
from scipy import ndimage


def kdepy_grid(data, h, size, kernel="gaussian"):
    """`size` may also be the nodes. Its bandwidth is a standard deviation for every kernel."""
    from KDEpy import FFTKDE

    name, bw = ("epa", h / np.sqrt(5)) if kernel == "epanechnikov" else (kernel, h)
    found = FFTKDE(name, bw).fit(data).evaluate(size)
    nodes, values = (size, found) if isinstance(size, np.ndarray) else found
    return as_rows(nodes), values


def kdepy_interpolated(data, h, points=None, size=1024, kernel="gaussian"):
    """Linear interpolation on its grid, as its docs show for points that are not evenly spaced."""
    points, shape = data if points is None else points, (size,) * as_rows(data).shape[1]
    nodes, values = kdepy_grid(data, h, shape, kernel)
    if data.ndim == 1:
        return np.interp(points, nodes[:, 0], values)
    places = (points - nodes[0]) * ((size - 1) / (nodes[-1] - nodes[0]))
    return ndimage.map_coordinates(values.reshape(shape), places.T, order=1)


def statsmodels_grid(data, h, size):
    """By FFT, in 1-D. The grid has a power of two of nodes, and ends 3 h beyond the data."""
    from statsmodels.nonparametric.kde import KDEUnivariate

    kde = KDEUnivariate(data).fit(bw=h, gridsize=size)
    return kde.support[:, None], kde.density


def statsmodels_interpolated(data, h, points, size):
    nodes, values = statsmodels_grid(data, h, size)
    return np.interp(data if points is None else points, nodes[:, 0], values)


def statsmodels_at(data, points, h=None):
    """The direct sum, which is all it has above 1-D. Without h, by its normal reference rule."""
    from statsmodels.nonparametric.kernel_density import KDEMultivariate

    dims = data.shape[1]
    # It draws no random numbers here, but warns of a change of default unless given a generator.
    kde = KDEMultivariate(data, "c" * dims, h and [h] * dims, rng=np.random.default_rng(0))
    return kde.pdf(points)


def finufft_at(data, h, points=None, eps=1e-6):
    """A type 1 transform, times the Gaussian's spectrum, and a type 2 transform back."""
    import finufft

    sets = [np.ascontiguousarray(as_rows(each).T) for each in (data, points) if each is not None]
    low = np.min([axes.min(axis=1) for axes in sets], axis=0)
    high = np.max([axes.max(axis=1) for axes in sets], axis=0)
    reach, dims = np.sqrt(-2 * np.log(eps)), len(low)
    periods = high - low + reach * h
    modes = tuple(2 * int(np.ceil(reach / h * period / (2 * np.pi))) for period in periods)
    angles = [
        [(x - a) * (2 * np.pi / p) - np.pi for x, a, p in zip(axes, low, periods, strict=True)]
        for axes in sets
    ]
    forward, backward = getattr(finufft, f"nufft{dims}d1"), getattr(finufft, f"nufft{dims}d2")
    spectrum = forward(*angles[0], np.ones(len(data), complex), modes, eps=eps)
    for axis, (count, period) in enumerate(zip(modes, periods, strict=True)):
        frequency = (np.arange(count) - count // 2) * (2 * np.pi / period)
        spectrum *= np.exp(-((h * frequency) ** 2) / 2).reshape(-1, *[1] * (dims - axis - 1))
    return backward(*angles[-1], spectrum, eps=eps).real / (len(data) * periods.prod())


def scipy_at(data, points, factor=None):
    """Its H is the data's covariance times the square of `factor`, by default Scott's."""
    from scipy.stats import gaussian_kde

    return gaussian_kde(data.T, factor)(points.T)


def sklearn_at(data, points, h, rtol=0, kernel="gaussian"):
    from sklearn.neighbors import KernelDensity

    kde = KernelDensity(bandwidth=h, kernel=kernel, rtol=rtol).fit(as_rows(data))
    return np.exp(kde.score_samples(as_rows(points)))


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
    import pyfigtree

    data, points = as_rows(data), as_rows(points)
    low, side = data.min(axis=0), np.ptp(data, axis=0).max()
    weights = np.full(len(data), 1 / len(data))
    sums = pyfigtree.figtree(
        (data - low) / side, (points - low) / side, weights, np.sqrt(2) * h / side, epsilon
    )
    return sums / (np.sqrt(2 * np.pi) * h) ** data.shape[1]


def mlpack_at(data, points, h, rtol=1e-6, kernel="gaussian"):
    """It reorders its inputs, so it gets copies. Its default tolerance is 5%."""
    import mlpack

    reference, query = as_rows(data).copy(), as_rows(points).copy()
    found = mlpack.kde(reference=reference, query=query, kernel=kernel, bandwidth=h, rel_error=rtol)
    return found["predictions"]


def fastkde_grid(data):
    """It chooses its own kernel and grid. The axes of its values are in reverse order."""
    import fastkde

    values, axes = fastkde.pdf(*as_rows(data).T, use_xarray=False)
    return np.atleast_2d(axes) if data.ndim == 1 else axes, values.T
