"""Sources and their domain in small coordinates, in which float64 has room for a quadrature."""

import math
from dataclasses import replace

import numpy as np

from kdefast.arrays import Cloud, Floats
from kdefast.domain import Domain, Interval
from kdefast.runs import Runs
from kdefast.sums.problem import Sources

_COARSEST = 1e-9  # Of a bandwidth, the rounding of a node that does no harm.


def is_coarse(sources: Sources) -> bool:
    sides = zip(sources.cloud.low, sources.cloud.high, sources.metric.section_widths(), strict=True)
    return any(math.ulp(max(-low, high)) > _COARSEST * width for low, high, width in sides)


class Compact:
    """Along each axis, the gaps that no kernel crosses are closed."""

    def __init__(self, sources: Sources, domain: Domain) -> None:
        self._runs, intervals = [], []
        for axis, scale in enumerate(sources.metric.scales):
            interval = domain.on_axis(axis)
            ends = [end for end in interval[1:3] if math.isfinite(end)] if interval else []
            values = np.append(sources.cloud.points[:, axis], ends)
            self._runs.append(runs := Runs(values, 2 * sources.kernel.reach(1e-20) * scale))
            if interval:
                low, high = runs.closed(np.array(interval[1:3])).tolist()
                intervals.append(Interval(axis, low, high, interval.period and high - low))
        self.sources = replace(sources, cloud=Cloud.of(self.closed(sources.cloud.points)))
        self.domain = domain._replace(intervals=tuple(intervals))

    def closed(self, points: Floats) -> Floats:
        return np.array([runs.closed(x) for runs, x in zip(self._runs, points.T, strict=True)]).T
