import numpy as np
import pytest
from datasets import flight_delays, z
from mixtures import draw
from numpy.testing import assert_allclose

from kdefast import KDE, select_bandwidth

NAMES = ["auto", "sj", "plugin", "isj", "lscv", "mlcv", "bcv", "scv"]


def count_modes(kde, low, high):
    slopes = np.diff(kde.pdf(np.linspace(low, high, 2001)))
    return np.count_nonzero((slopes[:-1] > 0) & (slopes[1:] <= 0))


@pytest.mark.parametrize("name", NAMES)
def test_no_selector_fits_the_comb_of_rounded_data(name):
    assert count_modes(KDE(np.round(2 * z(5000)), name), -8, 8) == 1


@pytest.mark.parametrize("name", NAMES)
def test_flight_delays_have_one_mode(name):
    kde = KDE(flight_delays()["dep_delay"], name, nan_policy="omit")
    assert count_modes(kde, -20, 30) == 1
    if name != "mlcv":  # That one has to reach the far tails.
        assert kde.bandwidth == pytest.approx(0.7, rel=1e-5)


@pytest.mark.parametrize(
    "disguise",
    [
        lambda k, rng: 0.1 * k + 1e4,
        lambda k, rng: (0.1 * k).astype(np.float32),
        lambda k, rng: 0.1 * (k + (shift := rng.integers(99, size=k.size))) - 0.1 * shift,
        lambda k, rng: 0.1 * np.where(rng.random(k.size) < 0.05, k + rng.random(k.size), k),
    ],
    ids=["offset", "float32", "arithmetic", "imputed"],
)
@pytest.mark.parametrize("n", [20_000, 300_000])
def test_the_step_is_found_in_disguise(disguise, n):
    rng = np.random.default_rng(0)
    data = disguise(np.round(3 * rng.normal(size=n)), rng)
    assert select_bandwidth(data) == pytest.approx(0.07, rel=1e-5)


@pytest.mark.parametrize("name", NAMES)
def test_fine_rounding_changes_next_to_nothing(name):
    data = np.random.default_rng(0).normal(size=200_000)
    for rounded in (data.round(2), data.round(5), data.astype(np.float32)):
        assert select_bandwidth(rounded, name) == pytest.approx(select_bandwidth(data, name), 0.05)


@pytest.mark.parametrize("name", ["auto", "lscv", "mlcv", "scv"])
@pytest.mark.parametrize("dims", [2, 4])
def test_only_the_rounded_axis_has_a_floor(name, dims):
    data = np.random.default_rng(0).normal(size=(1500, dims))
    data[:, 0] = np.round(data[:, 0])
    scales = np.sqrt(select_bandwidth(data, name).diagonal())
    assert 0.7 <= scales[0] * (1 + 1e-9) < 0.75
    assert (scales[1:] < 0.65).all()


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("zeros", [40, 1000, 100_000])
def test_a_spike_is_left_out(name, zeros):
    amounts = np.random.default_rng(0).gamma(4, size=1000)
    found = select_bandwidth(np.r_[np.zeros(zeros), amounts], name)
    assert found == pytest.approx(select_bandwidth(amounts, name), rel=1e-4)


def test_spikes_at_both_ends_are_no_lattice():
    data = np.random.default_rng(0).normal(size=5000)
    inside = data[abs(data) < 0.5]
    assert select_bandwidth(data.clip(-0.5, 0.5)) == pytest.approx(select_bandwidth(inside))


@pytest.mark.parametrize("name", ["auto", "lscv", "mlcv"])
@pytest.mark.parametrize(("n", "dims"), [(500, 1), (500, 2), (60_000, 1)])
def test_repeated_rows_add_no_detail(name, n, dims):
    rng = np.random.default_rng(0)
    data = rng.normal(size=(n, dims))
    for repeated in (data.repeat(3, axis=0), rng.permutation(np.tile(data, (3, 1)))):
        assert_allclose(select_bandwidth(repeated, name), select_bandwidth(data, name), rtol=2e-3)


@pytest.mark.parametrize(
    "data",
    [[1, 2], [1, 1, 2], [0, 0, 0, 0, 1], [1, 2, 2, 3, 5], [0] * 1000 + [5, 7], [0, 1, 10] * 50],
)
def test_the_default_serves_a_handful_of_values(data):
    assert 0.02 < select_bandwidth(data) / np.ptp(data) < 1


@pytest.mark.parametrize("noise", [1e-12, 1e-8, 1e-5, 1e-3])
def test_slight_noise_does_not_hide_rounding(noise):
    data = np.round(2 * z(5000)) + noise * np.random.default_rng(0).normal(size=5000)
    assert select_bandwidth(data) == pytest.approx(0.7, rel=0.01)


def test_nor_do_differences_in_single_precision():
    rng = np.random.default_rng(0)
    before = rng.uniform(10, 90, 5000).round(1)
    change = np.float32((before + z(5000)).round(1)) - np.float32(before)
    assert select_bandwidth(change) == pytest.approx(select_bandwidth(z(5000)), rel=0.05)


@pytest.mark.parametrize("factor", [1.609, 2.54, 4.536])
def test_a_change_of_units_that_rounds_again(factor):
    converted = np.round(np.round(4 * z(5000)) * factor)
    assert 0.7 < select_bandwidth(converted) / factor < 1.2


def test_heaps_at_round_numbers_are_a_comb():
    rng = np.random.default_rng(0)
    weights = rng.normal(75, 15, 50_000)
    reported = np.where(rng.random(50_000) < 0.6, 5 * np.round(weights / 5), weights.round(1))
    assert count_modes(KDE(reported), 45, 105) == 1


@pytest.mark.parametrize("fill", [-9999, 1e15, 9.97e36])
@pytest.mark.parametrize("share", [0.06, 0.6])
def test_a_fill_value_is_not_the_step(fill, share):
    rng = np.random.default_rng(0)
    for data in (rng.normal(size=(1000, 2)), rng.integers(1, 6, (1000, 2)).astype(float)):
        data[: round(1000 * share), 0] = fill
        assert 0.2 < select_bandwidth(data[:, 0]) < 0.8
        assert 0.2 < select_bandwidth(data)[0, 0] ** 0.5 < 0.8
    assert select_bandwidth([1, 2, 3, 4, fill]) < 3


@pytest.mark.parametrize("seed", range(20))
def test_chance_ties_on_a_sparse_lattice_change_nothing(seed):
    data = draw("claw", 1000, seed)
    assert select_bandwidth(data.round(3)) == pytest.approx(select_bandwidth(data), rel=5e-3)


@pytest.mark.parametrize("seed", range(3))
def test_columns_that_are_seldom_all_clear_of_their_spikes(seed):
    rng = np.random.default_rng(seed)
    data = rng.lognormal(size=(10_000, 3)) * (rng.random((10_000, 3)) < 0.07)
    assert np.sqrt(np.linalg.eigvalsh(select_bandwidth(data))) == pytest.approx(0.4, rel=0.3)


@pytest.mark.parametrize("levels", [2, 5])
def test_a_coarse_column_does_not_squeeze_the_other(levels):
    rng = np.random.default_rng(0)
    data = np.c_[rng.integers(levels, size=100_000), rng.normal(size=100_000)]
    assert 0.9 < select_bandwidth(data)[1, 1] ** 0.5 / select_bandwidth(data[:, 1]) < 1.5


def test_one_tie_in_a_small_sample_sets_no_wide_floor():
    assert select_bandwidth([-0.7, -0.1, 0, 0.1, 0.1, 0.1, 0.7, 1.6]) < 0.3


def test_a_few_counts_among_a_million_zeros_keep_their_step():
    data = np.zeros(1_000_000)
    data[[5, 7]] = 1, 2
    assert select_bandwidth(data) == pytest.approx(select_bandwidth(data[:1000]))
