import numpy as np
import oracle
import pytest
from choices import seeded, some_bandwidth, some_weights
from contract import assert_within, check_grid
from datasets import SHAPES

from kdefast import density
from kdefast.sums import costs
from kdefast.sums.sweep import POWERS
from kdefast.sums.tree import Tree


@pytest.fixture(autouse=True)
def always_sweep(monkeypatch):
    monkeypatch.setattr(costs, "sweep", lambda *_: 0.0)
    monkeypatch.setattr(costs, "PLANNING", 0.0)


@pytest.mark.parametrize("kernel", POWERS)
def test_every_node_is_right_and_empty_ones_are_zero(monkeypatch, simd_level, kernel):
    monkeypatch.delattr(Tree, "_prepare")  # The sweep must do it alone.
    rng = seeded(kernel)
    data, weights, h = SHAPES["mixture"](rng, 700, 2), rng.random(700), [0.5, 0.3]
    grid = density(data, h, kernel=kernel, weights=weights, size=(70, 45), limits=(-2.2, 3))
    nodes = np.stack(np.meshgrid(*grid.axes, indexing="ij"), axis=-1).reshape(-1, 2)
    exact = oracle.pdf(data, nodes, h, kernel, weights)
    assert_within(grid.values.ravel(), exact, 1e-11 * exact.max())
    assert ((grid.values.ravel() == 0) == (exact == 0)).all()


@pytest.mark.parametrize("rtol", [1e-3, 1e-7, 1e-11])
@pytest.mark.parametrize("shape", SHAPES)
def test_heat_maps_keep_the_contract(shape, rtol):
    rng = seeded(shape, rtol)
    data, weights = (
        SHAPES[shape](rng, 8000, 2),
        some_weights(rng, 8000, rng.choice(["none", "skewed"])),
    )
    h, kernel = (
        some_bandwidth(rng, 2, "per axis", 10 ** rng.uniform(-1, 1)),
        rng.choice(list(POWERS)),
    )
    limits = data[len(data) // 2][:, None] + [-2, 3]
    size = rng.integers(60, 300, 2)
    grid = density(data, h, kernel=kernel, weights=weights, rtol=rtol, size=size, limits=limits)
    check_grid(grid, data, h, rtol, kernel, weights)


def test_a_window_that_only_grazes_the_supports_is_summed_again():
    data = seeded().uniform(-1e-4, 0, (3000, 2))
    grid = density(data, 1.0, kernel="triweight", size=50, limits=[(-0.5, 0.5), (0.9995, 2)])
    check_grid(grid, data, 1.0, 1e-6, "triweight")


def test_slabs_of_one_row(monkeypatch):
    monkeypatch.setattr("kdefast.grid._SLAB_VALUES", 100)
    data = seeded().normal(size=(300, 2))
    grid = density(data, 0.8, kernel="biweight", size=(7, 40), limits=(-2, 2))
    check_grid(grid, data, 0.8, 1e-6, "biweight")
