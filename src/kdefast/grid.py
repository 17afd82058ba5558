"""An estimate on a regular grid."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kdefast import _core
from kdefast.arrays import Cloud, Floats, is_in_box, probe_rows
from kdefast.axes import choose_axes
from kdefast.domain import folded
from kdefast.door.sample import Sample
from kdefast.door.times import read_seconds
from kdefast.door.window import read_limits, read_size
from kdefast.model import Model
from kdefast.tasks import tracked

_SLAB_VALUES = 1 << 23  # Coordinates of nodes that are laid out at a time.


@dataclass(frozen=True, eq=False, slots=True)
class Grid:
    """A density at the nodes of a regular grid.

    Attributes
    ----------
    axes : tuple of ndarray
        The evenly spaced coordinates along each of the d axes. Dates and durations are
        ``datetime64`` (in UTC if the data has a time zone) and ``timedelta64``.
    values : ndarray
        ``values[i, j]`` is the density at ``(axes[0][i], axes[1][j])``. For Matplotlib's
        ``contour`` or ``pcolormesh``, pass ``*grid.axes, grid.values.T``.
    mass : float
        The share of the data's weight that lies within the grid's limits.

    Examples
    --------
    >>> import kdefast
    >>> grid = kdefast.density([0.0, 1.0, 2.0, 9.0], 1.0, size=5, limits=(-1, 3))
    >>> grid.axes[0], grid.mass
    (array([-1.,  0.,  1.,  2.,  3.]), 0.75)
    """

    axes: tuple[NDArray[Any], ...]
    values: Floats
    mass: float

    def __repr__(self) -> str:
        limits = [(_shown(axis[0]), _shown(axis[-1])) for axis in self.axes]
        return f"Grid(size={self.values.shape}, limits={limits}, mass={self.mass:.6g})"


def _shown(node: Any) -> float | str:
    if isinstance(node, np.datetime64):
        return str(np.datetime_as_string(node, "auto"))
    if isinstance(node, np.timedelta64):
        return f"{read_seconds(node, 'axes'):.13g} s"
    return float(f"{node:.13g}")


def make_grid(model: Model, size: Any, limits: Any) -> Grid:
    axes, local = axes_of(model, size, limits)
    return Grid(tuple(axes), values_on(model, local), share_inside(model.sample, local))


def axes_of(model: Model, size: Any, limits: Any) -> tuple[list[NDArray[Any]], list[Floats]]:
    """In the user's terms, and in the sample's coordinates."""
    rows, schema = model.sample.rows, model.sample.rows.schema
    axes = choose_axes(model, read_size(size, schema.dims, rows.count), read_limits(limits, schema))
    if schema.origin or schema.times:
        return axes, [schema.measure_axis(nodes, axis) for axis, nodes in enumerate(axes)]
    return axes, axes


def values_on(model: Model, axes: list[Floats]) -> Floats:
    shape = tuple(map(len, axes))
    if math.prod(shape) * len(shape) <= _SLAB_VALUES:
        return _slab(model, axes, None).reshape(shape)
    return _by_slabs(model, axes, shape)


def _box(axes: list[Floats]) -> tuple[list[float], list[float]]:
    low, high = [], []
    for axis in axes:
        low.append(axis.item(0))
        high.append(axis.item(-1))
    return low, high


def _by_slabs(model: Model, axes: list[Floats], shape: tuple[int, ...]) -> Floats:
    """The fullest slab comes first, as its peak loosens the tolerance for the others."""
    points = model.sample.cloud.points
    probe = points[probe_rows(len(points), 256)]

    def part_at(cut: tuple[slice, ...]) -> list[Floats]:
        return [axis[rows] for axis, rows in zip(axes, cut, strict=True)]

    def fullness(cut: tuple[slice, ...]) -> int:
        return int(is_in_box(probe, None, *_box(part_at(cut))).sum())

    values, peak = np.empty(shape), 0.0
    cuts = sorted(_slabs(shape, _SLAB_VALUES // len(axes)), key=fullness, reverse=True)
    for cut in tracked(cuts, "grid"):
        found = _slab(model, part_at(cut), peak)
        values[cut] = found.reshape(values[cut].shape)
        peak = max(peak, found.max() / 2)
    return values


def _slabs(shape: tuple[int, ...], nodes: int) -> Iterator[tuple[slice, ...]]:
    """Boxes of at most so many nodes that tile the grid."""
    inner = math.prod(shape[1:])
    rows = max(1, nodes // inner)
    for start in range(0, shape[0], rows):
        rest = _slabs(shape[1:], nodes) if inner > nodes else [(slice(None),) * len(shape[1:])]
        yield from ((slice(start, start + rows), *others) for others in rest)


def _slab(model: Model, axes: list[Floats], known_peak: float | None) -> Floats:
    if len(axes) == 1:
        points = axes[0][:, None]
    else:
        points = np.stack(np.meshgrid(*axes, indexing="ij", copy=False)).reshape(len(axes), -1).T
    return model.on_grid(Cloud(points, *_box(axes)), axes, known_peak)


def share_inside(sample: Sample, axes: list[Floats]) -> float:
    cloud, (low, high) = sample.cloud, _box(axes)
    if sample.domain:
        turns = (
            c._replace(low=low[c.axis], high=low[c.axis] + c.period) for c in sample.domain.circles
        )
        cloud = folded(cloud, (*sample.domain.walls, *turns))
    if cloud.is_within(low, high):
        return 1.0
    inside = _core.weight_inside(cloud.points, sample.weights, None, low, high)
    return min(1.0, inside / sample.total)
