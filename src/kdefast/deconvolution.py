"""The density of a variable that was measured with known noise."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kdefast.arrays import Cloud
from kdefast.bandwidth.degeneracy import require_spread
from kdefast.bandwidth.robust import NORMAL_IQR, robust_scale
from kdefast.door.noise import Noise, read_noise, split_mean
from kdefast.door.options import read_nan_policy, read_number
from kdefast.door.sample import Sample, read_sample
from kdefast.estimate import Estimate, Settings
from kdefast.estimators.base import Limits, Size
from kdefast.fourier.damping import search, sharp_damping, smooth_damping
from kdefast.fourier.division import require_blurred, require_invertible
from kdefast.fourier.spectrum import MOST_FREQUENCIES, Spectrum, frequency_step
from kdefast.grid import Grid, axes_of
from kdefast.kernels import GAUSSIAN
from kdefast.summaries import spread, window_means
from kdefast.sums.metric import Metric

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
        which is the sinc kernel's. For dates and durations, the noise is in seconds.
    size, limits
        As for `KDE.grid`.
    cutoff : float, optional
        Keep all the frequencies up to this one, in radians per unit of the data, and no others.
        By default the data decides.
    weights, n_effective, nan_policy
        As for `KDE`.

    Raises
    ------
    ValueError
        If the noise's transform vanishes where the data's is needed, or the noise is too wide to
        be this data's, or much of the data is tied on a few values.

    Examples
    --------
    >>> import kdefast, numpy as np, scipy.stats
    >>> rng = np.random.default_rng(0)
    >>> blurred = rng.normal(size=100_000) + rng.normal(scale=0.75, size=100_000)
    >>> noise = scipy.stats.norm(scale=0.75)
    >>> kdefast.deconvolve(blurred, noise, size=3, limits=(-1, 1)).values.round(1)
    array([0.2, 0.4, 0.2])
    """
    transform, cutoff = read_noise(noise), _read_cutoff(cutoff)
    sample = read_sample(data, weights, n_effective, read_nan_policy(nan_policy), own=False)
    bulk, centre, scale = _bulk_of(sample)
    shift, transform = split_mean(transform, 1 / scale)
    if cutoff is None:
        spectrum = _chosen(bulk, centre, scale, transform, is_sharp=noise is None)
    else:
        spectrum = _cut_off(bulk, centre, cutoff, transform)
    spectrum = replace(spectrum, values=bulk.total / sample.total * spectrum.values)

    first, last = bulk.cloud.low[0] - centre, bulk.cloud.high[0] - centre
    width = 1 / max(spectrum.frequencies[-1], 1 / (last - first))
    moved = sample.moved(Cloud.of(sample.cloud.points - shift))
    axes, (places,) = axes_of(Estimate(moved, Metric([width]), Settings(GAUSSIAN)), size, limits)
    window = first - 4 * width, last + 4 * width
    return Grid(tuple(axes), *spectrum.nearest_density(window, places - (centre - shift)))


def _read_cutoff(given: Any) -> float | None:
    cutoff = None if given is None else read_number(given, "cutoff")
    if cutoff == 0 or isinstance(given, bool):
        raise ValueError(f"cutoff must be a positive frequency, but it is {given}.")
    return cutoff


def _bulk_of(sample: Sample) -> tuple[Sample, float, float]:
    """The points that are not very far out, and the data's median and robust scale."""
    if (dims := sample.rows.schema.dims) != 1:
        raise ValueError(f"deconvolve needs data in one dimension, but this has {dims}.")
    require_spread(sample)
    scale = robust_scale(sample, 0, spread(sample).deviations.item(), NORMAL_IQR)
    (centre,) = window_means(sample, 0, [(0.5, 0.5)])
    is_near = abs(sample.cloud.points[:, 0] - centre) <= _FARTHEST * scale
    return sample.subset(np.flatnonzero(is_near)), centre, scale


def _chosen(sample: Sample, centre: float, scale: float, noise: Noise, is_sharp: bool) -> Spectrum:
    """The spectrum of X, damped as the data decides."""
    spectrum = search(sample, centre, scale, noise)
    if is_sharp:
        damping = sharp_damping(spectrum, scale)
    else:
        damping = smooth_damping(spectrum, scale, np.abs(noise(spectrum.frequencies)))
    band = replace(spectrum, values=spectrum.values[: len(damping)])
    quotient = _divided(band, noise, "Pass a cutoff below that.")
    return replace(quotient, values=damping * quotient.values)


def _cut_off(sample: Sample, centre: float, cutoff: float, noise: Noise) -> Spectrum:
    """The spectrum of X, undamped up to the cut-off."""
    step = frequency_step(sample, margin=100 / cutoff)  # The sinc kernel's tails are long.
    if cutoff > MOST_FREQUENCIES * step:
        raise ValueError(
            f"cutoff is {cutoff:.3g}, but over this data's range it can be at most "
            f"{MOST_FREQUENCIES * step:.3g}. Pass a lower cutoff."
        )
    spectrum = Spectrum.of(sample, centre, step, math.floor(cutoff / step) + 1, sample.n_effective)
    return _divided(spectrum, noise, "Pass a lower cutoff.")


def _divided(spectrum: Spectrum, noise: Noise, advice: str) -> Spectrum:
    divisors = noise(spectrum.frequencies)
    require_invertible(spectrum.frequencies, divisors, spectrum.count, advice)
    require_blurred(spectrum.values, divisors, spectrum.count, "Check the noise's scale.")
    return replace(spectrum, values=spectrum.values / divisors)
