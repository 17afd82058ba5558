"""The planner's model of time, in seconds on two cores with AVX-512. Only the ratios matter."""

NANOSECOND = 1e-9
MICROSECOND = 1e-6


def pair(dims: int, columns: int, rtol: float) -> float:
    """One source's term at one target."""
    return (0.11 + 0.018 * dims + 0.02 * (columns - 1) + 0.04 * (rtol < 1e-7)) * NANOSECOND


def direct(sources: int, targets: int, dims: int, columns: int, rtol: float) -> float:
    seconds = sources * (targets * pair(dims, columns, rtol) + 0.2 * dims * NANOSECOND)
    # Small sums run on one thread.
    return 3 * MICROSECOND + seconds + min(seconds, 60 * MICROSECOND) + 3 * NANOSECOND * targets


TREE_CALL = 25 * MICROSECOND


def tree_building(points: int, dims: int) -> float:
    return points * (8 + 4 * dims) * NANOSECOND


def tree_walk(targets: int, dims: int) -> float:
    """Finding the leaves that the targets need."""
    return targets * (10 + 15 * dims) * NANOSECOND


# Spreading or gathering one point, by dimension and order of the spline.
STENCIL = {
    1: {4: 0.5e-9, 6: 0.8e-9, 8: 0.9e-9, 12: 2.2e-9},
    2: {4: 2.2e-9, 6: 2.9e-9, 8: 3.5e-9, 12: 9.0e-9},
    3: {4: 11e-9, 6: 15e-9, 8: 19e-9, 12: 60e-9},
}

PATCH = 20 * MICROSECOND  # Setting up one lattice.
LAYOUT = 200 * MICROSECOND  # Finding where lattices should go, when one cannot cover everything.
STRAGGLER = 250 * NANOSECOND  # A point that no lattice covers, as a source and as a target.


def passing_over(points: int, dims: int) -> float:
    """Points that are outside a lattice."""
    return points * (0.3 + 0.2 * dims) * NANOSECOND


def sliding_filter(dims: int, taps: int) -> float:
    """Per node and axis."""
    return (0.4 + (0.04 if dims == 1 else 0.012) * taps) * NANOSECOND


FFT_FILTER = 15 * NANOSECOND  # Per node and axis.


def lattice_node(dims: int, taps: int) -> float:
    """Clearing, weighing and smoothing."""
    return NANOSECOND + dims * min(sliding_filter(dims, taps), FFT_FILTER)
