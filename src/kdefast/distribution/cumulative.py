"""The distribution function of a one-dimensional estimate, and its inverse."""

import math
from collections.abc import Callable
from operator import attrgetter

import numpy as np

from kdefast import _core
from kdefast.arrays import Floats
from kdefast.estimate import Estimate
from kdefast.line import DEEPEST, Line
from kdefast.pieces import Pieces, knots_within, quadrature

_LEAST_TAIL = 5e-8  # Of the mass. Beside a sharp edge, a lattice resolves no less.


class _Table:
    """Each tail is added up from its own end, so that it keeps the density's relative error."""

    def __init__(self, knots: Floats, integrals: Floats, least: float) -> None:
        """It serves the tails that have at least that share of the mass."""
        self.knots, self.least = knots, least
        self._survival: Pieces | None = None
        self.integrals = integrals if least else None
        masses = np.maximum(np.einsum("ij->i", integrals), 0)
        total = masses.sum()
        below = np.append(0.0, np.cumsum(masses)) / total
        self.above = np.append(np.cumsum(masses[::-1])[::-1], 0.0) / total
        self.below = np.maximum.accumulate(np.where(below < 0.5, below, 1 - self.above))

        # A constant piece at each end makes the function exactly 0 and 1 there.
        before, after = knots[[0, -1]] + (1 + abs(knots[[0, -1]])) * [-1, 1]
        padded = np.concatenate([[before, math.nextafter(knots[0], math.inf)], knots[1:], [after]])
        self.cdf = Pieces(padded, np.zeros((len(knots) + 1, integrals.shape[1])))
        np.divide(integrals, total, out=self.cdf.coefficients[1:-1])
        self._constants = self.cdf.coefficients[:, 0].copy()
        self.cdf.coefficients[1:, 0] += self.below

    def survival(self) -> Pieces:
        if self._survival is None:
            coefficients = -self.cdf.coefficients
            coefficients[:, 0] = np.append(1.0, self.above) - self._constants
            self._survival = Pieces(self.cdf.knots, coefficients)
        return self._survival


class Cumulative:
    """The first table leaves out the far tails, which take much longer than the rest."""

    def __init__(self, estimate: Estimate, line: Line) -> None:
        self._line, self._decays = line, estimate.kernel.decays
        knots, self._terms = self._line.cut(_LEAST_TAIL)
        length = knots[-1] - knots[0]
        if estimate.sample.weights is None and estimate.factors is None:
            # The density errs by up to atol only near a sample, and each of those adds to the tail.
            near = 2.5 * estimate.kernel.reach(_LEAST_TAIL * max(estimate.rtol, 1e-13))
            length = min(length, near * max(1.0, _LEAST_TAIL * estimate.sample.total))
        least = _LEAST_TAIL if self._decays else 0.0
        integrals = self._integrals(knots, estimate.rtol / 2 * least / length)
        self._table = _Table(knots, integrals, least)
        domain = estimate.sample.domain
        self._bounds = domain.intervals[0][1:3] if domain else (-math.inf, math.inf)

    def below(self, values: Floats) -> Floats:
        return self._shares(values, attrgetter("cdf"))

    def above(self, values: Floats) -> Floats:
        return self._shares(values, _Table.survival)

    def quantiles(self, shares: Floats) -> Floats:
        lowest, highest = _range(shares)
        has_ends = lowest == 0 or highest == 1
        tail = min(lowest, 1 - highest)
        if has_ends:
            tails = np.minimum(shares, 1 - shares)
            tail = tails.min(where=tails > 0, initial=0.5)
        table = self._serving(tail)
        # Raised by a hair, the levels lead to the first place that has a share, and not the last.
        levels = np.nextafter(table.below, 2)
        coefficients = table.cdf.coefficients[1:-1]
        places = _core.solve_pieces(table.knots, coefficients, levels, shares[:, None])
        values = self._line.value_at(places, out=places)
        if has_ends:
            ends = self._bounds if self._decays else self._line.value_at(table.knots[[0, -1]])
            values[shares == 0], values[shares == 1] = ends
        return values if self._bounds == (-math.inf, math.inf) else values.clip(*self._bounds)

    def _shares(self, values: Floats, pieces_of: Callable[[_Table], Pieces]) -> Floats:
        closed, table = self._line.closed(values), self._table
        shares = pieces_of(table).at(closed, self._line.frame)
        lowest, highest = _range(shares)
        if (deeper := self._serving(min(lowest, 1 - highest))) is not table:
            shares = pieces_of(deeper).at(closed, self._line.frame)
        return shares if 0 <= lowest <= highest <= 1 and deeper is table else shares.clip(0, 1)

    def _serving(self, tail: float) -> _Table:
        table = self._table
        if tail >= table.least or table.integrals is None:
            return table
        first = int(table.below.searchsorted(2 * table.least))
        from_end = int(table.above[::-1].searchsorted(2 * table.least))
        last = max(first, len(table.knots) - 1 - from_end)
        fine = self._line.cut(DEEPEST, self._terms).knots
        lower = knots_within(fine, -math.inf, table.knots[first])
        upper = knots_within(fine, table.knots[last], math.inf)
        knots = np.concatenate([lower[:-1], table.knots[first : last + 1], upper[1:]])
        kept = table.integrals[first:last]
        parts = [self._integrals(lower, 0.0), kept, self._integrals(upper, 0.0)]
        self._table = table = _Table(knots, np.concatenate(parts), 0.0)
        return table

    def _integrals(self, knots: Floats, atol: float) -> Floats:
        places, _ = quadrature(knots, self._terms)
        return Pieces.through(knots, self._line.densities(places, atol)).integrals()


def _range(values: Floats) -> tuple[float, float]:
    (low,), (high,) = _core.extent(values[:, None])
    return low, high
