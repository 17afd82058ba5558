"""Estimates whose bandwidth varies from place to place."""

import math
from typing import Any

from numpy.typing import ArrayLike

from kdefast import pickling
from kdefast.arrays import Floats
from kdefast.bandwidth.resolve import Bandwidth, resolve_bandwidth
from kdefast.bandwidth.variable import abramson_factors, is_per_sample, read_per_sample, shape_of
from kdefast.distribution.law import EstimateLaw
from kdefast.door.options import read_count, read_name, read_nan_policy
from kdefast.door.points import Targets
from kdefast.door.sample import Sample, read_sample
from kdefast.estimate import Estimate, Settings, read_settings
from kdefast.estimators.distribution import Distribution
from kdefast.sums.metric import Metric
from kdefast.variants.balloon import Balloon, NoLaw

_KINDS = {name: name for name in ("sample_point", "balloon")}


class AdaptiveKDE(Distribution):
    """A kernel density estimate whose kernels are wider where the data is sparse.

    Parameters
    ----------
    data : array_like, shape (n,) or (n, d)
    bandwidth : float, array_like, str or callable
        As for `KDE`: the typical bandwidth, or for a balloon only the shape of H. Or n numbers,
        which are then each sample's own h.
    kind : {"sample_point", "balloon"}
        ``"sample_point"`` gives each sample the bandwidth ``h (f_i / G)^(-1/2)`` (Abramson 1982),
        where f_i is the fixed estimate there and G the geometric mean of those, within 1e6
        times h. ``"balloon"`` takes the distance from each point to its kth nearest sample. It does
        not integrate to 1, so it has only `pdf`, `logpdf` and `grid`.
    k : int, optional
        For a balloon, by default the root of n, or more than are tied at any one place.
    kernel, weights, n_effective, rtol, nan_policy
        As for `KDE`.

    Examples
    --------
    >>> import kdefast
    >>> kde = kdefast.AdaptiveKDE([1, 2, 2, 3, 5, 8], bandwidth=1)
    >>> kde.factors.round(2)
    array([0.93, 0.8 , 0.8 , 0.91, 1.32, 1.42])
    >>> kde.pdf([2, 6]).round(4)
    array([0.2511, 0.0555])
    """

    _factors: Floats | None

    __slots__ = ("_factors", "_is_given", "_metric", "_settings")

    def __init__(
        self,
        data: ArrayLike,
        bandwidth: Bandwidth = "auto",
        *,
        kind: str = "sample_point",
        k: int | None = None,
        kernel: str = "gaussian",
        weights: ArrayLike | None = None,
        n_effective: float | None = None,
        rtol: float = 1e-6,
        nan_policy: str = "raise",
    ) -> None:
        kind = read_name(kind, "kind", _KINDS)
        sample = read_sample(data, weights, n_effective, read_nan_policy(nan_policy), own=True)
        settings = read_settings(kernel, rtol, 0.0, "auto")
        self._is_given = is_per_sample(bandwidth, sample)
        if kind == "balloon":
            if self._is_given:
                raise ValueError('a bandwidth for each sample needs kind="sample_point".')
            metric = shape_of(bandwidth, sample, settings.kernel)
            self._set_balloon(sample, metric, settings, None if k is None else _read_k(k, sample))
        elif k is not None:
            raise ValueError('k is for kind="balloon".')
        elif self._is_given:
            metric, factors = read_per_sample(bandwidth, sample)
            self._set_factors(sample, metric, settings, factors)
        else:
            metric = resolve_bandwidth(bandwidth, sample, settings.kernel)
            self._set_factors(sample, metric, settings, abramson_factors(sample, metric, settings))

    @property
    def bandwidth(self) -> float | Floats:
        """h or H, or each sample's h if those were given. Passing it back gives this estimate."""
        metric = self._metric
        return metric.scales[0] * self.factors if self._is_given else metric.as_bandwidth()

    @property
    def factors(self) -> Floats:
        """For each row, its bandwidth over the typical one; NaN if the row does not count."""
        if self._factors is None:
            raise ValueError("a balloon's bandwidths belong to the points, not to the samples.")
        rows = self._model.sample.rows
        return Targets(rows.cloud, (rows.count,), rows.kept).arrange(self._factors.copy())

    def _set_balloon(
        self, sample: Sample, metric: Metric, settings: Settings, k: int | None
    ) -> None:
        self._metric, self._settings, self._factors = metric, settings, None
        self._model, self._law = Balloon(Estimate(sample, metric, settings), k), NoLaw()

    def _set_factors(
        self, sample: Sample, metric: Metric, settings: Settings, factors: Floats
    ) -> None:
        self._metric, self._settings, self._factors = metric, settings, factors
        least = float(factors.min())
        self._model = estimate = Estimate(sample, metric.times(least), settings, factors / least)
        self._law = EstimateLaw(estimate)

    def __getstate__(self) -> dict[str, Any]:
        state = pickling.state_of(self._model.sample, self._metric, self._settings)
        k = self._model.k if isinstance(self._model, Balloon) else None
        return state | {"factors": self._factors, "given": self._is_given, "k": k}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["factors"] is None:
            self._set_balloon(*pickling.parts_from(state), state["k"])
        else:
            self._set_factors(*pickling.parts_from(state), state["factors"])
        self._is_given = state["given"]

    def __repr__(self) -> str:
        is_balloon = isinstance(self._model, Balloon)
        return self._summary("balloon" if is_balloon else "sample point")


def _read_k(given: Any, sample: Sample) -> int:
    size = max(1, math.floor(sample.own_size * (1 + 1e-9)))
    k = read_count(given, "k")
    if not 1 <= k <= size:
        raise ValueError(f"k must be from 1 to the sample's size of {size}, but it is {k}.")
    return k
