import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kdefast import KDE


@pytest.mark.parametrize(
    ("data", "points", "shape"),
    [
        ((5,), (), ()),
        ((5,), (0,), (0,)),
        ((5,), (3, 1), (3, 1)),
        ((5,), (2, 3, 4), (2, 3, 4)),
        ((5, 1), (3, 1), (3,)),
        ((5, 1), (3,), (3,)),
        ((5, 2), (2,), ()),
        ((5, 2), (0,), (0,)),
        ((5, 2), (0, 2), (0,)),
        ((5, 2), (4, 3, 2), (4, 3)),
    ],
)
def test_results_have_the_shape_of_the_points(method, data, points, shape):
    assert KDE(np.ones(data), 1, method=method).logpdf(np.ones(points)).shape == shape


@pytest.mark.parametrize(
    ("points", "message"),
    [
        (np.ones((2, 7)), "Transpose"),
        (np.ones(3), "last axis must have length 2"),
        ([[0, np.nan]], "1 row with missing values"),
        ([[0, 0], [0, np.inf]], r"infinite values \(row 1\)"),
        ([[0, 1e200]], "limit is 1e"),
    ],
)
def test_bad_points_are_refused(points, message):
    with pytest.raises(ValueError, match=message):
        KDE(np.eye(2), 1).pdf(points)


def test_omitted_and_masked_points_give_nan():
    kde = KDE([0.0], 1, nan_policy="omit")
    assert_array_equal(np.isnan(kde.pdf([[0, np.nan], [None, 1]])), [[0, 1], [1, 0]])
    assert np.isnan(kde.pdf(np.nan))
    assert_array_equal(np.isnan(KDE([0.0], 1).pdf(np.ma.array([0, 1], mask=[1, 0]))), [1, 0])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_columns_are_matched_by_name(frame):
    kde = KDE(frame({"x": [0, 1], "y": [5, 7]}), 1)
    expected = kde.pdf([[1, 6]])
    assert_allclose(kde.pdf(frame({"y": [6], "label": ["a"], "x": [1]})), expected)
    assert_allclose(kde.pdf(pd.DataFrame([[1, 6]])), expected)
    with pytest.raises(ValueError, match="To match them by position, pass an array"):
        kde.pdf(frame({"u": [1], "v": [6]}))
    with pytest.raises(ValueError, match=r"lacks the data's columns \['x'\]"):
        kde.pdf(frame({"y": [6], "z": [1]}))


def test_labelled_points_and_bandwidths_are_matched_by_name():
    frame = pd.DataFrame({"a": [0, 1, 3], "b": [10, 30, 20]})
    kde = KDE(frame, pd.Series({"b": 5, "a": 1}))
    assert_array_equal(kde.H, [[1, 0], [0, 25]])
    assert kde.pdf(pd.Series({"b": 10, "a": 0})) == kde.pdf([0, 10])
    assert_allclose(KDE(frame, frame[["b", "a"]].cov()).H, frame.cov())
