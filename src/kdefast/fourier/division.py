"""Dividing an empirical characteristic function, of `count` observations, by that of the noise."""

import math

import numpy as np

from kdefast.arrays import Complexes, Floats
from kdefast.fourier.band import threshold

_ROUNDING = 1e-6  # More than the error of the sums.


def wiener_damping(power: Floats) -> Floats:
    """Signal over signal plus error, from their sum in units of the error."""
    return 1 - 1 / np.maximum(power, 1)


def usable_length(divisors: Complexes | Floats, count: float) -> int:
    """How many frequencies there are before the noise leaves less than the sampling error."""
    return int(np.flatnonzero(max(count, 2) * abs(divisors) ** 2 >= 1)[-1]) + 1


def require_invertible(t: Floats, divisors: Complexes, count: float, advice: str) -> None:
    """A zero shows as a dip under the sampling error, or as a jump in the argument."""
    moduli = abs(divisors)
    later = np.maximum.accumulate(moduli[::-1])[::-1]
    dips = (moduli < 1 / math.sqrt(count)) & (later > 3 * moduli)
    jumps = np.append((divisors[1:] * divisors[:-1].conj()).real < 0, False)
    if (vanishes := dips | jumps | (moduli < 1e-12)).any():
        raise ValueError(
            f"the noise's characteristic function vanishes at the frequency {t[vanishes][0]:.3g}, "
            f"within the band up to {t[-1]:.3g}, so the data says nothing of X there. {advice}"
        )


def require_blurred(values: Complexes, divisors: Complexes, count: float, advice: str) -> None:
    """No quotient is above 1, by more than an error of variance (1 - abs(divisor)^2) / count."""
    moduli = np.minimum(abs(divisors), 1)
    allowed = np.sqrt(2 * threshold(max(count, 1)) * (1 - moduli**2) / count) + _ROUNDING
    if (abs(values) > moduli + allowed).any():
        raise ValueError(
            "the data is sharper than the noise alone would make it, so this cannot be its noise. "
            + advice
        )
