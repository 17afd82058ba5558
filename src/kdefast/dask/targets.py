"""Sums over partitioned data at points, which may be partitioned too."""

import operator
from functools import partial
from typing import Any

import numpy as np

from kdefast import raw_sums
from kdefast.arrays import Floats
from kdefast.bandwidth.given import read_bandwidth
from kdefast.bandwidth.resolve import Bandwidth
from kdefast.dask.partitions import Partitions
from kdefast.dask.selection import select_bandwidth
from kdefast.dask.shares import Means, weight_of
from kdefast.door.chunks import read_chunk
from kdefast.door.options import read_nan_policy
from kdefast.door.points import read_targets
from kdefast.door.rows import NoRowsError
from kdefast.estimate import Estimate, Settings, read_settings


def logpdf(
    data: Any,
    points: Any,
    bandwidth: Bandwidth = "auto",
    *,
    kernel: str = "gaussian",
    weights: Any = None,
    n_effective: float | None = None,
    rtol: float = 1e-6,
    method: str = "auto",
    nan_policy: str = "raise",
) -> Any:
    """As ``KDE(data, bandwidth).logpdf(points)``. Dask points give a lazy Dask array.

    A selector runs at once. Each partition of the points then meets each partition of the data.

    Examples
    --------
    >>> import kdefast.dask, dask.array as da
    >>> data = da.linspace(0, 1, 1000, chunks=100)
    >>> kdefast.dask.logpdf(data, data, 0.1)[[0, 500]].compute().round(2) + 0
    array([-0.69,  0.  ])
    """
    settings, omit = read_settings(kernel, rtol, 0.0, method), read_nan_policy(nan_policy)
    if isinstance(bandwidth, str):
        bandwidth = select_bandwidth(
            data,
            bandwidth,
            kernel=kernel,
            weights=weights,
            n_effective=n_effective,
            nan_policy=nan_policy,
        )
    partitions = Partitions(data, weights)
    partitions.require_bandwidth(bandwidth)
    logs = partial(_logs, bandwidth=bandwidth, settings=settings, omit=omit)
    return partitions.total_at(points, logs, Means.plus, _only_value, ())


def kernel_sum(
    sources: Any,
    targets: Any,
    bandwidth: Any,
    *,
    weights: Any = None,
    kernel: str = "gaussian",
    rtol: float = 1e-6,
    atol: float = 0.0,
    method: str = "auto",
    nan_policy: str = "raise",
) -> Any:
    """As `kdefast.kernel_sum`. Dask targets give a lazy Dask array.

    Examples
    --------
    >>> import kdefast.dask, dask.array as da
    >>> kdefast.dask.kernel_sum(da.arange(10, chunks=3), [0, 5], 1, kernel="uniform")
    array([2., 3.])
    """
    partitions = Partitions(sources, weights, "sources")
    options = {"kernel": kernel, "rtol": rtol, "method": method, "nan_policy": nan_policy}
    options["atol"] = read_settings(kernel, rtol, atol, method).atol / partitions.count
    if isinstance(bandwidth, str) or callable(bandwidth):
        raise TypeError("kernel_sum needs a numeric bandwidth, such as select_bandwidth(sources).")
    partitions.require_bandwidth(bandwidth)
    sums = partial(_sums, bandwidth=bandwidth, options=options)
    return partitions.total_at(targets, sums, operator.add, _as_it_is, partitions.weight_shape)


def _logs(
    rows: Any, weights: Any, points: Any, bandwidth: Any, settings: Settings, omit: bool
) -> Means | None:
    if (sample := read_chunk(rows, weights, omit)) is None:
        return None
    estimate = Estimate(sample, read_bandwidth(bandwidth, sample.rows.schema), settings)
    targets = read_targets(points, sample.rows.schema)
    logs = estimate.at(targets.cloud, True) if targets.cloud else np.empty(0)
    return Means(weight_of(sample), (targets.arrange(logs),), are_logs=True)


def _only_value(means: Means) -> Any:
    return means.values[0]


def _as_it_is(sums: Floats) -> Floats:
    return sums


def _sums(
    rows: Any, weights: Any, points: Any, bandwidth: Any, options: dict[str, Any]
) -> Floats | None:
    try:
        return raw_sums.kernel_sum(rows, points, bandwidth, weights=weights, **options)
    except NoRowsError:
        return None
