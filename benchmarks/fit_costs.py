"""Fit the planner's rates to this machine, and write them into src/kdefast/sums/costs.py.

Usage: PYTHONPATH=tests python benchmarks/fit_costs.py    (a minute or two, on an idle machine)

Each prediction is linear in the rates, so setting one rate to 1 and the others to 0 gives its
column of the design matrix. The fit is non-negative least squares on relative error.
"""

import re
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
from problems import FITTING_SHAPES, best_time, random_problem
from scipy.optimize import nnls

from kdefast import _core
from kdefast.arrays import Cloud
from kdefast.kernels import GAUSSIAN, KERNELS
from kdefast.sums import binned, costs
from kdefast.sums.cells import FOURTH_DERIVATIVES, Cells
from kdefast.sums.choice import without_lattices
from kdefast.sums.direct import Direct
from kdefast.sums.mesh import Mesh
from kdefast.sums.metric import Metric
from kdefast.sums.problem import Request, Sources
from kdefast.sums.spline import ORDERS, Spline
from kdefast.sums.stamps import Stamps
from kdefast.sums.tree import Tree

FILE = Path(__file__).parent.parent / "src/kdefast/sums/costs.py"
FITTED = FILE.read_text().partition("# These only steer")[0]
NAMES = re.findall(r"^([A-Z_0-9]+) = \d", FITTED, re.MULTILINE)


def sum_problem(data, points, h, kernel, rtol, columns=1):
    weights = None if columns == 1 else np.ones((len(data), columns), order="F")
    cloud, metric = Cloud.copy_of(data), Metric([h] * data.shape[1])
    sources = Sources(cloud, weights, [float(len(data))] * columns, metric, kernel)
    return sources, Request(cloud if points is None else Cloud.of(points), rtol, [0.0] * columns)


def rehearsed(sources, request):
    offer = Tree(sources).offer(request, np.inf, 0.0)
    return (offer.refine and offer.refine(np.inf)) or offer


def pair_trials(rng):
    """Yields predictions, as functions of the rates, with the seconds measured."""
    _, data, points, h, kernel, rtol = random_problem(rng, FITTING_SHAPES, 1e9)
    sources, request = sum_problem(data, points, h, KERNELS[kernel], rtol, rng.choice([1, 1, 1, 4]))
    if sources.count * request.count < 2e8:
        yield (
            partial(costs.direct, sources, request),
            best_time(lambda: request, Direct(sources).sum),
        )

    with mock.patch.object(costs, "walk", wraps=costs.walk) as walk:
        seconds = best_time(lambda: rehearsed(sources, request), lambda o: o.run(request))
    if request.count >= 64 and "fits" in walk.call_args.args[2]:  # It was rehearsed.
        yield partial(costs.walk, *walk.call_args.args), seconds


def building_trials(rng):
    dims = int(rng.choice([1, 2, 3, 5, 8, 30]))
    data = rng.normal(size=(int(10 ** rng.uniform(4, 7) / dims), dims))
    metric = Metric([1.0] * dims).core
    yield (
        partial(costs.tree_building, *data.shape),
        best_time(lambda: data, lambda x: _core.Tree(x, None, metric)),
    )


def lattice_trials(rng):
    dims, order = int(rng.integers(1, 4)), int(rng.choice(ORDERS))
    spline = Spline(order, dims, float(rng.choice([1e-3, 1e-6, 1e-8])), True)
    data = rng.normal(size=(int(10 ** rng.uniform(2, 6.2)), dims)).clip(-3, 3)
    h = 6 * spline.cells / 10 ** (rng.uniform(dims + 1, 4.5 + 0.9 * dims) / dims)
    sources, request = sum_problem(data, None, h, GAUSSIAN, 1e-3)

    def offer(_):
        return binned.Binned(sources, without_lattices(sources)).offer(request, np.inf, 0.0)

    with mock.patch.object(binned, "splines", return_value=(spline,)):
        plan = offer(None).describe()
        if plan["lattices"] != 1 or plan["stragglers"] or h > 3:
            return
        seconds = best_time(lambda: None, lambda _: offer(None).run(request))
    yield (
        lambda: (
            costs.PATCH
            + plan["nodes"] * costs.lattice_node(dims, spline.tap_count, spline.prefers_fft)
            + 2 * len(data) * costs.stencil(dims, order)
        ),
        seconds,
    )


def sweep_trials(rng):
    size, radius = int(10 ** rng.uniform(2, 3.2)), 10 ** rng.uniform(0.3, 1.7)
    data = rng.uniform(0, size, (int(10 ** rng.uniform(3, 6)), 2))
    grid = [size] * 2, [radius] * 2
    seconds = best_time(
        lambda: data, lambda x: _core.sweep(x, None, _core.Frame([0, 0], [1, 1]), *grid, 2)
    )
    yield partial(costs.sweep, len(data), *grid[::-1]), seconds


def cells_trials(rng):
    data = rng.normal(size=(int(10 ** rng.uniform(2, 6.5)), 1))
    nodes = np.linspace(-4, 4, int(10 ** rng.uniform(2, 3.7)))
    kernel = KERNELS[rng.choice(list(FOURTH_DERIVATIVES))]
    sources, request = sum_problem(data, nodes[:, None], 10 ** rng.uniform(-2, 0), kernel, 1e-6)
    request.peak, request.mesh = 0.0, Mesh([nodes], sources.metric)
    with mock.patch.object(costs, "cells", wraps=costs.cells) as cells:
        offer = Cells(sources, without_lattices(sources)).offer(request, np.inf, 0.0)
    yield partial(costs.cells, *cells.call_args.args), best_time(lambda: request, offer.run)


def stamps_trials(rng):
    dims, kernel = int(rng.integers(1, 4)), KERNELS[rng.choice(["gaussian", "epanechnikov"])]
    size, across = int(10 ** (rng.uniform(dims + 1.5, 6) / dims)), 10 ** rng.uniform(0, 1.5)
    data = rng.uniform(
        0, size, (int(10 ** rng.uniform(4.5, 7.3) / across ** (dims - 0.5)) + 9, dims)
    )
    sources, request = sum_problem(data, data[:1], across / 2 / kernel.reach(1e-8), kernel, 1e-6)
    request.targets = Cloud(data[:1], [0.0] * dims, [size - 1.0] * dims)  # Only its box is read.
    request.peak, request.mesh = 0.0, Mesh([np.arange(size * 1.0)] * dims, sources.metric)
    with mock.patch.object(costs, "stamps", wraps=costs.stamps) as stamps:
        offer = Stamps(sources).offer(request, np.inf, 0.0)
    yield partial(costs.stamps, *stamps.call_args.args), best_time(lambda: request, offer.run)


def main():
    rng = np.random.default_rng(1)
    trials = [t for _ in range(300) for t in pair_trials(rng)]
    trials += [t for _ in range(40) for t in building_trials(rng)]
    trials += [t for _ in range(400) for t in lattice_trials(rng)]
    trials += [t for _ in range(30) for t in sweep_trials(rng)]
    trials += [t for _ in range(60) for t in cells_trials(rng)]
    trials += [t for _ in range(80) for t in stamps_trials(rng)]
    design = np.empty((len(trials), len(NAMES)))
    for column, name in enumerate(NAMES):
        with mock.patch.multiple(costs, **{other: float(other == name) for other in NAMES}):
            design[:, column] = [predict() / seconds for predict, seconds in trials]
    scales = np.linalg.norm(design, axis=0).clip(1e-300)
    rates = nnls(design / scales, np.ones(len(trials)))[0] / scales

    text = FILE.read_text()
    for name, rate, used in zip(NAMES, rates, design.any(axis=0), strict=True):
        if used:
            text = re.sub(rf"^{name} = \S+", f"{name} = {rate:.1e}", text, flags=re.MULTILINE)
    FILE.write_text(text)
    spread = np.quantile(design @ rates, [0.05, 0.5, 0.95]).round(2)
    print(f"{len(trials)} trials; predicted over measured, at 5%, 50% and 95%: {spread}")


if __name__ == "__main__":
    main()
