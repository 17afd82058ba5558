import numpy as np
import oracle
import pandas as pd
import pytest
from bounded_oracle import folded_logpdf, legendre, mesh
from datasets import expo
from numpy.testing import assert_allclose

from kdefast import KDE, density

MATRIX = np.array([[0.02, 0.01], [0.01, 0.03]])
DOMAINS = {
    "one bound": ([(0, None), None], [None, None]),
    "a box": ([(0, 1), (0, 1)], [None, None]),
    "a cylinder": ([(None, 1), None], [None, 1]),
    "a torus": ([None, None], [1, 1]),
}
METHODS = [("gaussian", m) for m in ("direct", "tree", "binned", "fgt")]


def test_an_exponential_sample_keeps_its_mass_above_zero():
    kde = KDE(expo(1000), 0.3, bounds=(0, None))
    grid = kde.grid()
    assert grid.axes[0][0] == 0
    assert np.trapezoid(grid.values, grid.axes[0]) == pytest.approx(1, abs=1e-5)
    assert kde.pdf([-1e-300, -5]).tolist() == [0, 0]
    assert kde.logpdf(-1) == -np.inf


@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize(("kernel", "method"), [*METHODS, ("biweight", "auto")])
def test_values_are_the_sums_over_all_images(domain, kernel, method):
    rng, (bounds, period) = np.random.default_rng(0), DOMAINS[domain]
    data, weights = rng.beta(0.7, 2, (100, 2)), rng.lognormal(0, 2, 100)
    points = np.r_[rng.random((30, 2)), [[0, 0], [1, 1]]]
    kde = KDE(
        data, MATRIX, kernel=kernel, weights=weights, bounds=bounds, period=period, method=method
    )

    def exact(points, **options):
        return folded_logpdf(
            data,
            points,
            MATRIX,
            bounds,
            period,
            1 + any(period),
            kernel=kernel,
            weights=weights,
            **options,
        )

    for found, logs in [
        (lambda f: f(points), exact(points)),
        (lambda f: f(leave_one_out=True), exact(data, leave_out=np.arange(100))),
    ]:
        assert_allclose(found(kde.pdf), np.exp(logs), rtol=1e-6)
        assert_allclose(found(kde.logpdf), logs, atol=1e-6, rtol=0)


@pytest.mark.parametrize("kernel", oracle.KERNELS)
@pytest.mark.parametrize("options", [{"bounds": (0, 1)}, {"period": 1}], ids=str)
def test_a_kernel_wider_than_the_domain_folds_many_times(kernel, options):
    data, points = np.array([0.0, 0.21, 0.93]), np.linspace(0, 1, 8)
    bounds, period = [options.get("bounds")], [options.get("period")]
    exact = folded_logpdf(data, points, 1.7, bounds, period, 40, kernel=kernel)
    kde = KDE(data, 1.7, kernel=kernel, **options)
    assert_allclose(kde.logpdf(points), exact, atol=1e-6)
    assert_allclose(kde.grid(8).values, np.exp(exact), rtol=2e-6)


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_a_large_sample_is_right_on_its_lattice(dims):
    data = np.random.default_rng(0).exponential(size=(30_000, dims))
    kde, rows = KDE(data, 0.3, bounds=(0, None)), np.argsort(data.sum(axis=1))[::3000]
    options = {"bounds": [(0, None)] * dims, "periods": [None] * dims}
    assert kde.plan().method == "binned"
    assert_allclose(kde.logpdf()[rows], folded_logpdf(data, data[rows], 0.3, **options), atol=1e-6)
    exact = folded_logpdf(data, data[rows], 0.3, leave_out=rows, **options)
    assert_allclose(kde.pdf(leave_one_out=True)[rows], np.exp(exact), rtol=1e-6)


def test_the_mass_is_one_for_a_correlated_bandwidth():
    data = np.random.default_rng(0).random((20, 2))
    points, weights = mesh(*[legendre(np.linspace(0, 1, 6))] * 2)
    kde = KDE(data, MATRIX, bounds={0: (0, 1)}, period={1: 1})
    assert kde.pdf(points) @ weights == pytest.approx(1, rel=1e-6)


def test_far_logs_count_the_nearest_image():
    kde = KDE([[0.01, 0.0]], 0.001, period=[1, None])
    assert kde.logpdf([0.9, 1e3]) == pytest.approx(
        oracle.logpdf([[0, 0]], [[0.11, 1e3]], 0.001)[0], abs=0.01
    )
    assert KDE([50.0], 1, bounds=(0, None)).logpdf(0) == pytest.approx(
        np.log(2) + oracle.logpdf([50], [0], 1)[0]
    )


def test_counts_leave_out_one_copy_with_its_images():
    counted = KDE([0.1, 0.5], 0.3, weights=[3, 2], n_effective=5, bounds=(0, 1))
    repeated = KDE([0.1, 0.1, 0.1, 0.5, 0.5], 0.3, bounds=(0, 1))
    assert_allclose(counted.pdf(leave_one_out=True), repeated.pdf(leave_one_out=True)[[0, 3]], 2e-6)


def test_angles_go_round():
    angles = np.array([-170.0, 175, 20])
    kde = KDE(angles, 15, period=360)
    assert kde.grid().axes[0][[0, -1]].tolist() == [-180, 180]
    assert_allclose(kde.pdf([10, 370, -710]), KDE(angles + 720, 15, period=360).pdf(10), 2e-6)
    stated = density(angles, 15, period=360, bounds=(90, 450))
    assert (stated.axes[0][0], stated.mass) == (90, 1)
    assert density(angles, 15, period=360, limits=(170, 200)).mass == pytest.approx(2 / 3)


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_units_and_offsets_change_nothing(scale):
    data = np.arange(9) ** 2 / 64
    expected = KDE(data, 0.25, bounds=(0, 1)).pdf()
    assert_allclose(KDE(data * scale, scale / 4, bounds=(0, scale)).pdf() * scale, expected, 2e-6)
    assert_allclose(KDE(data + 2**44, 0.25, bounds=(2**44, 2**44 + 1)).pdf(), expected, 2e-6)
    huge = (64 * data).astype(int) + 2**60 + 1
    assert_allclose(KDE(huge, 16, bounds=(2**60 + 1, 2**60 + 65)).pdf() * 64, expected, 2e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bounds": {"b": (0, 2)}}, r"1 row with a value outside the bounds \(0, 2\) of axis 'b'"),
        ({"bounds": (3, 1)}, "lower bound must be below"),
        ({"bounds": [(0, 9)] * 3}, "3 entries, but the data has 2"),
        ({"bounds": {"c": (0, 9)}}, "no axis 'c'"),
        ({"period": [0, 1]}, "period must be positive"),
        ({"period": 5, "bounds": (0, 4)}, "one period apart"),
        ({"boundary": "mirror"}, "unknown boundary"),
        ({"period": 1e-4}, "images, and the limit is"),
    ],
)
def test_faults_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        KDE(pd.DataFrame({"a": [1.0, 2], "b": [1.0, 3]}), 1, **options).pdf()
