"""Small coordinates for far points, which keep the differences that matter."""

import numpy as np

from kdefast import _core
from kdefast.arrays import Floats


class Runs:
    """Values on a line, cut wherever a gap is more than `widest`, and laid that far apart."""

    def __init__(self, values: Floats, widest: float) -> None:
        ordered = np.sort(values)
        firsts = np.append(0, np.flatnonzero(ordered[1:] - ordered[:-1] > widest) + 1)
        sizes = np.diff(firsts, append=len(values))
        lows, self._middles, highs = (ordered[firsts + k] for k in (0, sizes // 2, sizes - 1))
        self._cuts = np.concatenate([lows[:1], highs[:-1] / 2 + lows[1:] / 2, highs[-1:]])
        # How far from its middle each run goes, with its halves of the gaps beside it.
        self._before = lows - self._middles - widest / 2
        self._after = highs - self._middles + widest / 2
        ends = np.cumsum(self._after - self._before)
        self._places, self._closed_cuts = ends - self._after, np.append(0.0, ends)
        self._before[0], self._after[-1] = -np.inf, np.inf

    def offsets(self, values: Floats) -> Floats:
        """From the middle of the nearest run."""
        return _moved(values, self._cuts, self._middles, -np.inf, np.inf, 0.0)

    def closed(self, values: Floats) -> Floats:
        """Their places once the gaps are closed. The middle of a long gap shrinks to a point."""
        return _moved(values, self._cuts, self._middles, self._before, self._after, self._places)

    def opened(self, places: Floats) -> Floats:
        """The inverse of `closed`. A gap that has shrunk to a point opens to its start."""
        cuts = np.nextafter(self._closed_cuts, np.inf)
        return _moved(places, cuts, self._places, -np.inf, np.inf, self._middles)


def _moved(values: Floats, cuts: Floats, *move: Floats | float) -> Floats:
    if values.size == 0:
        return values
    moves = np.empty((len(cuts) - 1, len(move)))
    for column, each in zip(moves.T, move, strict=True):
        column[:] = each
    return _core.move_with_pieces(cuts, moves, values.reshape(-1, 1)).reshape(values.shape)
