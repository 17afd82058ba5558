"""Homodyne data with a laboratory's flaws gives the state, or a refusal that names the flaw."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from states import displaced, measure, superposition

from kdefast.quantum import HomodyneState

TWELVE = np.arange(12) * np.pi / 12


def sweep(count, q, seed=0):
    rng = np.random.default_rng(seed)
    phases = rng.uniform(0, 2 * np.pi, count)
    return phases, displaced(phases, q, rng), rng


def test_heavy_noise_does_not_amplify_chance_peaks():
    noise = stats.norm(0, 0.5**0.5)
    for seed in range(8):
        phases, x, rng = sweep(3000, 1, seed)
        state = HomodyneState(phases, (x + noise.rvs(3000, rng)) / 2, kappa=0.5, noise=noise)
        assert state.purity() == pytest.approx(1, abs=0.25)


def test_a_large_cats_far_fringes_are_kept():
    phases = np.arange(120) * np.pi / 120
    x = measure(superposition(3.7, -3.7), phases, 1000, np.random.default_rng(0))
    assert HomodyneState(phases, x).purity() == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("step", [0.25, 0.4])
def test_digitised_quadratures_leave_no_alias(step):
    phases, x, _ = sweep(50_000, 2)
    state = HomodyneState(np.r_[phases, 0], np.r_[np.round(x / step) * step, 10])
    assert state.purity() == pytest.approx(1, abs=0.03)


def test_skewed_noise_with_a_mean_is_corrected_over_the_whole_circle():
    phases, x, rng = sweep(50_000, 1)
    seen = 0.6 * x + 0.4 * (rng.exponential(size=len(x)) + 2)
    state = HomodyneState(phases, seen, kappa=0.6, noise=lambda t: np.exp(2j * t) / (1 - 1j * t))
    overlap = state.overlap(lambda mu, nu: np.exp(1j * mu - (mu**2 + nu**2) / 4))
    assert [overlap, state.purity()] == pytest.approx([1, 1], abs=0.03)


@pytest.mark.parametrize("count", [200, 300, 500])
def test_short_sweeps_are_only_rough(count):
    purities = [HomodyneState(*sweep(count, 2, seed)[:2]).purity() for seed in range(5)]
    assert purities == pytest.approx([1] * 5, abs=0.4)


@pytest.mark.parametrize(("jitter", "strays"), [(0.03, 0), (0, 20)])
def test_jitter_and_stray_phases_do_no_harm(jitter, strays):
    rng = np.random.default_rng(0)
    for _ in range(5):
        phases = np.r_[rng.normal(TWELVE.repeat(5000), jitter), rng.uniform(0, np.pi, strays)]
        state = HomodyneState(phases, displaced(phases, 1, rng))
        assert state.purity() == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda a, x: (a[:30], x[:30]), "too few measurements"),
        (lambda a, x: (a[:200], x[:200] + 18 * np.cos(a[:200])), "too few measurements"),
        (lambda a, x: (a, x / 2**0.5), "if it is 1/4"),
        (lambda a, x: (np.degrees(a), x), "as degrees"),
        (lambda a, x: (a, np.round(x / 1.2) * 1.2), "too coarse"),
        (lambda a, x: (a, x.clip(-2.5, 2.5)), "clipping"),
        (lambda a, x: (np.r_[a, 0], np.r_[x, 50]), r"outliers beyond 40 \(row 10000\)"),
        (lambda a, x: (TWELVE, x[:1200].reshape(-1, 12)), r"\(12,\).*\(100, 12\).*transpose"),
    ],
)
def test_flaws_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        HomodyneState(*change(*sweep(10_000, 2)[:2]))


def test_noise_without_a_kappa_is_refused():
    with pytest.raises(ValueError, match="noise needs a kappa below 1"):
        HomodyneState(*sweep(500, 0)[:2], noise=stats.norm())


def test_columns_frames_and_series_of_runs_are_read_alike():
    phases = TWELVE.repeat(200)
    x = displaced(phases, 1, np.random.default_rng(0))
    runs = pd.Series(x).groupby(phases).apply(np.array)
    expected = HomodyneState(phases, x).purity()
    for given in (
        (TWELVE[:, None], x.reshape(12, -1)),
        (pd.DataFrame(phases), pd.Series(x)),
        (runs.index, runs),
        (phases.reshape(12, -1), list(runs)),
    ):
        assert HomodyneState(*given).purity() == pytest.approx(expected)
