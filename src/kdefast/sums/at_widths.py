"""Sums at targets that each have their own bandwidth."""

import math
from dataclasses import replace

import numpy as np

from kdefast.arrays import Cloud, Floats, is_in_box
from kdefast.kernels import GAUSSIAN
from kdefast.sums import costs
from kdefast.sums.blur import Blur, can_blur
from kdefast.sums.choice import without_lattices
from kdefast.sums.problem import Request, Sources
from kdefast.sums.varied import width_classes
from kdefast.tasks import tracked

_SPREAD = 0.5  # Of the narrowest width, for the Gaussian that takes the sources to a lattice.


def log_sums_at_widths(sources: Sources, request: Request, factors: Floats, near: float) -> Floats:
    """Of ``weight * K(u / factor)``, where each target has the weight `near` within its width."""
    logs = np.empty(request.count)
    for rows in tracked(width_classes(factors, max(sources.dims, 3)), "summing"):
        part, widths = replace(request.subset(rows), log=True), factors[rows]
        seen, part, spread = _stand_ins(sources, part, widths, near) or (sources, part, 0.0)
        rest = widths * np.sqrt(1 - (spread / widths) ** 2)
        widest = float(rest.max())
        part.squeezes, part.rtol = (widest / rest) ** 2, request.rtol / 2
        sums = without_lattices(replace(seen, metric=seen.metric.times(widest)))
        logs[rows] = sums.sum(part)[0] + sources.dims * np.log(widths / rest)
    return logs


def _stand_ins(
    sources: Sources, request: Request, widths: Floats, near: float
) -> tuple[Sources, Request, float] | None:
    """If that repays: nodes for the sources, the request on them, and the width that they have."""
    dims, rtol, metric = sources.dims, request.rtol, sources.metric
    if not can_blur(sources, rtol):
        return None
    by_pairs = request.count * sources.count * costs.pair(sources, request)
    if by_pairs < costs.blurring(sources.count, dims):
        return None
    spread = _SPREAD * float(widths.min())
    reach = GAUSSIAN.reach(rtol / 50 * max(near / sources.totals[0], 1e-12))
    targets = metric.box(request.targets, request.targets.centre())
    around = targets.grown(reach * float(widths.max()))
    rows = np.flatnonzero(is_in_box(sources.cloud.points, metric.frame(around.origin), *around[1:]))
    spreading = metric.times(spread)
    members = replace(sources.subset(rows), metric=spreading, squeezes=np.ones(rows.size))
    box = members.metric.box(members.cloud, around.origin)
    blur = Blur(members, box, 0.0, math.sqrt(1 - _SPREAD**2), reach, rtol)
    if math.prod(blur.shape) > rows.size:
        return None
    cloud, weights = blur.nodes()
    nodes = Sources(cloud, weights, [float(weights.sum())], metric, GAUSSIAN)
    return nodes, request.moved(Cloud.of(request.targets.points - box.origin)), spread
