"""Signs that points find their neighbours much closer than a smooth density would put them."""

import math

import numpy as np

from kdefast import _core
from kdefast.arrays import Floats, probe_rows, take_rows
from kdefast.bandwidth.evidence import Covariance, Evidence
from kdefast.kernels import GAUSSIAN

FEWEST_NEIGHBOURS = 1.9
_MOST_OF_WEIGHT = 0.6  # The share of a probe that must show a sign.
# (a, b): clusters are hidden if the density seems b times higher through a kernel a times narrower.
_SIGNS = ((4, 1.5), (16, 4), (64, 12))
# (a, b): there are many if a kernel that should hold a neighbours holds b, which chance would not.
_DEEP_SIGNS = ((4.0, 8.0), (0.5, 5.0))
_DEEP_TARGETS, _DEEP_SIZE, _DEEPEST_SIZE = 48, 1 << 14, 1 << 16


def crowded_kernel(evidence: Evidence, width: float) -> Covariance | None:
    """A kernel through which the data seems much denser than through the plug-in `width`."""
    sample = evidence.sample
    count = len(sample.cloud.points)
    rows = probe_rows(count, min(max(200 * evidence.dims, 2 * math.isqrt(count)), 1200))
    probe, weights = _Probe(evidence, sample.cloud.points[rows], 1), sample.weights_of(rows)
    most = _MOST_OF_WEIGHT * weights.sum()
    wide, wide_peak = probe.neighbours(evidence.pilot(width))
    for narrower, higher in _SIGNS:
        near, peak = probe.neighbours(kernel := evidence.pilot(width / narrower))
        is_crowded = near >= np.maximum(wide * (higher * wide_peak / peak), FEWEST_NEIGHBOURS)
        if weights.dot(is_crowded) > most:
            return kernel
        if weights.dot(near >= FEWEST_NEIGHBOURS) < most:
            break
    return None


def deeply_crowded_kernel(evidence: Evidence, width: float) -> Covariance | None:
    """Of many clusters a small probe has a point or two each, so a few look through a large one."""
    sample = evidence.sample
    count = len(sample.cloud.points)
    rows = probe_rows(count, min(_DEEP_SIZE + count // 32, _DEEPEST_SIZE))
    probe = _Probe(evidence, take_rows(sample.cloud.points, rows), -(-len(rows) // _DEEP_TARGETS))
    weights = sample.weights_of(rows[probe.own])
    wide, peak = probe.neighbours(evidence.pilot(width))
    for expected, found in _DEEP_SIGNS:
        narrow = (expected / max(peak * float(wide.mean()), 1e-300)) ** (1 / evidence.dims)
        if narrow > width / 2:
            continue
        near, _ = probe.neighbours(kernel := evidence.pilot(narrow))
        if weights.dot(near >= found) > _MOST_OF_WEIGHT * weights.sum():
            return kernel
    return None


class _Probe:
    """Every so many of its points look for the others."""

    def __init__(self, evidence: Evidence, points: Floats, every: int) -> None:
        self._evidence, self._points = evidence, points
        self.own = np.arange(0, len(points), every)

    def neighbours(self, kernel: Covariance) -> tuple[Floats, float]:
        """Their number through a kernel, and its peak."""
        whitening, peak = self._evidence.whiten(kernel)
        metric, points = _core.Metric(whitening.ravel().tolist(), 1.0, 1e-15), self._points
        return GAUSSIAN.sums(metric, points, None, points[self.own], self.own, rtol=1e-3)[0], peak
