"""Choosing a bandwidth from a sketch."""

from dataclasses import replace

import numpy as np

from kdefast.arrays import Cloud
from kdefast.bandwidth.forms import Form, floored, spread_of
from kdefast.bandwidth.given import metric_of_spread
from kdefast.bandwidth.selectors import SEARCHES, Rule, Selector
from kdefast.bandwidth.summary import Sizes, Summary
from kdefast.bandwidth.ties import grains_of
from kdefast.door.sample import Sample
from kdefast.kernels import GAUSSIAN
from kdefast.pairs.lags import Part
from kdefast.streaming import nodes
from kdefast.streaming.contents import Contents
from kdefast.streaming.probe import flattened, probe_of
from kdefast.summaries import mean_and_spread
from kdefast.sums.metric import Metric


def select(contents: Contents, selector: Selector, sizes: Sizes, form: Form = "full") -> Metric:
    """From settled contents: the selector's choice, or the least bandwidth if that is wider."""
    if selector is SEARCHES["mlcv"]:
        raise ValueError('"mlcv" needs the samples themselves, which a sketch lacks. Use "lscv".')
    metric = selector.select(_seen_by(selector, contents, sizes), GAUSSIAN, form)
    if times_floors(metric, contents) >= 1:
        return metric
    scales = np.array(metric.scales)
    shape = spread_of(metric.matrix() / np.outer(scales, scales), scales)
    return metric_of_spread(floored(shape, contents.floors), GAUSSIAN)


def times_floors(metric: Metric, contents: Contents) -> float:
    """The bandwidth in its narrowest direction, over the sketch's least."""
    return float(1 / np.linalg.norm(metric.whitening() * contents.floors, 2))


def for_search(probe: Sample, sizes: Sizes) -> tuple[Sample, bool]:
    """The probe with the size that a search is to carry its choice to, and whether it has ties."""
    grains = grains_of(probe)
    has_ties = any(grain.step or grain.spikes.size for grain in grains)
    if not all(grain.is_rounded for grain in grains) and not probe.weights_are_counts:
        sizes = sizes.with_copies_merged()
    return replace(probe, stated_size=sizes.effective), has_ties


def _seen_by(selector: Selector, contents: Contents, sizes: Sizes) -> Sample:
    # Sorted, so that the order of the chunks does not decide which points a probe takes.
    loose = tuple(part.subset(np.lexsort(part.points.T)) for part in contents.tiles.loose)
    tiles = contents.tiles._replace(loose=loose)
    probe = probe_of(contents._replace(tiles=tiles), sizes)
    stand_ins = Part.joined([nodes.sharpened(tiles), *loose])
    mean, spread = mean_and_spread(contents.sample_of(stand_ins))
    if (flat := flattened(probe, stand_ins, mean, spread, tiles.steps)) is not None:
        return Summary.of(probe.moved(Cloud.of(flat)), sizes)
    if isinstance(selector, Rule):
        return Summary.of(probe, sizes, spread=spread)
    # The stand-ins cannot be rid of ties, and a search would take those for the sharpest of peaks.
    sized, has_ties = for_search(probe, sizes)
    if has_ties:
        return sized
    known = {"spread": spread, "stand_ins": stand_ins, "floors": contents.floors}
    return Summary.of(probe, sizes.with_copies_merged(), **known)
