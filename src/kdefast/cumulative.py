"""The distribution function of a one-dimensional estimate, and its inverse."""

import numpy as np

from kdefast.arrays import Flags, Floats
from kdefast.estimate import Estimate
from kdefast.line import Line


class Cumulative:
    """Each tail is added up from its own end, so that it keeps the estimate's relative error."""

    def __init__(self, estimate: Estimate) -> None:
        dims = estimate.sample.rows.schema.dims
        if dims != 1:
            raise ValueError(f"cdf and ppf need data in one dimension, but this has {dims}.")
        self._line, self._is_endless = Line(estimate), estimate.kernel.decays
        self._knots = self._line.knots
        masses = self._line.masses(self._knots[:-1], self._knots[1:])
        self._total = float(masses.sum())
        self._masses = masses / self._total
        self._below = np.append(0.0, np.cumsum(self._masses))
        self._above = np.append(np.cumsum(self._masses[::-1])[::-1], 0.0)

    def below(self, values: Floats) -> Floats:
        tails, is_upper = self._tails(values)
        return np.where(is_upper, 1 - tails, tails)

    def between(self, low: float, high: float) -> float:
        (first, last), is_upper = self._tails(np.array([low, high], np.float64))
        first, last = np.where(is_upper, [-first, -last], [first, last])
        return float(last - first + (int(is_upper[1]) - int(is_upper[0])))

    def _tails(self, values: Floats) -> tuple[Floats, Flags]:
        """The smaller tail beyond each value, and whether it is the upper one."""
        knots = self._knots
        with np.errstate(over="ignore"):
            places = self._line.place_of(values).clip(knots[0], knots[-1])
        pieces = np.minimum(knots.searchsorted(places, "right"), len(knots) - 1) - 1
        is_upper = self._below[pieces] > self._above[pieces + 1]
        outer = pieces + is_upper
        beyond = np.where(is_upper, self._above[outer], self._below[outer])
        return beyond + self._line.masses(knots[outer], places) / self._total, is_upper

    def quantiles(self, shares: Floats) -> Floats:
        from scipy.optimize.elementwise import find_root

        is_upper = shares > 0.5
        tails = np.where(is_upper, 1 - shares, shares)
        from_top = self._above[::-1].searchsorted(tails).clip(1, len(self._masses))
        from_bottom = self._below.searchsorted(tails).clip(1, len(self._masses))
        pieces = np.where(is_upper, len(self._masses) - from_top, from_bottom - 1)
        outer, inner = pieces + is_upper, pieces + ~is_upper
        wanted = tails - np.where(is_upper, self._above[outer], self._below[outer])

        def excess(
            part: Floats, start: Floats, end: Floats, mass: Floats, wanted: Floats
        ) -> Floats:
            found = self._line.masses(start, start + part * (end - start)) / self._total
            return np.where(part == 1, np.maximum(mass, wanted), found) - wanted

        start, end = self._knots[outer], self._knots[inner]
        arguments = start, end, self._masses[pieces], wanted
        parts = find_root(excess, (0.0, 1.0), args=arguments, tolerances={"xatol": 1e-13}).x
        values = self._line.value_at(start + parts * (end - start))
        if self._is_endless:
            values[tails == 0] = np.where(is_upper, np.inf, -np.inf)[tails == 0]
        return values
