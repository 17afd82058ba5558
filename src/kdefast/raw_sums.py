"""Unnormalised kernel sums, with signed and multiple weights."""

from datetime import timedelta

import numpy as np
from numpy.typing import ArrayLike

from kdefast.arrays import Floats
from kdefast.bandwidth.given import read_bandwidth
from kdefast.door.options import read_name, read_nan_policy, read_tolerances
from kdefast.door.points import read_targets
from kdefast.door.rows import read_rows
from kdefast.kernels import KERNELS_AND_ALIASES
from kdefast.sums.planner import METHOD_NAMES, planner
from kdefast.sums.problem import Sources
from kdefast.sums.signed import PositiveParts


def kernel_sum(
    sources: ArrayLike,
    targets: ArrayLike,
    bandwidth: ArrayLike | timedelta,
    *,
    weights: ArrayLike | None = None,
    kernel: str = "gaussian",
    rtol: float = 1e-6,
    atol: float = 0.0,
    method: str = "auto",
    nan_policy: str = "raise",
) -> Floats:
    """``sum_i w_i K(u_i) / K(0)`` at each target, where ``u_i = H^(-1/2) (target - source_i)``.

    Each sum is within ``atol + rtol * sum_i abs(w_i) K(u_i) / K(0)`` of the exact one.

    Parameters
    ----------
    sources : array_like, shape (n,) or (n, d)
    targets : array_like, shape (..., d)
        For (n,) sources, any shape.
    bandwidth : float or array_like
        A number h, one number per axis, or the matrix H. Along an axis of dates or durations, a
        duration or a number of seconds.
    weights : array_like, shape (n,) or (n, k), optional
        Of any sign; by default ones. k columns give k sums in one pass.
    kernel, rtol, atol, method, nan_policy
        As for `KDE`.

    Returns
    -------
    ndarray, shape (...) or (..., k)

    Examples
    --------
    Kernel regression is the ratio of two sums:

    >>> import kdefast, numpy as np
    >>> x = np.linspace(0, 6, 1000)
    >>> sums = kdefast.kernel_sum(x, [1.5, 4.5], 0.05, weights=np.c_[np.sin(x), np.ones(1000)])
    >>> (sums[:, 0] / sums[:, 1]).round(2)
    array([ 1.  , -0.98])
    """
    omit = read_nan_policy(nan_policy)
    rows = read_rows(sources, weights, "sources", omit, own=False, signed=True, in_place=True)
    points = read_targets(targets, rows.schema, "targets", narrow=True)
    if isinstance(bandwidth, str) or callable(bandwidth):
        raise TypeError("kernel_sum needs a numeric bandwidth, such as KDE(sources).bandwidth.")
    metric = read_bandwidth(bandwidth, rows.schema)
    metric.require_measurable(rows.cloud, "sources")
    rtol, atol = read_tolerances(rtol, atol)

    parts = PositiveParts(rows.weights, len(rows.cloud.points))
    radial = read_name(kernel, "kernel", KERNELS_AND_ALIASES)
    summed = Sources(rows.cloud, parts.weights, parts.totals, metric, radial, is_borrowed=True)
    sums = planner(summed, read_name(method, "method", METHOD_NAMES), rtol)
    found = np.zeros((len(parts.totals), 0))
    if points.cloud:
        metric.require_measurable(points.cloud, "targets")
        cloud = rows.cloud if targets is sources and rows.kept is None else points.cloud
        found = sums.sum(parts.request(cloud, rtol, atol))
    signed = parts.combine(found)
    return points.arrange(signed.T if weights is not None and np.ndim(weights) == 2 else signed[0])
