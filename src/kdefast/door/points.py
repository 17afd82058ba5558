"""Points to evaluate at, read in the data's own layout."""

import math
import operator
import sys
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from kdefast.arrays import Cloud, Floats, Indices
from kdefast.door.clock import Clock, as_written
from kdefast.door.faults import is_finite, masked_rows, unusable_rows
from kdefast.door.schema import Schema
from kdefast.door.stamps import DURATION, SECOND, read_stamps
from kdefast.door.tables import Table, column_names, read_table
from kdefast.door.times import read_timed

Number = TypeVar("Number", bound=np.number[Any])


class Targets(NamedTuple):
    """Points to evaluate at."""

    cloud: Cloud | None  # The usable ones, if there are any.
    shape: tuple[int, ...]
    usable: Indices | None  # Their flat positions, unless all are usable.

    def arrange(self, values: NDArray[Number]) -> NDArray[Number]:
        """Give one value, or row of values, per usable point the points' own shape."""
        if self.usable is not None:
            shape = (math.prod(self.shape), *values.shape[1:])
            every = np.full(shape, np.nan, np.result_type(values, float))
            every[self.usable] = values
            values = every
        return values.reshape(self.shape + values.shape[1:])[()]


def read_targets(
    given: Any, schema: Schema, name: str = "points", endless: bool = False, narrow: bool = False
) -> Targets:
    """With `endless`, an infinity is the farthest float. `narrow` is as for `read_table`."""
    table = read_in_terms_of(given, schema, name, narrow)
    shape = _shape_of_results(table.values, schema, name)
    if table.values.size == 0:
        return Targets(None, shape, None)
    points = table.values.reshape(-1, schema.dims)
    cloud = Cloud.of(points)
    if endless and not is_finite(cloud):
        cloud = Cloud.of(points := points.clip(-sys.float_info.max, sys.float_info.max))
    if is_finite(cloud):
        return Targets(cloud, shape, None)
    masked = masked_rows(table, len(points))
    usable = np.flatnonzero(~unusable_rows(points, masked, name, schema.omit_missing))
    return Targets(Cloud.of(points[usable]) if usable.size else None, shape, usable)


def read_in_terms_of(given: Any, schema: Schema, name: str, narrow: bool = False) -> Table:
    given = in_data_order(given, schema, name)
    if schema.times:
        return read_timed(given, name, schema.times, schema.origin)
    return read_table(given, name, schema.origin, narrow)


def read_axis(given: Any, schema: Schema) -> int:
    """A column's name or, failing that, its position."""
    if schema.names and given in schema.names:
        return schema.names.index(given)
    if not isinstance(given, int | np.integer) or not -schema.dims <= given < schema.dims:
        names = f", and its columns are {list(schema.names)}" if schema.names else ""
        raise ValueError(f"there is no axis {given!r:.60}: the data has {schema.dims}{names}.")
    return operator.index(given) % schema.dims


def read_axes(given: Iterable[Any], schema: Schema) -> list[int]:
    axes = [read_axis(each, schema) for each in given]
    if not axes or len(set(axes)) < len(axes):
        raise ValueError(f"name at least one axis, and none twice, not {list(given)}.")
    return axes


def read_place(given: Any, name: str, schema: Schema, axis: int) -> float:
    """One coordinate along an axis. It may be infinite."""
    if clock := schema.clock(axis):
        offset = read_time(given, name, clock, schema.label(axis))
        return clock.rounded(offset) if isinstance(offset, Fraction) else offset
    values = read_table(given, name, schema.origin and schema.origin[axis : axis + 1]).values
    if values.ndim or math.isnan(values):
        raise _not_one_value(given, name, schema.label(axis))
    return float(values)


def read_time(given: Any, name: str, clock: Clock, label: str) -> Fraction | float:
    """One time, as its exact seconds from the clock's origin, or an infinity."""
    stamps = read_stamps(given, name, text=clock.kind != DURATION)
    clock.require_fit(stamps, name)
    if stamps.others.ndim or (not stamps.is_time and math.isnan(stamps.others)):
        raise _not_one_value(given, name, label)
    if stamps.is_time:
        return Fraction(stamps.exact(0) - clock.origin, SECOND)
    seconds = float(stamps.others)
    return seconds if math.isinf(seconds) else as_written(seconds) - Fraction(clock.origin, SECOND)


def _not_one_value(given: Any, name: str, label: str) -> ValueError:
    return ValueError(f"{name} needs one value on axis {label}, not {given!r:.60}.")


def in_data_order(given: Any, schema: Schema, name: str) -> Any:
    """Match a frame's columns to the data's by name, unless either's are only numbers.

    A pandas series is matched by its index, if that holds the data's names.
    """
    if getattr(given, "ndim", 0) == 1:
        return rows_in_data_order(given, schema)
    names = schema.names and column_names(given)
    if not schema.names or not names:
        return given
    absent = [column for column in schema.names if column not in names]
    is_named = all(isinstance(column, str) for column in (*names, *schema.names))
    if len(absent) == len(schema.names) and not is_named:
        return given
    if absent:
        raise ValueError(
            f"{name} lacks the data's columns {absent}; it has {list(names)}. To match them by "
            "position, pass an array."
        )
    if schema.flat:
        return given[schema.names[0]]
    return given if names == schema.names else given[list(schema.names)]


def rows_in_data_order(given: Any, schema: Schema) -> Any:
    names = schema.names
    if not names or schema.flat or not hasattr(given, "loc") or len(set(names)) < len(names):
        return given
    is_labelled = len(given) == len(names) or all(isinstance(name, str) for name in names)
    if is_labelled and all(name in given.index for name in names):
        return given.loc[list(names)]
    return given


def _shape_of_results(values: Floats, schema: Schema, name: str) -> tuple[int, ...]:
    shape = values.shape
    if schema.flat or shape == (0,) or (schema.dims == 1 and len(shape) <= 1):
        return shape
    if shape[-1:] == (schema.dims,):
        return shape[:-1]
    hint = " Transpose it." if len(shape) == 2 and shape[0] == schema.dims else ""
    if schema.dims > 100 and len(shape) <= 2:
        hint += " Each row of the data must be one point: should the data be transposed?"
    raise ValueError(
        f"{name} has shape {shape}, but its last axis must have length {schema.dims}, "
        f"one for each dimension of the data.{hint}"
    )
