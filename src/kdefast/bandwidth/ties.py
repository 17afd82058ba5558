"""Tied values, which a selector would take for the sharpest of peaks.

They have three causes. Rounding puts a floor under the bandwidth. A spike, such as the zeros among
rainfalls, says nothing of how smooth the rest is, and is left out. Repeated rows, as from a
bootstrap or a Markov chain, are one heavier row.
"""

from dataclasses import replace

import numpy as np

from kdefast.arrays import Flags, Floats, Indices
from kdefast.bandwidth.degeneracy import FEWEST_POINTS, require_full_rank, require_spread
from kdefast.bandwidth.forms import Form
from kdefast.bandwidth.grain import Grain, find_grain, in_spikes
from kdefast.bandwidth.robust import NORMAL_IQR, robust_scale
from kdefast.bandwidth.rules import normal_width
from kdefast.door.sample import Sample
from kdefast.summaries import spread

FLOOR = 0.7  # In steps of rounding. A Gaussian this wide shows no comb.
_ENOUGH = 50  # Rows for each dimension, to select a matrix from.


def grains_of(sample: Sample) -> list[Grain]:
    return [find_grain(sample, axis) for axis in range(sample.rows.schema.dims)]


def floors_of(grains: list[Grain], form: Form) -> Floats:
    """The least bandwidth on each axis."""
    return in_form(np.array([FLOOR * grain.step for grain in grains]), form)


def untied(sample: Sample, grains: list[Grain], form: Form) -> tuple[Sample, Floats]:
    """The sample to select from, and the least bandwidth on each axis."""
    floors = floors_of(grains, form)
    if any(grain.spikes.size for grain in grains):
        columns = zip(sample.cloud.points.T, grains, strict=True)
        spiked = [in_spikes(values, grain.spikes) for values, grain in columns]
        rest = _without(sample, np.any(spiked, axis=0))
        if rest is None:  # Then the spikes stay, and each axis has a floor from its other values.
            others = [_rule_without(sample, axis, rows) for axis, rows in enumerate(spiked)]
            floors = in_form(np.maximum(floors, others), form)
        sample = rest or sample
    if all(grain.step for grain in grains) and not all(grain.is_rounded for grain in grains):
        sample = _merged(sample, grains)
    return sample, floors


def in_form(floors: Floats, form: Form) -> Floats:
    return np.full_like(floors, floors.max()) if form == "scalar" else floors


def _without(sample: Sample, rows: Flags) -> Sample | None:
    """Unless that leaves too little to select from."""
    if rows.all():
        return None
    rest, dims = sample.subset(np.flatnonzero(~rows)), sample.rows.schema.dims
    return rest if _is_usable(rest) and (dims == 1 or rest.own_size >= _ENOUGH * dims) else None


def _rule_without(sample: Sample, axis: int, rows: Flags) -> float:
    if not rows.any() or (rest := sample.subset(np.flatnonzero(~rows))).n_effective < FEWEST_POINTS:
        return 0.0
    return normal_width(rest) * robust_scale(rest, axis, spread(rest).deviations[axis], NORMAL_IQR)


def _merged(sample: Sample, grains: list[Grain]) -> Sample:
    """With one row for all the copies of each."""
    points = sample.cloud.points
    labels = _labels(points[:, 0], grains[0].tolerance)
    for axis, grain in enumerate(grains[1:], 1):
        labels = _labels(labels * len(points) + _labels(points[:, axis], grain.tolerance), 0)
    masses = np.bincount(labels, None if sample.weights is None else sample.weights[:, 0])
    rows = np.empty(len(masses), np.intp)
    rows[labels] = np.arange(len(points))
    weights = masses.astype(np.float64)[:, None]
    merged = Sample(sample.subset(rows).rows, weights, 1.0, sample.total, None, sample.domain)
    if sample.n_effective < merged.n_effective:
        merged = replace(merged, stated_size=sample.n_effective)
    return merged if _is_usable(merged) else sample


def _labels(values: Floats | Indices, tolerance: float) -> Indices:
    """Each value's rank among the distinct ones."""
    order = np.argsort(values)
    labels = np.zeros(len(values), np.intp)
    labels[order[1:]] = np.cumsum(np.diff(values[order]) > tolerance)
    return labels


def _is_usable(sample: Sample) -> bool:
    try:
        require_spread(sample)
        require_full_rank(sample, np.subtract(sample.cloud.high, sample.cloud.low))
    except ValueError:
        return False
    return True
