"""The planner's model of time. Only the ratios matter.

Every prediction is linear in the rates below, which benchmarks/fit_costs.py fits and rewrites.
"""

import math
from collections.abc import Mapping

from kdefast._core import BLOCK_SIZE
from kdefast.sums.mesh import Mesh
from kdefast.sums.problem import Request, Sources

# Seconds, on two cores of an AMD EPYC (Zen 5) with AVX-512.
DIRECT_CALL = 2.7e-06
DIRECT_TARGET = 1.5e-09
LOAD = 7.9e-11  # One value of a source, into a tile.
TILE = 1.1e-09  # One target's turn at a tile.
PAIR = 3.6e-11
PAIR_AXIS = 8.1e-12
PAIR_COLUMN = 2.0e-11
PAIR_EXPONENTIAL = 6.7e-11
PAIR_PRECISE = 6.0e-11
PAIR_ROOT = 7.9e-11

TREE_CALL = 5.2e-06
TREE_POINT = 1.2e-08
TREE_VALUE = 1.0e-09
TREE_UNCACHED = 2.6e-10  # Per value, for each doubling of the data past the size of the cache.
WALK_TARGET = 4.6e-09
VISIT = 1.3e-10
VISIT_AXIS = 2.0e-10
FIT = 5.6e-09
TERM = 4.4e-12
COEFFICIENT = 6.9e-11

STAMPS_CALL = 1.1e-05
STAMPS_NODE = 2.0e-10  # Of the grid.
STAMP_POINT = 1.4e-09
STAMP_ROW = 5.8e-09
STAMP_TERM = 5.4e-11

SWEEP_POINT = 2.1e-08
SWEEP_RUN = 5.8e-10  # One source on one row.
SWEEP_NODE = 1.5e-09

CELLS_CALL = 2.7e-05
CELLS_POINT = 6.8e-10
CELL = 8.2e-09
CELL_TAP = 6.0e-10  # One cell's moments, into one node.

PATCH = 2.4e-05
NODE = 2.4e-10
NODE_AXIS = 1.5e-09
TAP = 5.0e-12
TAP_ALONE = 1.8e-11  # In 1-D, where there is one line and so one thread.
FFT = 8.8e-09
# Spreading or gathering one point, by dimension and order of the spline.
STENCIL_1D_4 = 7.8e-10
STENCIL_1D_6 = 9.7e-10
STENCIL_1D_8 = 1.1e-09
STENCIL_1D_12 = 2.5e-09
STENCIL_2D_4 = 4.7e-09
STENCIL_2D_6 = 3.4e-09
STENCIL_2D_8 = 3.6e-09
STENCIL_2D_12 = 9.4e-09
STENCIL_3D_4 = 3.8e-09
STENCIL_3D_6 = 1.5e-08
STENCIL_3D_8 = 2.2e-08
STENCIL_3D_12 = 6.9e-08

# These only steer the planning and the layout of lattices, and are not fitted.
PLANNING = 1e-4  # Quicker calls are not worth a look at the data.
ONE_THREAD = 6e-5  # A job that two threads would do sooner than this gets only one.
LAYOUT = 3e-4  # Looking for one lattice's place.
MAPPING = 1e-2  # Looking for the dense districts.
DISTRICT = 3e-4  # Planning one of them.
DISTRICT_VALUE = 1.2e-8  # Sorting and copying a coordinate.
STRAGGLER = 2.5e-7  # A point that no lattice serves, as a source and as a target.
TABULATED_PAIR = 1e-9  # With the pairs just beyond the kernel's reach that a tree sums too.
USUAL_PEAK = 1e-3  # The largest sum, over the weight of all the sources.
PASSING_OVER = 4e-10  # One value of a point that is outside a lattice.
CACHED_NODES = 2e6  # In 1-D and 2-D, a larger lattice costs each point this much more:
UNCACHED_STENCIL = 7e-9
BLUR_CALL = 1e-4
BLUR_POINT = 1e-8
BLUR_NODE = 1e-11


def pair(sources: Sources, request: Request) -> float:
    """One source's term at one target."""
    kernel = sources.kernel
    seconds = PAIR + PAIR_AXIS * sources.dims + PAIR_COLUMN * (request.rows - 1)
    if kernel.decays:
        seconds += PAIR_EXPONENTIAL + PAIR_PRECISE * (request.rtol < 1e-7)
    return seconds + PAIR_ROOT * kernel.has_cusp


def load(sources: Sources) -> float:
    """Whitening one source for one block of targets."""
    mixing = 0 if sources.metric.is_diagonal else sources.dims**2 / 4
    return LOAD * (sources.dims + mixing + len(sources.totals))


def direct(sources: Sources, request: Request) -> float:
    targets, blocks = request.count, -(-request.count // BLOCK_SIZE)
    per_source = targets * pair(sources, request) + blocks * load(sources)
    return DIRECT_CALL + targets * DIRECT_TARGET * sources.dims + sources.count * per_source


def tree_building(points: int, dims: int, crowding: float = 0.0) -> float:
    """`crowding` is the halvings that it takes to find the data in its box; a sort makes 11."""
    per_value = TREE_VALUE + TREE_UNCACHED * math.log2(max(1.0, points * dims / 1e5))
    return points * (TREE_POINT + per_value * dims) * (1 + 0.6 * min(crowding / 11, 12))


def walk(sources: Sources, request: Request, work: Mapping[str, float], uses: float) -> float:
    """For the core's counts of work, if each series that it makes serves `uses` targets."""
    return (
        TREE_CALL
        + request.count * WALK_TARGET
        + work["visits"] * (VISIT + VISIT_AXIS * sources.dims)
        + work["loads"] * load(sources)
        + work["tiles"] * TILE * request.rows
        + work["pairs"] * pair(sources, request)
        + work["fits"] * FIT
        + work["terms"] * TERM
        + work["coefficients"] / uses * COEFFICIENT
    )


def stamping(sources: Sources, mesh: Mesh, reach: float) -> float:
    """One source, onto the nodes within its reach."""
    rows = nodes = 1.0
    for across, roundness in zip(mesh.nodes_across(reach), (1, math.pi / 4, 2 / 3), strict=False):
        rows, nodes = nodes, nodes * across * roundness
    return STAMP_POINT + rows * STAMP_ROW + nodes * STAMP_TERM * (1 + sources.kernel.decays)


def stamps(sources: Sources, mesh: Mesh, reach: float) -> float:
    clearing = math.prod(mesh.shape) * STAMPS_NODE
    return STAMPS_CALL + clearing + sources.count * stamping(sources, mesh, reach)


def straggler(sources: Sources, request: Request) -> float:
    """A source that no lattice serves."""
    seconds = STRAGGLER * max(1.0, request.count / sources.count)
    if request.mesh is None:
        return seconds
    reach = sources.kernel.reach(request.rtol * USUAL_PEAK)
    return min(seconds, stamping(sources, request.mesh, reach))


def districts(sources: Sources, request: Request, copied: float) -> float:
    """Sorting the points, when a share of the sources is `copied` into halos."""
    targets = 0 if request.targets is sources.cloud else request.count
    points = sources.count * (1 + 2 * copied) + targets
    return MAPPING + points * (sources.dims + 1) * DISTRICT_VALUE


def sweep(sources: int, radii: list[float], shape: list[int]) -> float:
    """Chunks of up to 256 sources come from tiles of about a fifth of a squared radius."""
    rows, columns = min(2 * radii[0] + 1, shape[0]), min(2.7 * radii[1], shape[1])
    chunks = min(sources, sources / 256 + 5 * shape[0] * shape[1] / (radii[0] * radii[1]))
    return PATCH + sources * (SWEEP_POINT + rows * SWEEP_RUN) + chunks * rows * columns * SWEEP_NODE


def cells(sources: int, count: int, taps: int) -> float:
    return CELLS_CALL + sources * CELLS_POINT + count * CELL + taps * CELL_TAP


def blurring(sources: int, dims: int) -> float:
    """For a class of Gaussians of unlike widths, with the smallest lattices that can serve it."""
    return BLUR_CALL * 4.0**dims + sources * (BLUR_POINT + BLUR_NODE * 35.0**dims)


def stencil(dims: int, order: int) -> float:
    return float(globals()[f"STENCIL_{dims}D_{order}"])


def sliding_filter(dims: int, taps: int) -> float:
    """Per node and axis."""
    return NODE_AXIS + taps * (TAP_ALONE if dims == 1 else TAP)


def lattice_node(dims: int, taps: int, by_fft: bool) -> float:
    """Clearing, weighing and smoothing."""
    return NODE + dims * (FFT if by_fft else sliding_filter(dims, taps))
