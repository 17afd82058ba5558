import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from states import CAT, characteristic_of, matrix_of, measure, one_photon, superposition

from kdefast.quantum import HomodyneState

PHASES, Y = np.arange(30) * np.pi / 30, np.linspace(-4, 4, 41)
B = 1 - 0.6j
Q, P = Y[:, None], Y
CLOSED_FORMS = {
    "vacuum": (superposition(0), np.exp(-(Q**2) - P**2) / np.pi),
    "coherent": (
        superposition(B),
        np.exp(-((Q - 2**0.5 * B.real) ** 2) - (P - 2**0.5 * B.imag) ** 2) / np.pi,
    ),
    "one photon": (one_photon, (2 * (Q**2 + P**2) - 1) * np.exp(-(Q**2) - P**2) / np.pi),
}


@pytest.mark.parametrize("name", CLOSED_FORMS)
def test_simple_states_give_their_closed_forms(name):
    wave, wigner = CLOSED_FORMS[name]
    state = HomodyneState(PHASES, measure(wave, PHASES, 20_000, np.random.default_rng(0)))
    assert_allclose(state.wigner(Q, P), wigner, atol=0.008)
    assert_allclose(state.density_matrix(Y), matrix_of(wave, Y), atol=0.012)
    assert_allclose(
        state.tomogram([[0.33], [4.0]], Y), abs(wave(Y, np.array([[0.33], [4.0]]))) ** 2, atol=0.012
    )
    assert_allclose(
        state.characteristic_function(Q, P),
        characteristic_of(wave)(*np.broadcast_arrays(Q, P)),
        atol=0.012,
    )
    assert state.characteristic_function(0, 0) == pytest.approx(1)
    assert state.purity() == pytest.approx(1, abs=0.01)


def largest_mean_squared_error(total, repeats):
    rng = np.random.default_rng(0)
    states = (HomodyneState(PHASES, measure(CAT, PHASES, total // 30, rng)) for _ in range(repeats))
    return np.mean(
        [abs(s.density_matrix(Y) - matrix_of(CAT, Y)) ** 2 for s in states], axis=0
    ).max()


def test_the_cat_states_error_is_small_and_falls_as_one_over_the_count():
    few, many = largest_mean_squared_error(7470, 10), largest_mean_squared_error(747_000, 5)
    assert many < 1e-4
    assert np.log10(few / many) / 2 == pytest.approx(1, abs=0.2)


def test_detector_noise_is_corrected():
    rng, noise = np.random.default_rng(0), stats.norm(scale=0.5**0.5)
    seen = 0.85 * measure(CAT, PHASES, 24_900, rng) + 0.15 * noise.rvs((30, 24_900), rng)
    corrected = HomodyneState(PHASES, seen, kappa=0.85, noise=noise).overlap(characteristic_of(CAT))
    assert corrected == pytest.approx(1, abs=0.02)
    assert (
        abs(corrected - 1)
        < abs(HomodyneState(PHASES, seen, kappa=0.85).overlap(characteristic_of(CAT)) - 1) / 3
    )


def test_a_sweep_uneven_phases_and_ragged_runs_all_serve():
    rng = np.random.default_rng(0)
    sweep = rng.uniform(-20, 20, 200_000)
    seen = 2**0.5 * (B * np.exp(-1j * sweep)).real + rng.normal(scale=0.5**0.5, size=sweep.size)
    swept = HomodyneState(sweep, seen)
    uneven = 2 * PHASES[::-1] + rng.uniform(0, 0.2, 30)
    runs = [run[: rng.integers(2000, 9000)] for run in measure(superposition(0), uneven, 9000, rng)]
    assert swept.purity() == pytest.approx(1, abs=0.02)
    assert swept.overlap(HomodyneState(uneven, runs)) == pytest.approx(
        np.exp(-(abs(B) ** 2)), abs=0.01
    )


@pytest.mark.parametrize(
    "phases", [[0.0], [0, np.pi / 2, np.pi], np.arange(5) * np.pi / 5, np.linspace(0, 0.5, 30)]
)
def test_too_few_phases_are_refused(phases):
    with pytest.raises(ValueError, match="too few phases"):
        HomodyneState(phases, measure(CAT, np.array(phases), 5000, np.random.default_rng(0)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: (PHASES[:-1], x), "one phase for each"),
        (lambda x: (PHASES, np.where(x > 2, np.nan, x)), "missing or infinite"),
        (lambda x: (PHASES, x * 1e-3), "vacuum's variance is 1/2"),
        (lambda x: (PHASES, x * 1e3), "vacuum's variance is 1/2"),
    ],
)
def test_faults_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        HomodyneState(*change(measure(superposition(0), PHASES, 500, np.random.default_rng(0))))
