import numpy as np
import pandas as pd
import pytest
from bounded_oracle import legendre
from numpy.testing import assert_allclose

from kdefast import KDE

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(RNG.random((20, 3)), columns=list("abc"))
MATRIX = 0.01 * np.array([[4, 2, 1], [2, 5, -2], [1, -2, 6]])
DOMAINS = [{}, {"bounds": (0, 1)}, {"bounds": {"a": (0, None)}, "period": {"b": 1}}]


def along_b(options):
    return legendre(np.linspace(0, 1, 6) if options else np.linspace(-2, 3, 21))


@pytest.mark.parametrize("options", DOMAINS, ids=str)
def test_a_marginal_is_the_integral_over_the_other_axes(options):
    kde, (nodes, shares) = KDE(FRAME, MATRIX, weights=np.arange(20), **options), along_b(options)
    exact = kde.pdf([[0.1, b, 0.8] for b in nodes]) @ shares
    assert kde.marginal(["c", "a"]).pdf([0.8, 0.1]) == pytest.approx(exact, rel=3e-6)
    assert kde.marginal("a").pdf().shape == kde.marginal(-1).sample(20).shape == (20,)


@pytest.mark.parametrize("options", DOMAINS, ids=str)
def test_a_conditional_is_a_slice_over_its_integral(options):
    kde, (nodes, shares) = KDE(FRAME, MATRIX, weights=np.arange(20), **options), along_b(options)
    exact = kde.pdf([[0.05, b, 0.9] for b in nodes])
    line = kde.conditional({"c": 0.9, 0: 0.05})
    assert_allclose(line.pdf(nodes), exact / (exact @ shares), rtol=3e-6)
    assert line.cdf(0.4) == pytest.approx(
        (exact * (nodes < 0.4)) @ shares / (exact @ shares), abs=0.02 * (not options) + 3e-6
    )
    points = np.array([[0.05, 0.3], [0.9, 0.95]])
    exact = kde.pdf(np.insert(points, 1, 0.02, axis=1)) / kde.marginal("b").pdf(0.02)
    assert_allclose(kde.conditional({"b": 0.02}).pdf(points), exact, rtol=3e-6)


def test_a_far_condition_picks_the_nearest_sample():
    assert KDE([[0, 1], [1, 7]], 0.1).conditional({0: 1e3}).mean == 7


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: KDE(FRAME, 1).marginal([0, "a"]), ValueError, "none twice"),
        (lambda: KDE(FRAME, 1).marginal(3), ValueError, "no axis 3"),
        (lambda: KDE(FRAME, 1).conditional(dict.fromkeys("abc", 0)), ValueError, "no axis free"),
        (lambda: KDE(FRAME, 1).conditional({0: np.nan}), ValueError, "one value"),
        (lambda: KDE(FRAME, 1, bounds=(0, 1)).conditional({0: 2}), ValueError, "outside"),
        (lambda: KDE(FRAME, 1, kernel="cosine").marginal(0), NotImplementedError, "cosine"),
    ],
)
def test_faults_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("free", [1, 2])
def test_centres_that_a_condition_moves_out_of_bounds_fold_back(free):
    matrix = np.array([[1, 0.09, 0], [0.09, 0.01, 0.001], [0, 0.001, 0.01]])[: free + 1, : free + 1]
    kde = KDE([[0, 0.5, 0][: free + 1]], matrix, bounds={1: (0, 1)}).conditional({0: 20})
    assert np.ravel(kde.mean)[0] == pytest.approx(0.3, rel=1e-6)


def test_a_rows_images_are_not_more_samples():
    kde = KDE([[0, 0], [0, 1]], 1, bounds={0: (0, None)}).conditional({0: 0})
    assert_allclose(kde.stderr(), KDE([0, 1], 1).stderr())
