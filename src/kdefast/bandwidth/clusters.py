"""Far-apart modes, which a pilot of the whole data's scale sees as points and oversmooths."""

from typing import NamedTuple

import numpy as np

from kdefast.arrays import Floats, probe_rows
from kdefast.bandwidth.crowding import FEWEST_NEIGHBOURS, crowded_kernel
from kdefast.bandwidth.evidence import Evidence
from kdefast.bandwidth.forms import is_flat
from kdefast.door.sample import Sample
from kdefast.pairs.summed import SummedPairs
from kdefast.summaries import Spread

# Of the variance that was expected: with more than the first the clusters are resolved, and with
# less than the second they stand well apart.
_RESOLVED, _THIN = 0.3, 0.02
_MOST_ROUNDS = 10
_PROBE_SIZES = (2000, 8000, 32_000)


class Clusters(NamedTuple):
    shape: Spread  # The covariance within them.
    room: float  # The number of equal normal ones that would be as dense.


def find_clusters(evidence: Evidence, width: float, pilot: float) -> Clusters | None:
    """If the data is in some that the plug-in `width`, from this `pilot`, would hide."""
    probing = crowded_kernel(evidence, width)
    if probing is None:
        if evidence.dims == 1:  # Solving the equation adapts to fainter signs by itself.
            return None
        probing = evidence.pilot(pilot)
        within = _within_clusters(evidence.in_units_of(4 * probing))
        is_noisy = evidence.sample.own_size < 100 * (evidence.dims - 1) + 50
        if within is None or np.linalg.eigvalsh(within)[0] > (_THIN if is_noisy else _RESOLVED):
            return None
    view = _focus(evidence.in_units_of(4 * probing))
    if view is None or is_flat(shape := view.in_data_units(1.0)):
        return None
    # Through a kernel of its own shape, one normal cluster has an overlap of 3^(-d/2).
    return Clusters(shape, max(1.0, 3 ** (-view.dims / 2) / view.overlap(1.0)))


def _focus(whole: Evidence) -> Evidence | None:
    """Take the shape that a kernel sees for the next kernel's, until the two agree.

    They never do on a curve, which looks the same at every scale until the points run out.
    """
    sizes = [size for size in _PROBE_SIZES[1:] if size < 4 * len(whole.sample.cloud.points)]
    view, resolved, shrinkings = _probe(whole.sample, _PROBE_SIZES[0], whole), None, [1.0]
    for _ in range(_MOST_ROUNDS):
        while (within := _within_clusters(view)) is None and sizes:
            view = _probe(whole.sample, sizes.pop(0), view)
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
