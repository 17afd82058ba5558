"""The slopes and peaks of a fixed-bandwidth estimate."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kdefast.arrays import Floats, Indices
from kdefast.distribution.modes import Modes
from kdefast.estimate import Estimate
from kdefast.estimators.distribution import Distribution
from kdefast.tasks import task


class Shaped(Distribution):
    __slots__ = ("_modes",)

    _model: Estimate
    _modes: Modes | None

    def gradient(self, points: ArrayLike | None = None) -> Floats:
        """The density's first derivatives, of shape (..., d). For (n,) data, the points' shape.

        Every kernel but the uniform has them. Points are as for `pdf`.

        Examples
        --------
        >>> import kdefast
        >>> kdefast.KDE([[0, 0]], bandwidth=1).gradient([1, 0.5]).round(4)
        array([-0.0852, -0.0426])
        """
        return self._derivatives(points, 1)

    def hessian(self, points: ArrayLike | None = None) -> Floats:
        """Its second derivatives, of shape (..., d, d). For (n,) data, the points' shape.

        The Gaussian, biweight, triweight and tricube kernels have them.

        Examples
        --------
        >>> import kdefast
        >>> kdefast.KDE([0.0], bandwidth=1).hessian([0, 2]).round(4)
        array([-0.3989,  0.162 ])
        """
        return self._derivatives(points, 2)

    def modes(self) -> NDArray[Any]:
        """The peaks that the samples climb to by mean shift, the highest first.

        Returns
        -------
        ndarray, shape (k, d), or (k,) for (n,) data

        Examples
        --------
        >>> import kdefast
        >>> kdefast.KDE([1, 2, 2, 3, 9], bandwidth=1).modes().round(3)
        array([2., 9.])
        """
        return self._schema.restore(self._climbed().points.copy())

    def cluster(self, points: ArrayLike | None = None) -> Indices:
        """For each point, the index in `modes` of the peak that it climbs to.

        Points are as for `pdf`. The label is -1 for one that is omitted or out of bounds, or that
        reaches a peak that no sample does.

        Examples
        --------
        >>> import kdefast
        >>> kde = kdefast.KDE([1, 2, 2, 3, 9], bandwidth=1)
        >>> kde.cluster(), kde.cluster([-50, 7])
        (array([0, 0, 0, 0, 1]), array([0, 1]))
        """
        with task("clustering", (self._modes is None) + (points is not None)):
            modes = self._climbed()
            with task("climbing", 1):
                labels = self._at(points, modes.labels, modes.at_samples.copy)
        return np.asarray(np.nan_to_num(labels, nan=-1), np.intp)[()]

    def _climbed(self) -> Modes:
        if self._modes is None:
            with task("climbing", 1):
                self._modes = Modes(self._model)
        return self._modes

    def _derivatives(self, points: ArrayLike | None, order: int) -> Floats:
        shape = () if self._schema.flat else (self._schema.dims,) * order
        return self._at(
            points,
            lambda cloud: self._model.derivatives(cloud, order).T.reshape(-1, *shape),
            none=np.empty((0, *shape)),
        )
