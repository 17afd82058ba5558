"""scikit-learn's `KernelDensity`."""

import math
from contextlib import suppress
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from kdefast.arrays import Cloud, Floats
from kdefast.compat._common import REFUSALS, estimate_of, needs, tolerance
from kdefast.estimate import Estimate
from kdefast.kernels import KERNELS_AND_ALIASES

with needs("scikit-learn"):
    from sklearn.neighbors import KernelDensity as _Peer
    from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

__all__ = ["KernelDensity"]

_EUCLIDEAN = {"euclidean", "l2", "minkowski", "p"}  # The last two, with no parameters.


class _Fitted:
    """The training data, and what is built from it on first use."""

    def __init__(self, data: Floats, weights: Floats | None) -> None:
        self.data, self.weights = data, weights
        self.tree: Any = None
        self._estimates: dict[tuple[float, str, float], Estimate] = {}

    def estimate(self, bandwidth: float, kernel: str, rtol: float) -> Estimate:
        if (estimate := self._estimates.get(key := (bandwidth, kernel, rtol))) is None:
            if kernel == "tophat":  # Its support is open, and only this kernel can tell.
                bandwidth *= 1 - 2.0**-51
            name = KERNELS_AND_ALIASES[kernel].name
            estimate = estimate_of(
                self.data, bandwidth, kernel=name, weights=self.weights, rtol=rtol
            )
            self._estimates = dict([*self._estimates.items()][-1:]) | {key: estimate}
        return estimate

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_estimates": {}}


class KernelDensity(_Peer):
    """`sklearn.neighbors.KernelDensity`, with its sums done by kdefast.

    The parameters are scikit-learn's. Every density is within ``rtol`` of the exact one, and so
    within ``atol + rtol * exact``. An ``rtol`` of zero is exact on small jobs and 1e-9 on large
    ones. A metric other than the Euclidean is left to scikit-learn.

    Examples
    --------
    >>> from kdefast.compat.sklearn import KernelDensity
    >>> KernelDensity(bandwidth=1).fit([[1], [2], [2], [3], [5], [8]]).score_samples([[2]]).round(3)
    array([-1.54])
    """

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Keep the (n, d) data, and set `bandwidth_`. `y` is ignored."""
        self._validate_params()
        self._choose_algorithm(self.algorithm, self.metric)  # Refuses a tree that lacks the metric.
        data, weights = validate_data(self, X, order="C", dtype=np.float64, copy=True), None
        if sample_weight is not None:
            weights = _check_sample_weight(sample_weight, data, copy=True, ensure_non_negative=True)
        count, dims = data.shape
        rules = {"scott": count, "silverman": count * (dims + 2) / 4}
        size = rules.get(self.bandwidth)
        self.bandwidth_ = self.bandwidth if size is None else size ** (-1 / (dims + 4))
        self._fitted = _Fitted(data, weights)
        if not self._is_euclidean():
            self._fitted.tree = self._plant()
        return self

    def score_samples(self, X: ArrayLike) -> Any:
        """The log of the density at each row of X."""
        check_is_fitted(self)
        if self._is_euclidean():
            points = validate_data(self, X, dtype=np.float64, reset=False)
            # An error of e in the log is one of exp(e) - 1 in the density.
            rtol = math.log1p(min(self.rtol, 0.1)) or tolerance(
                len(self._fitted.data) * len(points)
            )
            with suppress(*REFUSALS, KeyError):
                estimate = self._fitted.estimate(float(self.bandwidth_), self.kernel, rtol)
                return estimate.at(Cloud.of(np.require(points, requirements="A")), log=True)
        return super().score_samples(X)

    @property
    def tree_(self) -> Any:
        """scikit-learn's own tree of the data, which is built when it is first read."""
        fitted = self._fitted
        if fitted.tree is None:
            fitted.tree = self._plant()
        return fitted.tree

    def _plant(self) -> Any:
        original = _Peer(**{name: getattr(self, name) for name in _Peer._get_param_names()})
        return original.fit(self._fitted.data, sample_weight=self._fitted.weights).tree_

    def _is_euclidean(self) -> bool:
        return self.metric in _EUCLIDEAN and not self.metric_params
