"""The integral of an estimate's square, for any kernel."""

import math

import numpy as np

from kdefast.bandwidth.convolution import self_convolution
from kdefast.bounded.folded import Folded, own_images
from kdefast.domain import Interval, reached
from kdefast.estimate import Estimate
from kdefast.kernels import GAUSSIAN
from kdefast.line import Line
from kdefast.sums.planner import planner
from kdefast.sums.problem import Request, Sources

_DEPTH = 25.0  # A kernel that is down to exp(-this) at a bound has no image to speak of.


def relative_roughness(estimate: Estimate) -> float:
    """Over that of one kernel. It is the mean over all pairs of ``(K * K)(u) / (K * K)(0)``, and
    on a domain the pairs with images add to it."""
    sample, kernel, scales = estimate.sample, estimate.kernel, estimate.metric.scales
    ends, rtol = _ends(estimate), estimate.rtol
    if kernel is not GAUSSIAN and len(scales) == 1:
        integral = Line(estimate).integral(lambda density: (density * scales[0]) ** 2)
        return integral / scales[0] / math.exp(kernel.log_roughness(1))
    sources = _overlaps(estimate)
    sums = Folded(sources, ends, "auto", rtol) if ends else planner(sources, "auto", rtol)
    return sample.mean_of(sums.sum(Request(sample.cloud, rtol, [0.0]))[0]) / sample.total


def own_roughness(estimate: Estimate) -> float:
    """The same mean, over only the pairs of a row with itself."""
    if not (ends := _ends(estimate)):
        return 1.0
    sample, sources = estimate.sample, _overlaps(estimate)
    reaches = [sources.kernel.radius(_DEPTH) * sources.metric.scales[end.axis] for end in ends]
    images = own_images(sources, ends, sample.cloud.points, reaches)
    squares = None if sample.weights is None else sample.weights[:, 0] ** 2
    return 1 + float(np.average(images, weights=squares))


def _overlaps(estimate: Estimate) -> Sources:
    """The sample under the kernel's convolution with itself."""
    sample, kernel, dims = estimate.sample, estimate.kernel, len(estimate.metric.scales)
    overlap, radius = (kernel, 2**0.5) if kernel is GAUSSIAN else self_convolution(kernel, dims)
    metric = estimate.metric.times(radius)
    return Sources(sample.cloud, sample.weights, [sample.total], metric, overlap)


def _ends(estimate: Estimate) -> tuple[Interval, ...]:
    """The intervals whose ends the kernels reach, if their images can be scored."""
    sample, kernel, metric = estimate.sample, estimate.kernel, estimate.metric
    if sample.domain is None:
        return ()
    reaches = [kernel.radius(_DEPTH) * scale for scale in metric.scales]
    ends = reached(sample.domain.intervals, sample.cloud, reaches)
    if ends and kernel is not GAUSSIAN and len(reaches) == 1:
        raise NotImplementedError(
            f'in one dimension, the "lscv" score of the {kernel.name} kernel cannot allow for a '
            'bound or period that it reaches. Use the Gaussian kernel, or "mlcv".'
        )
    for end in ends:
        if not (end.period or metric.is_uncorrelated(end.axis)):
            raise NotImplementedError(
                'the "lscv" score cannot allow for an H that correlates axis '
                f"{sample.rows.schema.label(end.axis)}, whose bounds it reaches, with another. "
                'Use a diagonal H, or "mlcv".'
            )
    return ends
