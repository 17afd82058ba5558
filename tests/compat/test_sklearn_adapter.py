import pickle

import numpy as np
import oracle
import pandas as pd
import pytest
from datasets import mixture
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import neighbors
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from kdefast.compat.sklearn import KernelDensity

KERNELS = {"tophat": "uniform", "linear": "triangular"} | {
    name: name for name in ("gaussian", "epanechnikov", "exponential", "cosine")
}


def data_of(n, dims):
    return mixture(np.random.default_rng(dims), n, dims)


@parametrize_with_checks([KernelDensity()])
def test_it_is_a_real_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("dims", [1, 3])
def test_large_jobs_match_scikit_learn(kernel, dims):
    data, weights = data_of(6000, dims), np.random.default_rng(0).random(6000)
    ours, theirs = (
        kind(kernel=kernel, bandwidth=0.8).fit(data, sample_weight=weights)
        for kind in (KernelDensity, neighbors.KernelDensity)
    )
    assert_allclose(ours.score_samples(data)[:200], theirs.score_samples(data[:200]), atol=1e-9)


@pytest.mark.parametrize(("rtol", "bound"), [(0, 1e-9), (1e-4, 1e-4), (1e-12, 1e-12), (5, 5)])
def test_rtol_holds_in_the_far_tails_whatever_atol(rtol, bound):
    data, points = data_of(5000, 2), 4 * data_of(300, 2)
    logs = KernelDensity(bandwidth=0.5, rtol=rtol, atol=1e-3).fit(data).score_samples(points)
    exact = oracle.logpdf(data, points, 0.5)
    assert (abs(np.expm1(logs - exact)) <= bound + 1e-14 * abs(exact)).all()


@pytest.mark.parametrize("dims", [2, 4])
def test_the_cosine_kernel_integrates_to_one_in_even_dimensions(dims):
    data = data_of(50, dims)
    found = KernelDensity(kernel="cosine", bandwidth=2).fit(data).score_samples(data)
    assert_allclose(found, oracle.logpdf(data, data, 2, "cosine"))


def test_rows_of_weight_zero_are_absent():
    data, weights = data_of(400, 2), np.arange(400) < 100
    found = (
        KernelDensity(algorithm="ball_tree").fit(data, sample_weight=weights).score_samples(data)
    )
    assert_allclose(found, oracle.logpdf(data[:100], data, 1.0))


@pytest.mark.parametrize("h", [0.1, 0.2, 0.3, 0.7])
def test_the_tophat_ends_where_scikit_learns_does_on_rounded_data(h):
    data = data_of(2000, 1).round(1)
    ours, theirs = (
        kind(kernel="tophat", bandwidth=h).fit(data).score_samples(data)
        for kind in (KernelDensity, neighbors.KernelDensity)
    )
    assert_allclose(ours, theirs)


def test_a_tree_that_is_assigned_is_the_estimate():
    data = data_of(200, 2)
    kde, other = KernelDensity().fit(data), neighbors.KernelDensity().fit(data + 1)
    kde.tree_ = other.tree_
    assert kde.score(data) == other.score(data)


def test_the_tophat_is_open():
    data = np.random.default_rng(0).integers(12, size=(300, 2))
    ours, theirs = (
        kind(kernel="tophat", bandwidth=5).fit(data).score_samples(data)
        for kind in (KernelDensity, neighbors.KernelDensity)
    )
    assert_allclose(ours, theirs)


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "manhattan"},
        {"metric": "haversine"},
        {"metric": "p", "metric_params": {"p": 3}},
        {"bandwidth": "scott"},
        {"bandwidth": "silverman", "metric": "l2"},
    ],
)
def test_other_metrics_and_rules_are_scikit_learns(options):
    data = data_of(200, 2) / 4
    ours, theirs = (kind(**options).fit(data) for kind in (KernelDensity, neighbors.KernelDensity))
    assert ours.bandwidth_ == theirs.bandwidth_
    assert ours.score(data) == pytest.approx(theirs.score(data), rel=1e-12)


def test_its_tree_and_draws_are_scikit_learns():
    data = data_of(200, 2)
    ours, theirs = (kind().fit(data) for kind in (KernelDensity, neighbors.KernelDensity))
    assert type(ours.tree_) is type(theirs.tree_)
    assert_array_equal(ours.tree_.data, data)
    assert_array_equal(ours.sample(9, random_state=0), theirs.sample(9, random_state=0))
    assert not hasattr(KernelDensity(), "tree_")


def test_a_fit_owns_its_data_follows_its_parameters_and_pickles():
    data = data_of(200, 2)
    kept, kde = data.copy(), KernelDensity().fit(data)
    kde.score(kept)
    data[:] = 0
    restored = pickle.loads(pickle.dumps(kde.set_params(kernel="exponential")))
    assert_allclose(restored.score_samples(kept), oracle.logpdf(kept, kept, 1.0, "exponential"))


def test_a_grid_search_over_a_pipeline_in_worker_processes():
    frame = pd.DataFrame(data_of(600, 2), columns=["a", "b"])
    grid = {"kerneldensity__bandwidth": [0.15, 0.3, 1.0]}
    ours, theirs = (
        GridSearchCV(make_pipeline(StandardScaler(), kind()), grid, n_jobs=jobs).fit(frame)
        for kind, jobs in ((KernelDensity, 2), (neighbors.KernelDensity, 1))
    )
    assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
