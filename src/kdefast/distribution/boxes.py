"""The mass that an estimate puts in an axis-aligned box. csrc/cones.hpp has the method."""

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from kdefast import _core
from kdefast.arrays import Floats, Indices
from kdefast.kernels import GAUSSIAN, Kernel
from kdefast.pieces import gauss_legendre
from kdefast.sums.metric import Metric

_TERMS = 32  # One kernel's mass errs by less than this many times the core's tolerance.
_LIKELY_SHARE = 1 / 32  # A box with less of the weight takes a second pass.
_LEAST_TAIL = 1e-305


def mass_in_box(
    points: Floats,
    weights: Floats | None,
    widths: Floats | None,
    metric: Metric,
    kernel: Kernel,
    low: Floats,
    high: Floats,
    rtol: float,
) -> float:
    """The weighted sum of the kernels' masses. Kernel i has the matrix ``widths[i]^2 H``."""
    total = float(len(points) if weights is None else weights.sum())
    axes = np.flatnonzero(np.isfinite(low) | np.isfinite(high))
    if (low == high).any():
        return 0.0
    if not axes.size:
        return total
    if kernel is not GAUSSIAN:  # Only the Gaussian is its own marginal.
        axes = np.arange(len(low))
    radial = _radial(metric, kernel, axes)
    mass_to = partial(
        _core.box_mass,
        points if len(axes) == len(low) else points[:, axes],
        weights,
        None if widths is None else np.ascontiguousarray(widths),
        low[axes].tolist(),
        high[axes].tolist(),
        [metric.scales[axis] for axis in axes],
        radial,
    )
    return min(max(_refined(mass_to, total, rtol, kernel), 0.0), total)


def _refined(mass_to: Callable[[float], float], total: float, rtol: float, kernel: Kernel) -> float:
    """The core's tolerance is absolute, so tighten it until it is small beside the result."""
    per_share = min(max(rtol, 1e-14), 1e-3) / _TERMS
    tolerance, least = per_share * _LIKELY_SHARE, _LEAST_TAIL if kernel.decays else 1e-30
    while True:
        mass = mass_to(tolerance)
        share = abs(mass) / total
        if tolerance <= max(per_share * share, least):
            return mass
        tolerance = max(per_share * share / 2 if share else tolerance**2, least)


def _radial(metric: Metric, kernel: Kernel, axes: Indices) -> _core.Radial | None:
    """The kernel on some axes, or None if it is a product over them."""
    dims, correlations = len(axes), np.eye(3)
    if kernel is not GAUSSIAN and dims > 3:
        raise NotImplementedError(
            f"The probability of a box is not available for the {kernel.name} kernel in {dims} "
            "dimensions, only in up to 3. Use the Gaussian kernel, or count the draws of sample() "
            "that fall in the box."
        )
    if not metric.is_diagonal:
        scales = np.take(metric.scales, axes)
        block = metric.matrix()[np.ix_(axes, axes)] / scales / scales[:, None]
        if np.count_nonzero(block) > dims > 3:
            raise NotImplementedError(
                f"The probability of a box with limits on {dims} axes is not available for a full "
                "bandwidth matrix. Limit at most 3 axes, use a diagonal bandwidth, or count the "
                "draws of sample() that fall in the box."
            )
        correlations[:dims, :dims] = block[:3, :3]
    if kernel is GAUSSIAN and np.count_nonzero(correlations) == 3:
        return None
    # The Gaussian is quicker as a solid with open ends, whose faces need no integral.
    dims = 3 if kernel is GAUSSIAN else dims
    return _core.Radial(kernel.code, correlations, *_table(kernel, dims), dims == 2, _rules())


@cache
def _table(kernel: Kernel, dims: int) -> tuple[Floats, int]:
    """The tail as a polynomial in each cell of r, to rounding, and the cells in a unit."""
    per_unit = 8 if kernel.name == "exponential" else 64
    cells = np.arange(math.ceil(kernel.reach(_LEAST_TAIL) * per_unit))
    places = (1 + np.polynomial.chebyshev.chebpts1(_core.TAIL_TERMS)) / 2
    tails = _tail(kernel, dims, (cells + places[:, None]) / per_unit)
    terms = np.linalg.solve(np.vander(places, increasing=True), tails)
    return np.ascontiguousarray(terms.T, np.float64), per_unit


def _tail(kernel: Kernel, dims: int, r: Floats) -> Floats:
    """The mass beyond a circle in two dimensions, and otherwise beyond a plane."""
    from scipy.special import ndtr

    if kernel is GAUSSIAN:
        return ndtr(-r)
    if kernel.decays:
        return np.exp(-r) * (0.5, 1 + r, (2 + r) / 4)[dims - 1]
    nodes, weights = _rules()[-1].reshape(2, -1)
    beyond = (1 - r[..., None]) * nodes
    radii = r[..., None] + beyond
    shells = (1, 2 * math.pi * radii, 2 * math.pi * radii * beyond)[dims - 1]
    integrals: Floats = (1 - r) * (kernel.profile(radii) * shells * weights).sum(-1)
    return math.exp(kernel.log_peak(dims)) * integrals


@cache
def _rules() -> Floats:
    rules = np.zeros((_core.MOST_NODES, 2, _core.MOST_NODES))
    for count, rule in enumerate(rules, 1):
        rule[:, :count] = gauss_legendre(count)
    return rules.reshape(len(rules), -1)
