"""The planner's model of time. Only the ratios matter.

Every prediction is linear in the rates below, which benchmarks/fit_costs.py fits and rewrites.
"""

from collections.abc import Mapping

from kdefast.sums.problem import Request, Sources

# Seconds, on two cores of an AMD EPYC (Zen 5) with AVX-512.
DIRECT_CALL = 5e-06
DIRECT_TARGET = 3e-09
LOAD = 1e-10  # One value of a source, into a tile.
TILE = 2e-09  # One target's turn at a tile.
PAIR = 3e-11
PAIR_AXIS = 1e-11
PAIR_COLUMN = 1e-11
PAIR_EXPONENTIAL = 8e-11
PAIR_PRECISE = 4e-11
PAIR_ROOT = 8e-11

TREE_CALL = 2.5e-05
TREE_POINT = 8e-09
TREE_VALUE = 4e-09
WALK_TARGET = 1e-08
VISIT = 3e-10
VISIT_AXIS = 1e-10
FIT = 2e-09
TERM = 1.5e-11
COEFFICIENT = 2e-11

PATCH = 2e-05
NODE = 1e-09
NODE_AXIS = 4e-10
TAP = 1.2e-11
TAP_ALONE = 4e-11  # In 1-D, where there is one line and so one thread.
FFT = 1.5e-08
# Spreading or gathering one point, by dimension and order of the spline.
STENCIL = {
    1: {4: 5e-10, 6: 8e-10, 8: 9e-10, 12: 2.2e-09},
    2: {4: 2.2e-09, 6: 2.9e-09, 8: 3.5e-09, 12: 9e-09},
    3: {4: 1.1e-08, 6: 1.5e-08, 8: 1.9e-08, 12: 6e-08},
}

# These only steer the layout of lattices, and are not fitted.
LAYOUT = 2e-4  # Looking for one lattice's place.
STRAGGLER = 2.5e-7  # A point that no lattice serves, as a source and as a target.
PASSING_OVER = 4e-10  # One value of a point that is outside a lattice.

BLOCK_SIZE = 64


def pair(sources: Sources, request: Request) -> float:
    """One source's term at one target."""
    kernel = sources.kernel
    seconds = PAIR + PAIR_AXIS * sources.dims + PAIR_COLUMN * (len(request.atol) - 1)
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


def tree_building(points: int, dims: int) -> float:
    return points * (TREE_POINT + TREE_VALUE * dims)


def walk(sources: Sources, request: Request, work: Mapping[str, float], uses: float) -> float:
    """For the core's counts of work, if each series that it makes serves `uses` targets."""
    return (
        TREE_CALL
        + request.count * WALK_TARGET
        + work["visits"] * (VISIT + VISIT_AXIS * sources.dims)
        + work["loads"] * load(sources)
        + work["tiles"] * TILE * len(request.atol)
        + work["pairs"] * pair(sources, request)
        + work["fits"] * FIT
        + work["terms"] * TERM
        + work["coefficients"] / uses * COEFFICIENT
    )


def sliding_filter(dims: int, taps: int) -> float:
    """Per node and axis."""
    return NODE_AXIS + taps * (TAP_ALONE if dims == 1 else TAP)


def lattice_node(dims: int, taps: int, by_fft: bool) -> float:
    """Clearing, weighing and smoothing."""
    return NODE + dims * (FFT if by_fft else sliding_filter(dims, taps))
