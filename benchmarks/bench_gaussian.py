"""The Gaussian kernel in up to three dimensions, against the FFT packages and SciPy."""

import jobs
import numpy as np
import peers
import pytest

import kdefast

GRID_PEERS = {"KDEpy": peers.kdepy_grid, "statsmodels": peers.statsmodels_grid}
GRIDS = [
    ("grid 1024, 1-D, n = 1e7", 5, 10**7, 1, 1024, ["KDEpy", "statsmodels"]),
    ("grid 512, 1-D, n = 1000", 1, 1000, 1, 512, ["KDEpy", "statsmodels"]),
    ("grid 512^2, n = 1e7", 12, 10**7, 2, 512, ["KDEpy"]),
    ("grid 96^3, n = 1e6", 6, 10**6, 3, 96, ["KDEpy"]),
    ("grid 512^2, flight delays", 2, "flights", 2, 512, ["KDEpy"]),
]

SAMPLE_PEERS = {"KDEpy + interp": peers.kdepy_interpolated, "FINUFFT": peers.finufft_at}
AT_SAMPLES = [
    ("at the samples, n = 1e6, 1-D", 4, 10**6, 1, ["KDEpy + interp", "FINUFFT"]),
    ("at the samples, n = 1e6, 2-D", 5, 10**6, 2, ["FINUFFT"]),
    ("at the samples, n = 1e6, 3-D", 4, 10**6, 3, ["FINUFFT"]),
    ("at the samples, flight delays", 2, "flights", 2, ["FINUFFT"]),
]


@pytest.mark.parametrize(("job", "goal", "n", "dims", "size", "contender"), jobs.entrants(GRIDS))
def test_grid(race, job, goal, n, dims, size, contender):
    data, h = jobs.data_and_bandwidth(n, dims)
    if contender != "kdefast":
        peer, shape = GRID_PEERS[contender], size if dims == 1 else (size,) * dims
        race(
            job,
            goal,
            contender,
            lambda: peer(data, h, shape),
            lambda result: jobs.error_of_peak(data, h, *result),
        )
        return
    # The peers' grids span all the data, so ours must not leave the flights' long tail out.
    limits = np.c_[data.min(axis=0) - 4 * h, data.max(axis=0) + 4 * h] if n == "flights" else None
    error = race(
        job,
        goal,
        contender,
        lambda: kdefast.density(data, h, size=size, limits=limits),
        lambda grid: jobs.error_of_peak(data, h, *jobs.nodes_and_values(grid)),
    )
    assert error <= 1e-6


@pytest.mark.parametrize(("job", "goal", "n", "dims", "contender"), jobs.entrants(AT_SAMPLES))
def test_at_the_samples(race, job, goal, n, dims, contender):
    data, h = jobs.data_and_bandwidth(n, dims)
    function = SAMPLE_PEERS.get(contender, lambda data, h: kdefast.KDE(data, h).pdf())
    error = race(
        job,
        goal,
        contender,
        lambda: function(data, h),
        lambda values: jobs.relative_error(data, h, data, values),
    )
    assert error <= 1e-6 or contender != "kdefast"


@pytest.mark.parametrize("contender", ["kdefast", "SciPy"])
def test_small(race, contender):
    """Both work out Scott's rule, a full matrix, as part of the job."""
    data, points = np.split(jobs.data_and_bandwidth(400, 2)[0], 2)
    function = {
        "kdefast": lambda: kdefast.KDE(data, "scott").pdf(points),
        "SciPy": lambda: peers.scipy_at(data, points),
    }[contender]
    matrix = np.cov(data.T) * 200 ** (-1 / 3)
    error = race(
        "n = m = 200, 2-D",
        2,
        contender,
        function,
        lambda values: jobs.relative_error(data, matrix, points, values),
    )
    assert error <= 1e-6
