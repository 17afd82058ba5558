"""A bandwidth for each sample, as factors on a typical one."""

from typing import Any

import numpy as np

from kdefast.arrays import Floats
from kdefast.bandwidth.given import read_bandwidth
from kdefast.bandwidth.resolve import resolve_bandwidth
from kdefast.bandwidth.robust import median_and_deviation
from kdefast.door.faults import refuse_rows
from kdefast.door.lengths import read_lengths
from kdefast.door.sample import Sample
from kdefast.estimate import Estimate, Settings
from kdefast.kernels import Kernel
from kdefast.sums.metric import Metric

_WIDEST_RATIO = 1e12


def abramson_factors(sample: Sample, metric: Metric, settings: Settings) -> Floats:
    # An error in a bandwidth grows as the squared distance in the kernel's tail.
    pilot = Estimate(sample, metric, settings._replace(rtol=settings.rtol / 16))
    logs = pilot.at(sample.cloud, log=True)
    logs -= sample.mean_of(logs)
    limit = np.log(_WIDEST_RATIO)
    logs.clip(-limit, limit, out=logs)
    logs *= -0.5
    return np.exp(logs, out=logs)


def shape_of(bandwidth: Any, sample: Sample, kernel: Kernel) -> Metric:
    """For a balloon. In one dimension any will do, so no selector need be able to answer."""
    if sample.rows.schema.dims == 1 and isinstance(bandwidth, str) and bandwidth == "auto":
        bandwidth = median_and_deviation(sample, 0)[1] or 1.0
    return resolve_bandwidth(bandwidth, sample, kernel)


def is_per_sample(bandwidth: Any, sample: Sample) -> bool:
    count, dims = sample.rows.count, sample.rows.schema.dims
    if isinstance(bandwidth, str) or callable(bandwidth) or np.shape(bandwidth) != (count,):
        return False
    if count == dims > 1:
        raise ValueError(
            f"bandwidth has {count} numbers, which could be one for each row or for each axis. For "
            "the axes, pass the diagonal matrix of their squares."
        )
    return True


def read_per_sample(given: Any, sample: Sample) -> tuple[Metric, Floats]:
    """The typical bandwidth is their geometric mean."""
    rows = sample.rows
    widths = read_lengths(given, "bandwidth", rows.schema)
    if rows.kept is not None:
        widths = widths[rows.kept]
    refuse_rows(rows.among_all(np.isnan(widths)), "bandwidth", "a missing value", "Give each one.")
    if widths.max() / _WIDEST_RATIO > widths.min():
        raise ValueError(
            f"the bandwidths run from {widths.min():.3g} to {widths.max():.3g}, but the widest may "
            f"be at most {_WIDEST_RATIO:g} times the narrowest."
        )
    typical = float(np.exp(sample.mean_of(np.log(widths))))
    return read_bandwidth(typical, rows.schema), widths / typical
