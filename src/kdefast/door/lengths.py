"""Bandwidths and periods: numbers, or durations along an axis of times."""

import math
from typing import Any

from kdefast.arrays import Floats
from kdefast.door.schema import Schema
from kdefast.door.tables import TimesError, read_table
from kdefast.door.times import read_seconds


def read_length(given: Any, name: str, schema: Schema, axis: int) -> float:
    """One positive length along an axis."""
    values = _read_along(given, name, schema, [axis])
    if values.ndim or isinstance(given, bool):
        raise ValueError(f"{name} must be one length, such as 360, not {given!r:.60}.")
    if not 0 < values < math.inf:
        raise ValueError(f"{name} must be positive and finite, but it is {values}.")
    return float(values)


def read_lengths(given: Any, name: str, schema: Schema) -> Floats:
    """Positive lengths in any shape, each of which serves every axis. Missing ones are NaN."""
    values = _read_along(given, name, schema, list(range(schema.dims)))
    wrong = values[(values <= 0) | (values == math.inf)]
    if wrong.size:
        raise ValueError(f"{name} must be positive and finite, but it has the value {wrong[0]}.")
    return values


def text_duration_error(given: str, name: str) -> TypeError:
    return TypeError(
        f"{name} is text. For a duration, pass one such as pandas.Timedelta({given!r})."
    )


def _read_along(given: Any, name: str, schema: Schema, axes: list[int]) -> Floats:
    if schema.times and isinstance(given, str):
        raise text_duration_error(given, name)
    try:
        return read_table(given, name).values
    except TimesError:
        numeric = [axis for axis in axes if not schema.clock(axis)]
    if numeric:
        where = "the data" if schema.flat else f"axis {schema.label(numeric[0])} of the data"
        advice = "Give a number" + (" for that axis" if schema.times else "")
        raise TypeError(f"{name} is a length of time, but {where} holds numbers. {advice}.")
    return read_seconds(given, name)
