"""Boxes, by their corners."""

import math
from typing import Any

import numpy as np

from kdefast.arrays import Floats
from kdefast.door.points import read_place, read_targets
from kdefast.door.sample import Sample
from kdefast.door.schema import Schema

_FARTHEST = np.finfo(np.float64).max


def read_boxes(low: Any, high: Any, sample: Sample) -> tuple[Floats, Floats, tuple[int, ...]]:
    """The (m, d) corners, and the shape of one result for each box."""
    schema = sample.rows.schema
    corners = _corners(low, "low", schema, -math.inf), _corners(high, "high", schema, math.inf)
    try:
        lows, highs = np.broadcast_arrays(*corners)
    except ValueError:
        shapes = " and ".join(str(corner.shape[:-1]) for corner in corners)
        raise ValueError(f"low and high must match, but they hold {shapes} corners.") from None
    is_reversed = lows > highs
    for circle in sample.domain.circles if sample.domain else ():
        is_reversed[..., circle.axis] = False
    if is_reversed.any():
        axis = schema.label(int(np.nonzero(is_reversed)[-1][0]))
        raise ValueError(f"low must not be above high, but on axis {axis} it is.")
    return lows.reshape(-1, schema.dims), highs.reshape(-1, schema.dims), lows.shape[:-1]


def _corners(given: Any, name: str, schema: Schema, open_end: float) -> Floats:
    """(..., d)"""
    if given is None:
        return np.full(schema.dims, open_end)
    is_partial = isinstance(given, list | tuple) and any(entry is None for entry in given)
    if is_partial and (schema.dims == 1 or len(given) == schema.dims):
        places = [
            open_end if entry is None else read_place(entry, name, schema, place % schema.dims)
            for place, entry in enumerate(given)
        ]
        return np.reshape(places, (-1, 1) if schema.dims == 1 else -1)
    targets = read_targets(given, schema._replace(omit_missing=True), name, endless=True)
    if targets.usable is not None:
        raise ValueError(f"{name} has missing values. For no limit, use an infinity.")
    points = targets.cloud.points if targets.cloud else np.empty(0)
    points = np.where(abs(points) == _FARTHEST, np.copysign(math.inf, points), points)
    return points.reshape(*targets.shape, schema.dims)
