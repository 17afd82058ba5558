"""From any of the ways to state a bandwidth to its metric."""

from collections.abc import Callable
from datetime import timedelta
from typing import TypeAlias

from numpy.typing import ArrayLike

from kdefast.arrays import Floats
from kdefast.bandwidth.given import read_bandwidth
from kdefast.bandwidth.selectors import SELECTORS
from kdefast.door.lengths import text_duration_error
from kdefast.door.options import read_name
from kdefast.door.sample import Sample
from kdefast.kernels import Kernel
from kdefast.sums.metric import Metric

Bandwidth: TypeAlias = ArrayLike | timedelta | str | Callable[[Floats], ArrayLike | str]


def resolve_bandwidth(bandwidth: Bandwidth, sample: Sample, kernel: Kernel) -> Metric:
    schema = sample.rows.schema
    if callable(bandwidth):
        data = sample.cloud.points[:, 0] if schema.flat else sample.cloud.points.view()
        data.flags.writeable = False
        bandwidth = bandwidth(data)
    if isinstance(bandwidth, str):
        if schema.times and bandwidth[:1].isdigit():
            raise text_duration_error(bandwidth, "bandwidth")
        return read_name(bandwidth, "bandwidth", SELECTORS).select(sample, kernel, "full")
    return read_bandwidth(bandwidth, schema)
