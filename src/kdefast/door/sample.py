"""The data and its weights."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from kdefast.arrays import Cloud, Flags, Floats, Indices, probe_rows
from kdefast.door.options import read_number
from kdefast.door.rows import Schema, Targets, is_finite, masked_rows, refuse_rows, unusable_rows
from kdefast.door.tables import Table, column_names, read_table


@dataclass(slots=True)
class Rows:
    """The rows of a data set that count: finite, not masked, and with some weight."""

    cloud: Cloud
    weights: Cloud | None  # (n, k), with the range of each column.
    schema: Schema
    count: int  # Of the rows given.
    kept: Indices | None = None  # Which of them count, unless all do.
    weightless: Targets | None = None  # Those that have a place but no weight.


@dataclass(slots=True)
class Sample:
    """A weighted sample."""

    rows: Rows
    weights: Floats | None  # (n, 1) and positive: the given ones times `unit`.
    unit: float
    total: float
    stated_size: float | None  # The user's n_effective.

    @property
    def cloud(self) -> Cloud:
        return self.rows.cloud

    @property
    def n_effective(self) -> float:
        if self.stated_size is not None:
            return self.stated_size
        if self.weights is None:
            return self.total
        return self.total**2 / float(np.einsum("ij,ij", self.weights, self.weights))

    @property
    def weights_are_counts(self) -> bool:
        return math.isclose((self.stated_size or 0) * self.unit, self.total, rel_tol=1e-6)

    def as_given(self) -> tuple[Floats, Floats | None]:
        """Data, less the origin, and weights that would be read as this sample."""
        rows = self.rows
        weights = None if rows.weights is None else rows.weights.points[:, 0]
        if rows.kept is None:
            return rows.cloud.points, weights
        data = np.full((rows.count, rows.schema.dims), np.nan)
        data[rows.kept] = rows.cloud.points
        if rows.weightless and rows.weightless.cloud:
            data[rows.weightless.usable] = rows.weightless.cloud.points
        if weights is None:
            return data, None
        every_weight = np.zeros(rows.count)
        every_weight[rows.kept] = weights
        return data, every_weight


def read_sample(
    data: Any, weights: Any, n_effective: Any, omit_missing: bool, *, own: bool
) -> Sample:
    """With `own`, the sample shares no memory with the arguments."""
    rows = read_rows(data, weights, "data", omit_missing, own=own, signed=False)
    size = None if n_effective is None else read_number(n_effective, "n_effective")
    if size == 0:
        raise ValueError("n_effective must be positive, but it is 0.")
    if rows.weights is None:
        return Sample(rows, None, 1.0, float(len(rows.cloud.points)), size)
    unit = weight_unit(rows.weights.high[0])
    scaled = rows.weights.points if unit == 1 else rows.weights.points * unit
    return Sample(rows, scaled, unit, float(scaled.sum()), size)


def weight_unit(largest: float) -> float:
    """A power of two that brings extreme weights to where their sums and squares are safe."""
    exponent = math.frexp(largest)[1]
    return 1.0 if abs(exponent) < 100 else 2.0 ** min(-exponent, 1000)


def read_rows(
    data: Any, weights: Any, name: str, omit_missing: bool, *, own: bool, signed: bool
) -> Rows:
    """Only `signed` weights may be negative, have several columns, or all be zero."""
    make_cloud = Cloud.copy_of if own else Cloud.of
    table = read_table(data, name)
    cloud = make_cloud(_as_points(table.values, name))
    origin = _origin_if_rounded(table, cloud)
    if origin is not None:
        cloud = make_cloud(_as_points(read_table(data, name, origin).values, name))
    count, dims = cloud.points.shape
    schema = Schema(dims, table.values.ndim == 1, column_names(data), origin, omit_missing)
    if weights is None and is_finite(cloud):
        return Rows(cloud, None, schema, count)

    rows = Rows(cloud, None, schema, count)
    absent = masked_rows(table, count)
    if weights is not None:
        weight_table = read_table(weights, "weights")
        rows.weights = make_cloud(_as_weights(weight_table.values, count, name, signed))
        if is_finite(cloud) and is_finite(rows.weights) and (signed or rows.weights.low[0] > 0):
            return rows
        absent |= masked_rows(weight_table, count)
    return _without_unusable(rows, absent, name, signed)


def _without_unusable(rows: Rows, absent: Flags, name: str, signed: bool) -> Rows:
    points, omit = rows.cloud.points, rows.schema.omit_missing
    weightless = np.zeros(rows.count, bool)
    if rows.weights is not None:
        weights = rows.weights.points
        weightless = (weights[:, 0] == 0) & (not signed)
        absent = absent | unusable_rows(weights, absent, "weights", omit)
        negative = (weights[:, 0] < 0) & ~absent & (not signed)
        refuse_rows(negative, "weights", "a negative value", "Only kernel_sum takes those.")
    absent = absent | unusable_rows(points, absent | weightless, name, omit)
    kept, unweighted = np.flatnonzero(~absent & ~weightless), np.flatnonzero(~absent & weightless)
    if kept.size == 0:
        cause = "has weight zero" if weightless.all() else "is missing, masked or of weight zero"
        raise ValueError(f"{name} has no row to use: every one {cause}.")
    return Rows(
        Cloud.copy_of(points[kept]),
        rows.weights and Cloud.of(rows.weights.points[kept]),
        rows.schema,
        rows.count,
        kept,
        Targets(Cloud.of(points[unweighted]), (rows.count,), unweighted)
        if unweighted.size
        else None,
    )


def _as_points(values: Floats, name: str) -> Floats:
    if values.ndim not in (1, 2):
        raise ValueError(f"{name} must have shape (n,) or (n, d), but it has {values.shape}.")
    if values.size == 0:
        raise ValueError(f"{name} is empty: it has shape {values.shape}.")
    return values[:, None] if values.ndim == 1 else values


def _as_weights(values: Floats, count: int, name: str, several: bool) -> Floats:
    columns = values[:, None] if values.ndim == 1 else values
    if columns.shape == (count, 1) or (several and columns.shape[:-1] == (count,) and columns.size):
        return columns
    raise ValueError(
        f"weights has shape {values.shape}, but {name} has {count} rows: "
        f"give one weight{', or one row of weights,' if several else ''} for each."
    )


def _origin_if_rounded(table: Table, cloud: Cloud) -> list[float] | None:
    """A point amid the data, on the axes whose values are too large for float64 to hold."""
    if table.exact_below == math.inf:
        return None
    points = cloud.points
    large = [
        max(-low, high) >= table.exact_below
        if not math.isnan(low)
        else bool((np.abs(points[:, axis]) >= table.exact_below).any())
        for axis, (low, high) in enumerate(zip(cloud.low, cloud.high, strict=True))
    ]
    if not any(large):
        return None
    finite = np.flatnonzero(np.isfinite(points).all(axis=1))
    probe = np.sort(points[finite[probe_rows(finite.size, 255)]], axis=0)
    return np.where(large, probe[len(probe) // 2], 0.0).tolist() if finite.size else None
