"""The array types that every layer shares."""

import operator
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kdefast import _core

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]
Complexes = NDArray[np.complex128]


class Cloud(NamedTuple):
    """Some points, as a non-empty (n, d) array, with their bounding box."""

    points: Floats
    low: list[float]
    high: list[float]

    @classmethod
    def of(cls, points: Floats) -> "Cloud":
        return cls(points, *_core.extent(points))

    @classmethod
    def copy_of(cls, points: Floats) -> "Cloud":
        """A read-only copy with contiguous axes, which the core reads fastest."""
        cloud = cls.image_of(points, None)
        cloud.points.flags.writeable = False
        return cloud

    @classmethod
    def image_of(cls, points: Floats, frame: _core.Frame | None) -> "Cloud":
        """The mapped points, with contiguous axes."""
        image = np.empty(points.shape, order="F")
        return cls(image, *_core.extent(points, frame, image.T))

    def subset(self, rows: Indices) -> "Cloud":
        return Cloud.of(take_rows(self.points, rows))

    def centre(self) -> list[float]:
        return [low / 2 + self.high[axis] / 2 for axis, low in enumerate(self.low)]

    def corners(self) -> "Cloud":
        """Of its box."""
        return self._replace(points=np.array([*product(*zip(self.low, self.high, strict=True))]))

    def is_within(self, low: list[float], high: list[float]) -> bool:
        return all(map(operator.le, low, self.low)) and all(map(operator.le, self.high, high))


def take_rows(points: Floats, rows: Indices) -> Floats:
    """``points[rows]``, several times sooner."""
    if points.flags.f_contiguous:
        return points.T.take(rows, axis=1).T
    return points.take(rows, axis=0) if points.flags.c_contiguous else points[rows]


def label_rows(columns: Floats) -> tuple[Indices, Indices]:
    """For (d, n) columns: each row's rank among the distinct ones, and a row that has each rank."""
    labels = np.zeros(columns.shape[1], np.intp)
    for index, values in enumerate(columns):
        ranks = np.unique(values, return_inverse=True)[1]
        labels = np.unique(labels * len(values) + ranks, return_inverse=True)[1] if index else ranks
    rows = np.empty(labels.max(initial=-1) + 1, np.intp)
    rows[labels] = np.arange(len(labels))
    return labels, rows


def is_in_box(
    points: Floats, frame: _core.Frame | None, low: list[float], high: list[float]
) -> Flags:
    """For each point, whether it maps into a closed box."""
    marks = np.zeros(len(points), np.uint8)
    if marks.size:
        _core.weight_inside(points, None, frame, low, high, marks)
    return marks.view(bool)


@lru_cache(maxsize=32)
def probe_rows(count: int, size: int) -> Indices:
    """At most `size` distinct rows that stand for all `count`, the same ones every time.

    One comes from each of `size` equal stretches, at a scattered place in it, so that neither
    sorted nor periodic data misleads.
    """
    mixed = np.arange(1, size + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9) >> np.uint64(33)
    size = min(size, count)
    starts = np.arange(size + 1) * count // size
    rows: Indices = starts[:-1] + mixed[:size].astype(np.intp) % np.diff(starts)
    rows.flags.writeable = False
    return rows


def rows_at_marks(running: Floats, marks: Indices, count: int) -> Indices:
    """The rows at some of `count` even marks along the weights' running total."""
    rows: Indices = running.searchsorted((marks + 0.5) / count * running[-1])
    return rows
