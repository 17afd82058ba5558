"""The table of radial kernels, and their constants in any dimension."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from kdefast import _core
from kdefast.arrays import Floats, Indices

_TABULATED = 9  # The code of any kernel that has a table.


@dataclass(frozen=True, eq=False)
class Kernel:
    """A radial profile k(r) with k(0) = 1. The core evaluates it; this holds its integrals."""

    name: str
    code: int  # Its place in csrc/summation.hpp.
    # (m, p) -> the log of the integral of r^(m - 1) k(r)^p over r > 0, for p = 1 or 2.
    log_moment: Callable[[int, int], float]
    # depth -> a radius beyond which k(r) <= exp(-depth). It also takes an array.
    radius: Callable[[Any], Any]
    decays: bool  # Exponentially; otherwise the support is r <= 1.
    has_cusp: bool  # It is not smooth in r^2, so it needs a square root.
    powers: tuple[int, int] | None = None  # (a, b), if k(r) is (1 - r^a)^b.
    table: Floats | None = None  # Of a tabulated profile, at even steps from r = 0 to 1.

    def reach(self, level: float) -> float:
        """A radius beyond which k(r) <= level."""
        return float(self.radius(-math.log(level)))

    def __reduce__(self) -> tuple[Callable[[str], "Kernel"], tuple[str]]:
        return _named, (self.name,)  # Kernels are told apart by identity.

    def tabulated(self, table: Floats) -> "Kernel":
        """For sums with another profile. The integrals stay this one's."""
        return Kernel(
            "tabulated", _TABULATED, self.log_moment, lambda depth: 1.0, False, True, None, table
        )

    def profile(self, radii: Floats, log: bool = False) -> Floats:
        """k(r) or its log, to rounding."""
        unit, centre = _core.Metric([1.0], 1.0, 0.0), np.zeros((1, 1))
        return self.sums(unit, centre, None, radii.reshape(-1, 1), log=log).reshape(radii.shape)

    def sums(
        self,
        metric: _core.Metric,
        points: Floats,
        weights: Floats | None,
        targets: Floats,
        skip: Indices | None = None,
        *,
        rtol: float = 0.0,
        log: bool = False,
    ) -> Floats:
        """The (k, m) direct sums, for a job too small to plan, such as a look at a probe."""
        atol = [0.0] * (1 if weights is None else weights.shape[1])
        summation = _core.Summation(self.code, metric, rtol, atol, log, self.table)
        return _core.direct_sum(summation, points, weights, targets, skip)

    @cache  # noqa: B019 (the nine kernels live for ever)
    def log_peak(self, dims: int) -> float:
        """log K(0), for the K that integrates to 1."""
        return -log_sphere(dims) - self.log_moment(dims, 1)

    @cache  # noqa: B019
    def variance(self, dims: int) -> float:
        """The variance of K along one axis."""
        return math.exp(self.log_moment(dims + 2, 1) - self.log_moment(dims, 1)) / dims

    def log_roughness(self, dims: int) -> float:
        """The log of the integral of K^2."""
        return 2 * self.log_peak(dims) + log_sphere(dims) + self.log_moment(dims, 2)

    @cache  # noqa: B019
    def per_gaussian_bandwidth(self, dims: int) -> float:
        """The bandwidth that smooths as much as a Gaussian's of 1, by asymptotic error."""
        roughness = self.log_roughness(dims) - GAUSSIAN.log_roughness(dims)
        variance = self.variance(dims) / GAUSSIAN.variance(dims)
        return math.exp((roughness - 2 * math.log(variance)) / (dims + 4))


def log_sphere(dims: int) -> float:
    """The log of the surface of the unit ball."""
    return math.log(2) + dims / 2 * math.log(math.pi) - math.lgamma(dims / 2)


def _gaussian_moment(m: int, p: int) -> float:
    return math.lgamma(m / 2) + m / 2 * math.log(2 / p) - math.log(2)


def _exponential_moment(m: int, p: int) -> float:
    return math.lgamma(m) - m * math.log(p)


def _polynomial_moment(a: int, b: int, m: int, p: int) -> float:
    """For k(r) = (1 - r^a)^b, a beta function."""
    return math.log(math.prod(j / (m / a + j) for j in range(1, b * p + 1)) / m)


def _cosine_moment(m: int, p: int) -> float:
    """With s = 1 - r, k is sin(pi s / 2) and k^2 is (1 - cos(pi s)) / 2: integrate their series."""
    frequency = math.pi / 2 * p
    terms = (
        (-1) ** k * math.prod(frequency / (m + j) for j in range(1, 2 * k + p + 1))
        for k in range(16)
    )
    return math.log(math.fsum(terms) / (m * p))


def _polynomial(name: str, code: int, a: int, b: int) -> Kernel:
    has_cusp = a % 2 == 1 and b > 0
    log_moment = partial(_polynomial_moment, a, b)
    return Kernel(name, code, log_moment, lambda depth: 1.0, False, has_cusp, (a, b))


GAUSSIAN = Kernel("gaussian", 0, _gaussian_moment, lambda depth: (2 * depth) ** 0.5, True, False)

KERNELS = {
    kernel.name: kernel
    for kernel in (
        GAUSSIAN,
        _polynomial("epanechnikov", 1, 2, 1),
        _polynomial("uniform", 2, 1, 0),
        _polynomial("triangular", 3, 1, 1),
        _polynomial("biweight", 4, 2, 2),
        _polynomial("triweight", 5, 2, 3),
        _polynomial("tricube", 6, 3, 3),
        Kernel("cosine", 7, _cosine_moment, lambda depth: 1.0, False, False),
        Kernel("exponential", 8, _exponential_moment, lambda depth: depth, True, True),
    )
}

KERNELS_AND_ALIASES = KERNELS | {
    "normal": GAUSSIAN,
    "quartic": KERNELS["biweight"],
    "tophat": KERNELS["uniform"],
    "box": KERNELS["uniform"],
    "linear": KERNELS["triangular"],
}


def _named(name: str) -> Kernel:
    return KERNELS[name]
