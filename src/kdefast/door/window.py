"""The size and limits of a grid."""

import math
import operator
from typing import Any

import numpy as np

from kdefast.door.tables import read_table

MOST_NODES = 1 << 28
_USE_PDF = "or use pdf at the points that you need"

Ends = list[tuple[float | None, float | None]]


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


def read_limits(given: Any, dims: int) -> Ends:
    """A (low, high) pair for each axis; None stands for the default."""
    if given is None:
        return [(None, None)] * dims
    if isinstance(given, list | tuple) and any(np.ndim(pair) for pair in given):
        given = [(None, None) if pair is None else pair for pair in given]
    values = read_table(given, "limits").values
    if values.shape not in ((2,), (dims, 2)):
        raise ValueError(
            f"limits must be one (low, high) pair, or one for each of the {dims} axes, but it has "
            f"shape {values.shape}."
        )
    stated = np.not_equal(np.array(given, dtype=object), None)  # type: ignore[call-overload]
    if not (abs(values[stated]) < 8e307).all():
        raise ValueError(
            f"limits must be finite (below 8e307), or None for the default, not {given}."
        )
    if (values[..., 0] >= values[..., 1]).any():
        raise ValueError(f"each lower limit must be below its upper limit, but limits is {given}.")
    pairs = np.broadcast_to(np.where(stated, values, None), (dims, 2))  # type: ignore[call-overload]
    return [(low, high) for low, high in pairs.tolist()]
