"""Sketches and bandwidths of partitioned data."""

from dataclasses import replace
from typing import Any

import numpy as np

from kdefast.arrays import Floats
from kdefast.bandwidth.forms import FORMS, Form
from kdefast.bandwidth.resolve import Bandwidth
from kdefast.bandwidth.selectors import SEARCHES, SELECTORS, Rule, Selector
from kdefast.bandwidth.summary import Summary
from kdefast.bandwidth.ties import grains_of
from kdefast.dask.overview import Overview, overview
from kdefast.dask.partitions import Partitions, added, computed, require_rows
from kdefast.door.options import read_name, read_nan_policy
from kdefast.kernels import GAUSSIAN, KERNELS_AND_ALIASES, Kernel
from kdefast.sketch import Sketch
from kdefast.streaming.selection import select, times_floors
from kdefast.sums.metric import Metric

_NARROWER = 3.0  # Than the probe's choice, for a sketch's least bandwidth.
_MOST_SKETCHES = 3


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
    return _sketched(
        Partitions(data, weights), Sketch(min_bandwidth, rtol=rtol, nan_policy=nan_policy)
    )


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
    return selected(
        partitions, overview(partitions, n_effective, omit), chosen, radial, shape
    ).as_bandwidth()


def selected(
    partitions: Partitions, seen: Overview, selector: Selector, kernel: Kernel, form: Form
) -> Metric:
    probe = seen.probe
    if seen.is_whole:
        return selector.select(probe, kernel, form)
    if isinstance(selector, Rule):
        spread = None if probe.domain and probe.domain.circles else seen.spread
        parts = probe.rows, probe.weights, probe.unit, probe.total, probe.stated_size, probe.domain
        return selector.select(Summary(*parts, size=seen.own_size, spread=spread), kernel, form)

    # The probe's choice is carried to the whole size by the power law. A sketch can do better.
    has_ties = any(
        grain.step or grain.spikes.size for grain in grains_of(replace(probe, stated_size=None))
    )
    if probe.rows.schema.dims > 2 or probe.domain or has_ties or selector is SEARCHES["mlcv"]:
        return selector.select(probe, kernel, form)
    metric, policy = (
        selector.select(probe, GAUSSIAN, form),
        "omit" if probe.rows.schema.omit_missing else "raise",
    )
    for _ in range(_MOST_SKETCHES):
        least = np.array(metric.section_widths()) / _NARROWER
        contents = require_rows(
            _sketched(partitions, Sketch(least, rtol=1e-4, nan_policy=policy))._contents
        )
        size = probe.stated_size if probe.stated_size != seen.own_size else None
        size = size or (contents.total if seen.own_size == contents.total else None)
        metric = select(contents, selector, size, form)
        if times_floors(metric, contents) > _NARROWER / 2:
            break
    return metric.times(kernel.per_gaussian_bandwidth(len(metric.scales)))


def _sketched(partitions: Partitions, empty: Sketch) -> Sketch:
    found: Sketch = computed(added(partitions.map(_sketch_of, empty)))
    return found


def _sketch_of(rows: Any, weights: Any, empty: Sketch) -> Sketch:
    found = empty + empty
    found.update(rows, weights)
    return found
