"""Cutting each circle open where it has least data, so that spreads and ties mean what they do on
a line."""

import math
from dataclasses import replace

import numpy as np

from kdefast.arrays import Cloud, probe_rows
from kdefast.domain import Domain, Interval
from kdefast.door.sample import Sample

_PROBE_SIZE = 2048
_ROWS_AT_ONCE = 1 << 15  # Temporaries of this size stay in the cache.
_HARMONICS = (56 / 35, 28 / 35, 8 / 35, 1 / 35)  # Of the kernel (1 + cos)^4, over its mean.


def unrolled(sample: Sample) -> Sample:
    """The sample that selectors see: it has new seams, and its bounds reflect."""
    if sample.domain is None:
        return sample
    cloud, intervals = sample.cloud, list(sample.domain.walls)
    points = cloud.points
    for circle in sample.domain.circles:
        axis, period, seam = circle.axis, circle.period, _seam(sample, circle)
        if seam > cloud.high[axis]:
            seam -= period
        if seam > cloud.low[axis]:
            points = points.copy(order="F") if points is cloud.points else points
            for values in np.array_split(points[:, axis], 1 + len(points) // _ROWS_AT_ONCE):
                values += period * (values < seam)
        intervals.append(Interval(axis, seam, seam + period, period))
    rows = sample.rows if points is cloud.points else replace(sample.rows, cloud=Cloud.of(points))
    return replace(sample, rows=rows, domain=Domain(tuple(sorted(intervals))))


def _seam(sample: Sample, circle: Interval) -> float:
    """The middle of the gap that is widest for the weight round it. Width alone would not choose
    among rounded values, nor heed weights."""
    rows = probe_rows(len(sample.cloud.points), _PROBE_SIZE)
    values = sample.cloud.points[rows, circle.axis]
    weights = None if sample.weights is None else sample.weights[rows, 0]
    ordered = np.sort(values)
    gaps = np.diff(ordered, append=ordered[0] + circle.period)
    middles = ordered + gaps / 2
    here, there = (np.exp(2j * math.pi * (x / circle.period)) for x in (values, middles))
    density = np.full(len(rows), 1.001)  # The excess keeps rounding from deciding.
    for k, share in enumerate(_HARMONICS, 1):
        density += share * (np.average(here**k, weights=weights).conjugate() * there**k).real
    seam = float(middles[(gaps / density).argmax()])
    return seam if seam <= circle.high else seam - circle.period
