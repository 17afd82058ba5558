"""The size and limits of a grid."""

import math
import operator
from fractions import Fraction
from typing import Any

from kdefast.door.pairs import read_pairs
from kdefast.door.points import read_time
from kdefast.door.schema import Schema
from kdefast.door.tables import read_table

MOST_NODES = 1 << 28
_FARTHEST = 8e307  # So that the distance between two limits is finite.
_USE_PDF = "or use pdf at the points that you need"

# Numbers are as the user gave them. Times are exact seconds from their clock's origin.
End = float | Fraction
Ends = list[tuple[End | None, End | None]]


def read_size(given: Any, dims: int, rows: int) -> list[int] | None:
    """The nodes along each axis."""
    if rows < dims and dims > math.log2(MOST_NODES):
        raise ValueError(
            f"data has {rows} rows in {dims} dimensions, too many for any grid. Each row must be "
            "one point: should it be transposed?"
        )
    if given is None:
        if dims > 3:
            raise ValueError(
                f"there is no default grid size in {dims} dimensions, where even 64 a side makes "
                f"{_count([64] * dims)} nodes. Pass a small size, {_USE_PDF}."
            )
        return None
    try:
        sizes = [operator.index(given)] * dims
    except TypeError:
        try:
            sizes = [operator.index(size) for size in given]
        except TypeError:
            raise TypeError(
                f"size must be an integer, or one per axis, not {given!r:.60}."
            ) from None
    if len(sizes) != dims or min(sizes) < 2:
        raise ValueError(f"size must be at least 2, for all {dims} axes or for each, not {given}.")
    if math.prod(sizes) > MOST_NODES:
        raise ValueError(
            f"a grid of size {given} in {dims}-D has {_count(sizes)} nodes, and the limit is "
            f"{MOST_NODES:,}. Pass a smaller size, {_USE_PDF}."
        )
    return sizes


def _count(sizes: list[int]) -> str:
    """Their product, which may be past the range of floats."""
    digits = sum(map(math.log10, sizes))
    return f"{10 ** (digits % 1):.1f}e{int(digits)}"


def read_limits(given: Any, schema: Schema) -> Ends:
    """A (low, high) pair for each axis; None stands for the default."""
    if given is None:
        return [(None, None)] * schema.dims
    limits = []
    for axis, pair in enumerate(read_pairs(given, "limits", schema)):
        low, high = _read_limit(pair[0], schema, axis), _read_limit(pair[1], schema, axis)
        if low is not None and high is not None and low >= high:
            raise ValueError(
                f"each lower limit must be below its upper limit, but limits is {given}."
            )
        limits.append((low, high))
    return limits


def _read_limit(given: Any, schema: Schema, axis: int) -> End | None:
    if given is None:
        return None
    if clock := schema.clock(axis):
        end = read_time(given, "limits", clock, schema.label(axis))
    else:
        end = float(given if isinstance(given, float) else read_table(given, "limits").values)
    if not -_FARTHEST < end < _FARTHEST:
        raise ValueError(
            f"limits must be finite (below 8e307), or None for the default, not {given}."
        )
    return end
