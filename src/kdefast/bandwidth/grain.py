"""How the values on one axis are tied: by rounding, in spikes, or as repeats."""

import math
from typing import NamedTuple

import numpy as np

from kdefast import _core
from kdefast.arrays import Flags, Floats, probe_rows
from kdefast.bandwidth.near_ties import tie_tolerance
from kdefast.door.sample import Sample
from kdefast.summaries import probe_of

_COMMON = 0.25  # Other rows tied with a row, on average, from which ties matter.
_PROBE_SIZE, _SLAB_SIZE = 1 << 15, 4096
_FEW_VALUES = 10  # Among so few, a common one is no spike: the others could not choose alone.
_PLACES = (np.arange(48) + 0.5) / 48  # The shares of the weight at which gaps are measured.


class Grain(NamedTuple):
    step: float = 0.0  # The usual gap between values, if ties are common outside the spikes.
    is_rounded: bool = False  # The gaps are regular, so rounding explains the ties.
    spikes: Floats = np.empty((0, 2))  # The lowest and highest value in each.
    tolerance: float = 0.0


class _Groups(NamedTuple):
    """The distinct values, in order."""

    values: Floats
    highs: Floats  # The last of those that count as tied with each.
    masses: Floats
    counts: Floats  # Of observations.
    own: Floats  # The weight of the observations' pairs with themselves.

    def only(self, kept: Flags) -> "_Groups":
        return _Groups(*(field[kept] for field in self))


def find_grain(sample: Sample, axis: int) -> Grain:
    values, weights = probe_of(sample, axis, _PROBE_SIZE)
    ordered, count = np.sort(values), len(sample.cloud.points)
    if ordered[0] == ordered[-1]:  # The probe has missed the few values that differ.
        values, weights = probe_of(sample, axis, count)
        ordered = np.sort(values)
    tolerance = tie_tolerance(ordered)
    if (ordered[1:] - ordered[:-1]).min() > tolerance and not _may_hide_ties(sample, axis, values):
        return Grain()
    groups = _group(sample, values, weights, tolerance)
    is_spike = _spikes(groups, sample.own_size)
    spikes = np.c_[groups.values[is_spike] - tolerance, groups.highs[is_spike] + tolerance]
    groups = groups.only(~is_spike)
    is_probe = len(values) < count
    if is_probe and 2 * len(groups.values) > np.count_nonzero(~in_spikes(values, spikes)):
        # A probe holds few of the ties. A narrow range of values holds all of its own.
        middle, half = len(groups.values) // 2, math.ceil(_SLAB_SIZE / 2 * len(values) / count)
        ends = groups.values.take([middle - half, middle + half], mode="clip")
        column = sample.cloud.points[:, axis : axis + 1]
        (slab,) = _core.slabs(column, sample.weights, ends[:1].tolist(), ends[1:].tolist())
        groups = _group(sample, *slab[:2], tolerance)
        groups = groups.only(~in_spikes(groups.values, spikes))
    tied = np.square(groups.masses).sum() / groups.own.sum() - 1 if len(groups.values) > 1 else 0
    if tied < _COMMON:
        return Grain(spikes=spikes, tolerance=tolerance)
    step, is_regular = _spacing(groups)
    return Grain(step, is_regular or _is_sparse_lattice(groups, tied), spikes, tolerance)


def in_spikes(values: Floats, spikes: Floats) -> Flags:
    if not spikes.size:
        return np.zeros(len(values), bool)
    ends = np.c_[spikes[:, 0], np.nextafter(spikes[:, 1], np.inf)].ravel()
    return np.asarray(ends.searchsorted(values, "right") & 1, bool)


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


def _group(sample: Sample, values: Floats, weights: Floats | None, tolerance: float) -> _Groups:
    if weights is None:
        values, weights = np.sort(values), np.ones(len(values))
    else:
        order = np.argsort(values)
        values, weights = values[order], weights[order]
    starts = np.flatnonzero(np.append(True, values[1:] - values[:-1] > tolerance))
    copies = weights / sample.unit if sample.weights_are_counts else np.ones(len(values))
    sums = (np.add.reduceat(each, starts) for each in (weights, copies, weights**2 / copies))
    return _Groups(values[starts], values[np.append(starts[1:], 0) - 1], *sums)


def _spikes(groups: _Groups, size: float) -> Flags:
    """Values far commoner than their neighbours, with pairs enough to rival the sample's own.

    Many of them at regular steps, as when some values are rounded more coarsely than the others,
    are no spikes but a comb.
    """
    shares = groups.masses / groups.masses.sum()
    beside = np.maximum(np.append(groups.counts[1:], 0), np.append(0, groups.counts[:-1]))
    is_spike = (shares**2 >= 0.1 / size) & (groups.counts >= 4 * beside + 8)
    is_comb = is_spike.sum() > 4 and shares[is_spike].sum() > 0.25
    if len(shares) <= _FEW_VALUES or (is_comb and _spacing(groups.only(is_spike))[1]):
        is_spike[:] = False
    return np.asarray(is_spike)


def _spacing(groups: _Groups) -> tuple[float, bool]:
    """The step from a value to others about as common, and whether such steps are regular."""
    values, masses = groups.values, groups.masses
    masses = np.minimum(masses, np.partition(masses, -2)[-2])  # One value is no majority.
    places = np.cumsum(masses).searchsorted(_PLACES * masses.sum())
    offsets = np.where(masses >= masses[places, None] / 3, values - values[places, None], np.nan)
    before, after = (
        np.min(side, axis=1, where=side > 0, initial=np.inf) for side in (-offsets, offsets)
    )
    near, far = np.minimum(before, after), np.maximum(before, after)
    # Rounding twice leaves gaps of k and k + 1 steps. Of values drawn from a density, one in three
    # has gaps that are this alike, and one in thirty has gaps that are all but equal.
    is_alike, is_even = far <= 2.05 * near, far <= 1.07 * near
    # The two roundings also beat, over a little more than a step.
    steps = np.sort(np.where(is_alike & ~is_even, 0.75 * (near + far), near))
    inner = np.isfinite(far).sum()
    is_regular = is_alike.sum() >= 0.7 * inner or is_even.sum() >= 0.15 * inner
    narrow, usual, wide = steps[np.array([1, 2, 3]) * len(steps) // 4].tolist()
    is_comb = is_regular and groups.counts.sum() >= 4 * len(values)  # Its teeth are full.
    return min(wide, 3 * usual) if is_comb else narrow, bool(is_regular)


def _is_sparse_lattice(groups: _Groups, tied: float) -> bool:
    """Whether the values are whole steps apart, and tied little more than chance would have it.

    By chance, a pair is tied as often as it is one step apart in a given order.
    """
    gaps = np.diff(groups.values)
    steps = gaps / np.maximum(gaps.min(), 1e-12 * gaps)
    if np.median(steps) > 100 or np.mean(abs(steps - steps.round()) < 0.05) < 0.9:
        return False
    by_chance = (groups.masses[1:] * groups.masses[:-1])[steps < 1.5].sum() / groups.own.sum()
    return bool(tied < 2 * _COMMON + 2 * by_chance)
