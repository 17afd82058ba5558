import pickle

import numpy as np
import oracle
import pandas as pd
import pytest
from matplotlib import mlab
from matplotlib.figure import Figure
from matplotlib.mlab import GaussianKDE as Peer
from numpy.testing import assert_allclose, assert_array_equal

from kdefast.compat.matplotlib import GaussianKDE


def sample(n, dims=1, seed=0):
    return np.tril(np.ones((dims, dims))) @ np.random.default_rng(seed).normal(size=(dims, n))


@pytest.mark.parametrize("dims", [1, 2, 3])
@pytest.mark.parametrize(("n", "rtol"), [(100, 1e-12), (10_000, 1e-9)])
def test_values_match_the_peers(dims, n, rtol, monkeypatch):
    data, points = sample(n, dims), 1.5 * sample(500, dims, seed=1)
    expected = Peer(data)(points)
    monkeypatch.setattr(Peer, "evaluate", None)
    assert_allclose(GaussianKDE(data)(points), expected, rtol=rtol, strict=True)
    assert GaussianKDE.__call__ is GaussianKDE.evaluate


@pytest.mark.parametrize("rule", ["scott", "silverman", 0.3, lambda kde: kde.num_dp**-0.3])
def test_bandwidths_mean_what_they_do_in_the_peer(rule):
    ours, theirs = GaussianKDE(sample(100, 2), rule), Peer(sample(100, 2), rule)
    assert vars(ours).keys() == vars(theirs).keys()
    assert_allclose(ours(ours.dataset), theirs(ours.dataset), rtol=1e-12)


def test_a_subclass_may_choose_the_factor():
    class Narrow(GaussianKDE):
        def covariance_factor(self):
            return 0.1

    data = sample(100)
    assert_allclose(Narrow(data)(data), Peer(data, 0.1)(data), rtol=1e-12)


def test_evaluation_follows_the_attributes_that_the_peer_reads():
    data = sample(100, 2)
    ours, theirs = GaussianKDE(data), Peer(data)
    for kde in ours, theirs:
        kde.covariance_factor = lambda: 5.0
        kde.dataset, kde.inv_cov, kde.norm_factor = data + 1, 4 * kde.inv_cov, 7.0
    assert_allclose(ours(data), theirs(data), rtol=1e-12)


def test_violins_are_drawn_the_same(monkeypatch):
    def outlines():
        parts = Figure().subplots().violinplot([sample(20_000)[0], sample(30)[0], [1, 1]])
        return [body.get_paths()[0].vertices for body in parts["bodies"]]

    expected = outlines()
    monkeypatch.setattr(Peer, "evaluate", None)
    monkeypatch.setattr(mlab, "GaussianKDE", GaussianKDE)
    assert_allclose(outlines(), expected, rtol=1e-9)


@pytest.mark.parametrize("count", [2, 100])
def test_unsigned_integers_do_not_wrap_round(count):
    data = np.arange(0, 200, 2, dtype=np.uint8)
    kde, points = GaussianKDE(data), data[-count:]
    exact = oracle.pdf(data, points, np.sqrt(kde.covariance.item()))
    assert_allclose(kde(points), exact, rtol=1e-12)
    assert not np.allclose(Peer(data)(points), exact)


@pytest.mark.parametrize(
    "points",
    [0.5, [], np.r_[np.nan, np.inf, -np.inf, np.zeros(50)], np.ma.masked_less(sample(200)[0], 0)],
)
def test_odd_points_get_the_peers_answer(points):
    assert_allclose(GaussianKDE(sample(100))(points), Peer(sample(100))(points), strict=True)


def test_missing_data_gets_the_peers_answer():
    data = np.r_[np.nan, sample(100)[0]]
    with np.errstate(invalid="ignore"):
        assert_array_equal(GaussianKDE(data)(data), Peer(data)(data))


@pytest.mark.parametrize(
    "misuse",
    [
        lambda cls: cls([1]),
        lambda cls: cls(np.ones(100)),
        lambda cls: cls(sample(100), "nonesuch"),
        lambda cls: cls(sample(100))(sample(100, 2)),
        lambda cls: cls(sample(100, 2))(sample(100)),
        lambda cls: cls(sample(100))(np.ones((1, 100, 100))),
    ],
)
def test_misuse_raises_what_the_peer_raises(misuse):
    with pytest.raises((ValueError, np.linalg.LinAlgError)) as theirs:
        misuse(Peer)
    with pytest.raises(theirs.type) as ours:
        misuse(GaussianKDE)
    assert str(ours.value) == str(theirs.value)


def test_pandas_input_is_served_and_left_unchanged():
    frame = pd.DataFrame(sample(100, 2).T, columns=["a", "b"])
    assert_allclose(GaussianKDE(frame.T)(frame.T), Peer(frame.T)(frame.T), rtol=1e-12)
    assert_allclose(GaussianKDE(frame.a)(frame.b), Peer(frame.a)(frame.b), rtol=1e-12)
    assert_array_equal(frame, sample(100, 2).T)


def test_it_pickles():
    kde = GaussianKDE(sample(100), "silverman")
    assert_array_equal(pickle.loads(pickle.dumps(kde))(kde.dataset), kde(kde.dataset))
