import numpy as np
import oracle
import pytest
from datasets import mixture, z
from numpy.testing import assert_allclose

from kdefast import KDE, density

R = np.random.default_rng


def integral(grid):
    return grid.values.sum() * np.prod([axis[1] - axis[0] for axis in grid.axes])


@pytest.mark.parametrize("dims", [1, 2, 3])
@pytest.mark.parametrize("kernel", oracle.KERNELS)
def test_the_default_grid_shows_the_whole_estimate(kernel, dims):
    kde = KDE(mixture(R(0), 100, dims), "scott", kernel=kernel)
    grid = kde.grid()
    assert grid.mass == 1
    assert integral(grid) == pytest.approx(1, abs=3e-3)
    for axis, width in zip(grid.axes, np.diag(np.linalg.inv(kde.H)) ** -0.5, strict=True):
        assert_allclose(np.diff(axis), axis[1] - axis[0])
        assert axis[1] - axis[0] < width


@pytest.mark.parametrize("size", [None, 512])
def test_a_far_outlier_is_left_out(method, size):
    grid = density(np.r_[z(999), 1e5], 0.25, size=size, method=method)
    assert grid.mass == pytest.approx(0.999)
    assert integral(grid) == pytest.approx(0.999, abs=1e-3)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("dims", [1, 2])
def test_heavy_tails_lose_at_most_half_a_percent(dims, weighted):
    data = R(0).standard_t(1.5, (200_000, dims))
    weights = R(1).exponential(size=len(data)) if weighted else None
    grid = density(data, weights=weights)
    inside = ((data >= [a[0] for a in grid.axes]) & (data <= [a[-1] for a in grid.axes])).all(
        axis=1
    )
    assert 0.995 <= grid.mass < 1
    assert grid.mass == pytest.approx(np.average(inside, weights=weights))
    assert integral(grid) == pytest.approx(grid.mass, abs=1e-3)


def test_far_apart_modes_get_a_warning_and_true_values():
    data = np.r_[z(100), z(100) + 1e9]
    with pytest.warns(UserWarning, match="spans too many bandwidths") as caught:
        grid = density(data, 0.3)
    assert caught[0].filename == __file__
    assert grid.mass == 1
    assert grid.values[0] == pytest.approx(oracle.pdf(data, grid.axes[0][:1], 0.3)[0], rel=1e-6)


def test_nodes_stay_even_at_an_offset_where_floats_are_sparse():
    grid = density(np.round(8 * z(200)) / 8 + 2**48, 0.3)
    assert len(set(np.diff(grid.axes[0]))) == 1
    assert integral(grid) == pytest.approx(1, abs=1e-4)


def test_an_offset_past_the_reach_of_floats_gets_a_warning():
    with pytest.warns(UserWarning, match="Subtract the offset"):
        density(2**62 + np.arange(50), 2)


def test_limits_may_be_left_open():
    data = mixture(R(0), 200, 2)
    default = density(data, 0.5, size=20).axes
    x, y = density(data, 0.5, size=20, limits=[(0, None), None]).axes
    assert (x[0], x[-1]) == (0, default[0][-1])
    assert_allclose(y, default[1])
    assert density(data[:, 0], 0.5, limits=(None, -100)).axes[0][0] < -100


def test_limits_are_legal_where_floats_are_sparse():
    data, limits = np.round(8 * z(200)) / 8, (2**48, 2**48 + 2)
    default = density(data + 2**48, 0.3, limits=limits)
    assert set(np.diff(default.axes[0])) == {1 / 16}
    with pytest.warns(UserWarning, match="no room for 512 nodes") as caught:
        crowded = density(data + 2**48, 0.3, size=512, limits=limits)
    assert caught[0].filename == __file__
    for grid in (default, crowded):
        assert_allclose(grid.values, oracle.pdf(data, grid.axes[0] - 2**48, 0.3), atol=3e-7, rtol=0)


def test_thin_tails_are_left_out_if_that_resolves_the_rest():
    data = np.random.default_rng(0).normal(size=(3000, 2))
    data[:2, 0] = -6, 6
    grid = density(data, [0.005, 0.5])
    assert grid.mass >= 0.995
    assert grid.axes[0][1] - grid.axes[0][0] <= 0.005
