"""Small coordinates for far points, which keep the differences that matter."""

import numpy as np

from kdefast.arrays import Floats


def split_at_gaps(values: Floats, widest: float) -> tuple[Floats, Floats]:
    """Cut the values into runs wherever a gap is more than `widest`.

    Returns each value's offset from the middle of its run, and the place of that middle once the
    runs are laid `widest` apart.
    """
    order = np.argsort(values)
    ordered = values[order]
    firsts = np.flatnonzero(np.diff(ordered, prepend=-np.inf) > widest)
    sizes = np.diff(firsts, append=len(values))
    lows, middles, highs = (ordered[firsts + k] for k in (0, sizes // 2, sizes - 1))
    laid = np.cumsum(highs - lows + widest) - (highs - middles)
    offsets, places = np.empty(len(values)), np.empty(len(values))
    offsets[order], places[order] = ordered - middles.repeat(sizes), laid.repeat(sizes)
    return offsets, places
