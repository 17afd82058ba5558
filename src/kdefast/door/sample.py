"""A weighted sample, and its effective size."""

import math
import sys
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kdefast.arrays import Cloud, Floats, Indices
from kdefast.domain import Domain
from kdefast.door.options import read_number
from kdefast.door.rows import Rows, read_rows

COUNTS_RTOL = 1e-6  # How closely n_effective must match the weights' sum, which may be a float32.


@dataclass(slots=True)
class Sample:
    rows: Rows
    weights: Floats | None  # (n, 1) and positive: the given ones times `unit`.
    unit: float
    total: float
    stated_size: float | None  # The user's n_effective.
    domain: Domain | None = None

    @property
    def cloud(self) -> Cloud:
        return self.rows.cloud

    @property
    def n_effective(self) -> float:
        return self.stated_size or self.own_size

    @property
    def own_size(self) -> float:
        """One over the chance that two draws from the sample are the same observation."""
        if self.weights_are_counts:
            return self.total / self.unit
        if self.weights is None:
            return self.total
        return self.total**2 / float(np.einsum("ij,ij", self.weights, self.weights))

    @property
    def weights_are_counts(self) -> bool:
        return math.isclose((self.stated_size or 0) * self.unit, self.total, rel_tol=COUNTS_RTOL)

    def weights_of(self, rows: Indices) -> Floats:
        return np.ones(len(rows)) if self.weights is None else self.weights[rows, 0]

    def mean_of(self, values: Floats) -> float:
        """Weighted, of one value for each row."""
        terms = values if self.weights is None else values * self.weights[:, 0]
        return float(terms.sum()) / self.total

    def subset(self, rows: Indices) -> "Sample":
        """Some of its rows, with their share of a stated size."""
        weights = None if self.weights is None else self.weights[rows]
        total = float(len(rows) if weights is None else weights.sum())
        size = self.stated_size and self.stated_size * total / self.total
        kept = Rows(self.cloud.subset(rows), None, self.rows.schema, len(rows))
        return Sample(kept, weights, self.unit, total, size, self.domain)

    def moved(self, cloud: Cloud) -> "Sample":
        """With other places for the rows that count, and with no domain."""
        rows = Rows(cloud, self.rows.weights, self.rows.schema, len(cloud.points))
        return replace(self, rows=rows, domain=None)

    def reweighted(self, weights: Floats) -> "Sample":
        """(n, 1), positive and of a moderate size."""
        rows = Rows(self.cloud, Cloud.of(weights), self.rows.schema, len(weights))
        return Sample(rows, weights, 1.0, float(weights.sum()), None, self.domain)

    def of_axes(self, axes: list[int], flat: bool) -> "Sample":
        rows, weightless = self.rows, self.rows.weightless
        if weightless and weightless.cloud:
            weightless = weightless._replace(cloud=Cloud.of(weightless.cloud.points[:, axes]))
        cloud, schema = Cloud.of(self.cloud.points.T[axes].T), rows.schema.of_axes(axes, flat)
        rows = replace(rows, cloud=cloud, schema=schema, weightless=weightless)
        return replace(self, rows=rows, domain=self.domain and self.domain.of_axes(axes))

    def as_given(self) -> tuple[Floats, Floats | None]:
        """Data, less the origin, and weights that would be read as this sample."""
        rows = self.rows
        weights = None if rows.weights is None else rows.weights.points[:, 0]
        if rows.kept is None:
            return rows.cloud.points, weights
        data = np.full((rows.count, rows.schema.dims), np.nan)
        data[rows.kept] = rows.cloud.points
        if rows.weightless and rows.weightless.cloud:
            data[rows.weightless.usable] = rows.weightless.cloud.points
        if weights is None:
            return data, None
        every_weight = np.zeros(rows.count)
        every_weight[rows.kept] = weights
        return data, every_weight


def read_sample(
    data: Any,
    weights: Any,
    n_effective: Any,
    omit_missing: bool,
    *,
    own: bool,
    in_place: bool = False,
) -> Sample:
    """With `own`, the sample shares no memory with the arguments. See `read_rows` too."""
    rows = read_rows(data, weights, "data", omit_missing, own=own, signed=False, in_place=in_place)
    size = None if n_effective is None else read_stated_size(n_effective)
    if rows.weights is None:
        return Sample(rows, None, 1.0, float(len(rows.cloud.points)), size)
    lightest, heaviest = rows.weights.low[0], rows.weights.high[0]
    unit = weight_unit(heaviest)
    if unit < 1 and lightest * unit < sys.float_info.min:
        raise ValueError(
            f"weights run from {lightest:.3g} to {heaviest:.3g}, which is too wide a range to sum "
            "in float64. Divide them by the largest."
        )
    scaled = rows.weights.points if unit == 1 else rows.weights.points * unit
    total = float(scaled.sum())
    if size and math.isclose(size, total / unit + rows.omitted_weight, rel_tol=COUNTS_RTOL):
        size = total / unit  # The weights are counts, and omitted rows take theirs with them.
    return Sample(rows, scaled, unit, total, size)


def read_stated_size(n_effective: Any) -> float:
    if (size := read_number(n_effective, "n_effective")) == 0:
        raise ValueError("n_effective must be positive, but it is 0.")
    return size


def weight_unit(largest: float) -> float:
    """A power of two that brings extreme weights to where sums neither overflow nor underflow."""
    exponent = math.frexp(largest)[1]
    return 1.0 if -32 < exponent <= 100 else 2.0 ** min(100 - exponent, 1023)
