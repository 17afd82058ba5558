"""A radial kernel convolved with itself, in two dimensions or more."""

import math
from functools import cache

import numpy as np

from kdefast import _core
from kdefast.kernels import Kernel, log_sphere
from kdefast.pieces import gauss_legendre


@cache
def self_convolution(kernel: Kernel, dims: int) -> tuple[Kernel, float]:
    """``(K * K)(r) / (K * K)(0)`` as a tabulated kernel, and the radius of its table."""
    from scipy.interpolate import make_interp_spline

    support = 30.0 + 2 * dims if kernel.decays else 1.0
    radius = support if kernel.decays else 2.0
    angles = np.linspace(0, math.pi / 2, 385)  # In these, it is smooth at both ends of the table.
    inner = [_overlap(kernel, dims, support, radius * math.sin(a) ** 2) for a in angles[1:-1]]
    spline = make_interp_spline(angles, [1.0, *inner, 0.0], k=5)
    table = spline(np.arcsin(np.sqrt(np.linspace(0, 1, _core.TABLE_CELLS + 1)))).clip(0, 1)
    table[-1] = 0
    return kernel.tabulated(table), radius


def _overlap(kernel: Kernel, dims: int, support: float, distance: float) -> float:
    """In elliptic coordinates (mu, nu), whose foci are the two centres, no cusp is left.

    A place is ``distance / 2 * (cosh mu +- cos nu)`` from them. By symmetry, nu stops at pi / 2.
    """
    nodes, shares = gauss_legendre(64)
    edge = 2 * support / distance
    first = math.acos(min(1.0, edge - 1))
    nu = (first + (math.pi / 2 - first) * nodes**2)[:, None]
    last = np.arccosh(edge - np.cos(nu))
    span = np.minimum(last, 5 + 20 / dims)  # Nearer the foci there is next to no volume.
    mu = last - span * nodes
    areas = (math.pi - 2 * first) * (nodes * shares)[:, None] * span * shares

    far, near = (distance / 2 * (np.cosh(mu) + side * np.cos(nu)) for side in (1, -1))
    heights = distance / 2 * np.sinh(mu) * np.sin(nu)
    log_at_zero = kernel.log_roughness(dims) - 2 * kernel.log_peak(dims)
    logs = kernel.profile(far, True) + kernel.profile(near, True) + (dims - 2) * np.log(heights)
    return float(2 * (np.exp(logs + log_sphere(dims - 1) - log_at_zero) * far * near * areas).sum())
