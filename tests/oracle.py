"""The sums that the library promises to match, in plain NumPy. Shares no code with it."""

import numpy as np
from scipy import integrate, linalg, special

LOG_PROFILES = {
    "gaussian": lambda r: -(r**2) / 2,
    "exponential": lambda r: -r,
}
COMPACT_PROFILES = {
    "epanechnikov": lambda r: 1 - r**2,
    "uniform": lambda r: 1 + 0 * r,
    "triangular": lambda r: 1 - r,
    "biweight": lambda r: (1 - r**2) ** 2,
    "triweight": lambda r: (1 - r**2) ** 3,
    "tricube": lambda r: (1 - r**3) ** 3,
    "cosine": lambda r: np.sin(np.pi / 2 * (1 - r)),
}
KERNELS = [*LOG_PROFILES, *COMPACT_PROFILES]


def log_profile(kernel, r):
    if kernel in LOG_PROFILES:
        return LOG_PROFILES[kernel](r)
    with np.errstate(divide="ignore"):
        return np.log(np.where(r <= 1, COMPACT_PROFILES[kernel](np.minimum(r, 1)), 0))


def radial_integral(kernel, dims, function):
    """The integral over space of function(r, profile(r))."""
    sphere = 2 * np.pi ** (dims / 2) / special.gamma(dims / 2)
    return integrate.quad(
        lambda r: sphere * r ** (dims - 1) * function(r, np.exp(log_profile(kernel, r))),
        0,
        20 + dims if kernel == "gaussian" else 80 + 4 * dims if kernel == "exponential" else 1,
        epsabs=0,
        epsrel=1e-13,
        limit=200,
    )[0]


def as_rows(points):
    points = np.asarray(points, float)
    return points[:, None] if points.ndim == 1 else points


def root_of(bandwidth, dims):
    bandwidth = np.asarray(bandwidth, float)
    return np.linalg.cholesky(bandwidth) if bandwidth.ndim == 2 else np.eye(dims) * bandwidth


def distances(data, points, bandwidth):
    """(m, n), in bandwidths."""
    data, points = as_rows(data), as_rows(points)
    root = root_of(bandwidth, data.shape[1])
    gaps = (points[:, None] - data).reshape(-1, data.shape[1])
    if np.ndim(bandwidth) == 0:
        r = np.sqrt(np.einsum("ij,ij->i", gaps, gaps)) / bandwidth
    else:
        r = np.linalg.norm(linalg.solve_triangular(root, gaps.T, lower=True), axis=0)
    return r.reshape(len(points), len(data))


def kernel_sum(sources, targets, bandwidth, weights, kernel="gaussian"):
    return np.exp(log_profile(kernel, distances(sources, targets, bandwidth))) @ weights


def log_peak(kernel, bandwidth, dims):
    volume = np.log(np.diag(root_of(bandwidth, dims))).sum()
    if kernel == "gaussian":
        return -dims / 2 * np.log(2 * np.pi) - volume
    return -np.log(radial_integral(kernel, dims, lambda r, k: k)) - volume


def logpdf(data, points, bandwidth, kernel="gaussian", weights=None, leave_out=None):
    """Point i does without the row leave_out[i]."""
    r = distances(data, points, bandwidth)
    log_weights = np.zeros(r.shape) + (0 if weights is None else np.log(weights))
    if leave_out is not None:
        log_weights[np.arange(len(r)), leave_out] = -np.inf
    with np.errstate(divide="ignore"):
        sums = special.logsumexp(log_profile(kernel, r) + log_weights, axis=1)
    peak = log_peak(kernel, bandwidth, as_rows(data).shape[1])
    return sums - special.logsumexp(log_weights, axis=1) + peak


def pdf(*args, **kwargs):
    return np.exp(logpdf(*args, **kwargs))


def pair_mean(data, weights, function):
    """The weighted mean of function(x_i - x_j) over all i and j, a block at a time."""
    data = as_rows(data)
    shares = np.full(len(data), 1 / len(data)) if weights is None else weights / np.sum(weights)
    return sum(
        np.einsum("i,ij...,j", shares[rows], function(data[rows, None] - data), shares)
        for rows in np.array_split(np.arange(len(data)), len(data) // 200 + 1)
    )


def self_convolution(kernel, dims, r):
    """The integral of k(x) k(x - r e), in polar coordinates about one centre."""
    if kernel == "gaussian":
        return np.pi ** (dims / 2) * np.exp(-(r**2) / 4)
    support = 1 if kernel in COMPACT_PROFILES else 60
    nodes, shares = special.roots_legendre(200)

    def profile(s):
        return np.exp(log_profile(kernel, s))

    def over_sphere(s):
        if dims == 1:
            return profile(abs(r - s)) + profile(r + s)
        widest = np.arccos(np.clip((r**2 + s**2 - support**2) / max(2 * r * s, 1e-300), -1, 1))
        angles = widest * (nodes + 1) / 2
        others = profile(np.hypot(r - s * np.cos(angles), s * np.sin(angles)))
        ring = 2 * np.pi ** ((dims - 1) / 2) / special.gamma((dims - 1) / 2)
        return ring * widest / 2 * shares @ (others * np.sin(angles) ** (dims - 2))

    kinks = [s for s in (r, abs(support - r)) if 0 < s < support]
    return integrate.quad(
        lambda s: profile(s) * s ** (dims - 1) * over_sphere(s), 0, support, points=kinks, limit=200
    )[0]


def lscv(data, bandwidth, kernel="gaussian", weights=None):
    """The score, and the integral of the estimate's square."""
    data = as_rows(data)
    r, dims = distances(data, data, bandwidth), data.shape[1]
    if kernel == "gaussian":
        overlaps = self_convolution(kernel, dims, r)
    else:
        distinct, places = np.unique(r, return_inverse=True)
        overlaps = np.array([self_convolution(kernel, dims, each) for each in distinct])[places]
    shares = np.full(len(data), 1 / len(data)) if weights is None else weights / np.sum(weights)
    peak, volume = (
        np.exp(log_peak(kernel, bandwidth, dims)),
        np.prod(np.diag(root_of(bandwidth, dims))),
    )
    square = peak**2 * volume * shares @ overlaps @ shares
    left_out = pdf(data, data, bandwidth, kernel, weights, np.arange(len(data)))
    return square - 2 * shares @ left_out, square


def mlcv(data, bandwidth, kernel="gaussian", weights=None):
    logs = logpdf(data, data, bandwidth, kernel, weights, np.arange(len(data)))
    return np.average(logs, weights=weights)
