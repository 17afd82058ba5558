"""The frequencies at which an empirical characteristic function stands out of its sampling error.

Power is the squared size, in units of the error's. By chance it passes L with probability exp(-L).
"""

import math

import numpy as np

from kdefast.arrays import Flags, Floats


def threshold(count: float) -> float:
    """A power that chance gives once in e^4, or 55, times `count` tries."""
    return 4 + math.log(count)


def last_significant(frequencies: Floats, power: Floats, level: float, gap: float) -> int:
    """The end of the run of power above a level that starts at zero.

    The run may pause for a `gap`, or for half the way that it has come, as between two modes.
    """
    strong = np.union1d(0, np.flatnonzero(power > level))
    places = frequencies[strong]
    pauses = np.diff(places, append=np.inf) > np.maximum(gap, places / 2)
    return int(strong[pauses.argmax()])


def faded(power: Floats, start: int) -> int:
    """The first place from there on at which the power is down to the error's, or else the end."""
    return start + int(np.append(power[start:] <= 1, True).argmax())


def islands(power: Floats, level: float) -> Flags:
    """The stretches that stay above the error's power and somewhere pass a level."""
    is_above = power > 1
    labels = np.cumsum(~is_above)
    return np.asarray(is_above & np.isin(labels, labels[power > level]))
