"""Outliers, heavy tails and far-apart modes: the bandwidth follows the detail, not the range."""

import numpy as np
import pytest
from datasets import SHAPES, z

from kdefast import KDE, density, select_bandwidth


def widths(bandwidth):
    return np.sqrt(np.linalg.eigvalsh(bandwidth)) if np.ndim(bandwidth) else np.array([bandwidth])


@pytest.mark.parametrize("name", ["auto", "plugin", "isj", "lscv", "bcv", "scv"])
@pytest.mark.parametrize("outlier", [1e5, -1e100])
def test_an_outlier_changes_next_to_nothing(name, outlier):
    found = select_bandwidth(np.r_[z(999), outlier], name)
    assert found == pytest.approx(select_bandwidth(z(999), name), rel=0.02)


@pytest.mark.parametrize("name", ["auto", "lscv", "scv"])
@pytest.mark.parametrize(("n", "dims"), [(1000, 2), (100_000, 2), (1000, 3), (5000, 3), (500, 5)])
def test_nor_does_it_move_a_matrix(name, n, dims):
    data = np.random.default_rng(0).normal(size=(n, dims))
    found = select_bandwidth(np.r_[data, np.full((1, dims), 1e5), -1e12 * data[:1]], name)
    assert widths(found) == pytest.approx(widths(select_bandwidth(data, name)), rel=0.02)


@pytest.mark.parametrize("dims", [1, 2, 3, 5, 12])
@pytest.mark.parametrize("apart", [200, 1e6, 1e12])
@pytest.mark.parametrize("n", [400, 100_000])
def test_far_apart_modes_get_the_bandwidth_of_one(dims, apart, n):
    rng = np.random.default_rng(0)
    data = rng.normal(size=(n, dims))
    found = select_bandwidth(data + apart * rng.integers(2, size=(n, 1)))
    assert widths(found) == pytest.approx(widths(select_bandwidth(data[: n // 2])), rel=0.35)


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_so_do_many(dims):
    rng = np.random.default_rng(0)
    data = rng.normal(size=(6000, dims))
    found = select_bandwidth(data + rng.uniform(0, 1e5, (30, dims)).repeat(200, axis=0))
    assert widths(found) == pytest.approx(widths(select_bandwidth(data[:200])), rel=0.3)


def test_on_cauchy_data_the_default_nears_the_best():
    """The integral of the square of the Cauchy density's second derivative is 3 / (4 pi)."""
    best = (1 / (2 * np.sqrt(np.pi)) / (3 / (4 * np.pi)) / 1e6) ** 0.2
    data = np.random.default_rng(0).standard_cauchy(1_000_000)
    assert select_bandwidth(data) == pytest.approx(best, rel=0.02)


def test_a_curve_keeps_a_visible_width():
    t = np.random.default_rng(0).normal(size=2000)
    assert widths(select_bandwidth(np.c_[t, t**2])).min() > 0.03


@pytest.mark.parametrize("dims", [1, 2, 3, 4])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_default_answers_at_every_size(shape, dims):
    rng = np.random.default_rng(dims)
    for n in (12, 30, 100, 3000):
        found = widths(select_bandwidth(SHAPES[shape](rng, n, dims)))
        assert found.min() > 0.01
        assert found.max() < (3 if n > 100 else np.inf)


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_five_points_give_a_whole_estimate(dims):
    for seed in range(10):
        grid = density(np.random.default_rng(seed).normal(size=(5, dims)))
        cell = np.prod([axis[1] - axis[0] for axis in grid.axes])
        assert grid.values.sum() * cell == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(("n", "dims"), [(20, 2), (50, 2), (50, 3)])
def test_chance_clumps_in_a_small_sample_are_no_clusters(n, dims):
    for seed in range(30):
        data = np.random.default_rng(seed).normal(size=(n, dims))
        assert (
            widths(select_bandwidth(data)) > 0.45 * widths(select_bandwidth(data, "normal"))
        ).all()


@pytest.mark.parametrize(
    ("dims", "clusters", "side", "count"),
    [
        (1, 200, 1e4, 10_000),
        (1, 200, 1e4, 100_000),
        (1, 2000, 1e6, 100_000),
        (2, 1000, 2e3, 50_000),
        (3, 200, 300, 30_000),
    ],
)
def test_hundreds_of_clusters_get_the_bandwidth_of_one(dims, clusters, side, count):
    rng = np.random.default_rng(0)
    centres = rng.uniform(-side, side, (clusters, dims))
    data = centres[rng.integers(clusters, size=count)] + rng.normal(size=(count, dims))
    found = np.linalg.det(KDE(data).H) ** (0.5 / dims)
    assert found == pytest.approx((count / clusters) ** (-1 / (dims + 4)), rel=0.3)


LIKE_CLUSTERS = {
    "jittered rounding": lambda rng: (10 * rng.normal(size=5000)).round() + rng.random(5000) / 10,
    "replicates": lambda rng: rng.normal(0, 10, 250).repeat(20) + rng.normal(0, 0.01, 5000),
    "heaps": lambda rng: np.where(
        rng.random((20_000, 1)) < 0.7, 5 * (x := rng.normal(0, 5, (20_000, 2))).round(), 5 * x
    ),
    "a walk": lambda rng: rng.normal(size=(30_000, 3)).cumsum(axis=0),
}


@pytest.mark.parametrize("name", LIKE_CLUSTERS)
def test_what_only_looks_like_many_clusters_is_smoothed_over(name):
    data = LIKE_CLUSTERS[name](np.random.default_rng(0))
    assert widths(select_bandwidth(data)).min() > 0.01 * data.std(axis=0).min()
