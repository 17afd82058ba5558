"""Points spread onto the occupied tiles of a lattice that has no end.

A tile is kept once it has enough points to repay its memory. Until then they stay as they are. So
which points are spread depends on the data alone, and not on how it came.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kdefast import _core
from kdefast.arrays import Flags, Floats, Indices, label_rows
from kdefast.pairs.lags import Part
from kdefast.tasks import tracked

ORDER = 8  # Of the spline. Node j of a tile is ORDER / 2 - 1 steps before its step j.
_SIDES = (256, 64, 24)  # Of a tile, in steps, for each number of dimensions.
_ENOUGH = (32, 256, 1024)  # Points, for a tile to be kept.
_FARTHEST = 2.0**40  # In tiles. Beyond this, a tile's start would not be exact.
_MOST_NODES = 1 << 29
_FEW = 1 << 16  # Points, which are not worth a pass over the pool.


def steps_under(longest: Floats) -> Floats:
    """With three bits each, so that their whole multiples are exact."""
    fractions, exponents = np.frexp(longest)
    return np.asarray(np.ldexp(np.floor(8 * fractions) / 8, exponents))


def _merged(part: Part) -> Part:
    labels, rows = label_rows(part.points.T)
    masses = np.asarray(np.bincount(labels, part.masses()), np.float64)
    return Part(part.points[rows], masses[:, None])


class Tiles(NamedTuple):
    """It is never changed, so a failed update leaves no trace."""

    steps: Floats
    keys: Floats  # (k, d) whole numbers.
    pool: Floats  # (k, side + ORDER, ...): what each tile's own points have put on its nodes.
    loose: tuple[Part, ...] = ()  # Always with weights.
    settled: int = 0  # How many were left loose when they were last looked at.

    @classmethod
    def empty(cls, steps: Floats) -> "Tiles":
        dims = len(steps)
        return cls(steps, np.empty((0, dims)), np.empty((0, *[_SIDES[dims - 1] + ORDER] * dims)))

    @property
    def side(self) -> int:
        return _SIDES[len(self.steps) - 1]

    def is_far(self, points: Floats) -> Flags:
        """Such points have no tile, however many they are. Equal ones are kept as one."""
        is_far = np.zeros(len(points), bool)
        for values, length in zip(points.T, (self.steps * self.side).tolist(), strict=True):
            is_far |= np.abs(values) >= _FARTHEST * length
        return is_far

    def with_axes(self, order: list[int]) -> "Tiles":
        pool = np.ascontiguousarray(self.pool.transpose(0, *np.add(order, 1)))
        loose = tuple(part._replace(points=part.points.take(order, 1)) for part in self.loose)
        return Tiles(self.steps[order], self.keys.take(order, 1), pool, loose, self.settled)

    def plus_points(self, part: Part) -> "Tiles":
        tiles, size = self, max(1 << 19, self.pool.size)
        # The first stretches are short, as the points that find new tiles take the slow way.
        first = [] if len(self.keys) else [0, _FEW, 4 * _FEW]
        starts = sorted({*first, *range(0, len(part.points), size), len(part.points)})
        for start, end in tracked(pairwise(starts), "sketch", len(starts) - 1):
            if start < len(part.points):
                weights = None if part.weights is None else part.weights[start:end]
                tiles = tiles._plus_stretch(Part(np.asarray(part.points[start:end]), weights))
        return tiles

    def _plus_stretch(self, part: Part) -> "Tiles":
        tiles = self
        if len(part.points) >= self.pool.size / 8:
            tiles, part = self._spread(part)
        tiles = tiles._with_loose(Part(part.points.copy(), part.masses()[:, None].copy()))
        waiting = sum(len(each.points) for each in tiles.loose) - tiles.settled
        return tiles.settle() if waiting >= max(_FEW, tiles.settled, tiles.pool.size / 8) else tiles

    def plus(self, other: "Tiles") -> "Tiles":
        keys = np.concatenate([self.keys, other.keys])
        labels, rows = label_rows(keys.T)
        pool = self._zeros(len(rows))
        pool[labels[: len(self.keys)]] = self.pool
        pool[labels[len(self.keys) :]] += other.pool
        return Tiles(self.steps, keys[rows], pool, self.loose + other.loose).settle()

    def settle(self) -> "Tiles":
        """With every point spread whose tile has enough, and the others in at most one part."""
        if not self.loose:
            return self
        tiles, rest = self._replace(loose=())._spread(Part.joined(self.loose))
        if (is_far := self.is_far(rest.points)).any():
            near, far = (rest.subset(np.flatnonzero(flags)) for flags in (~is_far, is_far))
            rest = near.plus(_merged(far))
        keys = self._keys_of(rest.points)
        labels, rows = label_rows(keys.T)
        is_full = np.bincount(labels) >= _ENOUGH[len(self.steps) - 1]
        fresh = keys[rows[is_full & ~self.is_far(rest.points[rows])]]
        if len(fresh):
            pool = self._zeros(len(tiles.keys) + len(fresh))
            pool[: len(tiles.keys)] = tiles.pool
            tiles, rest = Tiles(self.steps, np.concatenate([tiles.keys, fresh]), pool)._spread(rest)
        return tiles._with_loose(rest)._replace(settled=len(rest.points))

    def _keys_of(self, points: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.floor(points * (1 / (self.steps * self.side)))

    def _spread(self, part: Part) -> tuple["Tiles", Part]:
        """With the points whose tiles are kept, and the other points."""
        if not (len(self.keys) and len(part.points)):
            return self, part
        pitch, dims, steps = self.side + ORDER, len(self.steps), self.steps.tolist()
        places, absent = _core.place_in_pool(self.keys, steps, self.side, pitch, part.points)
        if absent == len(places):
            return self, part
        pool, shape = np.empty(self.pool.shape), [len(self.keys) * pitch, *[pitch] * (dims - 1)]
        high = [length - ORDER for length in shape]
        lattice = _core.Lattice(pool.ravel(), shape, ORDER, None, [0] * dims, [0] * dims, high)
        lattice.spread(places, part.weights)
        pool += self.pool
        rest: Indices = np.flatnonzero(places[:, 0] < 0) if absent else np.arange(0)
        return self._replace(pool=pool), part.subset(rest)

    def _with_loose(self, part: Part) -> "Tiles":
        """Parts of like sizes are joined, so that a stream of single rows leaves few."""
        loose = [*self.loose, part] if len(part.points) else list(self.loose)
        while len(loose) > 1 and len(loose[-2].points) <= 2 * len(loose[-1].points):
            loose[-2:] = [Part.joined(loose[-2:])]
        return self._replace(loose=tuple(loose))

    def _zeros(self, count: int) -> Floats:
        if count * math.prod(self.pool.shape[1:]) > _MOST_NODES:
            raise ValueError(
                f"the data fills more than {_MOST_NODES:,} nodes of the sketch, which is the "
                "limit. Use a larger min_bandwidth."
            )
        return np.zeros((count, *self.pool.shape[1:]))
