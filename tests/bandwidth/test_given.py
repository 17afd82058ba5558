from fractions import Fraction

import numpy as np
import pytest
from datasets import mixture
from numpy.testing import assert_allclose, assert_array_equal

from kdefast import KDE

DATA = mixture(np.random.default_rng(0), 100, 2)


@pytest.mark.parametrize("bandwidth", [np.float32(0.5), [0.5, 0.5], np.eye(2) / 4, lambda x: 0.5])
def test_every_form_of_one_bandwidth_gives_the_same_estimate(bandwidth):
    assert_array_equal(KDE(DATA, bandwidth).pdf(), KDE(DATA, 0.5).pdf())


@pytest.mark.parametrize("data", [DATA, DATA[:, 0], DATA[:, :1]])
@pytest.mark.parametrize("rule", ["silverman", "scott"])
def test_passing_the_bandwidth_back_gives_the_same_estimate(data, rule):
    kde = KDE(data, rule, kernel="biweight")
    for bandwidth in (kde.bandwidth, kde.H):
        assert_array_equal(KDE(data, bandwidth, kernel="biweight").pdf(), kde.pdf())


def test_a_callable_sees_the_rows_in_use_and_cannot_change_them():
    assert KDE([1, np.nan, 4, 99], np.ptp, weights=[1, 1, 1, 0], nan_policy="omit").bandwidth == 3
    with pytest.raises(ValueError, match="read-only"):
        KDE([2.0, 1.0], lambda data: data.sort())


def test_a_thin_matrix_is_whitened_to_the_tolerance():
    """H = A A^T and the points A u hold exactly in floats, so the answer is that of u."""
    root = np.array([[3, 0], [5, 2.0**-15]])
    whitened = np.round(64 * DATA) / 64
    found = KDE(whitened @ root.T, root @ root.T, rtol=1e-7).pdf() * 3 * 2.0**-15
    assert_allclose(found, KDE(whitened, 1, rtol=0).pdf(), rtol=1e-7)


@pytest.mark.parametrize(
    ("bandwidth", "message"),
    [
        (0, "positive and finite"),
        ([1, -1], "positive and finite"),
        (np.inf, "positive and finite"),
        (1e-320, "between 1e-300"),
        ([1, 1, 1], "2 numbers"),
        ([[1, 2], [2, 1]], "not positive definite"),
        ([[1, 1], [1, 1]], "not positive definite"),
        ([[-1, 0], [0, 1]], "not positive definite"),
        ([[1, 0], [0.5, 1]], "not symmetric"),
        ([[1, np.nan], [np.nan, 1]], "not finite"),
    ],
)
def test_bad_bandwidths_are_refused_with_the_cause(bandwidth, message):
    with pytest.raises(ValueError, match=message):
        KDE(DATA, bandwidth)


@pytest.mark.parametrize("correlation", [0.9, 0.99, 0.998, 0.9994])
def test_far_logs_are_right_under_a_correlated_matrix(correlation):
    x, y, c = 8000, 9000, Fraction(correlation)
    exact = -float((x * x - 2 * c * x * y + y * y) / (1 - c * c)) / 2
    kde = KDE([[0, 0]], [[1, correlation], [correlation, 1]])
    assert kde.logpdf([x, y]) - kde.logpdf([0, 0]) == pytest.approx(exact, rel=1e-14)
