"""What a kernel sum is over, what is asked of it, and what a method offers."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

import numpy as np

from kdefast import _core
from kdefast.arrays import Cloud, Floats, Indices
from kdefast.kernels import Kernel
from kdefast.sums.mesh import Mesh
from kdefast.sums.metric import Metric
from kdefast.sums.slopes import slope_rows

ROUNDING_RTOL = 1e-12  # Below this, sums are direct.


@dataclass(slots=True)
class Sources:
    """Weighted points under a kernel. Each of the k columns of weights makes one sum."""

    cloud: Cloud
    weights: Floats | None  # (n, k) and non-negative; None is one column of ones.
    totals: list[float]  # Of the columns.
    metric: Metric
    kernel: Kernel
    # Factors of at least 1 on each source's squared distances, for kernels narrower than H.
    squeezes: Floats | None = None
    is_borrowed: bool = False  # For one call, and perhaps too large to copy. See blocks.py.
    count: int = field(init=False)
    dims: int = field(init=False)

    def __post_init__(self) -> None:
        self.count, self.dims = self.cloud.points.shape

    def column(self, index: int) -> Floats | None:
        return None if self.weights is None else self.weights[:, index : index + 1]

    def weights_at(self, rows: Indices | slice) -> Floats | float:
        """The first column's weights."""
        return 1.0 if self.weights is None else self.weights[rows, 0]

    def subset(self, rows: Indices) -> "Sources":
        weights = None if self.weights is None else self.weights[rows]
        totals = [float(len(rows))] if weights is None else weights.sum(axis=0).tolist()
        squeezes = None if self.squeezes is None else self.squeezes[rows]
        cloud = self.cloud.subset(rows)
        return Sources(cloud, weights, totals, self.metric, self.kernel, squeezes)


@dataclass(slots=True)
class Request:
    """The (k, m) sums of ``weight * K(u) / K(0)`` at some targets, to ``atol + rtol * sum``."""

    targets: Cloud
    rtol: float
    atol: list[float]  # One per column.
    log: bool = False  # Return logarithms, which never underflow. atol is zero.
    # The source that each target is, and leaves out. There is one column.
    own: Indices | None = None
    # If not None, rtol may be taken of the largest sum, or of this value if that is more. There is
    # one column.
    peak: float | None = None
    mesh: Mesh | None = None  # If the targets are a grid, and there is a `peak`.
    # Also give derivatives with respect to u, up to this order, in the rows of `slope_rows`. There
    # is one column. With `log`, they are divided by the sum.
    order: int = 0
    # Per target, what its sum is to be added to, and of which rtol may be taken as well.
    beside: Floats | None = None
    # Hints. More targets will follow, so build for all; make lattices finer, to certify more tails.
    is_one_of_many: bool = False
    headroom: float = 1.0
    squeezes: Floats | None = None  # Per target, as for sources. Lattices do not serve them.
    count: int = field(init=False)

    def __post_init__(self) -> None:
        self.count = len(self.targets.points)
        if self.rtol > 0.1:  # The error bounds treat it as small.
            self.rtol = 0.1
        if self.peak is None:
            self.mesh = None

    @property
    def is_pointwise(self) -> bool:
        return self.peak is None

    @property
    def lattice_rtol(self) -> float:
        finer = self.rtol / self.headroom
        return finer if finer >= 1e-10 else min(self.rtol, 1e-10)

    @property
    def rows(self) -> int:
        """Of the answer."""
        return len(slope_rows(len(self.targets.low), self.order)) if self.order else len(self.atol)

    def allows(self, error: float, sums: Floats) -> bool:
        """Whether a grid's sums, each within that error, are within half of rtol."""
        peak = max(self.peak or 0.0, sums.max() - error)
        return bool(error <= self.atol[0] + self.rtol / 2 * peak)

    def subset(self, rows: Indices, targets: Cloud | None = None) -> "Request":
        """`targets` are those rows, if they are already at hand."""
        own = None if self.own is None else self.own[rows]
        beside = None if self.beside is None else self.beside[rows]
        squeezes = None if self.squeezes is None else self.squeezes[rows]
        targets = targets or self.targets.subset(rows)
        return replace(self, targets=targets, own=own, mesh=None, beside=beside, squeezes=squeezes)

    def part(self, rows: slice) -> "Request":
        """A subset that shares this one's arrays and box."""
        own = None if self.own is None else self.own[rows]
        beside = None if self.beside is None else self.beside[rows]
        targets = self.targets._replace(points=self.targets.points[rows])
        return replace(self, targets=targets, own=own, mesh=None, beside=beside)

    def moved(self, targets: Cloud) -> "Request":
        return replace(self, targets=targets, mesh=None)

    def with_share(self, share: float) -> "Request":
        """Of the tolerance."""
        return replace(self, rtol=share * self.rtol, atol=[share * atol for atol in self.atol])

    def given_peak(self, peak: float) -> "Request":
        """A pointwise request that meets this one, given a lower bound of the largest sum."""
        spare = self.rtol / 2 * max(peak, self.peak or 0.0)
        return replace(self, rtol=self.rtol / 2, atol=[self.atol[0] + spare], peak=None)

    def effective_atol(self, sources: Sources) -> list[float]:
        """Tiny sums may be zero, and without an absolute floor no far source could be dropped."""
        floor = 0.0 if self.log else 1e-290 * self.rtol / sources.count
        return [max(a, floor * total) for a, total in zip(self.atol, sources.totals, strict=True)]

    def summation(self, sources: Sources) -> _core.Summation:
        kernel, metric, atol = sources.kernel, sources.metric.core, self.effective_atol(sources)
        return _core.Summation(
            kernel.code, metric, self.rtol, atol, self.log, kernel.table, self.order
        )

    def zeros(self) -> Floats:
        """The answer when there are no sources."""
        sums = np.zeros((self.rows, self.count))
        sums[: len(self.atol)] = -np.inf if self.log else 0.0
        return sums


def stretches(request: Request) -> list[slice]:
    """Of its targets, for passes by NumPy. In few dimensions, those cost most outside the cache."""
    size = 1 << (17 if len(request.targets.low) <= 2 else 21)
    return [slice(start, start + size) for start in range(0, request.count, size)]


Run = Callable[[Request], Floats]
Refine = Callable[[float], "Offer | None"] | None


class Offer(NamedTuple):
    """One method's way to answer a request."""

    method: str
    seconds: float  # Predicted, in all.
    building: float  # The part of that which later requests would not pay again.
    run: Run
    describe: Callable[[], dict[str, object]] = dict
    # Given the best rival's seconds, a better-informed offer if that is worth the time to make.
    refine: Refine = None
    refining: float = 0.0  # About the seconds that it would take.


class Method(Protocol):
    def offer(self, request: Request, to_beat: float, credit: float) -> Offer | None:
        """None if its seconds, less `credit` for building, plainly exceed `to_beat`."""


class Sums(Protocol):
    """Answers requests on some sources, all at one rtol, and keeps what it builds."""

    def sum(self, request: Request) -> Floats: ...


class PlannedSums(Sums, Protocol):
    def explain(self, request: Request) -> Offer: ...
