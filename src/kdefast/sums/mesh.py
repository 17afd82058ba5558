"""Targets that are the nodes of an even grid."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from kdefast import _core
from kdefast.arrays import Floats
from kdefast.sums.metric import Metric


class Mesh:
    def __init__(self, axes: list[Floats], metric: Metric) -> None:
        self.axes, self._metric = axes, metric

    @cached_property
    def shape(self) -> list[int]:
        return list(map(len, self.axes))

    @cached_property
    def steps(self) -> list[float]:
        """Any step describes an axis of one node, so that has its bandwidth."""
        return [
            (axis.item(-1) - axis.item(0)) / (len(axis) - 1) if len(axis) > 1 else scale
            for axis, scale in zip(self.axes, self._metric.scales, strict=True)
        ]

    @cached_property
    def radii(self) -> list[float]:
        """The bandwidth along each axis, in steps. Infinite where a step is too small to invert."""
        pairs = zip(self._metric.scales, self.steps, strict=True)
        return [scale / step if step > 1e-300 else math.inf for scale, step in pairs]

    @cached_property
    def unevenness(self) -> list[float]:
        """How far rounding has moved the nodes of each axis, in steps."""
        found = []
        for nodes, step in zip(self.axes, self.steps, strict=True):
            moves = np.arange(len(nodes), dtype=np.float64)
            moves *= step
            moves -= nodes - nodes[0]
            (low,), (high,) = _core.extent(moves[:, None])
            found.append((max(-low, high) + 16 * math.ulp(step * len(nodes))) / step)
        return found

    def displacement(self) -> float:
        """The same in bandwidths, over all the axes."""
        return sum(
            moved / radius for moved, radius in zip(self.unevenness, self.radii, strict=True)
        )

    def nodes_across(self, radius: float) -> Iterator[float]:
        """Along each axis in turn, through the middle of a ball of so many bandwidths."""
        for chord, step, length in zip(self._metric.chords(), self.steps, self.shape, strict=True):
            yield radius * chord / step if radius * chord < step * length else length

    def density(self) -> float:
        """Nodes in a cube of one bandwidth."""
        return math.prod(self.nodes_across(0.5))
