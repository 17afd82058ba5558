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
