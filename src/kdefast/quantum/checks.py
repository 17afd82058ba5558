"""Signs in a fitted series that the measurements do not give the state."""

import math

import numpy as np

from kdefast.arrays import Complexes, Floats
from kdefast.quantum.rays import Rays
from kdefast.quantum.series import Series

_MOST_ALIASED = 2e-3  # Of the purity, in the highest harmonics that the phases determine.
_MOST_AT_NYQUIST = 0.05  # The root mean square of F there.
_MISCALIBRATION = 0.05  # What the purity may pass 1 by, besides its sampling error.
_MOST_LOST = 0.25  # Of the purity, to damping.
_CORE = 2.0  # In t. Up to here lies 86% of a coherent state's purity.


def _purities(t: Floats, series: Complexes) -> Floats:
    """Each harmonic's part of the purity."""
    return np.asarray((abs(series) ** 2 * t).sum(axis=1) * t[1])


def require_resolved(t: Floats, series: Complexes, nyquist: float) -> None:
    if t[-1] + 2 * t[1] > nyquist and np.linalg.norm(series[:, -1]) > _MOST_AT_NYQUIST:
        raise ValueError(
            f"the quadratures are rounded to steps of {math.pi / nyquist:.3g}, which is too coarse "
            "for this state's detail. Digitise them more finely."
        )


def require_determined(t: Floats, series: Series, rays: Rays) -> None:
    orders, purities = series.orders, _purities(t, series.damped)
    highest = int(orders.max())
    aliased = purities[abs(orders) > max(highest - 3, highest // 2)].sum()
    if highest >= 2 and aliased <= _MOST_ALIASED * purities.sum():
        return
    fault = f"fix its harmonics in the phase up to order {highest}, and that is not enough"
    if rays.lacks_shots:
        raise ValueError(
            f"too few measurements to determine the state: {rays.counts.sum():.0f} shots {fault}. "
            "Take more shots."
        )
    raise ValueError(
        f"too few phases to determine the state: there are {len(rays.counts)} distinct ones modulo "
        f"pi, which {fault}. Measure at more phases, spread evenly from 0 to pi radians."
    )


def require_enough_shots(t: Floats, series: Series, shots: int) -> None:
    """Harmonics that are each too weak to keep may together hold much of the state."""
    weights = t * t[1] * (t <= _CORE)
    kept = (abs(series.damped) ** 2 * weights).sum()
    lost = ((abs(series.raw) ** 2 - series.variances) * weights).sum() - kept
    # Like the next, this bounds the standard error. Opposite orders share theirs.
    error = math.sqrt(2) * np.linalg.norm((series.variances * weights).sum(axis=1))
    if lost > max(_MOST_LOST * (kept + lost), 3 * error):
        raise ValueError(
            f"too few measurements to determine the state: with {shots} shots, much of its "
            "dependence on the phase is lost in the sampling error. Take more shots."
        )


def require_physical(t: Floats, series: Complexes, errors: Floats) -> None:
    purity = _purities(t, series).sum()
    # This bounds the standard error, as it takes each harmonic's errors to be alike along t.
    error = np.linalg.norm((2 * abs(series) * errors * t).sum(axis=1) * t[1])
    if purity > 1 + _MISCALIBRATION + 3 * error:
        raise ValueError(
            f"the purity comes to {purity:.3g}, with a standard error under {error:.2g}, but no "
            "state's is above 1. Scale the quadratures so that the vacuum's variance is 1/2: if it "
            "is 1/4, multiply them by sqrt(2). A noise that is given too wide does this too."
        )
