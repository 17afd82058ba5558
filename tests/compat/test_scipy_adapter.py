import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from bounded_oracle import legendre, mesh
from datasets import SHAPES, mixture
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from kdefast.compat.scipy import gaussian_kde


def both(n=5000, dims=2, weighted=False, bw_method=None):
    rng = np.random.default_rng(dims)
    inputs = mixture(rng, n, dims).T, bw_method, rng.random(n) if weighted else None
    return gaussian_kde(*inputs), stats.gaussian_kde(*inputs)


@pytest.mark.parametrize("dims", [1, 2, 3, 6])
@pytest.mark.parametrize("weighted", [False, True])
def test_large_jobs_are_within_1e_9_in_the_tails_too(dims, weighted):
    ours, theirs = both(20_000, dims, weighted)
    points = 2 * mixture(np.random.default_rng(9), 20_000 // dims**2, dims).T
    some = slice(0, 150)
    assert_allclose(ours(points)[some], theirs(points[:, some]), rtol=1e-9, atol=1e-280)
    logs = theirs.logpdf(points[:, some])
    assert_allclose(ours.logpdf(points)[some], logs, rtol=1e-13, atol=1e-9)


@pytest.mark.parametrize("shape", ["mixture", "heavy_tailed", "tied"])
def test_small_jobs_are_exact(shape):
    data = SHAPES[shape](np.random.default_rng(0), 500, 2).T
    assert_allclose(gaussian_kde(data).pdf(data), stats.gaussian_kde(data).pdf(data), rtol=1e-13)


@pytest.mark.parametrize("dims", [1, 3])
def test_the_integrals_of_products(dims):
    ours, theirs = both(13_000, dims, weighted=True)
    other = stats.gaussian_kde(np.random.default_rng(0).normal(size=(dims, 100)), "silverman")
    assert ours.integrate_kde(other) == pytest.approx(theirs.integrate_kde(other), rel=1e-9)
    normal = np.arange(dims), 0.1 + np.eye(dims)
    assert ours.integrate_gaussian(*normal) == pytest.approx(theirs.integrate_gaussian(*normal))


def test_a_run_of_intervals_comes_from_a_table_that_follows_the_data():
    ours, theirs = both(20_000, 1, weighted=True)
    intervals = [(-np.inf, x) for x in np.linspace(-7, 8, 30)] + [(1, np.inf), (2, -1), (0.3, 0.3)]
    for _ in range(2):
        found, expected = (
            [k.integrate_box_1d(*ends) for ends in intervals] for k in (ours, theirs)
        )
        assert_allclose(found, expected, rtol=1e-9)
        ours.dataset[0, :5000] += 1  # The two share the array.
    assert ours._table is not None
    assert ours.integrate_box([0], [1]) == pytest.approx(theirs.integrate_box_1d(0, 1), rel=1e-9)
    assert pickle.loads(pickle.dumps(ours))._table is None


def test_a_few_intervals_do_not_pay_for_a_huge_table():
    kde = gaussian_kde(np.random.default_rng(0).random(50_000), 1e-5)
    assert [kde.integrate_box_1d(0, 0.5) for _ in range(20)] == pytest.approx([0.5] * 20, abs=0.01)
    assert not hasattr(kde, "_table")


def test_a_box_in_two_dimensions_is_exact_where_scipy_samples():
    ours, theirs = both(50)
    low, high = [0, -1], [2, 1]
    nodes, shares = mesh(*(legendre(np.linspace(*ends, 4)) for ends in zip(low, high, strict=True)))
    assert ours.integrate_box(low, high, rng=0) == pytest.approx(theirs(nodes.T) @ shares, rel=1e-9)


@pytest.mark.parametrize(
    "change",
    [
        "kde.covariance_factor = lambda: 0.05; kde._compute_covariance()",
        "kde.cho_cov = np.array([[0.3, 0], [0.2, 0.1]])",
        "kde.cho_cov *= 2",
        "kde.dataset = kde.dataset[::-1]",
        "kde._weights = np.arange(1, 5001.0)",
        "kde.set_bandwidth(lambda kde: kde.n**-0.3)",
    ],
)
def test_evaluation_follows_what_a_program_assigns(change):
    ours, theirs = both()
    points = ours.dataset[:, :100].copy()
    before = ours(points)
    for kde in (ours, theirs):
        exec(change, {"kde": kde, "np": np})
    assert not np.allclose(theirs(points), before)
    assert_allclose(ours(points), theirs(points), rtol=1e-11)
    assert_allclose(ours.logpdf(points), theirs.logpdf(points), rtol=1e-11)


def test_a_weight_of_zero_leaves_logs_finite():
    kde = gaussian_kde([0, 1, 2, 4], weights=[0, 1, 1, 1])
    assert_allclose(kde.logpdf([1, 3]), np.log(kde([1, 3])))


def halved_scott(kde):
    return kde.scotts_factor() / 2


@pytest.mark.parametrize("bw_method", [None, "silverman", 0.3, halved_scott])
def test_it_pickles_with_any_bandwidth_and_so_do_its_marginals(bw_method):
    ours, theirs = both(bw_method=bw_method)
    points = np.linspace(-3, 3, 50)
    for restored in (pickle.loads(pickle.dumps(ours)), copy.deepcopy(ours)):
        assert restored.covariance_factor() == theirs.factor
        marginal = pickle.loads(pickle.dumps(restored.marginal(-1)))
        assert type(marginal) is gaussian_kde
        assert_allclose(marginal(points), theirs.marginal(1)(points), rtol=1e-12)


def test_resample_keeps_its_draws():
    assert_array_equal(*(kde.resample(20, seed=1) for kde in both(weighted=True)))


@pytest.mark.parametrize(
    "points",
    [
        [0, 1],
        [[0], [1]],
        np.ones((2, 9), int),
        np.ones((2, 9), "f4"),
        pytest.param(  # SciPy 1.18 warns of its own call.
            np.ones((2, 9), np.longdouble),
            marks=pytest.mark.filterwarnings("ignore:Calling solve_triangular:DeprecationWarning"),
        ),
        np.ones((2, 0)),
        pd.DataFrame(np.ones((2, 9))),
        np.ma.masked_equal(np.eye(2), 0),
    ],
)
def test_points_in_any_form_give_scipys_result_and_type(points):
    ours, theirs = (kde(points) for kde in both(20_000))
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    assert_allclose(ours.astype(float), theirs.astype(float), rtol=1e-12)


@pytest.mark.parametrize(
    "points", [np.ones((3, 9)), np.ones((9, 2)), np.full((2, 9), np.nan), "ab"]
)
def test_errors_are_scipys(points):
    ours, theirs = both(20_000)
    with pytest.raises((ValueError, TypeError)) as expected:
        theirs(points)
    with pytest.raises(expected.type) as found:
        ours(points)
    assert str(found.value) == str(expected.value)


def test_singular_data_raises_what_seaborn_catches():
    with pytest.raises(np.linalg.LinAlgError):
        gaussian_kde(np.ones(50))
