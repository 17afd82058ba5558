"""Making a sample ready for the selectors: its ties, its shape and a first bandwidth."""

from typing import NamedTuple

import numpy as np

from kdefast.arrays import Cloud, Floats
from kdefast.bandwidth.clusters import find_clusters
from kdefast.bandwidth.ends import near_ends, ripple_width
from kdefast.bandwidth.evidence import Evidence
from kdefast.bandwidth.forms import Form, inverse_root, restricted
from kdefast.bandwidth.grain import Grain
from kdefast.bandwidth.modes import spread_within_modes
from kdefast.bandwidth.robust import NORMAL_IQR, robust_scale
from kdefast.bandwidth.rules import normal_width
from kdefast.bandwidth.summary import Summary
from kdefast.bandwidth.ties import grains_of, in_form, untied
from kdefast.door.sample import Sample
from kdefast.pairs.binned import FOR_SELECTION, BinnedPairs
from kdefast.pairs.interface import PairSums
from kdefast.pairs.summed import SummedPairs
from kdefast.summaries import Spread, spread

_FEW_POINTS = 2000  # In a 3-D cluster. Their pairs are summed sooner than a lattice is filled.
_SMALL_CLUSTER = 300  # Points. So are those of many such clusters, in 2-D.


class Study(NamedTuple):
    evidence: Evidence
    form: Form
    pilot_width: float  # With which to estimate the density's curvature.
    width: float  # Of the round plug-in bandwidth.


def study(sample: Sample, form: Form) -> Study:
    """Pilots start from the shape of the whole data or, if that hides them, of its clusters."""
    if isinstance(sample, Summary) and sample.floors is not None:
        grains = [Grain()] * sample.rows.schema.dims
        floors = in_form(sample.floors, form)
    else:
        grains = grains_of(sample)
        sample, floors = untied(sample, grains, form)
    shape = _overall_shape(sample, grains)
    pairs = _pair_sums(sample, shape)
    found = _plug_in(sample, pairs, floors, form, shape)
    if clusters := find_clusters(found.evidence, found.width, found.pilot_width):
        if _has_few_pairs(sample, *clusters):
            pairs = _pair_sums(sample, *clusters)
        return _plug_in(sample, pairs, floors, form, *clusters)
    if width := ripple_width(found.evidence, found.width):
        # As for so many normal clusters, in the same room, that this width would suit them.
        dims = found.evidence.dims
        share = (width / normal_width(sample)) ** (1 + dims / 4)
        shape = shape._replace(deviations=share * shape.deviations)
        return _plug_in(sample, pairs, floors, form, shape, share**-dims)
    return found


def _has_few_pairs(sample: Sample, shape: Spread, room: float) -> bool:
    count, dims = sample.cloud.points.shape
    is_small = dims == 3 and count < (room if room > 10 else room**0.5) * _FEW_POINTS
    is_scattered = dims == 2 and room > 100 and count < room * _SMALL_CLUSTER
    return (is_small or is_scattered) and not near_ends(sample, shape)


def _pair_sums(sample: Sample, shape: Spread, room: float = 1.0) -> PairSums:
    dims = sample.rows.schema.dims
    if isinstance(sample, Summary) and (part := sample.stand_ins):
        total = float(part.masses().sum())
        return BinnedPairs(Cloud.of(part.points), part.weights, total, FOR_SELECTION[dims - 1])
    if dims > 3 or _has_few_pairs(sample, shape, room):
        return SummedPairs(sample.cloud, sample.weights, sample.total)
    accuracy = FOR_SELECTION[dims - 1]
    return BinnedPairs(sample.cloud, sample.weights, sample.total, accuracy, sample.domain)


def _overall_shape(sample: Sample, grains: list[Grain]) -> Spread:
    if sample.rows.schema.dims > 1:
        return spread_within_modes(sample, grains)
    scale = robust_scale(sample, 0, spread(sample).deviations.item(), NORMAL_IQR)
    return Spread(np.array([scale]), np.eye(1))


def _plug_in(
    sample: Sample, pairs: PairSums, floors: Floats, form: Form, shape: Spread, room: float = 1.0
) -> Study:
    shape = shape._replace(deviations=np.maximum(shape.deviations, floors / 10))
    reference = restricted(shape, form)
    if reference is not shape:
        room *= float(np.exp(_log_volume(shape) - _log_volume(reference)))
    whitening = inverse_root(reference.correlation)
    evidence = Evidence(sample, pairs, whitening / reference.deviations, floors, room)
    pilot = evidence.best_pilot(2, stages=0)
    if evidence.dims == 1 or not evidence.excess(pilot, is_pilot=True).any():
        pilot = evidence.best_pilot(2, stages=1)
        return Study(evidence, form, pilot, evidence.best_width(evidence.functional(2, pilot)))
    # The trace would take a floored axis for a sharp one. Without it, the first stage is to scale
    # the pilot as the curvature scales the bandwidth.
    ratio = pilot / evidence.best_width(evidence.normal_functional(2))
    for _ in range(2):
        curvature = np.einsum("aabb", evidence.derivatives(evidence.pilot(pilot), 4)[1])
        width = evidence.best_width(abs(curvature))
        pilot = ratio * width
    return Study(evidence, form, pilot, width)


def _log_volume(shape: Spread) -> float:
    return float(np.log(shape.deviations).sum() + np.linalg.slogdet(shape.correlation)[1] / 2)
