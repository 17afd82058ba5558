"""Matplotlib's axes: their numbers, ticks and labels."""

from collections.abc import Sequence
from datetime import timedelta, timezone
from typing import Any

import numpy as np
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from numpy.typing import NDArray

from kdefast.arrays import Floats
from kdefast.door.schema import Schema
from kdefast.door.stamps import AWARE, DURATION
from kdefast.estimators.distribution import Distribution
from kdefast.plot.subject import turn_of

_UNITS = {"d": 86400.0, "h": 3600.0, "min": 60.0, "s": 1.0, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9}
_dates: Any = dates  # It has no types.


def axes_or_current(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt  # Those who make their own figures may not want its backend.

    return plt.gca()


def as_numbers(values: NDArray[Any]) -> Floats:
    """Dates are Matplotlib's days. It has nothing for durations, which are seconds."""
    if values.dtype.kind == "M":
        return np.asarray(_dates.date2num(values))
    return values / np.timedelta64(1, "s") if values.dtype.kind == "m" else values


def places(schema: Schema, points: Floats) -> list[Floats]:
    """Where rows of the sample are drawn, along each axis."""
    return [as_numbers(schema.restore_axis(values, axis)) for axis, values in enumerate(points.T)]


def name_of(schema: Schema, axis: int) -> str:
    return str(schema.names[axis]) if schema.names else ""


def density_label(schema: Schema) -> str:
    return "density per second" if schema.times else "density"


def dress(ax: Axes, kde: Distribution) -> None:
    """Give each of the estimate's axes its label and ticks, and one turn if it is periodic."""
    for axis in range(kde._schema.dims):
        side, label = (ax.xaxis, ax.yaxis)[axis], name_of(kde._schema, axis)
        clock = kde._schema.clock(axis)
        if clock and clock.kind == DURATION:
            side.set_major_locator(locator := _Durations())
            side.set_major_formatter(ticker.FuncFormatter(locator.label))
        elif clock:
            zone = timezone(timedelta(seconds=clock.utc_offset))
            _tick_dates(side, zone)
            label = f"{label} ({zone})".strip() if clock.kind == AWARE else label
        if not side.get_label_text():
            side.set_label_text(label)
        if (turn := turn_of(kde, axis)) is not None:
            (ax.set_xlim, ax.set_ylim)[axis](*as_numbers(turn))


def _tick_dates(side: Axis, zone: timezone) -> None:
    side.axis_date(zone)
    locator = _dates.AutoDateLocator(zone, minticks=3, maxticks=8)
    side.set_major_locator(locator)
    side.set_major_formatter(_dates.ConciseDateFormatter(locator, zone))


class _Durations(ticker.AutoLocator):
    """Ticks at round numbers of a unit that suits the range in view."""

    _unit = "s"

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        self._unit = next((u for u, size in _UNITS.items() if abs(vmax - vmin) >= 3 * size), "ns")
        size, is_sexagesimal = _UNITS[self._unit], self._unit in ("h", "min", "s")
        self.set_params(nbins=5, steps=[1, 2, 3, 6, 10] if is_sexagesimal else [1, 2, 5, 10])
        return [tick * size for tick in super().tick_values(vmin / size, vmax / size)]

    def label(self, seconds: float, position: int | None) -> str:
        return f"{seconds / _UNITS[self._unit]:.12g} {self._unit}"
