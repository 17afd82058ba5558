"""The pickled form of a KDE: a version and its defining inputs, as plain values and arrays."""

from typing import Any

from kdefast.bandwidth.given import read_bandwidth
from kdefast.door.points import Schema
from kdefast.door.sample import read_sample
from kdefast.estimate import Estimate, read_settings

VERSION = 1


def state_of(estimate: Estimate) -> dict[str, Any]:
    sample, metric, schema = estimate.sample, estimate.metric, estimate.sample.rows.schema
    data, weights = sample.as_given()
    return {
        "version": VERSION,
        "data": data,  # (n, d), less the origin, with NaN in the rows that were omitted.
        "origin": schema.origin,
        "flat": schema.flat,
        "names": schema.names,
        "omit_missing": schema.omit_missing,
        "weights": weights,
        "n_effective": sample.stated_size,
        "bandwidth": metric.scales if metric.is_diagonal else metric.matrix(),
        "kernel": estimate.kernel.name,
        "rtol": estimate.rtol,
        "atol": estimate.atol,
        "method": estimate.method,
    }


def estimate_from(state: dict[str, Any]) -> Estimate:
    if state["version"] > VERSION:
        raise ValueError(
            f"this KDE was pickled in format {state['version']}, and this release of kdefast reads "
            f"up to {VERSION}. Upgrade kdefast."
        )
    sample = read_sample(state["data"], state["weights"], state["n_effective"], True, own=True)
    sample.rows.schema = Schema(
        state["data"].shape[1],
        state["flat"],
        state["names"],
        state["origin"],
        state["omit_missing"],
    )
    settings = read_settings(state["kernel"], state["rtol"], state["atol"], state["method"])
    return Estimate(sample, read_bandwidth(state["bandwidth"], sample.rows.schema), settings)
