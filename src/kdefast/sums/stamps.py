"""Any kernel on a grid in up to 3-D, from each source's few nodes. See csrc/stamps.hpp.

Of the tolerance, a small share is for the kernel beyond its reach and a quarter for rounding.
"""

from functools import partial

import numpy as np

from kdefast import _core
from kdefast.arrays import Floats, probe_rows
from kdefast.sums import costs
from kdefast.sums.mesh import Mesh
from kdefast.sums.problem import Offer, Request, Sources

_CUT_SHARE = 1 / 64  # What is cut off is all lost, so over many nodes it adds up to a lost mass.
_FARTHEST = 40  # In bandwidths. A Gaussian's reach is never longer.
_WIDEST = 1e6  # A bandwidth, in steps. Places in steps must round by much less than the slack.
_PROBE_SIZE = 2048
_PILOTS = 16


class Stamps:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def offer(self, request: Request, to_beat: float, credit: float) -> Offer | None:
        sources, mesh = self._sources, request.mesh
        if mesh is None or to_beat < costs.STAMPS_CALL or not self._serves(mesh, request.rtol):
            return None
        reach = sources.kernel.reach(_CUT_SHARE * request.rtol)
        if sources.kernel.decays:
            if costs.stamps(sources, mesh, reach) + costs.PLANNING > to_beat:
                return None
            peak = max(self._least_peak(mesh, request), request.peak or 0.0)
            allowed = request.effective_atol(sources)[0] + _CUT_SHARE * request.rtol * peak
            reach = sources.kernel.reach(min(allowed / sources.totals[0], 0.1))
        seconds = costs.stamps(sources, mesh, reach)
        if seconds > to_beat or max(mesh.unevenness) > _core.STAMP_SLACK / 2:
            return None
        return Offer("stamps", seconds, 0.0, partial(self._sum, mesh, reach))

    def _serves(self, mesh: Mesh, rtol: float) -> bool:
        sources = self._sources
        # Tied points all round one way, and an error e in a distance r changes a term by r^2 e.
        rounding = sources.count * 2.0**-53 + _FARTHEST**2 * sources.metric.rounding
        is_plain = sources.dims <= _core.MOST_STAMP_DIMS and sources.squeezes is None
        return is_plain and rounding <= rtol / 4 and max(mesh.radii) <= _WIDEST

    def _least_peak(self, mesh: Mesh, request: Request) -> float:
        """The sums of a probe, at the nodes that are nearest to some of it."""
        sources, (_, low, high) = self._sources, request.targets
        rows = probe_rows(sources.count, _PROBE_SIZE)
        probe = sources.cloud.points[rows]
        places = ((probe.clip(low, high) - low) / mesh.steps).round().astype(np.intp)
        nodes = np.array([axis[at] for axis, at in zip(mesh.axes, places.T, strict=True)]).T
        gaps = sources.metric.image(nodes - probe, [0.0] * sources.dims).points
        nearest = np.einsum("pa,pa->p", gaps, gaps).argsort()[:_PILOTS]
        weights = None if sources.weights is None else sources.weights[rows]
        sums = sources.kernel.sums(sources.metric.core, probe, weights, nodes[nearest], rtol=1e-3)
        return 0.99 * float(sums.max())

    def _sum(self, mesh: Mesh, reach: float, request: Request) -> Floats:
        sources, extents = self._sources, [reach * radius for radius in mesh.radii]
        summation, points = request.summation(sources), sources.cloud.points
        return _core.stamp(
            summation, points, sources.weights, mesh.axes, mesh.steps, reach, extents
        )
