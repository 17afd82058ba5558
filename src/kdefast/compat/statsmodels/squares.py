"""Integrals of squared estimates, the costly half of least-squares cross-validation."""

import itertools
import math
from collections.abc import Iterator
from functools import reduce

import numpy as np

from kdefast.arrays import Floats, Indices
from kdefast.compat._common import LARGE_RTOL
from kdefast.compat.statsmodels.categories import CONVOLVED, categories
from kdefast.compat.statsmodels.product import FAINT, Product

# On a squared Gaussian estimate the trapezoid rule errs by 2 exp(-(pi / step)^2), here 1e-14.
_STEP = 0.55  # In bandwidths.
_REACH = 11  # In steps. The square of a kernel is 1e-16 of its peak there.
_LONELY = 1e-4  # Of the median sum over the neighbours.
_ROW_COST = 3  # Of one row taken alone, in kernel sums.


def integral_of_square(product: Product, shares: Floats | None = None, repeats: int = 1) -> float:
    """Of the sum of the rows' kernels, each times its share: a sum over pairs of convolutions."""
    bandwidths = product.bandwidths.copy()
    bandwidths[product.continuous] *= math.sqrt(2)
    convolved = Product(product.data, product.types, bandwidths, [CONVOLVED] * len(bandwidths))
    groups = convolved.groups(convolved.data)
    if shares is None:
        return convolved.scale * float(convolved.sums(groups).sum())
    # The pairs of a row with itself put a floor under the result.
    atol = 0.0 if product.variables else LARGE_RTOL * float((shares**2).sum())
    sums = convolved.sums(groups, shares, atol=atol, repeats=repeats)
    return convolved.scale * float((shares * sums).sum())


def conditional_squares(response: Product, given: Product, neighbours: Floats) -> Floats:
    """For each row, the integral over y of f(y | its x)^2, estimated without it.

    `neighbours` has the leave-one-out sums of `given`. Most rows share one quadrature, at a kernel
    sum for each node. Any other costs a kernel sum of its own.
    """
    count = len(neighbours)
    is_usual = abs(neighbours) > max(_LONELY * float(np.median(abs(neighbours))), FAINT)
    for variable in response.variables:  # A row that takes a level with it changes the nodes.
        is_usual &= variable.counts[variable.codes] > 1

    squares, usual = np.empty(count), np.flatnonzero(is_usual)
    quadrature = _Quadrature(response)
    shared = quadrature.size * _category_count(given)
    if shared < len(usual) * (_ROW_COST + _category_count(response)):
        squares[usual] = _by_nodes(quadrature, given, usual, neighbours[usual])
    else:
        is_usual[:] = False
    for row in np.flatnonzero(~is_usual):
        squares[row] = _alone(response, given, row)
    return squares


class _Quadrature:
    """Every level of the discrete variables, by even steps near the data on the others."""

    def __init__(self, response: Product) -> None:
        self._variables = response.variables
        points = response.data[:, response.continuous]
        self._places = ((points - np.median(points, axis=0)) / (_STEP * response.widths)).T
        offsets = np.arange(-_REACH, _REACH + 1)
        self._nodes = [np.unique(np.unique(np.rint(x))[:, None] + offsets) for x in self._places]
        self._nodes += [variable.levels for variable in self._variables]
        has_room = abs(self._places).max(initial=0) < 2**50  # Past that, nodes would coincide.
        self.size = math.prod(map(len, self._nodes)) if has_room else math.inf
        self.weight = response.scale * (_STEP / math.sqrt(2 * math.pi)) ** len(self._places)

    def kernels(self) -> Iterator[Floats]:
        """For each node, its kernel with every row."""
        split = len(self._places)
        for node in itertools.product(*self._nodes):
            gaps = zip(self._places, node[:split], strict=True)
            levels = zip(self._variables, node[split:], strict=True)
            factors = [_bell(_STEP * (places - place)) for places, place in gaps]
            yield reduce(np.multiply, factors + [each.weights(level) for each, level in levels])


def _bell(gaps: Floats) -> Floats:
    """Cut where it has long ceased to count, so that the sums need not resolve its tail."""
    near = abs(gaps) < 9
    return np.exp(-(gaps**2) / 2, out=np.zeros(len(gaps)), where=near)


def _by_nodes(quadrature: _Quadrature, given: Product, rows: Indices, neighbours: Floats) -> Floats:
    groups, squares = given.groups(None, rows), np.zeros(len(rows))
    atol = LARGE_RTOL * float(abs(neighbours).min()) / quadrature.size
    for kernels in quadrature.kernels():
        sums = given.sums(groups, kernels, atol=atol * abs(kernels).max(), repeats=quadrature.size)
        squares += (sums / neighbours) ** 2
    return quadrature.weight * squares


def _alone(response: Product, given: Product, row: np.intp) -> float:
    others = np.arange(len(given.data)) != row
    points = given.data[:, given.continuous]
    distances = (((points[others] - points[row]) / given.widths) ** 2).sum(axis=1)
    shares = np.exp((distances.min() - distances) / 2)
    for variable in given.variables:
        shares *= variable.weights(variable.levels[variable.codes[row]], True)[others]
    rest = Product(response.data[others], response.types, response.bandwidths)
    return integral_of_square(rest, shares / shares.sum(), repeats=len(others))


def _category_count(product: Product) -> int:
    return len(categories(product.data[:, product.discrete]))
