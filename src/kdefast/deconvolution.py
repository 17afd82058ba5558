"""The density of a variable that was measured with known noise."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kdefast.arrays import Cloud, Complexes, Floats
from kdefast.bandwidth.degeneracy import require_spread
from kdefast.bandwidth.grain import find_grain
from kdefast.bandwidth.robust import NORMAL_IQR, robust_scale
from kdefast.door.lengths import read_length
from kdefast.door.noise import read_noise
from kdefast.door.options import read_nan_policy
from kdefast.door.sample import Sample, read_sample
from kdefast.estimate import Estimate, Settings
from kdefast.estimators.base import Limits, Size
from kdefast.fourier.band import faded
from kdefast.fourier.spectrum import Spectrum
from kdefast.grid import Grid, axes_of
from kdefast.kernels import GAUSSIAN
from kdefast.summaries import spread, window_means
from kdefast.sums.metric import Metric

_GAP = 8.0  # In one over the data's scale. The signal may pause for so long.
_FARTHEST = 1000.0  # In the data's scale. Points farther than this from its median are left out.


def deconvolve(
    data: ArrayLike,
    noise: Any,
    *,
    size: Size = None,
    limits: Limits = None,
    cutoff: float | None = None,
    weights: ArrayLike | None = None,
    n_effective: float | None = None,
    nan_policy: str = "raise",
) -> Grid:
    """Estimate the density of X from measurements of X + Y, where the noise Y is known.

    The data's characteristic function is divided by the noise's, and damped where it is lost in
    its own sampling error. What that makes negative is taken off the rest, so the mass is 1.

    Parameters
    ----------
    data : array_like, shape (n,)
    noise : frozen distribution, callable or None
        Such as ``scipy.stats.norm(scale=0.5)`` or ``scipy.stats.laplace(scale=0.5)``, or the
        characteristic function of any noise. None gives the plain estimate with a sharp cut-off,
        which is the sinc kernel's.
    size, limits
        As for `KDE.grid`.
    cutoff : float, optional
        Keep all the frequencies up to this one, and no others. By default the data decides.
    weights, n_effective, nan_policy
        As for `KDE`.

    Raises
    ------
    ValueError
        If the noise's transform vanishes where the data's is needed, or the noise is too wide to
        be this data's.

    Examples
    --------
    >>> import kdefast, numpy as np, scipy.stats
    >>> rng = np.random.default_rng(0)
    >>> blurred = rng.normal(size=100_000) + rng.normal(scale=0.75, size=100_000)
    >>> noise = scipy.stats.norm(scale=0.75)
    >>> kdefast.deconvolve(blurred, noise, size=3, limits=(-1, 1)).values.round(1)
    array([0.2, 0.4, 0.2])
    """
    transform = read_noise(noise)
    sample = read_sample(data, weights, n_effective, read_nan_policy(nan_policy), own=False)
    if (dims := sample.rows.schema.dims) != 1:
        raise ValueError(f"deconvolve needs data in one dimension, but this has {dims}.")
    require_spread(sample)
    stated = None if cutoff is None else read_length(cutoff, "cutoff", sample.rows.schema, 0)
    scale = robust_scale(sample, 0, spread(sample).deviations.item(), NORMAL_IQR)
    (centre,) = window_means(sample, 0, [(0.5, 0.5)])
    is_near = abs(sample.cloud.points[:, 0] - centre) <= _FARTHEST * scale
    kept = sample.subset(np.flatnonzero(is_near))
    first, last = kept.cloud.low[0] - centre, kept.cloud.high[0] - centre

    spectrum = _spectrum(kept, centre, _GAP / scale, stated)
    divisors = transform(spectrum.frequencies)
    if stated:
        damping = np.ones(len(divisors))
    else:
        damping = _damping(spectrum, divisors, _GAP / scale, is_sharp=noise is None)
    band = slice(len(damping))
    t, values, divisors = spectrum.frequencies[band], spectrum.values[band], divisors[band]
    _require_invertible(t, values, divisors, kept.n_effective)

    # The noise's mean moves the result, so that is taken out until the end.
    slow = 1e-9 * spectrum.step
    shift = float(np.angle(transform(np.array([slow]))[0]) / slow)
    values = kept.total / sample.total * damping * values / divisors * np.exp(1j * shift * t)
    width = 1 / max(t[-1], 1 / (last - first))
    moved = sample.moved(Cloud.of(sample.cloud.points - shift))
    axes, (places,) = axes_of(Estimate(moved, Metric([width]), Settings(GAUSSIAN)), size, limits)
    window = first - 4 * width, last + 4 * width
    found = spectrum._replace(values=values).nearest_density(window, places - (centre - shift))
    return Grid(tuple(axes), *found)


def _spectrum(sample: Sample, centre: float, gap: float, cutoff: float | None) -> Spectrum:
    """Of the data less its centre, up to the cut-off or well past the last of the signal."""
    places = sample.cloud.points[:, 0] - centre
    weights = None if sample.weights is None else sample.weights[:, 0]
    # The period is so long that no ripple wraps round.
    period = 4 * (sample.cloud.high[0] - sample.cloud.low[0]) + (100 / cutoff if cutoff else 0.0)
    # Past the Nyquist frequency of rounded data, there is only the comb.
    grain = find_grain(sample, 0)
    highest = cutoff or (math.pi / grain.step if grain.is_rounded else math.inf)
    reach = cutoff or min(4 * gap, highest)
    while True:
        found = Spectrum.up_to(reach, 2 * math.pi / period, places, weights, sample.n_effective)
        if reach == highest or 2 * found.last_significant(gap) * found.step + gap < reach:
            return found
        reach = min(4 * reach, highest)


def _damping(spectrum: Spectrum, divisors: Complexes, gap: float, is_sharp: bool) -> Floats:
    """For the frequencies that are kept. The best is n P / (1 + (n - 1) P), with P estimated."""
    n, last = spectrum.size, spectrum.last_significant(gap)
    power = spectrum.power[: faded(spectrum.power, last)]
    if is_sharp:  # A frequency lowers the error if its power is twice the noise's.
        return np.ones(last + 1 + int(np.cumsum(power[last:] - 2).argmax()))
    power = np.maximum(power, 1)
    damping = n * (power - 1) / ((n - 1) * power)
    # Where the result would pass 1, which no characteristic function does, it is only noise.
    return np.asarray(np.minimum(damping, abs(divisors[: len(power)]) / np.sqrt(power / n)))


def _require_invertible(t: Floats, values: Complexes, divisors: Complexes, size: float) -> None:
    sizes, noise = abs(divisors), 1 / math.sqrt(size)
    recovers = (sizes < noise) & (np.maximum.accumulate(sizes[::-1])[::-1] > 3 * sizes)
    turns = (divisors[1:] * divisors[:-1].conj() * np.exp(-1j * np.angle(divisors[1:2]))).real < 0
    if (vanishes := recovers | np.append(turns, False) | (sizes < 1e-12)).any():
        raise ValueError(
            f"the noise's characteristic function vanishes at the frequency {t[vanishes][0]:.3g}, "
            f"within the band up to {t[-1]:.3g}, so the data says nothing of X there. Pass a lower "
            "cutoff."
        )
    if (abs(values) > sizes + 6 * noise).any():
        raise ValueError(
            "the data is sharper than the noise alone would make it, so this cannot be its noise. "
            "Check the noise's scale."
        )
