"""Data and its weights, down to the rows that count."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from kdefast.arrays import Cloud, Flags, Floats, Indices, probe_rows
from kdefast.door.faults import is_finite, masked_rows, refuse_rows, unusable_rows
from kdefast.door.points import Targets
from kdefast.door.schema import Schema
from kdefast.door.tables import Table, TimesError, column_names, read_table, series_name
from kdefast.door.times import read_timed, read_timed_data


class NoRowsError(ValueError):
    """Nothing is left of the data. Of one chunk among many, that is no fault."""


@dataclass(slots=True)
class Rows:
    """The rows of a data set that count: finite, not masked, and with some weight."""

    cloud: Cloud
    weights: Cloud | None  # (n, k), with the range of each column.
    schema: Schema
    count: int  # Of the rows given.
    kept: Indices | None = None  # Which of them count, unless all do.
    weightless: Targets | None = None  # Those that have a place but no weight.
    omitted_weight: float = 0.0  # Of those whose place is missing.

    def among_all(self, flags: Flags) -> Flags:
        """Flags of the rows that count, as flags of the rows given."""
        every = np.zeros(self.count, bool)
        every[slice(None) if self.kept is None else self.kept] = flags
        return every


def read_rows(
    data: Any,
    weights: Any,
    name: str,
    omit_missing: bool,
    *,
    own: bool,
    signed: bool,
    in_place: bool = False,
) -> Rows:
    """Only `signed` weights may be negative, have several columns, or all be zero.

    With `in_place`, the caller means to make no full copy, and can take points that are a `Narrow`.
    """
    make_cloud = Cloud.copy_of if own else Cloud.of
    try:
        table, times = read_table(data, name, None, own or in_place), None
    except TimesError:
        table = None
    if table is None:  # Outside the handler, so that a real fault is reported alone.
        table, times = read_timed_data(data, name)
    cloud = make_cloud(_as_points(table.values, name))
    origin = _origin_if_rounded(table, cloud)
    if origin and times:
        origin = [0.0 if clock else start for clock, start in zip(times, origin, strict=True)]
        cloud = make_cloud(_as_points(read_timed(data, name, times, origin).values, name))
    elif origin:
        cloud = make_cloud(_as_points(read_table(data, name, origin).values, name))
    count, dims = cloud.points.shape
    flat = table.values.ndim == 1
    names = series_name(data) if flat else column_names(data)
    rows = Rows(cloud, None, Schema(dims, flat, names, origin, omit_missing, times), count)
    if weights is None and is_finite(cloud):
        return rows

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
        raise NoRowsError(f"{name} has no row to use: every one {cause}.")
    omitted = 0.0 if rows.weights is None else np.nansum(rows.weights.points[absent, 0])
    cloud = Cloud.copy_of(points[kept])
    kept_weights = rows.weights and Cloud.of(rows.weights.points[kept])
    places = None
    if unweighted.size:
        places = Targets(Cloud.of(points[unweighted]), (rows.count,), unweighted)
    return Rows(cloud, kept_weights, rows.schema, rows.count, kept, places, float(omitted))


def _as_points(values: Floats, name: str) -> Floats:
    if values.ndim not in (1, 2):
        raise ValueError(f"{name} must have shape (n,) or (n, d), but it has {values.shape}.")
    if values.size == 0:
        raise NoRowsError(f"{name} is empty: it has shape {values.shape}.")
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
    if finite.size == 0:
        return None
    probe = np.sort(points[finite[probe_rows(finite.size, 255)]], axis=0)
    return [float(middle) for middle in np.where(large, probe[len(probe) // 2], 0.0)]
