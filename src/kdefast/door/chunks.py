"""One chunk of a data set that comes in many."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from kdefast.arrays import Floats
from kdefast.door.points import in_data_order, read_in_terms_of
from kdefast.door.rows import NoRowsError
from kdefast.door.sample import Sample, read_sample
from kdefast.door.schema import Schema
from kdefast.door.stamps import read_stamps
from kdefast.door.tables import TimesError, read_table
from kdefast.door.times import read_seconds


def read_chunk(
    chunk: Any,
    weights: Any,
    omit_missing: bool,
    schema: Schema | None = None,
    grain: Floats | None = None,
) -> Sample | None:
    """None if no row counts. With a `schema`, it must fit, and round by at most the `grain`."""
    if schema and (schema.times or schema.origin):
        chunk = _measured(chunk, schema)
    elif schema:
        chunk = in_data_order(chunk, schema, "the chunk")
    try:
        sample = read_sample(chunk, weights, None, omit_missing, own=False, in_place=True)
    except NoRowsError:
        return None
    if schema is None:
        return sample
    own = sample.rows.schema
    _require_fit(own, schema, sample.rows.count)
    if own.origin:  # Adding that back would round a second time.
        sample = read_sample(_measured(chunk, schema), weights, None, omit_missing, own=False)
    for axis, (low, high) in enumerate(zip(sample.cloud.low, sample.cloud.high, strict=True)):
        is_rounded = schema.clock(axis) or (own.origin and own.origin[axis])
        if is_rounded and grain is not None and math.ulp(max(-low, high)) > grain[axis]:
            raise _too_far(max(low, high, key=abs), schema, axis)
    return replace(sample, rows=replace(sample.rows, schema=schema))


def _measured(chunk: Any, schema: Schema) -> Floats:
    table = read_in_terms_of(chunk, schema, "the chunk")
    return table.values if table.masked is None else np.ma.array(table.values, mask=table.masked)


def _require_fit(own: Schema, schema: Schema, rows: int) -> None:
    if own.times:
        raise ValueError("the chunk has dates or durations, but the earlier ones had numbers.")
    if own.dims != schema.dims:
        columns = "one column" if own.dims == 1 else f"{own.dims} columns"
        example = [list(range(1, schema.dims + 1))]
        hint = f" Give one point as a row, like {example}." * (own.flat and rows == schema.dims)
        raise ValueError(f"the chunk has {columns}, but the earlier ones had {schema.dims}.{hint}")


def _too_far(value: float, schema: Schema, axis: int) -> ValueError:
    if schema.clock(axis):
        what, advice = f"a time of {value:.3g} seconds", ""
    else:
        what = f"the integer {value:.3g}"
        advice = "If it marks missing data, drop it. If it may be rounded, convert it to float. "
    return ValueError(
        f"axis {schema.label(axis)} has {what}, too far from zero for float64 to resolve so narrow "
        f"a bandwidth. {advice}If all the data is far out, subtract a start from every chunk."
    )


def schema_from_zero(schema: Schema) -> Schema:
    """The same layout, without the origins that were chosen for one chunk."""
    times = schema.times and tuple(clock and clock._replace(origin=0) for clock in schema.times)
    return schema._replace(origin=None, times=times)


class Lengths(NamedTuple):
    """One length, or one for each axis, before the axes are known."""

    values: float | list[float]  # Durations are in seconds.
    labels: list[str] | None = None  # The index of a series.
    are_durations: bool | list[bool] = False

    def along(self, schema: Schema, name: str) -> Floats:
        """One for each axis. They are matched by their labels, if those are the axes' names."""
        dims, names = schema.dims, list(map(str, schema.names or ()))
        if np.shape(self.values) not in ((), (dims,)):
            raise ValueError(
                f"{name} has {np.size(self.values)} values, but the chunk is {dims}-dimensional. "
                "Each row must be one point."
            )
        order = list(range(dims))
        if self.labels and len(set(names)) == dims and set(self.labels) == set(names):
            order = [self.labels.index(column) for column in names]
        for axis, is_duration in enumerate(np.broadcast_to(self.are_durations, dims)[order]):
            if is_duration and not schema.clock(axis):
                raise TypeError(
                    f"{name} is a length of time, but axis {schema.label(axis)} of the chunk holds "
                    "numbers. Give a number."
                )
        return np.broadcast_to(np.asarray(self.values, np.float64), dims)[order]


def read_least_lengths(given: Any, name: str) -> Lengths:
    try:
        values, are_durations = read_table(given, name).values, False
    except TimesError:
        values, are_durations = read_seconds(given, name), read_stamps(given, name).is_time.tolist()
    if values.ndim > 1 or not (values.size and (values > 0).all() and np.isfinite(values).all()):
        raise ValueError(
            f"{name} must be one positive number, or one for each axis, not {given!r:.60}."
        )
    labels = list(map(str, given.index)) if hasattr(given, "loc") else None
    return Lengths(values.tolist(), labels, are_durations)
