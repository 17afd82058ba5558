"""What one pass over the partitions says of the whole data."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from kdefast.arrays import Cloud, Floats, probe_rows
from kdefast.bandwidth.summary import sizes_of
from kdefast.dask.partitions import Partitions, computed, require_rows
from kdefast.door.chunks import read_chunk
from kdefast.door.options import read_number
from kdefast.door.points import read_in_terms_of
from kdefast.door.sample import Sample, read_sample
from kdefast.door.schema import Schema
from kdefast.summaries import Spread, mean_and_spread

_PROBE_SIZE = 1 << 18


class _Glance(NamedTuple):
    """Of one partition, in its own coordinates."""

    schema: Schema
    rows: int
    total: float
    size: float
    box: Floats
    mean: Floats
    spread: Spread
    probe: Floats
    weights: Floats  # Of the probe. They add up to the total.


class Overview(NamedTuple):
    probe: Sample  # With the whole data's effective size. It is all the rows, if they are few.
    is_whole: bool
    own_size: float
    spread: Spread
    box: Floats

    def with_ends(self) -> Sample:
        """The probe, with the corners of the data's box as two rows of next to no weight."""
        probe = self.probe
        weights = (
            probe.reweighted(np.ones((len(probe.cloud.points), 1)))
            if probe.weights is None
            else probe
        )
        assert weights.weights is not None
        ends = np.full((2, 1), 1e-30 * probe.total)
        moved = probe.moved(Cloud.of(np.concatenate([probe.cloud.points, self.box])))
        return moved.reweighted(np.concatenate([weights.weights, ends]))


def overview(partitions: Partitions, n_effective: Any, omit: bool) -> Overview:
    found = computed(partitions.map(_glance, omit, max(_PROBE_SIZE // partitions.count, 16)))
    glances: list[_Glance] = require_rows([glance for glance in found if glance] or None)
    schema = glances[0].schema
    shifts = np.array([shift_between(glance.schema, schema) for glance in glances])
    totals = np.array([glance.total for glance in glances])
    shares, total = totals / totals.sum(), float(totals.sum())
    stated = None if n_effective is None else read_number(n_effective, "n_effective")
    squares = float((totals * shares / [glance.size for glance in glances]).sum() * total)
    own_size, stated = sizes_of(total, squares, stated)

    points = np.concatenate([g.probe + shift for g, shift in zip(glances, shifts, strict=True)])
    weights = np.concatenate([glance.weights for glance in glances])
    if is_whole := all(len(glance.probe) == glance.rows for glance in glances):
        probe = read_sample(
            points, None if (weights == 1).all() else weights, n_effective, False, own=False
        )
    else:  # Scaled, the weights cannot be taken for counts.
        probe = read_sample(
            points, weights / weights.mean() / 2, stated or own_size, False, own=False
        )
    boxes = np.array([glance.box for glance in glances]) + shifts[:, None]
    box = np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])
    probe = replace(probe, rows=replace(probe.rows, schema=schema))
    return Overview(probe, is_whole, own_size, _pooled(glances, shares, shifts, box), box)


def shift_between(own: Schema, common: Schema) -> Floats:
    """What to add to one partition's coordinates to have the common ones."""
    if own.dims != common.dims:
        raise ValueError(f"one partition has {own.dims} columns, but another has {common.dims}.")
    zero = own.restore(np.zeros((1, own.dims)))
    return read_in_terms_of(zero, common, "a partition").values.ravel()


def _glance(rows: Any, weights: Any, omit: bool, size: int) -> _Glance | None:
    if (sample := read_chunk(rows, weights, omit)) is None:
        return None
    points, total = sample.cloud.points, sample.total / sample.unit
    some = probe_rows(len(points), size)
    shares = np.ones(len(some)) if sample.weights is None else sample.weights[some, 0] / sample.unit
    if len(some) < len(points):
        shares *= total / shares.sum()
    box, (mean, spread) = np.array([sample.cloud.low, sample.cloud.high]), mean_and_spread(sample)
    return _Glance(
        sample.rows.schema,
        len(points),
        total,
        sample.own_size,
        box,
        mean,
        spread,
        points[some],
        shares,
    )


def _pooled(glances: list[_Glance], shares: Floats, shifts: Floats, box: Floats) -> Spread:
    """The covariance within the partitions and between them, in units of the box."""
    units = np.where(box[1] > box[0], box[1] / 2 - box[0] / 2, 1.0)
    means = np.array([glance.mean for glance in glances]) + shifts
    gaps = (means - means[0]) / units
    gaps -= shares @ gaps
    covariance = np.einsum("p,pa,pb->ab", shares, gaps, gaps)
    for share, (deviations, correlation) in zip(shares, (g.spread for g in glances), strict=True):
        covariance += (
            share * np.nan_to_num(correlation) * np.outer(deviations / units, deviations / units)
        )
    deviations = np.sqrt(covariance.diagonal())
    with np.errstate(invalid="ignore"):
        return Spread(deviations * units, covariance / np.outer(deviations, deviations))
