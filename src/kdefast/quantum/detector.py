"""What the detector did to the quadratures: its gain, offset, noise and rounding."""

import math
from typing import Any, NamedTuple

import numpy as np

from kdefast.arrays import Complexes, Floats
from kdefast.door.faults import refuse_rows
from kdefast.door.noise import Noise, read_noise, split_mean
from kdefast.door.options import read_number
from kdefast.door.sample import read_sample
from kdefast.fourier.band import threshold
from kdefast.fourier.ties import find_ties

WIDEST = 40.0  # Of a quadrature: some 600 photons.


class Detector(NamedTuple):
    """In the units of the state's quadrature X."""

    readings: Floats  # X plus an error of mean 0.
    noise: Noise  # That of the error, rounding included.
    nyquist: float  # Past this frequency, rounded readings have only aliases.
    radius: float  # No quadrature of the state is beyond it.


def read_detector(quadratures: Floats, kappa: Any, noise: Any) -> Detector:
    if not 0 < (kappa := read_number(kappa, "kappa")) <= 1:
        raise ValueError(f"kappa must be above 0 and at most 1, but it is {kappa}.")
    if kappa == 1 and noise is not None:
        raise ValueError(
            "noise needs a kappa below 1: the detector gives kappa X + (1 - kappa) Y. For X + N, "
            "halve the quadratures, and pass kappa=0.5 and the noise N."
        )
    mean, centred = split_mean(read_noise(noise), 1.0)
    readings = (quadratures - (1 - kappa) * mean) / kappa
    _require_scaled(readings)
    step = _rounding_step(quadratures) / kappa

    def of_error(t: Floats) -> Complexes:
        return np.asarray(centred((1 - kappa) / kappa * t) * np.sinc(step * t / (2 * math.pi)))

    nyquist = math.pi / step if step else math.inf
    return Detector(readings, of_error, nyquist, float(abs(readings).max()) + 1)


def _require_scaled(readings: Floats) -> None:
    is_far = abs(readings) > WIDEST
    if is_far.any() and np.quantile(abs(readings), 0.99) < WIDEST / 2:
        refuse_rows(is_far, "quadratures", f"outliers beyond {WIDEST:g}", "Drop them.")
    # A tenth is allowed for the calibration, and 3.5 standard errors for chance.
    least = 0.5 * (0.9 - 5 / math.sqrt(len(readings)))
    if is_far.any() or np.square(readings).mean() < least:
        raise ValueError(
            f"the quadratures have variance {readings.var():.3g} and reach "
            f"{abs(readings).max():.3g}. Scale them so that the vacuum's variance is 1/2, which no "
            f"state's is below. The limit is {WIDEST:g}."
        )


def _rounding_step(quadratures: Floats) -> float:
    """Zero if they are not rounded. Any other ties that would pass for signal are refused."""
    ties = find_ties(read_sample(quadratures, None, None, False, own=False))
    # Ties that ignore the phase are all in one real harmonic, whose error is half the whole.
    if ties.spike_share and 2 * len(quadratures) * ties.floor > threshold(len(quadratures)):
        raise ValueError(
            f"{ties.spike_share:.1%} of the quadratures are tied on a few values such as "
            f"{ties.spike_place:.4g}, as from clipping or lost shots, and no state gives that. "
            "Drop lost shots, or widen the detector's range."
        )
    return ties.step
