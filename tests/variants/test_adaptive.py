import numpy as np
import oracle
import pytest
from datasets import SHAPES, mixture
from numpy.testing import assert_allclose
from scipy import special, stats

from kdefast import KDE, AdaptiveKDE, TransformedKDE, _core
from kdefast.sums import costs


def exact_logpdf(data, points, bandwidth, factors, kernel="gaussian", weights=None, own=None):
    dims = oracle.as_rows(data).shape[1]
    shares = np.tile(np.ones(len(data)) if weights is None else weights, (len(points), 1))
    if own is not None:
        shares[np.arange(len(points)), own] = 0
    logs = oracle.log_profile(kernel, oracle.distances(data, points, bandwidth) / factors)
    with np.errstate(divide="ignore"):
        logs += np.log(shares / shares.sum(axis=1, keepdims=True)) - dims * np.log(factors)
        return special.logsumexp(logs, axis=1) + oracle.log_peak(kernel, bandwidth, dims)


@pytest.mark.parametrize("kernel", oracle.KERNELS)
def test_sample_point_is_abramsons(kernel):
    rng, matrix = np.random.default_rng(0), np.array([[1, 0.3], [0.3, 0.5]])
    data, weights, points = mixture(rng, 200, 2), rng.random(200), 4 * rng.normal(size=(50, 2))
    pilot = oracle.logpdf(data, data, matrix, kernel, weights)
    factors = np.exp((np.average(pilot, weights=weights) - pilot) / 2)
    kde = AdaptiveKDE(data, matrix, kernel=kernel, weights=weights)
    assert_allclose(kde.factors, factors, rtol=1e-7)
    assert_allclose(
        kde.logpdf(points), exact_logpdf(data, points, matrix, factors, kernel, weights), atol=1e-6
    )
    exact = exact_logpdf(data, data, matrix, factors, kernel, weights, np.arange(200))
    assert_allclose(kde.pdf(leave_one_out=True), np.exp(exact), rtol=1e-6)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("dims", "rtol"), [(1, 1e-6), (1, 1e-9), (2, 1e-6), (3, 1e-3)])
def test_given_bandwidths_keep_the_contract_on_lattices(shape, dims, rtol, monkeypatch):
    calls, blur = [], _core.blur
    monkeypatch.setattr(_core, "blur", lambda *given: calls.append(1) or blur(*given))
    monkeypatch.setattr(costs, "blurring", lambda *given: -1.0)
    rng = np.random.default_rng(dims)
    data, weights = SHAPES[shape](rng, 4000, dims), rng.lognormal(0, 2, 4000)
    widths = dims * np.exp(rng.uniform(-2, -2 + 3 / dims**2, 4000))
    points = data[-3000:] + rng.normal(size=(3000, dims)) * np.geomspace(1e-2, 30, 3000)[:, None]
    kde = AdaptiveKDE(data, widths, weights=weights, rtol=rtol)
    exact = exact_logpdf(data, points[::30], 1.0, widths, weights=weights)
    assert_allclose(kde.logpdf(points)[::30], exact, atol=rtol, rtol=1e-14)
    rows = np.arange(0, 4000, 80)
    exact = exact_logpdf(data, data[rows], 1.0, widths, weights=weights, own=rows)
    assert_allclose(kde.logpdf(leave_one_out=True)[rows], exact, atol=rtol, rtol=1e-14)
    assert calls or dims == 3 or shape == "islands"  # There, pairs are always quicker.


@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov"])
def test_a_default_grid_shows_the_whole_estimate(kernel):
    data = np.random.default_rng(0).lognormal(size=20_000)
    kde = AdaptiveKDE(data, kernel=kernel)
    grid = kde.grid()
    exact = np.exp(exact_logpdf(data, grid.axes[0][::97], kde.bandwidth, kde.factors, kernel))
    assert_allclose(grid.values[::97], exact, atol=1e-6 * grid.values.max())
    assert np.trapezoid(grid.values, grid.axes[0]) == pytest.approx(1, abs=0.006)


def test_adaptive_and_transformed_estimates_beat_a_fixed_one_on_log_normal_data():
    x, errors = np.linspace(-2, 40, 8401), []
    for data in np.random.default_rng(0).lognormal(size=(12, 2000)):
        kdes = (
            KDE(data),
            AdaptiveKDE(data),
            TransformedKDE(data, "log"),
            TransformedKDE(data, "champernowne"),
        )
        gaps = np.array([kde.pdf(x) for kde in kdes]) - stats.lognorm.pdf(x, 1)
        errors.append([abs(gaps).sum(axis=1), (gaps**2).sum(axis=1)])
    absolute, squared = np.mean(errors, axis=0)
    assert (absolute[1:] < absolute[0]).all()
    assert (squared[2:] < squared[0]).all()


def test_given_bandwidths_come_back_and_skip_absent_rows():
    kde = AdaptiveKDE([0, np.nan, 2], [0.5, np.nan, 2], nan_policy="omit")
    assert_allclose(kde.bandwidth, [0.5, np.nan, 2])
    assert kde.pdf(1) == pytest.approx(stats.norm.pdf(1, [0, 2], [0.5, 2]).mean(), rel=1e-6)


@pytest.mark.parametrize("kernel", ["gaussian", "uniform", "epanechnikov"])
@pytest.mark.parametrize("dims", [1, 3])
def test_a_balloon_reaches_the_kth_neighbour(kernel, dims):
    rng = np.random.default_rng(0)
    data, points = mixture(rng, 2500, dims), rng.standard_cauchy((200, dims))
    radii = np.sort(oracle.distances(data, points, 1.0), axis=1)[:, 49] * (1 + 1e-13)
    exact = [
        oracle.pdf(data, [point], r, kernel)[0]
        for point, r in zip(points[:40], radii, strict=False)
    ]
    kde = AdaptiveKDE(data, 1.0, kind="balloon", kernel=kernel)
    assert_allclose(kde.pdf(points)[:40], exact, rtol=1e-6)


def test_a_balloon_takes_counts_as_repeated_rows():
    data, counts = np.array([0.0, 1, 3, 7]), np.array([1, 3, 2, 1])
    counted = AdaptiveKDE(data, kind="balloon", k=4, weights=counts, n_effective=7).grid()
    repeated = AdaptiveKDE(data.repeat(counts), kind="balloon", k=4)
    assert_allclose(counted.values, repeated.pdf(counted.axes[0]), rtol=2e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: AdaptiveKDE(np.eye(2), [1, 2]), "one for each row or for each axis"),
        (lambda: AdaptiveKDE([0, 1], [1, 0]), "positive"),
        (lambda: AdaptiveKDE([0, 1], [1, np.nan]), "missing value"),
        (lambda: AdaptiveKDE([0, 1], [1, 1e13]), "at most 1e.12 times"),
        (lambda: AdaptiveKDE([0, 1], [1, 2], kind="balloon"), "needs kind"),
        (lambda: AdaptiveKDE([0, 1], k=1), "k is for"),
        (lambda: AdaptiveKDE([0, 1], kind="balloon", k=3), "k must be from 1"),
        (lambda: AdaptiveKDE([0, 0, 1], kind="balloon", k=2).pdf(0), "no width"),
        (lambda: AdaptiveKDE([0, 1], kind="balloon").cdf(0), "does not integrate to 1"),
        (lambda: AdaptiveKDE([0, 1], kind="balloon").levels(0.5), "does not integrate to 1"),
    ],
)
def test_faults_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("dims", "kernel"), [(1, "uniform"), (1, "gaussian"), (2, "gaussian")])
def test_a_balloon_over_much_data_keeps_the_contract(shape, dims, kernel):
    rng = np.random.default_rng(0)
    data, weights = SHAPES[shape](rng, 20_000, dims), rng.lognormal(size=20_000)
    points = data[-2000:] + rng.normal(size=(2000, dims)) * np.geomspace(1e-3, 50, 2000)[:, None]
    kde = AdaptiveKDE(data, 1.0, kind="balloon", k=50, kernel=kernel, weights=weights)
    for point, found in zip(points[::100], kde.pdf(points)[::100], strict=True):
        lengths = oracle.distances(data, [point], 1.0)[0]
        order = np.argsort(lengths)
        last = np.cumsum(weights[order]).searchsorted(50 * (weights**2).sum() / weights.sum())
        radius = lengths[order[last]] * (1 + 1e-14)
        assert found == pytest.approx(
            oracle.pdf(data, [point], radius, kernel, weights)[0], rel=1e-6
        )


def test_a_default_balloon_has_some_width_on_rounded_data():
    data = np.round(np.random.default_rng(0).normal(size=5000))
    assert np.isfinite(AdaptiveKDE(data, kind="balloon").pdf()).all()


def test_a_tolerance_of_zero_is_the_direct_sum():
    data = mixture(np.random.default_rng(0), 1500, 1)
    kde = AdaptiveKDE(data, 0.3, rtol=0)
    assert_allclose(kde.logpdf(), exact_logpdf(data, data, 0.3, kde.factors), atol=1e-13)


def test_the_widest_kernels_do_not_stretch_the_grid():
    grid = AdaptiveKDE(np.random.default_rng(0).normal(size=200_000)).grid()
    assert abs(grid.axes[0]).max() < 12
