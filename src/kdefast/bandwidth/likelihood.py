"""Likelihood cross-validation: the greatest mean log density of the points, each left out."""

import math

import numpy as np

from kdefast.arrays import Floats
from kdefast.bandwidth.evidence import Covariance
from kdefast.bandwidth.given import metric_of_spread
from kdefast.bandwidth.search import least_matrix, least_width
from kdefast.bandwidth.study import Study
from kdefast.estimate import Estimate, Settings
from kdefast.kernels import GAUSSIAN, Kernel

_WIDEST = 4.0  # In units of the data's own scale.
_UNLIKELY = 1e100  # Stands for the loss when some point has no other within reach.
_UNBOUNDED = (
    'the "mlcv" score has no maximum on this data: it keeps rising as the kernel flattens, as it '
    'does when many points share a place, a line or a plane. Use "auto".'
)


def most_likely(found: Study, kernel: Kernel) -> Covariance:
    """The shape is the best for the Gaussian, and the size for the kernel itself."""
    evidence, dims = found.evidence, found.evidence.dims

    def loss(covariance: Covariance, kernel: Kernel = GAUSSIAN) -> float:
        metric = metric_of_spread(evidence.in_data_units(covariance), kernel)
        estimate = Estimate(evidence.sample, metric, Settings(kernel))
        return min(-evidence.sample.mean_of(estimate.leaving_one_out(log=True)), _UNLIKELY)

    def best_width(shape: Floats | None, start: float, kernel: Kernel) -> Covariance:
        def sized(width: float) -> Covariance:
            if shape is None:
                return evidence.kernel(width)
            return evidence.ceiling.lowered(shape * (width / start) ** 2)

        span = 8 ** (1 / dims)
        floor = evidence.narrowest if shape is None else start * _share_of(evidence.floor, shape)
        usual = (start / span, start * span**0.5)
        limits = (start / span**3.5, max(_WIDEST, 25 * start))
        ratio, ceiling = span**0.2, evidence.ceiling.width
        width = least_width(lambda w: loss(sized(w), kernel), usual, limits, floor, ratio, ceiling)
        if width == math.inf:
            raise ValueError(
                '"mlcv" would choose a bandwidth wider than the bulk of this data, to reach a few '
                'far points. Use "lscv" or "auto", which outliers and heavy tails do not move.'
            )
        if width == 0:
            raise ValueError(_UNBOUNDED)
        return sized(width)

    if dims == 1 or found.form == "scalar":
        return best_width(None, found.width, kernel)
    best_round = best_width(None, found.width, GAUSSIAN)
    width = float(np.linalg.eigvalsh(evidence.matrix(best_round))[0] ** 0.5)
    base = loss(best_round)
    # Near its least, the loss changes by about one over the number of a point's neighbours.
    unit = min(1.0, evidence.own * evidence.room * 4 / width**dims)
    shape = least_matrix(lambda h: (loss(h) - base) / unit, False, width, evidence, found.form)
    if shape is None:
        raise ValueError(_UNBOUNDED)
    return shape if kernel is GAUSSIAN else best_width(shape, width, kernel)


def _share_of(floor: Floats, matrix: Floats) -> float:
    """The least factor on a bandwidth that keeps it above the floor."""
    return math.sqrt(np.linalg.eigvals(np.linalg.solve(matrix, floor)).real.max())
