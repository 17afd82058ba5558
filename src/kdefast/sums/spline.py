"""How finely to bin for a tolerance, the filter that goes with it, and the error that remains.

Sources are spread onto a lattice with a spline, the lattice is filtered, and targets gather from
it with the same spline. The filter's spectrum is the Gaussian's over the spline's squared, so all
that separates the result from the Gaussian is aliasing. Along one axis, for a source r bandwidths
from the target, that error is at most ``relative * K(r) + excess(r)``: the first part is a share of
rtol, and the second is small and local, so it can be summed over the sources. A kth
derivative has its own filter, and ``(1 + r)^k K(r)`` in place of K(r).
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kdefast import _core
from kdefast.arrays import Floats
from kdefast.sums import costs

ORDERS = (4, 6, 8, 12)

# Shares of rtol. What is left, SPARE_SHARE, is for the excess.
ALIASING_SHARE = 0.5
POSITION_SHARE = 0.1  # Rounding of coordinates, which limits a lattice's length.
ADDITION_SHARE = 0.1  # Rounding of the sums at the nodes, which limits the sources added in a row.
SPARE_SHARE = 0.25

MOST_NODES = 45e6  # In all the lattices together.
_PHASES = 16  # Places within a cell at which the error is measured.


class Envelope(NamedTuple):
    """Filters over blocks of nodes. With the blocks' masses, they bound sums over the sources."""

    kernel: Floats  # Of (1 + relative) K.
    excess: Floats
    largest_excess: float  # For a source of weight 1, anywhere and over all axes.
    error_at_source: float  # Likewise, at the source's own place.


class Spline:
    """A spline's order, with the lattice step and the filter that a tolerance needs."""

    def __init__(
        self, order: int, dims: int, rtol: float, pointwise: bool, derivatives: int = 0
    ) -> None:
        self.order, self.dims, self.derivatives = order, dims, derivatives
        self.relative = (1 + ALIASING_SHARE * rtol) ** (1 / dims) - 1
        # Values at points need a relative error far down the tails; a grid only near the peak.
        accurate_to = (4.7, 4.6, 4.5)[dims - 1] if pointwise else (2.8, 3.2, 3.5)[dims - 1]
        negligible = rtol * (1e-6 if pointwise else 1e-4) / 10**derivatives  # Of one kernel's peak.
        self.cells = max(
            _cells_against_aliasing(order, self.relative, accurate_to),
            cells_against_ringing(order, negligible),
        )
        reach = math.sqrt(-2 * math.log(negligible))
        self.tap_count = 2 * math.ceil(reach * self.cells) + 1
        self.margin = reach + 1.5  # Sources farther than this, in bandwidths, are bounded as one.
        self.block = round(self.cells)
        self.density = self.cells**dims  # Nodes in a cube of one bandwidth.
        self.prefers_fft = dims == 1 and costs.sliding_filter(dims, self.tap_count) > costs.FFT
        self.volume_seconds = self.density * costs.lattice_node(
            dims, self.tap_count, self.prefers_fft
        )
        self.point_seconds = costs.stencil(dims, order)
        self.fields = math.comb(dims + derivatives, derivatives)  # The sum's and each derivative's.
        self.beyond_margin = math.exp(-0.5 * self.margin**2) * (1 + self.margin) ** derivatives
        self.passes = _passes(dims, derivatives)
        self.most_nodes = min(1.0, 2 / self.fields) * MOST_NODES

    @lru_cache(maxsize=64)  # noqa: B019 (splines are cached themselves)
    def taps(self, derivative: int = 0) -> Floats:
        """For `_core.smooth`, which correlates."""
        taps = gaussian_taps(self.order, self.cells, self.tap_count // 2, 2, derivative)
        return taps * (math.sqrt(2 * math.pi) * self.cells)

    @lru_cache(maxsize=64)  # noqa: B019 (splines are cached themselves)
    def spectrum(self, derivative: int) -> NDArray[np.complex128]:
        """Of the filter, padded to the length at which to transform a lattice in stretches."""
        return np.fft.rfft(self.taps(derivative)[::-1], 1 << (3 * self.tap_count).bit_length())

    @lru_cache(maxsize=64)  # noqa: B019
    def envelope(self) -> Envelope:
        """Measured, by passing one source through the lattice at each of several phases."""
        blocks = math.ceil(self.margin * self.cells / self.block) + 2
        cells = (blocks + 1) * self.block + 2
        radii = np.arange(cells * _PHASES + 1) / (_PHASES * self.cells)
        errors = [self._error(derivative, cells) for derivative in range(self.derivatives + 1)]
        kernels = [np.exp(-0.5 * radii**2) * (1 + radii) ** k for k in range(len(errors))]
        excess = np.max(np.subtract(errors, self.relative * np.array(kernels)), axis=0, initial=0)
        # By Jensen's inequality, the kernel's mean over a stencil is at least its value at the
        # source over `blur`. The excess has no such shape, but at least 0.6 of a source's mass is
        # on the two nodes beside it.
        blur = math.exp((self.order / 12 + 0.25) / self.cells**2 / 2)
        every_axis = 1.1 * self.dims  # Their errors add, and each is scaled by the others' values.
        return Envelope(
            self._over_blocks((1 + self.relative) * blur * kernels[-1], blocks, 0),
            self._over_blocks(excess / 0.6, blocks, 1),
            every_axis * float(excess.max()),
            every_axis * float(errors[0][0]) + 1e-14,
        )

    def _error(self, derivative: int, cells: int) -> Floats:
        """The most that it is at each distance from a source, in steps of one phase."""
        offsets = np.arange(-cells * _PHASES, cells * _PHASES + 1) / _PHASES
        u = offsets / self.cells
        exact = (1, -u, u * u - 1)[derivative] * np.exp(-0.5 * u**2)
        phases = np.arange(_PHASES // 2 + 1) / _PHASES  # The others are their mirror images.
        error = np.max(
            [abs(self._response(p, offsets, derivative) - exact) for p in phases], axis=0
        )
        # The factor covers the error between the places measured.
        return np.asarray(1.1 * np.maximum(error, error[::-1])[cells * _PHASES :])

    def _response(self, source: float, offsets: Floats, derivative: int) -> Floats:
        corner = math.floor(offsets[0]) - 1
        length = 2 * -corner + 2 * self.order + 4
        nodes = np.empty(length)
        lattice = _core.Lattice(nodes, [length], self.order, None, [corner], [0], [2 * -corner + 1])
        lattice.spread(np.array([[source]]), None)
        _core.smooth(nodes, [length], 0, self.taps(derivative))
        return lattice.gather((source + offsets)[:, None])

    def _over_blocks(self, by_distance: Floats, blocks: int, more_cells: int) -> Floats:
        """For each offset of two blocks, the largest value between them or some cells farther."""
        block, slop = self.block * _PHASES, (self.block + more_cells) * _PHASES + 1
        half = [
            by_distance[max(0, k * block - slop) : k * block + slop].max()
            for k in range(blocks + 1)
        ]
        return np.array(half[:0:-1] + half)


@lru_cache(maxsize=64)
def splines(dims: int, rtol: float, pointwise: bool, derivatives: int = 0) -> tuple[Spline, ...]:
    """The orders worth having: each takes longer per point than the last, for a smaller lattice."""
    useful: list[Spline] = []
    for spline in (Spline(order, dims, rtol, pointwise, derivatives) for order in ORDERS):
        if not useful or spline.density < 0.7 * useful[-1].density:
            useful.append(spline)
    return tuple(useful)


def cheapest_spline(choices: tuple[Spline, ...], volume: float, points: int) -> Spline:
    """To spread or gather so many points, among those that have room."""
    spline, least = choices[-1], math.inf
    for choice in choices:
        nodes, per_point = volume * choice.density, choice.point_seconds
        if choice.dims < 3 and nodes > costs.CACHED_NODES:
            per_point += costs.UNCACHED_STENCIL
        seconds = volume * choice.volume_seconds + points * per_point
        if seconds < least and nodes <= choice.most_nodes:
            spline, least = choice, seconds
    return spline


def gaussian_taps(order: int, width: float, reach: int, blurs: int, derivative: int = 0) -> Floats:
    """The filter that turns some of a spline's blurs into a normal density, `width` cells wide."""
    size = 1 << (4 * reach + 2).bit_length()
    frequency = np.arange(size // 2 + 1) / size
    angular = 2 * np.pi * width * frequency
    wanted = np.exp(-(angular**2) / 2) * (-1j * angular) ** derivative
    half = np.fft.irfft(wanted / spline_spectrum(order, frequency) ** blurs)[: reach + 1]
    return np.concatenate([(-1) ** derivative * half[:0:-1], half])


def spline_spectrum(order: int, frequency: Floats) -> Floats:
    """The spline's, at frequencies in cycles per cell."""
    return np.sinc(frequency) ** order * (1 - frequency**2) ** _core.alias_zeros(order)


def _passes(dims: int, derivatives: int) -> list[tuple[int, tuple[int, ...], tuple[int, ...]]]:
    """Each filters an axis of a field, named by its orders along the axes done so far, before and
    after. The plain filter comes last of a field's, so that it can work in place."""
    passes = []
    done: list[tuple[int, ...]] = [()]
    for axis in reversed(range(dims)):
        steps = [
            (axis, orders, (order, *orders))
            for orders in done
            for order in range(derivatives - sum(orders), -1, -1)
        ]
        passes += steps
        done = [after for _, _, after in steps]
    return passes


def cells_against_ringing(order: int, negligible: float) -> float:
    """Enough, per bandwidth, that the Gaussian's spectrum has died out where the lattice's ends."""
    at_the_end = float(spline_spectrum(order, np.array(0.5)))
    return math.sqrt(-2 * math.log(negligible * at_the_end / 3)) / math.pi


def _cells_against_aliasing(order: int, relative: float, accurate_to: float) -> float:
    """Enough, per bandwidth, to keep the relative error up to a distance.

    For order p, z alias zeros and e = step / 2 pi, a source at distance r errs by about
    ``4 K(r) (2^z e^(p+z) He_(p+z)(r) + c e^p He_p(r))``, from the first alias and from the others.
    """
    zeros, radii = _core.alias_zeros(order), np.linspace(0, accurate_to, 32)
    hermite = [np.ones_like(radii), radii]
    for degree in range(1, order + zeros):
        hermite.append(radii * hermite[-1] - degree * hermite[-2])
    first = 2**zeros * float(abs(hermite[-1]).max())
    others = sum((m * m - 1) ** zeros / m**order for m in range(2, 50)) * abs(hermite[order]).max()
    e = 0.05
    for _ in range(8):
        e = (relative / 4.4 / (first * e**zeros + others)) ** (1 / order)
    return 1 / (2 * math.pi * float(e))
