"""One lattice of the binned method: a smoothed field, and the bound on its error."""

import math
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from kdefast import _core
from kdefast.arrays import Floats
from kdefast.sums.layout import Site
from kdefast.sums.problem import Sources
from kdefast.sums.spline import ADDITION_SHARE, SPARE_SHARE, Spline

_UNIT_ROUNDOFF = 2.0**-53


class Gathering(IntEnum):
    """What becomes of the values in `out`."""

    WRITE = 0  # Points that the site does not serve get NaN.
    REPLACE = 1  # They keep their values.
    ADD = 2


class Patch:
    """The sums of one column of weights over a site."""

    def __init__(
        self,
        sources: Sources,
        column: int,
        site: Site,
        spline: Spline,
        rtol: float,
        is_relative: bool = False,
    ) -> None:
        """With `is_relative`, the sources are already measured from the site's origin."""
        self._metric, self._spline, self._origin = sources.metric, spline, site.origin
        cells, block = spline.cells, spline.block
        self._corner, self._shape, low, high = [], [], [], []
        for start, first_served, last_served, end in site.sides:
            corner = math.floor(start * cells) - 1
            # Four spare nodes make room for stencil rows that are padded to whole vectors.
            length = math.ceil(end * cells) - corner + spline.order + 5
            self._corner.append(corner)
            self._shape.append(-(-length // block) * block)
            low.append(first_served * cells - corner)
            high.append(last_served * cells - corner)
        self._frame = sources.metric.frame([0.0] * len(low) if is_relative else self._origin, cells)

        nodes = np.empty(math.prod(self._shape))
        spread = self._spread(nodes, sources.cloud.points, sources.column(column), rtol)
        self._masses = spread.block_sums(block)
        if is_relative:
            self._frame = sources.metric.frame(self._origin, cells)
        total = sources.totals[column]
        fields, rounding = self._smooth(nodes, SPARE_SHARE * rtol * total / sources.count / 4)
        self._fields = {}
        for orders, field in fields.items():
            self._fields[orders] = self._view(field, low, high)
        self._distant = total * spline.beyond_margin + rounding
        #: Bounds the excess error at every target.
        self.floor = self._distant + total * spline.envelope().largest_excess

    def values(
        self,
        points: Floats,
        out: Floats | None = None,
        mode: Gathering = Gathering.WRITE,
        orders: tuple[int, ...] | None = None,
    ) -> Floats:
        """Of the sum, or of its derivative that has these orders along the axes."""
        return self._fields[orders or (0,) * len(self._shape)].gather(points, out, mode)

    def release(self) -> None:
        """Frees all but the bound."""
        self._fields = {}

    def local_floor(self, points: Floats) -> Floats:
        """A tighter bound than `floor`, from the mass near each point; NaN off the lattice."""
        return self._excess[1].gather(points) + self._distant

    def highest_floor(self) -> float:
        """The most that `local_floor` is anywhere."""
        return float(self._excess[0].max()) + self._distant

    def _view(self, nodes: Floats, low: list[float], high: list[float]) -> _core.Lattice:
        order = self._spline.order
        return _core.Lattice(nodes, self._shape, order, self._frame, self._corner, low, high)

    def _spread(
        self, nodes: Floats, points: Floats, weights: Floats | None, rtol: float
    ) -> _core.Lattice:
        """In batches so short that rounding stays within its share even if all points are tied."""
        batch = int(ADDITION_SHARE * rtol / _UNIT_ROUNDOFF)
        high = [length - self._spline.order - 4.0 for length in self._shape]
        lattice = self._view(nodes, [0.0] * len(high), high)
        if len(points) <= batch:
            lattice.spread(points, weights)
            return lattice
        total = np.zeros(nodes.size)
        for start in range(0, len(points), batch):
            rows = slice(start, start + batch)
            lattice.spread(points[rows], None if weights is None else weights[rows])
            total += nodes
        nodes[:] = total
        return lattice

    def _smooth(
        self, nodes: Floats, harmless: float
    ) -> tuple[dict[tuple[int, ...], Floats], float]:
        """The field of each derivative, and a bound on the rounding that is not relative.

        A long filter is quicker by FFT, but that spreads the rounding of the peaks over the whole
        lattice, so it is used only while that stays below `harmless`.
        """
        spline, rounding = self._spline, math.inf
        if spline.prefers_fft:
            spectrum = spline.spectrum(0)
            gain = abs(spectrum.item(0)) * math.log2(2 * spectrum.size)
            rounding = _UNIT_ROUNDOFF * gain * math.sqrt(np.einsum("i,i", nodes, nodes))
        fields: dict[tuple[int, ...], Floats] = {(): nodes}
        for axis, before, after in spline.passes:
            order = after[0]
            fields[after] = field = fields[before].copy() if order else fields.pop(before)
            if rounding <= harmless:
                _smooth_by_fft(field, spline.spectrum(order), spline.tap_count // 2)
            else:
                _core.smooth(field, self._shape, axis, spline.taps(order))
        return fields, rounding if rounding <= harmless else 0.0

    @cached_property
    def _excess(self) -> tuple[Floats, _core.Lattice]:
        """Per block, the sum over the sources of ``prod(kernel + excess) - prod(kernel)``."""
        spline, envelope = self._spline, self._spline.envelope()
        shape = [length // spline.block for length in self._shape]
        plain, excess = np.abs(self._masses), np.zeros(self._masses.size)
        for axis in range(len(shape)):
            fresh = plain.copy()
            _core.smooth(fresh, shape, axis, envelope.excess)
            _core.smooth(excess, shape, axis, envelope.kernel + envelope.excess)
            _core.smooth(plain, shape, axis, envelope.kernel)
            excess += fresh
        frame = self._metric.frame(self._origin, spline.cells / spline.block)
        # A point lies between the middle two nodes of its stencil.
        corner = [(corner - spline.order // 2 + 1) / spline.block for corner in self._corner]
        high = [length - 1e-6 for length in shape]
        return excess, _core.Lattice(excess, shape, 1, frame, corner, [0.0] * len(shape), high)


def _smooth_by_fft(nodes: Floats, spectrum: NDArray[np.complex128], reach: int) -> None:
    """Overlap-save: transform overlapping stretches, and keep what has not wrapped round."""
    size = 2 * (spectrum.size - 1)
    step = size - 2 * reach
    stretches = np.zeros((-(-nodes.size // step), size))
    for start, stretch in zip(range(-reach, nodes.size, step), stretches, strict=False):
        part = nodes[max(start, 0) : start + size]
        stretch[max(-start, 0) :][: part.size] = part
    transforms = np.fft.rfft(stretches)
    transforms *= spectrum
    nodes[:] = np.fft.irfft(transforms, out=stretches)[:, 2 * reach :].reshape(-1)[: nodes.size]
