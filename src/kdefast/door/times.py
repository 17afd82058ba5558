"""Tables in which some columns are dates or durations, as float64 seconds."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from kdefast.arrays import Floats
from kdefast.door.clock import Clock
from kdefast.door.stamps import DURATION, read_stamps
from kdefast.door.tables import Table, TimesError, boxed, is_frame, read_table, series_of

Clocks: TypeAlias = tuple[Clock | None, ...]  # None for an axis of numbers.


def read_timed_data(data: Any, name: str) -> tuple[Table, Clocks | None]:
    """Each column of times gets a clock of its own."""
    data = data if is_frame(data) or hasattr(data, "dtype") else boxed(data, name)
    if len(data.shape) != 2:
        table, clock = _read_data_column(data, name)
        return table, clock and (clock,)
    tables, clocks = zip(*(_read_data_column(*each) for each in _columns(data, name)), strict=True)
    return _stacked(tables), clocks if any(clocks) else None


def read_timed(given: Any, name: str, clocks: Clocks, origin: Sequence[float] | None) -> Table:
    """Places on the axes of such data. If their shape is wrong, the caller reports it."""
    if len(clocks) == 1 and not is_frame(given):
        return _read_column(given, name, clocks[0], origin)
    given = given if is_frame(given) or isinstance(given, np.ndarray) else boxed(given, name)
    if not math.prod(given.shape) or (len(clocks) > 1 and given.shape[-1:] != (len(clocks),)):
        return Table(np.broadcast_to(np.nan, given.shape))
    tables = []
    for place, (column, label) in enumerate(_columns(given, name)):
        axis = place % len(clocks)
        tables.append(_read_column(column, label, clocks[axis], origin and origin[axis : axis + 1]))
    return _stacked(tables)


def read_seconds(given: Any, name: str) -> Floats:
    """Lengths of time: durations, or numbers of seconds."""
    stamps = read_stamps(given, name)
    if stamps.kind not in (DURATION, None):
        raise TypeError(f"{name} must be a duration or a number of seconds, not a date.")
    return _unmasked(Clock(DURATION).seconds(stamps), given).values


def _read_data_column(column: Any, name: str) -> tuple[Table, Clock | None]:
    try:
        return read_table(column, name), None
    except TimesError:
        stamps = read_stamps(column, name)
    if stamps.kind is None:
        return Table(stamps.others), None  # Numbers, with NaT for a missing one.
    if not np.isnan(stamps.others).all():
        raise TypeError(f"{name} mixes times and numbers. Convert them to one sort.")
    clock = Clock.amid(stamps)
    return _unmasked(clock.seconds(stamps), column), clock


def _read_column(
    column: Any, name: str, clock: Clock | None, origin: Sequence[float] | None
) -> Table:
    if clock is None:
        return read_table(column, name, origin)
    stamps = read_stamps(column, name, text=clock.kind != DURATION)
    clock.require_fit(stamps, name)
    return _unmasked(clock.seconds(stamps), column)


def _unmasked(values: Floats, given: Any) -> Table:
    if not hasattr(given, "recordmask"):
        return Table(values)
    masked = np.ma.getmaskarray(given)
    return Table(np.where(masked, np.nan, values), masked)


def _columns(given: Any, name: str) -> list[tuple[Any, str]]:
    if is_frame(given):
        return [(column, f"column {column.name!r} of {name}") for column in series_of(given)]
    return [(given[..., axis], f"axis {axis} of {name}") for axis in range(given.shape[-1])]


def _stacked(columns: Sequence[Table]) -> Table:
    values = np.moveaxis(np.stack([column.values for column in columns]), 0, -1)
    masked = None
    for axis, column in enumerate(columns):
        if column.masked is not None:
            masked = np.zeros(values.shape, bool) if masked is None else masked
            masked[..., axis] = column.masked
    return Table(values, masked, min(column.exact_below for column in columns))
