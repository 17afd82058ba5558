"""Tied values, which a selector would take for the sharpest of peaks.

They have three causes. Rounding puts a floor under the bandwidth. A spike, such as the zeros among
rainfalls, says nothing of how smooth the rest is, and is left out. Repeated rows, as from a
bootstrap or a Markov chain, are one heavier row.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from kdefast.arrays import Floats, Indices
from kdefast.bandwidth.degeneracy import require_full_rank, require_spread
from kdefast.bandwidth.forms import Form
from kdefast.bandwidth.grain import Grain, find_grain, in_spikes
from kdefast.door.sample import Sample

FLOOR = 0.7  # In steps of rounding. A Gaussian this wide shows no comb.


def grains_of(sample: Sample) -> list[Grain]:
    return [find_grain(sample, axis) for axis in range(sample.rows.schema.dims)]


def floors_of(grains: list[Grain], form: Form) -> Floats:
    """The least bandwidth on each axis."""
    floors = np.array([FLOOR * grain.step for grain in grains])
    return np.full_like(floors, floors.max()) if form == "scalar" else floors


def untied(sample: Sample, grains: list[Grain]) -> Sample:
    """The sample to select from."""
    if any(grain.spikes.size for grain in grains):
        sample = _without_spikes(sample, grains)
    if all(grain.step for grain in grains) and not all(grain.is_rounded for grain in grains):
        sample = _merged(sample, grains)
    return sample


def _without_spikes(sample: Sample, grains: list[Grain]) -> Sample:
    is_kept = np.ones(len(sample.cloud.points), bool)
    for values, grain in zip(sample.cloud.points.T, grains, strict=True):
        if grain.spikes.size:
            is_kept &= ~in_spikes(values, grain.spikes)
    return _if_usable(sample.subset(np.flatnonzero(is_kept)), sample) if is_kept.any() else sample


def _merged(sample: Sample, grains: list[Grain]) -> Sample:
    """With one row for all the copies of each."""
    points = sample.cloud.points
    labels = _labels(points[:, 0], grains[0].tolerance)
    for axis, grain in enumerate(grains[1:], 1):
        labels = _labels(labels * len(points) + _labels(points[:, axis], grain.tolerance), 0)
    masses = np.bincount(labels, None if sample.weights is None else sample.weights[:, 0])
    rows = np.empty(len(masses), np.intp)
    rows[labels] = np.arange(len(points))
    merged = Sample(
        sample.subset(rows).rows, masses.astype(np.float64)[:, None], 1.0, sample.total, None
    )
    if sample.n_effective < merged.n_effective:
        merged = replace(merged, stated_size=sample.n_effective)
    return _if_usable(merged, sample)


def _labels(values: Floats | Indices, tolerance: float) -> Indices:
    """Each value's rank among the distinct ones."""
    order = np.argsort(values)
    labels = np.zeros(len(values), np.intp)
    labels[order[1:]] = np.cumsum(np.diff(values[order]) > tolerance)
    return labels


def _if_usable(changed: Sample, original: Sample) -> Sample:
    with suppress(ValueError):
        require_spread(changed)
        require_full_rank(changed, np.subtract(changed.cloud.high, changed.cloud.low))
        return changed
    return original
