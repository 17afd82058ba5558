"""The cross-validation scores of given bandwidths, in the data's own units."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from kdefast.bandwidth.cross_validation import (
    biased_score,
    least_squares_criterion,
    smoothed_criterion,
)
from kdefast.bandwidth.degeneracy import require_spread, require_two_points
from kdefast.bandwidth.ends import near_ends, require_foldable
from kdefast.bandwidth.evidence import Evidence
from kdefast.bandwidth.roughness import own_roughness, relative_roughness
from kdefast.bandwidth.selectors import SEARCHES
from kdefast.bandwidth.study import study
from kdefast.door.sample import Sample
from kdefast.estimate import Estimate, Settings
from kdefast.kernels import GAUSSIAN, Kernel
from kdefast.pairs.binned import EXACT, BinnedPairs
from kdefast.sums.metric import Metric

Scores = Callable[[Sample, list[Metric], Kernel], Iterator[float]]


def _least_squares(sample: Sample, metrics: list[Metric], kernel: Kernel) -> Iterator[float]:
    require_two_points(sample)
    dims = sample.rows.schema.dims
    # With weights, each point's leave-one-out density has its own total, so it is no pair sum.
    if kernel is GAUSSIAN and dims <= 2 and sample.weights is None and sample.domain is None:
        for evidence in _in_units_of_each(sample, metrics):
            yield least_squares_criterion(evidence)(1.0) * evidence.unit_density()
        return
    own, stated = 1 / sample.own_size, 1 / sample.n_effective
    for metric in metrics:
        estimate = Estimate(sample, metric, Settings(kernel, 1e-7))
        itself = 1.0 if stated == own else own_roughness(estimate)  # It cancels if they are equal.
        others = (relative_roughness(estimate) - own * itself) / (1 - own)
        alone = np.exp(kernel.log_roughness(dims) - metric.log_volume)
        left_out = estimate.leaving_one_out(log=False)
        yield (stated * itself + (1 - stated) * others) * alone - 2 * sample.mean_of(left_out)


def _likelihood(sample: Sample, metrics: list[Metric], kernel: Kernel) -> Iterator[float]:
    for metric in metrics:
        yield sample.mean_of(Estimate(sample, metric, Settings(kernel)).leaving_one_out(log=True))


def _biased(sample: Sample, metrics: list[Metric], kernel: Kernel) -> Iterator[float]:
    _require_served("bcv", sample, metrics, kernel)
    for evidence in _in_units_of_each(sample, metrics):
        yield biased_score(evidence, 1.0) * evidence.unit_density()


def _smoothed(sample: Sample, metrics: list[Metric], kernel: Kernel) -> Iterator[float]:
    _require_served("scv", sample, metrics, kernel)
    require_spread(sample)
    require_foldable(sample, "scv")
    is_walled = not all(end.period for end in near_ends(sample))
    if is_walled and not all(metric.is_diagonal for metric in metrics):
        raise NotImplementedError(
            'the "scv" score cannot allow for a correlated H on data that reaches its bounds. '
            "Use a diagonal H."
        )
    found = study(sample, "diagonal" if is_walled else "full")
    criterion, evidence = smoothed_criterion(found), found.evidence
    for metric in metrics:
        root = evidence.whitening @ np.linalg.inv(metric.whitening())
        if not 1e-50 < np.abs(root).max() < 1e50:
            raise ValueError('"scv" scores bandwidths within 1e50 times the scale of the data.')
        covariance = root @ root.T if evidence.dims > 1 else math.pow(root.item(), 2)
        yield criterion(covariance)(covariance) * evidence.unit_density()


def _in_units_of_each(sample: Sample, metrics: list[Metric]) -> Iterator[Evidence]:
    pairs = BinnedPairs(sample.cloud, sample.weights, sample.total, EXACT, sample.domain)
    return (Evidence(sample, pairs, metric.whitening()) for metric in metrics)


def _require_served(name: str, sample: Sample, metrics: list[Metric], kernel: Kernel) -> None:
    SEARCHES[name].require_dims(sample.rows.schema.dims, "scalar")
    if kernel is not GAUSSIAN:
        raise ValueError(
            f'the "{name}" score is defined for the Gaussian kernel, not {kernel.name}. The "lscv" '
            'and "mlcv" scores serve every kernel.'
        )
    for interval in sample.domain.intervals if sample.domain else ():
        if any(metric.scales[interval.axis] > interval.length for metric in metrics):
            raise ValueError(
                f'"{name}" scores bandwidths up to the length of a bounded or periodic axis, '
                f"which is {interval.length:g}."
            )


CRITERIA: dict[str, Scores] = {
    "lscv": _least_squares,
    "mlcv": _likelihood,
    "bcv": _biased,
    "scv": _smoothed,
}
