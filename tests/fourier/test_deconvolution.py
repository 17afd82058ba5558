import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from kdefast import deconvolve, density

WINDOW = {"size": 1201, "limits": (-6, 6)}


def two_modes(rng, n):
    return rng.choice([-1, 1], n) + 0.5 * rng.normal(size=n)


def squared_error(grid):
    (x,) = grid.axes
    return np.trapezoid(
        (grid.values - stats.norm.pdf(x[:, None], [-1, 1], 0.5).mean(axis=1)) ** 2, x
    )


@pytest.mark.parametrize(
    "noise", [stats.norm(scale=0.5), stats.laplace(scale=0.5 / 2**0.5)], ids=["normal", "laplace"]
)
def test_it_at_least_halves_the_plain_estimates_error(noise):
    rng, errors = np.random.default_rng(0), []
    for _ in range(15):
        data = two_modes(rng, 10_000) + noise.rvs(10_000, rng)
        errors.append(
            [
                squared_error(deconvolve(data, noise, **WINDOW)),
                squared_error(density(data, **WINDOW)),
            ]
        )
    ours, plain = np.median(errors, axis=0)
    assert ours < plain / 2


@pytest.mark.parametrize("count", [20, 1000, 100_000])
@pytest.mark.parametrize(
    "noise",
    [None, stats.norm(scale=0.3), lambda t: 1 / (1 - 0.4j * t)],
    ids=["none", "normal", "skewed"],
)
def test_the_result_is_a_density(count, noise):
    rng = np.random.default_rng(0)
    errors = (
        0
        if noise is None
        else rng.exponential(0.4, count)
        if callable(noise)
        else noise.rvs(count, rng)
    )
    grid = deconvolve(two_modes(rng, count) + errors, noise)
    assert grid.values.min() >= 0
    assert np.trapezoid(grid.values, grid.axes[0]) == pytest.approx(1, abs=1e-3)
    assert grid.mass == pytest.approx(1, abs=1e-3)
    assert squared_error(grid) < 2 / count**0.6


def test_without_noise_a_cutoff_gives_the_sinc_kernel_less_a_level():
    data = np.random.default_rng(0).normal(size=200)
    grid = deconvolve(data, None, cutoff=3, size=9, limits=(-1, 1))
    sinc = (3 / np.pi * np.sinc(3 / np.pi * (grid.axes[0][:, None] - data))).mean(axis=1)
    assert_allclose(grid.values, sinc - np.mean(sinc - grid.values), atol=1e-3)
    assert abs(sinc - grid.values).max() < 0.01


def test_units_offsets_a_noises_mean_and_an_outlier_change_nothing():
    rng = np.random.default_rng(0)
    data = two_modes(rng, 5000) + 0.5 * rng.normal(size=5000)
    expected = deconvolve(data, stats.norm(0, 0.5), **WINDOW).values
    moved = deconvolve(
        1e-9 * (data + 100), stats.norm(7e-8, 0.5e-9), size=1201, limits=(24e-9, 36e-9)
    )
    assert_allclose(moved.values * 1e-9, expected, atol=1e-6)
    assert_allclose(
        deconvolve(np.r_[data, 1e12], stats.norm(0, 0.5), **WINDOW).values, expected, atol=1e-3
    )


def test_counts_are_repeated_rows_and_rounding_leaves_no_comb():
    rng = np.random.default_rng(0)
    data = np.round(4 * (two_modes(rng, 20_000) + 0.3 * rng.normal(size=20_000))) / 4
    values, counts = np.unique(data, return_counts=True)
    grid = deconvolve(data, stats.norm(scale=0.3), **WINDOW)
    counted = deconvolve(
        values, stats.norm(scale=0.3), weights=counts, n_effective=20_000, **WINDOW
    )
    assert_allclose(counted.values, grid.values, atol=1e-6)
    assert squared_error(grid) < 1e-3


@pytest.mark.parametrize(
    ("noise", "error", "message"),
    [
        (lambda t: np.sinc(1.5 * t / np.pi), ValueError, "vanishes at the frequency 2"),
        (stats.uniform(-1.5, 3), ValueError, "transform has zeros"),
        (stats.norm(scale=1.4), ValueError, "sharper than the noise|vanishes"),
        (stats.norm.pdf, ValueError, "Is it a density"),
        (stats.norm(scale=[1, 2]), ValueError, "one positive scale"),
        (stats.norm, TypeError, "frozen"),
        (0.5, TypeError, "frozen"),
    ],
)
def test_noise_that_cannot_be_undone_is_refused(noise, error, message):
    rng = np.random.default_rng(0)
    with pytest.raises(error, match=message):
        deconvolve(0.3 * rng.normal(size=10_000) + rng.uniform(-1.5, 1.5, 10_000), noise)


@pytest.mark.parametrize("noise", [None, stats.norm(0, 0.1), stats.laplace(0, 0.07)])
def test_evenly_spaced_peaks_survive(noise):
    rng = np.random.default_rng(0)
    data = rng.normal(rng.poisson(10, 50_000), 0.1) + (noise.rvs(50_000, rng) if noise else 0)
    grid, counts = deconvolve(data, noise, size=2001, limits=(0, 25)), np.arange(30)
    (x,) = grid.axes
    truth = stats.norm.pdf(x[:, None], counts, 0.1) @ stats.poisson.pmf(counts, 10)
    assert np.trapezoid(abs(grid.values - truth), x) < 0.15


@pytest.mark.parametrize("noise", [None, stats.norm(0, 0.3)])
def test_a_few_ties_count_as_sampling_error_and_many_are_refused(noise):
    rng = np.random.default_rng(0)
    data = two_modes(rng, 10_000) + (noise.rvs(10_000, rng) if noise else 0)
    for tied in np.r_[data, np.zeros(300)], data.clip(-2.1, 2.1), data[:2000].repeat(20):
        assert squared_error(deconvolve(tied, noise, **WINDOW)) < 0.005
    with pytest.raises(ValueError, match="33% of the data is tied"):
        deconvolve(np.r_[data, np.zeros(5000)], noise)


def test_wide_noise_is_refused_for_a_small_sample_too():
    with pytest.raises(ValueError, match="sharper than the noise"):
        deconvolve(np.random.default_rng(0).normal(0, 1.1, 200), stats.norm(0, 2))


@pytest.mark.parametrize("cutoff", [0, -1, True, 1e9, np.timedelta64(1, "D")])
def test_a_cutoff_is_a_frequency(cutoff):
    with pytest.raises((TypeError, ValueError), match=r"^cutoff (?!.*length)"):
        deconvolve(np.arange(9).astype("M8[D]"), None, cutoff=cutoff)


def test_scipys_newer_normal_serves():
    data = np.random.default_rng(0).normal(size=500)
    grids = [deconvolve(data, noise) for noise in (stats.Normal(sigma=0.5), stats.norm(0, 0.5))]
    assert_allclose(grids[0].values, grids[1].values)
