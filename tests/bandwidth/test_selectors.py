"""What every selector promises, and that each finds what defines it."""

import math
from functools import cache

import numpy as np
import oracle
import pytest
from datasets import mixture, z
from mixtures import draw
from numpy.testing import assert_allclose
from scipy import optimize
from scipy.special import eval_hermitenorm
from scipy.stats import norm

from kdefast import KDE, select_bandwidth

SERVED = [(name, 1) for name in ("sj", "plugin", "isj", "lscv", "mlcv", "bcv", "scv")]
SERVED += [("isj", 2), *[(name, d) for name in ("plugin", "lscv", "mlcv", "scv") for d in (2, 4)]]
SERVED += [("auto", 3), ("auto", 5)]


def correlated(n, dims, seed=0):
    rng = np.random.default_rng(seed)
    data = rng.normal(size=(n, dims)) + rng.choice([-1.2, 1.2], (n, 1))
    return data * np.arange(1, dims + 1)


def matrix_of(bandwidth):
    return np.square([[bandwidth]]) if np.ndim(bandwidth) == 0 else bandwidth


def assert_same(found, expected, rtol):
    """In every direction."""
    ratios = np.linalg.eigvals(np.linalg.solve(matrix_of(expected), matrix_of(found))).real
    assert_allclose(np.sqrt(ratios), 1, rtol=rtol)


@pytest.mark.parametrize(("name", "dims"), SERVED)
class TestEverySelector:
    def test_follows_units_and_ignores_offsets(self, name, dims):
        data = np.round(1024 * correlated(300, dims)) / 1024
        expected = select_bandwidth(data, name)
        for scale in (1e-150, 1e150):
            found = select_bandwidth(data * scale, name) / scale ** min(dims, 2)
            assert_same(found, expected, 1e-4)
        assert_same(select_bandwidth(data + 2**38, name), expected, 1e-4)

    def test_follows_the_units_of_each_axis(self, name, dims):
        data, scales = correlated(300, dims), 1e20 ** np.arange(dims)
        found = matrix_of(select_bandwidth(data * scales, name)) / np.outer(scales, scales)
        assert_same(found, select_bandwidth(data, name), 1e-4)

    def test_takes_counts_as_repeated_rows(self, name, dims):
        rng = np.random.default_rng(0)
        for data in (correlated(200, dims), np.round(5 * correlated(200, dims))):
            counts = rng.integers(1, 5, 200)
            counted = select_bandwidth(data, name, weights=counts, n_effective=counts.sum())
            assert_same(counted, select_bandwidth(data.repeat(counts, axis=0), name), 1e-3)

    def test_ignores_weightless_rows_and_the_scale_of_weights(self, name, dims):
        data = correlated(200, dims)
        weights = np.r_[np.full(200, 1e200), np.zeros(200)]
        found = select_bandwidth(np.r_[data, data + 50], name, weights=weights)
        assert_same(found, select_bandwidth(data, name), 1e-4)

    def test_widens_for_a_smaller_effective_size(self, name, dims):
        data = correlated(2000, dims)
        narrow, wide = (matrix_of(select_bandwidth(data, name, n_effective=n)) for n in (2000, 200))
        growth = np.linalg.det(wide @ np.linalg.inv(narrow)) ** (1 / (2 * dims))
        assert 0.85 < growth / 10 ** (1 / (dims + 4)) < 1.5

    def test_narrows_by_the_power_law_for_a_size_above_its_own(self, name, dims):
        data = correlated(200, dims)
        found = matrix_of(select_bandwidth(data, name, n_effective=2e6)) * 1e4 ** (2 / (dims + 4))
        assert_same(found, select_bandwidth(data, name), 5e-3)

    def test_refuses_a_value_at_the_end_of_the_floats(self, name, dims):
        for largest in (1e200, np.finfo(float).max):
            data = correlated(99, dims)
            data[:2, 0] = largest, -largest
            with pytest.raises(ValueError, match="use NaN"):
                KDE(data, name)

    def test_is_what_a_kde_of_that_name_uses(self, name, dims):
        data = correlated(100, dims)
        expected = select_bandwidth(data, name, kernel="triweight")
        assert_same(KDE(data, name.upper(), kernel="triweight").bandwidth, expected, 1e-6)


@pytest.mark.parametrize(("dims", "name"), [(1, "sj"), (2, "plugin"), (3, "plugin"), (4, "normal")])
@pytest.mark.parametrize(
    "data_of", [correlated, lambda n, d: mixture(np.random.default_rng(0), n, d)]
)
def test_auto_depends_on_the_dimension(dims, name, data_of):
    data = data_of(500, dims)
    assert_allclose(KDE(data).bandwidth, select_bandwidth(data, name), rtol=1e-10)


@pytest.mark.parametrize("name", ["sj", "plugin", "isj", "lscv", "bcv", "scv"])
def test_a_bandwidth_carries_over_to_another_kernel(name):
    ratio = select_bandwidth(z(200), name, kernel="epanechnikov") / select_bandwidth(z(200), name)
    assert ratio == pytest.approx(2.2138, abs=1e-4)


@pytest.mark.parametrize("kernel", ["epanechnikov", "exponential", "triweight"])
def test_mlcv_is_the_best_for_the_kernel_itself(kernel):
    data = mixture(np.random.default_rng(0), 200, 1)
    best = max(oracle.mlcv(data, h, kernel) for h in np.geomspace(0.05, 3, 100))
    assert oracle.mlcv(data, select_bandwidth(data, "mlcv", kernel=kernel), kernel) >= best - 1e-6


@pytest.mark.parametrize("seed", range(6))
def test_lscv_finds_the_lowest_of_several_minima(seed):
    data = draw("asymmetric claw", 150, seed)
    scores = [oracle.lscv(data, h)[0] for h in np.geomspace(0.025, 1.5, 120)]
    assert oracle.lscv(data, select_bandwidth(data, "lscv"))[0] <= min(scores) + 1e-7


@pytest.mark.parametrize("form", ["full", "diagonal", "scalar"])
@pytest.mark.parametrize("dims", [2, 4])
@pytest.mark.parametrize("name", ["lscv", "mlcv"])
def test_no_nearby_matrix_of_the_form_scores_better(name, dims, form):
    rng, data = np.random.default_rng(0), correlated(250, dims)
    found = select_bandwidth(data, name, form=form)
    assert np.count_nonzero(found) == (dims**2 if form == "full" else dims)
    assert (np.ptp(found.diagonal()) == 0) == (form == "scalar")

    def loss(matrix):
        return oracle.lscv(data, matrix)[0] if name == "lscv" else -oracle.mlcv(data, matrix)

    root, least = np.linalg.cholesky(found), loss(found)
    for _ in range(6):
        noise = rng.normal(size=(dims, dims))
        change = {"full": noise, "diagonal": np.diag(noise[0]), "scalar": np.eye(dims)}[form]
        for nearby in (root + sign * 0.03 * root @ change for sign in (-1, 1)):
            assert loss(nearby @ nearby.T) > least


@pytest.mark.parametrize("name", ["plugin", "scv", "isj"])
@pytest.mark.parametrize("form", ["full", "diagonal", "scalar"])
def test_on_normal_data_a_matrix_nears_the_best_of_its_form(name, form):
    n, covariance = 200_000, np.array([[1.0, 1.2], [1.2, 4.0]])
    data = np.random.default_rng(0).multivariate_normal([0, 0], covariance, n)
    precision = np.linalg.inv(covariance)

    def matrix(p):
        shear = p[2] if form == "full" and name != "isj" else 0
        root = np.array([[p[0], 0], [shear, p[0] if form == "scalar" else p[1]]])
        return root @ root.T

    def amise(p):
        ratio = matrix(p) @ precision
        bias = (2 * np.trace(ratio @ ratio) + np.trace(ratio) ** 2) / 16
        return np.log(1 / (n * np.sqrt(np.linalg.det(ratio))) + bias)

    best = matrix(optimize.minimize(amise, [0.1, 0.2, 0.1], method="Nelder-Mead").x)
    assert_same(select_bandwidth(data, name, form=form), best, 0.06)


@pytest.mark.parametrize("n", [1500, 30_000])
def test_the_plug_in_is_the_same_by_lattice_and_by_kernel_sums(monkeypatch, n):
    data = correlated(n, 3)
    expected = select_bandwidth(data, "plugin")
    monkeypatch.setattr("kdefast.bandwidth.study._FEW_POINTS", 10**9 if n > 2000 else 0)
    assert_same(select_bandwidth(data, "plugin"), expected, 2e-3)


def test_isj_is_the_fixed_point_of_the_paper():
    data = mixture(np.random.default_rng(0), 400, 1)

    @cache
    def squared_derivative(order, time):
        width = np.sqrt(2 * time)

        def term(lags):
            u = lags[..., 0] / width
            return eval_hermitenorm(2 * order, u) * norm.pdf(u)

        return abs(oracle.pair_mean(data, None, term)) / width ** (2 * order + 1)

    h = select_bandwidth(data, "isj")
    time = h**2
    for order in range(6, 1, -1):
        peak = math.prod(range(1, 2 * order, 2)) / np.sqrt(2 * np.pi)
        factor = 2 / 3 * (1 + 0.5 ** (order + 0.5)) * peak / 400
        time = (factor / squared_derivative(order + 1, time)) ** (2 / (3 + 2 * order))
    assert (800 * np.sqrt(np.pi) * squared_derivative(2, time)) ** -0.2 == pytest.approx(h, 1e-5)


@pytest.mark.parametrize(
    ("data", "name", "message"),
    [
        (correlated(50, 2), "sj", 'one dimension, but the data has 2. Use "plugin"'),
        (correlated(50, 2), "bcv", "one dimension"),
        (correlated(50, 3), "isj", "at most 2 dimensions"),
        (correlated(50, 33), "plugin", "at most 32 dimensions"),
        (correlated(50, 33), "mlcv", 'form="diagonal"'),
        ([0.0, 1.0, 2.5], "isj", "no fixed point"),
        (np.r_[z(999), 1e5], "mlcv", "a few far points"),
        (z(500)[:, None] + np.eye(2)[np.arange(500) % 2], "lscv", "no minimum"),
        (z(500)[:, None] + np.eye(2)[np.arange(500) % 2], "mlcv", "no maximum"),
        (z(9), "sjs", "Did you mean 'sj'"),
    ],
)
def test_a_selector_that_cannot_answer_says_why(data, name, message):
    with pytest.raises(ValueError, match=message):
        select_bandwidth(data, name)


@pytest.mark.parametrize(("name", "dims"), [("lscv", 32), ("mlcv", 256)])
def test_a_search_works_at_its_limit_of_dimensions(name, dims):
    data = np.random.default_rng(0).normal(size=(300, dims))
    widths = select_bandwidth(data, name, form="scalar")[0, 0] ** 0.5 * np.r_[0.99, 1, 1.01]
    losses = [oracle.lscv(data, h)[0] if name == "lscv" else -oracle.mlcv(data, h) for h in widths]
    assert np.argmin(losses) == 1


def test_rules_take_a_form():
    data = correlated(100, 2)
    precision = np.linalg.inv(select_bandwidth(data, "normal"))
    diagonal, scalar = (select_bandwidth(data, "normal", form=f) for f in ("diagonal", "scalar"))
    assert_allclose(diagonal, np.diag(1 / precision.diagonal()))
    assert_allclose(scalar, np.eye(2) / precision.diagonal().mean())
