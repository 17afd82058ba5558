"""The frequencies at which an empirical characteristic function stands out of its own noise."""

import math

import numpy as np

from kdefast.arrays import Floats


def threshold(size: float) -> float:
    """A power that noise alone, whose mean power is 1, hardly ever reaches."""
    return 4 + math.log(size)


def last_significant(frequencies: Floats, power: Floats, size: float, gap: float) -> int:
    """The end of the run of significant power that starts at zero.

    The run may pause for a `gap`, or for half the way that it has come, as between two modes.
    """
    strong = np.union1d(0, np.flatnonzero(power > threshold(size)))
    places = frequencies[strong]
    pauses = np.diff(places, append=np.inf) > np.maximum(gap, places / 2)
    return int(strong[pauses.argmax()])


def faded(power: Floats, start: int) -> int:
    """The first place from there on at which the power is down to the noise's, or else the end."""
    return start + int(np.append(power[start:] <= 1, True).argmax())
