"""Plug-in selectors: the least asymptotic error, with the density's curvature estimated."""

import numpy as np

from kdefast.arrays import Floats
from kdefast.bandwidth.evidence import Covariance
from kdefast.bandwidth.search import fixed_width, least_matrix
from kdefast.bandwidth.study import Study


def direct(found: Study) -> Covariance:
    """Two stages of pilots (Wand and Jones 1994), which are round once the data is."""
    evidence = found.evidence
    if evidence.dims == 1 or found.form == "scalar":
        return evidence.kernel(found.width)
    return least_error(found, evidence.derivatives(evidence.pilot(found.pilot_width), 4)[1])


def least_error(found: Study, curvature: Floats) -> Covariance:
    """The H with the least ``R(K) / (n sqrt(det H)) + H : curvature : H / 4``.

    Smoothing that only the floor asks for is no bias, or it would squeeze the other axes.
    """
    evidence, width = found.evidence, found.width
    forced = evidence.excess(width)
    unit = evidence.whiten(evidence.kernel(width))[1]
    curvature = curvature * evidence.size / (evidence.roughness * unit)

    def error(matrix: Floats) -> tuple[float, Floats]:
        variance, smoothing = np.linalg.det(matrix) ** -0.5 / unit, matrix - forced
        bias = np.tensordot(curvature, smoothing)
        gradient = (bias - variance * np.linalg.inv(matrix)) / 2
        return variance + (bias * smoothing).sum() / 4, gradient

    best = least_matrix(error, True, width, evidence, found.form)
    return evidence.kernel(width) if best is None else best


def sheather_jones(found: Study) -> Covariance:
    """Solve the equation (Sheather and Jones 1991), for its widest root."""
    evidence, n = found.evidence, found.evidence.size
    second = evidence.functional(2, 1.24 * n ** (-1 / 7))
    third = evidence.functional(3, 1.23 * n ** (-1 / 9))
    factor = 1.357 * (second / third) ** (1 / 7)

    def update(width: float) -> float:
        curvature = evidence.functional(2, factor * width ** (5 / 7))
        return evidence.best_width(curvature * n / (n - 1))

    root = fixed_width(update, 1.2 * found.width, 1.3, 1000)
    assert root, "the update grows as width^(5/7) at both extremes, so it crosses the width"
    return evidence.kernel(root)
