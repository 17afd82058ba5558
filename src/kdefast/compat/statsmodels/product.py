"""The peer's product kernel: Gaussian sums, with a column of weights for each category."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from kdefast.arrays import Cloud, Floats, Indices
from kdefast.bandwidth.given import read_bandwidth
from kdefast.compat._common import tolerance
from kdefast.compat.statsmodels.categories import DENSITY, Family, Variable, categories
from kdefast.door.sample import weight_unit
from kdefast.door.schema import Schema
from kdefast.kde import KDE
from kdefast.kernels import GAUSSIAN
from kdefast.sums.planner import planner
from kdefast.sums.problem import Request, Sources

#: A sum under this may have lost digits to underflow.
FAINT = 1e-250
_CDF_NODES = 4000  # About how many densities a distribution function is integrated from.


def read_finite(values: Any) -> Floats:
    """Finite numbers as float64. The peer deals with anything else, such as labels."""
    array = np.asarray(values)
    if array.dtype.kind not in "biuf" or not array.size or not np.isfinite(array).all():
        raise ValueError("the core sums over finite numbers only.")
    return array.astype(float, copy=False)


class Group(NamedTuple):
    """The targets of one category."""

    places: Indices  # Among all the targets.
    category: Floats
    cloud: Cloud | None  # Their continuous variables.
    own: Indices | None  # The row of the data that each is, and leaves out.


class Product:
    """Data of mixed types under a product kernel, whose Gaussian factors peak at 1.

    The peer's optimiser strays to bandwidths that are negative or past 1, so `scale` and the
    weights may have either sign.
    """

    def __init__(
        self, data: Any, types: str, bandwidths: Any, families: Sequence[Family] | None = None
    ) -> None:
        self.data, self.types, self.bandwidths = read_finite(data), types, read_finite(bandwidths)
        if set(types) - set("cou") or self.bandwidths.shape != (len(types),):
            raise ValueError("each variable needs a known type and one bandwidth.")
        self.continuous = [axis for axis, kind in enumerate(types) if kind == "c"]
        self.discrete = [axis for axis, kind in enumerate(types) if kind != "c"]
        families = families or [DENSITY] * len(types)
        self.variables = [
            Variable(self.data[:, axis], families[axis][types[axis]], self.bandwidths[axis])
            for axis in self.discrete
        ]
        self.widths = self.bandwidths[self.continuous]
        if self.continuous:
            self._cloud = Cloud.of(self.data[:, self.continuous])
            schema = Schema(len(self.widths), False, None, None, False)
            self._metric = read_bandwidth(abs(self.widths), schema)
            self._metric.require_measurable(self._cloud, "data")
        #: What turns a sum into the peer's, whose kernels integrate to 1.
        self.scale = math.prod(1 / (math.sqrt(2 * math.pi) * h) for h in self.widths.tolist())

    def groups(self, targets: Floats | None, rows: Indices | None = None) -> list[Group]:
        """Some rows of the targets, or all. Without targets, the data, each leaving itself out."""
        points = self.data if targets is None else targets
        points = points if rows is None else points[rows]
        continuous, discrete = points[:, self.continuous], points[:, self.discrete]
        groups = []
        for places in categories(discrete):
            cloud = own = None
            if self.continuous:
                cloud = Cloud.of(continuous[places])
                self._metric.require_measurable(cloud, "points")
            if targets is None:
                own = places if rows is None else rows[places]
            groups.append(Group(places, discrete[places[0]], cloud, own))
        return groups

    def weights(self, group: Group, factors: Floats | None = None) -> Floats | None:
        """The discrete kernels between a category and each row, times any other factors."""
        for variable, value in zip(self.variables, group.category, strict=True):
            weights = variable.weights(value, group.own is not None)
            factors = weights if factors is None else weights * factors
        return factors

    def sums(
        self,
        groups: list[Group],
        factors: Floats | None = None,
        *,
        atol: float = 0.0,
        log: bool = False,
        repeats: float = 1,
    ) -> Floats:
        """At each target, the sum over the rows of the kernel times their factors, or its log.

        `repeats` is how many such sums make up the job, which sets the tolerance.
        """
        found = np.empty(sum(len(group.places) for group in groups))
        rtol = tolerance(len(self.data) * len(found) * repeats)
        for group in groups:
            weights = self.weights(group, factors)
            if group.cloud is not None:
                request = Request(group.cloud, rtol, [atol if rtol else 0.0], log, group.own)
                found[group.places] = self._signed_sums(weights, request)
            elif weights is not None:
                totals = _totals(weights, group.own)
                found[group.places] = np.log(totals) if log else totals
        return found

    def cumulative_sums(self, groups: list[Group]) -> Floats:
        """As `sums`, with the distribution function of the one continuous variable's kernel."""
        found = np.zeros(sum(len(group.places) for group in groups))
        column, rtol = self._cloud.points, tolerance(len(self.data) * (len(found) + _CDF_NODES))
        for group in groups:
            weights = self.weights(group)
            total = len(column) if weights is None else weights.sum()
            if group.cloud and (weights is None or weights.any()):
                kde = KDE(column[:, 0], self.widths.item(), weights=weights, rtol=rtol)
                found[group.places] = total * kde.cdf(group.cloud.points[:, 0])
        return found

    def _signed_sums(self, weights: Floats | None, request: Request) -> Any:
        """A point is left out of one column at a time, so the two signs are summed in turn."""
        if weights is None:
            return self._positive_sums(None, float(len(self.data)), request)
        total = float(weights.sum())
        if not math.isfinite(total):
            return total
        if weights.min() >= 0:
            return self._positive_sums(weights, total, request)
        above, below = (
            self._positive_sums(part, float(part.sum()), request)
            for part in (np.maximum(weights, 0), np.maximum(-weights, 0))
        )
        return above + np.log1p(-np.exp(below - above)) if request.log else above - below

    def _positive_sums(self, weights: Floats | None, total: float, request: Request) -> Any:
        if total == 0:
            return -math.inf if request.log else 0.0
        unit = weight_unit(total)
        if weights is not None and unit != 1:
            scaled = replace(request, atol=[min(request.atol[0] * unit, 1e150)])
            sums = self._positive_sums(weights * unit, total * unit, scaled)
            return sums - math.log(unit) if request.log else sums / unit
        column = None if weights is None else weights[:, None]
        sources = Sources(self._cloud, column, [total], self._metric, GAUSSIAN)
        return planner(sources, "auto", request.rtol).sum(request)[0]


def _totals(weights: Floats, own: Indices | None) -> Floats:
    """The other categories are summed apart, as a row alone in its own would cancel them."""
    if own is None:
        return np.full(1, weights.sum())
    inside, outside = weights[own], weights.copy()
    outside[own] = 0
    totals: Floats = outside.sum() + (inside.sum() - inside)
    return totals
