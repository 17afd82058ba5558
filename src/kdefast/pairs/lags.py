"""A table of lags: the weight of the pairs of points at each difference, up to some length.

Its weights are those of a quadrature. With a function that the step resolves and that has died out
at the table's edge, they give the sum over all pairs. Coordinates here are in steps.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kdefast import _core
from kdefast.arrays import Cloud, Floats, Indices, take_rows
from kdefast.sums.metric import Box
from kdefast.sums.spline import spline_spectrum

_ORDER = 8  # Of the spline.
FIRST_NODE = 1 - _ORDER // 2  # From a lattice's corner: a stencil starts before its centre.
_HAIR = 0.01  # Keeps rounding from losing the points on a box's faces.
_PAIRS_AT_ONCE = 1 << 20

Spectrum = NDArray[np.complex128]


class Part(NamedTuple):
    """Some of the points."""

    points: Floats
    weights: Floats | None  # (n, 1)

    @classmethod
    def joined(cls, parts: Sequence["Part"]) -> "Part":
        points = np.concatenate([part.points for part in parts])
        if all(part.weights is None for part in parts):
            return cls(points, None)
        return cls(points, np.concatenate([part.masses() for part in parts])[:, None])

    def subset(self, rows: Indices) -> "Part":
        weights = None if self.weights is None else take_rows(self.weights, rows)
        return Part(take_rows(self.points, rows), weights)

    def plus(self, other: "Part") -> "Part":
        return Part.joined([self, other])

    def masses(self) -> Floats:
        return np.ones(len(self.points)) if self.weights is None else self.weights[:, 0]


class Lags:
    """The table, as it is being filled. Each call adds the pairs of a point in `part` with one in
    `part` or in `others`."""

    def __init__(self, whitening: Floats, extent: int) -> None:
        self.whitening, self.dims, self.extent = whitening, len(whitening), extent
        self.is_diagonal = np.count_nonzero(whitening) == self.dims
        self.matrix = (whitening.diagonal() if self.is_diagonal else whitening).ravel().tolist()
        self._listed: Floats | None = None  # The lags that were spread one by one.

    @cached_property
    def _weights(self) -> Floats:
        """Not made until it is filled, so that a table of any size can be priced."""
        return np.zeros((2 * self.extent + 1,) * self.dims)

    def reaches(self) -> list[float]:
        """The longest lag that counts along each axis, in the data's units."""
        return [self.extent * math.hypot(*row) for row in np.linalg.inv(self.whitening).tolist()]

    def frame(self, origin: list[float]) -> _core.Frame:
        return _core.Frame(origin, self.matrix)

    def box(self, cloud: Cloud, origin: list[float]) -> Box:
        spanning = np.array([cloud.low, cloud.high]) if self.is_diagonal else cloud.points
        return Box(origin, *_core.extent(spanning, self.frame(origin))).grown(_HAIR)

    def box_within(self, part: Part, region: Box) -> Box:
        ends = _core.extent_inside(part.points, self.frame(region.origin), *region[1:])
        return Box(region.origin, *ends).grown(_HAIR)

    def nodes(self, box: Box) -> float:
        """About as many as `correlate` transforms."""
        return math.prod(b - a + self.extent + _ORDER for a, b in zip(*box[1:], strict=True))

    def correlate(self, part: Part, box: Box, others: Part) -> None:
        """By binning and the power spectrum. Only the points of `part` in the box count."""
        if len(others.points) == 0:
            return self.add_products(self.spread(part, box, box), None)
        room = box.grown(self.extent)
        self.add_products(self.spread(part, box, room), self.spread(others, room, room))

    def add_products(self, nodes: Floats, others: Floats | None) -> None:
        """Of the nodes with themselves, and with any others, which have the table's margin."""
        from scipy import fft

        padding = self.extent if others is None else 0  # So that no lag wraps round.
        lengths = [fft.next_fast_len(length + padding, real=True) for length in nodes.shape]
        partners = spectrum = _transform(nodes, lengths)
        if others is not None:
            partners = _transform(others, lengths)
            partners += spectrum
        spectrum *= partners.conj()
        self._add_spectrum(spectrum, lengths, blurs=2, zero=0)

    def list_pairs(self, part: Part, others: Part, origin: list[float], neighbours: float) -> None:
        """One by one. Each point has about so many `neighbours`."""
        from scipy.spatial import KDTree

        pool = part.plus(others)
        image, masses = Cloud.image_of(pool.points, self.frame(origin)), pool.masses()
        places = image.points.clip(-1e150, 1e150)  # Their squares must not overflow.
        tree, step = KDTree(places), max(1, int(_PAIRS_AT_ONCE / (neighbours + 1)))
        table = Box([0.0] * self.dims, [0.0] * self.dims, [0.0] * self.dims).grown(self.extent)
        for start in range(0, len(part.points), step):
            some = KDTree(places[start : min(start + step, len(part.points))])
            near = some.sparse_distance_matrix(tree, self.extent, output_type="ndarray")
            first, second = near["i"] + start, near["j"]
            lags = pool.points[first] - pool.points[second]
            pairs = Part(lags, (masses[first] * masses[second])[:, None])
            nodes = self.spread(pairs, table, table)
            self._listed = nodes if self._listed is None else self._listed + nodes

    def add_own_pairs(self, part: Part) -> None:
        """Only each point with itself."""
        self._weights[(self.extent,) * self.dims] += np.square(part.masses()).sum()

    def folded(self) -> Floats:
        """The finished table, in the layout of csrc/lags.hpp."""
        from scipy import fft

        if self._listed is not None:
            lengths = [fft.next_fast_len(length, real=True) for length in self._listed.shape]
            zero = self.extent - FIRST_NODE
            self._add_spectrum(_transform(self._listed, lengths), lengths, blurs=1, zero=zero)
        half = (self._weights + np.flip(self._weights))[self.extent :]
        half[0] /= 2
        return half.ravel()

    def spread(self, part: Part, box: Box, room: Box) -> Floats:
        """The points in a box, onto nodes that start at the low corner of `room`."""
        shape = [math.ceil(b - a) + _ORDER + 1 for a, b in zip(*room[1:], strict=True)]
        nodes = np.empty(math.prod(shape))
        low, high = ([a - b for a, b in zip(end, room.low, strict=True)] for end in box[1:])
        lattice = _core.Lattice(nodes, shape, _ORDER, self.frame(box.origin), room.low, low, high)
        lattice.spread(*part)
        return nodes.reshape(shape)

    def _add_spectrum(self, spectrum: Spectrum, lengths: list[int], blurs: int, zero: int) -> None:
        """Undo the spline's blurs, and transform back, keeping the lags round the node `zero`."""
        from scipy import fft

        kept, workers = np.arange(zero - self.extent, zero + self.extent + 1), _core.thread_count()
        table: NDArray[Any] = spectrum
        for axis, length in enumerate(lengths):
            is_last = axis == self.dims - 1
            frequency = (fft.rfftfreq if is_last else fft.fftfreq)(length)
            sharpening = spline_spectrum(_ORDER, frequency) ** -blurs
            table *= sharpening.reshape(-1, *[1] * (self.dims - axis - 1))
            inverse = fft.irfft if is_last else fft.ifft
            table = inverse(table, length, axis, overwrite_x=True, workers=workers)
            table = table.take(kept, axis, mode="wrap")
        self._weights += table


def stretches(matrix: Floats) -> tuple[float, float]:
    """The least and the most that it lengthens a vector."""
    if len(matrix) == 1:
        return matrix.item(), matrix.item()
    values = np.linalg.svd(matrix, compute_uv=False)
    return values.item(-1), values.item(0)


def _transform(nodes: Floats, lengths: list[int]) -> Spectrum:
    """An axis at a time, so that no line of mere padding is transformed."""
    from scipy import fft

    spectrum: Spectrum = fft.rfft(nodes, lengths[-1], workers=_core.thread_count())
    for axis in reversed(range(nodes.ndim - 1)):
        spectrum = fft.fft(spectrum, lengths[axis], axis, None, True, _core.thread_count())
    return spectrum
