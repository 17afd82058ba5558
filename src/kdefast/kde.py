"""The kernel density estimator, and its one-shot form."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from kdefast import pickling
from kdefast.arrays import Floats
from kdefast.bandwidth.resolve import Bandwidth, resolve_bandwidth
from kdefast.cumulative import Cumulative
from kdefast.door.bounds import Bounds, Period, confined
from kdefast.door.options import read_nan_policy, read_probabilities
from kdefast.door.points import Targets, read_targets
from kdefast.door.sample import Sample, read_sample
from kdefast.estimate import Estimate, Settings, read_settings
from kdefast.grid import Grid, make_grid
from kdefast.sums.planner import Plan

Size: TypeAlias = int | Sequence[int] | None
Limits: TypeAlias = ArrayLike | Sequence[float | Sequence[float | None] | None] | None


class KDE:
    """A kernel density estimate, ``f(x) = sum_i w_i K(H^(-1/2) (x - x_i)) / sqrt(det H)``.

    It is immutable, holds its own copy of the data, pickles, and may be shared between threads.
    What one call builds is kept, so later calls are cheap.

    Parameters
    ----------
    data : array_like, shape (n,) or (n, d)
        One row per point: an array, a list, or a pandas or Polars series or frame.
    bandwidth : float, array_like, str or callable
        A number h, one number per axis, or the matrix H (``h^2 I`` for a number). h is the standard
        deviation of a Gaussian kernel and the radius of a compact one. Or the name of a selector:
        see `select_bandwidth`. Or a function that takes the rows in use and returns any of these.
    kernel : str
        ``"gaussian"``, ``"epanechnikov"``, ``"uniform"``, ``"triangular"``, ``"biweight"``,
        ``"triweight"``, ``"tricube"``, ``"cosine"`` or ``"exponential"``. All are radial.
    weights : array_like, shape (n,), optional
        Non-negative, in any scale. A row of weight zero does not count.
    n_effective : float, optional
        The sample size that selectors use, by default ``sum(w)^2 / sum(w^2)``. With
        ``weights.sum()``, the weights are counts and act as repeated rows.
    rtol, atol : float
        Every density is within ``atol + rtol * exact`` of the exact sum.
    method : {"auto", "direct", "tree", "binned", "fgt"}
        They differ in speed alone.
    nan_policy : {"raise", "omit"}
        What to do about rows with missing values. Masked rows are always omitted.

    Examples
    --------
    >>> import kdefast
    >>> kde = kdefast.KDE([1, 2, 2, 3, 5, 8], bandwidth=1)
    >>> kde.pdf([2, 6]).round(4)
    array([0.2144, 0.0501])
    """

    __slots__ = ("__weakref__", "_cumulative", "_estimate")

    def __init__(
        self,
        data: ArrayLike,
        bandwidth: Bandwidth = "auto",
        *,
        kernel: str = "gaussian",
        weights: ArrayLike | None = None,
        n_effective: float | None = None,
        bounds: Bounds = None,
        period: Period = None,
        boundary: str = "reflect",
        rtol: float = 1e-6,
        atol: float = 0.0,
        method: str = "auto",
        nan_policy: str = "raise",
    ) -> None:
        sample = read_sample(data, weights, n_effective, read_nan_policy(nan_policy), own=True)
        sample = confined(sample, bounds, period, boundary)
        self._estimate = _estimate(sample, bandwidth, read_settings(kernel, rtol, atol, method))
        self._cumulative: Cumulative | None = None

    @property
    def bandwidth(self) -> float | Floats:
        """h in one dimension, and otherwise H. Passing it back gives the same estimate."""
        return self._estimate.metric.as_bandwidth()

    @property
    def H(self) -> Floats:
        """The (d, d) bandwidth matrix."""
        return self._estimate.metric.matrix()

    @property
    def kernel(self) -> str:
        """The kernel's name."""
        return self._estimate.kernel.name

    @property
    def n_effective(self) -> float:
        """The effective sample size."""
        return self._estimate.sample.n_effective

    def pdf(self, points: ArrayLike | None = None, *, leave_one_out: bool = False) -> Floats:
        """The density, within ``atol + rtol * exact`` at every point.

        Parameters
        ----------
        points : array_like, shape (..., d), optional
            For (n,) data, any shape. By default the samples themselves, with one result for each
            row of the data and NaN for one that was omitted.
        leave_one_out : bool
            At each sample, use the estimate made without it.

        Returns
        -------
        ndarray, shape (...)

        Examples
        --------
        >>> import kdefast
        >>> kde = kdefast.KDE([[0, 0], [0, 1], [3, 0]], bandwidth=1)
        >>> kde.pdf([[0, 0.5], [3, 3]]).round(4)
        array([0.0942, 0.0007])
        >>> kde.pdf(leave_one_out=True).round(4)
        array([0.0492, 0.0488, 0.0014])
        """
        return self._evaluate(points, leave_one_out, log=False)

    def logpdf(self, points: ArrayLike | None = None, *, leave_one_out: bool = False) -> Floats:
        """The log of the density, within ``rtol`` however far from the data. Arguments as `pdf`.

        Examples
        --------
        >>> import kdefast
        >>> kdefast.KDE([0.0, 1.0], bandwidth=0.1).logpdf([0.5, 101.0]).round(2)
        array([-1.1120000e+01, -4.9999931e+05])
        """
        return self._evaluate(points, leave_one_out, log=True)

    def cdf(self, points: ArrayLike) -> Floats:
        """The probability of at most each point, in one dimension. Either tail is within ``rtol``.

        Examples
        --------
        >>> import kdefast
        >>> kdefast.KDE([0.0, 4.0], bandwidth=1, kernel="uniform").cdf([-0.5, 2, 9])
        array([0.125, 0.5  , 1.   ])
        """
        cumulative = self._distribution()
        targets = read_targets(points, self._estimate.sample.rows.schema, endless=True)
        return targets.arrange(
            cumulative.below(targets.cloud.points[:, 0]) if targets.cloud else np.empty(0)
        )

    def ppf(self, q: ArrayLike) -> Floats:
        """The inverse of `cdf`, at probabilities from 0 to 1 in any shape.

        Examples
        --------
        >>> import kdefast
        >>> kdefast.KDE([0.0, 4.0], bandwidth=1, kernel="uniform").ppf([0, 0.125, 0.75]).round(6)
        array([-1. , -0.5,  4. ])
        """
        cumulative, shares = self._distribution(), read_probabilities(q, "q")
        (origin,) = self._estimate.sample.rows.schema.origin or [0.0]
        return (cumulative.quantiles(shares.ravel()) + origin).reshape(shares.shape)[()]

    def grid(self, size: Size = None, limits: Limits = None) -> Grid:
        """The density on a regular grid, within ``atol + rtol * (its largest value)``.

        Parameters
        ----------
        size : int or sequence of int, optional
            The nodes along each axis. By default, enough for a step finer than the bandwidth.
        limits : (low, high) or one such pair per axis, optional
            The first and last nodes; None stands for a default. Data outside them still counts. By
            default they cover the data and the kernel's reach, less far stragglers that hold at
            most 0.5% of the weight.

        Examples
        --------
        >>> import kdefast
        >>> kde = kdefast.KDE([[0, 0], [0, 1], [3, 0]], bandwidth=1)
        >>> kde.grid(size=(50, 40)).values.shape
        (50, 40)
        """
        return make_grid(self._estimate, size, limits)

    def plan(self, points: ArrayLike | None = None) -> Plan:
        """How ``pdf(points)`` would be served now. To find out, it may build a tree.

        Examples
        --------
        >>> import kdefast, numpy as np
        >>> kde = kdefast.KDE(np.random.default_rng(0).normal(size=100_000))
        >>> kde.plan().method, kde.plan([0.0]).method
        ('binned', 'direct')
        """
        estimate = self._estimate
        cloud = estimate.sample.cloud if points is None else self._read(points).cloud
        if cloud is None:
            return Plan("direct", 0.0, {})
        return Plan.of(estimate.sums.explain(estimate.request(cloud)))

    def _distribution(self) -> Cumulative:
        self._cumulative = self._cumulative or Cumulative(self._estimate)
        return self._cumulative

    def _read(self, points: ArrayLike) -> Targets:
        return read_targets(points, self._estimate.sample.rows.schema)

    def _evaluate(self, points: ArrayLike | None, leave_one_out: bool, log: bool) -> Floats:
        estimate, rows = self._estimate, self._estimate.sample.rows
        if points is not None:
            if leave_one_out:
                raise ValueError("leave_one_out applies at the samples, so it takes no points.")
            targets = self._read(points)
            return targets.arrange(
                estimate.at(targets.cloud, log) if targets.cloud else np.empty(0)
            )
        kept = estimate.leaving_one_out(log) if leave_one_out else estimate.at(rows.cloud, log)
        values = Targets(rows.cloud, (rows.count,), rows.kept).arrange(kept)
        if rows.weightless and rows.weightless.cloud:
            values[rows.weightless.usable] = estimate.at(rows.weightless.cloud, log)
        return values

    def __getstate__(self) -> dict[str, Any]:
        return pickling.state_of(self._estimate)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._estimate, self._cumulative = pickling.estimate_from(state), None

    def __repr__(self) -> str:
        count, dims = self._estimate.sample.cloud.points.shape
        scales = np.array2string(np.array(self._estimate.metric.scales), precision=4, threshold=6)
        return f"<KDE of {count} points in {dims}-D, {self.kernel} kernel, scales {scales}>"


def density(
    data: ArrayLike,
    bandwidth: Bandwidth = "auto",
    *,
    size: Size = None,
    limits: Limits = None,
    kernel: str = "gaussian",
    weights: ArrayLike | None = None,
    n_effective: float | None = None,
    bounds: Bounds = None,
    period: Period = None,
    boundary: str = "reflect",
    rtol: float = 1e-6,
    atol: float = 0.0,
    method: str = "auto",
    nan_policy: str = "raise",
) -> Grid:
    """Estimate a density on a regular grid in one call, without copying float64 data.

    The same as ``KDE(data, bandwidth, ...).grid(size, limits)``; see `KDE` and `KDE.grid`.

    Examples
    --------
    >>> import kdefast, numpy as np
    >>> grid = kdefast.density(np.random.default_rng(0).normal(size=100_000))
    >>> print(np.trapezoid(grid.values, grid.axes[0]).round(4))
    1.0
    """
    sample = read_sample(data, weights, n_effective, read_nan_policy(nan_policy), own=False)
    sample = confined(sample, bounds, period, boundary)
    settings = read_settings(kernel, rtol, atol, method)
    return make_grid(_estimate(sample, bandwidth, settings), size, limits)


def _estimate(sample: Sample, bandwidth: Bandwidth, settings: Settings) -> Estimate:
    return Estimate(sample, resolve_bandwidth(bandwidth, sample, settings.kernel), settings)
