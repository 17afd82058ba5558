"""Frames as people hold them: with other columns, unparsed text, or not yet computed."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from kdefast import KDE

FRAME = pd.DataFrame(
    {"age": [30.0, 41, 52], "pay": [2.0, 5, 3], "hired": pd.date_range("2020", periods=3)}
)


@pytest.mark.parametrize("points", [FRAME, FRAME[["pay"]], pl.DataFrame({"pay": [2.0, 5, 3]})])
def test_a_series_estimate_takes_its_column_from_a_frame(points):
    kde = KDE(FRAME.pay, 1.0)
    assert_array_equal(kde.pdf(points), kde.pdf(), strict=True)


def test_a_labelled_row_may_have_other_fields():
    kde = KDE(FRAME[["pay", "age"]], 5.0)
    assert kde.pdf(FRAME.iloc[1]) == pytest.approx(kde.pdf()[1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: KDE(FRAME[["age"]], 1).pdf(FRAME[["pay"]]), "lacks the data's columns"),
        (lambda: KDE(FRAME.age, 1).pdf([np.nan]), "when you make the estimate"),
        (lambda: KDE(pd.Series(["1.5", "n.a.", "2"])), "'n.a.'. Parse the text"),
        (lambda: KDE(FRAME.hired, "7D"), r"Timedelta\('7D'\)"),
        (lambda: KDE(FRAME.hired, period="1D"), r"Timedelta\('1D'\)"),
        (lambda: KDE(pl.LazyFrame({"a": [1.0, 2.0]})), "collect"),
        (lambda: KDE(dd.from_pandas(FRAME, 1).age), "kdefast.dask"),
    ],
)
def test_mistakes_get_advice_that_works(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
