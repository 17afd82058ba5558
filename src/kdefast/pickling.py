"""The pickled form of an estimate: a version and its defining inputs, as plain values and arrays.

Version 2 added "dims", "times", "intervals" and "linear". Without them, a state means what it did.
"""

from dataclasses import replace
from typing import Any

from kdefast.bandwidth.given import read_bandwidth
from kdefast.domain import Domain, Interval
from kdefast.door.sample import Sample, read_sample
from kdefast.door.schema import Schema
from kdefast.estimate import Settings, read_settings
from kdefast.sums.metric import Metric

VERSION = 2


def state_of(sample: Sample, metric: Metric, settings: Settings) -> dict[str, Any]:
    (data, weights), domain = sample.as_given(), sample.domain
    return sample.rows.schema.to_state() | {
        "version": VERSION,
        "data": data,  # (n, d), less the origin, with NaN in the rows that were omitted.
        "weights": weights,
        "n_effective": sample.stated_size,
        "intervals": domain and [tuple(interval) for interval in domain.intervals],
        "linear": bool(domain and domain.is_linear),
        "bandwidth": metric.scales if metric.is_diagonal else metric.matrix(),
        "kernel": settings.kernel.name,
        "rtol": settings.rtol,
        "atol": settings.atol,
        "method": settings.method,
    }


def parts_from(state: dict[str, Any]) -> tuple[Sample, Metric, Settings]:
    if state["version"] > VERSION:
        raise ValueError(
            f"this estimate was pickled in format {state['version']}, and this release of kdefast "
            f"reads up to {VERSION}. Upgrade kdefast."
        )
    sample = read_sample(state["data"], state["weights"], state["n_effective"], True, own=True)
    sample.rows.schema = Schema.from_state(state | {"dims": state["data"].shape[1]})
    if intervals := state.get("intervals"):
        domain = Domain(tuple(Interval(*interval) for interval in intervals), state["linear"])
        sample = replace(sample, domain=domain)
    settings = read_settings(state["kernel"], state["rtol"], state["atol"], state["method"])
    return sample, read_bandwidth(state["bandwidth"], sample.rows.schema), settings
