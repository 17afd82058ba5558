"""``exp(i t . x)``, where the product needs more digits than its factors have."""

import numpy as np

from kdefast.arrays import Complexes, Floats

_PLAIN_ANGLE = 1e3  # Up to this, a product's rounding error is under 1e-13.


def plane_wave(rows: Floats, vector: Floats) -> Complexes:
    """``exp(i row . vector)`` for each row."""
    products = rows * vector
    if abs(products).max() <= _PLAIN_ANGLE:
        return np.asarray(np.exp(1j * np.einsum("ma->m", products)))
    # Dekker's product gives what rounding lost, and sin and cos reduce any angle exactly.
    (high, low), (other_high, other_low) = _halves(rows), _halves(vector)
    lost = (high * other_high - products) + high * other_low + low * other_high + low * other_low
    return np.asarray(np.exp(1j * products).prod(axis=1) * np.exp(1j * lost.sum(axis=1)))


def _halves(values: Floats) -> tuple[Floats, Floats]:
    """Two parts of at most 26 bits each, whose products are exact."""
    fractions, exponents = np.frexp(values)
    high = np.rint(fractions * 2.0**26) / 2.0**26
    return np.ldexp(high, exponents), np.ldexp(fractions - high, exponents)
