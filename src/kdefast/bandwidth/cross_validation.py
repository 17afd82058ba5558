"""Cross-validation of the squared error: least squares, smoothed and biased."""

import math
from collections.abc import Callable

from kdefast.arrays import Floats
from kdefast.bandwidth.criterion import SQUARED_ERROR, Criterion
from kdefast.bandwidth.degeneracy import require_two_points
from kdefast.bandwidth.ends import near_ends
from kdefast.bandwidth.evidence import Covariance, Evidence
from kdefast.bandwidth.own_images import OwnImages
from kdefast.bandwidth.robust import robust_spread
from kdefast.bandwidth.search import least_matrix, least_width, refined
from kdefast.bandwidth.study import Study

_ROOT_TWO_PI = math.sqrt(2 * math.pi)
_OVERSMOOTHED = 1.144  # No density's best bandwidth is above this times sd n^(-1/5).


def least_squares_criterion(evidence: Evidence) -> Criterion:
    """The integral of f^2, less twice the mean of f at each point without that point.

    The points' own terms in that integral are those of a sample of the effective size.
    """
    require_two_points(evidence.sample)
    n, own, roughness = evidence.size, evidence.own, evidence.roughness
    squared, crossed = (1 - 1 / n) / (1 - own), -2 / (1 - own)
    variance = roughness / n - own * (squared * roughness + crossed)
    criterion = Criterion(evidence, variance, [(squared, 2.0), (crossed, 1.0)])
    if not (ends := near_ends(evidence.sample)):
        return criterion
    images = OwnImages(evidence, ends)
    terms = (1 / n - own * squared, 2.0, images), (-own * crossed, 1.0, images)
    return criterion._replace(own_terms=terms)


def smoothed_criterion(found: Study) -> Callable[[Covariance], Criterion]:
    """The variance, and the squared bias of a pilot estimate, for each bandwidth.

    In one dimension the pilot narrows as the bandwidth widens (Jones, Marron and Park 1991).
    """
    evidence, n = found.evidence, found.evidence.size

    def with_pilot(width: float) -> Criterion:
        pilot, variance = evidence.pilot(width), evidence.roughness / n
        return Criterion(evidence, variance, SQUARED_ERROR, pilot, evidence.overlap(pilot))

    if evidence.dims > 1:
        criterion = with_pilot(found.pilot_width)
        return lambda kernel: criterion
    second, fourth = (
        evidence.functional(power, evidence.best_pilot(power, stages=1)) / _ROOT_TWO_PI
        for power in (2, 4)
    )
    factor = (441 / (64 * math.pi)) ** (1 / 18) * (4 * math.pi) ** -0.2 * n ** (-23 / 45)
    factor *= math.sqrt(2) * second**-0.4 * fourth ** (-1 / 9)
    return lambda kernel: with_pilot(factor / float(kernel))


def biased_score(evidence: Evidence, width: float) -> float:
    """The asymptotic error, with the curvature of the estimate itself (Scott and Terrell 1987)."""
    whitening, peak = evidence.whiten(2 * width**2)
    others = evidence.pairs.laplacian(whitening, 2) - 3 * evidence.own
    return evidence.roughness / (evidence.size * width) + peak * others / 16


def least_squares(found: Study) -> Covariance:
    criterion = least_squares_criterion(found.evidence)
    return _least(found, lambda kernel: criterion, 16 ** (1 / found.evidence.dims), '"lscv"')


def smoothed(found: Study) -> Covariance:
    return _least(found, smoothed_criterion(found), 2 ** (1 / found.evidence.dims), '"scv"')


def _least(
    found: Study, criterion: Callable[[Covariance], Criterion], narrower: float, name: str
) -> Covariance:
    """The best round kernel down to some times `narrower` than the plug-in, then its shape."""
    evidence, start, dims = found.evidence, found.width, found.evidence.dims

    def score(width: float) -> float:
        kernel = evidence.kernel(width)
        return criterion(kernel)(kernel)

    usual = (start / narrower, start * narrower**0.4)
    limits = (start / 1e4 ** (1 / dims), 100 * start)
    ratio = 2 ** (1 / max(4, dims))
    width = least_width(score, usual, limits, evidence.narrowest, ratio, evidence.ceiling.width)
    best = evidence.kernel(width) if 0 < width < math.inf else None
    if best is not None and dims > 1 and found.form != "scalar":
        chosen = criterion(best)
        unit = evidence.roughness / evidence.size * evidence.whiten(best)[1]
        base = chosen(best)

        def scaled(matrix: Floats) -> tuple[float, Floats]:
            value, gradient = chosen.with_gradient(matrix)
            return (value - base) / unit, gradient / unit

        best = least_matrix(scaled, True, width, evidence, found.form)
    if best is None:
        raise ValueError(
            f"the {name} score has no minimum on this data. That is usual when many points share a "
            'place, a line or a plane. Use "auto".'
        )
    return best


def biased(found: Study) -> Covariance:
    """The widest local minimum under the oversmoothed bandwidth, or else that bound."""
    evidence, ratio = found.evidence, 2 ** (1 / 8)
    deviation = robust_spread(evidence.sample).deviations.item() * evidence.whitening.item()
    bound = min(_OVERSMOOTHED * deviation * evidence.size**-0.2, 8 * found.width)

    def score(width: float) -> float:
        return biased_score(evidence, width)

    width, wider, here = bound, score(bound * ratio), score(bound)
    while width > found.width / (1e4 if here < wider else 16):
        if width / ratio < evidence.narrowest:
            return evidence.kernel(evidence.narrowest if here < wider else bound)
        narrower = score(width / ratio)
        if wider > here <= narrower:
            best = refined(score, width / ratio, width * ratio)[1]
            if best < bound:
                return evidence.kernel(best)
        width, wider, here = width / ratio, here, narrower
    return evidence.kernel(bound)
