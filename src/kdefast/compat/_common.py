"""What the adapters share: their tolerance, and their way into the library."""

import math
from typing import Any

import numpy as np

from kdefast.arrays import Floats
from kdefast.bandwidth.given import read_bandwidth
from kdefast.door.points import read_targets
from kdefast.door.sample import read_sample
from kdefast.estimate import Estimate, Settings
from kdefast.kernels import KERNELS

#: How the library refuses input. An adapter then asks its peer, whose answer or error it must give.
REFUSALS = (ValueError, TypeError, OverflowError)

LARGE_RTOL = 1e-9
_EXACT_PAIRS = 1e6


def tolerance(pairs: float) -> float:
    """The rtol for a job of so many sources times targets: small ones are exact."""
    return 0.0 if pairs <= _EXACT_PAIRS else LARGE_RTOL


def open_radius(radius: float) -> float:
    """For a uniform kernel that leaves out a point at exactly the radius, as ours does not."""
    return math.nextafter(radius, 0)


def estimate_of(
    data: Any, bandwidth: Any, *, kernel: str = "gaussian", weights: Any = None, rtol: float
) -> Estimate:
    """It shares the data's memory."""
    sample = read_sample(data, weights, None, False, own=False)
    if sample.rows.schema.times:
        raise TypeError("what becomes of dates and durations is for the peer to say.")
    metric = read_bandwidth(bandwidth, sample.rows.schema)
    return Estimate(sample, metric, Settings(KERNELS[kernel], rtol))


def density_at(
    data: Any,
    points: Any,
    bandwidth: Any,
    *,
    kernel: str = "gaussian",
    weights: Any = None,
    log: bool = False,
) -> Floats:
    """``KDE(data, bandwidth).pdf(points)`` or its log, at that tolerance and without a copy."""
    dims = max(1, math.prod(np.shape(data)[1:]))
    rtol = tolerance(len(data) * np.size(points) / dims)
    estimate = estimate_of(data, bandwidth, kernel=kernel, weights=weights, rtol=rtol)
    targets = read_targets(points, estimate.sample.rows.schema)
    return targets.arrange(estimate.at(targets.cloud, log) if targets.cloud else np.empty(0))
