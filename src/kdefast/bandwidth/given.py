"""A bandwidth given as a number, one number per axis, or a matrix."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kdefast.arrays import Floats
from kdefast.door.lengths import read_length
from kdefast.door.points import in_data_order, rows_in_data_order
from kdefast.door.schema import Schema
from kdefast.door.tables import TimesError, boxed, read_table
from kdefast.kernels import Kernel
from kdefast.summaries import Spread
from kdefast.sums.metric import Metric

_NARROWEST, _WIDEST = 1e-300, 1e300
_LEAST_ROOT, _LARGEST_ROOT = 1e-154, 1e154  # Whose squares float64 can hold.


def read_bandwidth(given: Any, schema: Schema) -> Metric:
    dims = schema.dims
    if isinstance(given, float):
        return _metric_of_scales([float(given)] * dims)
    if given is None:
        raise TypeError("bandwidth is None. Give a number, a matrix or the name of a selector.")
    given = rows_in_data_order(in_data_order(given, schema, "bandwidth"), schema)
    values = _read_items(given, "bandwidth")
    if values.dtype == object and values.shape in ((), (dims,)):
        lengths = enumerate(np.broadcast_to(values, dims))
        return _metric_of_scales([read_length(h, "bandwidth", schema, i) for i, h in lengths])
    if values.dtype == object and values.shape == (dims, dims):
        raise ValueError("the bandwidth matrix must be numbers, in seconds squared for times.")
    if values.shape == (dims, dims):
        return _metric_of_matrix(values)
    if values.shape not in ((), (dims,)):
        raise ValueError(
            f"bandwidth has shape {values.shape}, but for data in {dims} dimensions it must be one "
            f"number, {dims} numbers (one per axis) or a {dims} x {dims} matrix."
        )
    return _metric_of_scales(np.broadcast_to(values, dims).tolist())


def read_bandwidths(given: Any, schema: Schema) -> tuple[list[Metric], tuple[int, ...]]:
    """A sequence of bandwidths, or one number, and the shape of one result for each."""
    if not isinstance(given, list | tuple):
        given = rows_in_data_order(in_data_order(given, schema, "bandwidths"), schema)
        given = _read_items(given, "bandwidths")
        if given.ndim == 0:
            return [read_bandwidth(given, schema)], ()
    if len(given) == schema.dims > 1 and all(np.shape(row) == (schema.dims,) for row in given):
        _refuse_lone_matrix(given, schema)
    return [read_bandwidth(each, schema) for each in given], (len(given),)


def _read_items(given: Any, name: str) -> NDArray[Any]:
    """Floats or, if any is a time, the items as they are."""
    try:
        return read_table(given, name).values
    except TimesError:
        return boxed(given, name)


def _refuse_lone_matrix(given: Any, schema: Schema) -> None:
    try:
        read_bandwidth(given, schema)
    except ValueError:
        return
    raise ValueError(
        "bandwidths could be one matrix H, or a bandwidth for each axis in each row. Pass [H] for "
        "the first, and a list of diagonal matrices for the second."
    )


def metric_of_spread(gaussian: Spread, kernel: Kernel) -> Metric:
    """A Gaussian's bandwidth, carried over to the kernel."""
    scales = gaussian.deviations * kernel.per_gaussian_bandwidth(len(gaussian.deviations))
    if np.count_nonzero(gaussian.correlation) == len(scales):
        return _metric_of_scales(scales.tolist())
    if scales.min() < _LEAST_ROOT or scales.max() > _LARGEST_ROOT:
        raise ValueError("the data's covariance is beyond the range of float64. Change its units.")
    return _metric_of_matrix(gaussian.correlation * np.outer(scales, scales))


def _metric_of_scales(scales: list[float]) -> Metric:
    for scale in scales:
        if not _NARROWEST <= scale <= _WIDEST:
            need = "between 1e-300 and 1e300" if 0 < scale < np.inf else "positive and finite"
            raise ValueError(f"bandwidth must be {need}, but it has the value {scale}.")
    return Metric(scales)


def _metric_of_matrix(matrix: Floats) -> Metric:
    if not np.isfinite(matrix).all():
        raise ValueError("the bandwidth matrix has entries that are not finite.")
    indefinite = ValueError(
        "the bandwidth matrix is not positive definite, or too near singular to use. It must be "
        "like a covariance matrix: H = h^2 I matches the number h."
    )
    if (matrix.diagonal() <= 0).any():
        raise indefinite
    scales = np.sqrt(matrix.diagonal())
    if (abs(matrix - matrix.T) > 1e-6 * np.outer(scales, scales)).any():
        raise ValueError("the bandwidth matrix is not symmetric. Pass H itself, not a root of it.")
    try:
        return Metric.of_matrix(matrix + (matrix.T - matrix) / 2)
    except np.linalg.LinAlgError:
        raise indefinite from None
