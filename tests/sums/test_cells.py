import numpy as np
import oracle
import pytest
from choices import seeded, some_weights
from contract import assert_within, check_grid
from datasets import SHAPES

from kdefast import density
from kdefast.sums import costs
from kdefast.sums.cells import FOURTH_DERIVATIVES
from kdefast.sums.choice import Cheapest


@pytest.fixture(autouse=True)
def always_by_cells(monkeypatch):
    monkeypatch.setattr(costs, "cells", lambda *_: 0.0)
    monkeypatch.setattr(costs, "PLANNING", 0.0)
    monkeypatch.setattr(costs, "CELLS_CALL", 0.0)


@pytest.mark.parametrize("kernel", FOURTH_DERIVATIVES)
@pytest.mark.parametrize("size", [9, 400])
def test_the_cells_alone_get_every_node_right(monkeypatch, simd_level, kernel, size):
    calls, original = [], Cheapest.sum
    monkeypatch.setattr(Cheapest, "sum", lambda *given: calls.append(1) or original(*given))
    rng = seeded(kernel)
    data, weights = SHAPES["mixture"](rng, 2000, 1), rng.random(2000)
    grid = density(data, 0.37, kernel=kernel, weights=weights, size=size, limits=(-2.2, 7))
    exact = oracle.pdf(data, grid.axes[0], 0.37, kernel, weights)
    assert len(calls) == 1
    assert_within(grid.values, exact, 1e-7 * exact.max())
    assert ((grid.values == 0) == (exact == 0)).all()


@pytest.mark.parametrize("kernel", FOURTH_DERIVATIVES)
@pytest.mark.parametrize("shape", SHAPES)
def test_curves_keep_the_contract(shape, kernel):
    rng = seeded(shape, kernel)
    data = SHAPES[shape](rng, 3000, 1)
    for rtol in (1e-2, 1e-6, 1e-11):
        weights, h = (
            some_weights(rng, 3000, rng.choice(["none", "skewed"])),
            10 ** rng.uniform(-2, 1),
        )
        options = {"size": rng.integers(2, 300), "limits": data[1500] + [-2, 3], "rtol": rtol}
        grid = density(data, h, kernel=kernel, weights=weights, **options)
        check_grid(grid, data, h, rtol, kernel, weights)


@pytest.mark.parametrize(("h", "size"), [(2, 21), (1, 41), (3, 61), (2.5, 11)])
def test_points_at_exactly_the_uniform_kernels_edge_count(h, size):
    data = seeded().integers(21, size=5000)
    grid = density(data, h, kernel="uniform", size=size, limits=(0, 20))
    exact = oracle.pdf(data, grid.axes[0], h, "uniform")
    assert_within(grid.values, exact, 1e-12)


@pytest.mark.parametrize(("kernel", "low"), [("triweight", 0.9995), ("exponential", 40)])
def test_a_window_that_only_grazes_the_estimate_is_summed_again(kernel, low):
    data = seeded().uniform(-1e-4, 0, (3000, 1))
    grid = density(data, 1.0, kernel=kernel, size=50, limits=(low, low + 1))
    check_grid(grid, data, 1.0, 1e-6, kernel)


def test_the_rounding_of_many_tied_points_is_allowed_for():
    options = {"kernel": "triangular", "size": 11, "limits": (-1, 2.1), "rtol": 1e-11}
    grid = density(np.full(3_000_000, 0.3), 0.7, weights=np.full(3_000_000, 0.1), **options)
    check_grid(grid, np.array([[0.3]]), 0.7, 1e-11, "triangular")
