"""An estimate of transformed data, carried back to the data's own scale."""

import math

import numpy as np
from numpy.random import Generator

from kdefast.arrays import Cloud, Floats
from kdefast.distribution.law import EstimateLaw
from kdefast.estimate import Estimate
from kdefast.summaries import probe_of
from kdefast.variants.mapping import AxisMaps
from kdefast.variants.tail_moments import moments_through


class Carried:
    """A `Model` and its `Law`."""

    def __init__(self, maps: AxisMaps, inner: Estimate) -> None:
        self.maps, self.inner, self._law = maps, inner, EstimateLaw(inner)
        self.sample, self.kernel = maps.sample, inner.kernel

    def at(self, targets: Cloud, log: bool) -> Floats:
        logs = np.full(len(targets.points), -np.inf)
        if targets is self.sample.cloud:
            logs = self.inner.at(self.inner.sample.cloud, True) + self.maps.log_slopes(
                targets.points
            )
        elif (points := targets.points[served := self.maps.serves(targets.points)]).size:
            images = Cloud.of(self.maps.forward(points))
            logs[served] = self.inner.at(images, True) + self.maps.log_slopes(points)
        return logs if log else np.exp(logs)

    def leaving_one_out(self, log: bool) -> Floats:
        logs = self.inner.leaving_one_out(True) + self.maps.log_slopes(self.sample.cloud.points)
        return logs if log else np.exp(logs)

    def on_grid(self, nodes: Cloud, axes: list[Floats], peak: float) -> Floats:
        return self.at(nodes, False)

    def widths(self) -> list[float]:
        """Those of the narrower kernels, though not of the very narrowest."""
        widths = []
        for axis, (transform, width) in enumerate(
            zip(self.maps.transforms, self.inner.widths(), strict=True)
        ):
            with np.errstate(divide="ignore", over="ignore"):
                slopes = transform.log_slope(
                    transform.inverse(probe_of(self.inner.sample, axis)[0]).clip(1e-300, 1e300)
                )
            widths.append(width * math.exp(-np.quantile(slopes, 0.9)))
        return widths

    def covering(self, axis: int, first: float, last: float, depth: float) -> tuple[float, float]:
        corners = np.array([self.sample.cloud.low, self.sample.cloud.high])
        corners[:, axis] = first, last
        images = self.maps.forward(corners)
        low, high = self.inner.covering(axis, images[0, axis], images[1, axis], depth)
        if self.maps.transforms[axis].name == "champernowne":  # Its upper end is infinity.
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
        errors = np.zeros(len(targets.points))
        if (points := targets.points[served := self.maps.serves(targets.points)]).size:
            with np.errstate(divide="ignore"):
                logs = np.log(self._law.errors(Cloud.of(self.maps.forward(points))))
            errors[served] = np.exp(logs + self.maps.log_slopes(points))
        return errors
