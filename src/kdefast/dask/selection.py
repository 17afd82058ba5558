"""Sketches and bandwidths of partitioned data."""

import copy
import operator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from kdefast.arrays import Floats
from kdefast.bandwidth.forms import FORMS, Form
from kdefast.bandwidth.resolve import Bandwidth
from kdefast.bandwidth.selectors import SEARCHES, SELECTORS, Rule, Selector
from kdefast.bandwidth.summary import Summary
from kdefast.dask.overview import Overview, overview
from kdefast.dask.partitions import Partitions
from kdefast.dask.shares import weight_of
from kdefast.door.chunks import Lengths, read_chunk
from kdefast.door.options import read_name, read_nan_policy
from kdefast.kernels import GAUSSIAN, KERNELS_AND_ALIASES, Kernel
from kdefast.sketch import Sketch
from kdefast.streaming.contents import Contents
from kdefast.streaming.selection import for_search, select, times_floors
from kdefast.sums.metric import Metric

_NARROWER = 3.0  # Than the probe's choice, for a sketch's least bandwidth.
_MOST_SKETCHES, _SKETCH_RTOL = 3, 1e-4


def sketch(
    data: Any,
    min_bandwidth: Bandwidth,
    *,
    weights: Any = None,
    rtol: float = 1e-6,
    nan_policy: str = "raise",
) -> Sketch:
    """The `kdefast.Sketch` of the data, in one pass.

    Examples
    --------
    >>> import kdefast.dask, dask.array as da
    >>> kdefast.dask.sketch(da.linspace(0, 1, 1000, chunks=100), 0.1).estimate(0.1).pdf(0).round(2)
    np.float64(0.5)
    """
    empty = Sketch(min_bandwidth, rtol=rtol, nan_policy=nan_policy)
    found: Sketch = Partitions(data, weights).total(partial(_sketch_of, empty=empty), operator.add)
    return found


def select_bandwidth(
    data: Any,
    selector: str = "auto",
    *,
    kernel: str = "gaussian",
    weights: Any = None,
    n_effective: float | None = None,
    form: str = "full",
    nan_policy: str = "raise",
) -> float | Floats:
    """As `kdefast.select_bandwidth`. docs/big-data.md says how near it comes for large data.

    Examples
    --------
    >>> import kdefast.dask, dask.array as da
    >>> round(kdefast.dask.select_bandwidth(da.linspace(0, 1, 1000, chunks=100), "scott"), 4)
    0.0726
    """
    chosen, omit = read_name(selector, "selector", SELECTORS), read_nan_policy(nan_policy)
    radial, shape = read_name(kernel, "kernel", KERNELS_AND_ALIASES), read_name(form, "form", FORMS)
    partitions = Partitions(data, weights)
    seen = overview(partitions, n_effective, omit)
    return selected(partitions, seen, chosen, radial, shape).as_bandwidth()


def selected(
    partitions: Partitions, seen: Overview, selector: Selector, kernel: Kernel, form: Form
) -> Metric:
    probe, dims = seen.probe, seen.probe.rows.schema.dims
    if seen.is_whole:
        return selector.select(probe, kernel, form)
    if isinstance(selector, Rule):
        spread = None if probe.domain and probe.domain.circles else seen.spread
        return selector.select(Summary.of(probe, seen.sizes, spread=spread), kernel, form)
    if selector is SELECTORS["auto"] and dims > 3:  # There it is a rule, in the probe's shape.
        return selector.select(probe, kernel, form)

    # The probe's choice is carried to the whole size by the power law. A sketch can do better.
    probe, has_ties = for_search(replace(probe, stated_size=None), seen.sizes)
    if dims > 2 or probe.domain or has_ties or selector is SEARCHES["mlcv"]:
        return selector.select(probe, kernel, form)
    metric, sizes = selector.select(probe, GAUSSIAN, form), seen.sizes.with_copies_merged()
    for _ in range(_MOST_SKETCHES):
        least = Lengths([width / _NARROWER for width in metric.section_widths()])
        empty = Contents.empty(probe.rows.schema, least, _SKETCH_RTOL)
        fill = partial(_contents_of, empty=empty, whole=seen.weight)
        contents = partitions.total(fill, Contents.plus).settled()
        metric = select(contents, selector, sizes, form)
        if times_floors(metric, contents) > _NARROWER / 2:
            break
    return metric.times(kernel.per_gaussian_bandwidth(dims))


def _sketch_of(rows: Any, weights: Any, empty: Sketch) -> Sketch:
    found = copy.copy(empty)
    found.update(rows, weights)
    return found


def _contents_of(rows: Any, weights: Any, empty: Contents, whole: Fraction) -> Contents | None:
    """From the common origin, and with any weights as shares of the whole."""
    if (sample := read_chunk(rows, weights, empty.schema.omit_missing, empty.schema)) is None:
        return None
    if sample.weights is not None:
        share = float(weight_of(sample) / whole)
        sample = sample.reweighted((sample.weights / sample.total * share).clip(1e-100))
    return empty.plus_sample(sample)
