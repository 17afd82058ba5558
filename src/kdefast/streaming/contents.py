"""Everything that a sketch knows of its data."""

import math
from typing import Any, NamedTuple

import numpy as np

from kdefast.arrays import Cloud, Floats
from kdefast.bandwidth.given import read_bandwidth
from kdefast.bandwidth.summary import Sizes
from kdefast.door.chunks import Lengths
from kdefast.door.rows import Rows
from kdefast.door.sample import Sample
from kdefast.door.schema import Schema
from kdefast.pairs.lags import Part
from kdefast.streaming.tiles import ORDER, Tiles, steps_under
from kdefast.sums.metric import Metric
from kdefast.sums.spline import Spline, cells_against_ringing

BLUR = 0.7  # Of a bandwidth, the part that an estimate applies on the sketch's own lattice.
_WIDEST_WEIGHT = 1e100


class Contents(NamedTuple):
    schema: Schema  # A `Sketch` gives it no origins, so that like data shares one lattice.
    floors: Floats  # The least bandwidth on each axis.
    tiles: Tiles
    box: Floats  # The lowest and the highest values.
    rows: int = 0
    total: float = 0.0  # Of the weights.
    squares: float = 0.0

    @classmethod
    def empty(cls, schema: Schema, min_bandwidth: Lengths, rtol: float) -> "Contents":
        dims = schema.dims
        if dims > 3:
            raise ValueError(
                f"a sketch has at most 3 dimensions, but the chunk has {dims}. Each row must be "
                "one point. For more, use kdefast.dask."
            )
        metric = read_bandwidth(min_bandwidth.along(schema, "min_bandwidth"), schema)
        against_ringing = cells_against_ringing(ORDER, rtol / 100) / BLUR
        cells = max(Spline(ORDER, dims, rtol, False).cells, against_ringing)
        floors, box = np.array(metric.scales), np.array([[math.inf], [-math.inf]]).repeat(dims, 1)
        return cls(schema, floors, Tiles.empty(steps_under(floors / cells)), box)

    def plus_sample(self, sample: Sample) -> "Contents":
        weights, cloud, count = sample.rows.weights, sample.cloud, len(sample.cloud.points)
        Metric(self.floors.tolist()).require_measurable(cloud, "the chunk")
        if weights and weights.high[0] > _WIDEST_WEIGHT:
            raise ValueError("a sketch takes weights up to 1e100. Rescale them.")
        given = weights and weights.points
        squares = float(count if given is None else np.einsum("ij,ij", given, given))
        tiles = self.tiles.plus_points(Part(cloud.points, given))
        box = np.array([cloud.low, cloud.high])
        return self._grown(tiles, box, count, sample.total / sample.unit, squares)

    def plus(self, other: "Contents") -> "Contents":
        other = other._in_order_of(self.schema)
        if _layout(self.schema) != _layout(other.schema):
            raise ValueError("the two sketches are of data with different columns.")
        if (self.floors != other.floors).any() or (self.tiles.steps != other.tiles.steps).any():
            raise ValueError("the two sketches differ in min_bandwidth or rtol.")
        tiles = self.tiles.plus(other.tiles)
        return self._grown(tiles, other.box, other.rows, other.total, other.squares)

    def settled(self) -> "Contents":
        """As estimates and selectors need them."""
        return self._replace(tiles=self.tiles.settle())

    def sizes(self, n_effective: Any) -> Sizes:
        # Single chunks may be lighter, as their squares are then negligible.
        if self.total < 1 / _WIDEST_WEIGHT:
            raise ValueError("a sketch's weights must add up to 1e-100 or more. Rescale them.")
        return Sizes.read(self.total * (self.total / self.squares), self.total, n_effective)

    def sample_of(self, part: Part, size: float | None = None) -> Sample:
        weights = part.masses()[:, None]
        rows = Rows(Cloud.of(part.points), Cloud.of(weights), self.schema, self.rows)
        return Sample(rows, weights, 1.0, float(weights.sum()), size)

    def _in_order_of(self, schema: Schema) -> "Contents":
        ours, theirs = self.schema.names or (), schema.names or ()
        if ours == theirs or set(ours) != set(theirs) or not len(set(ours)) == len(theirs) > 1:
            return self
        order = [ours.index(name) for name in theirs]
        schema, tiles = self.schema.of_axes(order, False), self.tiles.with_axes(order)
        floors, box = self.floors[order], self.box[:, order]
        return self._replace(schema=schema, floors=floors, tiles=tiles, box=box)

    def _grown(
        self, tiles: Tiles, box: Floats, rows: int, total: float, squares: float
    ) -> "Contents":
        box = np.array([np.minimum(self.box[0], box[0]), np.maximum(self.box[1], box[1])])
        sums = self.rows + rows, self.total + total, self.squares + squares
        return Contents(self.schema, self.floors, tiles, box, *sums)


def _layout(schema: Schema) -> tuple[object, ...]:
    kinds = schema.times and [clock and clock.kind for clock in schema.times]
    return schema.dims, None if schema.dims == 1 else schema.names, kinds
