"""Data from which no bandwidth can be selected, and why."""

import numpy as np

from kdefast.arrays import Floats, probe_rows
from kdefast.door.sample import Sample
from kdefast.summaries import spread

FEWEST_POINTS = 1.5  # An effective size under this is one point, which has no spread.
_WAY_OUT = "Give a bandwidth of your own"
_LARGEST = 1e300
_FLAT = 1e-11  # A share of the variance that is no more than rounding.


def require_spread(sample: Sample) -> None:
    (count, dims), schema = sample.cloud.points.shape, sample.rows.schema
    if count <= dims and dims > 1:
        hint = " Each row must be one point: should it be transposed?" if count < dims else ""
        raise ValueError(
            f"a bandwidth cannot be selected from {count} rows in {dims} dimensions.{hint} "
            f"{_WAY_OUT}, or more rows than columns."
        )
    if sample.n_effective < FEWEST_POINTS:
        cause = "the data has one row" if count == 1 else f"n_effective is {sample.n_effective:.3g}"
        raise ValueError(
            f"one effective point is too few to select a bandwidth from: {cause}. {_WAY_OUT}."
        )
    largest = max(-min(sample.cloud.low), *sample.cloud.high)
    if largest > _LARGEST:
        raise ValueError(
            f"data has a value of magnitude {largest:.3g}, but a bandwidth can be selected only up "
            f"to {_LARGEST:g}. If it marks missing data, use NaN."
        )
    constant = [a for a in range(dims) if sample.cloud.low[a] == sample.cloud.high[a]]
    if constant:
        labels = ", ".join(map(schema.label, constant))
        where = "" if dims == 1 else f" in column{'s' * (len(constant) > 1)} {labels}"
        raise ValueError(
            f"a bandwidth cannot be selected: the data has no spread{where}, as every value is the "
            f"same. {_WAY_OUT}."
        )


def require_two_points(sample: Sample) -> None:
    """Whatever size is stated, leaving a point out must leave some weight."""
    if sample.own_size < FEWEST_POINTS:
        raise ValueError(
            "cross-validation needs at least two points, but one row has all or nearly all of the "
            f"weight. {_WAY_OUT}."
        )


def require_full_rank(sample: Sample, scales: Floats, correlation: Floats | None = None) -> None:
    """Refuse data on a line or plane, and a `correlation` that far outliers have made singular."""
    if len(scales) == 1 or (correlation is not None and not _dependent_axes(correlation)):
        return
    points = sample.cloud.points
    for rows in (probe_rows(len(points), 256 + 4 * len(scales)), slice(None)):
        if not (axes := _dependent_axes(_scatter_of_directions(points[rows], scales))):
            break
    if axes and _dependent_axes(spread(sample).correlation):
        labels = ", ".join(map(sample.rows.schema.label, axes))
        raise ValueError(
            f"a bandwidth cannot be selected: columns {labels} are linearly dependent, so the data "
            f"has no spread in some direction. {_WAY_OUT}, or drop one of them."
        )
    if correlation is not None:
        raise ValueError(
            "this rule needs the data's covariance, which far outliers or extreme weights have "
            'made singular. Use bandwidth="silverman", which rests on quartiles.'
        )


def _scatter_of_directions(points: Floats, scales: Floats) -> Floats:
    """Has the rank of the covariance, but a far point counts no more than a near one."""
    offsets = (points - np.median(points, axis=0)) / scales
    offsets -= offsets[np.abs(offsets).max(axis=1).argmin()]
    # Far-apart clusters lie on a line as a whole, but the steps within them do not.
    ordered, stride = points[points[:, 0].argsort()], len(points) // 16 + 1
    scatter = np.zeros((len(scales), len(scales)))
    for vectors in (offsets, (ordered[stride:] - ordered[:-stride]) / scales):
        lengths = np.abs(vectors).max(axis=1, keepdims=True)
        vectors /= np.maximum(lengths, np.median(lengths) or 1.0)
        scatter += np.einsum("ij,ik->jk", vectors, vectors)
    norms = np.sqrt(scatter.diagonal()).clip(1e-300)
    return np.asarray(scatter / norms / norms[:, None])


def _dependent_axes(correlation: Floats) -> list[int]:
    variances, directions = np.linalg.eigh(np.nan_to_num(correlation))
    involved = np.abs(directions[:, variances < _FLAT]) > 1e-4
    return np.flatnonzero(involved.any(axis=1)).tolist()
