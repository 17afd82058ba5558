import numpy as np
import oracle
import pytest
from choices import near_and_far, seeded, some_bandwidth, some_weights
from contract import Exact, assert_within
from datasets import SHAPES

from kdefast import KDE, kernel_sum
from kdefast.arrays import Cloud
from kdefast.kernels import GAUSSIAN
from kdefast.sums import costs, districts, planner
from kdefast.sums.choice import without_lattices
from kdefast.sums.metric import Metric
from kdefast.sums.problem import Request, Sources


@pytest.fixture
def forced(monkeypatch):
    """Makes districts the cheapest method, and any with six sources a dense one."""

    def occupied(*arguments, real=districts._occupied):
        keys, seen, shares, seconds = real(*arguments)
        is_dense = (shares * len(arguments[0]) > 5) & (seconds < np.inf)
        return keys, seen, shares, np.where(is_dense, -1.0, np.inf)

    monkeypatch.setattr(planner, "FEWEST_SOURCES", 0)
    monkeypatch.setattr(districts, "_SIDES", (32.0,))
    monkeypatch.setattr(districts, "_MOST_LEFT", 0.999)
    monkeypatch.setattr(districts, "_MOST_COPIED", 8.0)
    monkeypatch.setattr(districts, "_FEWEST_DENSE", 1)
    monkeypatch.setattr(districts, "_occupied", occupied)
    monkeypatch.setattr(costs, "PLANNING", 0.0)
    monkeypatch.setattr(costs, "MAPPING", 0.0)
    monkeypatch.setattr(costs, "districts", lambda *_: -1e6)


def towns(rng, count, dims):
    """Some are astride the districts' borders, with a few lone points between them."""
    centres = rng.uniform(-60, 60, (12, dims))
    data = centres[rng.integers(12, size=count)] + 4 * rng.normal(size=(count, dims))
    return np.r_[data[:-40], rng.uniform(-300, 300, (39, dims)), np.full((1, dims), 1e18)]


@pytest.mark.parametrize(("dims", "rtol"), [(1, 1e-10), (2, 1e-3), (2, 1e-9), (3, 1e-6)])
@pytest.mark.parametrize("shape", ["towns", *SHAPES])
def test_districts_keep_the_contract(forced, shape, dims, rtol):
    rng = seeded(shape, dims, rtol)
    data, weights = SHAPES.get(shape, towns)(rng, 600, dims), some_weights(rng, 600, "skewed")
    size = 1.0 if shape == "towns" else 0.1
    bandwidth = some_bandwidth(rng, dims, rng.choice(["number", "matrix"]), size)
    kde = KDE(data, bandwidth, weights=weights, rtol=rtol)
    assert "districts" in kde.plan().parameters

    Exact(data, data, bandwidth, "gaussian", weights).check_pdf(kde.pdf(), rtol)
    points = np.r_[near_and_far(rng, data, size), data + 3 * size * rng.normal(size=data.shape)]
    exact = Exact(data, points, bandwidth, "gaussian", weights)
    exact.check_pdf(kde.pdf(points), rtol)
    exact.check_logpdf(kde.logpdf(points), rtol)
    left_out = Exact(data, data, bandwidth, "gaussian", weights, np.arange(600))
    left_out.check_logpdf(kde.logpdf(leave_one_out=True), rtol)


@pytest.mark.parametrize("heavy", [1.0, 1e60])
def test_weight_beyond_the_halo_counts(forced, heavy):
    """There is a border 16 bandwidths from the median."""
    data, weights = np.r_[np.zeros(50), np.full(9, 15.0), np.full(9, 30.0)], np.ones(68)
    weights[-9:] = heavy
    kde, points = KDE(data, 1.0, weights=weights), np.linspace(-40, 80, 241)
    assert "districts" in kde.plan(points).parameters
    exact = Exact(data[:, None], points[:, None], 1.0, "gaussian", weights)
    exact.check_pdf(kde.pdf(points), 1e-6)


def test_derivatives_and_bounds_agree_with_direct_sums(forced):
    data = abs(towns(seeded(), 1000, 2))[:-1]
    ours, direct = (KDE(data, 1.0, bounds=(0, None), method=name) for name in ("auto", "direct"))
    assert "districts" in ours.plan().parameters
    density = direct.pdf()
    assert_within(ours.pdf(), density, 1e-6 * density)
    assert_within(ours.gradient(), direct.gradient(), 1e-5 * density[:, None])
    assert_within(ours.hessian(), direct.hessian(), 1e-5 * density[:, None, None])


def test_narrow_data_with_columns_whose_sign_varies_by_district(forced):
    data = towns(seeded(), 1000, 2).astype(np.float32)
    weights, wide = np.sign(data.astype(float)), data.astype(float)
    exact, size = (oracle.kernel_sum(wide, wide, 1.0, w) for w in (weights, abs(weights)))
    assert_within(kernel_sum(data, data, 1.0, weights=weights), exact, 1e-6 * size)


def test_hundreds_of_clusters_are_served_by_them():
    rng = seeded()
    data = rng.uniform(-1e4, 1e4, (150, 2)).repeat(6000, axis=0) + rng.normal(size=(900_000, 2))
    kde, rows = KDE(data, 0.3), np.arange(0, 900_000, 90_001)
    assert "districts" in kde.plan().parameters
    Exact(data, data[rows], 0.3, "gaussian").check_pdf(kde.pdf()[rows], 1e-6)


def test_one_dense_mass_is_not_cut_up():
    """Nearly every source would be copied into several halos."""
    data = seeded().normal(size=(100_000, 3))
    sources = Sources(Cloud.of(data), None, [1e5], Metric([0.03] * 3), GAUSSIAN)
    offer = districts.Districts(sources, without_lattices(sources)).offer
    assert offer(Request(sources.cloud, 1e-6, [0.0]), np.inf, 0.0).refine(1e3).seconds == np.inf


def test_targets_beside_the_clusters_are_left_to_the_tree():
    """No district could certify them."""
    rng = seeded()
    data = rng.uniform(-1e4, 1e4, (150, 2)).repeat(6000, axis=0) + rng.normal(size=(900_000, 2))
    assert "districts" in KDE(data, 0.3).plan(data + 0.1).parameters
    assert "districts" not in KDE(data, 0.3).plan(data + 20).parameters
