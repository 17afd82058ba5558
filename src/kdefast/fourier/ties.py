"""What tied values do to the empirical characteristic function of a sample on a line."""

import math
from typing import NamedTuple

import numpy as np

from kdefast.bandwidth.grain import find_grain, in_spikes
from kdefast.door.sample import Sample


class Ties(NamedTuple):
    step: float = 0.0  # Of the rounding, if there is any.
    floor: float = 0.0  # The squared size that the other ties add at every frequency.
    spike_share: float = 0.0  # Of the weight, on values that are far commoner than the rest.
    spike_place: float = math.nan  # The commonest of those.

    @property
    def nyquist(self) -> float:
        """Past this frequency, rounded data has only aliases."""
        return math.pi / self.step if self.step else math.inf


def find_ties(sample: Sample) -> Ties:
    grain = find_grain(sample, 0)
    step, has_repeats = grain.step * grain.is_rounded, grain.step > 0 and not grain.is_rounded
    if not has_repeats and not grain.spikes.size:
        return Ties(step)
    values, labels = np.unique(sample.cloud.points[:, 0], return_inverse=True)
    weights = np.ones(len(labels)) if sample.weights is None else sample.weights[:, 0]
    shares = np.bincount(labels, weights / sample.total)
    spikes = shares * in_spikes(values, grain.spikes)
    if has_repeats:
        floor = max(np.square(shares).sum() - 1 / sample.n_effective, 0)
    else:
        floor = np.square(spikes).sum()
    return Ties(step, float(floor), float(spikes.sum()), float(values[spikes.argmax()]))
