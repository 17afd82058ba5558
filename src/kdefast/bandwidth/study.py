"""Making a sample ready for the selectors: its ties, its shape and a first bandwidth."""

from typing import NamedTuple

import numpy as np

from kdefast.arrays import Floats, probe_rows
from kdefast.bandwidth.clusters import find_clusters
from kdefast.bandwidth.evidence import Evidence
from kdefast.bandwidth.forms import Form, restricted
from kdefast.bandwidth.robust import robust_scale, robust_spread
from kdefast.bandwidth.rules import normal_width
from kdefast.bandwidth.ties import FLOOR, rounding_steps, untie
from kdefast.door.sample import Sample
from kdefast.pairs.binned import FOR_SELECTION, BinnedPairs
from kdefast.pairs.interface import PairSums
from kdefast.pairs.summed import SummedPairs
from kdefast.summaries import Spread, spread

_MOST_DIMS_WITH_NEIGHBOURS = 8  # In more, the points of a probe are too far apart to show clusters.
_FAR_APART = 20  # The normal rule's width, in clusters' own, at which it is given up.
_FEW_POINTS = 2000  # In three dimensions, their pairs are summed sooner than a lattice is filled.


class Study(NamedTuple):
    evidence: Evidence
    form: Form
    pilot: float  # The width with which to estimate the density's curvature.
    width: float  # Of the round plug-in bandwidth.


def study(sample: Sample, form: Form) -> Study:
    """Pilots start from the shape of the whole data or, if that hides them, of its clusters."""
    sample, steps = untie(sample)
    pairs = _pair_sums(sample)
    found = _plug_in(_evidence(sample, pairs, steps, form, _overall_shape(sample)), form)
    clusters = find_clusters(found.evidence, found.width, found.pilot)
    return _plug_in(_evidence(sample, pairs, steps, form, *clusters), form) if clusters else found


def guarded_normal(sample: Sample, form: Form) -> Spread:
    """The normal rule, with the same guards against outliers, rounding and far-apart modes."""
    shape, steps = robust_spread(sample), rounding_steps(sample)
    probe = sample.subset(probe_rows(len(sample.cloud.points), 1000))
    pairs, width = SummedPairs(probe.cloud, probe.weights, probe.total), normal_width(sample)
    if len(steps) <= _MOST_DIMS_WITH_NEIGHBOURS:
        evidence = _evidence(probe, pairs, steps, "full", shape)
        if clusters := find_clusters(evidence, width, 0.5):
            within = _evidence(probe, pairs, steps, "full", clusters.shape).whitening
            if width * np.linalg.norm(within @ np.linalg.inv(evidence.whitening), 2) > _FAR_APART:
                shape, width = clusters.shape, width * clusters.room ** (1 / (len(steps) + 4))
    evidence = _evidence(probe, pairs, steps, form, shape)
    return evidence.in_data_units(evidence.kernel(width))


def _pair_sums(sample: Sample) -> PairSums:
    count, dims = sample.cloud.points.shape
    if dims > 3 or (dims == 3 and count < _FEW_POINTS):
        return SummedPairs(sample.cloud, sample.weights, sample.total)
    return BinnedPairs(sample.cloud, sample.weights, sample.total, FOR_SELECTION[dims - 1])


def _overall_shape(sample: Sample) -> Spread:
    if sample.rows.schema.dims > 1:
        return robust_spread(sample)
    scale = robust_scale(sample, 0, spread(sample).deviations.item(), 1.349)
    return Spread(np.array([scale]), np.eye(1))


def _evidence(
    sample: Sample, pairs: PairSums, steps: Floats, form: Form, shape: Spread, room: float = 1.0
) -> Evidence:
    reference = restricted(shape, form)
    if reference is not shape:
        room *= float(np.exp(_log_volume(shape) - _log_volume(reference)))
    whitening = np.tril(np.linalg.inv(np.linalg.cholesky(reference.correlation)))
    floors = FLOOR * (np.full_like(steps, steps.max()) if form == "scalar" else steps)
    return Evidence(sample, pairs, whitening / reference.deviations, floors, room)


def _plug_in(evidence: Evidence, form: Form) -> Study:
    pilot = evidence.best_pilot(2, stages=1)
    return Study(evidence, form, pilot, evidence.best_width(evidence.functional(2, pilot)))


def _log_volume(shape: Spread) -> float:
    return float(np.log(shape.deviations).sum() + np.linalg.slogdet(shape.correlation)[1] / 2)
