"""KDEpy's `FFTKDE`, `TreeKDE` and `NaiveKDE`."""

import math
import sys
from contextlib import suppress
from numbers import Integral, Real
from typing import Any, ClassVar, TypeAlias

import numpy as np

from kdefast.arrays import Floats
from kdefast.compat._common import REFUSALS, density_at, open_radius
from kdefast.kde import density
from kdefast.optional import needs
from kdefast.selection import select_bandwidth

with needs("KDEpy"):
    from KDEpy import FFTKDE as _PeerFFT
    from KDEpy import NaiveKDE as _PeerNaive
    from KDEpy import TreeKDE as _PeerTree
    from KDEpy.BaseKDE import BaseKDE as _PeerBase
    from KDEpy.kernel_funcs import Kernel as _PeerKernel
    from KDEpy.utils import autogrid

__all__ = ["FFTKDE", "NaiveKDE", "TreeKDE"]

Evaluated: TypeAlias = Floats | tuple[Floats, Floats]

# By profile, since copying or unpickling an estimator makes a new kernel object round the same one.
_KERNELS = {
    _PeerBase._available_kernels[theirs].function: ours
    for theirs, ours in {
        "gaussian": "gaussian",
        "exponential": "exponential",
        "box": "uniform",
        "tri": "triangular",
        "epa": "epanechnikov",
        "biweight": "biweight",
        "triweight": "triweight",
        "tricube": "tricube",
        "cosine": "cosine",
    }.items()
}

_NODE_SLACK = 1e-9  # How far a point may lie from a grid's node, in bandwidths.
_LOG_ORDINARY_VOLUME = math.log(1e4)  # Of a kernel, bw^d.


def _improved_sheather_jones(data: Floats, weights: Floats | None = None) -> Any:
    if data.shape[1] == 1:
        with suppress(*REFUSALS):
            return select_bandwidth(data, "isj", weights=weights)
    return _PeerBase._bw_methods["ISJ"](data, weights)


class _Served(_PeerBase):
    """What the three estimators share. They differ in their fallback, and on even grids."""

    _bw_methods: ClassVar = _PeerBase._bw_methods | {"ISJ": _improved_sheather_jones}

    def _serve(self, grid_points: Any) -> Evaluated | None:
        """What `evaluate` returns, or None for a job that only the peer can do or refuse."""
        if not self._is_servable():
            return None
        self._lay_out(grid_points)
        kernel = _KERNELS[self.kernel.function]
        width = float(self.bw) / math.sqrt(self.kernel.var)
        width = open_radius(width) if kernel == "uniform" else width
        try:
            values = self._density(kernel, width)
        except REFUSALS:
            return None
        values += self._offset()
        if self._user_supplied_grid:
            return values
        nodes = self.grid_points
        return nodes[:, 0] if nodes.shape[1] == 1 else nodes, values

    def _is_servable(self) -> bool:
        if not (hasattr(self, "bw") and hasattr(self, "data") and isinstance(self.norm, Real)):
            return False
        is_euclidean = self.norm == 2 or (self.data.shape[1] == 1 and float(self.norm) >= 1)
        is_known = type(self.kernel) is _PeerKernel and self.kernel.function in _KERNELS
        return is_euclidean and is_known and isinstance(self.bw, Real) and float(self.bw) > 0

    def _lay_out(self, grid_points: Any) -> None:
        """Set `grid_points` as the peer does."""
        if not (grid_points is None or isinstance(grid_points, Integral | tuple)):
            _PeerBase.evaluate(self, grid_points)
            return
        try:
            margin = self.kernel.practical_support(self.bw)
        except ValueError:  # It seeks a fixed height, which the kernel never has at some scales.
            margin = self.kernel.practical_support(1.0) * self.bw
        # Only the corners matter, and NumPy finds them ten times sooner a column at a time.
        corners = np.array([(column.min(), column.max()) for column in self.data.T]).T
        self.grid_points = autogrid(corners, margin, grid_points)
        self._user_supplied_grid = False

    def _density(self, kernel: str, width: float) -> Floats:
        return density_at(self.data, self.grid_points, width, kernel=kernel, weights=self.weights)

    def _offset(self) -> float:
        """KDEpy adds epsilon, and programs take logs. In large units it would swamp the density."""
        excess = self.data.shape[1] * math.log(self.bw) - _LOG_ORDINARY_VOLUME
        return sys.float_info.epsilon * math.exp(-max(excess, 0.0))


class FFTKDE(_Served, _PeerFFT):
    """`KDEpy.FFTKDE`, with its sums done by kdefast.

    On an even grid, however coarse, every value is within 1e-6 of the largest. Any other points are
    served as by `NaiveKDE`, and the data may lie outside them.

    Parameters
    ----------
    kernel : str or callable
        A callable is left to KDEpy.
    bw : float or {"ISJ", "scott", "silverman"}
        The standard deviation of the kernel in one dimension. ``"ISJ"`` is kdefast's ``"isj"``.
    norm : float
        Above one dimension, any but 2 is left to KDEpy.

    Examples
    --------
    >>> from kdefast.compat.kdepy import FFTKDE
    >>> x, y = FFTKDE(bw=1).fit([1, 2, 2, 3, 5, 8]).evaluate(5)
    >>> x.round(1), y.round(4)
    (array([-3.1,  0.7,  4.5,  8.3, 12.1]), array([0.    , 0.1268, 0.0864, 0.0641, 0.    ]))
    """

    def evaluate(self, grid_points: Any = None) -> Evaluated:
        """The density at an array of points, or ``(nodes, density)`` for a grid's size or None.

        Examples
        --------
        >>> from kdefast.compat.kdepy import FFTKDE
        >>> FFTKDE(bw=1).fit([1, 2, 2, 3, 5, 8]).evaluate([6, 2, 2.5]).round(4)
        array([0.0501, 0.2144, 0.2005])
        """
        served = self._serve(grid_points)
        return super().evaluate(grid_points) if served is None else served

    def _density(self, kernel: str, width: float) -> Floats:
        nodes = self.grid_points
        size = _size_of_even_grid(nodes, _NODE_SLACK * width)
        if size is None or len(size) != self.data.shape[1]:
            return super()._density(kernel, width)
        limits, weights = nodes[[0, -1]].T, self.weights
        grid = density(self.data, width, size=size, limits=limits, kernel=kernel, weights=weights)
        return grid.values.ravel()


class TreeKDE(_Served, _PeerTree):
    """`KDEpy.TreeKDE`, with its sums done by kdefast. Parameters and accuracy as for `NaiveKDE`.

    Examples
    --------
    >>> from kdefast.compat.kdepy import TreeKDE
    >>> TreeKDE("epa", bw=1).fit([1, 2, 2, 3, 5, 8]).evaluate([2, 6]).round(4)
    array([0.2012, 0.0559])
    """

    def evaluate(self, grid_points: Any = None, eps: float = 1e-3) -> Evaluated:
        """The density at an array of points, or ``(nodes, density)`` for a grid's size or None.

        No kernel is cut short, so `eps` counts only in a job that is left to KDEpy.

        Examples
        --------
        >>> from kdefast.compat.kdepy import TreeKDE
        >>> print(f"{TreeKDE(bw=1).fit([0]).evaluate([5])[0]:.3e}")
        1.487e-06
        """
        served = self._serve(grid_points) if eps > 0 else None
        return super().evaluate(grid_points, eps) if served is None else served


class NaiveKDE(_Served, _PeerNaive):
    """`KDEpy.NaiveKDE`, with its sums done by kdefast.

    Small jobs are exact, and large ones are within 1e-9 of each value.

    Parameters
    ----------
    kernel : str or callable
        A callable is left to KDEpy.
    bw : float, array_like or {"ISJ", "scott", "silverman"}
        The standard deviation of the kernel in one dimension. ``"ISJ"`` is kdefast's ``"isj"``. One
        for each point is left to KDEpy.
    norm : float
        Above one dimension, any but 2 is left to KDEpy.

    Examples
    --------
    >>> from kdefast.compat.kdepy import NaiveKDE
    >>> NaiveKDE(bw=1).fit([1, 2, 3, 5, 8], weights=[1, 2, 1, 1, 1])([2, 6]).round(4)
    array([0.2144, 0.0501])
    """

    def evaluate(self, grid_points: Any = None) -> Evaluated:
        """The density at an array of points, or ``(nodes, density)`` for a grid's size or None.

        Examples
        --------
        >>> from kdefast.compat.kdepy import NaiveKDE
        >>> import numpy as np
        >>> nodes, values = NaiveKDE().fit(np.eye(2)).evaluate((30, 20))
        >>> nodes.shape, values.shape
        ((600, 2), (600,))
        """
        served = self._serve(grid_points)
        return super().evaluate(grid_points) if served is None else served


def _size_of_even_grid(nodes: Floats, slack: float) -> list[int] | None:
    """The nodes along each axis, if the rows are a rising even grid with the last axis fastest."""
    size, rows = [], len(nodes)
    for column in nodes.T:
        run = int((column[:rows] != column[0]).argmax())
        if run == 0 or rows % run or not column[0] < column[-1]:
            return None
        size.append(rows // run)
        axis = np.linspace(column[0], column[-1], size[-1])
        if abs(column.reshape(-1, size[-1], run) - axis[:, None]).max() > slack:
            return None
        rows = run
    return size if rows == 1 else None
