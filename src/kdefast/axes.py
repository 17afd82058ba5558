"""The axes of a grid: what the user left open is chosen so that the grid shows the estimate."""

import math
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kdefast.arrays import Floats
from kdefast.door.window import End, Ends
from kdefast.model import Model
from kdefast.summaries import window_means
from kdefast.time_axes import time_nodes

# Nodes per axis in 1, 2 and 3 dimensions: the fewest, the most that stragglers may ask for, and
# the most.
_USUAL, _ROOMY, _MOST = (1024, 256, 64), (8192, 1024, 128), (1 << 18, 2048, 256)
_LEFT_OUT = 0.005  # Of the weight, at most.
_DEPTH = 8.0  # A grid ends where a kernel is down to exp(-this): four Gaussian bandwidths.


def choose_axes(model: Model, sizes: list[int] | None, limits: Ends) -> list[NDArray[Any]]:
    """Evenly spaced axes, in the user's coordinates."""
    dims, schema = len(limits), model.sample.rows.schema
    narrowing = 1.0 if model.kernel.decays else math.sqrt(model.kernel.variance(dims))
    axes, too_coarse = [], []
    for axis, width in enumerate(model.widths()):
        step = narrowing * width / 2
        room = sizes[axis] if sizes else _ROOMY[dims - 1]
        tolerable = 0.0 if sizes else (_MOST[dims - 1] - 1) * 2 * step
        low, high = _ends(model, axis, limits[axis], (room - 1) * step, tolerable)
        if sizes:
            size = sizes[axis]
        else:
            size = math.ceil(min(max((high - low) / step + 1, _USUAL[dims - 1]), _MOST[dims - 1]))
        if schema.times and (clock := schema.times[axis]):
            fixed = _fixed_ends(model, axis, limits[axis], (low, high))
            nodes, is_grainy = time_nodes(clock, (low, high), fixed, size, not sizes)
        else:
            is_free = limits[axis] == (None, None)
            nodes, is_grainy = _number_nodes(float(low), float(high), size, is_free, not sizes)
        if not sizes:
            first, second = schema.measure_axis(nodes[:2], axis).tolist()
            if second - first > 2 * step:
                too_coarse.append((axis, (second - first) / width, is_grainy))
        axes.append(nodes)
    if too_coarse:
        _warn(model, *too_coarse[0])
    return axes


def _ends(
    model: Model,
    axis: int,
    stated: tuple[End | None, End | None],
    resolvable: float,
    tolerable: float,
) -> tuple[End, End]:
    """Cover the data and the kernel's reach, less stragglers that stretch it past `resolvable`.

    A small gain counts too if it brings the span down to `tolerable`, which needs no warning.
    """
    low, high = stated
    if low is not None and high is not None:
        return low, high
    sample = model.sample
    first, last = model.covering(axis, sample.cloud.low[axis], sample.cloud.high[axis], _DEPTH)
    span = last - first

    def is_worth_it(start: float, end: float) -> bool:
        return end - start <= max(resolvable, span / 2) or end - start <= tolerable < span

    # A rough look comes first, as the exact one takes several passes over the data.
    if span > resolvable and is_worth_it(
        *model.covering(axis, *_bulk(model, axis, roughly=True), _DEPTH)
    ):
        bulk = model.covering(axis, *_bulk(model, axis, roughly=False), _DEPTH)
        first, last = bulk if is_worth_it(*bulk) else (first, last)
    if origin := sample.rows.schema.origin:
        first, last = first + origin[axis], last + origin[axis]
    if low is not None:
        return low, last if last > low else low + (last - first)
    if high is not None:
        return first if first < high else high - (last - first), high
    return first, last


def _bulk(model: Model, axis: int, roughly: bool) -> tuple[float, float]:
    """The shortest of three ranges that leave out this axis's share of the weight, and some air."""
    cloud = model.sample.cloud
    share = _LEFT_OUT / len(cloud.low) * (1 - 1e-9)
    levels = [share / 2, share, 1 - share, 1 - share / 2]
    cuts = window_means(model.sample, axis, [(level, level) for level in levels], roughly)
    first, last = cloud.low[axis], cloud.high[axis]
    ranges = [(cuts[0], cuts[3]), (first, cuts[2]), (cuts[1], last)]
    start, end = min(ranges, key=lambda ends: ends[1] - ends[0])
    air = (end - start) / 10
    return max(first, start - air), min(last, end + air)


def _fixed_ends(
    model: Model, axis: int, stated: tuple[End | None, End | None], ends: tuple[End, End]
) -> list[bool]:
    """Which ends are a limit, a bound, or the end of a turn."""
    interval = model.sample.domain and model.sample.domain.on_axis(axis)
    walls = (interval.low, interval.high) if interval else ()
    return [limit is not None or end in walls for limit, end in zip(stated, ends, strict=True)]


def _number_nodes(
    low: float, high: float, size: int, is_free: bool, may_thin: bool
) -> tuple[Floats, bool]:
    """The nodes, and whether float64 is too coarse for so many."""
    grain = math.ulp(max(-low, high))
    is_grainy = (high - low) / (size - 1) < grain
    if is_grainy and not is_free and may_thin:
        size = max(2, int((high - low) / grain) + 1)
    elif is_grainy and not is_free:
        warnings.warn(
            f"float64 has no room for {size} nodes between {low!r} and {high!r}, so some are "
            "repeated. Subtract the offset from the data, or ask for fewer nodes.",
            stacklevel=6,
        )
    return _even_nodes(low, high, size, is_free, may_thin), is_grainy


def _even_nodes(low: float, high: float, size: int, may_widen: bool, may_thin: bool) -> Floats:
    step = (high / 2 - low / 2) / (size - 1) * 2
    grain = math.ulp(max(-low, high) + size * step)
    if may_widen and step < 1e9 * grain:
        # Far from zero, only multiples of the floats' own spacing are evenly spaced.
        low, high = (math.floor(low / grain) - 1) * grain, high + grain
        step = math.ceil((high - low) / (size - 1) / grain) * grain
        if may_thin:
            size = math.ceil((high - low) / step) + 1
        high = low + (size - 1) * step
    nodes = np.arange(size, dtype=np.float64)
    nodes *= step
    nodes += low
    nodes[-1] = high
    return nodes


def _warn(model: Model, axis: int, step: float, is_grainy: bool) -> None:
    kind = "NumPy's times" if model.sample.rows.schema.clock(axis) else "float64"
    cause = (
        "the data spans too many bandwidths. Pass narrower limits or a larger size, use a wider "
        "bandwidth, or transform the data"
        if not is_grainy
        else f"{kind} cannot place nodes closer at this offset. Subtract the offset from the data"
    )
    warnings.warn(
        f"the grid cannot resolve the estimate: its step along axis "
        f"{model.sample.rows.schema.label(axis)} is {step:.3g} bandwidths, as {cause}. "
        "The values at the nodes are right, but features between them are missed.",
        stacklevel=6,
    )
