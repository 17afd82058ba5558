"""An estimate's characteristic function: the data's, times the kernel's."""

import math

import numpy as np

from kdefast.arrays import Cloud, Complexes
from kdefast.estimate import Estimate
from kdefast.fourier.exponentials import exponential_sums
from kdefast.fourier.kernels import kernel_transform
from kdefast.fourier.waves import plane_wave


def characteristic(estimate: Estimate, frequencies: Cloud) -> Complexes:
    sample, share = estimate.sample, estimate.rtol / 4
    _require_unfolded(estimate, frequencies)
    with np.errstate(over="ignore", invalid="ignore"):
        scaled = np.einsum("ma,ab->mb", frequencies.points, estimate.metric.root())
        radii = np.sqrt(np.fmin(np.einsum("mb,mb->m", scaled, scaled), 1e300))
    damping = kernel_transform(estimate.kernel, len(frequencies.low), radii, share)
    values, rows = np.zeros(len(radii), complex), np.flatnonzero(abs(damping) > share)
    if rows.size:
        some = frequencies.subset(rows)
        weights = None if sample.weights is None else sample.weights[:, 0]
        sums = exponential_sums(sample.cloud, weights, some, 2 * share)
        values[rows] = damping[rows] * sums / sample.total
        if (zero := sample.rows.schema.zero()).any():
            values[rows] *= plane_wave(some.points, zero)
    return values


def _require_unfolded(estimate: Estimate, frequencies: Cloud) -> None:
    """Folding changes nothing at a frequency that is zero across bounds and fits the periods."""
    domain = estimate.sample.domain
    for axis, _, _, period in domain.intervals if domain else ():
        turns = frequencies.points[:, axis] * (period / (2 * math.pi) or 1.0)
        fits = np.allclose(turns, turns.round(), 1e-12, 1e-12) if period else not turns.any()
        if estimate.linear or not fits:
            raise NotImplementedError(
                "The characteristic function is not available with bounds, and with a period only "
                "at whole multiples of 2 pi over it."
            )
