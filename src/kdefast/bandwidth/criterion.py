"""The form that estimates of the squared error share."""

from typing import NamedTuple

import numpy as np

from kdefast.arrays import Floats
from kdefast.bandwidth.evidence import Covariance, Evidence
from kdefast.bandwidth.own_images import OwnImages

#: The terms of the integral of f^2, less twice the mean of f at the points.
SQUARED_ERROR = [(1.0, 2.0), (-2.0, 1.0)]


class Criterion(NamedTuple):
    """``constant + variance / sqrt(det H)``, plus ``factor * overlap(multiple * H + pilot)`` for
    each term, and likewise for each of the terms in the points' own images."""

    evidence: Evidence
    variance: float
    terms: list[tuple[float, float]]  # (factor, multiple)
    pilot: Covariance = 0.0
    constant: float = 0.0
    own_terms: tuple[tuple[float, float, OwnImages], ...] = ()

    def __call__(self, kernel: Covariance) -> float:
        evidence, pilot = self.evidence, self.pilot
        if not (isinstance(kernel, float) and isinstance(pilot, float)):
            kernel, pilot = evidence.matrix(kernel), evidence.matrix(pilot)
        score = self.variance * evidence.whiten(kernel)[1]
        for factor, multiple in self.terms:
            score += factor * evidence.overlap(multiple * kernel + pilot)
        for factor, multiple, images in self.own_terms:
            score += factor * images.overlap(multiple * kernel)[0]
        return score + self.constant

    def with_gradient(self, kernel: Floats) -> tuple[float, Floats]:
        """By the heat equation, an overlap's gradient is half its second derivatives."""
        evidence = self.evidence
        score = self.variance * evidence.whiten(kernel)[1]
        gradient = -score / 2 * np.linalg.inv(kernel)
        for factor, multiple in self.terms:
            value, second = evidence.derivatives(multiple * kernel + evidence.matrix(self.pilot), 2)
            score += factor * value
            gradient += factor * multiple / 2 * second
        for factor, multiple, images in self.own_terms:
            value, slope = images.overlap(multiple * kernel)
            score += factor * value
            gradient += factor * multiple * slope
        return score + self.constant, gradient
