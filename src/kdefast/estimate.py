"""From kernel sums to densities: normalisation, logarithms and leaving one out."""

import math
from typing import Any, NamedTuple

import numpy as np

from kdefast.arrays import Cloud, Floats
from kdefast.door.options import read_name, read_tolerances
from kdefast.door.sample import Sample
from kdefast.kernels import KERNELS_AND_ALIASES, Kernel
from kdefast.sums.metric import Metric
from kdefast.sums.planner import METHOD_NAMES, planner
from kdefast.sums.problem import Request, Sources


class Settings(NamedTuple):
    """Everything about an estimate but its sample and its bandwidth."""

    kernel: Kernel
    rtol: float = 1e-6
    atol: float = 0.0
    method: str = "auto"


def read_settings(kernel: Any, rtol: Any, atol: Any, method: Any) -> Settings:
    radial = read_name(kernel, "kernel", KERNELS_AND_ALIASES)
    return Settings(radial, *read_tolerances(rtol, atol), read_name(method, "method", METHOD_NAMES))


class Estimate:
    """A sample under a kernel and a bandwidth, evaluated at clean points."""

    __slots__ = ("atol", "kernel", "log_peak", "method", "metric", "rtol", "sample", "sums")

    def __init__(self, sample: Sample, metric: Metric, settings: Settings) -> None:
        self.sample, self.metric = sample, metric
        self.kernel, self.rtol, self.atol, self.method = settings
        self.metric.require_measurable(sample.cloud, "data")
        #: The log of the density at the centre of a kernel that has all the weight.
        self.log_peak = self.kernel.log_peak(len(self.metric.scales)) - self.metric.log_volume
        sources = Sources(sample.cloud, sample.weights, [sample.total], self.metric, self.kernel)
        self.sums = planner(sources, self.method, self.rtol)

    def request(self, targets: Cloud, log: bool = False, total: float | None = None) -> Request:
        """For the sums that, over a `total` weight, make densities within the tolerance."""
        self.metric.require_measurable(targets, "points")
        atol = 0.0
        if self.atol and not log:
            share = math.exp(min(math.log(self.atol) - self.log_peak, 0.0))
            atol = share * (total or self.sample.total)
        return Request(targets, self.rtol, [atol], log)

    def at(self, targets: Cloud, log: bool) -> Floats:
        sums = self.sums.sum(self.request(targets, log))[0]
        return self.normalise(sums, self.sample.total, log)

    def leaving_one_out(self, log: bool) -> Floats:
        """At each sample, without its row or, if the weights are counts, one copy of it."""
        sample, count = self.sample, len(self.sample.cloud.points)
        staying, totals = None, np.array(count - 1.0)
        if sample.weights is not None:
            weights = sample.weights[:, 0]
            totals = sample.total - weights
            heaviest = weights.argmax()  # Only for this one can that have cancelled.
            totals[heaviest] = weights[:heaviest].sum() + weights[heaviest + 1 :].sum()
            if sample.weights_are_counts:
                staying = np.maximum(weights - sample.unit, 0)
                totals += staying
        least = float(totals.min())
        if least == 0:
            raise ValueError("leave_one_out needs at least two points, but the data has one.")
        if not log and least < 1e-6 * sample.total:
            # What remains without the heaviest row may underflow before it is divided by so little.
            return np.exp(self.leaving_one_out(log=True))

        request = self.request(sample.cloud, log, least)
        request.own = np.arange(count)
        sums = self.sums.sum(request)[0]
        if staying is not None:
            with np.errstate(divide="ignore"):
                sums = np.logaddexp(sums, np.log(staying)) if log else sums + staying
        return self.normalise(sums, totals, log)

    def normalise(self, sums: Floats, total: Floats | float, log: bool = False) -> Floats:
        """Turn sums, or their logs, into densities, in place."""
        if log:
            sums += self.log_peak - np.log(total)
        elif abs(self.log_peak) < 500 and isinstance(total, float):
            sums *= math.exp(self.log_peak) / total
        else:  # The factor alone might overflow.
            sums /= total
            twos = round(self.log_peak / math.log(2))
            sums *= math.exp(self.log_peak - twos * math.log(2))
            with np.errstate(over="ignore"):
                np.ldexp(sums, twos, out=sums)
            if np.isinf(sums).any():
                raise OverflowError("the density is too large for float64. Use logpdf.")
        return sums
