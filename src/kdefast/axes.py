"""The axes of a grid: what the user left open is chosen so that the grid shows the estimate."""

import math
import warnings

import numpy as np

from kdefast.arrays import Floats
from kdefast.door.window import Ends
from kdefast.estimate import Estimate
from kdefast.summaries import window_means

# Nodes per axis in 1, 2 and 3 dimensions: the fewest, the most that stragglers may ask for, and
# the most.
_USUAL, _ROOMY, _MOST = (1024, 256, 64), (8192, 1024, 128), (1 << 18, 2048, 256)
_LEFT_OUT = 0.005  # Of the weight, at most.
_EDGE_LEVEL = math.exp(-8)  # Of a kernel's peak, where the grid ends: four Gaussian bandwidths.


def choose_axes(estimate: Estimate, sizes: list[int] | None, limits: Ends) -> list[Floats]:
    """Evenly spaced axes, in the user's coordinates."""
    dims = len(limits)
    narrowing = min(1.0, math.sqrt(estimate.kernel.variance(dims)))
    axes, too_coarse = [], []
    for axis, width in enumerate(estimate.metric.section_widths()):
        step = narrowing * width / 2
        room = sizes[axis] if sizes else _ROOMY[dims - 1]
        tolerable = 0.0 if sizes else (_MOST[dims - 1] - 1) * 2 * step
        low, high = _ends(estimate, axis, limits[axis], (room - 1) * step, tolerable)
        if sizes:
            size = sizes[axis]
        else:
            size = math.ceil(min(max((high - low) / step + 1, _USUAL[dims - 1]), _MOST[dims - 1]))
        is_free, grain = limits[axis] == (None, None), math.ulp(max(-low, high))
        is_grainy = (high - low) / (size - 1) < grain
        if is_grainy and not is_free and not sizes:
            size = max(2, int((high - low) / grain) + 1)
        elif is_grainy and not is_free:
            warnings.warn(
                f"float64 has no room for {size} nodes between {low!r} and {high!r}, so some are "
                "repeated. Subtract the offset from the data, or ask for fewer nodes.",
                stacklevel=4,
            )
        nodes = _even_nodes(low, high, size, is_free, not sizes)
        if not sizes and nodes[1] - nodes[0] > 2 * step:
            too_coarse.append((axis, (nodes[1] - nodes[0]) / width, is_grainy))
        axes.append(nodes)
    if too_coarse:
        _warn(estimate, *too_coarse[0])
    return axes


def _ends(
    estimate: Estimate,
    axis: int,
    stated: tuple[float | None, float | None],
    resolvable: float,
    tolerable: float,
) -> tuple[float, float]:
    """Cover the data and the kernel's reach, less stragglers that stretch it past `resolvable`.

    A small gain counts too if it brings the span down to `tolerable`, which needs no warning.
    """
    low, high = stated
    if low is not None and high is not None:
        return low, high
    sample = estimate.sample
    reach = estimate.kernel.reach(_EDGE_LEVEL) * estimate.metric.scales[axis]
    first, last = sample.cloud.low[axis], sample.cloud.high[axis]
    span = last - first + 2 * reach

    def is_worth_it(start: float, end: float) -> bool:
        trimmed = end - start + 2 * reach
        return trimmed <= max(resolvable, span / 2) or trimmed <= tolerable < span

    # A rough look comes first, as the exact one takes several passes over the data.
    if span > resolvable and is_worth_it(*_bulk(estimate, axis, roughly=True)):
        bulk = _bulk(estimate, axis, roughly=False)
        first, last = bulk if is_worth_it(*bulk) else (first, last)
    origin = sample.rows.schema.origin
    shift = origin[axis] if origin else 0.0
    first, last = first - reach + shift, last + reach + shift
    if low is not None:
        return low, max(last, low + reach)
    return (first, last) if high is None else (min(first, high - reach), high)


def _bulk(estimate: Estimate, axis: int, roughly: bool) -> tuple[float, float]:
    """The shortest of three ranges that leave out this axis's share of the weight, and some air."""
    cloud = estimate.sample.cloud
    share = _LEFT_OUT / len(cloud.low) * (1 - 1e-9)
    levels = [share / 2, share, 1 - share, 1 - share / 2]
    cuts = window_means(estimate.sample, axis, [(level, level) for level in levels], roughly)
    first, last = cloud.low[axis], cloud.high[axis]
    ranges = [(cuts[0], cuts[3]), (first, cuts[2]), (cuts[1], last)]
    start, end = min(ranges, key=lambda ends: ends[1] - ends[0])
    air = (end - start) / 10
    return max(first, start - air), min(last, end + air)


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


def _warn(estimate: Estimate, axis: int, step: float, is_grainy: bool) -> None:
    cause = (
        "the data spans too many bandwidths. Pass narrower limits or a larger size, use a wider "
        "bandwidth, or transform the data"
        if not is_grainy
        else "float64 cannot place nodes closer at this offset. Subtract the offset from the data"
    )
    warnings.warn(
        f"the grid cannot resolve the estimate: its step along axis "
        f"{estimate.sample.rows.schema.label(axis)} is {step:.3g} bandwidths, as {cause}. "
        "The values at the nodes are right, but features between them are missed.",
        stacklevel=5,
    )
