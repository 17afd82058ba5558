"""The Fourier series in the phase that fits the rays, and the part of it that is signal.

As F(t, a + pi) is the conjugate of F(t, a), its real part has the even harmonics and its imaginary
part the odd ones.
"""

import bisect
from typing import NamedTuple

import numpy as np

from kdefast.arrays import Complexes, Flags, Floats, Indices
from kdefast.fourier.band import faded, islands, last_significant, threshold
from kdefast.fourier.division import wiener_damping
from kdefast.quantum.rays import Rays

_WORST_CONDITION = 6.0  # Of the fit. A harmonic that would make it worse is not determined.
_FULL_GROUP = 100  # Shots. A group with fewer may be no more than strays.
_LEAST_SCATTER = 0.05  # Near t = 0 there is none, and the sums' own error would pass for signal.
_WINDOW = 0.6  # In t, over which a harmonic's power is averaged.
_GAP = 2.0  # In t. A weak signal may pause for so long, as at a zero of a Fock state's F.
_CHANCE_PEAK = 8.0  # The most power that chance usually gives any of the harmonics.
_TAIL_GAIN = 1.5  # Past a harmonic's last strong place, the division's gain may grow so much.


class Series(NamedTuple):
    """Each but the orders is (harmonics, frequencies)."""

    orders: Indices
    raw: Complexes
    variances: Floats
    damping: Floats

    @property
    def damped(self) -> Complexes:
        return self.damping * self.raw


def fit_series(rays: Rays, highest: int, t: Floats, moduli: Floats) -> Series:
    """By least squares, damped for a division by something of these moduli."""
    (orders, design), roots = _design(rays, highest), np.sqrt(rays.counts)
    raw, shares = np.zeros((len(orders), len(t)), complex), np.zeros(len(orders))
    for odd, part in enumerate((rays.values.real, 1j * rays.values.imag)):
        if (rows := orders % 2 == odd).any():
            inverse = np.linalg.pinv(design[:, rows] * roots[:, None])
            raw[rows] = np.einsum("hg,gt->ht", inverse * roots, part)
            shares[rows] = (abs(inverse) ** 2).sum(axis=1) / 2  # Half the scatter is in each part.
    variances = np.outer(shares, rays.scatter().clip(_LEAST_SCATTER))
    damping = wiener_damping(_signal(t, abs(raw) ** 2 / variances, moduli, rays.counts.sum()))
    damping[orders == 0, 0] = 1  # The trace is exact.
    return Series(orders, raw, variances, damping)


def highest_determined(rays: Rays) -> int:
    """A group of a few strays determines little, and one with extra shots does no harm."""
    full = rays.counts[rays.counts >= _FULL_GROUP]
    weights = np.minimum(rays.counts, np.median(full)) if full.size else rays.counts

    def is_too_high(highest: int) -> bool:
        orders, design = _design(rays, highest)
        parts = (design[:, orders % 2 == odd] * np.sqrt(weights)[:, None] for odd in (0, 1))
        return any(np.linalg.cond(part) > _WORST_CONDITION for part in parts if part.size)

    return bisect.bisect(range(len(rays.counts)), False, key=is_too_high) - 1


def _design(rays: Rays, highest: int) -> tuple[Indices, Complexes]:
    turns = rays.turns[: highest + 1]
    return np.arange(-highest, highest + 1), np.concatenate([turns[:0:-1].conj(), turns]).T


def _signal(t: Floats, power: Floats, moduli: Floats, shots: float) -> Floats:
    """Each harmonic's power, smoothed along t, and zero where it does not stand out."""
    width = max(1, round(_WINDOW / t[1] / 2))
    window = np.hanning(2 * width + 3)[1:-1]
    padded = np.pad(power, ((0, 0), (width, width)), mode="reflect")
    power = np.array([np.convolve(row, window / window.sum(), "valid") for row in padded])

    # Harmonic 0 is real, so by chance it reaches twice the power that a complex one does.
    level, strongest = threshold(shots), power.max(axis=0)
    last = last_significant(t, strongest, 2 * level, _GAP)
    # Far islands, such as a large cat state's fringes, must beat chance over the whole table.
    in_band = islands(strongest / _CHANCE_PEAK, 2 * threshold(shots * power.size) / _CHANCE_PEAK)
    in_band[: faded(strongest / _CHANCE_PEAK, last)] = True
    is_strong = in_band & (power > max(level, threshold(power.size)))
    return np.array([row * _span(row, is_strong[k], moduli) for k, row in enumerate(power)])


def _span(power: Floats, is_strong: Flags, moduli: Floats) -> Flags:
    """From before a harmonic's first strong place to after its last, as far as it has not faded."""
    is_kept = np.zeros(len(power), bool)
    if (strong := np.flatnonzero(is_strong)).size:
        first, last = int(strong[0]), int(strong[-1])
        start = len(power) - faded(power[::-1], len(power) - 1 - first)
        end = min(faded(power, last), faded(_TAIL_GAIN * moduli / moduli[last], last))
        is_kept[start:end] = True
    return is_kept
