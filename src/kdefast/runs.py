"""Small coordinates for far points, which keep the differences that matter."""

import numpy as np

from kdefast.arrays import Floats


class Runs:
    """Values on a line, cut wherever a gap is more than `widest`, and laid that far apart."""

    def __init__(self, values: Floats, widest: float) -> None:
        ordered = np.sort(values)
        firsts = np.flatnonzero(np.diff(ordered, prepend=-np.inf) > widest)
        sizes = np.diff(firsts, append=len(values))
        lows, self._middles, highs = (ordered[firsts + k] for k in (0, sizes // 2, sizes - 1))
        self._cuts = highs[:-1] / 2 + lows[1:] / 2
        # How far from its middle each run goes, with its halves of the gaps beside it.
        self._before = lows - self._middles - widest / 2
        self._after = highs - self._middles + widest / 2
        ends = np.cumsum(self._after - self._before)
        self._places, self._closed_cuts = ends - self._after, ends[:-1]
        self._before[0], self._after[-1] = -np.inf, np.inf

    def offsets(self, values: Floats) -> Floats:
        """From the middle of the nearest run."""
        return values - self._middles[self._cuts.searchsorted(values)]

    def closed(self, values: Floats) -> Floats:
        """Their places once the gaps are closed. The middle of a long gap shrinks to a point."""
        run = self._cuts.searchsorted(values)
        offsets = (values - self._middles[run]).clip(self._before[run], self._after[run])
        return np.asarray(offsets + self._places[run])

    def opened(self, places: Floats) -> Floats:
        run = self._closed_cuts.searchsorted(places)
        return places - self._places[run] + self._middles[run]
