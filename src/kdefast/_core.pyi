"""The compiled core. Points are non-empty (n, d) arrays, aligned, with any strides.

They are typed as float64, but may hold native float32 or integers, or be a `Narrow`.

Weights are (n, k) and non-negative; None is one column of ones. A matrix is lower triangular and
given row by row, or as its diagonal alone. Squeezes are as in csrc/points.hpp.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Indices = NDArray[np.intp]

BLOCK_SIZE: int  # Of targets. More copies of a point than this are one point in a tree.
TABLE_CELLS: int  # Of a tabulated kernel.
MOST_STAMP_DIMS: int
STAMP_SLACK: float  # In steps: how uneven a grid may be for `stamp`.

def thread_count() -> int: ...
def simd_levels() -> list[str]:
    """The levels that this processor runs; the last is the default."""

def use_simd_level(name: str) -> None: ...
def set_listener(listener: Callable[[float, float], None] | None) -> None:
    """For this thread. See csrc/parallel.hpp. What the listener raises, the call raises."""

class Frame:
    """The map ``x -> matrix @ (x - origin)``. Where a frame is optional, None is the identity."""

    def __init__(self, origin: Sequence[float], matrix: Sequence[float]) -> None: ...

class Metric:
    """See csrc/points.hpp."""

    def __init__(self, whitening: Sequence[float], radius: float, rounding: float) -> None: ...

class Summation:
    """See csrc/summation.hpp."""

    def __init__(
        self,
        kernel: int,
        metric: Metric,
        rtol: float,
        atol: Sequence[float],
        log: bool,
        table: _Floats | None = None,
        order: int = 0,
    ) -> None: ...

def extent(
    points: _Floats, frame: Frame | None = None, copy: _Floats | None = None
) -> tuple[list[float], list[float]]:
    """The lowest and highest mapped coordinates, NaN on an axis that is not finite.

    `copy`, a C-ordered (d, n) array, receives the mapped points.
    """

def extent_inside(
    points: _Floats, frame: Frame | None, low: Sequence[float], high: Sequence[float]
) -> tuple[list[float], list[float]]:
    """The extent of the points that map into a closed box; low > high if there are none."""

def weight_inside(
    points: _Floats,
    weights: _Floats | None,
    frame: Frame | None,
    low: Sequence[float],
    high: Sequence[float],
    marks: NDArray[np.uint8] | None = None,
) -> float:
    """The weight of the points that map into a closed box. Their marks are set to 1."""

def slabs(
    column: _Floats, weights: _Floats | None, lows: Sequence[float], highs: Sequence[float]
) -> list[tuple[_Floats, _Floats | None, float]]:
    """For each closed range: an (n, 1) column's values in it, their weights, the weight below."""

def moments(points: _Floats, weights: _Floats | None, frame: Frame | None) -> _Floats:
    """The lower triangle of the weighted sum of ``outer(z, z)``, with z = (1, mapped point)."""

def direct_sum(
    summation: Summation,
    points: _Floats,
    weights: _Floats | None,
    targets: _Floats,
    skip: _Indices | None,
    source_squeezes: _Floats | None = None,
    target_squeezes: _Floats | None = None,
) -> _Floats:
    """The (k, m) sums. Target i leaves out the source ``skip[i]``."""

class Tree:
    """Points in a tree of boxes. Much-repeated points share one slot."""

    def __init__(
        self,
        points: _Floats,
        weights: _Floats | None,
        metric: Metric,
        squeezes: _Floats | None = None,
        merges: bool = True,
    ) -> None: ...
    @property
    def size(self) -> int: ...
    @property
    def slots(self) -> _Indices:
        """Each row's slot."""

    def weights(self) -> _Floats:
        """The (k, size) weights of the slots."""

    def radii_holding(self, metric: Metric, targets: Tree, weight: float) -> _Floats:
        """For each slot of the targets; see csrc/neighbours.hpp."""

class Walk:
    """Sums over a tree, for one kernel. It makes and keeps series; see ExpansionsView."""

    def __init__(self, sources: Tree, rtol: float, farthest: float, most_terms: int) -> None: ...
    @property
    def sources(self) -> Tree: ...
    def sum(self, summation: Summation, targets: Tree, skip: _Indices | None) -> _Floats:
        """The (k, targets.size) sums. Target slot i leaves out the source slot ``skip[i]``."""

    def rehearse(
        self, summation: Summation, targets: Tree, skip: _Indices | None
    ) -> dict[str, float]:
        """The counts of Work, in csrc/summation.hpp, that the sum would take."""

def stamp(
    summation: Summation,
    points: _Floats,
    weights: _Floats | None,
    axes: Sequence[_Floats],
    steps: Sequence[float],
    reach: float,
    extents: Sequence[float],
) -> _Floats:
    """The (1, nodes) sums on a grid; see csrc/stamps.hpp."""

def sweep(
    points: _Floats,
    weights: _Floats | None,
    frame: Frame,
    shape: Sequence[int],
    radii: Sequence[float],
    power: int,
) -> tuple[_Floats, float, float]:
    """The grid's values, the weight swept past a node, and a chunk's width; see csrc/sweep.hpp."""

def cell_moments(
    points: _Floats,
    weights: _Floats | None,
    frame: Frame,
    shift: float,
    count: int,
    starts: Sequence[float],
) -> _Floats:
    """The (count, len(starts), 4) moments; see csrc/cells.hpp."""

def sum_windows(values: _Floats, stride: int, taps: _Floats) -> _Floats:
    """The dot product of the taps with each window of the values that starts at a stride."""

def alias_zeros(order: int) -> int:
    """The spline's spectrum is ``sinc(f)^order (1 - f^2)^alias_zeros(order)``."""

class Lattice:
    """A view of flat `nodes`; see csrc/lattice_view.hpp. Order 1 only gathers."""

    def __init__(
        self,
        nodes: _Floats,
        shape: Sequence[int],
        order: int,
        frame: Frame | None,
        corner: Sequence[float],
        low: Sequence[float],
        high: Sequence[float],
    ) -> None: ...
    def spread(self, points: _Floats, weights: _Floats | None) -> None:
        """Overwrite the nodes."""

    def block_sums(self, block: int) -> _Floats:
        """The flat sums over cubes of nodes. `block` divides every side."""

    def gather(self, points: _Floats, result: _Floats | None = None, mode: int = 0) -> _Floats:
        """The interpolated values, within ``[low, high]``. See Gathering in csrc/lattice.hpp."""

def blur(
    points: _Floats,
    weights: _Floats | None,
    squeezes: _Floats,
    frame: Frame,
    corner: Sequence[float],
    shape: Sequence[int],
    widest: float,
    kept: float,
    reach: float,
    is_precise: bool,
) -> _Floats:
    """The nodes, in that shape; see csrc/blur.hpp."""

def smooth(nodes: _Floats, shape: Sequence[int], axis: int, taps: _Floats) -> None:
    """Filter flat `nodes` along one axis, in place; see csrc/smooth.hpp."""

def hermite_sums(
    weights: _Floats, dims: int, extent: int, whitening: Sequence[float], reach: float, order: int
) -> _Floats:
    """The flat cube of sums over a flat table of lags; see csrc/lags.hpp."""

TAIL_TERMS: int
MOST_NODES: int

class Radial:
    """See csrc/boxes.hpp."""

    def __init__(
        self,
        kernel: int,
        correlations: _Floats,
        tail: _Floats,
        cells_per_unit: float,
        is_planar: bool,
        rules: _Floats,
    ) -> None: ...

def box_mass(
    points: _Floats,
    weights: _Floats | None,
    widths: _Floats | None,
    low: Sequence[float],
    high: Sequence[float],
    scales: Sequence[float],
    radial: Radial | None,
    tolerance: float,
) -> float:
    """The weighted sum of the kernels' masses in a box; see csrc/boxes.hpp."""

def evaluate_pieces(
    knots: _Floats,
    coefficients: _Floats,
    values: _Floats,
    frame: Frame | None = None,
    second: _Floats | None = None,
    factors: _Floats | None = None,
) -> _Floats:
    """A piecewise polynomial at (m, 1) values, plus a second times factors; see csrc/pieces.hpp."""

def solve_pieces(
    knots: _Floats, coefficients: _Floats, levels: _Floats, values: _Floats
) -> _Floats:
    """Its inverse, if it rises through `levels` at the knots."""

def move_with_pieces(knots: _Floats, moves: _Floats, values: _Floats) -> _Floats:
    """(m, 1) values, each moved as its piece's row says; see csrc/pieces.hpp."""

def strides(slopes: _Floats, dims: int, damping: float, longest: float, noise: float) -> _Floats:
    """The (d + 1, m) strides and their lengths, for (m, d + d * d) slopes; see csrc/climb.hpp."""

def place_in_pool(
    keys: _Floats, steps: Sequence[float], side: float, pitch: float, points: _Floats
) -> tuple[_Floats, int]:
    """The points' places, and how many have none; see csrc/pool.hpp."""
