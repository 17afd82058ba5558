"""A bandwidth matrix H, as the linear map to units of the bandwidth."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from kdefast import _core
from kdefast.arrays import Cloud, Floats

_EPSILON = 2.0**-52
_FARTHEST = 1e150  # In bandwidths. Squared distances must not overflow.
_THINNEST = 1e-12  # The least share of an axis's variance that the other axes may leave over.


class Box(NamedTuple):
    """A box of whitened coordinates, which are measured from `origin`."""

    origin: list[float]
    low: list[float]
    high: list[float]

    def grown(self, by: float) -> "Box":
        origin, low, high = self
        return Box(origin, [a - by for a in low], [b + by for b in high])

    def overlap(self, other: "Box") -> "Box":
        """With one that has the same origin."""
        low, high = map(max, self.low, other.low), map(min, self.high, other.high)
        return Box(self.origin, list(low), list(high))

    def times(self, factor: float) -> "Box":
        return Box(self.origin, [a * factor for a in self.low], [b * factor for b in self.high])


class Metric:
    """Measures distance as ``|W (x - y)|``, where W is the inverse of the Cholesky root of H."""

    __slots__ = ("_matrix", "_whitening", "core", "log_volume", "rounding", "scales")

    def __init__(self, scales: list[float], matrix: Floats | None = None) -> None:
        """`scales` are the roots of H's diagonal, and `matrix` is H unless it is diagonal."""
        self.scales = scales
        self._matrix = matrix
        self.log_volume = sum(map(math.log, scales))  # log sqrt(det H)
        # Bounds the error of W (x - y), relative to its largest coordinate.
        self.rounding = 2 * _EPSILON
        if matrix is None:
            self._whitening = [1 / scale for scale in scales]
        else:
            root, inverse = _root_and_inverse(matrix, np.array(scales))
            self._whitening = (inverse / scales).ravel().tolist()
            self.log_volume -= float(np.log(inverse.diagonal()).sum())
            self.rounding *= math.sqrt(len(scales)) * float((abs(inverse) @ abs(root)).sum(1).max())
        if matrix is None and scales.count(scales[0]) == len(scales):
            # Scaling by a power of two is exact, so a point at exactly h is on the support's edge.
            radius, exponent = math.frexp(scales[0])
            self.core = _core.Metric([2.0**-exponent] * len(scales), radius, 0.0)
        else:
            self.core = _core.Metric(self._whitening, 1.0, self.rounding)

    @classmethod
    def of_matrix(cls, matrix: Floats) -> "Metric":
        """From a symmetric H with a positive diagonal. Raises LinAlgError unless it is definite."""
        is_diagonal = np.count_nonzero(matrix) == len(matrix)
        return cls(np.sqrt(matrix.diagonal()).tolist(), None if is_diagonal else matrix)

    @property
    def is_diagonal(self) -> bool:
        return self._matrix is None

    def matrix(self) -> Floats:
        if min(self.scales) < 1e-154 or max(self.scales) > 1e154:
            raise OverflowError("H is beyond the range of float64. Change the data's units.")
        return np.diag(np.square(self.scales)) if self._matrix is None else self._matrix.copy()

    def as_bandwidth(self) -> float | Floats:
        """h in one dimension, and otherwise H."""
        return self.scales[0] if len(self.scales) == 1 else self.matrix()

    def whitening(self) -> Floats:
        """W, as a lower triangular matrix."""
        entries, dims = np.array(self._whitening), len(self.scales)
        return np.diag(entries) if self._matrix is None else entries.reshape(dims, dims)

    def root(self) -> Floats:
        """The inverse of W, so that H is ``root @ root.T``."""
        scales = np.array(self.scales)
        return np.asarray(np.tril(np.linalg.inv(self.whitening() * scales)) * scales[:, None])

    def of_axes(self, axes: list[int]) -> "Metric":
        """Of a block of H."""
        if self._matrix is None:
            return Metric([self.scales[axis] for axis in axes])
        return Metric.of_matrix(self._matrix[np.ix_(axes, axes)])

    def is_uncorrelated(self, axis: int) -> bool:
        return self._matrix is None or np.count_nonzero(self._matrix[axis]) == 1

    def mirror(self, axes: Collection[int]) -> Floats:
        """What reversing some axes of the data does to a gradient in whitened coordinates."""
        signs = np.array([-1.0 if axis in axes else 1.0 for axis in range(len(self.scales))])
        if self._matrix is None:
            return np.diag(signs)
        whitening = self.whitening() * self.scales
        return np.asarray(np.linalg.solve(whitening.T, (whitening * signs).T), np.float64)

    def section_widths(self) -> list[float]:
        """The bandwidth along each axis with the other coordinates held fixed."""
        if self._matrix is None:
            return self.scales
        dims = len(self.scales)
        return [1 / math.hypot(*self._whitening[axis::dims]) for axis in range(dims)]

    def chords(self) -> list[float]:
        """The unit ball's length along each axis, with the axes before it fixed at its centre."""
        step = 1 if self._matrix is None else len(self.scales) + 1
        return [2 / entry for entry in self._whitening[::step]]

    def times(self, factor: float) -> "Metric":
        """Of a bandwidth that is `factor` times this one."""
        matrix = None if self._matrix is None else self._matrix * factor**2
        return Metric([factor * scale for scale in self.scales], matrix)

    def less(self, deviations: Floats) -> "Metric":
        """With their squares taken off the diagonal of H."""
        if self._matrix is not None:
            return Metric.of_matrix(self._matrix - np.diag(deviations**2))
        return Metric((np.sqrt(1 - (deviations / self.scales) ** 2) * self.scales).tolist())

    def __reduce__(self) -> tuple[type["Metric"], tuple[list[float], Floats | None]]:
        return Metric, (self.scales, self._matrix)

    def widened(self, factor: float) -> _core.Metric:
        """The core's part of `times`, which is much quicker to make."""
        return _core.Metric(self._whitening, factor, self.rounding)

    def frame(self, origin: Sequence[float], scale: float = 1.0) -> _core.Frame:
        """The map ``x -> scale * W (x - origin)``."""
        return _core.Frame(origin, [scale * entry for entry in self._whitening])

    def image(self, points: Floats, origin: Sequence[float]) -> Cloud:
        """The whitened points, with contiguous axes."""
        return Cloud.image_of(points, self.frame(origin))

    def box(self, cloud: Cloud, origin: list[float]) -> Box:
        if self._matrix is not None:
            return Box(origin, *_core.extent(cloud.points, self.frame(origin)))
        low, high = [], []
        for axis, scale in enumerate(self._whitening):
            low.append((cloud.low[axis] - origin[axis]) * scale)
            high.append((cloud.high[axis] - origin[axis]) * scale)
        return Box(origin, low, high)

    def box_within(self, cloud: Cloud, region: Box) -> Box:
        """Round the points in a region. If there are none, low > high."""
        origin, low, high = region
        return Box(origin, *_core.extent_inside(cloud.points, self.frame(origin), low, high))

    def squared_clearance(self, points: Floats, box: Box) -> Floats:
        """A lower bound of each point's squared distance from a box, in bandwidths."""
        gaps = self.image(points, box.origin).points.T
        for gap, start, end in zip(gaps, box.low, box.high, strict=True):
            gap -= gap.clip(start, end)
        return np.asarray(np.einsum("ij,ij->j", gaps, gaps) * (1 - 1e-6))  # For rounding.

    def require_measurable(self, cloud: Cloud, name: str) -> None:
        for axis, width in enumerate(self.section_widths()):
            limit = _FARTHEST * width if width < 8e307 / _FARTHEST else 8e307
            if -cloud.low[axis] > limit or cloud.high[axis] > limit:
                largest = max(-cloud.low[axis], cloud.high[axis])
                raise ValueError(
                    f"{name} has a value of magnitude {largest:.3g}, but the limit is "
                    f"{_FARTHEST:g} bandwidths of {width:.3g}, or 8e307. If it marks missing data, "
                    "use NaN."
                )


def _root_and_inverse(matrix: Floats, scales: Floats) -> tuple[Floats, Floats]:
    """The Cholesky root of H's correlation matrix, and its inverse."""
    root = np.asarray(np.linalg.cholesky(matrix / scales / scales[:, None]), np.float64)
    thinnest = root.diagonal().min() ** 2
    if not thinnest > _THINNEST:
        raise np.linalg.LinAlgError("the matrix is singular to working precision")
    inverse = np.tril(np.linalg.inv(root))
    if thinnest < 0.1:
        # The factorisation has lost digits. Whiten what is left over. Powers of two scale exactly.
        fractions, exponents = np.frexp(scales)
        whitening, scaled = inverse / fractions, np.ldexp(matrix, -exponents - exponents[:, None])
        left_over = _precise_product(whitening, scaled) @ whitening.T
        inverse = np.tril(np.linalg.solve(np.linalg.cholesky(left_over), inverse))
    return root, inverse


def _precise_product(left: Floats, right: Floats) -> Floats:
    """``left @ right``, with some 20 more bits to lose to cancellation. `right` is within [-1, 1].

    The factors' leading bits are so few that their product is exact. Long double would not do: on
    Windows and Apple's processors it is float64.
    """
    bits = (53 - len(right).bit_length()) // 2
    units = np.ldexp(1.0, np.frexp(abs(left).max(axis=1, keepdims=True))[1] - bits)
    left_lead, right_lead = np.rint(left / units) * units, np.rint(right * 2.0**bits) / 2.0**bits
    rest = left_lead @ (right - right_lead) + (left - left_lead) @ right
    return np.asarray(left_lead @ right_lead + rest)
