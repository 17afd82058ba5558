"""Both kinds of pair sums, against a sum over every pair."""

import numpy as np
import oracle
import pytest
from datasets import SHAPES, heavy_tailed
from scipy.special import eval_genlaguerre, eval_hermitenorm, factorial

from kdefast.arrays import Cloud
from kdefast.pairs import partition
from kdefast.pairs.binned import EXACT, BinnedPairs
from kdefast.pairs.summed import SummedPairs


def problem(shape, dims, n=600):
    rng = np.random.default_rng(dims)
    data, weights = SHAPES[shape](rng, n, dims), rng.exponential(size=n)
    whitening = 3 * np.eye(dims) + np.tril(rng.uniform(-1, 1, (dims, dims)))
    return data, weights, whitening


def pair_sums(kind, data, weights):
    inputs = Cloud.of(data), weights[:, None], weights.sum()
    return BinnedPairs(*inputs, EXACT) if kind == "binned" else SummedPairs(*inputs)


def exact(data, weights, whitening, polynomial):
    def term(lags):
        u = (lags @ whitening.T).clip(-50, 50)
        return (polynomial(u).T * np.exp(-(u**2).sum(axis=-1) / 2).T).T

    return oracle.pair_mean(data, weights, term)


def laplacian(power):
    def polynomial(u):
        laguerre = eval_genlaguerre(power, u.shape[-1] / 2 - 1, (u**2).sum(axis=-1) / 2)
        return (-2) ** power * factorial(power) * laguerre

    return polynomial


KINDS = [("binned", 1), ("binned", 2), ("binned", 3), ("summed", 3), ("summed", 5)]


@pytest.mark.parametrize(("kind", "dims"), KINDS)
@pytest.mark.parametrize("shape", SHAPES)
def test_laplacians(kind, dims, shape):
    data, weights, whitening = problem(shape, dims)
    pairs, scale = pair_sums(kind, data, weights), exact(data, weights, whitening, laplacian(0))
    for power in (3, 2, 0):
        expected = exact(data, weights, whitening, laplacian(power))
        # Summed pairs take finite differences, and keep only so many digits of a far cluster.
        tolerance = 2e-7 * 10**power if kind == "binned" else 1e-5 + 2e-3 * 10**power * (power > 0)
        assert abs(pairs.laplacian(whitening, power) - expected) <= tolerance * scale


@pytest.mark.parametrize(("kind", "dims"), KINDS)
@pytest.mark.parametrize("shape", ["mixture", "heavy_tailed", "islands"])
def test_tensors_along_a_direction_are_hermite_sums(kind, dims, shape):
    data, weights, whitening = problem(shape, dims)
    direction = np.linalg.qr(np.random.default_rng(0).normal(size=(dims, 1)))[0][:, 0]
    pairs = pair_sums(kind, data, weights)
    for order in (4, 2):
        value, tensor = pairs.derivatives(whitening, order)
        for _ in range(order):
            tensor = tensor @ direction
        along = exact(
            data, weights, whitening, lambda u, k=order: eval_hermitenorm(k, u @ direction)
        )
        assert value == pytest.approx(exact(data, weights, whitening, laplacian(0)), rel=2e-7)
        assert abs(tensor - along) <= 1e-5 * value


@pytest.mark.parametrize("orders", [(14,), (10, 0), (4, 6)])
def test_high_partial_derivatives(simd_level, orders):
    data, weights, whitening = problem("mixture", len(orders))
    expected = exact(data, weights, whitening, lambda u: eval_hermitenorm(orders, u).prod(axis=-1))
    found = pair_sums("binned", data, weights).partial(whitening, orders)
    assert found == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("dims", [1, 2])
@pytest.mark.parametrize("seed", range(4))
def test_cutting_the_data_up_loses_no_pair(monkeypatch, dims, seed):
    """With little room for nodes and dear pairs, small data is cut as much as large data is."""
    monkeypatch.setattr(partition, "MOST_NODES", 5e4 * dims**2)
    monkeypatch.setattr(partition, "_NODES_PER_PAIR", 3000)
    rng = np.random.default_rng(seed)
    data = np.r_[heavy_tailed(rng, 700, dims) ** 3, rng.uniform(0, 5000 / dims**6, (700, dims))]
    weights, whitening = rng.random(1400), np.eye(dims) * (1 + seed)
    found = pair_sums("binned", data, weights).laplacian(whitening, 0)
    assert found == pytest.approx(exact(data, weights, whitening, laplacian(0)), rel=2e-7)


def test_one_pass_serves_a_range_of_widths(monkeypatch):
    data, weights, _ = problem("mixture", 1)
    pairs = pair_sums("binned", data, weights)
    pairs.laplacian(np.eye(1), 0)
    monkeypatch.setattr(pairs, "_tabulate", None)
    for whitening in np.geomspace(0.7, 3.9, 9).reshape(-1, 1, 1):
        expected = exact(data, weights, whitening, laplacian(0))
        assert pairs.laplacian(whitening, 0) == pytest.approx(expected, rel=2e-7)
