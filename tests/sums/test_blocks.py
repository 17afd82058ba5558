import numpy as np
import oracle
import pytest
from contract import assert_within, check_grid

import kdefast
from kdefast.sums import blocks, rim
from kdefast.sums.tree import Tree


@pytest.fixture
def sizes(monkeypatch):
    """Makes blocks small, and lists the rows in each that is summed."""
    seen, block = [], blocks._block

    def listed(sources, rows):
        seen.append(len(sources.cloud.points[rows]))
        return block(sources, rows)

    monkeypatch.setattr(blocks, "BLOCK_VALUES", 1200)
    monkeypatch.setattr(blocks, "_block", listed)
    return seen


@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov"])
@pytest.mark.parametrize(("dims", "method"), [(2, "tree"), (5, "auto"), (5, "direct")])
@pytest.mark.parametrize("atol", [0.0, 0.01])
def test_sums_by_blocks_keep_the_tolerance(sizes, kernel, dims, method, atol):
    rng = np.random.default_rng(0)
    sources, targets = rng.normal(size=(2000, dims)), 2 * rng.normal(size=(50, dims))
    weights = np.c_[np.linspace(-1, 1, 2000), np.ones(2000)]
    matrix = np.eye(dims) + 0.3
    found = kdefast.kernel_sum(
        sources, targets, matrix, weights=weights, kernel=kernel, method=method, atol=atol
    )
    exact, scale = (
        oracle.kernel_sum(sources, targets, matrix, w, kernel) for w in (weights, abs(weights))
    )
    assert_within(found, exact, atol + 1e-6 * scale + 1e-12)
    assert sum(sizes) == 2000


@pytest.mark.parametrize("rtol", [1e-2, 1e-8])
def test_a_grid_of_sorted_data_is_within_rtol_of_the_whole_peak(sizes, rtol):
    data = np.sort(np.random.default_rng(0).normal(size=5000))
    check_grid(kdefast.density(data, 0.05, size=200, method="fgt", rtol=rtol), data, 0.05, rtol)
    assert sum(sizes) == 5000


def test_a_kde_keeps_one_tree(sizes):
    kdefast.KDE(np.arange(5000.0), 3.0, method="tree").pdf([1.0])
    assert not sizes


def test_cells_add_up_over_batches(monkeypatch):
    monkeypatch.delattr(Tree, "_prepare")
    data, weights = np.random.default_rng(0).random((2, 100_000))
    options = {"kernel": "epanechnikov", "weights": weights, "rtol": 1e-10}
    grid = kdefast.density(data, 0.1, size=30, **options)
    check_grid(grid, data, 0.1, **options)


def test_the_rim_is_found_over_batches(monkeypatch):
    monkeypatch.setattr(rim, "_BATCH", 700)
    data, targets = np.random.default_rng(0).normal(size=5000), np.linspace(-5, 5, 99)
    exact = oracle.kernel_sum(data, targets, 0.1, np.ones(5000))
    assert_within(kdefast.kernel_sum(data, targets, 0.1, method="binned"), exact, 1e-6 * exact)
