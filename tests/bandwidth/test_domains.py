"""Selection and scores on bounded and periodic axes, against sums over every image."""

import itertools

import numpy as np
import pytest
from scipy import fft, stats

import kdefast
from kdefast.arrays import Cloud
from kdefast.domain import Domain, Interval, reached
from kdefast.pairs.binned import EXACT, BinnedPairs

SEARCHES = ["auto", "plugin", "isj", "lscv", "scv", "bcv", "mlcv"]
RULES = ["silverman", "normal", "scott"]
HALF, UNIT, TURN = Interval(0, 0, np.inf), Interval(0, 0, 1), Interval(0, 0, 1, 1)
TILTED = np.array([[1, 0.95], [0.95, 1]])


def images(points, intervals, turns=3):
    """Of shape (maps, n, d)."""
    columns, steps = [[values] for values in points.T], range(-turns, turns + 1)
    for axis, _, high, period in intervals:
        x = points[:, axis]
        shifts = [0] if high == np.inf else [k * (period or 2 * high) for k in steps]
        columns[axis] = [s * x + shift for shift in shifts for s in ([1] if period else [1, -1])]
    return np.array([np.transpose(chosen) for chosen in itertools.product(*columns)])


def gaussians(targets, data, intervals, whitening, turns=3):
    """Each point's folded kernel at each target, over its peak."""
    lags = (images(targets, intervals, turns)[:, :, None] - data) @ whitening.T
    return np.exp(-(lags**2).sum(axis=-1) / 2).sum(axis=0)


def keywords(intervals):
    return {
        "bounds": {i.axis: (i.low, i.high) for i in intervals},
        "period": {i.axis: i.period for i in intervals if i.period},
    }


@pytest.mark.parametrize(
    ("intervals", "whitening"),
    [
        ((HALF,), [[30.0]]),
        ((UNIT,), [[2.0]]),
        ((TURN,), [[5.0]]),
        ((UNIT, TURN._replace(axis=1)), [[9.0, 0], [4, 7]]),
        ((UNIT, HALF._replace(axis=1)), [[9.0, 0], [-200, 200]]),
        ((UNIT,), [[6.0, 0], [0, 20]]),
    ],
)
def test_pair_sums_count_every_image(intervals, whitening):
    rng, whitening = np.random.default_rng(0), np.array(whitening)
    data, weights = rng.lognormal(-2, 3, (150, len(whitening))), rng.exponential(size=150)
    for axis, _, high, _ in intervals:
        data[:, axis] %= high
    pairs = BinnedPairs(Cloud.of(data), weights[:, None], weights.sum(), EXACT, Domain(intervals))
    exact = weights @ gaussians(data, data, intervals, whitening, 2) @ weights / weights.sum() ** 2
    assert pairs.laplacian(whitening, 0) == pytest.approx(exact, rel=1e-6)


@pytest.mark.parametrize(
    ("intervals", "matrix"),
    [
        ((UNIT,), [[0.09]]),
        ((TURN,), [[0.04]]),
        ((UNIT, TURN._replace(axis=1)), [[0.04, 0], [0, 0.02]]),
        ((TURN, TURN._replace(axis=1)), [[0.04, 0.02], [0.02, 0.04]]),
    ],
)
def test_scores_are_those_of_the_folded_estimate(intervals, matrix):
    rng, dims = np.random.default_rng(1), len(matrix)
    data, shares = rng.beta(1, 2, (20, dims)), rng.dirichlet(np.ones(20))
    whitening = np.linalg.inv(np.linalg.cholesky(matrix))
    peak = np.linalg.det(whitening) / (2 * np.pi) ** (dims / 2)
    nodes = (np.indices([24] * dims).reshape(dims, -1).T + 0.5) / 24
    squared = np.mean((peak * gaussians(nodes, data, intervals, whitening, 2) @ shares) ** 2)
    kernels = peak * gaussians(data, data, intervals, whitening) * (1 - np.eye(20))
    left_out = kernels @ shares / (1 - shares)
    for name, exact in [
        ("lscv", squared - 2 * shares @ left_out),
        ("mlcv", shares @ np.log(left_out)),
    ]:
        score = kdefast.cv_score(data, [matrix], name, weights=shares, **keywords(intervals))
        assert score == pytest.approx([exact], abs=2e-6)


def test_scores_that_would_not_be_exact_are_refused():
    data = np.random.default_rng(2).random((50, 2))
    for name in ("lscv", "scv"):
        with pytest.raises(NotImplementedError, match="correlate"):
            kdefast.cv_score(data, [0.01 * TILTED], name, bounds=(0, 1))
    with pytest.raises(NotImplementedError, match="biweight"):
        kdefast.cv_score(data[:, 0], 0.2, kernel="biweight", bounds=(0, 1))
    with pytest.raises(ValueError, match="up to the length"):
        kdefast.cv_score(data[:, 0], 1e6, "bcv", period=1)


@pytest.mark.parametrize("dims", [1, 2])
def test_lscv_finds_the_least_of_its_score(dims):
    data = np.random.default_rng(3).beta(1, 3, (300, dims))
    best = np.atleast_2d(kdefast.select_bandwidth(data, "lscv", bounds=(0, 1))) ** (3 - dims)
    nearby = [best * (1 + by * np.diag(row)) for row in np.eye(dims) for by in (-0.04, 0.04)]
    assert kdefast.cv_score(data, [best, *nearby], bounds=(0, 1)).argmin() == 0


@pytest.mark.parametrize("selector", SEARCHES[:-1])
def test_a_jump_at_a_bound_is_not_taken_for_a_sharp_feature(selector):
    data = np.random.default_rng(4).beta(1, 3, 20_000)
    truth = fft.dct(stats.beta(1, 3).pdf((np.arange(4096) + 0.5) / 4096))
    seen = fft.dct(np.histogram(data, 4096, (0, 1), density=True)[0])

    def error(h):
        return np.sum((seen * np.exp(-((np.pi * np.arange(4096) * h) ** 2) / 2) - truth) ** 2)

    found = error(kdefast.select_bandwidth(data, selector, bounds=(0, 1)))
    assert found < 1.4 * min(map(error, np.geomspace(0.003, 0.1, 30)))
    assert found < error(kdefast.select_bandwidth(data, selector))


@pytest.mark.parametrize("selector", SEARCHES + RULES)
@pytest.mark.parametrize("step", [1e-9, 1])
def test_the_seam_does_not_matter(selector, step):
    hours = np.round(np.random.default_rng(5).vonmises(0, 1, 300) * 12 / np.pi / step) * step
    found = [kdefast.select_bandwidth(hours + by, selector, period=24) for by in (0, 7, 12, 24)]
    assert found == pytest.approx([found[0]] * 4, rel=1e-3)


@pytest.mark.parametrize("selector", ["auto", "lscv", "scott"])
def test_a_cluster_across_the_seam_is_one_cluster(selector):
    data = np.random.default_rng(6).multivariate_normal([0, 0], TILTED, 300)
    found = kdefast.select_bandwidth(data % 360, selector, period=360)
    assert found == pytest.approx(kdefast.select_bandwidth(data, selector), rel=1e-3)


def test_even_modes_round_a_circle_are_not_taken_for_flat():
    rng = np.random.default_rng(7)
    data = rng.vonmises(0, 1.5, 2000) / (2 * np.pi) + rng.integers(8, size=2000)
    assert kdefast.select_bandwidth(data, period=8) < 0.1


@pytest.mark.parametrize("domain", [{"bounds": (0, 1)}, {"period": 1}])
@pytest.mark.parametrize(
    ("selector", "dims"), [(s, d) for s in SEARCHES for d in (1, 2) if (s, d) != ("bcv", 2)]
)
def test_flat_data_gets_a_wide_bandwidth_within_half_the_axis(selector, dims, domain):
    data = np.random.default_rng(8).random((60, dims))
    widths = kdefast.KDE(data, selector, **domain).H.diagonal() ** 0.5
    assert widths.min() > 0.03
    assert widths.max() < 0.501


@pytest.mark.parametrize("selector", SEARCHES)
def test_rounding_counts_and_a_spike_on_the_bound_are_allowed_for(selector):
    def select(data, **options):
        return kdefast.select_bandwidth(data, selector, **options)

    rng = np.random.default_rng(9)
    assert 0.7 <= select(np.arange(240) % 24, period=24) <= 12.001
    whole = rng.geometric(0.2, 400) - 1
    values, counts = np.unique(whole, return_counts=True)
    counted = select(values, weights=counts, n_effective=400, bounds=(0, None))
    assert counted == pytest.approx(select(whole, bounds=(0, None)), rel=1e-3)
    assert counted > 0.699
    rain = rng.exponential(size=300)
    wet = select(rain, bounds=(0, None))
    assert select(np.append(rain, np.zeros(200)), bounds=(0, None)) == pytest.approx(wet, rel=1e-3)
    assert select(np.repeat(rain, 3), bounds=(0, None)) == pytest.approx(wet, rel=1e-3)


@pytest.mark.parametrize("selector", ["auto", "scv", "normal"])
def test_linear_bounds_keep_a_correlation_only_if_they_are_far(selector):
    data = np.random.default_rng(10).multivariate_normal([0, 0], TILTED, 300)
    far = kdefast.select_bandwidth(data, selector, bounds=(-20, 20), boundary="linear")
    assert far == pytest.approx(kdefast.select_bandwidth(data, selector))
    bounds = (data.min() - 1, None)
    assert kdefast.select_bandwidth(data, selector, bounds=bounds)[0, 1] > 0
    assert kdefast.select_bandwidth(data, selector, bounds=bounds, boundary="linear")[0, 1] == 0


def test_above_three_dimensions_auto_answers_and_pair_sums_refuse():
    data = np.random.default_rng(11).exponential(size=(100, 4))
    assert kdefast.select_bandwidth(data, bounds=(0, None), period={0: 9}).shape == (4, 4)
    assert kdefast.select_bandwidth(data, "plugin", bounds=(-50, None)).shape == (4, 4)
    with pytest.raises(NotImplementedError, match="at most 3 dimensions"):
        kdefast.select_bandwidth(data, "plugin", bounds=(0, None))


def test_a_wall_is_reached_by_a_point_within_its_own_axis_s_reach():
    cloud, wall = Cloud.of(np.array([[0.0, 0.5], [0.0, 0.75]])), UNIT._replace(axis=1)
    assert reached((wall,), cloud, [0.0, 0.25]) == (wall,)
    assert reached((wall,), cloud, [9.0, 0.24]) == ()
