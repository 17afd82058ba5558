"""Pure states of light in closed form, and homodyne measurements of them."""

import numpy as np

PLACES = np.linspace(-9, 9, 6001)


def coherent(b, x):
    return np.pi**-0.25 * np.exp(-(x**2) / 2 + 2**0.5 * b * x - b**2 / 2 - abs(b) ** 2 / 2)


def superposition(*amplitudes):
    """The wave function of a sum of coherent states, as it is seen at a phase."""

    def raw(x, phase):
        return sum(coherent(b * np.exp(-1j * phase), x) for b in amplitudes)

    norm = np.trapezoid(abs(raw(PLACES, 0)) ** 2, PLACES) ** 0.5
    return lambda x, phase=0.0: raw(x, phase) / norm


def one_photon(x, phase=0.0):
    return 2**0.5 * x * coherent(0, x) * np.exp(-1j * phase)


CAT = superposition(*((1 + 0.5j) * np.exp(2j * np.pi * np.arange(3) / 3)))


def measure(wave, phases, each, rng):
    """(phases, each) quadratures."""
    running = np.cumsum(abs(wave(PLACES, phases[:, None])) ** 2, axis=1)
    middles = PLACES + (PLACES[1] - PLACES[0]) / 2
    return np.array([np.interp(rng.random(each) * row[-1], row, middles) for row in running])


def matrix_of(wave, y):
    return np.outer(wave(y), wave(y).conj())


def characteristic_of(wave):
    def at(mu, nu):
        y = np.linspace(-9, 9, 181)
        (mus, rows), (nus, columns) = (np.unique(each, return_inverse=True) for each in (mu, nu))
        products = wave(y[:, None] + nus / 2) * wave(y[:, None] - nus / 2).conj()
        table = np.exp(1j * np.outer(mus, y)) @ products * (y[1] - y[0])
        return table[rows, columns].reshape(np.shape(mu))

    return at


def displaced(phases, q, rng):
    """One quadrature for each phase, of the coherent state at (q, 0)."""
    return rng.normal(q * np.cos(phases), 0.5**0.5)
