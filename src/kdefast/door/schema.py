"""How the data was laid out, and the way back from the library's coordinates to its terms."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kdefast.arrays import Floats
from kdefast.door.clock import Clock
from kdefast.door.stamps import SECOND, TICKS, read_stamps
from kdefast.door.times import Clocks


class Schema(NamedTuple):
    """How the data was laid out, which decides how points are read."""

    dims: int
    flat: bool  # The data was (n,), so points have no axis of coordinates.
    names: tuple[Hashable, ...] | None
    origin: list[float] | None  # Subtracted from every point, when float64 would round the data.
    omit_missing: bool
    times: Clocks | None = None  # If any axis has dates or durations. Its `origin` entry is 0.

    def label(self, axis: int) -> str:
        return repr(self.names[axis]) if self.names else str(axis)

    def clock(self, axis: int) -> Clock | None:
        return self.times[axis] if self.times else None

    def of_axes(self, axes: list[int], flat: bool) -> "Schema":
        """For data that has only those axes, in that order."""
        names = self.names and tuple(self.names[axis] for axis in axes)
        origin = self.origin and [self.origin[axis] for axis in axes]
        clocks = tuple(map(self.clock, axes))
        times = clocks if any(clocks) else None
        return Schema(len(axes), flat, names, origin, self.omit_missing, times)

    def zero(self) -> Floats:
        """The origin of the coordinates, from zero, or for dates in seconds from 1970."""
        clocks = map(self.clock, range(self.dims))
        starts = [clock.origin / SECOND if clock else 0.0 for clock in clocks]
        return np.add(self.origin or 0.0, starts)

    def restore_axis(self, values: Floats, axis: int) -> NDArray[Any]:
        """Coordinates along one axis, in the data's own terms."""
        if clock := self.clock(axis):
            return clock.restore(values)
        return values + self.origin[axis] if self.origin else values

    def measure_axis(self, values: NDArray[Any], axis: int) -> Floats:
        """The inverse of `restore_axis`."""
        if clock := self.clock(axis):
            return clock.seconds(read_stamps(values, "times"))
        return values - self.origin[axis] if self.origin else values

    def restore(self, points: Floats) -> NDArray[Any]:
        """Likewise for (..., d) points, which lose that last axis if the data had none.

        Axes of different sorts make an array of objects.
        """
        if self.flat:
            return self.restore_axis(points[..., 0], 0)
        if not self.times:
            return points + self.origin if self.origin else points
        rows = points.reshape(-1, self.dims)
        columns = [self.restore_axis(rows[:, axis], axis) for axis in range(self.dims)]
        dtypes = {column.dtype for column in columns}
        if len({dtype.kind for dtype in dtypes}) == 1:  # NumPy would take the finest, and overflow.
            coarsest = max(dtypes, key=lambda dtype: TICKS[np.datetime_data(dtype)[0]])
            columns = [column.astype(coarsest) for column in columns]
        else:  # `astype` would make integers of nanoseconds.
            columns = [np.fromiter(column, object, len(column)) for column in columns]
        return np.stack(columns, axis=-1).reshape(points.shape)

    def to_state(self) -> dict[str, Any]:
        """Plain values, which name no class of the library."""
        times = self.times and [list(clock or ()) for clock in self.times]
        return self._asdict() | {"times": times}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> "Schema":
        """Other keys are ignored, and "times" may be absent."""
        times = tuple(Clock(*entry) if entry else None for entry in state.get("times") or ())
        layout = state["dims"], state["flat"], state["names"], state["origin"]
        return cls(*layout, state["omit_missing"], times or None)
