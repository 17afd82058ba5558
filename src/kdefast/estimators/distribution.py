"""What an estimator has if its density is a probability distribution."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kdefast.arrays import Floats
from kdefast.distribution.law import Law
from kdefast.distribution.levels import levels
from kdefast.door.boxes import read_boxes
from kdefast.door.options import read_count, read_probabilities
from kdefast.door.points import read_targets
from kdefast.estimators.base import Estimator


class Distribution(Estimator):
    __slots__ = ("_law",)

    _law: Law

    def cdf(self, points: ArrayLike) -> Floats:
        """The probability of at most each point, in one dimension. Either tail is within ``rtol``.

        Examples
        --------
        >>> import kdefast
        >>> kdefast.KDE([0.0, 4.0], bandwidth=1, kernel="uniform").cdf([-0.5, 2, 9]).round(6)
        array([0.125, 0.5  , 1.   ])
        """
        self._require_one_axis()
        targets = read_targets(points, self._schema, endless=True)
        values = self._law.below(targets.cloud.points[:, 0]) if targets.cloud else np.empty(0)
        return targets.arrange(values)

    def ppf(self, q: ArrayLike) -> NDArray[Any]:
        """The inverse of `cdf`, at probabilities from 0 to 1 in any shape.

        An endless tail ends at infinity, or for times at NaT.

        Examples
        --------
        >>> import kdefast
        >>> kdefast.KDE([0.0, 4.0], bandwidth=1, kernel="uniform").ppf([0, 0.125, 0.75]).round(6)
        array([-1. , -0.5,  4. ])
        """
        self._require_one_axis()
        shares = read_probabilities(q, "q")
        values = self._law.quantiles(shares.ravel()) if shares.size else np.empty(0)
        return self._schema.restore_axis(values, 0).reshape(shares.shape)[()]

    def probability(self, low: ArrayLike | None, high: ArrayLike | None) -> Floats:
        """The mass in a box, or in each of several.

        Parameters
        ----------
        low, high : array_like, shape (..., d)
            Its corners, which broadcast. None or an infinity is no limit. On a periodic axis the
            arc runs up from `low`, through the seam if need be.

        Examples
        --------
        >>> import kdefast
        >>> kde = kdefast.KDE([[0, 0], [4, 0]], bandwidth=1)
        >>> print(kde.probability([-1, 0], [1, None]).round(4))
        0.171
        """
        lows, highs, shape = read_boxes(low, high, self._model.sample)
        found = self._law.probabilities(lows, highs) if lows.size else np.empty(0)
        return found.reshape(shape)[()]

    def sample(self, n: int, rng: np.random.Generator | int | None = None) -> NDArray[Any]:
        """Random points from the estimate: (n,) for (n,) data, and otherwise (n, d).

        `rng` is a generator or a seed, as for `numpy.random.default_rng`.

        Examples
        --------
        >>> import kdefast
        >>> kdefast.KDE([0.0, 1.0], bandwidth=0.5, bounds=(0, 1)).sample(1000, rng=0).min() > 0
        np.True_
        """
        count = read_count(n, "n")
        points = self._law.draw(max(count, 1), np.random.default_rng(rng))
        return self._schema.restore(points[:count])

    @property
    def mean(self) -> Any:
        """Of the estimate: one value for (n,) data, and otherwise d."""
        return self._schema.restore(self._law.moments()[0][None].copy())[0]

    @property
    def covariance(self) -> float | Floats:
        """Of the estimate, kernel and all: the variance for (n,) data, and otherwise (d, d)."""
        covariance = self._law.moments()[1]
        return covariance.item() if self._schema.flat else covariance.copy()

    def stderr(self, points: ArrayLike | None = None) -> Floats:
        """The standard error of `pdf` at this bandwidth, for a sample of size `n_effective`.

        It measures the noise alone, and not the bias that smoothing brings.

        Examples
        --------
        >>> import kdefast, numpy as np
        >>> kde = kdefast.KDE(np.random.default_rng(0).normal(size=10_000), bandwidth=0.2)
        >>> kde.pdf([0, 2]).round(3), kde.stderr([0, 2]).round(3)
        (array([0.38 , 0.058]), array([0.006, 0.003]))
        """
        return self._at(points, self._law.errors)

    def levels(self, masses: ArrayLike) -> Floats:
        """For each mass, the density above which the estimate has that much.

        These are the contours of the smallest regions with those probabilities. Each region's
        mass is right to about 0.002.

        Examples
        --------
        >>> import kdefast
        >>> kdefast.KDE([[0, 0]], bandwidth=1).levels([0.68, 0.95]).round(3)
        array([0.051, 0.008])
        """
        shares = read_probabilities(masses, "masses")
        return levels(self._model, self._law.draw, shares.ravel()).reshape(shares.shape)[()]

    def _require_one_axis(self) -> None:
        if (dims := self._schema.dims) != 1:
            raise ValueError(
                f"cdf and ppf need data in one dimension, but this has {dims}. Use probability, or "
                "a marginal."
            )
