import numpy as np
import oracle
import pytest
from datasets import mixture
from numpy.testing import assert_allclose, assert_array_equal

from kdefast import KDE


def mean_shift(data, points, bandwidth):
    points, moving = points.copy(), np.arange(len(points))
    while moving.size:
        logs = -(oracle.distances(data, points[moving], bandwidth) ** 2) / 2
        terms = np.exp(logs - logs.max(axis=1, keepdims=True))
        before, points[moving] = points[moving], terms @ data / terms.sum(axis=1, keepdims=True)
        moving = moving[abs(points[moving] - before).max(axis=1) > 1e-7]
    return points


@pytest.mark.parametrize(
    ("dims", "bandwidth"), [(1, 0.15), (2, 0.3), (2, [[0.2, 0.1], [0.1, 0.1]]), (3, 0.5), (5, 0.8)]
)
def test_points_reach_the_modes_that_plain_mean_shift_does(dims, bandwidth):
    rng = np.random.default_rng(dims)
    data = mixture(rng, 300, dims)
    kde, points = KDE(data, bandwidth), np.r_[data, 3 * rng.normal(size=(30, dims)), [[1e4] * dims]]
    modes, labels = kde.modes(), kde.cluster(points)
    assert_allclose(mean_shift(data, modes, bandwidth), modes, atol=1e-4)
    assert (np.diff(kde.pdf(modes)) <= 0).all()
    assert_array_equal(labels[:300], kde.cluster())
    reached = abs(modes[labels] - mean_shift(data, points, bandwidth)).max(axis=1) < 1e-3
    assert reached.mean() > 0.99


def test_a_large_sample_is_clustered_on_its_lattice():
    rng = np.random.default_rng(0)
    centres, which = np.array([[0.0, 0], [8, 0], [0, 8]]), rng.choice(3, 50_000, p=[0.5, 0.3, 0.2])
    kde = KDE(centres[which] + rng.normal(size=(50_000, 2)), 0.6)
    assert_allclose(kde.modes(), centres, atol=0.08)
    assert (kde.cluster() == which).mean() > 0.999


def test_a_sample_in_a_trough_does_not_stay_there():
    kde = KDE([-2.5, 0, 2.5], 1, weights=[50, 1, 50])
    assert_allclose(abs(kde.modes()), [2.5, 2.5], atol=0.01)


@pytest.mark.parametrize(("data", "h"), [(np.arange(200.0), 3), ([-1.0, 1.0], 1)])
def test_a_flat_top_is_one_mode(data, h):
    assert len(KDE(data, h).modes()) == 1


def test_modes_lie_on_bounds_and_across_seams():
    assert_allclose(KDE([0.1, 0.2, 0.4, 5], 0.5, bounds=(0, None)).modes(), [0, 5], atol=1e-5)
    circle = KDE([350.0, 10, 180], 15, period=360)
    assert_allclose(circle.modes(), [0, 180], atol=1e-3)
    assert circle.cluster([-5, 365, 200]).tolist() == [0, 0, 1]
    leaning = KDE([[0.05, 0], [0.1, 0.1]], [[1, 0.95], [0.95, 1]], bounds={0: (0, None)})
    assert_allclose(leaning.gradient(leaning.modes()), 0, atol=1e-5)


def test_an_outlier_is_its_own_mode_and_an_absent_row_has_none():
    kde = KDE(
        [0, 0.3, 1e12, np.nan, 0.1],
        0.5,
        bounds=(-9, None),
        weights=[1, 1, 1, 1, 0],
        nan_policy="omit",
    )
    assert_allclose(kde.modes(), [0.15, 1e12], rtol=1e-6)
    assert kde.cluster().tolist() == [0, 0, 1, -1, 0]
    assert kde.cluster(-10) == -1


def test_other_kernels_are_refused():
    with pytest.raises(NotImplementedError, match="Gaussian kernel, not uniform"):
        KDE([0.0], 1, kernel="uniform").modes()


def test_a_ridge_of_equal_height_is_one_mode():
    angles = np.arange(200) * np.pi / 100
    assert len(KDE(np.c_[np.cos(angles), np.sin(angles)], 0.2).modes()) == 1


def test_a_mode_on_an_upper_bound_is_reached_exactly():
    assert KDE([0.9, 0.95], 0.2, bounds=(0, 1)).modes() == pytest.approx([1], abs=1e-9)
    assert KDE([5.0], 1e12).modes().tolist() == [5]


def test_a_crowd_of_fill_values_merges_no_modes():
    assert_allclose(KDE([-4, -4, 4, *[1e20] * 9], 0.5).modes(), [1e20, -4, 4])
