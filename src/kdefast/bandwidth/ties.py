"""Tied values, which a selector would take for the sharpest of peaks.

They have three causes. Rounding puts a floor under the bandwidth. A spike, such as the zeros among
rainfalls, says nothing of how smooth the rest is, and is left out. Repeated rows, as from a
bootstrap or a Markov chain, are one heavier row.
"""

import math
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kdefast import _core
from kdefast.arrays import Floats, Indices, probe_rows
from kdefast.bandwidth.degeneracy import require_full_rank, require_spread
from kdefast.bandwidth.robust import TIED
from kdefast.door.sample import Sample
from kdefast.summaries import probe_of, weighted_median

FLOOR = 0.7  # In steps of rounding. A Gaussian this wide shows no comb.
_COMMON = 0.25  # Other rows tied with a row, on average, from which ties matter.
_PROBE_SIZE, _SLAB_SIZE = 1 << 15, 4096


class _Ties(NamedTuple):
    """On one axis."""

    step: float = 0.0  # The usual gap between values, if ties are common.
    is_rounded: bool = False  # The gaps are even, so rounding explains the ties.
    spikes: Floats = np.empty(0)
    tolerance: float = 0.0


def untie(sample: Sample) -> tuple[Sample, Floats]:
    """The sample to select from, and each axis's step of rounding or else zero."""
    axes = range(sample.rows.schema.dims)
    found = [_find_ties(sample, axis) for axis in axes]
    if any(ties.spikes.size for ties in found):
        sample = _without_spikes(sample, found)
        found = [_find_ties(sample, axis) for axis in axes]
    if all(ties.step for ties in found) and not all(ties.is_rounded for ties in found):
        sample = _merged(sample, found)
    return sample, np.array([ties.step for ties in found])


def rounding_steps(sample: Sample) -> Floats:
    return np.array([_find_ties(sample, axis).step for axis in range(sample.rows.schema.dims)])


class _Groups(NamedTuple):
    """The distinct values, in order."""

    values: Floats
    masses: Floats
    counts: Floats  # Of observations.
    tied: float  # How many others an observation is tied with, on average.

    def support(self) -> "_Groups":
        """Without stray values, such as imputed ones, that lie between those of a lattice."""
        is_tied = self.counts > 1.5
        if np.count_nonzero(is_tied) <= 3 or self.masses[is_tied].sum() < 0.75 * self.masses.sum():
            return self
        return _Groups(self.values[is_tied], self.masses[is_tied], self.counts[is_tied], self.tied)


def _find_ties(sample: Sample, axis: int) -> _Ties:
    values, weights = probe_of(sample, axis, _PROBE_SIZE)
    ordered, count = np.sort(values), len(sample.cloud.points)
    tolerance, distinct = _tolerance(ordered)
    if distinct == len(values) and not _may_hide_ties(sample, axis, values):
        return _Ties()
    groups = _group(sample, values, weights, tolerance)
    spikes = _spikes(groups.support(), sample.own_size)
    if len(values) < count and 2 * distinct > len(values):
        # A probe holds few of the ties. A narrow range of values holds all of its own.
        middle, half = len(values) // 2, math.ceil(_SLAB_SIZE / 2 * len(values) / count)
        column = sample.cloud.points[:, axis : axis + 1]
        low, high = ordered[middle - half], ordered[middle + half]
        (slab,) = _core.slabs(column, sample.weights, [low], [high])
        groups = _group(sample, *slab[:2], tolerance)
    if groups.tied < _COMMON or len(groups.values) == 1:
        return _Ties(spikes=spikes, tolerance=tolerance)
    return _Ties(*_spacing(groups.support()), spikes, tolerance)


def _may_hide_ties(sample: Sample, axis: int, probe: Floats) -> bool:
    """Whether ties can be common although a probe has none."""
    count = len(sample.cloud.points)
    if sample.weights_are_counts or len(probe) == count:
        return sample.weights_are_counts
    if _COMMON * len(probe) ** 2 / (2 * count) < 10:  # The tied pairs that it would have held.
        return True
    # It takes one row from each stretch, so it cannot hold two copies that follow each other.
    rows = probe_rows(count - 1, 1024)
    return bool((sample.cloud.points[rows, axis] == sample.cloud.points[rows + 1, axis]).any())


def _tolerance(ordered: Floats) -> tuple[float, int]:
    """How far apart arithmetic has left values that are really tied, and the number of groups."""
    gaps, cut = ordered[1:] - ordered[:-1], len(ordered) // 20
    tolerance = TIED * (ordered[-1 - cut] - ordered[cut])
    if gaps.min() > tolerance:
        return 0.0, len(ordered)
    if np.count_nonzero(gaps > tolerance) < 3:  # Rather than ties, two or three distant clusters.
        tolerance *= 1e-5
    ends = np.append(np.flatnonzero(gaps > tolerance), len(gaps))
    widths, distinct = ordered[ends] - ordered[np.append(0, ends[:-1] + 1)], np.count_nonzero(gaps)
    is_chance = distinct + 1 < 1.05 * len(ends) or widths.max() > tolerance
    return (0.0, int(distinct) + 1) if is_chance else (tolerance, len(ends))


def _group(sample: Sample, values: Floats, weights: Floats | None, tolerance: float) -> _Groups:
    if weights is None:
        values, weights = np.sort(values), np.ones(len(values))
    else:
        order = np.argsort(values)
        values, weights = values[order], weights[order]
    starts = np.flatnonzero(np.diff(values, prepend=-np.inf) > tolerance)
    copies = weights / sample.unit if sample.weights_are_counts else np.ones(len(values))
    masses = np.add.reduceat(weights, starts)
    tied = np.square(masses).sum() / (weights * (weights / copies)).sum() - 1
    return _Groups(values[starts], masses, np.add.reduceat(copies, starts), float(tied))


def _spikes(groups: _Groups, size: float) -> Floats:
    """Values far commoner than their neighbours, with pairs enough to rival the sample's own."""
    if len(groups.values) <= 10:  # The rest would be too few to select from.
        return np.empty(0)
    beside = np.maximum(np.append(groups.counts[1:], 0), np.append(0, groups.counts[:-1]))
    is_heavy = (groups.masses / groups.masses.sum()) ** 2 >= 0.1 / size
    return groups.values.compress(is_heavy & (groups.counts >= 4 * beside + 8))


def _spacing(groups: _Groups) -> tuple[float, bool]:
    """The median distance to the nearest other value, and whether gaps are often even.

    Of values drawn from a density, one in thirty has gaps on its two sides that agree this well.
    """
    gaps = np.diff(groups.values)
    nearest = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps))
    is_even = np.maximum(gaps[1:], gaps[:-1]) <= 1.07 * nearest[1:-1]
    inner = groups.masses[1:-1]
    return weighted_median(nearest, groups.masses), inner[is_even].sum() >= 0.1 * inner.sum()


def _without_spikes(sample: Sample, found: list[_Ties]) -> Sample:
    """Unless what is left has no spread of its own."""
    points = sample.cloud.points
    is_kept = np.ones(len(points), bool)
    for axis, ties in enumerate(found):
        if ties.spikes.size:
            ends = np.c_[ties.spikes - ties.tolerance, ties.spikes + ties.tolerance]
            ends[:, 1] = np.nextafter(ends[:, 1], np.inf)
            is_kept &= ends.ravel().searchsorted(points[:, axis], "right") % 2 == 0
    return _if_usable(sample.subset(np.flatnonzero(is_kept)), sample) if is_kept.any() else sample


def _merged(sample: Sample, found: list[_Ties]) -> Sample:
    """With one row for all the copies of each."""
    points = sample.cloud.points
    labels = _labels(points[:, 0], found[0].tolerance)
    for axis, ties in enumerate(found[1:], 1):
        labels = _labels(labels * len(points) + _labels(points[:, axis], ties.tolerance), 0)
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
