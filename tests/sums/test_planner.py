import numpy as np
import pytest
from datasets import SHAPES, mixture

from kdefast import KDE

R = np.random.default_rng


@pytest.mark.parametrize(
    ("n", "dims", "kernel", "expected"),
    [
        (50, 2, "gaussian", "direct"),
        (200_000, 2, "gaussian", "binned"),
        (200_000, 2, "tricube", "tree"),
        (3000, 30, "gaussian", "direct"),
    ],
)
def test_auto_picks_the_method_that_suits(n, dims, kernel, expected):
    plan = KDE(R(0).normal(size=(n, dims)), kernel=kernel).plan()
    assert plan.method == expected
    assert plan.seconds > 0


def test_fgt_is_chosen_for_wide_kernels_past_the_lattices_dimensions():
    data = R(0).normal(size=(100_000, 4))
    assert KDE(data, 2.0).plan().method == "fgt"
    assert KDE(data, 0.01).plan().method == "tree"


def test_the_choice_depends_on_the_data_and_not_only_on_its_size():
    cloud = R(0).normal(size=(20_000, 12))
    islands = cloud + 1000 * R(1).normal(size=(50, 12))[np.arange(len(cloud)) % 50]
    assert [KDE(data, 1.0).plan().method for data in (cloud, islands)] == ["direct", "tree"]


def test_what_was_built_is_kept():
    kde = KDE(mixture(R(0), 200_000, 2), 0.1)
    before = kde.plan([0, 0])
    kde.pdf()
    after = kde.plan([0, 0])
    assert (before.method, after.method) == ("direct", "binned")
    assert after.seconds < before.seconds / 10


def test_a_loop_over_single_points_soon_builds_a_lattice():
    kde = KDE(mixture(R(0), 200_000, 2), 0.1)
    for point in R(1).normal(size=(200, 2)):
        kde.pdf(point)
    assert kde.plan([0.5, 0.5]).method == "binned"


@pytest.mark.parametrize("shape", SHAPES)
def test_outliers_and_gaps_neither_swell_the_lattice_nor_leave_much_outside_it(shape):
    plan = KDE(SHAPES[shape](R(0), 300_000, 2), 0.2).plan()
    assert plan.method == "binned"
    assert plan.parameters["nodes"] < 1e7
    assert plan.parameters["stragglers"] < 30_000


@pytest.mark.parametrize(
    ("method", "dims", "kernel", "message"),
    [
        ("binned", 4, "gaussian", "at most 3 dimensions"),
        ("binned", 1, "cosine", "needs the Gaussian kernel"),
        ("fgt", 2, "exponential", "needs the Gaussian kernel"),
    ],
)
def test_a_method_that_cannot_serve_says_why(method, dims, kernel, message):
    with pytest.raises(ValueError, match=message):
        KDE(np.ones((5, dims)), 1, kernel=kernel, method=method)
