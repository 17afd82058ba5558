"""The job that fastkde can enter: raw data in, each package's own choices, scored on the truth."""

from functools import partial

import jobs
import mixtures
import numpy as np
import peers
from oracle import as_rows

import kdefast
from comparison.races import Result, timed

N = 10_000
DENSITIES = {
    "Marron-Wand normal, 1-D": "normal",
    "Marron-Wand claw, 1-D": "claw",
    "Wand-Jones B (correlated normal), 2-D": "B",
    "Wand-Jones K (trimodal), 2-D": "K",
}
NODES = {1: 512, 2: 48}  # An axis, for those that have no grid of their own.


def _kdefast(data):
    grid = kdefast.density(data)
    return grid.axes, grid.values


def _on_our_grid(at, data):
    rows = as_rows(data)
    axes = [np.linspace(x.min(), x.max(), NODES[rows.shape[1]]) for x in rows.T]
    return axes, at(rows, jobs.nodes_of(axes))


def _statsmodels(data):
    if data.ndim > 1:
        return _on_our_grid(peers.statsmodels_at, data)
    nodes, values = peers.statsmodels_grid(data, "normal_reference", None)
    return nodes.T, values


def _kdepy(data):
    nodes, values = peers.kdepy_grid(data, "ISJ", None)
    return nodes.T, values


# Each takes the data, and returns the axes of a grid and the values on it.
ESTIMATORS = {
    "kdefast": _kdefast,
    "SciPy": partial(_on_our_grid, peers.scipy_at),
    "scikit-learn": partial(_on_our_grid, partial(peers.sklearn_at, h="scott")),
    "statsmodels": _statsmodels,
    "KDEpy": _kdepy,
    "fastkde": peers.fastkde_grid,
}


def race(density, n, effort, missing):
    """Contender -> its median time and its mean integrated squared error."""
    truth = mixtures.MIXTURES[density]
    samples = [mixtures.draw(density, n, seed) for seed in range(effort.samples)]
    results = {}
    for name, estimate in ESTIMATORS.items():
        if name in missing or (name == "KDEpy" and truth.dims > 1):  # Its selectors are 1-D.
            continue
        times, grids = zip(*[timed(partial(estimate, x), effort) for x in samples], strict=True)
        results[name] = Result(np.median(times), np.mean([_ise(truth, *grid) for grid in grids]))
    return results


def _ise(truth, axes, values):
    cell = np.prod([axis[1] - axis[0] for axis in axes])
    return np.sum((np.ravel(values) - truth.pdf(jobs.nodes_of(axes))) ** 2) * cell
