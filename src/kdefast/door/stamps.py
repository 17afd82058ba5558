"""Dates and durations of any library, as exact integers."""

import re
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kdefast.arrays import Flags, Floats
from kdefast.door.tables import TIME_TYPES, boxed, read_table

SECOND = 10**18  # Exact times are whole attoseconds, NumPy's finest unit.
TICKS = {unit: 1000**i for i, unit in enumerate(["as", "fs", "ps", "ns", "us", "ms", "s"])}
_LONG_UNITS = {"m": 60, "h": 3600, "D": 86400, "W": 604800}
_FARTHEST = 2**62  # In seconds, so that differences fit in int64.
_EPOCH = datetime(1970, 1, 1)

# NumPy's dates cannot say whether they have a time zone, so they go with either sort.
DURATION, NAIVE, AWARE, NUMPY = "duration", "naive", "aware", "numpy"
WORDS = {
    DURATION: "durations",
    NAIVE: "dates without a time zone",
    AWARE: "dates with a time zone",
    NUMPY: "dates",
}


class Stamps(NamedTuple):
    """An array of times, each ``whole + rest / SECOND`` seconds from 1970 in UTC or from zero."""

    kind: str | None  # None if it has no times.
    whole: NDArray[np.int64]
    rest: NDArray[np.int64]
    is_time: Flags
    others: Floats  # What stands where there is no time: a number, or NaN if it is missing.
    zone: tzinfo | str | None = None
    unit: str = "ns"  # Or a finer one, if they came in that.

    def exact(self, place: int) -> int:
        return self.whole.item(place) * SECOND + self.rest.item(place)


def read_stamps(given: Any, name: str, *, text: bool = False) -> Stamps:
    """With `text`, ISO 8601 strings are dates."""
    dtype = getattr(given, "dtype", None)
    if dtype is not None and (zone := getattr(dtype, "tz", None)):  # pandas would box each one.
        return _of_array(np.asarray(given, dtype.base), name, AWARE, zone)
    array = boxed(given, name) if dtype is None else np.asarray(given)
    if array.dtype.kind == "m":
        return _of_array(array, name, DURATION, None)
    if array.dtype.kind == "M":
        zone = getattr(dtype, "time_zone", None)
        is_numpy = isinstance(given, np.ndarray | np.generic)
        return _of_array(array, name, AWARE if zone else NUMPY if is_numpy else NAIVE, zone)
    if array.dtype.kind in "OUT":
        return _of_objects(array.astype(object), name, text)
    zeros = np.zeros(array.shape, np.int64)
    return Stamps(None, zeros, zeros, zeros != 0, read_table(array, name).values)


def common_kind(first: str | None, second: str | None) -> str | None:
    """None if they do not go together."""
    if first == second:
        return first
    if NUMPY in (first, second) and DURATION not in (first, second):
        return first if second == NUMPY else second
    return None


def _of_array(array: NDArray[Any], name: str, kind: str, zone: tzinfo | str | None) -> Stamps:
    is_time = ~np.isnat(array)
    unit, multiple = np.datetime_data(array.dtype)
    if unit in ("Y", "M") and kind != DURATION:
        array, unit, multiple = array.astype("M8[D]"), "D", 1
    if unit in ("Y", "M", "generic") and is_time.any():
        raise ValueError(
            f"{name} has durations of no fixed length ({array.dtype}). Give them in days."
        )
    counts = np.where(is_time, array.astype(np.int64), 0)
    factor = multiple * _LONG_UNITS.get(unit, 1)
    tick = TICKS.get(unit, SECOND)
    if (factor > 1 or tick == SECOND) and (abs(counts) >= _FARTHEST // factor).any():
        raise ValueError(f"{name} has times too far from zero to count. Convert them to numbers.")
    whole, part = np.divmod(counts * factor, SECOND // tick)
    others = np.broadcast_to(np.nan, array.shape)
    finest = unit if tick < TICKS["ns"] else "ns"
    return Stamps(kind, np.asarray(whole), np.asarray(part * tick), is_time, others, zone, finest)


def _of_objects(array: NDArray[Any], name: str, text: bool) -> Stamps:
    """One at a time: NumPy's common unit can overflow, and it takes numbers for durations."""
    kind, zone = None, None
    whole, rest = np.zeros(array.size, np.int64), np.zeros(array.size, np.int64)
    is_time, others = np.zeros(array.size, bool), array.flatten()
    for place, item in enumerate(array.flat):
        if not isinstance(item, TIME_TYPES) and not (text and isinstance(item, str)):
            continue
        others[place] = None
        if item != item or (isinstance(item, str) and item == "NaT"):
            continue
        own_kind, exact = _of_text(item, name) if isinstance(item, str) else _of_item(item, name)
        if kind and not common_kind(kind, own_kind):
            raise TypeError(
                f"{name} mixes {WORDS[kind]} and {WORDS[own_kind]}. Convert them to one sort."
            )
        kind = common_kind(kind or own_kind, own_kind)
        zone = zone or getattr(item, "tzinfo", None)
        is_time[place] = True
        whole[place], rest[place] = divmod(exact, SECOND)
    numbers, shape = read_table(others, name).values, array.shape
    unit = next(unit for unit in ("ns", "ps", "fs", "as") if not (rest % TICKS[unit]).any())
    parts = whole.reshape(shape), rest.reshape(shape), is_time.reshape(shape)
    return Stamps(kind, *parts, numbers.reshape(shape), zone, unit)


def _of_item(item: Any, name: str) -> tuple[str, int]:
    if isinstance(item, np.timedelta64 | timedelta):
        kind = DURATION
    elif isinstance(item, np.datetime64):
        kind = NUMPY
    else:
        kind = AWARE if isinstance(item, datetime) and item.utcoffset() is not None else NAIVE
    item = getattr(item, "asm8", item)  # That of pandas, in UTC and with its nanoseconds.
    if isinstance(item, np.datetime64 | np.timedelta64):
        tick = TICKS.get(np.datetime_data(item.dtype)[0])
        if tick and tick < SECOND:
            return kind, int(item.view(np.int64)) * tick * np.datetime_data(item.dtype)[1]
        return kind, _of_array(np.array([item]), name, kind, None).exact(0)
    if isinstance(item, datetime):
        item = item - (_EPOCH.replace(tzinfo=UTC) if kind == AWARE else _EPOCH)
    elif isinstance(item, date):
        item = item - _EPOCH.date()
    return kind, (item.days * 86400 + item.seconds) * SECOND + item.microseconds * TICKS["us"]


def _of_text(text: str, name: str) -> tuple[str, int]:
    is_short = re.fullmatch(r"\d{4}(-\d\d)?", text)
    try:
        moment = datetime.fromisoformat((text + "-01-01")[:10] if is_short else text)
    except ValueError:
        raise ValueError(
            f"{name} has the text {text!r:.60}, which is not a date like '2024-03-01T12:30'."
        ) from None
    kind, exact = _of_item(moment, name)
    finer = re.search(r"[.,]\d{6}(\d{1,12})", text)  # Python stops at microseconds.
    return kind, exact + (int(finer[1].ljust(12, "0")) if finer else 0)
