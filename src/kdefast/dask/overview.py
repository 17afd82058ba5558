"""What a look at every partition says of the whole data."""

import operator
import sys
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from kdefast.arrays import Floats, Indices, probe_rows, rows_at_marks
from kdefast.bandwidth.summary import Sizes
from kdefast.dask.partitions import Partitions
from kdefast.dask.shares import weight_of
from kdefast.door.chunks import read_chunk
from kdefast.door.sample import Sample, read_sample
from kdefast.door.schema import Schema
from kdefast.summaries import Spread, mean_and_spread, weighted_median

_PROBE_SIZE = 1 << 18
_MARKS = 1 << 30  # Along a partition's weight, among which its probe is picked.


class _Glance(NamedTuple):
    """Of one partition."""

    schema: Schema
    rows: int
    weight: Fraction
    size: float
    mean: Floats
    spread: Spread
    probe: Floats
    weights: Floats  # Of the probe: the given ones if it is all the rows, and else in proportion.

    def shares(self) -> Floats:
        scaled = self.weights / self.weights.max()
        return np.asarray(scaled / scaled.sum())


class Overview(NamedTuple):
    probe: Sample  # It reaches as far as the data does. It is all the rows, if they are few.
    is_whole: bool
    weight: Fraction
    sizes: Sizes
    spread: Spread


def overview(partitions: Partitions, n_effective: Any, omit: bool) -> Overview:
    look = partial(_glance, omit=omit, size=max(_PROBE_SIZE // partitions.count, 16))
    glances: list[_Glance] = partitions.total(look, operator.add)
    weight = sum((glance.weight for glance in glances), Fraction())
    shares = np.array([float(glance.weight / weight) for glance in glances])
    schema = _common_schema(glances, shares)
    if any((g.schema.origin, g.schema.times) != (schema.origin, schema.times) for g in glances):
        glances = partitions.total(partial(look, schema=schema), operator.add)
    of_rows = 1 / float((shares**2 / [glance.size for glance in glances]).sum())
    sizes = Sizes.read(of_rows, float(min(weight, Fraction(sys.float_info.max))), n_effective)

    points = np.concatenate([glance.probe for glance in glances])
    if is_whole := all(len(glance.probe) == glance.rows for glance in glances):
        weights = np.concatenate([glance.weights for glance in glances])
        given = None if (weights == 1).all() else weights
        probe = read_sample(points, given, n_effective, False, own=False)
    else:
        weights = np.concatenate([s * g.shares() for s, g in zip(shares, glances, strict=True)])
        probe = read_sample(points, weights.clip(1e-100), sizes.effective, False, own=False)
    probe = replace(probe, rows=replace(probe.rows, schema=schema))
    return Overview(probe, is_whole, weight, sizes, _pooled(glances, shares, probe))


def _common_schema(glances: list[_Glance], shares: Floats) -> Schema:
    """Each axis has the origin of the partition at its median, which stragglers cannot move."""
    first = glances[0].schema
    if other := next((g.schema.dims for g in glances if g.schema.dims != first.dims), None):
        raise ValueError(f"one partition has {first.dims} columns, but another has {other}.")
    if not any(glance.schema.origin or glance.schema.times for glance in glances):
        return first
    origin, clocks = [], []
    for axis in range(first.dims):
        medians = [
            g.schema.zero()[axis] + weighted_median(g.probe[:, axis], g.shares()) for g in glances
        ]
        middle = glances[medians.index(weighted_median(np.array(medians), shares))].schema
        origin.append(middle.origin[axis] if middle.origin else 0.0)
        clocks.append(middle.clock(axis))
    times = tuple(clocks) if any(clocks) else None
    return first._replace(origin=origin if any(origin) else None, times=times)


def _glance(
    rows: Any, weights: Any, omit: bool, size: int, schema: Schema | None = None
) -> list[_Glance] | None:
    if (sample := read_chunk(rows, weights, omit, schema)) is None:
        return None
    points, given = sample.cloud.points, sample.rows.weights
    if len(points) <= size:
        probe = np.asarray(points)
        masses = np.ones(len(points)) if given is None else given.points[:, 0]
    else:
        some, masses = _probe(sample, size)
        probe = points[some]
    sums = weight_of(sample), sample.own_size, *mean_and_spread(sample)
    return [_Glance(sample.rows.schema, len(points), *sums, probe, masses)]


def _probe(sample: Sample, size: int) -> tuple[Indices, Floats]:
    """Rows that are drawn by their weight, and the outermost ones, with what each stands for."""
    points = sample.cloud.points
    columns = (points[:, axis] for axis in range(points.shape[1]))
    ends = np.unique([(column.argmin(), column.argmax()) for column in columns])
    if sample.weights is None:
        drawn, own = probe_rows(len(points), size), np.ones(len(ends))
    else:
        drawn = rows_at_marks(np.cumsum(sample.weights[:, 0]), probe_rows(_MARKS, size), _MARKS)
        own = sample.weights[ends, 0]
    others, times = np.unique(drawn[~np.isin(drawn, ends)], return_counts=True)
    masses = times / max(times.sum(), 1) * max(sample.total - own.sum(), 0.0)
    return np.concatenate([others, ends]), np.concatenate([masses, own])


def _pooled(glances: list[_Glance], shares: Floats, probe: Sample) -> Spread:
    """The covariance within the partitions and between them, in units of the data's box."""
    low, high = np.array(probe.cloud.low), np.array(probe.cloud.high)
    units = np.where(high > low, high / 2 - low / 2, 1.0)
    means = np.array([glance.mean for glance in glances])
    gaps = (means - means[shares.argmax()]) / units
    gaps -= shares @ gaps
    covariance = np.einsum("p,pa,pb->ab", shares, gaps, gaps)
    for share, (deviations, correlation) in zip(shares, (g.spread for g in glances), strict=True):
        scaled = deviations / units
        covariance += share * np.nan_to_num(correlation) * np.outer(scaled, scaled)
    deviations = np.sqrt(covariance.diagonal())
    with np.errstate(invalid="ignore"):
        return Spread(deviations * units, covariance / np.outer(deviations, deviations))
