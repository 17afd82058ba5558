"""A state's characteristic function F(t, a), as a Fourier series in the phase a.

Each phase's measurements give F along a whole ray. As F(t, a + pi) is the conjugate of F(t, a), its
real part has the even harmonics and its imaginary part the odd ones.
"""

import bisect
import math

import numpy as np

from kdefast.arrays import Complexes, Floats, Indices
from kdefast.door.noise import Noise
from kdefast.fourier.band import faded, last_significant, threshold
from kdefast.fourier.exponentials import sums_along_line
from kdefast.quantum.measurements import Measurements

_WORST_CONDITION = 6.0  # Of the fit. A harmonic that would make it worse is not determined.
_MOST_ALIASED = 2e-3  # Of the purity, in the highest harmonics that the phases determine.
_WINDOW = 0.6  # In t, over which a harmonic's power is averaged.


class Harmonics:
    def __init__(self, found: Measurements, kappa: float, noise: Noise, radius: float) -> None:
        """No quadrature of the state is beyond `radius`, so F is nothing beyond twice that."""
        from scipy.interpolate import make_interp_spline

        t = np.arange(0, 2 * radius + 8, math.pi / (8 * radius))
        runs = np.split(found.quadratures / kappa, found.starts[1:])
        rays = np.array([sums_along_line(run, None, t, 1e-7) / len(run) for run in runs])
        counts = np.array([len(run) for run in runs])
        orders, series, variances = _fitted(found, rays, counts)
        scatter = (1 - abs(rays) ** 2).mean(axis=0)  # The variance of one measurement's term.
        signal = _signal(t, series, variances * scatter.clip(0.05), counts.sum())
        _require_determined(orders, (signal * t).sum(axis=1), len(runs))

        kept, end = signal.any(axis=1), max(int(np.flatnonzero(signal.any(axis=0))[-1]) + 2, 8)
        divisors = noise((1 - kappa) * t[:end] / kappa)
        _require_invertible(divisors, counts.sum())
        damping = signal / (signal + variances * (t > 0) * scatter + 1e-300)
        self.orders, self.reach = orders[kept], float(t[:end][-1])
        self._spline = make_interp_spline(t[:end], ((damping * series)[kept, :end] / divisors).T)

    def at(self, mu: Floats, nu: Floats) -> Complexes:
        t, angles = np.hypot(mu, nu), np.arctan2(nu, mu)
        values, inside = np.zeros(t.shape, complex), t < self.reach
        turns = np.exp(1j * angles[inside][:, None] * self.orders)
        values[inside] = np.einsum("ph,ph->p", self._spline(t[inside]), turns)
        return values


def _fitted(
    found: Measurements, rays: Complexes, counts: Floats
) -> tuple[Indices, Complexes, Floats]:
    """By least squares, as many harmonics as the phases determine, and the variance of each."""
    means = _mean_turns(found, counts)
    design = np.concatenate([means[:0:-1].conj(), means]).T
    orders = np.arange(1 - len(counts), len(counts))

    def determines(highest: int) -> bool:
        columns = (design[:, (abs(orders) <= highest) & (orders % 2 == odd)] for odd in (0, 1))
        return all(np.linalg.cond(each) <= _WORST_CONDITION for each in columns if each.size)

    highest = bisect.bisect(range(len(counts)), False, key=lambda order: not determines(order)) - 1
    design, orders = design[:, abs(orders) <= highest], orders[abs(orders) <= highest]
    series, variances = np.zeros((len(orders), rays.shape[1]), complex), np.zeros((len(orders), 1))
    for odd, part in enumerate((rays.real, 1j * rays.imag)):
        if (rows := orders % 2 == odd).any():
            inverse = np.linalg.pinv(design[:, rows] * np.sqrt(counts)[:, None])
            series[rows] = np.einsum("hg,gt->ht", inverse * np.sqrt(counts), part)
            variances[rows, 0] = (abs(inverse) ** 2).sum(axis=1) / 2
    return orders, series, variances


def _mean_turns(found: Measurements, counts: Floats) -> Complexes:
    """The mean of ``exp(i k phase)``, for each k under the number of groups, in each group."""
    firsts = found.phases[found.starts]
    if abs(found.phases - firsts.repeat(counts.astype(int))).max() < 1e-6:
        return np.asarray(np.exp(1j * np.outer(np.arange(len(counts)), firsts)))
    unit, power, means = np.exp(1j * found.phases), np.ones(len(found.phases), complex), []
    for _ in counts:
        means.append(np.add.reduceat(power, found.starts) / counts)
        power *= unit
    return np.array(means)


def _signal(t: Floats, series: Complexes, noise: Floats, size: float) -> Floats:
    """Each harmonic's power less its noise, and zero outside the range where it stands out."""
    width = max(1, round(_WINDOW / t[1] / 2))
    window = np.hanning(2 * width + 3)[1:-1]
    padded = np.pad(abs(series) ** 2 / noise, ((0, 0), (width, width)), mode="reflect")
    powers = np.array([np.convolve(row, window / window.sum(), "valid") for row in padded])
    last = last_significant(t, powers.max(axis=0) / 2, size, 2 * t[-1])
    signal = np.zeros(powers.shape)
    band = faded(powers.max(axis=0) / 8, last)
    for row, power in zip(signal, powers, strict=True):
        if (strong := np.flatnonzero(power[:band] > threshold(size))).size:
            start = len(t) - faded(power[::-1], len(t) - 1 - strong[0])
            span = slice(start, faded(power, strong[-1]))
            row[span] = np.maximum(power[span] - 1, 0)
    return np.asarray(signal * noise)


def _require_determined(orders: Indices, purities: Floats, groups: int) -> None:
    highest = int(orders.max())
    aliased = purities[abs(orders) > max(highest - 3, highest // 2)].sum()
    if highest < 2 or aliased > _MOST_ALIASED * purities.sum():
        raise ValueError(
            f"too few phases to determine the state: there are {groups} distinct ones modulo pi, "
            f"which fix its harmonics in the phase up to order {highest}, and that is not enough. "
            "Measure at more phases, spread evenly from 0 to pi radians."
        )


def _require_invertible(divisors: Complexes, size: float) -> None:
    if abs(divisors).min() < 1 / size or (divisors[1:] * divisors[:-1].conj()).real.min() < 0:
        raise ValueError(
            "the noise's characteristic function vanishes within the band that the state needs, "
            "so it cannot be corrected for. Check kappa and the noise's scale."
        )
