"""Far-apart modes, which a pilot of the whole data's scale sees as points and oversmooths."""

import math
from typing import NamedTuple

import numpy as np

from kdefast import _core
from kdefast.arrays import Floats, probe_rows
from kdefast.bandwidth.evidence import Covariance, Evidence
from kdefast.bandwidth.forms import is_flat
from kdefast.kernels import GAUSSIAN
from kdefast.pairs.summed import SummedPairs
from kdefast.summaries import Spread

# (a, b): clusters are hidden if the density seems b times higher through a kernel a times narrower.
_SIGNS = ((4, 1.5), (16, 4), (64, 12))
_FEWEST_NEIGHBOURS = 1.9
_MOST_OF_WEIGHT = 0.6  # The share of a probe that must show a sign.
# Of the variance that was expected: with more than the first the clusters are resolved, and with
# less than the second they stand well apart.
_RESOLVED, _THIN = 0.3, 0.02
_MOST_ROUNDS = 10
_PROBE_SIZE = 2000


class Clusters(NamedTuple):
    shape: Spread  # The covariance within them.
    room: float  # The number of equal normal ones that would be as dense.


def find_clusters(evidence: Evidence, width: float, pilot: float) -> Clusters | None:
    """If the data is in some that the plug-in `width`, from this `pilot`, would hide."""
    probing = _kernel_within_clusters(evidence, width)
    if probing is None:
        if evidence.dims == 1:  # Solving the equation adapts to fainter signs by itself.
            return None
        probing = evidence.pilot(pilot)
        within = _within_clusters(evidence.in_units_of(4 * probing))
        is_noisy = evidence.sample.own_size < 100 * (evidence.dims - 1) + 50
        if within is None or np.linalg.eigvalsh(within)[0] > (_THIN if is_noisy else _RESOLVED):
            return None
    probe = evidence.sample.subset(probe_rows(len(evidence.sample.cloud.points), _PROBE_SIZE))
    pairs = SummedPairs(probe.cloud, probe.weights, probe.total)
    view = _focus(Evidence(probe, pairs, evidence.whiten(4 * probing)[0], evidence.axis_floors))
    if view is None or is_flat(shape := view.in_data_units(1.0)):
        return None
    # Through a kernel of its own shape, one normal cluster has an overlap of 3^(-d/2).
    return Clusters(shape, max(1.0, 3 ** (-view.dims / 2) / view.overlap(1.0)))


def _focus(view: Evidence) -> Evidence | None:
    """Take the shape that a kernel sees for the next kernel's, until the two agree.

    They never do on a curve, which looks the same at every scale until the points run out.
    """
    resolved, shrinkings = None, [1.0]
    for _ in range(_MOST_ROUNDS):
        within = _within_clusters(view)
        if within is None:  # Clusters of a few points are seen only from outside.
            return view if min(shrinkings[-2:]) < _THIN else resolved
        view = view.in_units_of(within)
        least, most = np.linalg.eigvalsh(within)[[0, -1]]
        shrinkings.append(least)
        if least > _RESOLVED:
            resolved = view
            if most < 1 / _RESOLVED:
                break
    return resolved


def _within_clusters(view: Evidence) -> Floats | None:
    """Through a kernel of half the view's unit, unless points have too few neighbours in that.

    Weighted by a Gaussian of variance 1, the lags within a normal cluster of variance c have the
    variance ``2 c / (1 + 2 c)``.
    """
    probing, eye = view.pilot(0.5), np.eye(view.dims)
    value, curvature = view.pairs.derivatives(view.whiten(probing)[0], 2)
    if value - view.own < _FEWEST_NEIGHBOURS * view.own:
        return None
    lags, axes = np.linalg.eigh(eye + (curvature + view.own * eye) / (value - view.own))
    lags = lags.clip(1e-7, 0.98)  # Beyond these, error and noise decide.
    axes = np.linalg.cholesky(view.matrix(probing)) @ axes
    return np.asarray(axes * (lags / (2 - 2 * lags)) @ axes.T + view.floor)


def _kernel_within_clusters(evidence: Evidence, width: float) -> Covariance | None:
    """One through which most points of a probe find their neighbours much closer than expected."""
    sample = evidence.sample
    count = len(sample.cloud.points)
    rows = probe_rows(count, min(max(200 * evidence.dims, 2 * math.isqrt(count)), 1200))
    probe, own = sample.cloud.points[rows], np.arange(len(rows))

    def neighbours(kernel: Covariance) -> tuple[Floats, float]:
        whitening, peak = evidence.whiten(kernel)
        metric = _core.Metric(whitening.ravel().tolist(), 1.0, 1e-15)
        return GAUSSIAN.sums(metric, probe, None, probe, own, rtol=1e-3)[0], peak

    weights = sample.weights_of(rows)
    most = _MOST_OF_WEIGHT * weights.sum()
    wide, wide_peak = neighbours(evidence.pilot(width))
    for narrower, higher in _SIGNS:
        kernel = evidence.pilot(width / narrower)
        near, peak = neighbours(kernel)
        is_clustered = near >= np.maximum(wide * (higher * wide_peak / peak), _FEWEST_NEIGHBOURS)
        if weights.dot(is_clustered) > most:
            return kernel
        if weights.dot(near >= _FEWEST_NEIGHBOURS) < most:
            break
    return None
