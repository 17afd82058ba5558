"""Tied values among the points that were spread, which the lattice shows as bare splines."""

from typing import NamedTuple

import numpy as np

from kdefast.arrays import Floats
from kdefast.pairs.lags import Part
from kdefast.streaming.nodes import SPLINE_VARIANCE

_REACH, _FLANK = 4, 3  # In steps: a spline's half-width, and the nodes past it on either side.
_FEWEST = 8  # Observations in a spike.


class Spikes(NamedTuple):
    """Along one axis, in steps and in order."""

    nodes: Floats  # The nearest to each.
    places: Floats
    shares: Floats  # Each one's, of the weight within reach of its node.


def find_spikes(nodes: Part, axis: int, step: float, row: float, observation: float) -> Spikes:
    """`row` is a usual row's weight, which sets the noise. With counts, an observation is less."""
    indices, labels = np.unique(np.rint(nodes.points[:, axis] / step), return_inverse=True)
    masses = np.bincount(labels, nodes.masses())
    beside = np.maximum(np.append(masses[1:], 0), np.append(0, masses[:-1]))
    peaks = indices[(masses >= beside) & (masses > observation)]
    offsets = np.arange(-_REACH - _FLANK, _REACH + _FLANK + 1)
    found = indices.searchsorted(peaks[:, None] + offsets).clip(max=len(indices) - 1)
    around = np.where(indices[found] == peaks[:, None] + offsets, masses[found], 0.0)

    is_inner = abs(offsets) <= _REACH
    level, offsets = np.median(around[:, ~is_inner], axis=1), offsets[is_inner]
    excess, noise = around[:, is_inner] - level[:, None], np.sqrt(level * row)
    weight = excess.sum(axis=1)
    tall = weight > _FEWEST * observation + 6 * len(offsets) ** 0.5 * noise
    peaks, level, excess, noise, weight = (a[tall] for a in (peaks, level, excess, noise, weight))
    mean = excess @ offsets / weight
    width = excess @ offsets**2 / weight - mean**2 - SPLINE_VARIANCE
    # A peak may be wider than the spline only by what the level's unevenness could add.
    doubt = (offsets @ offsets) * (level + 2 * noise) / weight
    is_tie = abs(width) < np.minimum(doubt, 1.0) + 1e-4
    shares = weight / (weight + len(offsets) * level)
    return Spikes(peaks[is_tie], (peaks + mean)[is_tie], shares[is_tie])


def retied(values: Floats, spikes: Spikes, rng: np.random.Generator) -> Floats:
    """Values that were drawn from the nodes, with each spike's share of them back in its place."""
    if not spikes.nodes.size:
        return values
    nearest = (spikes.nodes[1:] / 2 + spikes.nodes[:-1] / 2).searchsorted(values)
    nodes, places, shares = (field[nearest] for field in spikes)
    level = nodes + (_REACH + 0.5) * rng.uniform(-1, 1, len(values))
    redrawn = np.where(rng.random(len(values)) < shares, places, level)
    return np.where(abs(values - nodes) <= _REACH + 0.5, redrawn, values)
