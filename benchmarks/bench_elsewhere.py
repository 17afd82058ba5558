"""High dimensions, the Fast Gauss Transform and compact kernels."""

import jobs
import numpy as np
import peers
import pytest

import kdefast

HIGH_DIMENSIONS = [
    ("n = m = 2e4, 8-D", 5, 20_000, 8, ["NumPy matmul + exp"]),
    ("n = m = 1e4, 32-D", 3, 10_000, 32, ["NumPy matmul + exp"]),
    ("n = m = 5e3, 300-D", None, 5000, 300, ["NumPy matmul + exp"]),
]
FAST_GAUSS = [
    ("fgt, n = m = 1e5, 3-D, h = sd / 2", 30, 10**5, 3, 0.5, 1e-6, ["FIGTree"]),
    ("fgt, n = m = 5e4, 5-D, h = sd, rtol 1e-3", 50, 50_000, 5, 1.0, 1e-3, ["FIGTree"]),
]
EPANECHNIKOV = [
    ("Epanechnikov at the samples, n = 1e5, 1-D", 200, 1, ["mlpack"]),
    ("Epanechnikov at the samples, n = 1e5, 2-D", 20, 2, ["mlpack"]),
]


@pytest.mark.parametrize(("job", "goal", "n", "dims", "contender"), jobs.entrants(HIGH_DIMENSIONS))
def test_high_dimensions(race, job, goal, n, dims, contender):
    both, h = jobs.data_and_bandwidth(2 * n, dims)
    data, points = np.split(both, 2)
    function = (
        peers.numpy_blocked if contender != "kdefast" else lambda x, y, h: kdefast.KDE(x, h).pdf(y)
    )
    error = race(
        job,
        goal,
        contender,
        lambda: function(data, points, h),
        lambda values: jobs.relative_error(data, h, points, values),
    )
    assert error <= 1e-6


@pytest.mark.benchmark(min_rounds=1)
@pytest.mark.parametrize(
    ("job", "goal", "n", "dims", "width", "rtol", "contender"), jobs.entrants(FAST_GAUSS)
)
def test_fast_gauss_transform(race, job, goal, n, dims, width, rtol, contender):
    data, points = np.split(jobs.data_and_bandwidth(2 * n, dims)[0], 2)
    h = width * data.std(axis=0).mean()
    function = {
        "kdefast": lambda: kdefast.KDE(data, h, rtol=rtol, method="fgt").pdf(points),
        "FIGTree": lambda: peers.figtree_at(data, points, h, rtol),
    }[contender]
    error = race(job, goal, contender, function, lambda v: jobs.relative_error(data, h, points, v))
    assert error <= rtol or contender != "kdefast"


@pytest.mark.benchmark(min_rounds=1)
@pytest.mark.parametrize(("job", "goal", "dims", "contender"), jobs.entrants(EPANECHNIKOV))
def test_epanechnikov(race, job, goal, dims, contender):
    data, h = jobs.data_and_bandwidth(10**5, dims)
    function = {
        "kdefast": lambda: kdefast.KDE(data, h, kernel="epanechnikov").pdf(),
        "mlpack": lambda: peers.mlpack_at(data, data, h, kernel="epanechnikov"),
    }[contender]
    error = race(
        job,
        goal,
        contender,
        function,
        lambda v: jobs.relative_error(data, h, data, v, "epanechnikov"),
    )
    assert error <= 1e-6 or contender != "kdefast"


@pytest.mark.benchmark(min_rounds=2)
@pytest.mark.parametrize("shape", ["mixture", "sharp_edged"])
def test_heat_map(benchmark, report, shape):
    data = jobs.datasets.SHAPES[shape](np.random.default_rng(0), 10**7, 2)
    limits = data.min(), data.max()
    h = 20 * np.ptp(limits) / 1023
    grid = benchmark(kdefast.density, data, h, kernel="quartic", size=1024, limits=limits)
    error = jobs.error_of_peak(data, h, *jobs.nodes_and_values(grid), "biweight")
    assert error <= 1e-6
    report(
        f"Quartic heat map, 1e7 {shape} points, 1024^2 cells, radius 20: "
        f"{benchmark.stats['median']:.2f} s (goal 1 s), error {error:.0e}"
    )


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_loop_over_single_points(benchmark, report, dims):
    data, h = jobs.data_and_bandwidth(10**6, dims)
    kde, points = kdefast.KDE(data, h), data[:2000] + h
    values = benchmark(lambda: np.array([kde.pdf(point) for point in points]))
    assert jobs.relative_error(data, h, points, values) <= 1e-6
    report(
        f"Loop over single points, n = 1e6, {dims}-D: "
        f"{benchmark.stats['median'] / 2000 * 1e6:.1f} microseconds a point"
    )
