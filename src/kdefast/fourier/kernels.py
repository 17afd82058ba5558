"""The characteristic functions of the kernels, which like them depend on the radius alone."""

import math

import numpy as np

from kdefast.arrays import Floats
from kdefast.fourier.exponentials import sums_along_line
from kdefast.kernels import GAUSSIAN, Kernel, log_sphere
from kdefast.pieces import even_knots, gauss_legendre, quadrature

_MOST_BESSEL_DIMS = 64  # In many more, the factors of SciPy's hyp0f1 overflow.
_DEPTH = 50  # A share of exp(-50) of a disc is left out round its centre.


def kernel_transform(kernel: Kernel, dims: int, radii: Floats, tolerance: float) -> Floats:
    """At frequencies of these lengths, in one over the bandwidth."""
    if kernel is GAUSSIAN:
        return np.exp(-(radii**2) / 2)
    if kernel.decays:
        return np.asarray((1 + radii**2) ** (-(dims + 1) / 2))
    if kernel.powers and not kernel.has_cusp and dims <= _MOST_BESSEL_DIMS:
        from scipy.special import hyp0f1

        order = dims / 2 + kernel.powers[1]
        return np.asarray(hyp0f1(order + 1, -(np.minimum(radii, 1e17) ** 2) / 4))
    return _of_marginal(kernel, dims, radii, max(tolerance, 1e-12))


def _of_marginal(kernel: Kernel, dims: int, radii: Floats, tolerance: float) -> Floats:
    """By quadrature along one axis. It falls as a power of the radius, so far out it is 0."""
    values, near = np.zeros(len(radii)), radii < 2 * (dims + 2) * tolerance ** (-2 / (dims + 3))
    if near.any():
        # In the angle, the edge is smooth. The centre is not, so the first piece is cut finer.
        knots = even_knots(0.0, math.pi / 2, 12 / (radii[near].max() + 48 + 12 * math.sqrt(dims)))
        knots = np.union1d(knots, knots[1] * 0.25 ** np.arange(8))
        angles, weights = (part.ravel() for part in quadrature(knots, 16))
        places, heights = np.sin(angles), np.cos(angles)
        masses = 2 * _marginal(kernel, dims, places, heights) * heights * weights
        values[near] = sums_along_line(places, masses, radii[near], tolerance).real
    return values


def _marginal(kernel: Kernel, dims: int, places: Floats, heights: Floats) -> Floats:
    """The kernel's integral over the disc of each height that cuts it at each place."""
    if dims == 1:
        return math.exp(kernel.log_peak(1)) * kernel.profile(places)
    nodes, shares = gauss_legendre(64)
    # The distance from the axis is a sinh. In many dimensions, only the disc's rim counts.
    slopes = (heights / places)[:, None]
    starts, ends = np.arcsinh(slopes * math.exp(-_DEPTH / (dims - 1))), np.arcsinh(slopes)
    arguments, weights = starts + (ends - starts) * nodes, (ends - starts) * shares
    across, radii = places[:, None] * np.sinh(arguments), places[:, None] * np.cosh(arguments)
    logs = kernel.log_peak(dims) + log_sphere(dims - 1) + (dims - 2) * np.log(across)
    return np.asarray((np.exp(logs) * kernel.profile(radii) * radii * weights).sum(axis=1))
