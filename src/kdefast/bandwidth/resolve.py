"""From any of the ways to state a bandwidth to its metric."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from kdefast.arrays import Floats
from kdefast.bandwidth import rules
from kdefast.bandwidth.given import metric_of_scales, read_bandwidth
from kdefast.door.options import read_name
from kdefast.door.sample import Sample
from kdefast.kernels import Kernel
from kdefast.sums.metric import Metric

Bandwidth: TypeAlias = ArrayLike | str | Callable[[Floats], ArrayLike | str]

SELECTORS = {
    "auto": rules.silverman,
    "silverman": rules.silverman,
    "normal": rules.normal,
    "scott": rules.scott,
}


def resolve_bandwidth(bandwidth: Bandwidth, sample: Sample, kernel: Kernel) -> Metric:
    schema = sample.rows.schema
    if callable(bandwidth):
        data = sample.cloud.points[:, 0] if schema.flat else sample.cloud.points.view()
        data.flags.writeable = False
        bandwidth = bandwidth(data)
    if not isinstance(bandwidth, str):
        return read_bandwidth(bandwidth, schema)
    scales, correlation = read_name(bandwidth, "bandwidth", SELECTORS)(sample)
    scales = scales * kernel.per_gaussian_bandwidth(schema.dims)
    if np.count_nonzero(correlation) == schema.dims:
        return metric_of_scales(scales.tolist())
    if scales.min() < 1e-154 or scales.max() > 1e154:
        raise ValueError("the data's covariance is beyond the range of float64. Change its units.")
    return read_bandwidth(correlation * np.outer(scales, scales), schema)
