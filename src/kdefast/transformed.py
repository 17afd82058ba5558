"""Estimates made on a transformed scale."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from typing import Any, Self

from numpy.typing import ArrayLike

from kdefast import pickling
from kdefast.arrays import Floats
from kdefast.bandwidth.resolve import Bandwidth, resolve_bandwidth
from kdefast.door.options import read_name, read_nan_policy
from kdefast.door.pairs import per_axis
from kdefast.door.sample import read_sample
from kdefast.estimate import Estimate, read_settings
from kdefast.estimators.distribution import Distribution
from kdefast.variants.carried import Carried
from kdefast.variants.mapping import TRANSFORMS, AxisMaps


class TransformedKDE(Distribution):
    """A kernel density estimate of transformed data, carried back to the data's own scale.

    That suits skewed and heavy-tailed data, whose tails a fixed bandwidth leaves rough.

    Parameters
    ----------
    data : array_like, shape (n,) or (n, d)
    transform : str, or one for each axis, or a mapping from axes to them
        ``"log"`` for positive values, ``"logit"`` for those between 0 and 1, ``"champernowne"``
        for values from 0 up with a Pareto tail (Buch-Larsen et al. 2005), or None for an axis that
        stays as it is.
    bandwidth : float, array_like, str or callable
        As for `KDE`, on the transformed scale.
    kernel, weights, n_effective, rtol, nan_policy
        As for `KDE`.

    Examples
    --------
    >>> import kdefast
    >>> kde = kdefast.TransformedKDE([1, 10, 100], "log", bandwidth=1)
    >>> kde.pdf([-1, 1, 100]).round(4), kde.ppf(0.5).round(4)
    (array([0.    , 0.1424, 0.0014]), np.float64(10.0))
    """

    __slots__ = ()

    _model: Carried

    def __init__(
        self,
        data: ArrayLike,
        transform: str | Sequence[str | None] | Mapping[Any, str | None],
        bandwidth: Bandwidth = "auto",
        *,
        kernel: str = "gaussian",
        weights: ArrayLike | None = None,
        n_effective: float | None = None,
        rtol: float = 1e-6,
        nan_policy: str = "raise",
    ) -> None:
        sample = read_sample(data, weights, n_effective, read_nan_policy(nan_policy), own=True)
        settings = read_settings(kernel, rtol, 0.0, "auto")
        is_one = not isinstance(transform, Sequence) or isinstance(transform, str)
        names = per_axis(transform, "transform", sample.rows.schema, is_one)
        kinds = [read_name("identity" if n is None else n, "transform", TRANSFORMS) for n in names]
        maps = AxisMaps.fitted(sample, kinds)
        image = maps.image()
        metric = resolve_bandwidth(bandwidth, image, settings.kernel)
        self._model = self._law = Carried(maps, Estimate(image, metric, settings))

    @property
    def bandwidth(self) -> float | Floats:
        """h or H, on the transformed scale. Passing it back gives the same estimate."""
        return self._model.inner.metric.as_bandwidth()

    @classmethod
    def _of(cls, model: Carried) -> Self:
        kde = cls.__new__(cls)
        kde._model = kde._law = model
        return kde

    def __getstate__(self) -> dict[str, Any]:
        maps, inner = self._model.maps, self._model.inner
        state = pickling.state_of(maps.sample, inner.metric, inner.settings)
        return state | {"transforms": [(each.name, *astuple(each)) for each in maps.transforms]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        sample, metric, settings = pickling.parts_from(state)
        transforms = [TRANSFORMS[name](*fitted) for name, *fitted in state["transforms"]]
        maps = AxisMaps(sample, transforms)
        self._model = self._law = Carried(maps, Estimate(maps.image(), metric, settings))

    def __repr__(self) -> str:
        return self._summary(", ".join(each.name for each in self._model.maps.transforms))
