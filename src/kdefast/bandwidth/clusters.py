"""Far-apart modes, which a pilot of the whole data's scale sees as points and oversmooths."""

from typing import NamedTuple

import numpy as np

from kdefast.arrays import Floats, probe_rows
from kdefast.bandwidth.crowding import FEWEST_NEIGHBOURS, crowded_kernel, deeply_crowded_kernel
from kdefast.bandwidth.evidence import Covariance, Evidence
from kdefast.bandwidth.forms import is_flat
from kdefast.bandwidth.near_ties import is_comb
from kdefast.door.sample import Sample
from kdefast.pairs.summed import SummedPairs
from kdefast.summaries import Spread

# Of the variance that was expected: with more than the first the clusters are resolved, and with
# less than the second they stand well apart.
_RESOLVED, _THIN = 0.3, 0.02
_MOST_ROUNDS = 10
_PROBE_SIZE, _LARGE_PROBE_SIZE = 2000, 20_000
_FULL_CLUSTER, _FEWEST_OF_MANY = 40, 50  # Points in each, and clusters.
_APART = 1.7  # The most that a kernel of 6 deviations may hold, over one of 3.


class Clusters(NamedTuple):
    shape: Spread  # The covariance within them.
    room: float  # The number of equal normal ones that would be as dense.


def find_clusters(evidence: Evidence, width: float, pilot: float) -> Clusters | None:
    """If the data is in some that the plug-in `width`, from this `pilot`, would hide."""
    sample, view, last = evidence.sample, None, None
    if (probing := _telling_kernel(evidence, width, pilot)) is not None:
        view, last = _focus(_probe(sample, _PROBE_SIZE, evidence.in_units_of(4 * probing)))
    if view is not None:
        return _clusters_in(view)
    if evidence.floor.any():  # Heaps of ties would pass for many clusters.
        return None
    if last is None and (probing := deeply_crowded_kernel(evidence, width)) is not None:
        last = evidence.in_units_of(4 * probing)
    return _many_clusters(sample, last) if last else None


def _telling_kernel(evidence: Evidence, width: float, pilot: float) -> Covariance | None:
    """One through which the data shows a sign of clusters."""
    crowded = crowded_kernel(evidence, width)
    if crowded is not None or evidence.dims == 1:  # Solving the equation adapts to fainter signs.
        return crowded
    probing = evidence.pilot(pilot)
    within = _within_clusters(evidence.in_units_of(4 * probing))
    is_noisy = evidence.sample.own_size < 100 * (evidence.dims - 1) + 50
    if within is None or np.linalg.eigvalsh(within)[0] > (_THIN if is_noisy else _RESOLVED):
        return None
    return probing


def _clusters_in(view: Evidence) -> Clusters | None:
    if is_flat(shape := view.in_data_units(1.0)):
        return None
    # Through a kernel of its own shape, one normal cluster has an overlap of 3^(-d/2).
    return Clusters(shape, max(1.0, 3 ** (-view.dims / 2) / view.overlap(1.0)))


def _focus(view: Evidence) -> tuple[Evidence | None, Evidence]:
    """Take the shape that a kernel sees for the next kernel's, until the two agree.

    They never do on a curve, which looks the same at every scale until the points run out. The
    second result is the last view that was tried.
    """
    resolved, shrinkings = None, [1.0]
    for _ in range(_MOST_ROUNDS):
        within = _within_clusters(view)
        if within is None:  # Clusters of a few points are seen only from outside.
            return view if min(shrinkings[-2:]) < _THIN else resolved, view
        view, (least, most) = view.in_units_of(within), np.linalg.eigvalsh(within)[[0, -1]]
        shrinkings.append(least)
        if least > _RESOLVED:
            resolved = view
            if most < 1 / _RESOLVED:
                break
    return resolved, view


def _many_clusters(sample: Sample, start: Evidence) -> Clusters | None:
    """Through a large probe. Tracks, replicates and jittered rounding look much the same, so the
    clusters must stand apart, be well filled, and not be at even steps."""
    if sample.own_size < _FULL_CLUSTER * _FEWEST_OF_MANY:
        return None
    view, _ = _focus(_probe(sample, _LARGE_PROBE_SIZE, start))
    if view is None or not (found := _clusters_in(view)):
        return None
    near, far = (view.pairs.laplacian(view.whitening / width, 0) for width in (3, 6))
    if far > _APART * near or sample.own_size < _FULL_CLUSTER * found.room:
        return None
    columns = zip(view.sample.cloud.points.T, found.shape.deviations, strict=True)
    return None if any(is_comb(np.sort(values), 3 * width) for values, width in columns) else found


def _probe(sample: Sample, size: int, like: Evidence) -> Evidence:
    probe = sample.subset(probe_rows(len(sample.cloud.points), size))
    pairs = SummedPairs(probe.cloud, probe.weights, probe.total)
    return Evidence(probe, pairs, like.whitening, like.axis_floors)


def _within_clusters(view: Evidence) -> Floats | None:
    """Through a kernel of half the view's unit, unless points have too few neighbours in that.

    Weighted by a Gaussian of variance 1, the lags within a normal cluster of variance c have the
    variance ``2 c / (1 + 2 c)``.
    """
    probing, eye = view.pilot(0.5), np.eye(view.dims)
    value, curvature = view.pairs.derivatives(view.whiten(probing)[0], 2)
    if value - view.own < FEWEST_NEIGHBOURS * view.own:
        return None
    lags, axes = np.linalg.eigh(eye + (curvature + view.own * eye) / (value - view.own))
    lags = lags.clip(1e-7, 0.98)  # Beyond these, error and noise decide.
    axes = np.linalg.cholesky(view.matrix(probing)) @ axes
    return np.asarray(axes * (lags / (2 - 2 * lags)) @ axes.T + view.floor)
