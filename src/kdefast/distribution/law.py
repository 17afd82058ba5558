"""A density as a probability distribution."""

from typing import Protocol

import numpy as np
from numpy.random import Generator

from kdefast.arrays import Cloud, Floats
from kdefast.distribution.cumulative import Cumulative
from kdefast.distribution.draws import draw
from kdefast.distribution.errors import StandardErrors
from kdefast.distribution.moments import moments
from kdefast.distribution.probabilities import box_probability, within_turns
from kdefast.distribution.scattered import Scattered, between, cumulative_of
from kdefast.estimate import Estimate
from kdefast.tasks import tracked


class Law(Protocol):
    """Arrays are clean, not empty, and measured from the origin of the sample's schema."""

    def below(self, values: Floats) -> Floats:
        """The distribution function, in one dimension."""

    def quantiles(self, shares: Floats) -> Floats: ...

    def probabilities(self, lows: Floats, highs: Floats) -> Floats:
        """Of (m, d) boxes."""

    def draw(self, count: int, rng: Generator) -> Floats: ...

    def moments(self) -> tuple[Floats, Floats]:
        """The (d,) mean and the (d, d) covariance."""

    def errors(self, targets: Cloud) -> Floats:
        """The standard errors of the density."""


class EstimateLaw:
    """The `Law` of an estimate. It keeps what it builds."""

    def __init__(self, estimate: Estimate) -> None:
        self._estimate = estimate
        self._cumulative: Cumulative | Scattered | None = None
        self._errors: StandardErrors | None = None
        self._moments: tuple[Floats, Floats] | None = None

    def below(self, values: Floats) -> Floats:
        domain = self._estimate.sample.domain
        for circle in domain.circles if domain else ():
            values = np.where(abs(values) < 1e308, circle.folded(values), values)
        return self._table().below(values)

    def quantiles(self, shares: Floats) -> Floats:
        return self._table().quantiles(shares)

    def probabilities(self, lows: Floats, highs: Floats) -> Floats:
        domain, total = self._estimate.sample.domain, np.zeros(len(lows))
        for starts, ends in within_turns(lows, highs, domain.circles if domain else ()):
            if lows.shape[1] == 1:
                total += between(self._table(), starts[:, 0], ends[:, 0])
            else:
                boxes = tracked(zip(starts, ends, strict=True), "boxes", len(lows))
                total += [box_probability(self._estimate, *box) for box in boxes]
        return np.minimum(total, 1.0)

    def draw(self, count: int, rng: Generator) -> Floats:
        return draw(self._estimate, count, rng)

    def moments(self) -> tuple[Floats, Floats]:
        self._moments = self._moments or moments(self._estimate)
        return self._moments

    def errors(self, targets: Cloud) -> Floats:
        self._errors = self._errors or StandardErrors(self._estimate)
        return self._errors.at(targets)

    def _table(self) -> Cumulative | Scattered:
        self._cumulative = self._cumulative or cumulative_of(self._estimate)
        return self._cumulative
