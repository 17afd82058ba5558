"""A transform for each axis of a sample."""

from dataclasses import replace
from functools import reduce

import numpy as np

from kdefast.arrays import Cloud, Flags, Floats
from kdefast.domain import Domain, Interval
from kdefast.door.faults import refuse_rows
from kdefast.door.sample import Sample
from kdefast.door.stamps import DURATION
from kdefast.variants.champernowne import Champernowne
from kdefast.variants.transforms import Log, Logit, Transform

TRANSFORMS = {kind.name: kind for kind in (Log, Logit, Champernowne, Transform)}


class AxisMaps:
    def __init__(self, sample: Sample, transforms: list[Transform]) -> None:
        self.sample, self.transforms = sample, transforms
        self.origin = _origin(sample, list(map(type, transforms)))

    @classmethod
    def fitted(cls, sample: Sample, kinds: list[type[Transform]]) -> "AxisMaps":
        rows, transforms = sample.rows, []
        weights = None if sample.weights is None else sample.weights[:, 0]
        for axis, (kind, origin) in enumerate(zip(kinds, _origin(sample, kinds), strict=True)):
            values = sample.cloud.points[:, axis] + origin
            where = "" if rows.schema.flat else f" on axis {rows.schema.label(axis)}"
            advice = (
                f'The "{kind.name}" transform needs values {kind.needs}. For data on a bound, use '
                "KDE with bounds."
            )
            strays = rows.among_all(~kind.serves(values))
            refuse_rows(strays, "data", f"a value out of range{where}", advice)
            transforms.append(kind.fitted(values, weights))
        return cls(sample, transforms)

    def image(self) -> Sample:
        """The transformed sample, bounded where it has to be."""
        schema, axes = self.sample.rows.schema, list(enumerate(self.transforms))
        ends = tuple(Interval(axis, 0.0, 1.0) for axis, each in axes if each.is_bounded)
        clocks = tuple(schema.clock(a) if type(each) is Transform else None for a, each in axes)
        moved = self.sample.moved(Cloud.of(self.forward(self.sample.cloud.points)))
        schema = schema._replace(origin=None, times=clocks if any(clocks) else None)
        rows = replace(moved.rows, schema=schema)
        return replace(moved, rows=rows, domain=Domain(ends) if ends else None)

    def forward(self, points: Floats) -> Floats:
        """What is out of range goes to the image of the nearest end."""
        with np.errstate(divide="ignore", over="ignore"):
            return np.array([t.forward(x.clip(t.low, t.high)) for t, x in self._columns(points)]).T

    def inverse(self, images: Floats) -> Floats:
        with np.errstate(divide="ignore", over="ignore"):
            columns = zip(self.transforms, images.T, self.origin, strict=True)
            return np.array([t.inverse(values) - origin for t, values, origin in columns]).T

    def log_slopes(self, points: Floats) -> Floats:
        with np.errstate(divide="ignore", over="ignore"):
            return reduce(np.add, [t.log_slope(values) for t, values in self._columns(points)])

    def serves(self, points: Floats) -> Flags:
        return reduce(np.logical_and, [t.serves(values) for t, values in self._columns(points)])

    def _columns(self, points: Floats) -> list[tuple[Transform, Floats]]:
        return list(zip(self.transforms, (points + self.origin).T, strict=True))


def _origin(sample: Sample, kinds: list[type[Transform]]) -> list[float]:
    """What to add to the sample's coordinates, as a transform needs the values themselves."""
    schema = sample.rows.schema
    for axis, kind in enumerate(kinds):
        clock = schema.clock(axis)
        if kind is not Transform and clock and (clock.origin or clock.kind != DURATION):
            raise TypeError(
                f'the "{kind.name}" transform needs a zero to measure from, which the times on '
                f"axis {schema.label(axis)} lack. Subtract a start from them."
            )
    origin = schema.origin or [0.0] * len(kinds)
    return [0.0 if kind is Transform else origin[axis] for axis, kind in enumerate(kinds)]
