"""SciPy's `gaussian_kde`."""

import math
from contextlib import suppress
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from kdefast.arrays import Floats
from kdefast.compat._common import LARGE_RTOL, REFUSALS, density_at, estimate_of
from kdefast.distribution.law import EstimateLaw
from kdefast.distribution.probabilities import box_probability

if TYPE_CHECKING:
    _Peer = Any  # Its stubs make final or read-only what programs assign to.
else:
    from scipy.stats import gaussian_kde as _Peer

__all__ = ["gaussian_kde"]

# With no more pairs of a sample and a point, SciPy's sum ends before our checks of the input do.
_TINY_WORK = 12_000
_LOG_COST = 3  # To SciPy, in terms of its sum.
# SciPy sums an interval over fewer rows than this sooner than a table gives it.
_INTERVAL_ROWS = 10_000
# A table costs about as much as so many intervals, and so many rows for each bandwidth of range.
_TABLE_PASSES, _ROWS_PER_BANDWIDTH = 8, 500


class _Table(NamedTuple):
    """A distribution, with copies of what it was made from."""

    inputs: list[Floats]
    law: EstimateLaw


class gaussian_kde(_Peer):
    """`scipy.stats.gaussian_kde`, with its sums done by kdefast.

    Small jobs are exact, and large ones are within 1e-9 of each value. Like the original, it reads
    `dataset`, `weights` and `cho_cov` afresh at each call.

    Parameters
    ----------
    dataset : array_like, shape (n,) or (d, n)
    bw_method : {"scott", "silverman"}, float or callable, optional
        Gives the factor by which the data's spread is scaled to make the kernel's.
    weights : array_like, shape (n,), optional

    Examples
    --------
    >>> from kdefast.compat.scipy import gaussian_kde
    >>> gaussian_kde([1, 2, 2, 3, 5, 8], bw_method=0.5)([2, 6]).round(4)
    array([0.1825, 0.0581])
    """

    # The helpers are functions, and the fallbacks name the peer, because a subclass made before
    # patch() that calls `scipy.stats.gaussian_kde.evaluate(self, ...)` arrives here too.

    def evaluate(self, points: ArrayLike) -> Any:
        """The density at each column of `points`, which has shape (d, m), or (m,) in 1-D."""
        with suppress(*REFUSALS):
            if (columns := _servable(self, points, 1)) is not None:
                return _density(self, columns, _kernel(self), False) * self.weights.sum()
        return _Peer.evaluate(self, points)

    __call__ = evaluate

    def logpdf(self, x: ArrayLike) -> Any:
        """The log of the density. Points are as for `evaluate`."""
        # With a zero weight, SciPy's logs can be NaN.
        cost = _LOG_COST if self.weights.all() else math.inf
        with suppress(*REFUSALS):
            if (columns := _servable(self, x, cost)) is not None:
                return _density(self, columns, _kernel(self), True) + math.log(self.weights.sum())
        return _Peer.logpdf(self, x)

    def integrate_gaussian(self, mean: ArrayLike, cov: ArrayLike) -> Any:
        """The integral of the density times a normal one."""
        centre, spread = np.atleast_1d(np.squeeze(mean)), np.atleast_2d(cov)
        if self.n > _TINY_WORK and centre.shape == (self.d,) and spread.shape == (self.d, self.d):
            with suppress(*REFUSALS):
                values = _density(self, centre[:, None], self.covariance + spread, False)
                return values[0] * self.weights.sum()
        return _Peer.integrate_gaussian(self, mean, cov)

    def integrate_kde(self, other: Any) -> Any:
        """The integral of the product of two estimates."""
        if other.d == self.d:
            with suppress(*REFUSALS):
                values = _density(self, other.dataset, self.covariance + other.covariance, False)
                return (values * other.weights).sum() * self.weights.sum()
        return _Peer.integrate_kde(self, other)

    def integrate_box_1d(self, low: Any, high: Any) -> Any:
        """The probability between two values, in one dimension."""
        if self.n > _INTERVAL_ROWS and all(isinstance(end, Real) for end in (low, high)):
            with suppress(*REFUSALS):
                if not np.isnan([low, high]).any() and (law := _distribution(self)):
                    ends = np.sort(np.array([[[low]], [[high]]], np.float64), axis=0)
                    mass = law.probabilities(*ends)[0] * self.weights.sum()
                    return mass if low <= high else -mass
        return _Peer.integrate_box_1d(self, low, high)

    def integrate_box(
        self, low_bounds: ArrayLike, high_bounds: ArrayLike, maxpts: Any = None, **options: Any
    ) -> Any:
        """The probability of a box. Above three dimensions, it is SciPy's quasi-Monte Carlo sum."""
        if self.d == np.size(low_bounds) == np.size(high_bounds) == 1 and set(options) <= {"rng"}:
            return self.integrate_box_1d(np.ravel(low_bounds)[0], np.ravel(high_bounds)[0])
        if 1 < self.d <= 3 and set(options) <= {"rng"}:
            with suppress(*REFUSALS):
                low, high = np.array([low_bounds, high_bounds], np.float64).reshape(2, self.d)
                if (low <= high).all():
                    data, matrix = self.dataset.T, self.covariance
                    estimate = estimate_of(data, matrix, weights=self.weights, rtol=LARGE_RTOL)
                    return np.float64(box_probability(estimate, low, high)) * self.weights.sum()
        return _Peer.integrate_box(self, low_bounds, high_bounds, maxpts, **options)

    def set_bandwidth(self, bw_method: Any = None) -> None:
        """Choose the factor again, as `bw_method` of the constructor does."""
        _Peer.set_bandwidth(self, bw_method)
        # In place of SciPy's lambdas, which do not pickle.
        if callable(bw_method):
            self.covariance_factor: Any = partial(bw_method, self)
        elif bw_method is not None and not isinstance(bw_method, str):
            self.covariance_factor = partial(_unchanged, bw_method)

    def marginal(self, dimensions: ArrayLike) -> "gaussian_kde":
        """The estimate of some of the variables."""
        kde: gaussian_kde = _Peer.marginal(self, dimensions)
        kde.__class__ = gaussian_kde
        kde.set_bandwidth(kde.factor)
        return kde

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_table": None}


def _servable(kde: Any, points: ArrayLike, cost: float) -> Floats | None:
    """The points as columns, unless the job is tiny or has a precision other than float64."""
    columns = np.atleast_2d(np.asarray(points))
    if cost * kde.n * columns.size <= _TINY_WORK * kde.d or columns.ndim != 2:
        return None
    if np.common_type(kde.covariance, columns) is not np.float64:
        return None
    return columns.T if columns.shape == (1, kde.d) else columns


def _kernel(kde: Any) -> Floats:
    """The square of `cho_cov`. Unless a program set that, `covariance` is it less rounded."""
    root, stated = np.tril(kde.cho_cov), kde.covariance
    square = np.einsum("ik,jk", root, root)
    return np.asarray(stated if (abs(square - stated) <= 1e-14 * abs(stated)).all() else square)


def _density(kde: Any, columns: Floats, matrix: Floats, log: bool) -> Floats:
    data = np.asarray(kde.dataset).T
    return density_at(data, columns.T, matrix, weights=kde.weights, log=log)


def _distribution(kde: Any) -> EstimateLaw | None:
    """A table of it, once intervals by SciPy have cost about as much as making one."""
    live, table = [kde.dataset, kde.weights, kde.covariance], getattr(kde, "_table", None)
    if table and all(map(np.array_equal, live, table.inputs)):
        return cast(_Table, table).law
    kde._intervals = getattr(kde, "_intervals", 0) + 1
    spare = (kde._intervals - _TABLE_PASSES) * kde.n
    width = math.sqrt(kde.covariance.item())
    if spare < 0 or spare * width < _ROWS_PER_BANDWIDTH * np.ptp(kde.dataset):
        return None
    data, weights, matrix = inputs = [np.array(array) for array in live]
    law = EstimateLaw(estimate_of(data.T, matrix, weights=weights, rtol=LARGE_RTOL))
    kde._table, kde._intervals = _Table(inputs, law), 0
    return law


def _unchanged(factor: Any) -> Any:
    return factor
