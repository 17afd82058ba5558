"""What follows from a state's characteristic function."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kdefast.arrays import Cloud, Complexes, Floats
from kdefast.door.tables import read_table
from kdefast.fourier.exponentials import exponential_sums
from kdefast.quantum.detector import WIDEST, read_detector
from kdefast.quantum.harmonics import Harmonics
from kdefast.quantum.measurements import read_measurements, require_radians

_POINTS_AT_ONCE = 1 << 12


class HomodyneState:
    """The state of one mode, from samples of ``X = q cos(phase) + p sin(phase)``.

    Units have hbar = 1, so the vacuum's quadratures have variance 1/2.

    Parameters
    ----------
    phases : array_like
        In radians: one for each quadrature, as from a sweep, or one for each row of them.
    quadratures : array_like, shape (n,) or (phases, n), or a list of arrays
    kappa : float
        The detector gave ``kappa X + (1 - kappa) Y``, for a kappa above 0 and up to 1.
    noise : frozen distribution or callable, optional
        That of Y, as for `kdefast.deconvolve`. It needs a kappa below 1. By default Y is 0.

    Examples
    --------
    >>> import kdefast, numpy as np
    >>> phases = np.arange(12) * np.pi / 12
    >>> vacuum = np.random.default_rng(0).normal(scale=0.5**0.5, size=(12, 20_000))
    >>> state = kdefast.quantum.HomodyneState(phases, vacuum)
    >>> print(round(state.purity(), 1), state.tomogram(0.1, [0, 1]).round(2))
    1.0 [0.56 0.21]
    """

    def __init__(
        self, phases: ArrayLike, quadratures: ArrayLike, *, kappa: float = 1.0, noise: Any = None
    ) -> None:
        measurements = read_measurements(phases, quadratures)
        detector = read_detector(measurements.quadratures, kappa, noise)
        require_radians(measurements.phases, detector.readings)
        self._radius = detector.radius
        self._harmonics = Harmonics(measurements.phases, detector)

    def characteristic_function(self, mu: ArrayLike, nu: ArrayLike) -> Complexes:
        """The mean of ``exp(i (mu q + nu p))``. The arguments broadcast."""
        return self._in_stretches(self._harmonics.at, mu=mu, nu=nu)

    def tomogram(self, phase: ArrayLike, x: ArrayLike) -> Floats:
        """The density of the quadrature at any phase, free of noise. The arguments broadcast."""
        t = self._nodes()

        def at(phases: Floats, places: Floats) -> Complexes:
            distinct, rows = np.unique(phases, return_inverse=True)
            rays = self._harmonics.at(np.outer(np.cos(distinct), t), np.outer(np.sin(distinct), t))
            return self._inverted(rays[rows], places)

        return np.maximum(self._in_stretches(at, phase=phase, x=x).real, 0)

    def density_matrix(self, y: ArrayLike) -> Complexes:
        """The (m, m) matrix of ``rho(y[i], y[j])``, for m positions."""
        if (places := _read_real(y, "y")).ndim != 1:
            raise ValueError(f"y must be a list of positions, but it has shape {places.shape}.")
        t = self._nodes()

        def at(gaps: Floats, middles: Floats) -> Complexes:
            distinct, rows = np.unique(gaps.round(12), return_inverse=True)
            return self._inverted(self._harmonics.at(*np.meshgrid(t, distinct))[rows], middles)

        # In the order of their gaps, many entries share a line of the characteristic function.
        rows, columns = np.tril_indices(len(places))
        order = np.argsort(places[rows] - places[columns])
        rows, columns, matrix = rows[order], columns[order], np.empty((len(places),) * 2, complex)
        left, right = places[rows], places[columns]
        lower = self._in_stretches(at, y=left - right, middle=left / 2 + right / 2)
        matrix[rows, columns], matrix[columns, rows] = lower, lower.conj()
        np.fill_diagonal(matrix, matrix.diagonal().real)
        return matrix

    def wigner(self, q: ArrayLike, p: ArrayLike) -> Floats:
        """The Wigner function. The arguments broadcast, so ``wigner(q[:, None], p)`` is a grid."""
        places = np.stack(np.broadcast_arrays(_read_real(q, "q"), _read_real(p, "p")), axis=-1)
        values, inside = np.zeros(places.shape[:-1]), abs(places).max(axis=-1) <= 2 * self._radius
        if inside.any():
            t = self._nodes()
            nodes = np.stack(np.meshgrid(t, t), axis=-1).reshape(-1, 2)
            terms = self.characteristic_function(*nodes.T) * ((t[1] - t[0]) / (2 * math.pi)) ** 2
            wanted = Cloud.of(-places[inside])
            values[inside] = exponential_sums(Cloud.of(nodes), terms, wanted, 1e-7).real
        return values[()]

    def purity(self) -> float:
        """``tr(rho^2)``, which is 1 for a pure state."""
        return self.overlap(self)

    def overlap(self, other: "HomodyneState | Callable[[Floats, Floats], ArrayLike]") -> float:
        """``tr(rho1 rho2)``, with another state or with a characteristic function of (mu, nu)."""
        theirs: Callable[[Floats, Floats], ArrayLike]
        if isinstance(other, HomodyneState):
            theirs, t = other.characteristic_function, self._nodes(other._radius)
        elif callable(other):
            theirs, t = other, self._nodes(WIDEST / 2)
        else:
            raise TypeError(
                f"other must be a HomodyneState or a function of mu and nu, not {other!r:.60}."
            )
        mu, nu = np.meshgrid(t, t)
        product = self.characteristic_function(mu, nu) * np.conj(theirs(mu, nu))
        return float(product.sum().real * (t[1] - t[0]) ** 2 / (2 * math.pi))

    def _nodes(self, other_radius: float = 0.0) -> Floats:
        """Frequencies so close that the trapezoidal rule's copies of a state are well apart."""
        step = 2 * math.pi / (4 * self._radius + other_radius)
        count = math.ceil(self._harmonics.reach / step)
        return np.linspace(-count * step, count * step, 2 * count + 1)

    def _inverted(self, lines: Complexes, places: Floats) -> Complexes:
        """The inverse transform of each line, which is given at the nodes, at its own place."""
        t = self._nodes()
        sums = np.einsum("pt,pt->p", lines, np.exp(-1j * np.outer(places, t)))
        return np.where(abs(places) <= 2 * self._radius, sums * (t[1] - t[0]) / (2 * math.pi), 0)

    def _in_stretches(
        self, function: Callable[[Floats, Floats], Complexes], **given: ArrayLike
    ) -> Complexes:
        first, second = np.broadcast_arrays(
            *(_read_real(each, name) for name, each in given.items())
        )
        values = np.empty(first.size, complex)
        for start in range(0, first.size, _POINTS_AT_ONCE):
            rows = slice(start, start + _POINTS_AT_ONCE)
            values[rows] = function(first.flat[rows], second.flat[rows])
        return values.reshape(first.shape)[()]


def _read_real(given: ArrayLike, name: str) -> Floats:
    if not (abs(values := read_table(given, name).values) < 1e150).all():
        raise ValueError(f"{name} must be finite.")
    return values
