"""Piecewise polynomials, and the quadrature at whose nodes they are fitted."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from kdefast import _core
from kdefast.arrays import Floats


class Pieces(NamedTuple):
    """A function of one variable, constant beyond its ends. See csrc/pieces.hpp."""

    knots: Floats
    coefficients: Floats  # (pieces, terms), of powers of a t that runs from -1 to 1.

    @classmethod
    def through(cls, knots: Floats, values: Floats) -> "Pieces":
        """From its values at the nodes of `quadrature`."""
        return cls(knots, values @ _to_powers(values.shape[1]))

    def at(self, values: Floats, frame: _core.Frame | None = None) -> Floats:
        return _core.evaluate_pieces(*self, values[:, None], frame)

    def integrals(self) -> Floats:
        """The coefficients of each piece's integral from its own start."""
        terms = self.coefficients.shape[1]
        integrals = self.coefficients @ _integration(terms)
        integrals *= np.diff(self.knots)[:, None]
        return integrals


def quadrature(knots: Floats, order: int) -> tuple[Floats, Floats]:
    """The (pieces, order) Gauss-Legendre nodes and weights."""
    (nodes, shares), lengths = gauss_legendre(order), np.diff(knots)[:, None]
    return knots[:-1, None] + lengths * nodes, lengths * shares


def knots_round(values: Floats, reach: float, longest: float) -> Floats:
    """At most `longest` apart wherever a value is within reach."""
    low, high, steps = float(values.min()), float(values.max()), math.ceil(reach / longest)
    if high - low < 64 * reach:
        return even_knots(low - reach, high + reach, longest)
    cells = np.unique(np.unique(np.floor(values / reach))[:, None] + [-1, 0, 1])
    return np.unique((cells[:, None] + np.arange(steps + 1) / steps) * reach)


def even_knots(low: float, high: float, longest: float) -> Floats:
    return np.linspace(low, high, max(math.ceil((high - low) / longest), 1) + 1)


def knots_within(knots: Floats, low: float, high: float) -> Floats:
    """Ordered knots, cut off at two places."""
    low, high = max(low, knots[0]), min(high, knots[-1])
    inner = knots[knots.searchsorted(low, "right") : knots.searchsorted(high)]
    return np.concatenate([[low], inner, [high]]) if low < high else np.array([low])


@cache
def gauss_legendre(order: int) -> tuple[Floats, Floats]:
    """Nodes and weights on [0, 1]."""
    nodes, shares = np.polynomial.legendre.leggauss(order)
    return (nodes + 1) / 2, shares / 2


@cache
def _to_powers(terms: int) -> Floats:
    powers = np.vander(2 * gauss_legendre(terms)[0] - 1, increasing=True)
    return np.asarray(np.linalg.inv(powers).T, np.float64)


@cache
def _integration(terms: int) -> Floats:
    return np.asarray(np.polynomial.polynomial.polyint(np.eye(terms), lbnd=-1, scl=0.5).T, float)
