"""Mean shift. csrc/climb.hpp has the way that it is sped up."""

import itertools
import warnings

import numpy as np

from kdefast import _core
from kdefast.arrays import Cloud, Floats, take_rows
from kdefast.domain import folded, reached
from kdefast.estimate import Estimate
from kdefast.tasks import tracked

_LONGEST_STRIDE = 0.3  # In bandwidths.
_PATIENCE = 2000  # After so many strides they are half as long, in case a climb goes in circles.
_MOST_STRIDES = 20_000
_POINTS_AT_ONCE = 1 << 17


def climbed(estimate: Estimate, starts: Floats, shortest: float) -> Floats:
    """Where each climb has got to when its stride is down to so many bandwidths."""
    ends, damping = np.empty(starts.shape, order="F"), _damping(estimate)
    for first in tracked(range(0, len(ends), _POINTS_AT_ONCE), "climbing"):
        rows = slice(first, first + _POINTS_AT_ONCE)
        ends[rows] = _climb(estimate, starts[rows], shortest, damping)
    return ends


def _climb(estimate: Estimate, points: Floats, shortest: float, damping: float) -> Floats:
    dims, domain = points.shape[1], estimate.sample.domain
    intervals, noise = domain.intervals if domain else (), max(estimate.rtol, 1e-12)
    ends, rows = np.empty(points.shape), np.arange(len(points))
    back = _core.Frame([0.0] * dims, estimate.metric.root().ravel().tolist())
    for count in range(_MOST_STRIDES):
        request = estimate.request(folded(Cloud.of(points), intervals), log=True)
        request.order, points = 2, request.targets.points
        longest = _LONGEST_STRIDE * damping**0.5 / (1 + count / _PATIENCE)
        strides = _core.strides(estimate.sums.sum(request)[1:].T, dims, damping, longest, noise)
        moved = Cloud.image_of(strides[:dims].T, back).points
        moved += points
        goes_on = (strides[dims] > shortest * damping**0.5) & (moved.T != points.T).any(axis=0)
        points = moved
        if not goes_on.all():
            done, left = np.flatnonzero(~goes_on), np.flatnonzero(goes_on)
            ends[rows[done]], rows, points = moved[done], rows[left], take_rows(moved, left)
        if rows.size == 0:
            break
    else:
        warnings.warn(
            f"mean shift has not settled at {rows.size} points, so some modes may be false. The "
            "density is very wide or very flat beside the bandwidth: use a wider one.",
            stacklevel=7,
        )
    ends[rows] = points
    return folded(Cloud.of(ends), intervals).points


def _damping(estimate: Estimate) -> float:
    """A mirrored kernel leans the other way, and a full step could overshoot it.

    Few points are near more than three bounds at once, and their strides shorten in time.
    """
    metric, domain = estimate.metric, estimate.sample.domain
    reaches = [estimate.kernel.reach(1e-6) * scale for scale in metric.scales]
    walls = reached(domain.walls if domain else (), estimate.sample.cloud, reaches)
    axes = [wall.axis for wall in walls if not metric.is_uncorrelated(wall.axis)]
    flips = itertools.chain(*(itertools.combinations(axes, count) for count in range(4)))
    return float(min(np.linalg.norm(metric.mirror(flip), 2) ** -2 for flip in flips))
