"""Every method and kernel once, in so few operations that an emulated processor can run them."""

import oracle
import pytest
from choices import near_and_far, seeded, some_bandwidth, some_weights
from contract import Exact, check_grid
from datasets import mixture

from kdefast import KDE, density


def check(method, kernel, dims, count, size, rtol):
    rng = seeded(method, kernel, dims)
    data, weights = mixture(rng, count, dims), some_weights(rng, count, "even")
    # The oracle's own root of a larger matrix can err by more than the 1e-14 allowed to a far log.
    bandwidth = some_bandwidth(rng, dims, "matrix" if dims <= 3 else "per axis", size)
    kde = KDE(data, bandwidth, kernel=kernel, weights=weights, rtol=rtol, method=method)
    Exact(data, data[:20], bandwidth, kernel, weights).check_pdf(kde.pdf()[:20], rtol)
    points = near_and_far(rng, data, size, 20)
    Exact(data, points, bandwidth, kernel, weights).check_logpdf(kde.logpdf(points), rtol)
    return kde.plan()


@pytest.mark.parametrize("dims", [1, 2, 9])
@pytest.mark.parametrize("kernel", oracle.KERNELS)
@pytest.mark.parametrize("method", ["direct", "tree"])
def test_pairs_keep_the_contract(method, kernel, dims):
    check(method, kernel, dims, 150, 0.4 * dims, 1e-10)


@pytest.mark.parametrize(
    ("method", "kernel", "dims"),
    [("fgt", "gaussian", dims) for dims in (1, 2, 3)]
    + [("tree", "exponential", 1), ("tree", "tricube", 1), ("tree", "epanechnikov", 2)],
)
def test_series_keep_the_contract(method, kernel, dims):
    plan = check(method, kernel, dims, 2000, 2.0 * dims, 1e-6)
    assert plan.parameters["terms_per_target"] > 0


@pytest.mark.parametrize("rtol", [1e-3, 1e-8])
@pytest.mark.parametrize("dims", [1, 2, 3])
def test_lattices_keep_the_contract(dims, rtol):
    assert check("binned", "gaussian", dims, 1500, 0.3 * dims**2, rtol).method == "binned"


@pytest.mark.parametrize("dims", [1, 2])
@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov"])
def test_grids_keep_the_contract(kernel, dims):
    data = mixture(seeded(dims), 1000, dims)
    check_grid(density(data, 0.5, kernel=kernel, size=30), data, 0.5, 1e-6, kernel)
