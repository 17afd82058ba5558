"""One chunk of a data set that comes in many."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from kdefast.arrays import Floats
from kdefast.door.points import in_data_order, read_in_terms_of
from kdefast.door.rows import NoRowsError
from kdefast.door.sample import Sample, read_sample
from kdefast.door.schema import Schema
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
    if schema and schema.times:
        table = read_in_terms_of(chunk, schema, "the chunk")
        chunk = (
            table.values if table.masked is None else np.ma.array(table.values, mask=table.masked)
        )
    elif schema:
        chunk = in_data_order(chunk, schema, "the chunk")
    try:
        sample = read_sample(chunk, weights, None, omit_missing, own=False, in_place=True)
    except NoRowsError:
        return None
    if schema is None:
        return sample
    own = sample.rows.schema
    if own.dims != schema.dims or own.times:
        sort = "dates or durations" if own.times else f"{own.dims} columns"
        raise ValueError(
            f"the chunk has {sort}, but the earlier ones had {schema.dims} of numbers."
        )
    if own.origin:
        sample = sample.moved(type(sample.cloud).of(sample.cloud.points + own.origin))
    for axis, (low, high) in enumerate(zip(sample.cloud.low, sample.cloud.high, strict=True)):
        is_rounded = schema.clock(axis) or (own.origin and own.origin[axis])
        if is_rounded and grain is not None and math.ulp(max(-low, high)) > grain[axis]:
            raise ValueError(
                f"the values on axis {schema.label(axis)} are too far from zero, or from 1970, for "
                "float64 to resolve so narrow a bandwidth. Subtract a start from every chunk."
            )
    return replace(sample, rows=replace(sample.rows, schema=schema))


def schema_from_zero(schema: Schema) -> Schema:
    """The same layout, without the origins that were chosen for one chunk."""
    times = schema.times and tuple(clock and clock._replace(origin=0) for clock in schema.times)
    return schema._replace(origin=None, times=times)


def read_least_lengths(given: Any, name: str) -> float | list[float]:
    """One length, or one for each axis, before the axes are known. Durations become seconds."""
    try:
        values = read_table(given, name).values
    except TimesError:
        values = read_seconds(given, name)
    if values.ndim > 1 or not (values.size and (values > 0).all() and np.isfinite(values).all()):
        raise ValueError(
            f"{name} must be one positive number, or one for each axis, not {given!r:.60}."
        )
    return float(values) if values.ndim == 0 else [float(value) for value in values]
