"""Characteristic functions, deconvolution and quantum states: their times and their errors."""

import finufft
import jobs
import numpy as np
import pytest
from jobs import seconds_of
from scipy import stats
from states import CAT, characteristic_of, matrix_of, measure

import kdefast
from kdefast.quantum import HomodyneState

PHASES, Y = np.arange(30) * np.pi / 30, np.linspace(-4, 4, 81)


def finufft_characteristic(data, h, t):
    axes, frequencies = (np.ascontiguousarray(each.reshape(len(each), -1).T) for each in (data, t))
    transform = getattr(finufft, f"nufft{len(axes)}d3")
    sums = transform(*axes, np.ones(len(data), complex), *frequencies, eps=1e-6)
    return sums / len(data) * np.exp(-(h**2) * (frequencies**2).sum(axis=0) / 2)


@pytest.mark.parametrize("contender", ["kdefast", "FINUFFT"])
@pytest.mark.parametrize("dims", [1, 2, 3])
def test_characteristic_function(race, dims, contender):
    data, h = jobs.data_and_bandwidth(10**6, dims)
    t = np.random.default_rng(0).uniform(-2 / h, 2 / h, (10**5, *data.shape[1:]))
    function = {
        "kdefast": lambda: kdefast.KDE(data, h).characteristic_function(t),
        "FINUFFT": lambda: finufft_characteristic(data, h, t),
    }[contender]
    some = t[:10].reshape(10, dims)
    exact = np.exp(1j * data.reshape(-1, dims) @ some.T).mean(axis=0)
    exact *= np.exp(-(h**2) * (some**2).sum(axis=1) / 2)
    job = f"n = 1e6 at 1e5 frequencies, {dims}-D"
    assert race(job, None, contender, function, lambda found: abs(found[:10] - exact).max()) < 1e-6


@pytest.mark.parametrize("noise", [stats.norm(scale=0.5), stats.laplace(scale=0.5 / 2**0.5)])
def test_deconvolution(report, noise):
    rng, errors = np.random.default_rng(0), []
    x, window = np.linspace(-6, 6, 1201), {"size": 1201, "limits": (-6, 6)}
    truth = stats.norm.pdf(x[:, None], [-1, 1], 0.5).mean(axis=1)
    for _ in range(50):
        data = rng.normal(rng.choice([-1, 1], 10_000), 0.5) + noise.rvs(10_000, rng)
        grids = kdefast.deconvolve(data, noise, **window), kdefast.density(data, **window)
        errors.append([np.trapezoid((grid.values - truth) ** 2, x) for grid in grids])
    ours, plain = np.median(errors, axis=0)
    seconds = seconds_of(lambda: kdefast.deconvolve(data, noise, **window))
    report(
        f"| `deconvolve`, {noise.dist.name} noise: median ISE over the plain estimate's "
        f"| {ours / plain:.3f}, in {seconds * 1e3:.2g} ms | 0.5 |"
    )


def test_cat_state(report):
    rng, totals, errors = np.random.default_rng(0), [7470, 74_700, 747_000], []
    for total in totals:
        runs = [measure(CAT, PHASES, total // 30, rng) for _ in range(20)]
        found = np.array([HomodyneState(PHASES, run).density_matrix(Y) for run in runs])
        errors.append(np.mean(abs(found - matrix_of(CAT, Y)) ** 2, axis=0).max())
    seconds = seconds_of(lambda: HomodyneState(PHASES, runs[0]).density_matrix(Y))
    slope = np.polyfit(np.log(totals), np.log(errors), 1)[0]

    noise = stats.norm(scale=0.5**0.5)
    seen = 0.85 * runs[0] + 0.15 * noise.rvs(runs[0].shape, rng)
    overlap = HomodyneState(PHASES, seen, kappa=0.85, noise=noise).overlap(characteristic_of(CAT))
    report(f"| Cat state: largest mean squared error of rho | {errors[-1]:.1e} | 1e-4 |")
    report(f"| Its time | {seconds * 1e3:.0f} ms | 1 s |")
    report(f"| Slope of that error in the number of measurements | {slope:.2f} | -1 |")
    report(f"| Overlap with the true state, corrected for kappa = 0.85 | {overlap:.3f} | 1 |")
