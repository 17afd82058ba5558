"""An empirical characteristic function on a line, and the density that it inverts to."""

import math
from typing import NamedTuple

import numpy as np

from kdefast.arrays import Complexes, Floats
from kdefast.fourier.band import last_significant
from kdefast.fourier.exponentials import sums_along_line

_TOLERANCE = 1e-9
_MOST_FREQUENCIES = 1 << 19


class Spectrum(NamedTuple):
    """Its values at the frequencies 0, step, 2 step and so on, from a sample of some size."""

    step: float
    values: Complexes
    size: float

    @classmethod
    def up_to(
        cls, reach: float, step: float, places: Floats, weights: Floats | None, size: float
    ) -> "Spectrum":
        if reach / step > _MOST_FREQUENCIES:
            raise ValueError(
                "the data's characteristic function does not die away, as when many values are "
                "tied or the tails are very heavy, or the cutoff is too high. Pass a lower cutoff."
            )
        t = np.arange(math.floor(reach / step) + 1, dtype=np.float64) * step
        total = len(places) if weights is None else weights.sum()
        return cls(step, sums_along_line(places, weights, t, _TOLERANCE) / total, size)

    @property
    def frequencies(self) -> Floats:
        return self.step * np.arange(len(self.values), dtype=float)

    @property
    def power(self) -> Floats:
        """In units of the sampling error's."""
        return self.size * np.square(np.abs(self.values))

    def last_significant(self, gap: float) -> int:
        return last_significant(self.frequencies, self.power, self.size, gap)

    def nearest_density(self, window: tuple[float, float], places: Floats) -> tuple[Floats, float]:
        """The one that is zero outside the window: at sorted places, and its mass between them."""
        cells = 30 * (window[1] - window[0]) * self.frequencies[-1]
        fine, cell = np.linspace(*window, int(np.clip(cells, 1 << 12, 1 << 22)), retstep=True)
        heights = self._inverse(fine)
        # Lowering all of it by one level and cutting at zero is the projection onto the densities.
        excess = np.cumsum(np.sort(heights)[::-1]) - self.values[0].real / cell
        level = (excess / np.arange(1, len(fine) + 1)).max()

        found, inside = np.zeros(len(places)), (window[0] <= places) & (places <= window[1])
        if inside.any():
            found[inside] = np.maximum(self._inverse(places[inside]) - level, 0)
        shown = heights[(places[0] <= fine) & (fine <= places[-1])]
        return found, min(float(np.maximum(shown - level, 0).sum() * cell), 1.0)

    def _inverse(self, places: Floats) -> Floats:
        terms = self.values * (self.step / math.pi)
        terms[0] /= 2
        return sums_along_line(self.frequencies, terms, -places, _TOLERANCE).real
