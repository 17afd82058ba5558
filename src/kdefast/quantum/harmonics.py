"""A state's characteristic function F(t, a), as a Fourier series in the phase a.

Each phase's measurements give F along a whole ray.
"""

import math

import numpy as np

from kdefast.arrays import Complexes, Floats
from kdefast.fourier.division import require_blurred, require_invertible, usable_length
from kdefast.quantum import checks
from kdefast.quantum.detector import Detector
from kdefast.quantum.rays import Rays, find_rays
from kdefast.quantum.series import Series, fit_series, highest_determined

_FEWEST_NODES = 8  # In t, for the spline.
_SPARE_ORDERS = 3  # That are fitted above the highest with any signal.
_ADVICE = "Check kappa and the noise's scale."


class Harmonics:
    def __init__(self, phases: Floats, detector: Detector) -> None:
        from scipy.interpolate import make_interp_spline

        shots, t = len(phases), _frequencies(detector, len(phases))
        divisors = detector.noise(t)
        rays = find_rays(phases, detector.readings, t, divisors)
        series = _needed_series(rays, t, np.abs(divisors))
        checks.require_resolved(t, series.damped, detector.nyquist)

        end = max(int(np.flatnonzero(series.damping.any(axis=0))[-1]) + 2, _FEWEST_NODES)
        t, divisors, kept = t[:end], divisors[:end], series.damping.any(axis=1)
        self.orders, self.reach = series.orders[kept], float(t[-1])
        blurred, errors = series.damped[kept, :end], np.sqrt(series.variances[kept, :end])
        require_invertible(t, divisors, shots, _ADVICE)
        require_blurred(blurred[self.orders == 0][0], divisors, shots, _ADVICE)
        coefficients = blurred / abs(divisors)
        checks.require_physical(t, coefficients, errors / abs(divisors))
        self._spline = make_interp_spline(t, coefficients.T)

    def at(self, mu: Floats, nu: Floats) -> Complexes:
        t, angles = np.hypot(mu, nu), np.arctan2(nu, mu)
        values, inside = np.zeros(t.shape, complex), t < self.reach
        turns = np.exp(1j * angles[inside][:, None] * self.orders)
        values[inside] = np.einsum("ph,ph->p", self._spline(t[inside]), turns)
        return np.asarray(values / np.maximum(abs(values), 1))  # No F is above 1.


def _frequencies(detector: Detector, shots: int) -> Floats:
    """Sixteen to the shortest period, out to the farthest fringe or as far as anything is left."""
    reach = min(2 * detector.radius + 8, detector.nyquist)  # At 8, the vacuum's F is 1e-7.
    t = np.arange(0, reach, min(math.pi / (8 * detector.radius), reach / _FEWEST_NODES))
    return t[: max(usable_length(detector.noise(t), shots), _FEWEST_NODES)]


def _needed_series(rays: Rays, t: Floats, moduli: Floats) -> Series:
    """At uneven phases, each order that is fitted adds to the others' error, so empty ones go."""
    highest = highest_determined(rays)
    series = fit_series(rays, highest, t, moduli)
    checks.require_determined(t, series, rays)
    checks.require_enough_shots(t, series, int(rays.counts.sum()))
    needed = int(series.orders[series.damping.any(axis=1)].max()) + _SPARE_ORDERS
    return fit_series(rays, needed, t, moduli) if needed < highest else series
