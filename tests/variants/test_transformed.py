import numpy as np
import oracle
import pandas as pd
import pytest
from bounded_oracle import folded_logpdf, legendre
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

from kdefast import TransformedKDE
from kdefast.variants.champernowne import Champernowne

DATA = np.random.default_rng(0).beta(2, 3, 50)


def champernowne(x, median, a, c):
    """T and its derivative, as Buch-Larsen et al. write them."""
    below = (x + c) ** a + (median + c) ** a - 2 * c**a
    return ((x + c) ** a - c**a) / below, a * (x + c) ** (a - 1) * (
        (median + c) ** a - c**a
    ) / below**2


def test_each_axis_is_carried_back_by_its_own_slope():
    frame = pd.DataFrame({"size": 1 / DATA, "share": DATA[::-1], "free": DATA**2 - 0.2})
    kde, points = (
        TransformedKDE(frame, {"size": "log", "share": "logit"}, 0.4),
        frame.to_numpy()[:9] * 1.01,
    )

    def image(x):
        return np.c_[np.log(x[:, 0]), special.logit(x[:, 1]), x[:, 2]]

    slopes = 1 / (points[:, 0] * points[:, 1] * (1 - points[:, 1]))
    assert_allclose(
        kde.pdf(points), oracle.pdf(image(frame.to_numpy()), image(points), 0.4) * slopes, 1e-6
    )
    assert kde.pdf([[0, 0.5, 0], [1, 1, 0], [-1, 2, 0]]).tolist() == [0, 0, 0]
    assert kde.probability([-5, None, None], None) == pytest.approx(1)


@pytest.mark.parametrize("count", [501, 50_001])
def test_champernowne_is_a_bounded_estimate_at_the_likeliest_parameters(count):
    data = stats.lomax.rvs(1.5, size=count, random_state=0) * 1e3
    median = np.median(data)

    def loss(p):
        return -np.log(champernowne(data, median, p[0], p[1] * median)[1]).mean()

    fit = Champernowne.fitted(data, None)
    best = optimize.minimize(loss, [1.0, 1.0], method="Nelder-Mead", bounds=[(0.1, 9), (0, 9)])
    assert loss([fit.power, fit.shift]) < best.fun + 1e-7
    points = np.array([0, 1, 500, 1e5, 1e9])
    images, slopes = champernowne(points, median, fit.power, fit.shift * median)
    inner = champernowne(data, median, fit.power, fit.shift * median)[0]
    exact = np.exp(folded_logpdf(inner, images, 0.05, [(0, 1)], [None])) * slopes
    assert_allclose(TransformedKDE(data, "champernowne", 0.05).pdf(points), exact, rtol=1e-6)


@pytest.mark.parametrize("transform", ["log", "logit", "champernowne"])
def test_the_distribution_agrees_with_its_density(transform):
    kde = TransformedKDE(DATA, transform)
    knots = (
        special.expit(np.arange(-200, 200) / 8)
        if transform == "logit"
        else np.geomspace(1e-12, 1e6, 600)
    )
    nodes, shares = legendre(knots)
    masses = kde.pdf(nodes) * shares
    assert_allclose(kde.cdf(knots[1:]), np.cumsum(masses)[11::12], atol=2e-6)
    assert_allclose(kde.cdf(kde.ppf([1e-6, 0.4, 0.999])), [1e-6, 0.4, 0.999], rtol=1e-6)
    assert kde.ppf([0, 1]).tolist() == [0, 1 if transform == "logit" else np.inf]
    assert stats.kstest(kde.sample(3000, rng=0), kde.cdf).pvalue > 1e-3
    assert kde.mean == pytest.approx(masses @ nodes, rel=1e-5)
    assert kde.covariance == pytest.approx(masses @ (nodes - kde.mean) ** 2, rel=1e-5)
    grid = kde.grid()
    assert np.trapezoid(grid.values, grid.axes[0]) == pytest.approx(1, abs=0.01)


def test_moments_have_their_closed_forms_or_are_infinite():
    kde = TransformedKDE([1.0], "log", 2)
    assert_allclose([kde.mean, kde.covariance], stats.lognorm.stats(2), rtol=1e-6)
    laplace = TransformedKDE([1.0], "log", 0.6, kernel="exponential")
    assert_allclose([laplace.mean, laplace.covariance], [1 / (1 - 0.36), np.inf], rtol=1e-6)
    assert (
        TransformedKDE(stats.lomax.rvs(0.5, size=500, random_state=0), "champernowne").mean
        == np.inf
    )


@pytest.mark.parametrize(
    ("data", "transform", "error", "message"),
    [
        ([1, 0, 2], "log", ValueError, r"1 row with a value out of range \(row 1\).* above 0"),
        ([0.5, 1], "logit", ValueError, "below 1"),
        ([0, 0], "champernowne", ValueError, "a value above 0"),
        ([1, 2], "boxcox", ValueError, "unknown transform"),
        (np.array(["2020", "2021"], "M8[D]"), "log", TypeError, "a zero to measure from"),
    ],
)
def test_faults_are_named(data, transform, error, message):
    with pytest.raises(error, match=message):
        TransformedKDE(data, transform, 1)


@pytest.mark.parametrize("kernel", ["gaussian", "triangular", "exponential"])
def test_log_moments_hold_for_a_kernel_that_reaches_far(kernel):
    h = {"exponential": 0.499, "gaussian": 18, "triangular": 3}[kernel]
    growth = {
        "exponential": lambda t: 1 / (1 - t * t),
        "gaussian": lambda t: np.exp(t * t / 2),
        "triangular": lambda t: 2 * (np.cosh(t) - 1) / t**2,
    }[kernel]
    kde, mean = TransformedKDE(DATA, "log", h, kernel=kernel), DATA.mean() * growth(h)
    assert_allclose(
        [kde.mean, kde.covariance], [mean, (DATA**2).mean() * growth(2 * h) - mean**2], 1e-9
    )


def test_an_untransformed_axis_keeps_its_times():
    frame = pd.DataFrame({"day": pd.date_range("2026", periods=3), "size": [1.0, 2, 4]})
    kde = TransformedKDE(frame, {"size": "log"}, [np.timedelta64(1, "D"), 0.5])
    assert_allclose(kde.bandwidth, np.diag([86400**2, 0.25]))


def test_data_that_the_transform_would_round_away_is_refused():
    with pytest.raises(ValueError, match="lost in the rounding"):
        TransformedKDE(DATA * 10 + 2**48, "log", 1e-15)
