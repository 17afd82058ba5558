"""Names, single numbers and probabilities."""

import difflib
import math
from collections.abc import Mapping
from typing import Any, TypeVar

from kdefast.arrays import Cloud, Floats
from kdefast.door.tables import read_table

T = TypeVar("T")
_NAN_POLICIES = {"raise": False, "omit": True}


def read_name(given: Any, name: str, choices: Mapping[str, T]) -> T:
    """Look a name up, ignoring case."""
    if isinstance(given, str) and (key := given.lower()) in choices:
        return choices[key]
    close = difflib.get_close_matches(str(given).lower(), choices, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise ValueError(f"unknown {name} {given!r:.60}.{hint} The choices are {', '.join(choices)}.")


def read_number(given: Any, name: str) -> float:
    """A finite, non-negative number."""
    if given is None:
        raise TypeError(f"{name} must be a number, not None.")
    if type(given) is not float:
        values = read_table(given, name).values
        if values.ndim:
            raise ValueError(f"{name} must be one number, not an array of shape {values.shape}.")
        given = float(values)
    if not 0 <= given < math.inf:
        raise ValueError(f"{name} must be finite and not negative, but it is {given}.")
    return float(given)


def read_count(given: Any, name: str) -> int:
    number = read_number(given, name)
    if isinstance(given, bool) or not number.is_integer():
        raise TypeError(f"{name} must be a whole number, not {given!r:.60}.")
    return int(number)


def read_probabilities(given: Any, name: str) -> Floats:
    values = read_table(given, name).values
    if values.size and not Cloud.of(values.reshape(-1, 1)).is_within([0.0], [1.0]):
        wrong = values[~((values >= 0) & (values <= 1))]
        raise ValueError(f"{name} must be from 0 to 1, but it has the value {wrong[0]}.")
    return values


def read_tolerances(rtol: Any, atol: Any) -> tuple[float, float]:
    relative = read_number(rtol, "rtol")
    if relative >= 1:
        raise ValueError(f"rtol must be below 1, but it is {relative}.")
    return relative, read_number(atol, "atol")


def read_nan_policy(given: Any) -> bool:
    """Whether rows with missing values are to be omitted."""
    return read_name(given, "nan_policy", _NAN_POLICIES)
