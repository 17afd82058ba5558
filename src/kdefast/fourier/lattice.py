"""The non-uniform FFT: spread the points, transform the nodes, and gather at the frequencies."""

import math
from functools import cache

import numpy as np

from kdefast import _core
from kdefast.arrays import Cloud, Complexes, Floats
from kdefast.fourier.waves import plane_wave
from kdefast.sums import costs
from kdefast.sums.spline import spline_spectrum

MOST_NODES = 2e7  # In the FFT of one axis.
_FFT_SECONDS = 2.8e-10  # For each of those nodes, and each doubling of the axis.


class Transform:
    """For the sums of ``w exp(i t . x)``, within `tolerance` times the sum of the abs(w)."""

    def __init__(self, points: Cloud, frequencies: Cloud, tolerance: float, order: int) -> None:
        dims, self._points, self._frequencies = len(points.low), points, frequencies
        self._order = order
        # These are the highest frequencies, in cycles a cell, that each of the two stages meets.
        first = _highest(self._order, tolerance / (8 * dims))
        gain = float(spline_spectrum(self._order, np.array(first))) ** -dims
        second = _highest(self._order, tolerance / (8 * dims * gain))
        self._centre = np.array(points.centre())
        halves = np.array(points.high) / 2 - np.array(points.low) / 2
        reaches = np.maximum(np.abs(frequencies.low), np.abs(frequencies.high))
        self._per_step = np.maximum(reaches / (2 * math.pi * first), 1e-300)
        with np.errstate(over="ignore"):
            self._sides = np.ceil(halves * self._per_step) + self._order / 2 + 1  # From the centre.
            self._lengths = self._sides / second
            # Axes before and after their FFT are far shorter than the one that is padded for it.
            others = np.maximum(2 * self._sides + 9, 2 * first * self._lengths + order + 5)
            nodes = [np.delete(others, axis).prod() * self._lengths[axis] for axis in range(dims)]
            self.nodes, self._fft_work = float(max(nodes)), float(np.log2(self._lengths) @ nodes)

    def seconds(self) -> float:
        stencils = len(self._points.points) + 2 * len(self._frequencies.points)
        each = costs.stencil(len(self._sides), self._order)
        return 2e-4 + self._fft_work * _FFT_SECONDS + stencils * each

    def sums(self, weights: Floats | Complexes | None) -> Complexes:
        sides, t = self._sides.astype(int).tolist(), self._frequencies.points
        table = self._spread(None if weights is None else weights.real, sides)
        if weights is not None and np.iscomplexobj(weights):
            return self._transform(table + 1j * self._spread(weights.imag, sides), sides, t)
        # With real weights the sum at -t is the conjugate of that at t, so half the table will do.
        signs = np.where(t[:, :1] < 0, -1.0, 1.0)
        sums = self._transform(table, sides, t * signs)
        sums.imag *= signs[:, 0]
        return sums

    def _transform(self, table: Floats | Complexes, sides: list[int], t: Floats) -> Complexes:
        wanted, turns, corner = Cloud.of(t), [], []
        for axis, side in enumerate(sides):
            table, per_frequency, first = self._along(axis, side, table, wanted)
            turns.append(per_frequency)
            corner.append(first + self._order // 2 - 1)

        frame = _core.Frame([0.0] * len(sides), turns)
        real, imaginary = (
            self._view(np.ascontiguousarray(part), frame, corner).gather(t)
            for part in (table.real, table.imag)
        )
        blurs = spline_spectrum(self._order, t / (2 * math.pi * self._per_step)).prod(axis=1)
        return np.asarray((real + 1j * imaginary) / blurs * plane_wave(t, self._centre))

    def _along(
        self, axis: int, side: int, table: Floats | Complexes, wanted: Cloud
    ) -> tuple[Complexes, float, int]:
        """The FFT of one axis, cut to what is asked for; its nodes per frequency; and its first."""
        from scipy import fft

        length = fft.next_fast_len(math.ceil(self._lengths[axis]))
        shape = (-1, *[1] * (table.ndim - axis - 1))
        sharpening = np.full(table.shape[axis], np.inf)
        places = np.arange(-side, side + 1)
        sharpening[: len(places)] = spline_spectrum(self._order, places / length)
        sharp = table / sharpening.reshape(shape)
        spectrum = fft.ifft(sharp, length, axis, "forward", workers=_core.thread_count())

        per_frequency = length / (2 * math.pi * self._per_step[axis])
        first = math.floor(wanted.low[axis] * per_frequency) - self._order // 2
        end = math.ceil(wanted.high[axis] * per_frequency) + self._order + 5
        kept = np.arange(first, end)
        centring = np.exp(-2j * math.pi * (kept * side % length) / length).reshape(shape)
        cut = spectrum.take(kept, axis, mode="wrap")
        cut *= centring
        return cut, per_frequency, first

    def _spread(self, weights: Floats | None, sides: list[int]) -> Floats:
        """Node j is j - side steps from the centre. The last eight are spare."""
        nodes = np.empty([2 * side + 9 for side in sides])
        frame = _core.Frame(self._centre.tolist(), self._per_step.tolist())
        lattice = self._view(nodes, frame, [self._order // 2 - 1 - side for side in sides])
        lattice.spread(self._points.points, None if weights is None else weights[:, None])
        return nodes

    def _view(self, nodes: Floats, frame: _core.Frame, corner: list[int]) -> _core.Lattice:
        high = [length - 8 * math.ceil(self._order / 8) + 0.5 for length in nodes.shape]
        low = [0] * nodes.ndim
        return _core.Lattice(nodes.ravel(), nodes.shape, self._order, frame, corner, low, high)


def cheapest_transform(points: Cloud, frequencies: Cloud, tolerance: float) -> Transform:
    """A spline of a higher order needs fewer nodes, and costs more for each point."""
    orders = (12,) if tolerance < 1e-7 else (8, 12)
    plans = (Transform(points, frequencies, tolerance, order) for order in orders)
    return min(plans, key=lambda plan: (plan.nodes >= MOST_NODES, plan.seconds()))


@cache
def _highest(order: int, tolerance: float) -> float:
    """The frequency up to which a spline's aliases are within a share of what it passes."""
    frequency = np.geomspace(1e-3, 0.4, 400)
    aliases = sum(abs(spline_spectrum(order, turn - frequency)) for turn in (-3, -2, -1, 1, 2, 3))
    return float(frequency[(aliases <= tolerance * spline_spectrum(order, frequency)).sum() - 1])
