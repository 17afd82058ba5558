import numpy as np
import pytest
from datasets import mixture, z
from numpy.testing import assert_allclose
from scipy import stats

from kdefast import KDE

RULES = ["silverman", "normal", "scott"]


@pytest.mark.parametrize("dims", [1, 2, 5])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("ours", "scipys"), [("scott", "scott"), ("normal", "silverman")])
def test_covariance_rules_match_scipy(ours, scipys, weighted, dims):
    rng = np.random.default_rng(dims)
    data, weights = mixture(rng, 300, dims), rng.random(300) if weighted else None
    expected = stats.gaussian_kde(data.T, scipys, weights).covariance
    assert_allclose(KDE(data, ours, weights=weights).H, expected, rtol=1e-11)


@pytest.mark.parametrize("n", [50, 100_000])
def test_silverman_follows_its_formula_on_each_axis(n):
    rng = np.random.default_rng(0)
    data = np.c_[rng.standard_t(2, n), rng.random(n)]
    scales = np.minimum(data.std(axis=0, ddof=1), stats.iqr(data, axis=0) / 1.34)
    assert_allclose(KDE(data, "silverman").H, np.diag(0.9 * scales * n ** (-1 / 6)) ** 2)
    assert KDE(data[:, 0], "silverman").bandwidth == pytest.approx(0.9 * scales[0] * n**-0.2)


@pytest.mark.parametrize("jitter", [0, 1e-12])
def test_silverman_falls_back_on_the_deviation_when_the_quartiles_tie(jitter):
    data = np.r_[jitter * z(80), 1:21]
    assert KDE(data, "silverman").bandwidth == pytest.approx(1.77476, abs=1e-5)


def test_silverman_is_not_moved_by_a_far_outlier():
    data = mixture(np.random.default_rng(0), 1000, 2) ** 3
    assert_allclose(
        KDE(np.r_[data, [[1e12, 1e12]]], "silverman").H, KDE(data, "silverman").H, rtol=0.05
    )


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_rules_follow_units_and_ignore_offsets(rule, scale):
    data = np.round(8 * mixture(np.random.default_rng(0), 200, 2)) / 8
    expected = KDE(data, rule).H
    assert_allclose(KDE(data * scale, rule).H / scale**2, expected, rtol=1e-12)
    assert_allclose(KDE(data + 2**48, rule).H, expected, rtol=1e-12)


@pytest.mark.parametrize(("kernel", "ratio"), [("epanechnikov", 2.2138), ("uniform", 1.7401)])
def test_rules_allow_for_the_kernel(kernel, ratio):
    """The ratios of canonical bandwidths: 15^(1/5) and 4.5^(1/5), over (4 pi)^(-1/10)."""
    found = KDE(z(99), "normal", kernel=kernel).bandwidth / KDE(z(99), "normal").bandwidth
    assert found == pytest.approx(ratio, abs=1e-4)
