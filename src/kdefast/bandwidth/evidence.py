"""What a sample says about its density, through sums over its pairs of points.

Lengths are in units of a reference bandwidth, in which the data is roughly a sphere. Densities are
in units of the standard normal's peak, which keeps ``(2 pi)^(-d/2)`` out of every formula.
"""

import math
from typing import TypeAlias

import numpy as np

from kdefast.arrays import Floats
from kdefast.bandwidth.ceiling import Ceiling
from kdefast.bandwidth.forms import at_least, inverse_root, spread_of
from kdefast.door.sample import Sample
from kdefast.pairs.interface import PairSums, laplacian_at_zero
from kdefast.summaries import Spread
from kdefast.sums.metric import Metric

#: Of a Gaussian. A number stands for that multiple of the identity.
Covariance: TypeAlias = float | Floats

_PILOT_FLOOR = 4.5  # Times the floor's variance. Derivatives see a comb that a density does not.


class Evidence:
    def __init__(
        self,
        sample: Sample,
        pairs: PairSums,
        whitening: Floats,
        floors: Floats | None = None,
        room: float = 1.0,
    ) -> None:
        """`whitening` leads from the data's units to these, and `floors` are in the data's.

        `room` is the volume that the data fills, if that is more than the unit sphere's.
        """
        scales = 1 / np.abs(whitening).max(axis=0)
        Metric(scales.tolist()).require_measurable(sample.cloud, "data")
        self.sample, self.pairs, self.whitening, self.room = sample, pairs, whitening, room
        self.dims, self.size = len(whitening), sample.n_effective
        self.own = 1 / sample.own_size  # The weight of the pairs of an observation with itself.
        self.roughness = 2 ** (-self.dims / 2)  # The integral of the kernel's square.
        #: No bandwidth matrix may be narrower than this in any direction.
        self.floor = np.zeros((self.dims, self.dims))
        #: Nor, so, may any be narrower than this in all of them.
        self.narrowest = 0.0
        self.axis_floors, self._is_round = floors, True
        self.ceiling = Ceiling(sample.domain, whitening, floors)
        if floors is not None and floors.any():
            root = whitening * floors
            self.floor, variances = root @ root.T, np.linalg.svd(root, compute_uv=False) ** 2
            self.narrowest = math.sqrt(variances[-1]) if floors.all() else 0.0
            self._is_round = variances[-1] >= variances[0] * (1 - 1e-9)

    def in_units_of(self, covariance: Covariance) -> "Evidence":
        return Evidence(self.sample, self.pairs, self.whiten(covariance)[0], self.axis_floors)

    def kernel(self, width: float) -> Covariance:
        """The round Gaussian of a width, kept under the ceiling and widened to the floor."""
        return self._at_least(width, 1.0)

    def pilot(self, width: float) -> Covariance:
        """Likewise, for estimating derivatives."""
        return self._at_least(width, _PILOT_FLOOR)

    def excess(self, width: float, is_pilot: bool = False) -> Floats:
        """What the floor adds to the round Gaussian of a width."""
        floored = self.pilot(width) if is_pilot else self.kernel(width)
        return self.matrix(floored) - self.matrix(min(width, self.ceiling.width) ** 2)

    def _at_least(self, width: float, times: float) -> Covariance:
        width = min(width, self.ceiling.width)
        if self._is_round:
            return max(width**2, times * self.narrowest**2)
        return at_least(self.matrix(width**2), times * self.floor)

    def whiten(self, covariance: Covariance) -> tuple[Floats, float]:
        """The map from the data's units to a Gaussian's, and that Gaussian's peak."""
        if isinstance(covariance, float):
            return self.whitening * covariance**-0.5, covariance ** (-self.dims / 2)
        inverse = inverse_root(covariance)
        return inverse @ self.whitening, float(inverse.diagonal().prod())

    def matrix(self, covariance: Covariance) -> Floats:
        return covariance * np.eye(self.dims) if isinstance(covariance, float) else covariance

    def overlap(self, covariance: Covariance) -> float:
        """The mean over all pairs of a Gaussian density at their difference."""
        whitening, peak = self.whiten(covariance)
        return peak * self.pairs.laplacian(whitening, 0)

    def derivatives(self, covariance: Covariance, order: int) -> tuple[float, Floats]:
        """The overlap, and the same mean of the Gaussian's second or fourth derivatives."""
        inverse = inverse_root(self.matrix(covariance))
        value, tensor = self.pairs.derivatives(inverse @ self.whitening, order)
        for _ in range(order):
            tensor = np.tensordot(tensor, inverse, (0, 0))
        peak = float(inverse.diagonal().prod())
        return peak * value, peak * tensor

    def functional(self, power: int, width: float) -> float:
        """The size of the integral of f times a power of its Laplacian, by a pilot of some width.

        In one dimension, that is the integral of the square of f's derivative of order `power`.
        """
        width = max(min(width, self.ceiling.width), math.sqrt(_PILOT_FLOOR) * self.narrowest)
        whitening, peak = self.whiten(self.pilot(width))
        return abs(peak * self.pairs.laplacian(whitening, power)) / width ** (2 * power)

    def normal_functional(self, power: int) -> float:
        at_zero = abs(laplacian_at_zero(self.dims, power))
        return math.ldexp(at_zero, -power) * self.roughness / self.room

    def best_pilot(self, power: int, stages: int) -> float:
        """The width at which each point's pair with itself cancels the bias of a functional.

        That depends on the next functional, and after some stages the data is taken to be normal.
        """
        if stages:
            following = self.functional(power + 1, self.best_pilot(power + 1, stages - 1))
        else:
            following = self.normal_functional(power + 1)
        ratio = 2 * abs(laplacian_at_zero(self.dims, power)) / (self.size * following)
        return min(float(ratio ** (1 / (self.dims + 2 * power + 2))), self.ceiling.width)

    def best_width(self, curvature: float) -> float:
        """Of the round kernel with the least asymptotic error, given the functional of power 2."""
        width = (self.dims * self.roughness / (self.size * curvature)) ** (1 / (self.dims + 4))
        return min(float(width), self.ceiling.width)

    def unit_density(self) -> float:
        """In the data's units."""
        return float(np.exp(np.log(self.whitening.diagonal() / math.sqrt(2 * math.pi)).sum()))

    def in_data_units(self, covariance: Covariance) -> Spread:
        root = np.linalg.inv(self.whitening)
        scales = np.abs(root).max(axis=1)  # Taken out, so that no square overflows.
        root /= scales[:, None]
        matrix = root @ self.matrix(covariance) @ root.T
        return spread_of((matrix + matrix.T) / 2, scales)
