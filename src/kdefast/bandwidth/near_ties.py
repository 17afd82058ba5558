"""Values that were equal until arithmetic or jitter set them slightly apart."""

import numpy as np

from kdefast.arrays import Floats
from kdefast.bandwidth.robust import TIED

_ROUNDING = 1e-14  # Of a value's own size.
_JUMP = 30  # From the widest gap within a tooth of a comb to the narrowest between two.
_BY_CHANCE = 0.05  # Among far-apart clusters, this share of the gaps may be tiny by chance.
_FEWEST_TEETH = 5
_FEWEST_VALUES = 10  # With fewer, a tight group is the bulk of the data and the rest are outliers.


def tie_tolerance(ordered: Floats) -> float:
    """The widest gap between sorted values that is as good as none."""
    gaps, cut = ordered[1:] - ordered[:-1], len(ordered) // 20
    span = ordered[-1 - cut] - ordered[cut]
    # Of the gaps in a sample from a density, a few percent are this small.
    tiny = np.count_nonzero(gaps < span / (_JUMP * len(ordered)))
    if tiny < 0.15 * len(gaps) or not gaps.any():
        return 0.0
    if tolerance := _of_comb(ordered, gaps):
        return tolerance
    ends = np.append(np.flatnonzero(gaps > TIED * span), len(gaps))
    widths = ordered[ends] - ordered[np.append(0, ends[:-1] + 1)]
    if (
        _FEWEST_VALUES <= len(ends) < (1 - _BY_CHANCE) * len(ordered)
        and widths.max() <= TIED * span
    ):
        return float(widths.max())
    size = np.median(np.abs(ordered[1:][gaps > 0]))
    return float(min(TIED * span, _ROUNDING * size))


def _of_comb(ordered: Floats, gaps: Floats) -> float:
    """If the values are in tight groups at even steps, a gap between those two scales."""
    sizes = np.sort(gaps[gaps > 0])
    for jump in np.flatnonzero(sizes[1:] / _JUMP > sizes[:-1])[::-1]:
        tolerance = np.sqrt(sizes[jump]) * np.sqrt(sizes[jump + 1])
        if is_comb(ordered, tolerance):
            return float(tolerance)
    return 0.0


def is_comb(ordered: Floats, tolerance: float) -> bool:
    """Whether the groups that wider gaps set apart are at even steps."""
    steps = np.diff(ordered[np.append(True, np.diff(ordered) > tolerance)])
    is_even = np.abs(steps[1:] - steps[:-1]) < 0.07 * steps[1:]
    return bool(len(steps) >= _FEWEST_TEETH - 1 and is_even.mean() > 0.5)
