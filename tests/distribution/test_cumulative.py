from functools import cache

import numpy as np
import oracle
import pytest
from datasets import SHAPES, z
from numpy.testing import assert_allclose
from scipy import integrate, special

from kdefast import KDE
from kdefast.distribution import scattered
from kdefast.runs import Runs


def exact_cdf(data, points, h, kernel, weights):
    @cache
    def up_to(u):
        def profile(r):
            return np.exp(oracle.log_profile(kernel, abs(r)) + oracle.log_peak(kernel, 1.0, 1))

        return integrate.quad(profile, -1, u, points=[min(u, 0)], epsabs=0, epsrel=1e-11)[0]

    u = (points[:, None] - data) / h
    if kernel == "gaussian":
        terms = special.ndtr(u)
    elif kernel == "exponential":
        terms = np.where(u < 0, np.exp(-abs(u)) / 2, 1 - np.exp(-abs(u)) / 2)
    else:
        terms = np.vectorize(up_to, otypes=[float])(u.clip(-1, 1))
    return terms @ weights / weights.sum()


@pytest.mark.parametrize("kernel", oracle.KERNELS)
def test_every_kernel_matches_its_integral(kernel):
    data, weights = np.array([-1e9, 0, 0.3, 0.3, 0.3001, 1.5, 80]), np.arange(1.0, 8)
    points = np.r_[-2e9, -1e9 - 0.6, -1e9 + 0.2, -5, -0.2, 0.3, 0.9, 2.1, 40, 80.69, 1e12]
    found = KDE(data, 0.7, kernel=kernel, weights=weights).cdf(points)
    assert_allclose(found, exact_cdf(data, points, 0.7, kernel, weights), rtol=1e-6)


@pytest.mark.parametrize("kernel", ["gaussian", "exponential"])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("rtol", [1e-6, 1e-10])
def test_the_lower_tail_is_relatively_accurate(kernel, shape, rtol):
    rng = np.random.default_rng(0)
    data, weights = SHAPES[shape](rng, 3000, 1)[:, 0], np.exp(8 * rng.normal(size=3000))
    points = np.r_[data.min() - 0.1 * np.linspace(0, 30, 20), data[:50] + 0.03]
    found = KDE(data, 0.1, kernel=kernel, weights=weights, rtol=rtol).cdf(points)
    assert_allclose(found, exact_cdf(data, points, 0.1, kernel, weights), rtol=rtol)


@pytest.mark.parametrize("kernel", oracle.KERNELS)
def test_ppf_is_the_inverse_in_both_tails(kernel):
    kde, shares = KDE(z(2000), 0.2, kernel=kernel), 2.0 ** -np.array([30, 12, 3, 1.2])
    assert_allclose(kde.cdf(kde.ppf(shares)), shares, rtol=1e-6)
    assert_allclose(kde.ppf(1 - shares), -kde.ppf(shares), rtol=1e-6)
    edge = np.inf if kernel in oracle.LOG_PROFILES else z(2000)[-1] + 0.2
    assert_allclose(kde.ppf([0, 1]), [-edge, edge])
    assert kde.cdf([-np.inf, np.inf]).tolist() == [0, 1]


def test_shapes_and_large_integers_are_kept():
    kde = KDE(np.array([0, 2048]) + 2**60, 1024)
    assert kde.cdf(np.full((2, 3), 2**60 + 1024)) == pytest.approx(np.full((2, 3), 0.5))
    assert kde.ppf(0.5) == 2.0**60 + 1024
    assert kde.cdf([]).shape == kde.ppf([]).shape == (0,)


def test_what_has_no_meaning_is_refused():
    with pytest.raises(ValueError, match="one dimension"):
        KDE(np.eye(2), 1).cdf([0, 0])
    with pytest.raises(ValueError, match="from 0 to 1, but it has the value 95"):
        KDE([0.0], 1).ppf([0.5, 95])


def test_closing_gaps_keeps_short_differences_and_no_others():
    values = np.random.default_rng(0).standard_cauchy(300) ** 3
    runs = Runs(values, 2.0)
    closed = runs.closed(values)
    before, after = (np.minimum(abs(x[:, None] - x), 2) for x in (values, closed))
    assert_allclose(after, before, atol=1e-12)
    assert np.ptp(closed) <= 2 * 300 < np.ptp(values)
    assert_allclose(runs.opened(closed), values, atol=1e-12)


@pytest.mark.parametrize("bounds", [None, (0, None)])
def test_data_that_covers_a_million_bandwidths_is_tabulated_in_parts(bounds, monkeypatch):
    rng = np.random.default_rng(0)
    data, weights = rng.lognormal(0, 4, 60_000), rng.random(60_000)
    kde, points = (
        KDE(data, 1e-3, weights=weights, bounds=bounds),
        np.r_[data[:40] + 1e-3, 0.002, 1e12],
    )
    exact = exact_cdf(data, points, 1e-3, "gaussian", weights)
    exact -= exact_cdf(data, -points, 1e-3, "gaussian", weights) if bounds else 0
    assert_allclose(kde.cdf(points), exact, rtol=1e-6)
    monkeypatch.setattr(scattered, "_LONGEST", 300)
    assert_allclose(kde.cdf(kde.ppf(exact[:-1])), exact[:-1], rtol=1e-6)
    tail = weights[data.argmax()] / weights.sum() * special.ndtr(-8)
    assert kde.probability(data.max() + 8e-3, None) == pytest.approx(tail, rel=1e-3, abs=0)
    assert isinstance(kde._law._cumulative, scattered.Scattered)
