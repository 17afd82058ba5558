import pickle
from pathlib import Path

import numpy as np
import oracle
import pandas as pd
import pytest
from datasets import mixture
from numpy.testing import assert_allclose, assert_array_equal

from kdefast import KDE, AdaptiveKDE, TransformedKDE

FRAME = pd.DataFrame({"t": 2**60 + np.array([0, 1, 3, 4, 9]), "x": [0, 1, np.nan, 2, 0.5]})
MATRIX = [[9, 1], [1, 4]]


def kde_with_every_option():
    return KDE(
        FRAME,
        MATRIX,
        kernel="exponential",
        weights=[1, 2, 5, 0, 3],
        n_effective=6,
        rtol=1e-9,
        atol=1e-30,
        method="tree",
        nan_policy="omit",
    )


@pytest.mark.parametrize(
    "load",
    [
        lambda: pickle.loads(pickle.dumps(kde_with_every_option())),
        lambda: pickle.loads((Path(__file__).parent / "fixtures/kde_v1.pickle").read_bytes()),
    ],
    ids=["fresh", "format 1"],
)
def test_every_input_survives(load):
    kde = load()
    data, points = [[0, 0], [1, 1], [1, 1], *[[9, 0.5]] * 3], [[0, 0], [1, 1], [4, 2], [9, 0.5]]
    expected = np.insert(oracle.pdf(data, points, MATRIX, "exponential"), 2, np.nan)
    assert_allclose(kde.pdf(), expected, rtol=1e-9)
    assert_allclose(kde.pdf(FRAME[["x", "t"]]), expected, rtol=1e-9)
    assert_array_equal(kde.pdf(leave_one_out=True), kde_with_every_option().pdf(leave_one_out=True))
    assert (kde.plan().method, kde.n_effective) == ("tree", 6)


def test_caches_and_callables_are_not_stored():
    data = mixture(np.random.default_rng(0), 20_000, 1)[:, 0]
    kde = KDE(data, lambda x: x.std() / 50)
    values = kde.pdf()
    stored = pickle.dumps(kde)
    assert len(stored) < data.nbytes + 1000
    assert_array_equal(pickle.loads(stored).pdf(), values)


def test_a_newer_format_is_refused():
    with pytest.raises(ValueError, match="Upgrade kdefast"):
        KDE.__new__(KDE).__setstate__({"version": 3})


def estimators_of_format_2():
    frame = pd.DataFrame({"t": pd.date_range("2026", periods=3, freq="7h"), "x": [0.1, 0.5, 2]})
    return frame, [
        KDE(frame, [3600, 0.5], bounds={"x": (0, None)}, period={"t": 86400}, boundary="linear"),
        AdaptiveKDE(frame, [9000, 1], weights=[1, 2, 3]),
        AdaptiveKDE(frame, [9000, 1], kind="balloon", k=3),
        TransformedKDE(frame, {"x": "champernowne"}, [9000, 0.2]),
    ]


def test_format_2_opens():
    frame, fresh = estimators_of_format_2()
    stored = pickle.loads((Path(__file__).parent / "fixtures/estimators_v2.pickle").read_bytes())
    for old, new in zip(stored, fresh, strict=True):
        assert_allclose(old.pdf(frame), new.pdf(frame), rtol=1e-4)  # A transform is fitted to 1e-4.
