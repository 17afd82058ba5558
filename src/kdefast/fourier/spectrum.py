"""An empirical characteristic function on a line, and the density that it inverts to."""

import math
from dataclasses import dataclass

import numpy as np

from kdefast.arrays import Complexes, Floats
from kdefast.door.sample import Sample
from kdefast.fourier.exponentials import sums_along_line

_TOLERANCE = 1e-9
MOST_FREQUENCIES = 1 << 19


def frequency_step(sample: Sample, margin: float = 0.0) -> float:
    """Its period is four times the data's range and a margin, so that no ripple wraps round."""
    return 2 * math.pi / (4 * (sample.cloud.high[0] - sample.cloud.low[0]) + margin)


@dataclass(frozen=True)
class Spectrum:
    """Its values at the frequencies 0, step, 2 step and so on, from `count` observations."""

    step: float
    values: Complexes
    count: float

    @classmethod
    def of(
        cls, sample: Sample, centre: float, step: float, length: int, count: float
    ) -> "Spectrum":
        """Of the data less its centre, at `length` frequencies."""
        weights = None if sample.weights is None else sample.weights[:, 0]
        t = step * np.arange(length, dtype=float)
        sums = sums_along_line(sample.cloud.points[:, 0] - centre, weights, t, _TOLERANCE)
        return cls(step, sums / sample.total, count)

    @property
    def frequencies(self) -> Floats:
        return self.step * np.arange(len(self.values), dtype=float)

    @property
    def power(self) -> Floats:
        """In units of the sampling error's."""
        return self.count * np.square(np.abs(self.values))

    def nearest_density(self, window: tuple[float, float], places: Floats) -> tuple[Floats, float]:
        """The one that is zero outside the window: at sorted places, and its mass between them."""
        cells = 30 * (window[1] - window[0]) * self.frequencies[-1]
        fine, cell = np.linspace(*window, int(np.clip(cells, 1 << 12, 1 << 22)), retstep=True)
        heights = self._inverse(fine)
        # Lowering all of it by one level and cutting at zero is the projection onto the densities.
        excess = np.cumsum(np.sort(heights)[::-1]) - self.values[0].real / cell
        level = (excess / np.arange(1, len(fine) + 1)).max()

        density, inside = np.zeros(len(places)), (window[0] <= places) & (places <= window[1])
        if inside.any():
            density[inside] = np.maximum(self._inverse(places[inside]) - level, 0)
        shown = heights[(places[0] <= fine) & (fine <= places[-1])]
        return density, min(float(np.maximum(shown - level, 0).sum() * cell), 1.0)

    def _inverse(self, places: Floats) -> Floats:
        terms = self.values * (self.step / math.pi)
        terms[0] /= 2
        return sums_along_line(self.frequencies, terms, -places, _TOLERANCE).real
