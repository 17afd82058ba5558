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


def tree_building(points: int, dims: int) -> float:
    return 10 * MICROSECOND + points * (8 + 4 * dims) * NANOSECOND


def tree_walk(targets: int, dims: int) -> float:
    """Finding the leaves that the targets need."""
    return targets * (10 + 15 * dims) * NANOSECOND


# Per point, by dimension and order of the spline.
_STENCIL = {
    1: {4: 0.6, 6: 0.85, 8: 1.0, 12: 2.2},
    2: {4: 2.2, 6: 3.0, 8: 3.8, 12: 9.0},
    3: {4: 9.0, 6: 14.0, 8: 20.0, 12: 75.0},
}

PATCH = 20 * MICROSECOND  # Setting up one lattice.
LAYOUT = 200 * MICROSECOND  # Finding where lattices should go, when one cannot cover everything.
STRAGGLER = 250 * NANOSECOND  # A point that no lattice covers, as a source and as a target.


def stencils(points: int, dims: int, order: int) -> float:
    """Spreading or gathering."""
    return points * _STENCIL[dims][order] * NANOSECOND


def passing_over(points: int, dims: int) -> float:
    """Points that are outside a lattice."""
    return points * (0.3 + 0.2 * dims) * NANOSECOND


def sliding_filter(nodes: float, dims: int, taps: int) -> float:
    return nodes * dims * (0.3 + (0.04 if dims == 1 else 0.01) * taps) * NANOSECOND


def fft_filter(nodes: float, dims: int) -> float:
    return dims * (20 * MICROSECOND + nodes * 15 * NANOSECOND)


def lattice(nodes: float, dims: int, taps: int) -> float:
    """Clearing and smoothing."""
    return nodes * NANOSECOND + min(sliding_filter(nodes, dims, taps), fft_filter(nodes, dims))
