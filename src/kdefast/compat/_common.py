"""What the adapters share: their tolerance, and their way into the library."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kdefast.arrays import Floats
from kdefast.bandwidth.given import read_bandwidth
from kdefast.door.points import read_targets
from kdefast.door.sample import read_sample
from kdefast.estimate import Estimate, Settings
from kdefast.kernels import KERNELS

#: How the library refuses input. An adapter then asks its peer, whose answer or error it must give.
REFUSALS = (ValueError, TypeError, OverflowError)

_EXACT_PAIRS = 1e6


@contextmanager
def needs(package: str) -> Iterator[None]:
    """Round the imports from a peer."""
    try:
        yield
    except ModuleNotFoundError as error:
        message = f"this adapter needs {package}. Install it with: pip install {package}"
        raise ModuleNotFoundError(message, name=error.name) from error


def tolerance(pairs: float) -> float:
    """The rtol for a job of so many sources times targets: small ones are exact."""
    return 0.0 if pairs <= _EXACT_PAIRS else 1e-9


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
    sample = read_sample(data, weights, None, False, own=False)
    targets = read_targets(points, sample.rows.schema)
    if targets.cloud is None:
        return targets.arrange(sample.cloud.points[:0, 0])
    settings = Settings(KERNELS[kernel], tolerance(len(data) * len(targets.cloud.points)))
    estimate = Estimate(sample, read_bandwidth(bandwidth, sample.rows.schema), settings)
    return targets.arrange(estimate.at(targets.cloud, log))
