"""Options that have an entry for each axis, such as a (low, high) pair."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kdefast.door.points import read_axis
from kdefast.door.schema import Schema
from kdefast.door.tables import boxed, is_frame


def read_pairs(given: Any, name: str, schema: Schema) -> list[tuple[Any, Any]]:
    """The two ends of each axis as they were given, with None for an open one."""
    if type(given) is np.ndarray and given.dtype == np.float64:
        given = given.tolist()  # Which is several times quicker to pick apart.
    elif is_frame(given):
        given = boxed(given, name)
    pairs = []
    for pair in per_axis(given, name, schema, _is_for_all(given)):
        if pair is not None and not _is_pair(pair):
            raise ValueError(
                f"{name} must be one (low, high) pair, or one for each axis, with None for an open "
                f"end, not {given!r:.80}."
            )
        low, high = (None, None) if pair is None else pair
        pairs.append((low, high))
    return pairs


def per_axis(given: Any, name: str, schema: Schema, is_for_all: bool) -> list[Any]:
    """One entry for every axis, a sequence of entries, or a mapping from some axes to theirs."""
    if isinstance(given, Mapping):
        by_axis = {read_axis(key, schema): entry for key, entry in given.items()}
        return [by_axis.get(axis) for axis in range(schema.dims)]
    if is_for_all:
        return [given] * schema.dims
    if len(given) != schema.dims:
        raise ValueError(
            f"{name} has {len(given)} entries, but the data has {schema.dims} "
            f"{'axis' if schema.dims == 1 else 'axes'}. Give one for all, or one for each."
        )
    return list(given)


def is_single(given: Any) -> bool:
    return given is None or isinstance(given, (float, int, str)) or not np.iterable(given)


def _is_pair(given: Any) -> bool:
    is_sequence = isinstance(given, (tuple, list)) or (
        hasattr(given, "__getitem__") and not (isinstance(given, Mapping) or is_single(given))
    )
    return is_sequence and len(given) == 2 and all(map(is_single, given))


def _is_for_all(given: Any) -> bool:
    if is_single(given) or not hasattr(given, "__len__"):
        return True
    return all(map(is_single, given)) and (len(given) == 2 or any(e is not None for e in given))
