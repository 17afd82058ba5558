"""The KDEpy, Matplotlib and mlpack adapters beside their originals, construction included."""

import jobs
import KDEpy
import mlpack
import oracle
import pytest
from matplotlib import mlab

import kdefast.compat.kdepy
import kdefast.compat.matplotlib
import kdefast.compat.mlpack

pytestmark = pytest.mark.benchmark(max_time=0.2, min_rounds=3)

KDEPY = [
    *(
        ("FFTKDE", kernel, n, dims, size)
        for kernel in ("gaussian", "epa")
        for dims, size in ((1, 1024), (2, 128), (3, 32))
        for n in (100, 10**5)
    ),
    *((name, "gaussian", n, 2, 32) for name in ("TreeKDE", "NaiveKDE") for n in (100, 10**4)),
]


@pytest.mark.parametrize("contender", ["kdefast", "KDEpy"])
@pytest.mark.parametrize(("name", "kernel", "n", "dims", "size"), KDEPY)
def test_kdepy(race, name, kernel, n, dims, size, contender):
    data, h = jobs.data_and_bandwidth(n, dims)
    estimator = getattr(kdefast.compat.kdepy if contender == "kdefast" else KDEpy, name)
    width, ours = (h, kernel) if kernel == "gaussian" else (h * 5**0.5, "epanechnikov")
    error = race(
        f"{name}, {kernel}, grid {size}^{dims}, n = {n}",
        1,
        contender,
        lambda: estimator(kernel, h).fit(data).evaluate(size),
        lambda grid: jobs.error_of_peak(data, width, oracle.as_rows(grid[0]), grid[1], ours),
    )
    assert contender != "kdefast" or error <= 1e-6


@pytest.mark.parametrize("contender", ["kdefast", "Matplotlib"])
@pytest.mark.parametrize("dims", [1, 3])
@pytest.mark.parametrize("n", [100, 10**5])
def test_matplotlib(race, n, dims, contender):
    data = oracle.as_rows(jobs.data_and_bandwidth(n, dims)[0])
    estimator = (kdefast.compat.matplotlib if contender == "kdefast" else mlab).GaussianKDE
    matrix = estimator(data.T).covariance
    error = race(
        f"GaussianKDE, {dims}-D, n = {n}, m = 100",
        1,
        contender,
        lambda: estimator(data.T)(data[:100].T),
        lambda values: jobs.relative_error(data, matrix, data[:100], values),
    )
    assert error <= 1e-9


@pytest.mark.parametrize("contender", ["kdefast", "mlpack"])
@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov"])
@pytest.mark.parametrize("dims", [1, 3])
@pytest.mark.parametrize("n", [100, 10**4])
def test_mlpack(race, n, dims, kernel, contender):
    """Each at its default: 1e-9 against 5%."""
    data, h = jobs.data_and_bandwidth(n, dims)
    kde = (kdefast.compat.mlpack if contender == "kdefast" else mlpack).kde
    error = race(
        f"mlpack.kde, {kernel}, {dims}-D, n = m = {n}",
        1,
        contender,
        lambda: kde(reference=data.copy(), query=data.copy(), bandwidth=h, kernel=kernel),
        lambda answer: jobs.relative_error(data, h, data, answer["predictions"], kernel),
    )
    assert contender != "kdefast" or error <= 1e-9
