"""Unnormalised kernel sums, with signed and multiple weights."""

import numpy as np
from numpy.typing import ArrayLike

from kdefast.arrays import Cloud, Floats
from kdefast.bandwidth.given import read_bandwidth
from kdefast.door.options import read_name, read_nan_policy, read_tolerances
from kdefast.door.points import read_targets
from kdefast.door.rows import read_rows
from kdefast.door.sample import weight_unit
from kdefast.kernels import KERNELS_AND_ALIASES
from kdefast.sums.planner import METHOD_NAMES, planner
from kdefast.sums.problem import Request, Sources


def kernel_sum(
    sources: ArrayLike,
    targets: ArrayLike,
    bandwidth: ArrayLike,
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
        A number h, one number per axis, or the matrix H.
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
    rows = read_rows(sources, weights, "sources", omit, own=False, signed=True)
    points = read_targets(targets, rows.schema, "targets")
    if isinstance(bandwidth, str) or callable(bandwidth):
        raise TypeError("kernel_sum needs a numeric bandwidth, such as KDE(sources).bandwidth.")
    metric = read_bandwidth(bandwidth, rows.schema)
    metric.require_measurable(rows.cloud, "sources")
    rtol, atol = read_tolerances(rtol, atol)

    parts = _PositiveParts(rows.weights, len(rows.cloud.points))
    radial = read_name(kernel, "kernel", KERNELS_AND_ALIASES)
    summed = Sources(rows.cloud, parts.weights, parts.totals, metric, radial)
    sums = planner(summed, read_name(method, "method", METHOD_NAMES), rtol)
    found = np.zeros((len(parts.totals), 0))
    if points.cloud:
        metric.require_measurable(points.cloud, "targets")
        cloud = rows.cloud if targets is sources and rows.kept is None else points.cloud
        found = sums.sum(Request(cloud, rtol, parts.split(atol)))
    signed = parts.combine(found)
    return points.arrange(signed.T if weights is not None and np.ndim(weights) == 2 else signed[0])


class _PositiveParts:
    """Columns of signed weights as differences of non-negative ones, in a safe scale."""

    def __init__(self, weights: Cloud | None, count: int) -> None:
        self.weights: Floats | None = None
        self.totals = [float(count)]
        self._factors = [(0, 1.0)]  # For each part, its column and what that was multiplied by.
        if weights is None:
            return
        self._factors = []
        for column, (low, high) in enumerate(zip(weights.low, weights.high, strict=True)):
            if high > 0 or low == 0:
                self._factors.append((column, weight_unit(high)))
            if low < 0:
                self._factors.append((column, -weight_unit(low)))
        self.weights = weights.points
        if not self._are_the_columns():
            parts = [np.maximum(weights.points[:, c] * factor, 0) for c, factor in self._factors]
            self.weights = np.array(parts).T
        self.totals = [float(part.sum()) for part in self.weights.T]

    def _are_the_columns(self) -> bool:
        return all(factor == 1 for _, factor in self._factors)

    def split(self, atol: float) -> list[float]:
        return [min(atol / 2 * abs(factor), 1e150) for _, factor in self._factors]

    def combine(self, sums: Floats) -> Floats:
        if self._are_the_columns():
            return sums
        signed = np.zeros((self._factors[-1][0] + 1, sums.shape[1]))
        for (column, factor), part in zip(self._factors, sums, strict=True):
            signed[column] += part / factor
        return signed
