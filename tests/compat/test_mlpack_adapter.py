import inspect
import pickle

import numpy as np
import oracle
import pandas as pd
import pytest
from mlpack import kde as peer
from numpy.testing import assert_allclose, assert_array_equal

from kdefast.compat import mlpack as adapter
from kdefast.compat.mlpack import kde

# mlpack 4.8 does this to 1-D input, and NumPy 2.5 deprecates it.
pytestmark = pytest.mark.filterwarnings("ignore:Setting the shape on a NumPy:DeprecationWarning")


def sample(n, dims=2, seed=0):
    return np.random.default_rng(seed).normal(size=(n, dims))


def exactly(**options):
    return peer(rel_error=0.0, copy_all_inputs=True, **options)["predictions"]


def test_the_signature_is_the_peers():
    def defaults(function):
        return [
            (p.name, p.default, p.kind) for p in inspect.signature(function).parameters.values()
        ]

    assert defaults(kde) == defaults(peer)


@pytest.mark.parametrize("dims", [1, 2, 3])
@pytest.mark.parametrize("kernel", [None, "epanechnikov"])
@pytest.mark.parametrize(("n", "rtol"), [(100, 1e-12), (2000, 1e-9)])
@pytest.mark.parametrize("has_query", [True, False])
def test_predictions_match_the_peers_exact_ones(dims, kernel, n, rtol, has_query, monkeypatch):
    query = sample(n - 1, dims, seed=1) if has_query else None
    job = {"reference": sample(n, dims), "query": query, "bandwidth": 0.4, "kernel": kernel}
    monkeypatch.setattr(adapter, "_peer", None)
    answer = kde(**job)
    assert list(answer) == ["output_model", "predictions"]
    assert_allclose(answer["predictions"], exactly(**job), rtol=rtol, atol=1e-15, strict=True)


@pytest.mark.parametrize(
    ("kernel", "ours"),
    [("laplacian", "exponential"), ("spherical", "uniform"), ("triangular", "triangular")],
)
def test_the_kernels_that_the_peer_leaves_unnormalised_integrate_to_one(kernel, ours):
    data, query = sample(200), sample(50, seed=1)
    job = {"reference": data, "query": query, "bandwidth": 0.7, "kernel": kernel}
    exact = oracle.pdf(data, query, 0.7, ours)
    assert_allclose(kde(**job)["predictions"], exact, rtol=1e-12, atol=1e-15)
    assert not np.allclose(exactly(**job), exact, rtol=0.1)


def test_the_sphere_is_closed_as_in_the_peer():
    job = {"reference": [0], "query": [1, 1.001], "kernel": "spherical"}
    assert_array_equal(kde(**job)["predictions"] > 0, exactly(**job) > 0)


def test_a_point_never_counts_its_own_term():
    data = sample(50, 1)
    exact = oracle.pdf(data, data, 9.0, "uniform", leave_out=np.arange(50)) * 49 / 50
    found = kde(reference=data, bandwidth=9.0, kernel="spherical")["predictions"]
    assert_allclose(found, exact, rtol=1e-12)


@pytest.mark.parametrize("rel_error", [0.0, 1e-4, 1.0])
def test_rel_error_is_an_upper_bound(rel_error):
    data = sample(5000)
    found = kde(reference=data, query=data, bandwidth=0.2, rel_error=rel_error)["predictions"]
    assert_allclose(found[:99], oracle.pdf(data, data[:99], 0.2), rtol=max(rel_error, 1e-9))


def test_options_that_steer_the_peers_algorithm_change_nothing():
    options = {"tree": "octree", "algorithm": "single-tree", "monte_carlo": True, "abs_error": 1.0}
    options |= {"mc_probability": 0.5, "initial_sample_size": 5, "verbose": True}
    found, plain = (kde(reference=sample(50), **each)["predictions"] for each in (options, {}))
    assert_array_equal(found, plain)


@pytest.mark.parametrize("again", [{}, {"bandwidth": 0.5}, {"query": sample(9, seed=1)}])
def test_a_model_keeps_its_points_and_kernel_as_the_peers_does(again):
    data = sample(100)
    job = {"reference": data, "kernel": "epanechnikov", "bandwidth": 2.0, "copy_all_inputs": True}
    ours, theirs = kde(**job)["output_model"], peer(**job)["output_model"]
    data[:] = 0
    expected = exactly(input_model=theirs, **again)
    for model in ours, pickle.loads(pickle.dumps(ours)), ours.to_mlpack(), theirs:
        found = kde(input_model=model, rel_error=0.0, **again)["predictions"]
        assert_allclose(found, expected, rtol=1e-12, atol=1e-15)


def test_a_model_that_the_peer_trained_for_us_owns_its_points():
    model = kde(reference=sample(100), bandwidth=-1.0)["output_model"]
    reusing_freed_memory = [np.zeros((100, 2)) for _ in range(20)]
    found = exactly(input_model=model, query=reusing_freed_memory[0])
    assert_allclose(found, oracle.pdf(sample(100), np.zeros((100, 2)), 1.0), rtol=1e-12)


def test_the_peer_refuses_our_model_plainly():
    with pytest.raises(TypeError, match="KDEModelType"):
        peer(input_model=kde(reference=sample(9))["output_model"])


@pytest.mark.parametrize(
    "job",
    [
        {"reference": sample(1)},
        {"reference": sample(9), "query": np.zeros((0, 2))},
        {"reference": sample(9), "query": [[0, np.nan], [0, 0]]},
        {"reference": sample(9), "bandwidth": -1.0},
        {"reference": np.arange(9), "query": [1, 2.5]},
    ],
)
def test_odd_input_gets_the_peers_answer(job):
    assert_allclose(kde(rel_error=0.0, **job)["predictions"], exactly(**job), strict=True)


@pytest.mark.parametrize(
    "options",
    [
        {"reference": None},
        {"reference": 3.0},
        {"query": sample(5, 3)},
        {"query": np.zeros(2)},
        {"query": [[0, np.nan]], "check_input_matrices": True},
        {"bandwidth": 1},
        {"kernel": "Gaussian"},
        {"tree": "oak"},
        {"algorithm": "guess"},
        {"rel_error": 1.5},
        {"abs_error": -1.0},
        {"monte_carlo": 1},
        {"mc_probability": 1.0},
        {"mc_entry_coef": 0.5},
        {"mc_break_coef": 0.0},
        {"initial_sample_size": 0},
        {"input_model": "model"},
    ],
)
def test_misuse_raises_what_the_peer_raises(options):
    job = {"reference": sample(9)} | options
    with pytest.raises((RuntimeError, TypeError, ValueError)) as theirs:
        peer(copy_all_inputs=True, **job)
    with pytest.raises(theirs.type) as ours:
        kde(**job)
    assert str(ours.value) == str(theirs.value)


def test_a_model_and_a_reference_together_are_refused():
    with pytest.raises(RuntimeError):
        kde(reference=sample(9), input_model=kde(reference=sample(9))["output_model"])


@pytest.mark.parametrize("bandwidth", [1.0, -1.0], ids=["ours", "left to the peer"])
def test_inputs_are_neither_reordered_nor_reshaped(bandwidth):
    data, query = sample(100)[:, 0].copy(), sample(100)[:, 1].copy()
    kde(reference=data, query=query, bandwidth=bandwidth)
    assert_array_equal([data, query], sample(100).T, strict=True)


def test_a_frames_columns_count_by_place_as_in_the_peer():
    data = pd.DataFrame(sample(50), columns=["a", "b"])
    for job in {"reference": data, "query": data[["b", "a"]]}, {"reference": data.a}:
        assert_allclose(kde(**job)["predictions"], exactly(**job), rtol=1e-12)
