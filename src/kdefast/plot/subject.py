"""The estimate to draw: its estimator, its parts, and its values up to its edges."""

import inspect
import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kdefast.arrays import Floats
from kdefast.bandwidth.resolve import resolve_bandwidth
from kdefast.estimate import Estimate
from kdefast.estimators.base import Limits, Size
from kdefast.estimators.distribution import Distribution
from kdefast.kde import KDE
from kdefast.transformed import TransformedKDE
from kdefast.variants.carried import Carried
from kdefast.variants.mapping import AxisMaps

Subject: TypeAlias = Distribution | ArrayLike

_KDE_KEYWORDS = tuple(inspect.signature(KDE).parameters)[1:]


def split_keywords(data: Subject, keywords: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Those for `KDE`, and those for Matplotlib."""
    options = {name: value for name, value in keywords.items() if name in _KDE_KEYWORDS}
    if options and isinstance(data, Distribution):
        raise TypeError(
            f"{next(iter(options))}= is for raw data, but this is already an estimate. Pass it to "
            f"{type(data).__name__} instead."
        )
    return options, {name: value for name, value in keywords.items() if name not in options}


def estimator_of(data: Subject, options: dict[str, Any], name: str, dims: int) -> Distribution:
    kde = data if isinstance(data, Distribution) else KDE(data, **options)
    if (found := kde._schema.dims) != dims:
        by_dims = {1: "Use curve.", 2: "Use contours or scatter, or pick a column."}
        advice = by_dims.get(found, "Use corner, or pick columns.")
        raise ValueError(f"{name} draws {dims}-D data, but this is {found}-D. {advice}")
    return kde


def part_of(kde: Distribution, axes: list[int], selector: str | None = None) -> Distribution:
    """The estimate of some columns, with their block of H or with a selector's own choice.

    With the Gaussian kernel and reflection, the first is the marginal.
    """
    model = kde._model
    sample = model.sample.of_axes(axes, len(axes) == 1)
    if isinstance(model, Estimate):
        metric = model.metric.of_axes(axes)
        if selector:
            metric = resolve_bandwidth(selector, sample, model.kernel)
        return KDE._of(Estimate(sample, metric, model.settings, model.factors))
    if not isinstance(model, Carried):
        raise ValueError(
            "a balloon estimate does not integrate to 1, so it has no marginals to draw. "
            'Use kind="sample_point".'
        )
    maps = AxisMaps(sample, [model.maps.transforms[axis] for axis in axes])
    inner = Estimate(maps.image(), model.inner.metric.of_axes(axes), model.inner.settings)
    return TransformedKDE._of(Carried(maps, inner))


def turn_of(kde: Distribution, axis: int) -> NDArray[Any] | None:
    """The two ends of a periodic axis, in the data's terms."""
    domain = kde._model.sample.domain
    if domain and (circle := domain.on_axis(axis)) and circle.period:
        return kde._schema.restore_axis(np.array([circle.low, circle.high]), axis)
    return None


def _walls_of(kde: Distribution, axis: int) -> tuple[float, float]:
    """Beyond which the density is zero, measured as the sample is."""
    model = kde._model
    if isinstance(model, Carried):
        transform, origin = model.maps.transforms[axis], model.maps.origin[axis]
        return transform.low - origin, transform.high - origin
    wall = model.sample.domain and model.sample.domain.on_axis(axis)
    return (wall.low, wall.high) if wall and not wall.period else (-math.inf, math.inf)


def edged_grid(
    kde: Distribution, size: Size, limits: Limits
) -> tuple[list[NDArray[Any]], Floats, list[tuple[int, int]]]:
    """The nodes and values within the bounds, and whether each end of each axis is on one."""
    schema, grid = kde._schema, kde.grid(size, limits)
    inside, edges, is_past = [], [], False
    for axis, nodes in enumerate(grid.axes):
        ends = schema.measure_axis(nodes[[0, -1]], axis)
        low, high = _walls_of(kde, axis)
        slack = (ends[1] - ends[0]) / len(nodes) / 2
        if ends[1] <= low or high <= ends[0]:
            raise ValueError("the limits are outside the bounds, where the density is zero.")
        is_past |= ends[0] < low - slack or high + slack < ends[1]
        inside.append(tuple(schema.restore_axis(ends.clip(low, high), axis)))
        edges.append((int(ends[0] <= low + slack), int(high - slack <= ends[1])))
    if is_past:  # A bound between two nodes would be drawn as a slope.
        grid = kde.grid(size, inside)
    return list(grid.axes), grid.values, edges
