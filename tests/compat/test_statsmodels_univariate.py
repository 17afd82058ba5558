"""KDEUnivariate, beside statsmodels' own and the oracle."""

import pickle

import numpy as np
import oracle
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats
from statsmodels.nonparametric.kde import KDEUnivariate as Peer

from kdefast.compat.statsmodels import KDEUnivariate

KERNELS = {
    "gau": "gaussian",
    "epa": "epanechnikov",
    "uni": "uniform",
    "tri": "triangular",
    "biw": "biweight",
    "triw": "triweight",
    "cos": "cosine",
    "tric": "tricube",
}
RNG = np.random.default_rng(0)
MANY = np.r_[RNG.normal(5, 1, 15_000), RNG.normal(9, 0.3, 5000)][RNG.permutation(20_000)]
FEW = MANY[:40]
WEIGHTS = RNG.uniform(0.1, 2, 20_000)


def pieces(kde, kernel, function):
    """The integrals of a function of the oracle's density between kinks, and where each ends."""
    kinks = (kde.endog[:, None] + kde.bw * np.array([-9, -1, 0, 1, 9])).ravel()
    ends = np.unique(np.r_[kinks, kde.support])
    nodes, shares = special.roots_legendre(30)
    half = np.diff(ends)[:, None] / 2
    points = ends[:-1, None] + half * (nodes + 1)
    values = oracle.pdf(kde.endog, points.ravel(), kde.bw, KERNELS[kernel], kde.kernel.weights)
    return (half * function(values.reshape(points.shape))) @ shares, ends[1:]


@pytest.mark.parametrize("kernel", [*KERNELS, "cos2"])
@pytest.mark.parametrize(("n", "rtol"), [(40, 1e-11), (5000, 1.1e-9)])
def test_a_fit_without_fft_matches_the_peers(kernel, n, rtol):
    options = {"kernel": kernel, "fft": False, "weights": WEIGHTS[:n], "gridsize": 250}
    mine, theirs = (kind(MANY[:n]).fit(**options) for kind in (KDEUnivariate, Peer))
    assert_array_equal(mine.support, theirs.support)
    assert_allclose(mine.density, theirs.density, rtol=rtol, atol=1e-15)
    assert type(mine.kernel) is type(theirs.kernel)
    assert_array_equal(mine.kernel.weights, theirs.kernel.weights)
    assert (mine.bw, mine.kernel.h, mine.bw_method) == (theirs.bw, theirs.bw, theirs.bw_method)


@pytest.mark.parametrize("fft", [True, False])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"bw": "scott", "adjust": 0.5},
        {"bw": "Silverman", "cut": 0},
        {"bw": 1, "gridsize": 100},
        {"bw": lambda data, kernel: data.std() * kernel.h, "clip": (4, 8)},
    ],
)
def test_options_give_the_peers_bandwidth_and_grid(options, fft):
    mine, theirs = (kind(MANY[:600]).fit(fft=fft, **options) for kind in (KDEUnivariate, Peer))
    assert (mine.bw, mine.bw_method) == (theirs.bw, theirs.bw_method)
    assert_array_equal(mine.support, theirs.support, strict=True)


@pytest.mark.parametrize("kernel", ["gau", "epa", "tri"])
@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_fft_takes_any_kernel_and_weights_and_does_not_wrap_round(kernel, weights):
    kde = KDEUnivariate(MANY).fit(kernel=kernel, weights=weights, cut=0)
    nodes = np.linspace(0, 32767, 30).astype(int)
    expected = oracle.pdf(MANY, kde.support[nodes], kde.bw, KERNELS[kernel], weights)
    assert kde.support.size == 32768
    assert_allclose(kde.density[nodes], expected, rtol=0, atol=1e-9 * expected.max())


def test_fft_takes_the_kernel_that_is_left_to_the_peer():
    mine = KDEUnivariate(FEW).fit(kernel="cos2")
    theirs = Peer(FEW).fit(kernel="cos2", fft=False, gridsize=512)
    assert_array_equal(mine.density, theirs.density)
    assert mine.evaluate(5.0) == theirs.evaluate(5.0)


@pytest.mark.parametrize("point", [5, 5.5, [4.0], [4, 6], np.linspace(0, 12, 100), [], [[4.0, 6]]])
def test_evaluate_matches_the_peer_in_shape_and_value(point):
    mine, theirs = (kind(MANY).fit() for kind in (KDEUnivariate, Peer))
    assert_allclose(mine.evaluate(point), theirs.evaluate(point), rtol=1e-9, strict=True)


def test_evaluate_takes_points_that_are_not_finite():
    kde = KDEUnivariate(FEW).fit()
    expected = [np.nan, 0, *oracle.pdf(FEW, [5.0], kde.bw)]
    assert_allclose(kde.evaluate([np.nan, np.inf, 5.0]), expected)
    assert_allclose(kde.evaluate([5.0, np.nan, 5.0])[:2], expected[::-2])


@pytest.mark.parametrize("kernel", KERNELS)
def test_evaluate_takes_many_points_and_is_zero_out_of_reach(kernel):
    kde, points = KDEUnivariate(FEW).fit(kernel=kernel), np.array([4.0, 5.0, 9.0, 500.0])
    assert_allclose(kde.evaluate(points), oracle.pdf(FEW, points, kde.bw, KERNELS[kernel]))


def test_evaluate_follows_an_assignment_to_the_kernel():
    kde = KDEUnivariate(FEW).fit()
    kde.evaluate(5.0)
    kde.kernel.h, kde.kernel.weights = 2.0, WEIGHTS[:40] / WEIGHTS[:40].sum()
    assert_allclose(kde.evaluate(5.0), oracle.pdf(FEW, [5.0], 2.0, weights=WEIGHTS[:40]))


def test_every_result_leaves_out_clipped_and_missing_rows():
    data, weights = np.r_[FEW, np.nan], WEIGHTS[:41]
    clipped = KDEUnivariate(data).fit(clip=(4, 8), weights=weights, fft=False)
    is_inside = (data > 4) & (data < 8)
    alone = KDEUnivariate(data[is_inside]).fit(weights=weights[is_inside], fft=False)
    assert_allclose(clipped.evaluate(clipped.support), clipped.density)
    for name in ("density", "cdf", "icdf", "entropy"):
        assert_allclose(getattr(clipped, name), getattr(alone, name))


def test_the_gaussian_distribution_matches_the_peers():
    mine, theirs = (kind(FEW - 5).fit(fft=False) for kind in (KDEUnivariate, Peer))
    for name in ("cdf", "sf", "cumhazard", "entropy"):
        assert_allclose(getattr(mine, name), getattr(theirs, name), rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("kernel", KERNELS)
def test_cdf_and_entropy_match_quadrature_wherever_the_data_lie(kernel):
    kde = KDEUnivariate(FEW + 100).fit(kernel=kernel, weights=WEIGHTS[:40], fft=False)
    masses, ends = pieces(kde, kernel, np.asarray)
    expected = masses.cumsum()[ends.searchsorted(kde.support)]
    assert_allclose(kde.cdf, expected, rtol=1e-9, atol=1e-14)
    assert_allclose(kde.sf, 1 - expected, atol=1e-12)
    assert_allclose(kde.entropy, pieces(kde, kernel, special.entr)[0].sum(), rtol=1e-5)


def test_entropy_follows_the_units():
    small, large = (KDEUnivariate(FEW * unit).fit().entropy for unit in (1, 1e15))
    assert large - small == pytest.approx(np.log(1e15))


def test_both_tails_of_a_large_sample_keep_their_digits():
    kde = KDEUnivariate(MANY).fit(cut=12, gridsize=64)
    gaps = (kde.support[:, None] - MANY) / kde.bw
    cdf, sf = special.ndtr(gaps).mean(axis=1), special.ndtr(-gaps).mean(axis=1)
    assert_allclose(kde.cdf, cdf, rtol=1e-9)
    assert_allclose(kde.sf, sf, rtol=1e-9)
    assert_allclose(kde.cumhazard[[0, -1]], [cdf[0], -np.log(sf[-1])], rtol=1e-9)


def test_icdf_inverts_the_estimates_distribution():
    kde = KDEUnivariate(FEW).fit(bw=2.0, weights=WEIGHTS[:40], fft=False)
    shares = stats.norm.cdf(kde.icdf[:, None], FEW, 2.0) @ kde.kernel.weights
    assert_allclose(shares[1:-1], np.linspace(0, 1, 50)[1:-1], rtol=1e-9)
    assert_array_equal(kde.icdf[[0, -1]], kde.support[[0, -1]])


def test_icdf_is_finite_and_rising_on_a_short_grid():
    icdf = KDEUnivariate(FEW).fit(bw=2.0, cut=0).icdf
    assert np.isfinite(icdf).all()
    assert (np.diff(icdf) >= 0).all()


def test_results_are_read_only_and_kept_until_the_next_fit():
    kde = KDEUnivariate(FEW).fit()
    first = kde.cdf
    assert kde.cdf is first
    with pytest.raises(AttributeError):
        kde.cdf = first
    assert not np.allclose(kde.fit(bw=3.0).cdf, first)


def test_negative_weights_get_the_peers_answer():
    weights = np.r_[-0.5, WEIGHTS[1:40]]
    mine, theirs = (kind(FEW).fit(weights=weights, fft=False) for kind in (KDEUnivariate, Peer))
    assert_array_equal(mine.density, theirs.density)
    assert mine.evaluate(5.0) == theirs.evaluate(5.0)


@pytest.mark.parametrize("kind", [KDEUnivariate, Peer])
@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda kind: kind(FEW).evaluate(0), ValueError),
        (lambda kind: kind(FEW).cdf, ValueError),
        (lambda kind: kind(np.ones((5, 2))), ValueError),
        (lambda kind: kind(np.ones(5)).fit(), RuntimeError),
        (lambda kind: kind(FEW).fit(bw="unknown"), ValueError),
        (lambda kind: kind(FEW).fit(bw=[1, 2]), TypeError),
        (lambda kind: kind(FEW).fit(kernel="unknown"), NotImplementedError),
        (lambda kind: kind(FEW).fit(kernel="unknown", fft=False), KeyError),
        (lambda kind: kind(FEW).fit(weights=[1, 2], fft=False), ValueError),
        (lambda kind: kind(FEW).fit(bw=1, clip=(50, 60)), ValueError),
    ],
)
def test_errors_are_the_peers(kind, call, error):
    with pytest.raises(error):
        call(kind)


def test_series_are_read_by_position():
    series = pd.Series(FEW, index=range(40, 0, -1))
    kde = KDEUnivariate(series).fit(weights=pd.Series(WEIGHTS[:40]))
    assert_allclose(kde.evaluate(series), oracle.pdf(FEW, FEW, kde.bw, weights=WEIGHTS[:40]))


@pytest.mark.parametrize("kernel", ["gau", "cos2"])
def test_it_pickles_before_and_after_a_fit(kernel):
    kde = pickle.loads(pickle.dumps(KDEUnivariate(FEW)))
    expected = kde.fit(kernel=kernel, weights=WEIGHTS[:40]).evaluate(5.0)
    copy = pickle.loads(pickle.dumps(kde))
    assert copy.evaluate(5.0) == expected
    assert_array_equal(copy.density, kde.density)
    assert isinstance(copy, Peer)


def test_evaluation_follows_data_that_is_changed_in_place():
    kde = KDEUnivariate(np.arange(5.0)).fit(bw=1)
    before = kde.evaluate([1, 2])
    kde.endog += 1
    np.testing.assert_allclose(kde.evaluate([2, 3]), before)
