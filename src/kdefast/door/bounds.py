"""The bounds and periods of the axes, checked against the data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from kdefast.domain import Domain, Interval, folded
from kdefast.door.faults import refuse_rows
from kdefast.door.lengths import read_length
from kdefast.door.options import read_name
from kdefast.door.pairs import is_single, per_axis, read_pairs
from kdefast.door.points import read_place
from kdefast.door.sample import Sample
from kdefast.door.schema import Schema
from kdefast.door.stamps import DURATION

Bounds: TypeAlias = ArrayLike | Sequence[Any] | Mapping[Any, Any] | None
Period: TypeAlias = Bounds | timedelta

_BOUNDARIES = {"reflect": False, "linear": True}


def confined(sample: Sample, bounds: Any, period: Any, boundary: Any) -> Sample:
    """The sample with its domain, and with its periodic values brought into one turn."""
    if bounds is None and period is None and boundary == "reflect":
        return sample
    is_linear = read_name(boundary, "boundary", _BOUNDARIES)
    schema = sample.rows.schema
    pairs = read_pairs(bounds, "bounds", schema)
    periods = per_axis(period, "period", schema, is_single(period))
    intervals = []
    for axis, (pair, turn) in enumerate(zip(pairs, periods, strict=True)):
        interval = _read_interval(pair, axis, schema)
        if turn is not None:
            intervals.append(_circle(interval, read_length(turn, "period", schema, axis), sample))
        elif math.isfinite(interval.low) or math.isfinite(interval.high):
            _require_inside(sample, interval, pair)
            intervals.append(interval)
    domain = Domain(tuple(intervals), is_linear).of_axes(list(range(schema.dims)))
    if domain is None:
        return sample
    rows = replace(sample.rows, cloud=folded(sample.cloud, domain.circles))
    return replace(sample, rows=rows, domain=domain)


def _read_interval(pair: tuple[Any, Any], axis: int, schema: Schema) -> Interval:
    low, high = (
        default if end is None else read_place(end, "bounds", schema, axis)
        for end, default in zip(pair, (-np.inf, np.inf), strict=True)
    )
    if not low < high:
        raise ValueError(f"each lower bound must be below its upper bound, but one pair is {pair}.")
    return Interval(axis, low, high)


def _circle(stated: Interval, period: float, sample: Sample) -> Interval:
    """The turn is the stated one. Otherwise it starts at zero, unless the data is round zero."""
    axis, low, high, _ = stated
    schema, cloud = sample.rows.schema, sample.cloud
    clock = schema.clock(axis)
    if math.isfinite(high - low) and not math.isclose(high - low, period, rel_tol=1e-6):
        raise ValueError(
            f"axis {schema.label(axis)} has a period of {period:g}, so its bounds can only say "
            f"which turn to report values in. They must be one period apart, not {high - low:g}."
        )
    if math.isinf(low) and math.isfinite(high):
        low = high - period
    elif math.isinf(low) and clock and (clock.origin or clock.kind != DURATION):
        low = clock.start_of_turn(period)
    elif math.isinf(low) and schema.origin and schema.origin[axis]:
        low = -(schema.origin[axis] % period)
    elif math.isinf(low):
        half = period / 2 * (1 + 1e-6)  # In float32, pi is a little more than pi.
        low = -period / 2 if -half <= cloud.low[axis] < 0 and cloud.high[axis] <= half else 0.0
    return Interval(axis, low, low + period, period)


def _require_inside(sample: Sample, interval: Interval, stated: Any) -> None:
    axis, rows = interval.axis, sample.rows
    if interval.low <= rows.cloud.low[axis] and rows.cloud.high[axis] <= interval.high:
        return
    values = rows.cloud.points[:, axis]
    strays = (values < interval.low) | (values > interval.high)
    where = "" if rows.schema.flat else f" of axis {rows.schema.label(axis)}"
    value = rows.schema.restore_axis(values[strays][:1], axis)[0]
    fault = f"a value outside the bounds ({stated[0]}, {stated[1]}){where}, such as {value}"
    refuse_rows(rows.among_all(strays), "data", fault, "Widen the bounds, or drop such rows.")
