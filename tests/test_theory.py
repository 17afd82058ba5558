"""Simulations against the asymptotic theory.

A formula may miss by four standard errors of the simulation plus the next term of its expansion.
"""

import numpy as np
import pytest
from mixtures import MIXTURES, draw
from scipy import stats
from scipy.special import eval_hermitenorm

from kdefast import KDE, select_bandwidth

NORMAL = MIXTURES["normal"]
NODES = np.linspace(-6, 6, 401)

# The integrals of K^2, u^2 K and u^4 K.
CONSTANTS = {"gaussian": (0.5 / np.sqrt(np.pi), 1, 3), "epanechnikov": (3 / 5, 1 / 5, 3 / 35)}


def normal_samples(repeats, n):
    return np.random.RandomState(n).standard_normal((repeats, n))


def amise_bandwidth(kernel, n):
    """For the standard normal, where the integral of f''^2 is 3 / (8 sqrt(pi))."""
    roughness, m2, _ = CONSTANTS[kernel]
    return (roughness / (m2**2 * 3 / (8 * np.sqrt(np.pi)) * n)) ** 0.2


def assert_mean(repeats, expected, next_term=0):
    tolerance = 4 * stats.sem(repeats) + np.abs(next_term)
    np.testing.assert_array_less(np.abs(np.mean(repeats, axis=0) - expected), tolerance)


@pytest.mark.parametrize("kernel", CONSTANTS)
def test_the_bias_follows_the_curvature(kernel):
    _, m2, m4 = CONSTANTS[kernel]
    x, h = np.array([-2.0, 0.0, 2.0]), 0.3 / np.sqrt(m2)
    f = NORMAL.pdf(x)
    errors = [KDE(data, h, kernel=kernel).pdf(x) - f for data in normal_samples(100, 40_000)]
    assert_mean(
        errors,
        m2 * h**2 / 2 * eval_hermitenorm(2, x) * f,
        next_term=m4 * h**4 / 24 * eval_hermitenorm(4, x) * f,
    )


@pytest.mark.parametrize("kernel", CONSTANTS)
def test_the_variance_follows_the_density(kernel):
    x, h, n = np.linspace(-2, 2, 101), 0.01, 2000
    f = NORMAL.pdf(x)
    variance = CONSTANTS[kernel][0] * f / (n * h)
    values = np.array([KDE(data, h, kernel=kernel).pdf(x) for data in normal_samples(1000, n)])
    # At so small an h, the squared bias is under 1e-7 of the variance.
    ratios = ((values - f) ** 2 / variance).mean(axis=1)
    assert_mean(ratios, 1, next_term=np.mean(f**2 / n / variance))


@pytest.mark.parametrize("kernel", CONSTANTS)
def test_the_error_is_least_at_the_amise_bandwidth(kernel):
    _, m2, m4 = CONSTANTS[kernel]
    n, step = 2000, 0.05
    h = amise_bandwidth(kernel, n)
    below, at, above = (
        np.array(
            [
                NORMAL.ise_on_grid(KDE(data, h * np.exp(shift), kernel=kernel).pdf, NODES)
                for data in normal_samples(1000, n)
            ]
        )
        for shift in (-step, 0, step)
    )
    # Their mean is the vertex, in log h, of the parabola through the three mean errors.
    shifts = step / 2 * (below - above) / np.mean(below - 2 * at + above)
    # The h^6 term of the MISE moves it by m4 h^2 R(f''') / (20 m2 R(f'')), with R's ratio 5/2.
    assert_mean(shifts, 0, next_term=m4 * h**2 / (8 * m2))


@pytest.mark.parametrize("name", ["normal", "claw"])
def test_the_error_has_marron_and_wands_closed_form(name):
    mixture, n, h = MIXTURES[name], 100, 0.15
    samples = [draw(name, n, seed) for seed in range(400)]
    errors = [mixture.ise_on_grid(KDE(data, h).pdf, NODES) for data in samples]
    assert errors[0] == pytest.approx(mixture.ise(samples[0], h), rel=1e-4)
    assert_mean(errors, mixture.mise(n, h))


@pytest.mark.parametrize("selector", ["sj", "plugin"])
def test_plug_in_selectors_approach_the_amise_bandwidth(selector):
    few, many = (
        np.log([select_bandwidth(data, selector) for data in normal_samples(50, n)])
        - np.log(amise_bandwidth("gaussian", n))
        for n in (1000, 100_000)
    )
    # The pilot g cancels the g^2 term in the bias of psi_4, which leaves 7 g^4 / 32 in log h.
    pilot = 1.24 * 100_000 ** (-1 / 7)
    assert_mean(many, 0, next_term=7 * pilot**4 / 32)
    # The relative error falls as n^(-5/14). Each log rms has a variance of 1 / (2 * repeats).
    fall = np.log(np.linalg.norm(few) / np.linalg.norm(many))
    assert fall == pytest.approx(5 / 14 * np.log(100), abs=4 / np.sqrt(len(few)))


def excess_error_on_two_modes(selector):
    """The MISE at the selected bandwidths, over the least that any bandwidth gives."""
    mixture, n = MIXTURES["two modes"], 200
    chosen = [select_bandwidth(draw("two modes", n, seed), selector) for seed in range(10)]
    least = min(mixture.mise(n, h) for h in np.geomspace(0.1, 2, 100))
    return np.mean([mixture.mise(n, h) for h in chosen]) / least


@pytest.mark.parametrize("selector", ["silverman", "normal", "scott"])
def test_rules_of_thumb_oversmooth_two_far_modes(selector):
    assert excess_error_on_two_modes(selector) > 10


@pytest.mark.parametrize("selector", ["sj", "isj"])
def test_solve_the_equation_selectors_resolve_two_far_modes(selector):
    assert excess_error_on_two_modes(selector) < 1.5
