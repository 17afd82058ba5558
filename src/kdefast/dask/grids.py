"""The density of partitioned data on a grid."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from kdefast.arrays import Floats
from kdefast.bandwidth.given import read_bandwidth
from kdefast.bandwidth.resolve import Bandwidth
from kdefast.bandwidth.selectors import SELECTORS
from kdefast.dask.overview import overview
from kdefast.dask.partitions import Partitions
from kdefast.dask.selection import selected
from kdefast.dask.shares import Means, weight_of
from kdefast.domain import Domain, folded
from kdefast.door.bounds import Bounds, Period, confined
from kdefast.door.chunks import read_chunk
from kdefast.door.options import read_name, read_nan_policy
from kdefast.door.schema import Schema
from kdefast.estimate import Estimate, Settings, read_settings
from kdefast.estimators.base import Limits, Size
from kdefast.grid import Grid, axes_of, share_inside, values_on
from kdefast.sums.metric import Metric

_SPARE = 4  # Times the whole grid's peak that the partitions' own peaks may add up to at first.


class _Job(NamedTuple):
    schema: Schema
    domain: Domain | None
    metric: Metric
    settings: Settings
    axes: list[Floats]


def density(
    data: Any,
    bandwidth: Bandwidth = "auto",
    *,
    size: Size = None,
    limits: Limits = None,
    kernel: str = "gaussian",
    weights: Any = None,
    n_effective: float | None = None,
    bounds: Bounds = None,
    period: Period = None,
    rtol: float = 1e-6,
    atol: float = 0.0,
    method: str = "auto",
    nan_policy: str = "raise",
) -> Grid:
    """As `kdefast.density`, with reflection at any bounds. It usually takes two passes.

    Examples
    --------
    >>> import kdefast.dask, dask.array as da
    >>> data = da.linspace(0, 1, 1000, chunks=100)
    >>> kdefast.dask.density(data, 0.1, size=3, limits=(0, 1)).values.round(2)
    array([0.5, 1. , 0.5])
    """
    settings, partitions = read_settings(kernel, rtol, atol, method), Partitions(data, weights)
    if not isinstance(bandwidth, str):
        partitions.require_bandwidth(bandwidth)
    seen = overview(partitions, n_effective, read_nan_policy(nan_policy))
    outline = confined(seen.probe, bounds, period, "reflect")
    if domain := outline.domain:
        rows = replace(seen.probe.rows, cloud=folded(seen.probe.cloud, domain.circles))
        seen = seen._replace(probe=replace(seen.probe, rows=rows, domain=domain))
    if isinstance(bandwidth, str):
        selector = read_name(bandwidth, "bandwidth", SELECTORS)
        metric = selected(partitions, seen, selector, settings.kernel, "full")
    else:
        metric = read_bandwidth(bandwidth, outline.rows.schema)
    axes, local = axes_of(Estimate(outline, metric, settings), size, limits)

    # Each partition errs by a share of its own peak. If those are in different places, as for
    # sorted data, they add up to more than the whole's, and the pass is made again more finely.
    spare = float(min(_SPARE, partitions.count))
    while True:
        finer = settings._replace(rtol=settings.rtol / spare)
        job = _Job(outline.rows.schema, domain, metric, finer, local)
        values, peaks, outside = partitions.total(partial(_on_grid, job=job), Means.plus).values
        if peaks <= spare * values.max() or spare == partitions.count:
            return Grid(tuple(axes), values, max(1 - outside, 0.0))
        spare = min(1.1 * peaks / values.max(), partitions.count)


def _on_grid(rows: Any, weights: Any, job: _Job) -> Means | None:
    """The density, its peak, and the share of the weight that is off the grid."""
    if (sample := read_chunk(rows, weights, job.schema.omit_missing, job.schema)) is None:
        return None
    if domain := job.domain:
        sample = replace(sample.moved(folded(sample.cloud, domain.circles)), domain=domain)
    values = values_on(Estimate(sample, job.metric, job.settings), job.axes)
    outside = 1 - share_inside(sample, job.axes)
    return Means(weight_of(sample), (values, float(values.max()), outside))
