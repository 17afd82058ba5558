import numpy as np
import oracle
import pandas as pd
import pytest
from datasets import SHAPES, mixture, z
from numpy.testing import assert_allclose
from scipy.stats import norm

from kdefast import cv_score, select_bandwidth


def assert_lscv(data, bandwidths, kernel="gaussian", weights=None):
    found = cv_score(data, bandwidths, kernel=kernel, weights=weights)
    exact, squares = np.transpose([oracle.lscv(data, h, kernel, weights) for h in bandwidths])
    assert (abs(found - exact) <= 1e-6 * squares).all()


@pytest.mark.parametrize("dims", [1, 2, 3, 6])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("weighted", [False, True])
def test_gaussian_scores_match_brute_force(shape, dims, weighted):
    rng = np.random.default_rng(dims)
    data, weights = SHAPES[shape](rng, 400, dims), rng.exponential(size=400) if weighted else None
    root = rng.normal(size=(dims, dims)) + np.eye(dims)
    bandwidths = [0.3, 1e-3, 40.0, rng.uniform(0.1, 1, dims), 0.1 * root @ root.T, 0.05]
    assert_lscv(data, bandwidths, weights=weights)
    exact = [oracle.mlcv(data, h, weights=weights) for h in bandwidths]
    assert_allclose(cv_score(data, bandwidths, "mlcv", weights=weights), exact, 1e-13, 1e-6)


@pytest.mark.parametrize("dims", [1, 2, 3, 6])
@pytest.mark.parametrize("kernel", oracle.KERNELS[1:])
def test_every_kernel_has_its_own_true_score(kernel, dims):
    rng = np.random.default_rng(dims)
    data, weights = rng.normal(size=(7, dims)) / np.sqrt(dims), rng.exponential(size=7)
    data[0] = data[1] + 1e-3
    assert_lscv(data, [1.3], kernel, weights)
    assert cv_score(data, 4, "mlcv", kernel=kernel) == pytest.approx(
        oracle.mlcv(data, 4, kernel), abs=1e-6
    )


@pytest.mark.parametrize("kernel", ["epanechnikov", "tricube", "uniform", "exponential"])
@pytest.mark.parametrize("dims", [1, 2])
def test_other_kernels_on_many_points_with_few_distances(kernel, dims):
    data = np.random.default_rng(0).integers(12 // dims, size=(1500, dims)) + 2.0**45
    data[0] = 0
    assert_lscv(data, [1.7], kernel)


def test_a_compact_kernel_on_dense_data():
    data, h = mixture(np.random.default_rng(0), 4000, 1), 0.8
    r = np.minimum(oracle.distances(data, data, h), 2)
    square = np.mean(3 / 160 * (2 - r) ** 3 * (r**2 + 6 * r + 4)) / h
    left_out = (0.75 * np.maximum(1 - r**2, 0).sum() - 0.75 * 4000) / (4000 * 3999 * h)
    assert abs(cv_score(data, h, kernel="epanechnikov") - square + 2 * left_out) <= 1e-6 * square


def test_a_point_out_of_reach_has_no_likelihood():
    assert cv_score([0, 0.5, 9], [1, 10], "mlcv", kernel="biweight")[0] == -np.inf


@pytest.mark.parametrize("criterion", ["lscv", "mlcv", "bcv", "scv"])
@pytest.mark.parametrize("kernel", ["gaussian", "biweight"])
def test_counts_score_as_repeated_rows(criterion, kernel):
    data, counts, widths = z(50), np.arange(1, 51), [0.3, 0.8]
    if kernel != "gaussian" and criterion in ("bcv", "scv"):
        with pytest.raises(ValueError, match="defined for the Gaussian"):
            cv_score(data, widths, criterion, kernel=kernel)
        return
    counted = cv_score(data, widths, criterion, kernel=kernel, weights=counts, n_effective=1275)
    assert_allclose(counted, cv_score(data.repeat(counts), widths, criterion, kernel=kernel), 3e-6)


@pytest.mark.parametrize("weights", [None, np.ones(500)])
def test_a_stated_size_sets_the_variance_term(weights):
    data, h = z(500), 0.3
    score, square = oracle.lscv(data, h)
    alone = 1 / (2 * np.sqrt(np.pi) * h)
    others = (square - alone / 500) / (1 - 1 / 500)
    expected = score - square + alone / 50 + others * (1 - 1 / 50)
    assert cv_score(data, h, weights=weights, n_effective=50) == pytest.approx(expected, rel=1e-6)


def test_the_biased_score_follows_its_formula():
    data, h = mixture(np.random.default_rng(0), 300, 1)[:, 0], 0.4
    u = (data[:, None] - data)[~np.eye(300, dtype=bool)] / (np.sqrt(2) * h)
    curvature = np.sum((u**4 - 6 * u**2 + 3) * norm.pdf(u)) / (300**2 * (np.sqrt(2) * h) ** 5)
    expected = 1 / (2 * np.sqrt(np.pi) * 300 * h) + h**4 / 4 * curvature
    assert cv_score(data, h, "bcv") == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("criterion", ["lscv", "mlcv", "bcv", "scv"])
def test_each_selector_sits_at_the_turn_of_its_curve(criterion):
    data = mixture(np.random.default_rng(1), 800, 1)
    scores = cv_score(data, select_bandwidth(data, criterion) * np.r_[0.99, 1, 1.01], criterion)
    assert (scores.argmax() if criterion == "mlcv" else scores.argmin()) == 1


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_scores_follow_the_units(scale):
    widths = np.array([0.1, 0.5])
    for criterion in ("lscv", "bcv", "scv"):
        found = cv_score(scale * z(200), scale * widths, criterion)
        assert_allclose(found * scale, cv_score(z(200), widths, criterion), rtol=1e-9)


def test_the_result_has_one_score_for_each_bandwidth():
    data = pd.DataFrame(mixture(np.random.default_rng(0), 50, 2), columns=["a", "b"])
    matrix = np.array([[0.25, 0.0], [0.0, 1.0]])
    (one,) = cv_score(data, [matrix])
    assert np.shape(cv_score(data, 0.5)) == ()
    with pytest.raises(ValueError, match=r"Pass \[H\]"):
        cv_score(data, matrix)
    assert_allclose(cv_score(data, [matrix, [0.5, 1], pd.Series({"b": 1, "a": 0.5})]), [one] * 3)
    assert_allclose(cv_score(data, [[0.5, 1], [0.5, 1]]), [one] * 2)
    assert_allclose(cv_score(data, [0.5, 1]), [cv_score(data, 0.5), cv_score(data, 1)], rtol=1e-6)
    assert cv_score(data, []).shape == (0,)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1.0], [1]), "two points"),
        (([1.0], [1], "mlcv"), "two points"),
        ((z(9), [1, 0]), "positive"),
        ((z(9), [1], "ucv"), "unknown criterion"),
        ((np.c_[z(9), z(9) ** 2], [1], "bcv"), "one dimension"),
    ],
)
def test_what_has_no_score_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        cv_score(*arguments)
