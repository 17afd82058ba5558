"""What the bandwidth selectors ask of the data."""

import math
from typing import Protocol

from kdefast.arrays import Floats


class PairSums(Protocol):
    """Sums of ``p_i p_j g(u)`` over all i and j, where ``u = whitening @ (x_i - x_j)``.

    The p are the weights over their total, `whitening` is lower triangular, and g is a derivative
    with respect to u of ``exp(-|u|^2 / 2)``.
    """

    def laplacian(self, whitening: Floats, power: int) -> float:
        """For the Laplacian, applied `power` times."""

    def derivatives(self, whitening: Floats, order: int) -> tuple[float, Floats]:
        """For no derivative, and for the (d, ..., d) tensor of those of order 2 or 4."""


def laplacian_at_zero(dims: int, power: int) -> int:
    """A point's own term in `PairSums.laplacian`."""
    return math.prod(-(dims + 2 * k) for k in range(power))
