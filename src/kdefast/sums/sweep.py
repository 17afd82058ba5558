"""Heat maps: (1 - r^2)^k on a 2-D grid, by a sweep along its rows. See csrc/sweep.hpp."""

from functools import partial

from kdefast import _core
from kdefast.arrays import Floats
from kdefast.sums import costs
from kdefast.sums.choice import Cheapest
from kdefast.sums.mesh import Mesh
from kdefast.sums.problem import Offer, Request, Sources

POWERS = {"epanechnikov": 1, "biweight": 2, "triweight": 3}
# A chunk's 256 sources are each added and taken off, with room to spare.
_ROUNDINGS = 1024 * 2.0**-53


class Sweep:
    """For 2-D sources under one of those kernels, with a diagonal H."""

    def __init__(self, sources: Sources, fallback: Cheapest) -> None:
        self._sources, self._fallback = sources, fallback

    def offer(self, request: Request, to_beat: float, credit: float) -> Offer | None:
        mesh = request.mesh
        if mesh is None or min(mesh.radii) < 1 or max(mesh.radii) > 1e6:
            return None
        seconds = costs.sweep(self._sources.count, mesh.radii, mesh.shape)
        return Offer("sweep", seconds, 0.0, partial(self._sum, mesh))

    def _sum(self, mesh: Mesh, request: Request) -> Floats:
        """The sweep's values if its rounding is within the tolerance, and otherwise the tree's."""
        sources, power = self._sources, POWERS[self._sources.kernel.name]
        frame = _core.Frame(request.targets.low, [1 / step for step in mesh.steps])
        points, weights, radii = sources.cloud.points, sources.weights, mesh.radii
        sums, weight, width = _core.sweep(points, weights, frame, mesh.shape, radii, power)
        # Terms in t and e are at most this large, and the nodes are even only to their rounding.
        terms = (1 + (1 + (width + 2) / radii[1]) ** 2) ** power
        error = weight * (_ROUNDINGS * terms + 2 * mesh.displacement())
        return sums.reshape(1, -1) if request.allows(error, sums) else self._fallback.sum(request)
