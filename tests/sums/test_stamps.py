import numpy as np
import oracle
import pytest
from choices import seeded, some_bandwidth, some_weights
from contract import Exact, assert_within, check_grid
from datasets import SHAPES

from kdefast import density, grid
from kdefast.sums import costs
from kdefast.sums.binned import Binned
from kdefast.sums.direct import Direct
from kdefast.sums.tree import Tree


@pytest.fixture
def always_stamp(monkeypatch):
    monkeypatch.setattr(costs, "stamps", lambda *_: -1.0)
    monkeypatch.setattr(costs, "STAMPS_CALL", -1.0)
    monkeypatch.setattr(costs, "PLANNING", 0.0)


def check_every_node(found, data, bandwidth, kernel="gaussian", weights=None, rtol=1e-6):
    nodes = np.stack(np.meshgrid(*found.axes, indexing="ij"), axis=-1).reshape(-1, len(found.axes))
    exact = Exact(data, nodes, bandwidth, kernel, weights)
    assert_within(found.values.ravel(), exact.pdf, rtol * exact.pdf.max() + exact.floor)


@pytest.mark.parametrize("size", [(301,), (37, 21), (19, 5, 11)])
@pytest.mark.parametrize("kernel", oracle.KERNELS)
def test_every_node_is_right(monkeypatch, always_stamp, simd_level, kernel, size):
    monkeypatch.delattr(Tree, "_prepare")
    monkeypatch.setattr(Direct, "sum", None)
    rng, dims = seeded(kernel, size), len(size)
    data, weights = SHAPES["mixture"](rng, 150, dims), rng.random(150)
    bandwidth = some_bandwidth(rng, dims, "matrix", 0.7)
    found = density(data, bandwidth, kernel=kernel, weights=weights, size=size, limits=(-2.2, 3))
    check_every_node(found, data, bandwidth, kernel, weights)


def test_integers_at_exactly_h_are_inside(always_stamp):
    data = seeded().integers(0, 20, (200, 2)).astype(float) + 1e9
    found = density(data, 5, kernel="uniform", size=30, limits=(1e9 - 5, 1e9 + 24))
    check_every_node(found, data, 5, "uniform", rtol=1e-13)


@pytest.mark.parametrize("dims", [1, 2, 3])
@pytest.mark.parametrize("shape", SHAPES)
def test_any_window_keeps_the_contract(always_stamp, shape, dims):
    rng = seeded(shape, dims)
    for _ in range(4):
        data, weights = SHAPES[shape](rng, 2000, dims), some_weights(rng, 2000, "skewed")
        h = some_bandwidth(rng, dims, rng.choice(["per axis", "matrix"]), 10 ** rng.uniform(-2, 0))
        kernel, rtol = rng.choice(["gaussian", *oracle.KERNELS]), 10 ** rng.uniform(-10, -2)
        limits = data[1000][:, None] + 10 ** rng.uniform(-1, 2) * (
            rng.uniform(-1, 1) + np.r_[-1, 1]
        )
        options = {"kernel": kernel, "weights": weights, "rtol": rtol, "limits": limits}
        found = density(data, h, size=rng.integers(2, 30, dims), **options)
        check_grid(found, data, h, rtol, kernel, weights)


@pytest.mark.parametrize("slab", [1 << 23, 2000])
def test_stragglers_fill_in_round_a_lattice(monkeypatch, slab):
    monkeypatch.setattr(grid, "_SLAB_VALUES", slab)
    monkeypatch.delattr(Binned, "_sum_again")
    rng = seeded()
    data = np.r_[0.2 * rng.normal(size=(1500, 2)), rng.uniform(-60, 60, (60, 2))]
    bandwidth = 0.09 * np.array([[1, 0.6], [0.6, 1]])
    found = density(data, bandwidth, size=61, limits=(-15, 45), method="binned", rtol=1e-9)
    check_every_node(found, data, bandwidth, rtol=1e-9)


@pytest.mark.parametrize("width", [1e-308, 1e-14, 1e-4])
def test_a_window_far_narrower_than_the_bandwidth_loses_no_source(always_stamp, width):
    data = seeded().integers([-3, 0], [4, 100], (200, 2)).astype(float)
    found = density(data, 3, kernel="uniform", size=(20, 100), limits=[(-width, 0), (0, 99)])
    check_every_node(found, data, 3, "uniform")


@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov"])
def test_slabs_of_one_row_are_stamped(monkeypatch, always_stamp, kernel):
    monkeypatch.setattr(grid, "_SLAB_VALUES", 100)
    monkeypatch.setattr(Direct, "sum", None)
    data = seeded().normal(size=(100, 2))
    found = density(data, 0.5, kernel=kernel, size=(9, 40), limits=(-2, 2))
    check_every_node(found, data, 0.5, kernel)
