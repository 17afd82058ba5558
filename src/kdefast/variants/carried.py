"""An estimate of transformed data, carried back to the data's own scale."""

import math
import sys
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from kdefast.arrays import Cloud, Floats
from kdefast.distribution.law import EstimateLaw
from kdefast.estimate import Estimate
from kdefast.summaries import probe_of
from kdefast.variants.mapping import AxisMaps
from kdefast.variants.tail_moments import moments_through
from kdefast.variants.transforms import Transform

_FINEST = 1e-8  # The least bandwidth, over the size of the images.


class Carried:
    """A `Model` and its `Law`."""

    def __init__(self, maps: AxisMaps, inner: Estimate) -> None:
        _require_resolved(maps, inner)
        self.maps, self.inner, self._law = maps, inner, EstimateLaw(inner)
        self.sample, self.kernel = maps.sample, inner.kernel

    def at(self, targets: Cloud, log: bool) -> Floats:
        return self._carried(targets, lambda images: self.inner.at(images, True), log)

    def leaving_one_out(self, log: bool) -> Floats:
        return self._carried(self.sample.cloud, lambda _: self.inner.leaving_one_out(True), log)

    def on_grid(self, nodes: Cloud, axes: list[Floats], peak: float | None) -> Floats:
        return self.at(nodes, False)

    def widths(self) -> list[float]:
        """Those of the narrower kernels, though not of the very narrowest."""
        widths = self.inner.widths().copy()
        for axis, transform in enumerate(self.maps.transforms):
            with np.errstate(divide="ignore", over="ignore"):
                values = probe_of(self.sample, axis)[0] + self.maps.origin[axis]
                widths[axis] *= math.exp(-np.quantile(transform.log_slope(values), 0.98))
        return widths

    def covering(self, axis: int, first: float, last: float, depth: float) -> tuple[float, float]:
        corners = np.array([self.sample.cloud.low, self.sample.cloud.high])
        corners[:, axis] = first, last
        images = self.maps.forward(corners)
        low, high = self.inner.covering(axis, images[0, axis], images[1, axis], depth)
        if self.maps.transforms[axis].is_bounded:  # Its upper end stands for infinity.
            high = min(high, max(images[1, axis], 0.998), 1 - 1e-15)
        images[:, axis] = low, high
        low, high = self.maps.inverse(images)[:, axis].clip(-8e307, 8e307).tolist()
        return low, max(high, last)

    def below(self, values: Floats) -> Floats:
        return self._law.below(self.maps.forward(values[:, None])[:, 0])

    def quantiles(self, shares: Floats) -> Floats:
        return self.maps.inverse(self._law.quantiles(shares)[:, None])[:, 0]

    def probabilities(self, lows: Floats, highs: Floats) -> Floats:
        return self._law.probabilities(self.maps.forward(lows), self.maps.forward(highs))

    def draw(self, count: int, rng: Generator) -> Floats:
        return self.maps.inverse(self._law.draw(count, rng))

    def moments(self) -> tuple[Floats, Floats]:
        if len(self.maps.transforms) > 1:
            raise NotImplementedError(
                "The mean and covariance of a transformed estimate are available in one dimension "
                "only. Estimate them from sample()."
            )
        mean, variance = moments_through(self.inner, self.maps.transforms[0])
        return np.array([mean]) - self.maps.origin, np.array([[variance]])

    def errors(self, targets: Cloud) -> Floats:
        with np.errstate(divide="ignore"):
            return self._carried(targets, lambda images: np.log(self._law.errors(images)), False)

    def _carried(self, targets: Cloud, logs_at: Callable[[Cloud], Floats], log: bool) -> Floats:
        """Times the transforms' slopes, and zero out of their range."""
        served = self.maps.serves(targets.points)
        logs, points = np.full(len(served), -np.inf), targets.points
        if (points := points if served.all() else points[served]).size:
            images = Cloud.of(self.maps.forward(points))
            logs[served] = logs_at(images) + self.maps.log_slopes(points)
        if not log and logs.max() > math.log(sys.float_info.max):
            raise OverflowError("the density is too large for float64. Use logpdf.")
        return logs if log else np.exp(logs)


def _require_resolved(maps: AxisMaps, inner: Estimate) -> None:
    """A transform rounds its images by about 1e-16 of their size, or of 1."""
    cloud, schema = inner.sample.cloud, maps.sample.rows.schema
    for axis, (transform, width) in enumerate(zip(maps.transforms, inner.widths(), strict=True)):
        size = max(1.0, -cloud.low[axis], cloud.high[axis])
        if type(transform) is not Transform and width < _FINEST * size:
            raise ValueError(
                f"on axis {schema.label(axis)} the bandwidth is {width:.2g}, which is lost in the "
                f'rounding of the "{transform.name}" transform. If the data is far from zero '
                "beside its spread, subtract an offset or use KDE."
            )
