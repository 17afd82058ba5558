"""The integral of an estimate's square, for any kernel."""

import math

from kdefast.bandwidth.convolution import self_convolution
from kdefast.estimate import Estimate
from kdefast.kernels import GAUSSIAN
from kdefast.line import Line
from kdefast.sums.planner import planner
from kdefast.sums.problem import Request, Sources


def relative_roughness(estimate: Estimate) -> float:
    """Over that of one kernel. It is the mean over all pairs of ``(K * K)(u) / (K * K)(0)``."""
    sample, kernel, scales = estimate.sample, estimate.kernel, estimate.metric.scales
    if kernel is GAUSSIAN:
        overlap, radius = kernel, math.sqrt(2)
    elif len(scales) > 1:
        overlap, radius = self_convolution(kernel, len(scales))
    else:
        integral = Line(estimate).integral(lambda density: (density * scales[0]) ** 2)
        return integral / scales[0] / math.exp(kernel.log_roughness(1))
    metric, rtol = estimate.metric.times(radius), estimate.rtol
    sources = Sources(sample.cloud, sample.weights, [sample.total], metric, overlap)
    sums = planner(sources, "auto", rtol).sum(Request(sample.cloud, rtol, [0.0]))[0]
    return sample.mean_of(sums) / sample.total
