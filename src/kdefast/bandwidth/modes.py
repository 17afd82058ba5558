"""Modes that are far apart along an axis, which would stretch the data's covariance."""

from dataclasses import replace

import numpy as np

from kdefast.arrays import Cloud, Floats, probe_rows
from kdefast.bandwidth.degeneracy import require_full_rank
from kdefast.bandwidth.forms import is_flat
from kdefast.bandwidth.grain import Grain
from kdefast.bandwidth.robust import robust_spread
from kdefast.bandwidth.rules import normal_width
from kdefast.door.sample import Sample
from kdefast.runs import Runs
from kdefast.summaries import Spread


def spread_within_modes(sample: Sample, grains: list[Grain]) -> Spread:
    """The robust covariance, once such modes have been moved onto each other."""
    shape = robust_spread(sample)
    require_full_rank(sample, shape.deviations)
    widths = normal_width(sample) * shape.deviations
    probe = sample.cloud.points[probe_rows(len(sample.cloud.points), 1024)]
    columns = zip(probe.T, widths, grains, strict=True)
    modes = [None if grain.is_rounded else _far_modes(values, h) for values, h, grain in columns]
    if not any(modes):
        return shape
    points = sample.cloud.points.copy()
    for values, runs in zip(points.T, modes, strict=True):
        values[:] = runs.offsets(values) if runs else values
    within = robust_spread(replace(sample, rows=replace(sample.rows, cloud=Cloud.of(points))))
    return shape if is_flat(within) else within


def _far_modes(probe: Floats, bandwidth: float) -> Runs | None:
    """If nearly all the values are in groups of several, each much narrower than the bandwidth."""
    for widest in bandwidth / 8.0 ** np.arange(1, 6):
        runs = Runs(probe, widest)
        offsets = np.sort(np.abs(runs.offsets(probe)))
        if offsets[len(probe) // 4] == 0:
            break
        if offsets[len(probe) * 9 // 10] < widest / 2:
            return runs
    return None
