"""The kernel density estimator, and its one-shot form."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from kdefast import pickling
from kdefast.arrays import Complexes, Floats
from kdefast.bandwidth.resolve import Bandwidth, resolve_bandwidth
from kdefast.distribution.characteristic import characteristic
from kdefast.distribution.law import EstimateLaw
from kdefast.distribution.slices import conditional, marginal
from kdefast.door.bounds import Bounds, Period, confined
from kdefast.door.options import read_nan_policy
from kdefast.door.points import read_axes, read_place, read_targets
from kdefast.door.sample import Sample, read_sample
from kdefast.estimate import Estimate, Settings, read_settings
from kdefast.estimators.base import Limits, Size
from kdefast.estimators.shape import Shaped
from kdefast.grid import Grid, make_grid
from kdefast.sums.planner import Plan


class KDE(Shaped):
    """A kernel density estimate, ``f(x) = sum_i w_i K(H^(-1/2) (x - x_i)) / sqrt(det H)``.

    It is immutable, holds its own copy of the data, pickles, and may be shared between threads.
    What one call builds is kept, so later calls are cheap.

    Parameters
    ----------
    data : array_like, shape (n,) or (n, d)
        One row per point: an array, a list, or a pandas or Polars series or frame. Dates and
        durations are read as seconds.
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
    bounds : (low, high), one such pair per axis, or a mapping from axes to pairs, optional
        Where the density can be; None is no bound. Outside them it is 0, and its mass is still 1.
    period : float, one per axis, or a mapping from axes to them, optional
        Of an angle or a time of day; None for an axis that has none.
    boundary : {"reflect", "linear"}
        How the estimate meets a bound. Reflection makes it level there. The local linear kernel
        follows a slope, at the price of more noise.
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

    __slots__ = ()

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
        self._set(_estimate(sample, bandwidth, read_settings(kernel, rtol, atol, method)))

    @property
    def bandwidth(self) -> float | Floats:
        """h in one dimension, and otherwise H. Passing it back gives the same estimate."""
        return self._model.metric.as_bandwidth()

    @property
    def H(self) -> Floats:
        """The (d, d) bandwidth matrix."""
        return self._model.metric.matrix()

    def marginal(self, axes: Any | Sequence[Any]) -> Self:
        """The estimate of one axis or of several, by position or name. For the Gaussian kernel.

        Examples
        --------
        >>> import kdefast
        >>> kdefast.KDE([[0, 0], [0, 1], [3, 0]], bandwidth=1).marginal(0).pdf([0, 3]).round(4)
        array([0.2674, 0.1359])
        """
        is_one = not np.iterable(axes) or isinstance(axes, str)
        positions = read_axes([axes] if is_one else axes, self._schema)
        return self._of(marginal(self._model, positions, is_one))

    def conditional(self, values: Mapping[Any, Any]) -> Self:
        """The estimate of the other axes, given ``{axis: value}``. For the Gaussian kernel.

        Examples
        --------
        >>> import kdefast
        >>> kde = kdefast.KDE([[0, 0], [0, 1], [3, 10]], bandwidth=0.5)
        >>> print(kde.conditional({0: 0}).mean.round(4), kde.conditional({0: 3}).mean.round(4))
        0.5 10.0
        """
        if not isinstance(values, Mapping):
            raise TypeError(f"conditional takes a mapping such as {{0: 1.5}}, not {values!r:.60}.")
        schema, axes = self._schema, read_axes(values, self._schema)
        if len(axes) == schema.dims:
            raise ValueError("the condition leaves no axis free. For a density there, use pdf.")
        pairs = zip(axes, values.values(), strict=True)
        fixed = {axis: read_place(value, "the condition", schema, axis) for axis, value in pairs}
        return self._of(conditional(self._model, fixed))

    def characteristic_function(self, t: ArrayLike) -> Complexes:
        """The mean of ``exp(i t . X)`` under the estimate, within an absolute ``rtol``.

        The frequencies have the shape of `pdf`'s points. For times, they are in radians a second.

        Examples
        --------
        >>> import kdefast
        >>> kdefast.KDE([-1.0, 1.0], bandwidth=0.5).characteristic_function([0, 2]).real.round(4)
        array([ 1.    , -0.2524])
        """
        found = read_targets(t, self._schema._replace(origin=None, times=None), "t")
        values = characteristic(self._model, found.cloud) if found.cloud else np.empty(0, complex)
        return found.arrange(values)

    def plan(self, points: ArrayLike | None = None) -> Plan:
        """How ``pdf(points)`` would be served now. To find out, it may build a tree.

        Examples
        --------
        >>> import kdefast, numpy as np
        >>> kde = kdefast.KDE(np.random.default_rng(0).normal(size=100_000))
        >>> kde.plan().method, kde.plan([0.0]).method
        ('binned', 'direct')
        """
        own = self._model.sample.cloud
        if not (cloud := own if points is None else read_targets(points, self._schema).cloud):
            return Plan("direct", 0.0, {})
        offer = self._model.explain(cloud)
        return Plan(offer.method, offer.seconds, offer.describe())

    @classmethod
    def _of(cls, estimate: Estimate) -> Self:
        kde = cls.__new__(cls)
        kde._set(estimate)
        return kde

    def _set(self, estimate: Estimate) -> None:
        self._model, self._law, self._modes = estimate, EstimateLaw(estimate), None

    def __getstate__(self) -> dict[str, Any]:
        return pickling.state_of(self._model.sample, self._model.metric, self._model.settings)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._set(Estimate(*pickling.parts_from(state)))

    def __repr__(self) -> str:
        scales = np.array2string(np.array(self._model.metric.scales), precision=4, threshold=6)
        return self._summary(f"scales {scales}")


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
    """Estimate a density on a regular grid in one call, without copying an array of data.

    The same as ``KDE(data, bandwidth, ...).grid(size, limits)``; see `KDE` and `KDE.grid`.

    Examples
    --------
    >>> import kdefast, numpy as np
    >>> grid = kdefast.density(np.random.default_rng(0).normal(size=100_000))
    >>> print(np.trapezoid(grid.values, grid.axes[0]).round(4))
    1.0
    """
    omit = read_nan_policy(nan_policy)
    sample = read_sample(data, weights, n_effective, omit, own=False, in_place=True)
    sample = confined(sample, bounds, period, boundary)
    settings = read_settings(kernel, rtol, atol, method)
    return make_grid(_estimate(sample, bandwidth, settings, is_borrowed=True), size, limits)


def _estimate(
    sample: Sample, bandwidth: Bandwidth, settings: Settings, is_borrowed: bool = False
) -> Estimate:
    metric = resolve_bandwidth(bandwidth, sample, settings.kernel)
    return Estimate(sample, metric, settings, None, is_borrowed)
