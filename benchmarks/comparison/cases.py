"""The jobs that all contenders do alike, and how their answers are scored."""

from dataclasses import dataclass
from functools import cached_property

import datasets
import jobs
import numpy as np
from oracle import as_rows

CHECKED = 64  # Points at which an answer meets the oracle.
REMOTE = 8  # How many of those are the farthest from the middle of the data.

SHAPES = {
    "": datasets.mixture,
    "Cauchy": datasets.heavy_tailed,
    "Student t3": lambda rng, n, dims: rng.standard_t(3, (n, dims)),
}


@dataclass(frozen=True)
class Case:
    """At the samples, unless it has a grid of `size` nodes an axis, or n `new` points."""

    n: int
    dims: int
    size: int | None = None
    new: bool = False
    kernel: str = "gaussian"
    shape: str = ""

    @property
    def task(self):
        grid = f"grid {self.size}" + (f"^{self.dims}" if self.dims > 1 else "")
        where = grid if self.size else "at n new points" if self.new else "at the samples"
        kernel = "" if self.kernel == "gaussian" else self.kernel.title()
        return ", ".join(filter(None, [where, f"{self.dims}-D", kernel, self.shape]))

    @property
    def name(self):
        return f"{self.task}, n = {self.n:,}"


TABLE = [
    Case(10**6, 1, size=1024),
    Case(10**5, 2, size=256),
    Case(10**5, 3, size=64),
    Case(10**5, 1),
    Case(10**5, 2),
    Case(10**5, 3),
    Case(20_000, 8, new=True),
    Case(1000, 1, size=512),
    Case(100, 2, new=True),
    Case(10**5, 1, size=1024, kernel="epanechnikov"),
    Case(10**5, 2, kernel="epanechnikov"),
    Case(10**5, 1, shape="Cauchy"),
    Case(10**5, 2, shape="Student t3"),
]
ERROR_SWEEPS = [Case(30_000, 1), Case(30_000, 2)]
SIZE_SWEEPS = [Case(10**7, 1, size=1024), Case(10**6, 2)]


class Job:
    """A case with its data, its bandwidth and its exact answer."""

    def __init__(self, case):
        self.case, self.dims, self.kernel = case, case.dims, case.kernel
        drawn = SHAPES[case.shape](np.random.default_rng(0), case.n * (1 + case.new), case.dims)
        drawn = drawn[:, 0] if case.dims == 1 else _whitened(drawn, case.n)
        self.data = drawn[: case.n]
        self.h = _bandwidth(as_rows(self.data), case.kernel)
        self.low, self.high = as_rows(self.data).min(axis=0), as_rows(self.data).max(axis=0)
        self.width = float(np.max(self.high - self.low) / self.h)  # In bandwidths.
        self.points = drawn[case.n :] if case.new else self.data
        if case.size:
            # statsmodels has no other limits, and everyone is to have the same nodes.
            self.limits = np.c_[self.low - 3 * self.h, self.high + 3 * self.h]
            nodes = jobs.nodes_of([np.linspace(*ends, case.size) for ends in self.limits])
            self.points = nodes[:, 0] if case.dims == 1 else nodes

    @cached_property
    def order(self):
        """Indices of all the points: those that are checked, and then the rest at random."""
        rows = as_rows(self.data if self.case.size else self.points)
        by_distance = np.argsort(np.linalg.norm(rows - np.median(rows, axis=0), axis=1))
        checked = np.r_[by_distance[-REMOTE:], : CHECKED - REMOTE]
        if self.case.size:  # Most nodes are empty, so take those that are nearest to samples.
            shares = (rows[checked] - self.limits[:, 0]) / np.ptp(self.limits, axis=1)
            places = np.rint(shares * (self.case.size - 1)).astype(int)
            checked = np.ravel_multi_index(places.T, (self.case.size,) * self.dims)
        rest = np.random.default_rng(1).permutation(len(self.points))
        return np.r_[checked, rest[~np.isin(rest, checked)]]

    @cached_property
    def exact(self):
        points = as_rows(self.points)[self.order[:CHECKED]]
        return jobs.exact_pdf(self.data, points, self.h, self.kernel)

    def error(self, checked_values):
        """The largest: over the peak for a grid, and otherwise over each value."""
        scale = self.exact.max() if self.case.size else self.exact
        return float(np.max(abs(checked_values - self.exact) / scale))


def _whitened(rows, n):
    """SciPy's kernel has the shape of the covariance, so the first n rows get a round one."""
    return rows @ np.linalg.inv(np.linalg.cholesky(np.cov(rows[:n].T))).T


def _bandwidth(rows, kernel):
    """Scott's rule, on a scale that heavy tails leave alone. A radius for the same variance."""
    (n, dims), (lower, upper) = rows.shape, np.percentile(rows[:10_000], [25, 75], axis=0)
    scale = np.minimum(rows.std(axis=0), (upper - lower) / 1.349).mean()
    return float(
        scale * n ** (-1 / (dims + 4)) * (1 if kernel == "gaussian" else (dims + 4) ** 0.5)
    )
