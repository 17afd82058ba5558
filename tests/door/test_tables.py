from decimal import Decimal

import numpy as np
import oracle
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from kdefast import KDE, density, kernel_sum

VALUES = [1, 2, 2, 3, 5, 8]


def read_only():
    array = np.array(VALUES, float)
    array.flags.writeable = False
    return array


def unaligned():
    records = np.zeros(6, [("tag", "u1"), ("x", "f8")])
    records["x"] = VALUES
    return records["x"]


CONTAINERS = {
    **{code: np.array(VALUES, code) for code in ["i1", "u1", "i4", "u8", "f2", "f4", ">f8", "g"]},
    "list": VALUES,
    "tuple": tuple(VALUES),
    "decimals": [Decimal(value) for value in VALUES],
    "read-only": read_only(),
    "unaligned": unaligned(),
    "strided": np.repeat(VALUES, 3).astype(float)[::3],
    "reversed": np.array(VALUES[::-1], float)[::-1],
    "unmasked": np.ma.array(VALUES),
    "series": pd.Series(VALUES, index=range(6, 0, -1)),
    "Int64": pd.Series(VALUES, dtype="Int64"),
    "categorical": pd.Series(VALUES, dtype="category"),
    "frame": pd.DataFrame({"x": VALUES}),
    "polars": pl.Series(VALUES),
    "polars frame": pl.DataFrame({"x": VALUES}),
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_every_container_gives_the_same_estimate(method, name):
    data = CONTAINERS[name]
    assert KDE(data, 1, method=method).pdf(2) == pytest.approx(0.214376, abs=1e-6)
    assert density(data, 1, limits=(2, 3), method=method).values[0] == pytest.approx(
        0.214376, abs=1e-6
    )
    found = kernel_sum(VALUES, data, 1, weights=data, method=method).ravel()
    assert_allclose(found, oracle.kernel_sum(VALUES, VALUES, 1, np.array(VALUES)), rtol=1e-6)


def test_a_memory_map_is_read(tmp_path):
    np.save(tmp_path / "data.npy", np.array(VALUES, float))
    data = np.load(tmp_path / "data.npy", mmap_mode="r")
    assert KDE(data, 1).pdf(2) == pytest.approx(0.214376, abs=1e-6)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_columns_may_differ_in_type(frame):
    columns = {"a": [1, 2, 4], "b": [0.5, 0.25, 1], "c": [True, False, True]}
    columns["b"] = np.array(columns["b"], "f4")
    data = np.array(list(columns.values()), float).T
    assert_allclose(KDE(frame(columns), 1).pdf(), oracle.pdf(data, data, 1), rtol=1e-6)


BIG = [2**62 + 12345 + value for value in VALUES]


@pytest.mark.parametrize(
    "data",
    [
        BIG,
        np.array(BIG, "u8"),
        [*BIG, None],
        pd.Series([*BIG, None], dtype="Int64"),
        pl.Series([*BIG, None]),
        np.ma.array([*BIG, 0], mask=[0] * 6 + [1]),
    ],
)
def test_integers_past_the_precision_of_floats_stay_exact(method, data):
    kde = KDE(data, 1, nan_policy="omit", method=method)
    assert kde.pdf(BIG[1]) == pytest.approx(0.214376, abs=1e-6)
    assert_allclose(kde.pdf(data)[:6], oracle.pdf(VALUES, VALUES, 1), rtol=1e-6)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_large_integers_stay_exact_beside_floats(frame):
    data, plain = frame({"t": BIG, "x": np.arange(6.0)}), np.c_[VALUES, np.arange(6)]
    expected = oracle.pdf(plain, plain, 1)
    assert_allclose(KDE(data, 1).pdf(data), expected, rtol=1e-6)
    assert_allclose(KDE(data, 1).pdf([BIG[1], 1.0]), expected[1], rtol=1e-6)


def test_nanosecond_times_give_a_grid_in_their_own_units():
    times = 1_700_000_000_000_000_000 + 10**9 * np.array(VALUES)
    grid = density(times, 1e9, limits=(times[1], times[-1]))
    assert grid.axes[0][0] == times[1]
    assert grid.values[0] * 1e9 == pytest.approx(0.214376, abs=1e-6)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([1j, 2], "complex"),
        (["1", "2"], "text"),
        (pd.DataFrame({"x": [1, 2], "city": ["a", "b"]}), "column 'city'"),
        ([1, {}], "dict"),
        ((x for x in VALUES), "generator"),
        (np.zeros(3, [("x", "f8")]), "records"),
    ],
)
def test_what_is_not_real_numbers_is_refused(data, message):
    with pytest.raises(TypeError, match=message):
        KDE(data, 1)
