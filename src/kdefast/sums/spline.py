"""How finely to bin for a tolerance, the filter that goes with it, and the error that remains.

Sources are spread onto a lattice with a B-spline, the lattice is filtered, and targets gather from
it with the same spline. The filter's spectrum is the Gaussian's over the spline's squared, so all
that separates the result from the Gaussian is aliasing. Along one axis, for a source r bandwidths
from the target, that error is at most ``relative * K(r) + excess(r)``: the first part is a share of
rtol, and the second is small and local, so it can be summed over the sources.
"""

import math
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from kdefast import _core
from kdefast.arrays import Floats

ORDERS = (4, 6, 8, 12)

# Shares of rtol. What is left, SPARE_SHARE, is for the excess.
ALIASING_SHARE = 0.5
POSITION_SHARE = 0.1  # Rounding of coordinates, which limits a lattice's length.
ADDITION_SHARE = 0.1  # Rounding of the sums at the nodes, which limits the sources added in a row.
SPARE_SHARE = 0.25

_FEWEST_CELLS = 2.2  # Per bandwidth. With fewer, the Gaussian's spectrum does not fit the lattice.
_PHASES = 16  # Places within a cell at which the error is measured.


class Envelope(NamedTuple):
    """Filters over blocks of nodes. With the blocks' masses, they bound sums over the sources."""

    kernel: Floats  # Of (1 + relative) K.
    excess: Floats
    largest_excess: float  # For a single source, anywhere.
    error_at_source: float


class Spline:
    """A spline's order, with the lattice step and the filter that a tolerance needs."""

    def __init__(self, order: int, dims: int, rtol: float, pointwise: bool) -> None:
        self.order = order
        self.relative = (1 + ALIASING_SHARE * rtol) ** (1 / dims) - 1
        # Values at points need a relative error far down the tails; a grid only near the peak.
        accurate_to = (4.5, 4.2, 3.6)[dims - 1] if pointwise else 2.5
        self.cells = _cells_per_bandwidth(order, self.relative, accurate_to)
        reach = math.sqrt(-2 * math.log(rtol * (1e-6 if pointwise else 1e-4)))
        self.tap_count = 2 * math.ceil(reach * self.cells) + 1
        self.margin = reach + 1.5  # Sources farther than this, in bandwidths, are bounded as one.
        self.block = round(self.cells)

    @cached_property
    def taps(self) -> Floats:
        size = 1 << (2 * self.tap_count).bit_length()
        frequency = np.fft.rfftfreq(size)  # In cycles per cell.
        gaussian = np.exp(-2 * (np.pi * self.cells * frequency) ** 2)
        spectrum = gaussian / np.sinc(frequency) ** (2 * self.order)
        half = np.fft.irfft(spectrum)[: self.tap_count // 2 + 1]
        return np.concatenate([half[:0:-1], half]) * math.sqrt(2 * math.pi) * self.cells

    @cached_property
    def envelope(self) -> Envelope:
        """Measured, by passing one source through the lattice at each of several phases."""
        blocks = math.ceil(self.margin * self.cells / self.block) + 2
        cells = (blocks + 1) * self.block + 2
        steps = np.arange(-cells * _PHASES, cells * _PHASES + 1)
        kernel = np.exp(-0.5 * (steps / (_PHASES * self.cells)) ** 2)
        phases = np.arange(_PHASES // 2 + 1) / _PHASES  # The others are their mirror images.
        error = np.max([abs(self._response(p, steps / _PHASES) - kernel) for p in phases], axis=0)
        # The factor covers the error between the places measured.
        error = 1.1 * np.maximum(error, error[::-1])[cells * _PHASES :]
        kernel = kernel[cells * _PHASES :]
        excess = np.maximum(error - self.relative * kernel, 0)
        return Envelope(
            self._over_blocks((1 + self.relative) * kernel, blocks),
            self._over_blocks(excess, blocks),
            float(excess.max()),
            float(error[0]),
        )

    def _response(self, source: float, offsets: Floats) -> Floats:
        corner = math.floor(offsets[0]) - 1
        length = 2 * -corner + 2 * self.order + 4
        nodes = np.zeros(length)
        lattice = _core.Lattice(nodes, [length], self.order, None, [corner], [0], [2 * -corner + 1])
        lattice.spread(np.array([[source]]), None)
        _core.smooth(nodes, [length], 0, self.taps)
        return lattice.gather((source + offsets)[:, None])

    def _over_blocks(self, by_distance: Floats, blocks: int) -> Floats:
        """Bound a function of a source's distance by one of the offsets of the nodes' blocks.

        At least 0.6 of a source's mass is on the two nodes beside it, for every order up to 12.
        """
        block, slop = self.block * _PHASES, (self.block + 1) * _PHASES + 1
        half = [
            by_distance[max(0, k * block - slop) : k * block + slop].max() / 0.6
            for k in range(blocks + 1)
        ]
        return np.array(half[:0:-1] + half)


@lru_cache(maxsize=64)
def splines(dims: int, rtol: float, pointwise: bool) -> tuple[Spline, ...]:
    """One of each order that needs no absurd lattice."""
    every = (Spline(order, dims, rtol, pointwise) for order in ORDERS)
    return tuple(spline for spline in every if spline.cells**dims < 500)


def _cells_per_bandwidth(order: int, relative: float, accurate_to: float) -> float:
    """Aliasing errs by about ``4 He_p(r) K(r) (step / 2 pi)^p``, for order p at distance r."""
    radii = np.linspace(0, accurate_to, 32)
    previous, hermite = np.ones_like(radii), radii
    for degree in range(1, order):
        previous, hermite = hermite, radii * hermite - degree * previous
    cells = (4.4 * float(abs(hermite).max()) / relative) ** (1 / order) / (2 * math.pi)
    return max(cells, _FEWEST_CELLS)
