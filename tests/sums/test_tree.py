"""The series that stand for whole nodes are used, and keep the contract when they are."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import oracle
import pytest
from choices import near_and_far, seeded, some_bandwidth, some_weights
from contract import ROUNDING, Exact, assert_within, check_grid, floor_of
from datasets import SHAPES, mixture
from numpy.testing import assert_array_equal

from kdefast import KDE, kernel_sum

PARABOLIC = ["uniform", "epanechnikov", "biweight", "triweight", "cosine"]
WITH_SERIES = [
    *[(kernel, 1) for kernel in oracle.KERNELS],
    *[(kernel, 2) for kernel in ["gaussian", *PARABOLIC]],
    ("gaussian", 3),
    ("gaussian", 5),
    ("epanechnikov", 3),
    ("biweight", 4),
]


def wide_bandwidth(kernel, dims):
    return 0.4 * dims * (1 if kernel in oracle.LOG_PROFILES else 2)


def counted_work(data, h, kernel, points=None):
    kde = KDE(data, h, kernel=kernel, method="fgt" if kernel == "gaussian" else "tree")
    return kde.plan(points).parameters


@pytest.mark.parametrize(("kernel", "dims"), WITH_SERIES)
def test_series_take_the_place_of_most_pairs(kernel, dims):
    data, h = mixture(seeded(), 100_000, dims), wide_bandwidth(kernel, dims)
    reach = {"gaussian": 5, "exponential": 13}.get(kernel, 1)
    within_reach = (oracle.distances(data, data[:20], h) < reach).sum(axis=1).mean()
    assert counted_work(data, h, kernel)["pairs_per_target"] < within_reach / 2


@pytest.mark.parametrize("kernel", oracle.KERNELS)
def test_no_kernel_is_quadratic_in_one_dimension(kernel):
    small, large = (counted_work(mixture(seeded(), n, 1), 0.5, kernel) for n in (10**4, 10**6))
    assert sum(large.values()) < 3 * sum(small.values())


def check_series(rng, shape, kernel, dims, rtol):
    data, size = (
        SHAPES[shape](rng, 15_000, dims),
        wide_bandwidth(kernel, dims) * rng.uniform(0.5, 2),
    )
    bandwidth = some_bandwidth(rng, dims, rng.choice(["number", "per axis", "matrix"]), size)
    weights = some_weights(rng, len(data), rng.choice(["none", "even", "skewed"]))
    method = "fgt" if kernel == "gaussian" else "tree"
    kde = KDE(data, bandwidth, kernel=kernel, weights=weights, rtol=rtol, method=method)

    # The samples come first, so that the series exist when the few points are asked for.
    logs = kde.logpdf(leave_one_out=True)
    rows = np.r_[logs.argsort()[:10], rng.choice(len(data), 30)]
    Exact(data, data[rows], bandwidth, kernel, weights, rows).check_logpdf(logs[rows], rtol)
    points = near_and_far(rng, data, size, 80)
    exact = Exact(data, points, bandwidth, kernel, weights)
    exact.check_pdf(kde.pdf(points), rtol)
    exact.check_logpdf(kde.logpdf(points), rtol)
    return kde, data, bandwidth, weights


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("kernel", "dims"), WITH_SERIES)
def test_series_keep_the_contract(shape, kernel, dims):
    rng = seeded(shape, kernel, dims)
    check_series(rng, shape, kernel, dims, float(rng.choice([1e-2, 1e-4, 1e-6, 1e-8, 1e-10])))


@pytest.mark.parametrize(("kernel", "dims"), [("gaussian", 4), ("triweight", 2), ("tricube", 1)])
def test_series_keep_the_contract_at_every_simd_level(simd_level, kernel, dims):
    kde, data, bandwidth, weights = check_series(seeded(kernel), "mixture", kernel, dims, 1e-5)
    check_grid(kde.grid(round(3000 ** (1 / dims))), data, bandwidth, 1e-5, kernel, weights)


@pytest.mark.parametrize("rtol", [1e-2, 1e-6, 1e-10])
@pytest.mark.parametrize("dims", [1, 3])
def test_the_taylor_bound_holds_where_no_error_cancels(dims, rtol):
    """All the weight is at one end of a cluster, and the targets are on its axis."""
    data, points = np.zeros((3000, dims)), np.zeros((20_000, dims))
    data[:, 0], points[:, 0] = np.linspace(-1, 1, len(data)) ** 9, np.linspace(-35, 35, len(points))
    weights = np.r_[np.full(len(data) - 1, 1e-200), 1]
    found = KDE(data, 1, weights=weights, rtol=rtol, method="fgt").logpdf(points)
    assert_within(found, oracle.logpdf(data[-1:], points, 1.0), rtol + 1e-14 * abs(found))


@pytest.mark.parametrize("kernel", ["epanechnikov", "triweight", "cosine", "tricube"])
def test_moments_do_not_cancel_at_the_edge_of_the_support(kernel):
    data, points = seeded().uniform(0, 1e-4, 5000), np.linspace(0.999, 1.0002, 2000)
    found = KDE(data, 1, kernel=kernel, rtol=1e-10, method="tree").pdf(points)
    Exact(data, points[::10], 1.0, kernel).check_pdf(found[::10], 1e-10)


@pytest.mark.parametrize(("kernel", "dims"), [("gaussian", 3), ("biweight", 2), ("exponential", 1)])
def test_series_serve_signed_columns_of_weights(kernel, dims):
    rng = seeded(kernel)
    data, h = mixture(rng, 12_000, dims), wide_bandwidth(kernel, dims)
    weights = np.c_[rng.normal(size=len(data)), data[:, 0] > 3, np.zeros(len(data))]
    method = "fgt" if kernel == "gaussian" else "tree"
    found = kernel_sum(data, data, h, weights=weights, kernel=kernel, method=method)[:200]
    exact, scale = (
        oracle.kernel_sum(data, data[:200], h, w, kernel) for w in (weights, abs(weights))
    )
    floor = floor_of(data, data[:200], h, kernel, weights)
    assert_within(found, exact, (1e-6 + ROUNDING) * scale + floor)


def test_threads_that_race_to_make_series_give_the_same_bits():
    data = mixture(seeded(), 30_000, 3)
    runs = [KDE(data, 1.5, method="fgt").pdf() for _ in range(3)]
    assert_array_equal(runs[1:], runs[:2])


@pytest.mark.parametrize("distance", [3, 10, 30])
@pytest.mark.parametrize("dims", [1, 2])
def test_distant_targets_get_series_too(dims, distance):
    data = 0.1 * seeded().random((50_000, dims))
    points = data + distance / np.sqrt(dims)
    assert counted_work(data, 1.0, "gaussian", points)["pairs_per_target"] < 500
    Exact(data, points[:20], 1.0).check_logpdf(
        KDE(data, 1.0, method="fgt").logpdf(points)[:20], 1e-6
    )


@pytest.mark.parametrize("dims", [32, 400])
def test_a_small_stack_is_enough_in_many_dimensions(dims):
    data = 1e-3 * seeded().normal(size=(2000, dims))
    usual = threading.stack_size(256 * 1024)
    with ThreadPoolExecutor(1) as pool:
        found = pool.submit(kernel_sum, data, data, 1.0, kernel="epanechnikov", method="tree")
    threading.stack_size(usual)
    exact = oracle.kernel_sum(data, data[:5], 1.0, np.ones(2000), "epanechnikov")
    assert_within(found.result()[:5], exact, 1e-6 * exact)
