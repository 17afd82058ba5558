"""Probabilities, draws and moments against quadrature of the density, for each kind of estimate."""

import pickle

import numpy as np
import oracle
import pytest
from bounded_oracle import legendre, mesh
from datasets import mixture
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from kdefast import KDE, AdaptiveKDE, TransformedKDE

RNG = np.random.default_rng(0)
LINE, PLANE, WEIGHTS = RNG.beta(1, 2, 9), RNG.beta(1, 2, (9, 2)), RNG.random(9)
MATRIX, WIDTHS = np.array([[0.04, 0.03], [0.03, 0.09]]), np.geomspace(0.05, 0.5, 9)
LINEAR = {"boundary": "linear"}
ON_A_LINE = {
    "plain": {},
    "one bound": {"bounds": (0, None)},
    "two bounds": {"bounds": (0, 1)},
    "linear": {"bounds": (0, 1), **LINEAR},
    "period": {"period": 1},
    "adaptive": None,
}
ON_A_PLANE = {
    "plain": lambda: KDE(PLANE, MATRIX, weights=WEIGHTS),
    "box": lambda: KDE(PLANE, MATRIX, weights=WEIGHTS, bounds=[(0, 1), (0, None)]),
    "linear": lambda: KDE(PLANE, MATRIX, bounds={0: (0, 1)}, **LINEAR),
    "corner": lambda: KDE(PLANE, [0.2, 0.3], bounds=(0, None), **LINEAR),
    "cylinder": lambda: KDE(PLANE, MATRIX, bounds={0: (0, None)}, period={1: 1}),
    "adaptive": lambda: AdaptiveKDE(PLANE, MATRIX, weights=WEIGHTS),
}


def on_a_line(name, kernel):
    """The estimate, and knots between which it is smooth."""
    options, widths = ON_A_LINE[name], WIDTHS if name == "adaptive" else 0.3
    if options is None:
        kde = AdaptiveKDE(LINE, WIDTHS, kernel=kernel, weights=WEIGHTS)
    else:
        kde = KDE(LINE, 0.3, kernel=kernel, weights=WEIGHTS, **options)
    kinks = np.r_[LINE, LINE - widths, LINE + widths, 0.3, 0.7]
    knots = np.unique(np.r_[kinks, -kinks, 2 - kinks, kinks % 1, np.arange(-400, 400) / 20])
    return kde, knots[(knots >= 0) & (knots <= 1)] if name == "period" else knots


@pytest.mark.parametrize("kernel", oracle.KERNELS)
@pytest.mark.parametrize("name", ON_A_LINE)
def test_one_dimension_agrees_with_its_density(name, kernel):
    kde, knots = on_a_line(name, kernel)
    nodes, shares = legendre(knots)
    masses = kde.pdf(nodes) * shares
    below = np.append(0, np.cumsum(masses.reshape(len(knots) - 1, -1).sum(axis=1)))
    assert_allclose(kde.cdf(knots), below, rtol=2e-6, atol=1e-13)
    levels = np.array([1e-9, 0.01, 0.3, 0.5, 0.9, 1 - 1e-7])
    assert_allclose(kde.cdf(kde.ppf(levels)), levels, rtol=1e-6)
    assert_allclose(kde.probability(knots[:-5], knots[5:]), below[5:] - below[:-5], atol=1e-6)
    assert stats.kstest(kde.sample(3000, rng=1), kde.cdf).pvalue > 1e-3
    if name != "period":
        assert kde.mean == pytest.approx(masses @ nodes, rel=3e-6)
        assert kde.covariance == pytest.approx(masses @ (nodes - kde.mean) ** 2, rel=1e-5)


@pytest.mark.parametrize("name", ON_A_PLANE)
def test_two_dimensions_agree_with_their_density(name):
    kde, low, high = ON_A_PLANE[name](), np.array([-0.1, 0.1]), np.array([0.4, 0.9])
    nodes, shares = mesh(
        legendre(np.array([-0.1, 0, 0.2, 0.4])), legendre(np.linspace(0.1, 0.9, 4))
    )
    inside = kde.pdf(nodes) @ shares
    assert kde.probability(low, high) == pytest.approx(inside, rel=3e-6)
    assert kde.probability(None, [np.inf, None]) == pytest.approx(1, abs=1e-6)
    draws = kde.sample(20_000, rng=0)
    assert ((low < draws) & (draws < high)).all(axis=1).mean() == pytest.approx(inside, abs=0.012)
    if name != "cylinder":
        nodes, shares = mesh(*[legendre(np.arange(-12, 17) / 4, 8)] * 2)
        masses = kde.pdf(nodes) * shares
        assert_allclose(kde.mean, masses @ nodes, rtol=1e-5)
        assert_allclose(kde.covariance, np.cov(nodes.T, aweights=masses, ddof=0), atol=1e-6)


def test_moments_of_many_bounded_axes_are_those_of_the_draws():
    data = np.random.default_rng(0).random((30, 5))
    kde = KDE(data, 0.05 * (np.eye(5) + 1), bounds={0: (0, 1), 3: (0, None)})
    draws = kde.sample(200_000, rng=0)
    assert_allclose(kde.mean, draws.mean(axis=0), atol=0.004)
    assert_allclose(kde.covariance, np.cov(draws.T), atol=0.002)


@pytest.mark.parametrize("kernel", oracle.KERNELS)
@pytest.mark.parametrize("dims", [2, 7])
def test_draws_have_the_kernels_radii_and_the_bandwidths_shape(kernel, dims):
    matrix = np.eye(dims) + 0.5
    kde = KDE(np.zeros((1, dims)), matrix, kernel=kernel)
    draws = kde.sample(20_000, np.random.default_rng(0))
    radii = oracle.distances(np.zeros((1, dims)), draws, matrix)[:, 0]
    mass, first, second = (
        oracle.radial_integral(kernel, dims, lambda r, k, p=p: k * r**p) for p in range(3)
    )
    assert radii.mean() == pytest.approx(first / mass, abs=4 * radii.std() / 20_000**0.5)
    assert_allclose(kde.covariance, second / mass / dims * matrix, rtol=1e-9)
    assert_allclose(np.cov(draws.T), kde.covariance, atol=0.05 * kde.covariance.max())


def test_draws_follow_numpys_convention():
    kde, rng = KDE(LINE, 0.1), np.random.default_rng(3)
    assert_array_equal(kde.sample(5, rng), kde.sample(5, rng=3))
    assert (kde.sample(5, rng) != kde.sample(5, rng=3)).all()
    assert kde.sample(0).shape == (0,)
    assert KDE(LINE[:, None], 0.1).sample(4).shape == (4, 1)


def test_an_arc_may_cross_the_seam():
    kde = KDE([355.0, 5, 180], 2, period=360)
    found = kde.probability([340, 340, -20, 20, 0], [20, 380, 20, 340, 720])
    assert_allclose(found, [2 / 3, 2 / 3, 2 / 3, 1 / 3, 1], rtol=1e-6)
    with pytest.raises(ValueError, match="periodic, so it has no mean"):
        _ = kde.mean


def test_a_far_upper_tail_keeps_its_digits():
    assert KDE([0.0], 1).probability(20, None) == pytest.approx(stats.norm.sf(20), rel=1e-6, abs=0)


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: KDE(mixture(rng, 2000, 1)[:, 0]),
        lambda rng: KDE(mixture(rng, 2000, 2), 0.2, kernel="epanechnikov"),
        lambda rng: KDE(mixture(rng, 100, 5), 0.5),
        lambda rng: KDE(rng.standard_cauchy((1000, 2)), 0.2),
        lambda rng: KDE(rng.exponential(size=(2000, 2)), 0.2, bounds=(0, None), **LINEAR),
        lambda rng: AdaptiveKDE(rng.lognormal(size=1000)),
        lambda rng: TransformedKDE(rng.lognormal(size=1000), "log"),
    ],
)
def test_levels_bound_regions_that_cover_fresh_draws(make):
    kde = make(np.random.default_rng(0))
    densities = kde.pdf(kde.sample(50_000, rng=7))
    covered = (densities >= kde.levels([0.68, 0.95])[:, None]).mean(axis=1)
    assert_allclose(covered, [0.68, 0.95], atol=0.01)


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_the_levels_of_a_normal_density_have_a_closed_form(dims):
    masses = np.array([0.1, 0.68, 0.95, 0.9999, 1])
    exact = np.exp(-stats.chi2.ppf(masses, dims) / 2) / (2 * np.pi) ** (dims / 2)
    assert_allclose(KDE(np.zeros((1, dims)), 1).levels(masses), exact, rtol=0.01)


@pytest.mark.parametrize(
    "make",
    [
        *ON_A_PLANE.values(),
        lambda: TransformedKDE(PLANE, ["champernowne", "logit"]),
        lambda: AdaptiveKDE(PLANE, kind="balloon"),
    ],
)
def test_every_kind_of_estimate_pickles(make):
    kde = make()
    assert_array_equal(pickle.loads(pickle.dumps(kde)).pdf(PLANE / 2), kde.pdf(PLANE / 2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda kde: kde.probability([0, 1], [1, 0]), "on axis 1 it is"),
        (lambda kde: kde.probability([0, np.nan], [1, 1]), "low has missing values"),
        (lambda kde: kde.probability(np.zeros((2, 2)), np.ones((3, 2))), "must match"),
        (lambda kde: kde.sample(-1), "n must be finite and not negative"),
        (lambda kde: kde.levels([68]), "from 0 to 1"),
        (lambda kde: kde.levels(1 - 1e-9), "too near 1"),
    ],
)
def test_faults_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(KDE(PLANE, 0.2))


def test_a_kernel_far_wider_than_its_bounds_has_the_uniform_variance():
    assert KDE([0.2, 0.7], 300, bounds=(0, 1)).covariance == pytest.approx(1 / 12, rel=1e-6)


def test_a_far_bound_costs_the_near_one_no_digits():
    kde = KDE([-0.1, -0.2], 0.3, bounds=(-1e20, 0), kernel="uniform")
    assert kde.cdf(-0.15) == pytest.approx(13 / 24)
    assert (kde.sample(1000, rng=0) < 0).all()


def test_a_period_wraps_the_cdf_and_an_open_end_is_the_seam():
    kde = KDE([10.0, 350], 20, period=360)
    assert_allclose(
        [kde.cdf(370), kde.probability(None, 10), 1 - kde.probability(10, None)], kde.cdf(10)
    )
    assert kde.cdf([-np.inf, 0, 360, np.inf]).tolist() == [0, 0, 1, 1]
