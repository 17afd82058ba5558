"""Choosing a bandwidth from a sketch."""

from dataclasses import replace

import numpy as np

from kdefast.arrays import Cloud, probe_rows
from kdefast.bandwidth.forms import Form, floored, spread_of
from kdefast.bandwidth.given import metric_of_spread
from kdefast.bandwidth.selectors import SEARCHES, Selector
from kdefast.bandwidth.summary import Summary, sizes_of
from kdefast.door.rows import Rows
from kdefast.door.sample import Sample
from kdefast.kernels import GAUSSIAN
from kdefast.pairs.lags import Part
from kdefast.streaming import nodes
from kdefast.streaming.contents import Contents
from kdefast.summaries import mean_and_spread
from kdefast.sums.metric import Metric

_PROBE_SIZE = 1 << 16


def select(
    contents: Contents, selector: Selector, size: float | None, form: Form = "full"
) -> Metric:
    """The selector's choice, or the sketch's least bandwidth if that is wider."""
    if selector is SEARCHES["mlcv"]:
        raise ValueError('"mlcv" needs the samples themselves, which a sketch lacks. Use "lscv".')
    contents = contents._replace(tiles=contents.tiles.settle())
    metric = selector.select(_summary(contents, size), GAUSSIAN, form)
    if times_floors(metric, contents) >= 1:
        return metric
    scales = np.array(metric.scales)
    shape = spread_of(metric.matrix() / np.outer(scales, scales), scales)
    return metric_of_spread(floored(shape, contents.floors), GAUSSIAN)


def times_floors(metric: Metric, contents: Contents) -> float:
    """The bandwidth in its narrowest direction, over the sketch's least."""
    return float(1 / np.linalg.norm(metric.whitening() * contents.floors, 2))


def sample_of(contents: Contents, part: Part, size: float | None = None) -> Sample:
    weights = part.masses()[:, None]
    rows = Rows(Cloud.of(part.points), Cloud.of(weights), contents.schema, contents.rows)
    return Sample(rows, weights, 1.0, float(weights.sum()), size)


def _summary(contents: Contents, size: float | None) -> Summary:
    loose = [part.subset(np.lexsort(part.points.T)) for part in contents.tiles.loose]
    stand_ins = Part.joined([nodes.sharpened(contents.tiles), *loose])
    probe = Part.joined([_drawn(contents), *map(_thinned, loose)])
    own_size, stated = sizes_of(contents.total, contents.squares, size)
    sample = sample_of(
        contents, probe._replace(weights=probe.masses()[:, None] / probe.masses().mean())
    )
    summary = Summary(sample.rows, sample.weights, 1.0, sample.total, stated, size=own_size)
    spread = mean_and_spread(sample_of(contents, stand_ins))[1]
    return replace(summary, spread=spread, stand_ins=stand_ins, floors=contents.floors)


def _drawn(contents: Contents) -> Part:
    """Points like those that were spread, for the guards that look at single points."""
    part, rng = nodes.plain(contents.tiles), np.random.default_rng(0)
    if not (count := min(contents.rows, _PROBE_SIZE) * bool(len(part.points))):
        return part
    running = np.cumsum(part.masses())
    rows = rng.permutation(running.searchsorted((np.arange(count) + 0.5) / count * running[-1]))
    points = (
        part.points[rows]
        + rng.uniform(-0.5, 0.5, (count, part.points.shape[1])) * contents.tiles.steps
    )
    # Where all values are alike, the spline must not make them seem to have a spread.
    return Part(points.clip(*contents.box), np.full((count, 1), running[-1] / count))


def _thinned(part: Part) -> Part:
    some = part.subset(probe_rows(len(part.points), _PROBE_SIZE))
    return some._replace(
        weights=some.masses()[:, None] * (part.masses().sum() / some.masses().sum())
    )
