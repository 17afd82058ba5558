"""What every estimator has: its density, at points and on grids."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kdefast.arrays import Cloud, Floats
from kdefast.door.bounds import Bounds
from kdefast.door.points import Targets, read_targets
from kdefast.door.schema import Schema
from kdefast.grid import Grid, make_grid
from kdefast.model import Model

Size: TypeAlias = int | Sequence[int] | None
Limits: TypeAlias = Bounds


class Estimator:
    __slots__ = ("__weakref__", "_model")

    _model: Model

    @property
    def kernel(self) -> str:
        """The kernel's name."""
        return self._model.kernel.name

    @property
    def n_effective(self) -> float:
        """The effective sample size."""
        return self._model.sample.n_effective

    @property
    def _schema(self) -> Schema:
        return self._model.sample.rows.schema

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
        return self._density(points, leave_one_out, log=False)

    def logpdf(self, points: ArrayLike | None = None, *, leave_one_out: bool = False) -> Floats:
        """The log of the density, within ``rtol`` however far from the data. Arguments as `pdf`.

        Examples
        --------
        >>> import kdefast
        >>> kdefast.KDE([0.0, 1.0], bandwidth=0.1).logpdf([0.5, 101.0]).round(2)
        array([-1.1120000e+01, -4.9999931e+05])
        """
        return self._density(points, leave_one_out, log=True)

    def grid(self, size: Size = None, limits: Limits = None) -> Grid:
        """The density on a regular grid, within ``atol + rtol * (its largest value)``.

        Parameters
        ----------
        size : int or sequence of int, optional
            The nodes along each axis. By default, enough for a step finer than the bandwidth.
        limits : (low, high) or one such pair per axis, optional
            The first and last nodes; None stands for a default. Data outside them still counts. By
            default they cover the data and the kernel's reach, within any bounds, less far
            stragglers that hold at most 0.5% of the weight.

        Examples
        --------
        >>> import kdefast
        >>> kde = kdefast.KDE([[0, 0], [0, 1], [3, 0]], bandwidth=1)
        >>> kde.grid(size=(50, 40)).values.shape
        (50, 40)
        """
        return make_grid(self._model, size, limits)

    def _density(self, points: ArrayLike | None, leave_one_out: bool, log: bool) -> Floats:
        if leave_one_out and points is not None:
            raise ValueError("leave_one_out applies at the samples, so it takes no points.")
        model = self._model
        at_samples = (lambda: model.leaving_one_out(log)) if leave_one_out else None
        return self._at(points, lambda cloud: model.at(cloud, log), at_samples)

    def _at(
        self,
        points: ArrayLike | None,
        function: Callable[[Cloud], NDArray[Any]],
        at_samples: Callable[[], NDArray[Any]] | None = None,
        none: NDArray[Any] | None = None,
    ) -> NDArray[Any]:
        """In the points' shape, or for each row of the data. `none` is the answer for no points."""
        if points is not None:
            targets = read_targets(points, self._schema)
            if targets.cloud:
                return targets.arrange(function(targets.cloud))
            return targets.arrange(np.empty(0) if none is None else none)
        rows = self._model.sample.rows
        kept = at_samples() if at_samples else function(rows.cloud)
        values = Targets(rows.cloud, (rows.count,), rows.kept).arrange(kept)
        if rows.weightless and rows.weightless.cloud:
            values[rows.weightless.usable] = function(rows.weightless.cloud)
        return values

    def _summary(self, details: str) -> str:
        count, dims = self._model.sample.cloud.points.shape
        name = type(self).__name__
        return f"<{name} of {count} points in {dims}-D, {self.kernel} kernel, {details}>"
