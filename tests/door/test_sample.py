import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from kdefast import KDE

GAPPED = [1, 2, None, 2, 3, 5, 8]


@pytest.mark.parametrize(
    "data",
    [
        np.array(GAPPED, float),
        GAPPED,
        [pd.NA if value is None else value for value in GAPPED],
        pd.Series(GAPPED, dtype="Int64"),
        pd.DataFrame({"x": pd.array(GAPPED, dtype="Float64")}),
        pl.Series(GAPPED),
    ],
)
def test_missing_values_are_counted_or_omitted(method, data):
    with pytest.raises(ValueError, match=r"1 row with missing values \(row 2\).*nan_policy"):
        KDE(data, 1)
    values = KDE(data, 1, nan_policy="omit", method=method).pdf()
    assert values[1] == pytest.approx(0.214376, abs=1e-6)
    assert_array_equal(np.isnan(values), [value is None for value in GAPPED])


@pytest.mark.parametrize("hidden", [2.0, np.nan, np.inf])
def test_masked_and_weightless_rows_are_always_omitted(hidden):
    data, gap = np.array([1, 2, hidden, 2, 3, 5, 8]), np.arange(7) == 2
    for kde in (
        KDE(np.ma.array(data, mask=gap), 1),
        KDE(data, 1, weights=~gap),
        KDE(data, 1, weights=np.ma.array(np.ones(7), mask=gap)),
    ):
        assert kde.pdf(2) == pytest.approx(0.214376, abs=1e-6)


@pytest.mark.parametrize("place", [0, 63, 64, 70_000, -1])
def test_one_bad_value_is_found_anywhere(simd_level, place):
    data = np.zeros((100_003, 2))
    data[place, 1] = -np.inf
    with pytest.raises(ValueError, match=rf"infinite values \(row {place % len(data)}\)"):
        KDE(data, 1, nan_policy="omit")


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([], {}, "data is empty"),
        (np.empty((5, 0)), {}, "data is empty"),
        (pd.DataFrame(), {}, "data is empty"),
        (3.0, {}, r"shape \(n,\) or \(n, d\)"),
        (np.ones((2, 2, 2)), {}, r"shape \(n,\) or \(n, d\)"),
        ([[1, 2], [3]], {}, "rows differ in length"),
        ([np.nan, 1, np.nan], {}, r"2 rows with missing values \(the first is row 0\)"),
        ([np.nan], {"nan_policy": "omit"}, "no row to use"),
        ([0, 1.7e308], {}, "If it marks missing data"),
        ([0, 10**400], {}, "too large"),
        ([1, 2], {"weights": [1]}, "data has 2 rows"),
        ([1, 2], {"weights": np.ones((2, 2))}, "one weight for each"),
        ([1, 2], {"weights": [1, -1]}, r"negative value \(row 1\)"),
        ([1, 2], {"weights": [1, np.nan]}, "weights has 1 row with missing"),
        ([1, 2], {"weights": [1, np.inf]}, "weights has 1 row with infinite"),
        ([1, 2], {"weights": [0, 0]}, "every one has weight zero"),
        ([1, 2], {"n_effective": 0}, "n_effective must be positive"),
    ],
)
def test_bad_data_is_refused_with_the_cause(data, options, message):
    with pytest.raises(ValueError, match=message):
        KDE(data, 1, **options)


def test_n_effective_follows_the_weights():
    assert KDE([1, 2, 3], 1).n_effective == 3
    assert KDE([1, 2, 3], 1, weights=[1, 1, 2]).n_effective == pytest.approx(16 / 6)
