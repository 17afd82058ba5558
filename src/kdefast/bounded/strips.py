"""Quadrature over the strips along the bounds, outside which the bounds change nothing."""

import math
from collections.abc import Iterator

import numpy as np

from kdefast.arrays import Cloud, Floats
from kdefast.domain import Domain, Interval
from kdefast.kernels import GAUSSIAN
from kdefast.pieces import even_knots, knots_round, knots_within, quadrature
from kdefast.sums.problem import Sources

# Nodes in a panel. Each source's mass errs by about 1e-6 with the first, but those of many cancel.
_ORDER, _MANY, _CAREFUL_ORDERS = 8, 2000, (12, 14, 10)
_PANEL = 3.5  # In bandwidths of a Gaussian.
_MOST_NODES, _NODES_AT_ONCE = 3e8, 1 << 21

Rule = Floats  # A row of nodes along one axis, over a row of their weights.


def over_strips(
    sources: Sources, domain: Domain, rtol: float, box: Floats | None = None
) -> Iterator[tuple[Cloud, Floats]]:
    """Nodes on both sides of the bounds, and the weights that turn kernel sums there into masses.

    It serves the Gaussian kernel, and in one dimension any. Only what is in `box` counts.
    """
    dims, metric = sources.dims, sources.metric
    radius = sources.kernel.reach(max(rtol, 1e-13) / 4)
    windows = np.tile([-np.inf, np.inf], (dims, 1)) if box is None else box.T
    order = _ORDER if sources.count >= _MANY and rtol >= 1e-7 else _CAREFUL_ORDERS[dims - 1]
    rules = [_rules(sources, domain.on_axis(a), a, radius, windows[a], order) for a in range(dims)]
    log_unit = sources.kernel.log_peak(dims) - metric.log_volume + np.log(metric.scales).sum()
    for axis in range(dims):
        # Each place belongs to the strip of the first axis on which it is near a bound.
        parts = [far for _, far in rules[:axis]] + [rules[axis][0]]
        parts += [np.hstack(both) for both in rules[axis + 1 :]]
        for points, weights in _product(parts):
            yield Cloud.of(points), weights * math.exp(log_unit)


def _rules(
    sources: Sources,
    interval: Interval | None,
    axis: int,
    radius: float,
    window: Floats,
    order: int,
) -> tuple[Rule, Rule]:
    """Near the bounds that the kernels reach, and elsewhere. Weights are in bandwidths."""
    values, scale = sources.cloud.points[:, axis], sources.metric.scales[axis]
    reach, width = radius * scale, sources.metric.section_widths()[axis]
    first, last = sources.cloud.low[axis] - reach, sources.cloud.high[axis] + reach
    start, end, strips = first, last, []
    if interval and interval.period:
        values = np.concatenate([values + turn * interval.period for turn in (-1, 0, 1)])
        start, end = interval.low, interval.high
    elif interval:
        # A centre beyond a bound, as a conditional may have, folds that much farther in.
        middle = interval.low / 2 + interval.high / 2
        if first < interval.low + reach:
            start = min(interval.low + max(reach, interval.low - first), middle)
            strips.append((first, start))
        if last > interval.high - reach:
            end = max(interval.high - max(reach, last - interval.high), middle)
            strips.append((end, last))
        if math.isfinite(middle) and middle in (start, end):  # Then its images fill the axis.
            start = end = middle
            strips = [(min(first, interval.low), middle), (middle, max(last, interval.high))]

    def rule(knots: Floats) -> Rule:
        knots = knots_within(knots, *window)
        # Between far-apart points there is nothing to integrate.
        is_near = np.diff(knots) <= 1.01 * _PANEL * width
        are_short = len(knots) > 1e4 and sources.kernel is not GAUSSIAN
        nodes, weights = quadrature(knots, 3 if are_short else order)
        return np.array([nodes[is_near].ravel(), weights[is_near].ravel() / scale])

    near = [rule(_fine_knots(sources, interval, width, *strip)) for strip in strips if interval]
    far = np.empty((2, 0))
    if sources.dims > 1:  # Otherwise no strip runs along this axis.
        far = rule(knots_within(knots_round(values, reach, _PANEL * width), start, end))
    return np.hstack([np.empty((2, 0)), *near]), far


def _fine_knots(
    sources: Sources, interval: Interval, width: float, start: float, end: float
) -> Floats:
    """With one wherever the estimate has a kink."""
    kernel, walls = sources.kernel, np.array([interval.low, interval.high])
    widths = (end - start) / width
    if kernel is GAUSSIAN:  # The correction is sharp near a bound, and fades beyond.
        steps = np.append([0.0, 1.25], np.arange(3.0, widths + _PANEL, _PANEL))
        outwards = np.arange(0.0, widths + _PANEL, _PANEL)
        knots = [interval.low + width * steps, interval.high - width * steps]
        knots += [interval.low - width * outwards, interval.high + width * outwards]
    else:
        sides = [0.0] * kernel.has_cusp + [-width, width] * (not kernel.decays)
        kinks = np.add.outer(sources.cloud.points[:, 0], sides).ravel()
        kinks = kinks[(start <= kinks) & (kinks <= end)]
        knots = [even_knots(start, end, width / 8), kinks]
        knots += [walls, walls - width, walls + width]
    return knots_within(np.unique(np.concatenate([*knots, [start, end]])), start, end)


def _product(rules: list[Rule]) -> Iterator[tuple[Floats, Floats]]:
    sizes = [len(nodes) for nodes, _ in rules]
    if math.prod(sizes) > _MOST_NODES:
        raise ValueError(
            f"the data runs too many bandwidths along its bounds to integrate the estimate there, "
            f"which would take {math.prod(sizes):.1e} nodes. Use a wider bandwidth, or transform "
            "the axes that have heavy tails."
        )
    if not all(sizes):
        return
    longest = int(np.argmax(sizes))
    step = max(1, _NODES_AT_ONCE * sizes[longest] // math.prod(sizes))
    for start in range(0, sizes[longest], step):
        some = list(rules)
        some[longest] = rules[longest][:, start : start + step]
        points = np.stack(np.meshgrid(*(nodes for nodes, _ in some), indexing="ij", copy=False))
        weights = math.prod(np.ix_(*(weights for _, weights in some)))
        yield points.reshape(len(rules), -1).T, np.asarray(weights, np.float64).ravel()
