"""The empirical characteristic function of each group of measurements of like phase."""

import math
from typing import NamedTuple

import numpy as np

from kdefast.arrays import Complexes, Floats, Indices
from kdefast.fourier.exponentials import sums_along_line

_MOST_BINS = 128  # Of the phase, from 0 to pi.
_SHOTS_A_BIN = 8  # At least, on average.
_HAIR = 0.37  # Of a bin. It keeps round phases off the borders.


class Rays(NamedTuple):
    """Turning the phase by pi changes only the sign of X, so the groups span 0 to pi."""

    values: Complexes  # (groups, frequencies)
    counts: Floats  # Of the shots in each group.
    turns: Complexes  # (groups, groups): each group's mean of exp(i k phase), in row k.
    lacks_shots: bool  # More shots at such phases would make more groups.

    def scatter(self) -> Floats:
        """The variance of one shot's term at each frequency, pooled without bias."""
        squares = np.einsum("g,gt->t", self.counts, 1 - abs(self.values) ** 2)
        return np.asarray(squares / (self.counts - 1).sum())


def find_rays(phases: Floats, readings: Floats, t: Floats, divisors: Complexes) -> Rays:
    """With the argument of the noise's transform taken out, but not its modulus."""
    bins = min(len(phases) // _SHOTS_A_BIN, _MOST_BINS)
    half_turns, places = np.divmod(np.floor(phases * (bins / math.pi) + _HAIR), bins)
    keys = (2 * places + half_turns % 2).astype(np.uint8)
    order = np.argsort(keys, kind="stable")
    keys = keys[order]

    # Folding flips the noise with X, so a skewed noise has to be undone first.
    unskew, sums = np.exp(-1j * np.angle(divisors)), np.zeros((bins, len(t)), complex)
    starts = _starts(keys)
    for key, run in zip(keys[starts], np.split(readings[order], starts[1:]), strict=True):
        terms = sums_along_line(run, None, t, 1e-7) * unskew
        sums[key // 2] += terms.conj() if key % 2 else terms

    starts = _starts(keys // 2)
    counts = np.diff(starts, append=len(keys))
    turns = _mean_turns((phases - math.pi * half_turns)[order], starts, counts)
    lacks_shots = bins < _MOST_BINS and len(starts) > 0.9 * bins
    values = sums[keys[starts] // 2] / counts[:, None]
    return Rays(values, counts.astype(float), turns, lacks_shots)


def _starts(keys: np.ndarray) -> Indices:
    return np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))


def _mean_turns(phases: Floats, starts: Indices, counts: Indices) -> Complexes:
    if abs(phases - phases[starts].repeat(counts)).max() < 1e-6:
        return np.asarray(np.exp(1j * np.outer(np.arange(len(counts)), phases[starts])))
    unit, power, means = np.exp(1j * phases), np.ones(len(phases), complex), []
    for _ in counts:
        means.append(np.add.reduceat(power, starts) / counts)
        power *= unit
    return np.array(means)
