"""Marginals and conditionals. Those of a Gaussian estimate are Gaussian estimates."""

from dataclasses import replace

import numpy as np

from kdefast.arrays import Cloud, Floats
from kdefast.bounded.images import count_images, images_of, reaches_for
from kdefast.domain import inside
from kdefast.door.sample import Sample, read_sample
from kdefast.estimate import Estimate
from kdefast.kernels import GAUSSIAN
from kdefast.sums.direct import Direct
from kdefast.sums.metric import Metric
from kdefast.sums.problem import Request, Sources

_MOST_IMAGES = 300  # Each is a copy of the data.


def marginal(estimate: Estimate, axes: list[int], flat: bool) -> Estimate:
    if len(axes) < len(estimate.metric.scales):
        _require_closed(estimate, "marginal")
    sample = estimate.sample.of_axes(axes, flat)
    return Estimate(sample, estimate.metric.of_axes(axes), estimate.settings, estimate.factors)


def conditional(estimate: Estimate, fixed: dict[int, float]) -> Estimate:
    """Each kernel is weighted by its density at the values, and moved by its regression on them."""
    sample, metric, given = estimate.sample, estimate.metric, sorted(fixed)
    free = [axis for axis in range(len(metric.scales)) if axis not in fixed]
    _require_closed(estimate, "conditional")
    ordered = metric.of_axes(given + free)
    root, count = ordered.root(), len(given)

    slopes, log_weights = root[count:, :count], np.log(estimate.sources.weights_at(slice(None)))
    logs, centres = [], []
    for place in _places(estimate, given, np.array([[fixed[axis] for axis in given]])):
        gaps = metric.of_axes(given).image(sample.cloud.points[:, given], place.tolist()).points
        logs.append(log_weights - np.einsum("ij,ij->i", gaps, gaps) / 2)
        centres.append(sample.cloud.points[:, free] - np.einsum("ij,kj->ik", gaps, slopes))
    weights = np.exp(np.array(logs) - np.max(logs))
    weights[weights < 1e-300] = 0
    totals = weights.sum(axis=0)
    if not slopes.any():  # A row's images then have one centre.
        weights, centres = totals[None], centres[:1]

    is_plain = len(centres) == 1 and not sample.stated_size
    size = None if is_plain else _size(sample, totals)
    found = read_sample(np.concatenate(centres), weights.ravel(), size, False, own=False)
    rows = replace(found.rows, schema=sample.rows.schema.of_axes(free, len(free) == 1))
    found = replace(found, rows=rows, domain=sample.domain and sample.domain.of_axes(free))
    return Estimate(found, _remaining(ordered, count), estimate.settings)


def _size(sample: Sample, weights: Floats) -> float:
    """Effective, for new weights of rows that each already stood for a share of the size."""
    if sample.weights_are_counts and sample.weights is not None:
        return float(weights.sum() ** 2 / (weights**2 / sample.weights[:, 0] * sample.unit).sum())
    return float(weights.sum() ** 2 / (weights**2).sum()) * sample.n_effective / sample.own_size


def _places(estimate: Estimate, axes: list[int], values: Floats) -> list[Floats]:
    """The (1, k) values, and their images under the bounds and periods of their axes."""
    sample, metric = estimate.sample, estimate.metric.of_axes(axes)
    if not np.isfinite(values).all():
        raise ValueError("the condition must be finite.")
    domain = sample.domain and sample.domain.of_axes(axes)
    if (cloud := inside(Cloud.of(values), domain)[0]) is None:
        raise ValueError("the condition is outside the bounds, where the density is zero.")
    metric.require_measurable(cloud, "the condition")
    if not domain:
        return [values[0]]
    near = Cloud.of(sample.cloud.points[:, axes])
    sources = Sources(near, sample.weights, [sample.total], metric, GAUSSIAN)
    request = Request(cloud, estimate.rtol / 1000, [0.0], log=True)
    reaches = reaches_for(sources, domain.intervals, request, Direct(sources).sum(request)[0])
    count_images(cloud, domain.intervals, near, reaches, _MOST_IMAGES)
    images = images_of(cloud.points, domain.intervals, near, reaches)
    return [cloud.points[0], *(some.points[0] for some in images)]


def _remaining(ordered: Metric, count: int) -> Metric:
    """Of the axes after the first few, given those."""
    if ordered.is_diagonal:
        return Metric(ordered.scales[count:])
    root = ordered.root()[count:, count:]
    return Metric.of_matrix(np.einsum("ik,jk", root, root))


def _require_closed(estimate: Estimate, name: str) -> None:
    if estimate.kernel is not GAUSSIAN or estimate.linear:
        cause = 'boundary="linear"' if estimate.linear else f"the {estimate.kernel.name} kernel"
        raise NotImplementedError(
            f"With {cause}, a {name} is not itself a kernel estimate, so it is not available. Use "
            "the Gaussian kernel and reflection, or make a new KDE of the columns that you want."
        )
