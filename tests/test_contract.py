"""The error contract, swept over every method, kernel, dimension, tolerance and kind of data."""

import itertools

import numpy as np
import oracle
import pytest
from choices import near_and_far, seeded, some_bandwidth, some_weights
from contract import ROUNDING, Exact, assert_within, check_grid, floor_of
from datasets import SHAPES, flight_delays, mixture
from threadpoolctl import threadpool_limits

import kdefast

TOLERANCES = [1e-2, 1e-4, 1e-6, 1e-8, 1e-10]


def methods_for(kernel, dims):
    return ["direct", "tree", "auto"] + (["fgt"] + ["binned"] * (dims <= 3)) * (
        kernel == "gaussian"
    )


def check_every_call(rng, data, bandwidth, size, kernel, weights, tolerances):
    dims = data.shape[1]
    points, rows = near_and_far(rng, data, size), rng.choice(len(data), 60)
    rows[:2] = np.linalg.norm(data - np.median(data, axis=0), axis=1).argsort()[-2:]
    at_points = Exact(data, points, bandwidth, kernel, weights)
    at_samples = Exact(data, data[rows], bandwidth, kernel, weights)
    left_out = Exact(data, data[rows], bandwidth, kernel, weights, rows)
    for method, rtol in itertools.product(methods_for(kernel, dims), tolerances):
        if method == "direct" and len(data) > 10_000:
            continue
        options = {"kernel": kernel, "weights": weights, "rtol": rtol, "method": method}
        kde = kdefast.KDE(data, bandwidth, **options)
        at_samples.check_pdf(kde.pdf()[rows], rtol)
        at_points.check_pdf(kde.pdf(points), rtol)
        at_points.check_logpdf(kde.logpdf(points), rtol)
        left_out.check_pdf(kde.pdf(leave_one_out=True)[rows], rtol)
        left_out.check_logpdf(kde.logpdf(leave_one_out=True)[rows], rtol)
        if dims <= 3 and rtol == tolerances[0]:
            limits = np.quantile(data, [0.02, 0.8], axis=0).T + np.array([-3, 9]) * size
            grid = kdefast.density(
                data, bandwidth, size=[400, 40, 14][dims - 1], limits=limits, **options
            )
            check_grid(grid, data, bandwidth, rtol, kernel, weights)


def check_random_case(rng, shape, kernel, dims, n, tolerances):
    data = SHAPES[shape](rng, n, dims)
    size = rng.uniform(0.1, 0.4) * np.sqrt(dims) * (1 if kernel == "gaussian" else 2)
    bandwidth = some_bandwidth(rng, dims, rng.choice(["number", "per axis", "matrix"]), size)
    weights = some_weights(rng, n, rng.choice(["none", "even", "skewed"]))
    tolerances = rng.permutation(TOLERANCES)[:tolerances].tolist()
    check_every_call(rng, data, bandwidth, size, kernel, weights, tolerances)


@pytest.mark.parametrize("dims", [1, 2, 3, 6])
@pytest.mark.parametrize("kernel", oracle.KERNELS)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_kernel_keeps_the_contract(shape, kernel, dims):
    check_random_case(seeded(shape, kernel, dims), shape, kernel, dims, 1200, 2)


@pytest.mark.parametrize("dims", [1, 2, 3])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_gaussian_keeps_the_contract_at_every_tolerance(shape, dims):
    check_random_case(seeded(shape, dims), shape, "gaussian", dims, 12_000, len(TOLERANCES))


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("dims", [1, 2, 3, 9])
def test_every_simd_level_and_thread_count_keeps_the_contract(simd_level, threads, dims):
    rng = seeded(simd_level, threads, dims)
    with threadpool_limits(threads, "openmp"):
        check_random_case(rng, "mixture", "gaussian", dims, 3000, 3)
        for kernel in rng.permutation(oracle.KERNELS[1:])[: 8 if dims == 2 else 1]:
            check_random_case(rng, rng.choice(list(SHAPES)), kernel, dims, 700, 1)


@pytest.mark.parametrize("dims", [1, 2, 3])
@pytest.mark.parametrize("rtol", [1e-3, 1e-6, 1e-9])
def test_many_points_on_a_lattice_keep_the_contract(simd_level, dims, rtol):
    """Enough for sorted tiles, copied sheets, the FFT and the lattices of several threads."""
    rng = seeded(dims, rtol)
    data, h = mixture(rng, 150_000, dims), [0.02, 0.03, 0.25][dims - 1]
    values = kdefast.KDE(data, h, rtol=rtol, method="binned").pdf()
    rows = np.r_[values.argsort()[:10], rng.choice(len(data), 20)]
    Exact(data, data[rows], h).check_pdf(values[rows], rtol)


@pytest.mark.parametrize("dims", [1, 2, 3, 20])
@pytest.mark.parametrize("kernel", ["gaussian", "exponential", "tricube"])
def test_signed_columns_of_weights_keep_the_contract(kernel, dims):
    rng = seeded(kernel, dims)
    data, size = SHAPES["heavy_tailed" if dims == 2 else "mixture"](rng, 2500, dims), 0.3 * dims
    bandwidth, points = some_bandwidth(rng, dims, "matrix", size), near_and_far(rng, data, size)
    weights = rng.normal(size=(len(data), 5)) * [1, 1e200, 1e-200, 0, 1]
    weights[:, 4] = data[:, 0] > 2
    exact = oracle.kernel_sum(data, points, bandwidth, weights, kernel)
    scale = oracle.kernel_sum(data, points, bandwidth, abs(weights), kernel)
    floor = floor_of(data, points, bandwidth, kernel, weights) + 1e-300
    for method, rtol in itertools.product(methods_for(kernel, dims), [1e-3, 1e-9]):
        found = kdefast.kernel_sum(
            data, points, bandwidth, weights=weights, kernel=kernel, rtol=rtol, method=method
        )
        assert_within(found, exact, (rtol + ROUNDING) * scale + floor)


@pytest.mark.parametrize("atol", [1e-3, 1e-9])
def test_atol_loosens_densities_but_not_their_logs(method, atol):
    rng = seeded(atol)
    data = mixture(rng, 4000, 2)
    points = near_and_far(rng, data, 0.2)
    kde, exact = kdefast.KDE(data, 0.2, atol=atol, method=method), Exact(data, points, 0.2)
    exact.check_pdf(kde.pdf(points), 1e-6, atol)
    exact.check_logpdf(kde.logpdf(points), 1e-6)
    check_grid(kde.grid(50), data, 0.2, 1e-6, atol=atol)


@pytest.mark.parametrize("rtol", [0, 1e-13, 1e-12, 1e-11, 0.9])
def test_extreme_tolerances_are_kept(method, rtol):
    rng = seeded(rtol)
    data = mixture(rng, 2000, 2)
    points = near_and_far(rng, data, 0.3)
    kde, exact = kdefast.KDE(data, 0.3, rtol=rtol, method=method), Exact(data, points, 0.3)
    exact.check_pdf(kde.pdf(points), rtol)
    exact.check_logpdf(kde.logpdf(points), rtol)
    assert kde.plan(points).method == "direct" or rtol >= 1e-12


def test_a_million_tied_points_do_not_pile_up_rounding(method):
    data, weights = np.r_[np.full(10**6, 0.1), 0.7], np.full(10**6 + 1, 0.1)
    found = kdefast.KDE(data, 0.3, weights=weights, rtol=1e-11, method=method).pdf([0.2, 0.9])
    Exact([0.1, 0.7], [0.2, 0.9], 0.3, weights=np.array([1e6, 1])).check_pdf(found, 1e-11)


@pytest.mark.parametrize("bandwidth", ["auto", "scott"])
def test_the_flight_delays_are_binned_within_the_contract(bandwidth):
    delays = flight_delays()
    kde = kdefast.KDE(delays, bandwidth, nan_policy="omit")
    assert kde.plan().method == "binned"
    logs = kde.logpdf()
    complete = delays.dropna().to_numpy()
    logs = logs[~np.isnan(logs)]
    assert len(logs) == 327_346

    distinct, counts = np.unique(complete, axis=0, return_counts=True)
    rows = np.r_[logs.argsort()[:2000:20], seeded().choice(len(logs), 100)]
    Exact(distinct, complete[rows], kde.H, weights=counts).check_logpdf(logs[rows], 1e-6)
    grid = kdefast.density(delays, bandwidth, nan_policy="omit")
    check_grid(grid, distinct, kde.H, 1e-6, weights=counts)
    assert grid.mass >= 0.995
