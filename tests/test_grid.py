import tracemalloc

import numpy as np
import pytest
from contract import check_grid
from datasets import expo, mixture, z
from numpy.testing import assert_allclose

import kdefast.grid
from kdefast import KDE, density

R = np.random.default_rng


def test_a_grid_coarser_than_the_bandwidth_has_true_values(method):
    grid = density(0.05 * z(1500), 0.003, size=64, limits=(-2, 2), method=method)
    assert grid.values[32] == pytest.approx(6.51533, abs=2e-5)


def test_nothing_wraps_round_the_edges(method):
    data = expo(500)
    grid = density(data, 0.3, limits=(data.min(), data.max()), method=method)
    assert grid.values[-1] == pytest.approx(0.002663, abs=1e-6)


def test_data_outside_the_window_counts(method):
    grid = density(z(200), 0.3, size=101, limits=(-1, 1), method=method)
    assert grid.values[50] == pytest.approx(0.382117, abs=1e-6)
    assert grid.mass == np.mean(abs(z(200)) <= 1)


def test_a_far_window_is_right_relative_to_its_own_peak(method):
    grid = density(z(200), 0.3, limits=(7, 8), method=method)
    assert grid.values[0] == pytest.approx(2.53708e-45, rel=3e-6, abs=0)
    assert grid.mass == 0


@pytest.mark.parametrize("start", [2.5, 4, 4.5, 5, 5.5, 6, 7])
def test_windows_across_the_tail_keep_the_contract(method, start):
    data = R(0).normal(size=(3000, 2))
    grid = density(data, 0.3, size=30, limits=[(start, start + 2), (-1, 1)], method=method)
    check_grid(grid, data, 0.3, 1e-6)


def test_values_are_in_ij_order():
    kde = KDE(mixture(R(0), 300, 3), 0.5)
    grid = kde.grid((4, 5, 6))
    nodes = np.stack(np.meshgrid(*grid.axes, indexing="ij"), axis=-1)
    assert_allclose(grid.values, kde.pdf(nodes), atol=2e-6 * grid.values.max())


def test_a_small_grid_works_in_five_dimensions():
    data = R(0).normal(size=(200, 5))
    check_grid(density(data, 1.0, size=4), data, 1.0, 1e-6)


@pytest.mark.parametrize("size", [(50, 40), (3, 900)])
def test_a_grid_made_in_slabs_is_the_same(monkeypatch, method, size):
    monkeypatch.setattr(kdefast.grid, "_SLAB_VALUES", 700)
    data = mixture(R(0), 1000, 2)
    check_grid(density(data, 0.3, size=size, method=method), data, 0.3, 1e-6)


@pytest.mark.parametrize("order", ["C", "F"])
def test_density_does_not_copy_float64_data(order):
    data = np.asarray(R(0).normal(size=(10**6, 2)), order=order)
    tracemalloc.start()
    density(data, size=64)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < data.nbytes / 3
