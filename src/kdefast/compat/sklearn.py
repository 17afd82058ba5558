"""scikit-learn's `KernelDensity`."""

import math
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kdefast.arrays import Cloud, Floats
from kdefast.compat._common import REFUSALS, estimate_of, open_radius, tolerance
from kdefast.estimate import Estimate
from kdefast.kernels import KERNELS_AND_ALIASES
from kdefast.optional import needs

with needs("scikit-learn"):
    from sklearn.neighbors import KernelDensity as _Peer
    from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

__all__ = ["KernelDensity"]

_EUCLIDEAN = {"euclidean", "l2", "minkowski", "p"}  # The last two, with no parameters.


class _Fitted:
    """The training data, and the latest estimate made of it."""

    def __init__(self, data: Floats, weights: Floats | None) -> None:
        self.data, self.weights = data, weights
        self._latest: tuple[tuple[float, str, float], Estimate] | None = None

    def estimate(self, bandwidth: float, kernel: str, rtol: float) -> Estimate:
        latest, key = self._latest, (bandwidth, kernel, rtol)
        if latest is None or latest[0] != key:
            width = open_radius(bandwidth) if kernel == "tophat" else bandwidth
            name = KERNELS_AND_ALIASES[kernel].name
            made = estimate_of(self.data, width, kernel=name, weights=self.weights, rtol=rtol)
            latest = self._latest = key, made
        return latest[1]

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_latest": None}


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

    _fitted: _Fitted | None
    _tree: Any

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Any:
        """Keep the (n, d) data, and set `bandwidth_`. `y` is ignored."""
        self._validate_params()
        is_ours = isinstance(self, KernelDensity)  # Not a subclass from before patch().
        if not is_ours or self.metric not in _EUCLIDEAN or self.metric_params:
            return _Peer.fit(self, X, y, sample_weight)
        self._choose_algorithm(self.algorithm, self.metric)  # Refuses a tree that lacks the metric.
        data = validate_data(self, X, order="C", dtype=np.float64, copy=True)
        weights = None
        if sample_weight is not None:
            weights = _check_sample_weight(sample_weight, data, copy=True, ensure_non_negative=True)
        count, dims = data.shape
        rules = {"scott": count, "silverman": count * (dims + 2) / 4}
        size = rules.get(self.bandwidth)
        self.bandwidth_ = self.bandwidth if size is None else size ** (-1 / (dims + 4))
        self._fitted, self._tree = _Fitted(data, weights), None
        return self

    def score_samples(self, X: ArrayLike) -> Any:
        """The log of the density at each row of X."""
        check_is_fitted(self)
        if fitted := getattr(self, "_fitted", None):
            points = validate_data(self, X, dtype=np.float64, reset=False)
            # An error of e in the log is one of exp(e) - 1 in the density.
            rtol = math.log1p(min(self.rtol, 0.1)) or tolerance(len(fitted.data) * len(points))
            with suppress(*REFUSALS, KeyError):
                estimate = fitted.estimate(float(self.bandwidth_), self.kernel, rtol)
                return estimate.at(Cloud.of(np.require(points, requirements="A")), log=True)
        return _Peer.score_samples(self, X)

    @property
    def tree_(self) -> Any:
        """scikit-learn's own tree of the data, which is built when it is first read."""
        if self._tree is None and (fitted := self._fitted):
            original = _Peer(**{name: getattr(self, name) for name in _Peer._get_param_names()})
            self._tree = original.fit(fitted.data, sample_weight=fitted.weights).tree_
        return self._tree

    @tree_.setter
    def tree_(self, tree: Any) -> None:
        """Then the tree is the estimate."""
        self._fitted, self._tree = None, tree
