"""Marginals and conditionals. Those of a Gaussian estimate are Gaussian estimates."""

import math
from dataclasses import replace

import numpy as np

from kdefast.arrays import Cloud, Floats
from kdefast.bounded.images import images_of
from kdefast.domain import box_of, folded
from kdefast.door.sample import Sample, read_sample
from kdefast.estimate import Estimate
from kdefast.kernels import GAUSSIAN
from kdefast.sums.metric import Metric


def marginal(estimate: Estimate, axes: list[int], flat: bool) -> Estimate:
    _require_closed(estimate, "marginal", axes)
    sample = estimate.sample.of_axes(axes, flat)
    return Estimate(sample, estimate.metric.of_axes(axes), estimate.settings, estimate.factors)


def conditional(estimate: Estimate, fixed: dict[int, float]) -> Estimate:
    """Each kernel is weighted by its density at the values, and moved by its regression on them."""
    sample, metric, given = estimate.sample, estimate.metric, sorted(fixed)
    free = [axis for axis in range(len(metric.scales)) if axis not in fixed]
    _require_closed(estimate, "conditional", free)
    ordered = metric.of_axes(given + free)
    root, count = ordered.root(), len(given)

    logs, centres = [], []
    for place in _places(estimate, given, np.array([[fixed[axis] for axis in given]])):
        gaps = metric.of_axes(given).image(sample.cloud.points[:, given], place.tolist()).points
        logs.append(
            np.log(estimate.sources.weights_at(slice(None))) - np.einsum("ij,ij->i", gaps, gaps) / 2
        )
        centres.append(
            sample.cloud.points[:, free] - np.einsum("ij,kj->ik", gaps, root[count:, :count])
        )
    weights = np.exp(np.concatenate(logs) - max(part.max() for part in logs))
    rows = np.flatnonzero(weights > 1e-300)

    found = read_sample(np.concatenate(centres)[rows], weights[rows], None, False, own=False)
    found.rows.schema = sample.rows.schema.of_axes(free, len(free) == 1)
    found.domain = sample.domain and sample.domain.of_axes(free)
    if sample.stated_size:
        found = replace(found, stated_size=_size(sample, weights, len(logs)))
    return Estimate(found, _remaining(ordered, count), estimate.settings)


def _size(sample: Sample, weights: Floats, copies: int) -> float:
    """Effective, given that each row already stood for its share of the stated size."""
    given = np.tile(1.0 if sample.weights is None else sample.weights[:, 0], copies)
    if sample.weights_are_counts:
        return float(weights.sum() ** 2 / (weights**2 / given * sample.unit).sum())
    return float(weights.sum() ** 2 / (weights**2).sum()) * sample.n_effective / sample.own_size


def _places(estimate: Estimate, axes: list[int], values: Floats) -> list[Floats]:
    """The (1, k) values, and their images under the bounds and periods of their axes."""
    sample, metric = estimate.sample, estimate.metric.of_axes(axes)
    cloud, domain = Cloud.of(values), sample.domain and sample.domain.of_axes(axes)
    metric.require_measurable(cloud, "the condition")
    if not domain:
        return [values[0]]
    cloud = folded(cloud, domain.circles)
    if not cloud.is_within(*box_of(domain.walls, len(axes))):
        raise ValueError("the condition is outside the bounds, where the density is zero.")
    near = Cloud.of(sample.cloud.points[:, axes])
    gaps = metric.image(near.points, cloud.low).points
    radius = math.hypot(math.sqrt(np.einsum("ij,ij->i", gaps, gaps).min()), GAUSSIAN.reach(1e-20))
    reaches = [
        min(radius * metric.scales[i.axis], 40 * metric.scales[i.axis] + 2 * i.length)
        for i in domain.intervals
    ]
    images = images_of(cloud.points, domain.intervals, near, reaches)
    return [cloud.points[0], *(some.points[0] for some in images)]


def _remaining(ordered: Metric, count: int) -> Metric:
    """Of the axes after the first few, given those."""
    if ordered.is_diagonal:
        return Metric(ordered.scales[count:])
    root = ordered.root()[count:, count:]
    return Metric.of_matrix(np.einsum("ik,jk", root, root))


def _require_closed(estimate: Estimate, name: str, axes: list[int]) -> None:
    if name == "marginal" and len(axes) == len(estimate.metric.scales):
        return
    if estimate.kernel is not GAUSSIAN or estimate.linear:
        cause = 'boundary="linear"' if estimate.linear else f"the {estimate.kernel.name} kernel"
        raise NotImplementedError(
            f"With {cause}, a {name} is not itself a kernel estimate, so it is not available. Use "
            "the Gaussian kernel and reflection, or make a new KDE of the columns that you want."
        )
