"""statsmodels' density of one variable."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from kdefast.arrays import Cloud, Floats
from kdefast.compat._common import LARGE_RTOL, REFUSALS, estimate_of, tolerance
from kdefast.estimate import Estimate
from kdefast.kde import KDE
from kdefast.line import Line
from kdefast.optional import needs

with needs("statsmodels"):
    from scipy.special import entr
    from statsmodels.nonparametric.bandwidths import select_bandwidth
    from statsmodels.nonparametric.kde import KDEUnivariate as _Peer
    from statsmodels.nonparametric.kde import kernel_switch
    from statsmodels.tools.validation import float_like

_NAMES = {
    "gau": "gaussian",
    "epa": "epanechnikov",
    "uni": "uniform",
    "tri": "triangular",
    "biw": "biweight",
    "triw": "triweight",
    "cos": "cosine",
    "tric": "tricube",
}
_NAMES_BY_CLASS = {kernel_switch[key]: name for key, name in _NAMES.items()}


class _Model:
    """The rows inside the clip, under the peer's kernel object. Programs assign to its members."""

    def __init__(self, endog: Floats, kernel: Any, clip: Any) -> None:
        self._origin = _inputs(endog, kernel)
        if type(kernel) not in _NAMES_BY_CLASS:
            raise ValueError("the core lacks this kernel.")
        self.kernel, self.bandwidth = _NAMES_BY_CLASS[type(kernel)], kernel.h
        self.data, self.weights = _inside(endog, kernel.weights, clip)
        self._estimates: dict[float, Estimate] = {}

    def is_of(self, endog: Floats, kernel: Any) -> bool:
        return self._origin == _inputs(endog, kernel)

    def estimate(self, rtol: float) -> Estimate:
        if rtol not in self._estimates:
            self._estimates[rtol] = estimate_of(
                self.data, self.bandwidth, kernel=self.kernel, weights=self.weights, rtol=rtol
            )
        return self._estimates[rtol]

    def distribution(self, count: int, sign: int = 1) -> KDE:
        """Of the data or their mirror image, for so many points."""
        data, rtol = sign * self.data, tolerance(len(self.data) * count)
        return KDE(data, self.bandwidth, kernel=self.kernel, weights=self.weights, rtol=rtol)


def _inputs(endog: Floats, kernel: Any) -> tuple[Any, ...]:
    """By value, as programs also change the arrays in place."""
    weights = None if kernel.weights is None else np.asarray(kernel.weights).tobytes()
    return type(kernel), kernel.h, np.asarray(endog).tobytes(), weights


def _cached(compute: Callable[[Any], Any]) -> property:
    """Read-only and kept until the next fit. What the library refuses is the peer's to answer."""
    name = compute.__name__

    @wraps(compute)
    def get(self: "KDEUnivariate") -> Any:
        with suppress(*REFUSALS):
            self._model()
            if name not in self._cache:
                self._cache[name] = compute(self)
            return self._cache[name]
        return getattr(_Peer, name).__get__(self)

    return property(get)


class KDEUnivariate(_Peer):
    """``statsmodels.nonparametric.KDEUnivariate``, with its sums done by kdefast.

    The arguments, the bandwidth rules and the grid are statsmodels' own. Every result describes
    one estimate, that of the observations inside `clip`. The kernel ``"cos2"`` is left to
    statsmodels.

    Examples
    --------
    >>> from kdefast.compat.statsmodels import KDEUnivariate
    >>> kde = KDEUnivariate([1, 2, 2, 3, 5, 8]).fit(kernel="epa", bw=2)
    >>> kde.evaluate([2, 6, 20]).round(4)
    array([0.2188, 0.0469, 0.    ])
    >>> kde.support.shape, kde.icdf[[0, -1]].round(6)
    ((512,), array([-1., 10.]))
    """

    _cache: dict[str, Any]
    _clip: Any = (-math.inf, math.inf)
    _kept: _Model | None = None

    def fit(
        self,
        kernel: str = "gau",
        bw: str | float | Callable[[Floats, Any], float] = "normal_reference",
        fft: bool = True,
        weights: ArrayLike | None = None,
        gridsize: int | None = None,
        adjust: float = 1,
        cut: float = 3,
        clip: tuple[float, float] = (-np.inf, np.inf),
    ) -> Self:
        """Choose the bandwidth `bw`, and find the `density` at the even nodes of `support`.

        `fft` takes any kernel and weights. It rounds the number of nodes up to a power of two, and
        allows an error of 1e-9 of the largest value.
        """
        with suppress(*REFUSALS):
            if kernel in _NAMES:
                return self._fit(kernel, bw, fft, weights, gridsize, adjust, cut, clip)
        if fft and kernel in kernel_switch and (kernel != "gau" or weights is not None):
            count = len(_inside(self.endog, None, clip)[0])
            fft, gridsize = False, _node_count(count, fft, gridsize)
        super().fit(kernel, bw, fft, weights, gridsize, adjust, cut, clip)
        self._clip, self._kept = clip, None
        return self

    def evaluate(self, point: ArrayLike) -> Any:
        """The density at a point or a sequence of them, as a one-dimensional array."""
        with suppress(*REFUSALS):
            model, points = self._model(), np.asarray(point)
            if points.ndim <= 1 and points.size and points.dtype.kind in "biuf":
                cloud = Cloud.of(points.astype(float, copy=False).reshape(-1, 1))
                estimate = model.estimate(tolerance(len(model.data) * points.size))
                if math.isfinite(cloud.high[0] - cloud.low[0]):
                    return estimate.at(cloud, False)
                return _beside_infinities(estimate, cloud.points)
        return super().evaluate(point)

    @_cached
    def cdf(self) -> Floats:
        """The distribution function at `support`."""
        return self._model().distribution(len(self.support)).cdf(self.support)

    @_cached
    def sf(self) -> Floats:
        """The survival function at `support`. It keeps its digits where `cdf` is nearly 1."""
        return self._model().distribution(len(self.support), -1).cdf(-self.support)

    @_cached
    def cumhazard(self) -> Any:
        """Minus the log of `sf`."""
        with np.errstate(divide="ignore"):
            return -np.where(self.cdf < 0.5, np.log1p(-self.cdf), np.log(self.sf))

    @_cached
    def icdf(self) -> Floats:
        """The estimate's quantiles at ``linspace(0, 1, len(support))``.

        The Gaussian kernel's first and last are infinite, so the ends of `support` stand for them.
        """
        count = len(self.support)
        quantiles = self._model().distribution(count).ppf(np.linspace(0, 1, count))
        finite = np.concatenate([quantiles[np.isfinite(quantiles)], self.support[[0, -1]]])
        return quantiles.clip(finite.min(), finite.max())

    @_cached
    def entropy(self) -> float:
        """The differential entropy of the estimate."""
        return Line(self._model().estimate(LARGE_RTOL)).integral(entr)

    def _fit(
        self,
        kernel: str,
        bw: Any,
        fft: bool,
        weights: Any,
        gridsize: int | None,
        adjust: float,
        cut: float,
        clip: Any,
    ) -> Self:
        data, shares = _inside(self.endog, weights, clip)
        if not len(data):
            raise ValueError("no observation is inside the clip.")
        shape = kernel_switch[kernel]()
        shape.h = h = _bandwidth(bw, data, shape) * adjust
        count = _node_count(len(data), fft, gridsize)
        rtol = LARGE_RTOL if fft else tolerance(len(data) * count)
        estimate = estimate_of(data, h, kernel=_NAMES[kernel], weights=shares, rtol=rtol)

        # Rows without weight are not in the estimate, but the grid covers them too.
        _, (low,), (high,) = estimate.sample.cloud if shares is None else Cloud.of(data[:, None])
        support = np.linspace(low - cut * h, high + cut * h, count)
        nodes = Cloud.of(support[:, None])
        if fft:
            self.density = estimate.on_grid(nodes, [support], None)
        else:
            self.density = estimate.at(nodes, False)

        if weights is not None:
            shape.weights = np.asarray(weights) / np.sum(weights)
        self.support, self.bw, self.kernel = support, h, shape
        self.bw_method = bw if isinstance(bw, str) else "user-given"
        self._clip, self._kept, self._cache = clip, None, {}
        return self

    def _model(self) -> _Model:
        if not hasattr(self, "density"):
            raise ValueError("there is no estimate before fit.")
        if self._kept is None or not self._kept.is_of(self.endog, self.kernel):
            self._kept = _Model(self.endog, self.kernel, self._clip)
        return self._kept

    def __getstate__(self) -> dict[str, Any]:
        """The peer's kernel objects hold a lambda, so they are saved as how to make them."""
        state: dict[str, Any] = self.__dict__ | {"_kept": None}
        if type(state.get("kernel")) in kernel_switch.values():
            kernel = state.pop("kernel")
            state["_recipe"] = type(kernel), kernel.h, kernel.weights
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "_recipe" in state:
            kind, h, weights = self.__dict__.pop("_recipe")
            self.kernel = kind(h=h)
            self.kernel.weights = weights


def _inside(endog: Floats, weights: Any, clip: Any) -> tuple[Floats, Any]:
    """Copies of the observations strictly between the limits, so not NaN, and of their weights."""
    is_inside = (endog > clip[0]) & (endog < clip[1])
    if weights is not None and np.shape(weights) != endog.shape:
        raise ValueError("there must be one weight for each observation.")
    return endog[is_inside], None if weights is None else np.asarray(weights)[is_inside]


def _bandwidth(given: Any, data: Floats, kernel: Any) -> Any:
    if isinstance(given, str):
        return select_bandwidth(data, given, kernel)
    return float(given(data, kernel)) if callable(given) else float_like(given, "bw")


def _node_count(observations: int, fft: bool, gridsize: int | None) -> int:
    count = max(observations, 512 if fft else 50) if gridsize is None else gridsize
    if count < 1:
        raise ValueError("the grid needs a node.")
    return 1 << math.ceil(math.log2(count)) if fft else count


def _beside_infinities(estimate: Estimate, points: Floats) -> Floats:
    values, is_finite = np.where(np.isnan(points[:, 0]), np.nan, 0.0), np.isfinite(points[:, 0])
    if is_finite.any():
        values[is_finite] = estimate.at(Cloud.of(points[is_finite]), False)
    return values
