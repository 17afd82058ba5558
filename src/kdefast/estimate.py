"""From kernel sums to densities: normalisation, logarithms and leaving one out."""

import math
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np

from kdefast.arrays import Cloud, Floats, probe_rows
from kdefast.bounded.confined import Confined
from kdefast.bounded.folded import Folded, own_images
from kdefast.bounded.linear import LocalLinear
from kdefast.door.options import read_name, read_tolerances
from kdefast.door.sample import Sample
from kdefast.kernels import KERNELS_AND_ALIASES, Kernel
from kdefast.sums.mesh import Mesh
from kdefast.sums.metric import Metric
from kdefast.sums.planner import METHOD_NAMES, planner
from kdefast.sums.problem import Offer, PlannedSums, Request, Sources, Sums
from kdefast.sums.slopes import mapped
from kdefast.sums.varied import Varied

# The derivatives that an estimate has, but at single points. With the other kernels it has one.
_SMOOTHNESS = {"uniform": 0, "gaussian": 2, "biweight": 2, "triweight": 2, "tricube": 2}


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
    """A sample under a kernel and a bandwidth. It is a `Model`."""

    __slots__ = (
        "atol",
        "factors",
        "kernel",
        "linear",
        "log_peak",
        "method",
        "metric",
        "rtol",
        "sample",
        "sources",
        "sums",
    )

    def __init__(
        self,
        sample: Sample,
        metric: Metric,
        settings: Settings,
        factors: Floats | None = None,
        is_borrowed: bool = False,
    ) -> None:
        """`factors`, of at least 1, widen each sample's kernel. There is then no domain."""
        self.sample, self.metric, self.factors = sample, metric, factors
        self.kernel, self.rtol, self.atol, self.method = settings
        self.metric.require_measurable(sample.cloud, "data")
        #: The log of the density at the centre of a kernel that has all the weight.
        self.log_peak = self.kernel.log_peak(len(self.metric.scales)) - self.metric.log_volume
        self.sources = Sources(
            sample.cloud, sample.weights, [sample.total], metric, self.kernel, None, is_borrowed
        )
        self.linear: LocalLinear | None = None
        self.sums: Sums
        if factors is not None:
            self.sums = Varied(self.sources, factors)
        elif (domain := sample.domain) is None:
            self.sums = planner(self.sources, self.method, self.rtol)
        elif domain.is_linear:
            self.linear = LocalLinear(self.sources, domain, self.method, self.rtol)
            self.sums = Confined(domain, self.linear)
        else:
            self.sums = Confined(
                domain, Folded(self.sources, domain.intervals, self.method, self.rtol)
            )

    @property
    def settings(self) -> Settings:
        return Settings(self.kernel, self.rtol, self.atol, self.method)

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

    def on_grid(self, nodes: Cloud, axes: list[Floats], peak: float | None) -> Floats:
        request = self.request(nodes)
        request.peak, request.mesh = 0.0, Mesh(axes, self.metric)
        request.is_one_of_many = peak is not None
        if peak and not self.atol:
            request.peak = math.exp(math.log(peak) - self.log_peak) * self.sample.total
        return self.normalise(self.sums.sum(request)[0], self.sample.total)

    def derivatives(self, targets: Cloud, order: int) -> Floats:
        """The d rows of the gradient, or the d * d of the Hessian."""
        if order > _SMOOTHNESS.get(self.kernel.name, 1):
            raise ValueError(
                f"the {self.kernel.name} kernel makes an estimate that has no "
                f"{'gradient' if order == 1 else 'Hessian'}: {'it' if order == 1 else 'its slope'} "
                "jumps. Use a smoother kernel, such as the Gaussian or the biweight."
            )
        slopes = self.sums.sum(replace(self.request(targets), order=order, atol=[0.0]))[1:]
        return mapped(self.normalise(slopes, self.sample.total), self.metric.whitening().T)[
            -(len(targets.low) ** order) :
        ]

    def explain(self, targets: Cloud) -> Offer:
        return cast(PlannedSums, self.sums).explain(self.request(targets))

    def widths(self) -> list[float]:
        if self.factors is None:
            return self.metric.section_widths()
        narrow = np.quantile(self.factors[probe_rows(len(self.factors), 1024)], 0.05)
        return [float(narrow) * width for width in self.metric.section_widths()]

    def covering(self, axis: int, first: float, last: float, depth: float) -> tuple[float, float]:
        reach = self.kernel.radius(depth) * self.metric.scales[axis]
        if self.factors is not None:
            # The very widest kernels are cut shorter, as they have next to none of the mass.
            values, weights = self.sample.cloud.points[:, axis], self.sources.column(0)
            shares = None if weights is None else weights[:, 0]
            widest = np.quantile(
                self.factors, 1 - math.exp(-depth), method="inverted_cdf", weights=shares
            )
            reaches = (
                reach * np.minimum(self.factors, widest) * ((first <= values) & (values <= last))
            )
            values = values.clip(first, last)
            return float((values - reaches).min()), float((values + reaches).max())
        if not (interval := self.sample.domain and self.sample.domain.on_axis(axis)):
            return first - reach, last + reach
        if interval.period:
            return interval.low, interval.high
        ends = interval.folded(np.array([first, last])).tolist()
        return max(min(ends) - reach, interval.low), min(max(ends) + reach, interval.high)

    def leaving_one_out(self, log: bool) -> Floats:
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
            staying *= self._own_kernels()
            with np.errstate(divide="ignore"):
                sums = np.logaddexp(sums, np.log(staying)) if log else sums + staying
        return self.normalise(sums, totals, log)

    def _own_kernels(self) -> Floats | float:
        """What a sample of weight 1 adds to the sum at its own place."""
        if not (domain := self.sample.domain):
            return 1.0 if self.factors is None else self.factors**-self.sources.dims
        reach = self.kernel.reach(max(self.rtol, 1e-16) / 1000)
        reaches = [reach * self.metric.scales[interval.axis] for interval in domain.intervals]
        return 1 + own_images(self.sources, domain.intervals, self.sample.cloud.points, reaches)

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
