import numpy as np
import oracle
import pandas as pd
import pytest
from datasets import z
from numpy.testing import assert_allclose

from kdefast import KDE

T = z(50)
NO_SPREAD = [
    ([0.1] * 7, "no spread"),
    ([3.0], "one effective point is too few"),
    (np.c_[T, 3 * T + 1], "columns 0, 1 are linearly dependent"),
    (pd.DataFrame({"a": T, "b": T**2, "c": np.sin(T), "d": T - T**2}), "columns 'a', 'b', 'd'"),
    (pd.DataFrame({"a": T, "b": 2.0}), "no spread in column 'b'"),
    (np.random.default_rng(0).normal(size=(2, 10_000)), "transposed"),
]


@pytest.mark.parametrize("rule", ["auto", "scott", "lscv"])
@pytest.mark.parametrize(("data", "message"), NO_SPREAD)
def test_a_rule_names_what_is_degenerate(rule, data, message):
    with pytest.raises(ValueError, match=message):
        KDE(data, rule)


@pytest.mark.parametrize("data", [data for data, _ in NO_SPREAD[:-1]] + [np.eye(2, 40)])
def test_a_given_bandwidth_needs_no_spread(data):
    assert_allclose(KDE(data, 0.7).pdf(), oracle.pdf(data, data, 0.7), rtol=1e-6)


def test_one_dominant_weight_is_too_few_points():
    with pytest.raises(ValueError, match="one effective point is too few"):
        KDE(np.arange(5.0), weights=[1e-20, 1e-20, 1, 1e-20, 1e-20])


def test_an_outlier_that_makes_the_covariance_singular_is_named():
    with pytest.raises(ValueError, match=r"far outliers.*silverman"):
        KDE(np.r_[np.c_[T, T**2], [[1e12, 1e12]]], "scott")
