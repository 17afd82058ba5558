"""The widest bandwidth on an axis of finite length. Flat data would ask for an infinite one."""

import math

import numpy as np

from kdefast.arrays import Floats
from kdefast.domain import Domain

_WIDEST = 0.5  # Of the length. Such a Gaussian leaves little but a constant.
_FREE = 1e100  # As good as no limit, and safe to divide.
_FILLED = 4.0  # Data fills an axis if the ceiling is within so many of its deviations.


class Ceiling:
    """In the units that `whitening` leads to. The `floors`, in the data's, come before it."""

    def __init__(self, domain: Domain | None, whitening: Floats, floors: Floats | None) -> None:
        self.width = math.inf  # Of the widest round Gaussian under it.
        if domain is None:
            return
        root = np.linalg.inv(whitening)
        scales = np.hypot.reduce(root, axis=1)
        self._axes, self._limits = root / scales[:, None], np.full(len(root), _FREE)
        for interval in domain.intervals:
            axis = interval.axis
            widest = max(_WIDEST * interval.length, 0.0 if floors is None else floors.item(axis))
            self._limits[axis] = min(widest / scales.item(axis), _FREE)
        self.width = float(self._limits.min())

    @property
    def is_low(self) -> bool:
        """Whether the data spreads over an axis, as it does if it is flat."""
        return self.width < _FILLED

    def lowered(self, matrix: Floats) -> Floats:
        """A covariance matrix, shrunk along each axis on which it is too wide."""
        if (shrinking := self._shrinking(matrix)) is None:
            return matrix
        return shrinking @ matrix @ shrinking.T

    def pulled_back(self, matrix: Floats, gradient: Floats) -> Floats:
        """From a gradient at the lowered matrix to that at the matrix."""
        if (shrinking := self._shrinking(matrix)) is None:
            return gradient
        gradient, axes = shrinking.T @ gradient @ shrinking, self._axes
        variances = self._variances(matrix)
        stretches = (axes @ matrix @ gradient @ np.linalg.inv(axes)).diagonal() / variances
        return np.asarray(gradient - axes.T * (stretches * (variances**0.5 > self._limits)) @ axes)

    def _variances(self, matrix: Floats) -> Floats:
        return np.diagonal(self._axes @ matrix @ self._axes.T)

    def _shrinking(self, matrix: Floats) -> Floats | None:
        if self.width == math.inf:
            return None
        shares = np.minimum(self._limits / self._variances(matrix) ** 0.5, 1)
        if shares.min() >= 1:
            return None
        return np.asarray(np.linalg.solve(self._axes, shares[:, None] * self._axes))
