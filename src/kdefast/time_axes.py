"""The nodes of a grid along an axis of dates or durations, which are whole ticks of some unit."""

import warnings
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kdefast.door.clock import Clock
from kdefast.door.stamps import TICKS


def time_nodes(
    clock: Clock,
    ends: tuple[float | Fraction, float | Fraction],
    fixed: list[bool],
    size: int,
    may_resize: bool,
) -> tuple[NDArray[Any], bool]:
    """The nodes, and whether the unit is too coarse for so many.

    An end that is not fixed moves out until the step is whole. Between fixed ends that no step
    divides, each node is at the nearest tick.
    """
    first, last = map(clock.exact, ends)
    unit = clock.unit_for(first, last, (last - first) // (size - 1))
    start, end = (round(Fraction(time, TICKS[unit])) for time in (first, last))
    span, steps = max(end - start, 1), size - 1
    is_grainy = span < steps
    if not all(fixed):
        step = -(-span // steps)
        steps = -(-span // step) if may_resize else steps
        extra = step * steps - span
        start -= 0 if fixed[0] else extra if fixed[1] else extra // 2
        span += extra
    elif may_resize:
        steps = span if is_grainy else _divisor_near(span, steps)
    elif is_grainy:
        warnings.warn(
            f"{clock.dtype(unit)} has no room for {size} nodes between these limits, so some are "
            "repeated. Ask for fewer nodes.",
            stacklevel=6,
        )
    counts, (step, rest) = np.arange(steps + 1, dtype=np.int64), divmod(span, steps)
    ticks = start + counts * step + (counts * rest + steps // 2) // steps
    return ticks.view(clock.dtype(unit)), is_grainy


def _divisor_near(span: int, steps: int) -> int:
    """The first from `steps` to a quarter more that divides the span, or else `steps`."""
    counts = np.arange(steps, steps + steps // 4 + 1, dtype=np.int64)
    return int(counts[np.argmax(span % counts == 0)])
