"""Random problems for fitting the planner and for judging it."""

import time
from typing import NamedTuple

import numpy as np
from datasets import SHAPES
from oracle import KERNELS

import kdefast


def normal(rng, n, dims):
    return rng.normal(size=(n, dims))


def log_normal(rng, n, dims):
    return rng.lognormal(size=(n, dims))


def curve(rng, n, dims):
    """Near a line that winds through all the dimensions."""
    along = rng.uniform(0, 6, (n, 1))
    return 2 * np.sin(along * rng.uniform(0.3, 2, dims) + np.arange(dims)) + 0.05 * normal(
        rng, n, dims
    )


FITTING_SHAPES = [normal, SHAPES["sharp_edged"]]
JUDGING_SHAPES = [log_normal, curve, *(s for s in SHAPES.values() if s not in FITTING_SHAPES)]


class Problem(NamedTuple):
    shape: str
    data: np.ndarray
    points: np.ndarray | None  # None for the samples.
    h: float
    kernel: str
    rtol: float

    def kde(self, method):
        return kdefast.KDE(self.data, self.h, kernel=self.kernel, rtol=self.rtol, method=method)

    def __str__(self):
        (n, dims), m = self.data.shape, "n" if self.points is None else len(self.points)
        return (
            f"{self.shape}, {dims}-D, n = {n}, m = {m}, {self.kernel}, "
            f"h = {self.h:.2g}, rtol {self.rtol:g}"
        )


def random_problem(rng, shapes, most_pairs):
    dims = int(rng.choice([1, 1, 2, 2, 2, 3, 3, 4, 5, 8, 16, 40]))
    n, m = most_pairs, 2
    while n * m * max(1, dims / 8) > most_pairs or (n + m) * dims > 4e6:
        n, m, at_samples = (
            int(10 ** rng.uniform(2, 6)),
            int(10 ** rng.uniform(0, 5.5)),
            rng.random() < 0.3,
        )
        m = n if at_samples else m
    shape = shapes[rng.integers(len(shapes))]
    both = rng.permutation(shape(rng, n + m, dims))
    kernel = "gaussian" if rng.random() < 0.65 else str(rng.choice(KERNELS[1:]))
    h = n ** (-1 / (dims + 4)) * 10 ** rng.uniform(-1, 0.8) * (1 if kernel == "gaussian" else 2)
    rtol = float(rng.choice([1e-3, 1e-6, 1e-6, 1e-9]))
    return Problem(shape.__name__, both[:n], None if at_samples else both[n:], h, kernel, rtol)


def best_time(prepare, run):
    """The least of a few times of ``run(prepare())``."""
    times = []
    while len(times) < 2 or (sum(times) < 0.06 and len(times) < 30):
        prepared = prepare()
        start = time.perf_counter()
        run(prepared)
        times.append(time.perf_counter() - start)
        if times[0] > 0.3:
            break
    return min(times)
