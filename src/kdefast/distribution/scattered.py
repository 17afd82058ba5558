"""The distribution function of data that covers too many bandwidths to tabulate whole."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kdefast.arrays import Floats, Indices
from kdefast.distribution.cumulative import Cumulative
from kdefast.domain import folded
from kdefast.estimate import Estimate
from kdefast.line import Line

_LONGEST = 1e5  # In bandwidths, of a line that is tabulated at once.
_MANY = 2e6


def cumulative_of(estimate: Estimate) -> "Cumulative | Scattered":
    line = Line(estimate)
    is_even = estimate.kernel.decays and estimate.factors is None  # Its pieces all have one length.
    is_long = line.length > _longest(estimate)
    return Scattered(estimate) if is_even and is_long else Cumulative(estimate, line)


def _longest(estimate: Estimate) -> float:
    """With very many samples, sorting them costs as much as a longer table."""
    return _LONGEST * max(1.0, estimate.sources.count / _MANY)


class _Part(NamedTuple):
    """The samples near some places. Each of the others is wholly to one side of each place."""

    rows: Indices  # Of the places.
    table: Cumulative
    mass: float
    below: Floats  # For each place, the weight of the others below it.
    above: Floats

    @property
    def total(self) -> Floats:
        return self.mass + self.below + self.above


class Scattered:
    """Each call tabulates only the samples near its own points."""

    def __init__(self, estimate: Estimate) -> None:
        sample, self._estimate = estimate.sample, estimate
        values = folded(sample.cloud, sample.domain.intervals if sample.domain else ()).points[:, 0]
        self._order = np.argsort(values)
        self._values = values[self._order]
        self._weights = np.broadcast_to(estimate.sources.weights_at(self._order), values.shape)
        self._running = np.cumsum(self._weights)
        lightest = max(1e-17 * self._weights.min() / sample.total, 1e-300)
        self._reach = 2 * estimate.kernel.reach(lightest) * estimate.metric.scales[0]

    def below(self, values: Floats) -> Floats:
        shares = np.empty(len(values))
        for part in self._parts(values):
            near = part.mass * part.table.below(values[part.rows])
            shares[part.rows] = (part.below + near) / part.total
        return shares

    def above(self, values: Floats) -> Floats:
        shares = np.empty(len(values))
        for part in self._parts(values):
            near = part.mass * part.table.above(values[part.rows])
            shares[part.rows] = (part.above + near) / part.total
        return shares

    def quantiles(self, shares: Floats) -> Floats:
        """Each is within reach of the sample's own quantile."""
        values, last = np.empty(len(shares)), len(self._values) - 1
        ranks = self._running.searchsorted(shares * self._running[-1]).clip(max=last)
        for part in self._parts(self._values[ranks]):
            wanted = shares[part.rows]
            lower = (wanted * part.total - part.below) / part.mass
            upper = 1 - ((1 - wanted) * part.total - part.above) / part.mass
            within = np.where(wanted < 0.5, lower, upper).clip(0, 1)
            values[part.rows] = part.table.quantiles(within)
        return values

    def _parts(self, places: Floats) -> Iterator[_Part]:
        estimate, values, reach = self._estimate, self._values, self._reach
        order = np.argsort(places)
        places = places[order].clip(values[0], values[-1])
        lengths = np.minimum(np.diff(places, prepend=places[0]), 2 * reach).cumsum()
        stretches = lengths // (_longest(estimate) * estimate.metric.scales[0])
        for some in np.split(np.arange(len(places)), np.flatnonzero(np.diff(stretches)) + 1):
            # The ends come too, as a bound or a period changes their masses.
            centres = np.concatenate([values[[0, -1]], places[some]])
            starts = values.searchsorted(centres - reach)
            ends = values.searchsorted(centres + reach, "right")
            changes = np.bincount(starts, minlength=len(values) + 1)
            changes -= np.bincount(ends, minlength=len(values) + 1)
            is_near = np.cumsum(changes[:-1]) > 0
            sample = estimate.sample.subset(self._order[is_near])
            near = Estimate(sample, estimate.metric, estimate.settings)
            others, cuts = np.append(self._weights * ~is_near, 0.0), starts[2:]
            below = np.append(0.0, np.cumsum(others))[cuts]
            above = np.cumsum(others[::-1])[::-1][cuts]
            mass = sample.total / (near.linear.scale if near.linear else 1.0)
            yield _Part(order[some], Cumulative(near, Line(near)), mass, below, above)


def between(table: Cumulative | Scattered, lows: Floats, highs: Floats) -> Floats:
    """From the nearer end, so that a far tail keeps its digits."""
    ends = np.concatenate([lows, highs])
    first, last = table.below(ends).reshape(2, -1)
    if (is_upper := first > 0.5).any():
        first, last = np.where(is_upper, -table.above(ends).reshape(2, -1), [first, last])
    return np.maximum(last - first, 0)
