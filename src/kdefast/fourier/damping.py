"""How much of each frequency of a sample on a line to keep, chosen from the sample itself."""

import math

import numpy as np

from kdefast.arrays import Flags, Floats
from kdefast.door.noise import Noise
from kdefast.door.sample import Sample
from kdefast.fourier.band import faded, islands, last_significant, threshold
from kdefast.fourier.division import usable_length, wiener_damping
from kdefast.fourier.spectrum import MOST_FREQUENCIES, Spectrum, frequency_step
from kdefast.fourier.ties import find_ties

_GAP = 8.0  # In one over the data's scale. A weak signal may pause for so long.
_SEARCHED = 1 << 15  # Frequencies that are searched for islands, however soon the signal ends.
_MOST_IN_SPIKES = 0.1  # Of the weight.


def search(sample: Sample, centre: float, scale: float, noise: Noise) -> Spectrum:
    """The spectrum as far as the noise lets anything through, or well past the last signal."""
    ties, step, gap = find_ties(sample), frequency_step(sample), _GAP / scale
    if ties.spike_share > _MOST_IN_SPIKES:
        raise ValueError(
            f"{ties.spike_share:.0%} of the data is tied on a few values, as from clipping or a "
            "placeholder, and no density gives that. Drop those rows, or choose a cutoff."
        )
    count = 1 / (1 / sample.n_effective + ties.floor)  # Ties count as sampling error.
    # Rounding that is too fine to tie any values has its first alias beyond count / scale.
    reach = max(4 * gap, min(_SEARCHED * step, count / scale))
    while True:
        reach = min(reach, ties.nyquist, MOST_FREQUENCIES * step)
        t = step * np.arange(math.floor(reach / step) + 1, dtype=float)
        length = usable_length(noise(t), count)
        spectrum = Spectrum.of(sample, centre, step, min(length + 1, len(t)), count)
        last = t[np.flatnonzero(_signal(spectrum, gap))[-1]]
        if reach == ties.nyquist or 2 * last + gap < reach or 2 * length < len(t):
            return spectrum
        if reach == MOST_FREQUENCIES * step:
            raise ValueError(
                "the data's characteristic function does not die away, as when the data has very "
                "narrow peaks and very long tails. Choose a cutoff."
            )
        reach *= 4


def sharp_damping(spectrum: Spectrum, scale: float) -> Floats:
    """Ones, up to the best cut-off. A frequency lowers the error if its power is above 2."""
    gap = _GAP / scale
    first, end = _end_of_run(spectrum, gap), np.flatnonzero(_signal(spectrum, gap))[-1] + 1
    return np.ones(first + 1 + int(np.cumsum(spectrum.power[first:end] - 2).argmax()))


def smooth_damping(spectrum: Spectrum, scale: float, moduli: Floats) -> Floats:
    """Up to the last frequency that is kept, for a division by something of these moduli."""
    is_signal = _signal(spectrum, _GAP / scale)
    band = slice(np.flatnonzero(is_signal)[-1] + 1)
    power = spectrum.power[band]
    damping = wiener_damping(power) / max(wiener_damping(power[:1]).item(), 1e-300)
    damping[0] = 1
    # Where the result would pass 1, which no characteristic function does, it is only error.
    most = moduli[band] / np.maximum(abs(spectrum.values[band]), 1e-300)
    return np.asarray(np.minimum(damping, most) * is_signal[band])


def _signal(spectrum: Spectrum, gap: float) -> Flags:
    """The run from zero, and any later stretch that chance could not give anywhere in the band."""
    power = spectrum.power
    is_signal = islands(power, threshold(spectrum.count * len(power)))
    is_signal[: max(faded(power, _end_of_run(spectrum, gap)), 1)] = True
    return is_signal


def _end_of_run(spectrum: Spectrum, gap: float) -> int:
    return last_significant(spectrum.frequencies, spectrum.power, threshold(spectrum.count), gap)
