"""Arrays, lists, series and frames of real numbers, as float64 arrays."""

import math
import re
from collections.abc import Hashable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from kdefast.arrays import Flags, Floats
from kdefast.narrow import Narrow, can_stay_narrow

TIME_TYPES = (date, timedelta, np.datetime64, np.timedelta64)
_FLOAT64 = np.dtype(np.float64)
_EXACT = 2.0**53  # Larger integers may be rounded in float64.
_NUMERAL = re.compile(r"\s*[-+]?\d*\.?\d*([eE][-+]?\d+)?\s*")
_MISSING_TYPES = {"NoneType", "NAType"}
_NOT_REAL = {
    "c": "complex numbers. Pass the real and imaginary parts as two columns",
    "S": "text. Convert it to numbers first",
    "T": "text. Convert it to numbers first",
    "U": "text. Convert it to numbers first",
    "V": "records. Pick the fields that you want and stack them as columns",
}


class TimesError(TypeError):
    """Dates or durations where numbers were expected. A caller that can use them reads again."""


class Table(NamedTuple):
    values: Floats  # NaN where missing or masked. May be the user's own memory.
    masked: Flags | None = None
    exact_below: float = math.inf  # Larger magnitudes may have been rounded.


def read_table(
    given: Any, name: str, origin: Sequence[float] | None = None, narrow: bool = False
) -> Table:
    """Convert without copying where possible.

    An `origin`, one number per column, is subtracted before anything is rounded to float64. With
    `narrow`, the values may be a `Narrow`.
    """
    if type(given) is np.ndarray and given.dtype is _FLOAT64 and origin is None:
        return Table(given if given.flags.aligned else given.copy())
    _refuse_lazy(given, name)
    if is_frame(given) and (origin is not None or not _all_float64(given)):
        return _read_frame(given, name, origin)
    array = _as_array(given, name, keep_integers=origin is not None)
    if origin is not None:
        values = _offsets(array, name, origin)
    elif narrow and can_stay_narrow(array):
        values = cast(Floats, Narrow(array))
    else:
        values = _to_floats(array, name)
    masked = None
    if hasattr(given, "recordmask") and given.mask.any():
        masked = np.ma.getmaskarray(given)
        values = np.where(masked, np.nan, values)
    return Table(values, masked, _exact_below(array, given))


def _refuse_lazy(given: Any, name: str) -> None:
    if hasattr(type(given), "collect"):
        raise TypeError(f"{name} is a lazy frame. Call its collect() first.")
    if hasattr(type(given), "npartitions"):
        raise TypeError(f"{name} is a Dask collection. Use kdefast.dask, or call its compute().")


def series_name(given: Any) -> tuple[Hashable] | None:
    name = getattr(given, "name", None)
    return (name,) if isinstance(name, str) and name else None


def column_names(given: Any) -> tuple[Hashable, ...] | None:
    return tuple(given.columns) if is_frame(given) else None


def is_frame(given: Any) -> bool:
    return hasattr(given, "columns") and hasattr(type(given), "dtypes")


def series_of(frame: Any) -> list[Any]:
    return [column for _, column in frame.items()] if hasattr(frame, "items") else list(frame)


def boxed(given: Any, name: str) -> NDArray[Any]:
    """An array of the items as they are. NumPy would cast them, some times to integers."""

    def nested(part: Any) -> Any:
        if is_frame(part):
            return list(zip(*map(nested, series_of(part)), strict=True))
        if isinstance(part, list | tuple | range) or len(getattr(part, "shape", ())):
            return [nested(item) for item in part]
        return part[()] if isinstance(part, np.ndarray) else part

    array = np.array(nested(given), dtype=object)
    if list in set(map(type, array.flat)):
        raise _ragged_error(name)
    return array


def _all_float64(frame: Any) -> bool:
    return all(isinstance(dtype, np.dtype) and dtype == _FLOAT64 for dtype in frame.dtypes)


def _read_frame(frame: Any, name: str, origin: Sequence[float] | None) -> Table:
    """Column by column: a common dtype would round integers, or box every value."""
    columns = [
        read_table(column, f"column {column.name!r} of {name}", origin and origin[i : i + 1])
        for i, column in enumerate(series_of(frame))
    ]
    values = np.stack([column.values for column in columns]).T
    return Table(values, None, min(column.exact_below for column in columns))


def _is_nullable_integer(array: NDArray[Any], given: Any) -> bool:
    """Whether NumPy made floats of a series of integers, for the sake of its missing values."""
    return array.dtype.kind == "f" and "int" in str(getattr(given, "dtype", "")).lower()


def _as_array(given: Any, name: str, keep_integers: bool) -> NDArray[Any]:
    if getattr(getattr(given, "dtype", None), "tz", None):  # pandas would box each one.
        raise _times_error(name, is_duration=False)
    try:
        array = np.asarray(given)
    except ValueError as error:
        raise _ragged_error(name) from error
    if array.dtype.kind in "mM":
        raise _times_error(name, array.dtype.kind == "m")
    if array.dtype == object:
        for kind in set(map(type, array.flat)):
            if issubclass(kind, TIME_TYPES):
                raise _times_error(name, issubclass(kind, timedelta | np.timedelta64))
    if array.dtype.kind in _NOT_REAL:
        raise TypeError(f"{name} must hold real numbers, not {_NOT_REAL[array.dtype.kind]}.")
    if keep_integers and _is_nullable_integer(array, given):
        return np.array(given.to_list(), dtype=object)
    if isinstance(given, list | tuple) and array.dtype == _FLOAT64 and (abs(array) >= _EXACT).any():
        return np.array(given, dtype=object)  # Integers among the floats may have been rounded.
    return array


def _ragged_error(name: str) -> ValueError:
    return ValueError(f"{name} is not rectangular: its rows differ in length.")


def _times_error(name: str, is_duration: bool) -> TimesError:
    return TimesError(
        f"{name} must hold real numbers, not {'durations' if is_duration else 'dates'}. "
        "Convert them to numbers first, such as seconds."
    )


def _exact_below(array: NDArray[Any], given: Any) -> float:
    if array.dtype == object and not any(
        isinstance(item, Integral) and abs(int(item)) >= _EXACT for item in array.flat
    ):
        return math.inf
    if array.dtype.kind != "f" or _is_nullable_integer(array, given):
        return _EXACT
    return 0.0 if array.dtype.itemsize > 8 else math.inf


def _to_floats(array: NDArray[Any], name: str) -> Floats:
    if array.dtype != object:
        return np.require(array, _FLOAT64, "A")
    for kind in set(map(type, array.flat)):
        if not issubclass(kind, Real | Decimal | np.bool_) and kind.__name__ not in _MISSING_TYPES:
            raise _not_numbers([item for item in array.flat if type(item) is kind], name)
    items = (math.nan if type(item).__name__ in _MISSING_TYPES else item for item in array.flat)
    try:
        return np.fromiter(items, _FLOAT64, array.size).reshape(array.shape)
    except OverflowError:
        raise ValueError(f"{name} has an integer that is too large for float64.") from None


def _not_numbers(items: list[Any], name: str) -> TypeError:
    """Of text, it shows the first that is no number either, as that kept the rest from parsing."""
    example, advice = items[0], ""
    if isinstance(example, str):
        example = next((item for item in items if not _NUMERAL.fullmatch(item)), example)
        advice = " Parse the text first, as with pandas.to_numeric or pandas.to_datetime."
    return TypeError(
        f"{name} must be an array of real numbers, but has the {type(example).__name__} "
        f"{example!r:.60}.{advice}"
    )


def _offsets(array: NDArray[Any], name: str, origin: Sequence[float]) -> Floats:
    """``array - origin``, rounded once."""
    if array.shape[-1:] != (len(origin),) and len(origin) > 1:
        return _to_floats(array, name)  # The caller reports the shape.
    start = np.array(origin if len(origin) > 1 else origin[0])
    if array.dtype.kind in "iu" and array.dtype.itemsize == 8:
        low_bits = array & 2047  # What is left has 53 bits, so it converts exactly.
        return np.asarray((array - low_bits).astype(_FLOAT64) - start + low_bits)
    if array.dtype == object:
        return _to_floats(np.asarray(np.frompyfunc(_offset, 2, 1)(array, start)), name)
    return np.asarray(array - start, _FLOAT64)


def _offset(item: Any, start: float) -> Any:
    if isinstance(item, Integral):
        return int(item) - Fraction(start)
    return float(item) - start if isinstance(item, Real | Decimal) else item
