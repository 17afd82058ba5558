"""The data of the benchmarks, and the exact values that errors are measured against."""

import timeit
from functools import lru_cache

import datasets
import numpy as np
import oracle
import pytest


@lru_cache(maxsize=1)
def data_and_bandwidth(n, dims):
    """The flight delays if n is "flights", and otherwise the mixture. h is near Scott's rule."""
    if n == "flights":
        data = np.ascontiguousarray(datasets.flight_delays().dropna())
    else:
        data = datasets.mixture(np.random.default_rng(0), n, dims)
    h = float(data.std(axis=0).mean() * len(data) ** (-1 / (dims + 4)))
    return data[:, 0].copy() if dims == 1 else data, h


def seconds_of(function):
    function()
    repeats, total = timeit.Timer(function).autorange()
    return np.median(timeit.repeat(function, number=1, repeat=max(3, int(repeats / total))))


def exact_pdf(data, points, bandwidth, kernel="gaussian"):
    ones = np.ones(len(data))
    sums = [oracle.kernel_sum(data, point[None], bandwidth, ones, kernel)[0] for point in points]
    peak = np.exp(oracle.log_peak(kernel, bandwidth, points.shape[1]))
    return np.array(sums) * peak / len(data)


def _some_rows(values, n):
    """A few at random, with the highest and the lowest: as many as NumPy can sum in seconds."""
    count = int(np.clip(1e8 / n, 10, 200))
    return np.r_[
        np.random.default_rng(1).choice(len(values), count), values.argmax(), values.argmin()
    ]


def error_of_peak(data, bandwidth, nodes, values, kernel="gaussian"):
    """The largest error at some of the grid's higher nodes, over the peak."""
    high = np.flatnonzero(values > 1e-3 * values.max())
    rows = high[_some_rows(values[high], len(data))]
    exact = exact_pdf(data, nodes[rows], bandwidth, kernel)
    return float(abs(values[rows] - exact).max() / exact.max())


def relative_error(data, bandwidth, points, values, kernel="gaussian"):
    """The largest at some points."""
    rows = _some_rows(values, len(data))
    exact = exact_pdf(data, oracle.as_rows(points)[rows], bandwidth, kernel)
    return float(abs(values[rows] / exact - 1).max())


def nodes_of(axes):
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))


def nodes_and_values(grid):
    return nodes_of(grid.axes), grid.values.ravel()


def entrants(table):
    """One test per contender, from rows that start with the job's name and end with its peers."""
    return [
        pytest.param(*row, contender, id=f"{row[0]}: {contender}")
        for *row, peers in table
        for contender in ["kdefast", *peers]
    ]
