"""A transform for each axis of a sample."""

import math
from dataclasses import replace
from functools import reduce

import numpy as np

from kdefast.arrays import Cloud, Flags, Floats
from kdefast.domain import Domain, Interval
from kdefast.door.faults import refuse_rows
from kdefast.door.sample import Sample
from kdefast.door.stamps import DURATION
from kdefast.summaries import weighted_median
from kdefast.variants.transforms import RANGES, TRANSFORMS, Transform, fit_champernowne


class AxisMaps:
    def __init__(self, sample: Sample, transforms: list[Transform]) -> None:
        self.sample, self.transforms = sample, transforms
        self.origin = _origin(sample, [transform.name for transform in transforms])

    def image(self) -> Sample:
        """The transformed sample, bounded where it has to be."""
        schema, axes = self.sample.rows.schema, enumerate(self.transforms)
        ends = tuple(Interval(axis, 0.0, 1.0) for axis, t in axes if t.name == "champernowne")
        moved = self.sample.moved(Cloud.of(self.forward(self.sample.cloud.points)))
        moved.rows.schema = schema._replace(origin=None, times=None)
        return replace(moved, domain=Domain(ends) if ends else None)

    def forward(self, points: Floats) -> Floats:
        """What is out of range goes to the image of the nearest end."""
        with np.errstate(divide="ignore", over="ignore"):
            return np.array(
                [t.forward(v.clip(*RANGES[t.name][:2])) for t, v in self._columns(points)]
            ).T

    def inverse(self, images: Floats) -> Floats:
        with np.errstate(divide="ignore", over="ignore"):
            columns = zip(self.transforms, images.T, self.origin, strict=True)
            return np.array([t.inverse(values) - origin for t, values, origin in columns]).T

    def log_slopes(self, points: Floats) -> Floats:
        with np.errstate(divide="ignore", over="ignore"):
            return reduce(np.add, [t.log_slope(values) for t, values in self._columns(points)])

    def serves(self, points: Floats) -> Flags:
        return reduce(np.logical_and, [_is_in_range(v, t.name) for t, v in self._columns(points)])

    def _columns(self, points: Floats) -> list[tuple[Transform, Floats]]:
        return list(zip(self.transforms, (points + self.origin).T, strict=True))


def fitted(sample: Sample, names: list[str]) -> AxisMaps:
    rows, transforms = sample.rows, []
    for axis, name in enumerate(names):
        values = sample.cloud.points[:, axis] + _origin(sample, names)[axis]
        low, high, is_closed = RANGES[name]
        where = "" if rows.schema.flat else f" on axis {rows.schema.label(axis)}"
        need = f"{'at least' if is_closed else 'above'} {low:g}" + f" and below {high:g}" * (
            high < math.inf
        )
        advice = (
            f'The "{name}" transform needs values {need}. For data on a bound, use KDE with bounds.'
        )
        refuse_rows(
            rows.among_all(~_is_in_range(values, name)),
            "data",
            f"a value out of range{where}",
            advice,
        )
        if name != "champernowne":
            transforms.append(TRANSFORMS[name])
            continue
        if not values.any():
            raise ValueError(f'the "champernowne" transform needs a value above 0{where}.')
        weights = np.ones(len(values)) if sample.weights is None else sample.weights[:, 0]
        median = weighted_median(
            values[values > 0], None if sample.weights is None else weights[values > 0]
        )
        transforms.append(fit_champernowne(values, weights, median))
    return AxisMaps(sample, transforms)


def _origin(sample: Sample, names: list[str]) -> list[float]:
    """What to add to the sample's coordinates, as a transform needs the values themselves."""
    schema = sample.rows.schema
    for axis, name in enumerate(names):
        clock = schema.clock(axis)
        if name != "identity" and clock and (clock.origin or clock.kind != DURATION):
            raise TypeError(
                f'the "{name}" transform needs a zero to measure from, which the times on axis '
                f"{schema.label(axis)} lack. Subtract a start from them."
            )
    origin = schema.origin or [0.0] * len(names)
    return [0.0 if name == "identity" else origin[axis] for axis, name in enumerate(names)]


def _is_in_range(values: Floats, name: str) -> Flags:
    low, high, is_closed = RANGES[name]
    return (values >= low if is_closed else values > low) & (values < high)
