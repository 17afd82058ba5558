"""The forms of a bandwidth matrix: full, diagonal, or a multiple of the identity."""

from typing import Literal, TypeAlias

import numpy as np

from kdefast.arrays import Floats
from kdefast.summaries import Spread

Form: TypeAlias = Literal["full", "diagonal", "scalar"]
FORMS: dict[str, Form] = {"full": "full", "diagonal": "diagonal", "scalar": "scalar"}
_THINNEST = 1e-10  # The least eigenvalue left to a correlation matrix.


def definite(shape: Spread) -> Spread:
    """With some width in every direction, whatever rounding has left."""
    if len(shape.deviations) == 1:
        return shape
    shortfall = _THINNEST - np.linalg.eigvalsh(shape.correlation)[0]
    if shortfall <= 0:
        return shape
    eye = np.eye(len(shape.deviations))
    return Spread(shape.deviations, (shape.correlation + shortfall * eye) / (1 + shortfall))


def spread_of(matrix: Floats, scales: Floats) -> Spread:
    """Of a covariance matrix whose axes are in units of `scales`."""
    deviations = np.sqrt(matrix.diagonal())
    return definite(Spread(scales * deviations, matrix / deviations / deviations[:, None]))


def inverse_root(matrix: Floats) -> Floats:
    """The lower triangular map that whitens a covariance matrix."""
    return np.tril(np.linalg.inv(np.linalg.cholesky(matrix)))


def is_flat(shape: Spread) -> bool:
    """Whether it has no more width in some direction than `definite` gives."""
    return bool(np.linalg.eigvalsh(shape.correlation)[0] < 2 * _THINNEST)


def restricted(shape: Spread, form: Form) -> Spread:
    """The matrix of a form that has the same curvature along the axes, or on their average."""
    if form == "full":
        return shape
    deviations = shape.deviations / np.sqrt(np.linalg.inv(shape.correlation).diagonal())
    if form == "scalar":
        least = deviations.min()
        deviations[:] = least / np.sqrt(np.mean((least / deviations) ** 2))
    return Spread(deviations, np.eye(len(deviations)))


def at_least(matrix: Floats, floor: Floats) -> Floats:
    """A covariance matrix, widened in just the directions in which it is under a floor."""
    if not floor.any():
        return matrix
    if np.count_nonzero(matrix) + np.count_nonzero(floor - np.diag(floor.diagonal())) == len(floor):
        return np.maximum(matrix, floor)
    root = np.linalg.cholesky(matrix)
    ratios, axes = np.linalg.eigh(np.linalg.solve(root, np.linalg.solve(root, floor).T))
    excess = root @ axes * np.sqrt(np.maximum(ratios - 1, 0))
    return np.asarray(matrix + excess @ excess.T)


def floored(shape: Spread, floors: Floats) -> Spread:
    """`at_least`, for a least width on each axis."""
    scales = np.maximum(shape.deviations, floors)
    shares = shape.deviations / scales
    matrix = shape.correlation * np.outer(shares, shares) + np.diag(_THINNEST * (shares < 1))
    return spread_of(at_least(matrix, np.diag((floors / scales) ** 2)), scales)
