import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import oracle
import pytest
from datasets import mixture, z
from numpy.testing import assert_allclose, assert_array_equal

from kdefast import KDE, density

R = np.random.default_rng


def test_an_outlier_leaves_the_bulk_alone(method):
    assert KDE(np.r_[z(999), 1e5], 0.25, method=method).pdf(0) == pytest.approx(0.386644, abs=1e-6)


def test_far_tails_keep_their_logs(method):
    assert KDE(z(200), 0.3, method=method).logpdf(8) == pytest.approx(-154.829385, abs=2e-6)


@pytest.mark.parametrize("method", ["direct", "tree"])
def test_far_tails_keep_their_logs_in_eight_dimensions(method):
    kde = KDE(R(0).normal(size=(500, 8)), 0.2, method=method)
    assert kde.logpdf(R(1).normal(size=(200, 8)))[87] == pytest.approx(-104.284293, abs=2e-6)


@pytest.mark.parametrize("kernel", ["gaussian", "exponential"])
def test_logs_are_finite_however_far_out(kernel):
    points = 10.0 ** np.arange(1, 140, 7)
    for method in ("direct", "tree"):
        found = KDE(z(300), 0.3, kernel=kernel, method=method).logpdf(points)
        assert_allclose(found, oracle.logpdf(z(300), points, 0.3, kernel), rtol=1e-14, atol=1e-6)


def test_a_feather_weight_near_by_and_a_heavy_one_far_off_both_count_in_the_log(method):
    data, weights = np.array([0.0, 38.0]), np.array([1e-315, 1.0])
    found = KDE(data, 1.0, weights=weights, method=method).logpdf([0.0, -1.0])
    assert_allclose(
        found, oracle.logpdf(data, [0.0, -1.0], 1.0, weights=weights), atol=1e-6, rtol=0
    )


@pytest.mark.parametrize("method", ["direct", "tree"])
def test_outside_the_support_the_density_is_zero(method):
    kde = KDE(z(50), 0.5, kernel="epanechnikov", method=method)
    assert_allclose(kde.pdf([0, 1, 9]), oracle.pdf(z(50), [0, 1, 9], 0.5, "epanechnikov"))
    assert kde.pdf(9) == 0
    assert kde.logpdf(9) == -np.inf


@pytest.mark.parametrize("method", ["direct", "tree"])
@pytest.mark.parametrize("h", [5, 13, 49, [5, 10], [[25, 0], [0, 25]], [[5, 3], [3, 5]]])
def test_supports_are_closed_on_integer_data(method, h):
    points = np.mgrid[-60:61, -60:61].reshape(2, -1).T
    (a, b), (_, c) = h if np.ndim(h) == 2 else np.diag(np.broadcast_to(h, 2) ** 2)
    x, y = points.T
    inside = np.count_nonzero(c * x * x - 2 * b * x * y + a * y * y <= a * c - b * b)
    found = KDE(points + 1000, h, kernel="uniform", method=method).pdf([[1000, 1000], [1003, 993]])
    assert_allclose(found * len(points) * np.pi * np.sqrt(a * c - b * b), inside, rtol=1e-9)


@pytest.mark.parametrize("scale", [1e-250, 1e-150, 1e-8, 1e4, 1e150, 1e250])
def test_units_do_not_matter(method, scale):
    kde = KDE(scale * z(200), 0.3 * scale, method=method)
    assert scale * kde.pdf(0) == pytest.approx(0.382117, abs=1e-6)
    grid = kde.grid()
    assert np.trapezoid(grid.values, grid.axes[0]) == pytest.approx(1, abs=1e-4)


def test_a_peak_past_the_range_of_floats_leaves_other_values_right():
    data, point = np.zeros((1, 3)), np.array([[30.0, 0, 0]])
    found = KDE(data, 1e-120).pdf(point * 1e-120)
    assert_allclose(np.log(found), oracle.logpdf(data, point, 1.0) + 360 * np.log(10), rtol=1e-8)


def test_an_offset_does_not_matter(method):
    data, points = np.round(8 * z(200)) / 8, np.arange(-4, 4, 0.25)
    found = KDE(data + 2**48, 0.3, method=method).pdf(points + 2**48)
    assert_allclose(found, oracle.pdf(data, points, 0.3), rtol=1e-6)


def test_a_fill_value_in_one_column_leaves_the_other_exact(method):
    data = R(0).normal(size=(400, 2))
    data[:100, 0] = 9.97e36
    matrix = [[0.1, 0.05], [0.05, 0.1]]
    assert_allclose(
        KDE(data, matrix, method=method).pdf(), oracle.pdf(data, data, matrix), rtol=1e-6
    )


def test_points_spaced_by_powers_of_two_do_not_overflow_the_stack():
    data = (np.eye(8)[:, None] * 2.0 ** np.arange(-900, 400)[:, None]).reshape(-1, 8)
    found = KDE(data, 1.0, method="tree").pdf(data[::97])
    assert_allclose(found, oracle.pdf(data, data[::97], 1.0), rtol=1e-6)


@pytest.mark.parametrize("weights", [[1e-20, 1e-20, 1, 1e-20, 1e-20], [1, 1, 1e308, 1, 1]])
def test_extreme_weights_are_served(method, weights):
    kde = KDE(np.arange(5.0), 1, weights=weights, method=method)
    assert kde.pdf(2) == pytest.approx(0.398942, abs=1e-6)
    without_it = oracle.pdf([0, 1, 3, 4], [2], 1.0)[0]
    assert kde.pdf(leave_one_out=True)[2] == pytest.approx(without_it, rel=1e-6)


@pytest.mark.parametrize("scale", [5e-324, 1e-200, 2**62, 1e308])
def test_the_scale_of_the_weights_does_not_matter(scale):
    assert_allclose(KDE(z(9), weights=[scale] * 9).pdf(), KDE(z(9)).pdf(), rtol=1e-12)


def test_counts_act_as_repeated_rows(method):
    counts = np.arange(1, 51)
    counted = KDE(z(50), weights=counts, n_effective=1275, method=method)
    repeated = KDE(np.repeat(z(50), counts), method=method)
    firsts = np.cumsum(counts) - 1
    assert counted.bandwidth == pytest.approx(repeated.bandwidth, rel=1e-12)
    assert_allclose(counted.pdf(), repeated.pdf()[firsts], rtol=2e-6)
    for call in (KDE.pdf, KDE.logpdf):
        expected = call(repeated, leave_one_out=True)[firsts]
        assert_allclose(call(counted, leave_one_out=True), expected, rtol=2e-6, atol=2e-6)


def test_rows_of_weight_zero_are_absent(method):
    both = KDE(np.r_[z(100), z(100) + 50], weights=np.repeat([1, 0], 100), method=method)
    alone = KDE(z(100), method=method)
    assert both.bandwidth == pytest.approx(alone.bandwidth, rel=1e-12)
    assert_allclose(both.grid().axes, alone.grid().axes, atol=1e-12)
    expected = np.r_[alone.logpdf(leave_one_out=True), alone.logpdf(z(100) + 50)]
    assert_allclose(both.logpdf(leave_one_out=True), expected, atol=2e-6)


def test_leaving_one_out_refuses_what_has_no_meaning():
    with pytest.raises(ValueError, match="at least two points"):
        KDE([1.0], 1).pdf(leave_one_out=True)
    with pytest.raises(ValueError, match="takes no points"):
        KDE([1.0, 2.0], 1).pdf([1.0], leave_one_out=True)


def test_inputs_are_neither_changed_nor_kept(method):
    data, weights, points, matrix = mixture(R(0), 500, 2), R(1).random(500), np.eye(2), np.eye(2)
    matrix += 0.5
    inputs = [data, weights, points, matrix]
    before = copy.deepcopy(inputs)
    kde = KDE(data, matrix, weights=weights, method=method)
    density(data, matrix, weights=weights, method=method)
    first = kde.pdf(points)
    assert all(map(np.array_equal, inputs, before))
    for array in (data, weights, matrix, kde.H, kde.bandwidth):
        array += 50
    assert_allclose(kde.pdf(points), first, rtol=2e-6)
    assert_array_equal(kde.H, before[3])


def test_a_kde_cannot_be_altered():
    kde = KDE(z(10))
    for name in ("bandwidth", "H", "kernel", "rtol"):
        with pytest.raises(AttributeError):
            setattr(kde, name, 1.0)


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_the_same_program_gives_the_same_bits(method, dims):
    data = mixture(R(0), 8000 if method in ("direct", "tree") else 100_000, dims)
    runs = [KDE(data, 0.3, method=method).pdf() for _ in range(3)]
    assert_array_equal(runs[1:], runs[:2])


def test_threads_may_share_a_kde(method):
    data, points = R(0).standard_t(2, (20_000, 2)), 3 * R(1).normal(size=(16, 300, 2))
    expected = KDE(data, 0.1, rtol=0).logpdf(points)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(KDE(data, 0.1, method=method).logpdf, points))
    assert_allclose(found, expected, atol=1e-6, rtol=1e-14)


def test_repr_says_what_it_is():
    assert (
        repr(KDE(np.eye(2), [1, 2])) == "<KDE of 2 points in 2-D, gaussian kernel, scales [1. 2.]>"
    )


@pytest.mark.parametrize(("gap", "light"), [(20.0, 1e-250), (10.0, 1e-300)])
def test_leaving_out_a_dominant_row_keeps_what_remains(method, gap, light):
    found = KDE([0.0, gap], 1, weights=[1, light], method=method).pdf(leave_one_out=True)
    assert_allclose(found, oracle.pdf([0.0], [gap, gap], 1.0), rtol=1e-6)


def test_small_weights_do_not_underflow_in_the_tails():
    for weight in 10.0 ** np.arange(-40, 0, 3):
        assert_allclose(
            KDE([0.0], 1, weights=[weight]).pdf(36.3), oracle.pdf([0], [36.3], 1), rtol=1e-7
        )


def test_weights_may_span_the_range_of_floats():
    weights = np.array([1e200, 1e-120])
    found = KDE([0.0, 100.0], 1, weights=weights).logpdf([100.0])
    assert_allclose(found, oracle.logpdf([0, 100], [100], 1.0, weights=weights), atol=1e-6, rtol=0)
    with pytest.raises(ValueError, match="too wide a range"):
        KDE([0.0, 100.0], 1, weights=[1e300, 1e-300])


def test_an_omitted_row_takes_its_count_with_it():
    counted = KDE([1, 2, np.nan, 5], weights=[3, 1, 4, 2], n_effective=10, nan_policy="omit")
    expected = KDE([1, 1, 1, 2, 5, 5]).pdf(leave_one_out=True)[[0, 3, 4]]
    assert_allclose(counted.pdf(leave_one_out=True)[[0, 1, 3]], expected, rtol=2e-6)


def test_what_float64_cannot_hold_is_refused():
    with pytest.raises(OverflowError, match="Use logpdf"):
        KDE(np.zeros((2, 400)), 1e-3).pdf()
    with pytest.raises(OverflowError, match="Change the data's units"):
        _ = KDE(np.eye(2), 1e200).bandwidth
