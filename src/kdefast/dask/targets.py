"""Sums over partitioned data at points, which may be partitioned too."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from kdefast import raw_sums
from kdefast.arrays import Floats
from kdefast.bandwidth.given import read_bandwidth
from kdefast.bandwidth.resolve import Bandwidth
from kdefast.dask.partitions import Partitions, added, blocks_of, computed, dask, require_rows
from kdefast.dask.selection import select_bandwidth
from kdefast.door.chunks import read_chunk
from kdefast.door.options import read_nan_policy, read_tolerances
from kdefast.door.points import read_targets
from kdefast.door.rows import NoRowsError
from kdefast.estimate import Estimate, Settings, read_settings

_Logs = tuple[Floats, float]  # Of the density times the weight, and that weight.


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

    def at(block: Any) -> Any:
        parts = partitions.map(_logs, block, bandwidth, settings, omit)
        return dask.delayed(_normalised)(added(parts, _add_logs))

    return _at_each_block(points, at, ())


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
    read_settings(kernel, rtol, atol, method)
    options = {"kernel": kernel, "rtol": rtol, "method": method, "nan_policy": nan_policy}
    options["atol"] = read_tolerances(rtol, atol)[1] / partitions.count

    def at(block: Any) -> Any:
        return dask.delayed(require_rows)(added(partitions.map(_sums, block, bandwidth, options)))

    return _at_each_block(targets, at, partitions.weight_shape)


def _at_each_block(points: Any, at: Callable[[Any], Any], shape: tuple[int, ...]) -> Any:
    if not dask.is_dask_collection(points):
        return computed(at(dask.delayed(points, traverse=False)))
    blocks = blocks_of(points, "points")
    lengths = points.chunks[0] if isinstance(points, dask.array.Array) else [math.nan] * len(blocks)
    results = (dask.delayed(_one_per_row)(at(block), block, shape) for block in blocks)
    parts = [
        dask.array.from_delayed(r, (n, *shape), float)
        for r, n in zip(results, lengths, strict=True)
    ]
    return dask.array.concatenate(parts)


def _one_per_row(values: Floats, block: Any, shape: tuple[int, ...]) -> Floats:
    if values.size != len(block) * math.prod(shape):
        raise ValueError("each row of Dask points must be one point, with the data's columns.")
    return values.reshape(len(block), *shape)


def _logs(
    rows: Any, weights: Any, points: Any, bandwidth: Any, settings: Settings, omit: bool
) -> _Logs | None:
    if (sample := read_chunk(rows, weights, omit)) is None:
        return None
    estimate = Estimate(sample, read_bandwidth(bandwidth, sample.rows.schema), settings)
    targets, weight = read_targets(points, sample.rows.schema), sample.total / sample.unit
    logs = estimate.at(targets.cloud, True) if targets.cloud else np.empty(0)
    return targets.arrange(logs + math.log(weight)), weight


def _add_logs(first: _Logs, second: _Logs) -> _Logs:
    with np.errstate(invalid="ignore"):
        return np.logaddexp(first[0], second[0]), first[1] + second[1]


def _normalised(found: _Logs | None) -> Floats:
    logs, weight = require_rows(found)
    return logs - math.log(weight)


def _sums(
    rows: Any, weights: Any, targets: Any, bandwidth: Any, options: dict[str, Any]
) -> Floats | None:
    try:
        return raw_sums.kernel_sum(rows, targets, bandwidth, weights=weights, **options)
    except NoRowsError:
        return None
