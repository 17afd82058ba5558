import itertools
import math

import numpy as np
import pytest
from datasets import heavy_tailed, mixture
from scipy.integrate import quad
from scipy.special import ndtr

from kdefast.distribution.boxes import mass_in_box
from kdefast.kernels import KERNELS
from kdefast.sums.metric import Metric

INF = math.inf
PROFILES = {
    "gaussian": lambda r: np.exp(-r * r / 2),
    "epanechnikov": lambda r: 1 - r**2,
    "uniform": lambda r: 1 + 0 * r,
    "triangular": lambda r: 1 - r,
    "biweight": lambda r: (1 - r**2) ** 2,
    "triweight": lambda r: (1 - r**2) ** 3,
    "tricube": lambda r: (1 - r**3) ** 3,
    "cosine": lambda r: np.cos(np.pi * r / 2),
    "exponential": lambda r: np.exp(-r),
}
FULL = np.array([[1.0, 0.5, -0.3], [0.5, 1.0, 0.4], [-0.3, 0.4, 1.0]])
every_kernel = pytest.mark.parametrize("kernel", PROFILES)


def mass(points, H, low, high, kernel="gaussian", rtol=1e-12, weights=None, widths=None):
    points, low, high = (
        np.array(points, float, ndmin=2),
        np.array(low, float),
        np.array(high, float),
    )
    metric = Metric.of_matrix(np.array(H, float))
    return mass_in_box(points, weights, widths, metric, KERNELS[kernel], low, high, rtol)


def equicorrelated(rho, dims):
    return rho + (1 - rho) * np.eye(dims)


def integral(f, low, high):
    return quad(f, low, high, epsabs=0, epsrel=1e-12, limit=200)[0]


def reach(kernel):
    return {"gaussian": 12, "exponential": 60}.get(kernel, 1)


def radial_integral(kernel, dims):
    return integral(lambda r: PROFILES[kernel](r) * r ** (dims - 1), 0, reach(kernel))


def normal_between(low, high):
    return np.where(low > 0, ndtr(-low) - ndtr(-high), ndtr(high) - ndtr(low))


def one_factor_mass(loadings, low, high):
    """Of the Gaussian with correlations l_i l_j: given a common factor the axes are independent."""
    rest = np.sqrt((1 - loadings) * (1 + loadings))
    nodes, weights = np.polynomial.legendre.leggauss(10)
    z = (np.arange(-4000, 4000)[:, None] + (1 + nodes) / 2)[..., None] / 100
    given = normal_between((low - loadings * z) / rest, (high - loadings * z) / rest).prod(-1)
    return (given * np.exp(-(z[..., 0] ** 2) / 2) * weights).sum() / 200 / math.sqrt(2 * math.pi)


@every_kernel
@pytest.mark.parametrize("dims", [1, 2, 3])
def test_a_box_inside_the_support_matches_a_product_rule(kernel, dims):
    H, low, high = FULL[:dims, :dims], np.array([0.2, -0.1, -0.2]), np.array([0.5, 0.15, 0.1])
    low, high = low[:dims], high[:dims]
    nodes, weights = np.polynomial.legendre.leggauss(20)
    picks = np.indices([20] * dims).reshape(dims, -1).T
    x = low + (high - low) * (1 + nodes[picks]) / 2
    values = PROFILES[kernel](np.sqrt((x @ np.linalg.inv(H) * x).sum(1)))
    exact = values @ weights[picks].prod(1) * np.prod((high - low) / 2) / np.linalg.det(H) ** 0.5
    exact /= (2, 2 * math.pi, 4 * math.pi)[dims - 1] * radial_integral(kernel, dims)
    assert mass([0] * dims, H, low, high, kernel) == pytest.approx(exact, rel=1e-11, abs=0)


@every_kernel
@pytest.mark.parametrize("dims", [2, 3])
def test_a_half_space_matches_an_integral_over_shells(kernel, dims):
    def shell(r):
        cap = math.acos(0.3 / r) / math.pi if dims == 2 else (1 - 0.3 / r) / 2
        return cap * PROFILES[kernel](r) * r ** (dims - 1)

    exact = integral(shell, 0.3, reach(kernel)) / radial_integral(kernel, dims)
    low = [-INF] * (dims - 1) + [0.6]
    found = mass([0] * dims, 4 * FULL[:dims, :dims], low, [INF] * dims, kernel)
    assert found == pytest.approx(exact, rel=1e-11)


@every_kernel
def test_a_box_that_cuts_the_support_matches_nested_quadrature(kernel):
    def row(x):
        top = math.sqrt(reach(kernel) ** 2 - x * x)
        low, high = max((0.1 - 0.6 * x) / 0.8, -top), min((0.9 - 0.6 * x) / 0.8, top)
        return integral(lambda y: PROFILES[kernel](math.hypot(x, y)), low, max(low, high))

    exact = integral(row, 0.1, 0.95) / (2 * math.pi * radial_integral(kernel, 2))
    found = mass([0, 0], equicorrelated(0.6, 2), [0.1, 0.1], [0.95, 0.9], kernel)
    assert found == pytest.approx(exact, rel=1e-10)


@every_kernel
@pytest.mark.parametrize("rho", [0, 0.5, -0.49, 0.9999])
def test_a_point_on_a_corner_an_edge_or_a_face_gives_the_angle(kernel, rho):
    wedge, octant = 1 / 4 + math.asin(rho) / (2 * math.pi), 1 / 8 + 0.75 * math.asin(rho) / math.pi
    cases = [([0, 0], wedge), ([0, -99], 0.5), ([0, 0, 0], octant), ([0, -99, 0], wedge)]
    for low, exact in cases:
        dims = len(low)
        found = mass([0] * dims, equicorrelated(rho, dims), low, [INF] * dims, kernel)
        assert found == pytest.approx(exact, abs=1e-13)


@pytest.mark.parametrize("loadings", [[0.8, -0.6], [0.99995] * 2, [0.7, 0.9, -0.5], [0.99995] * 3])
def test_the_correlated_gaussian_keeps_rtol_into_the_tails(loadings):
    rng, loadings = np.random.default_rng(0), np.array(loadings)
    H = np.outer(loadings, loadings)
    np.fill_diagonal(H, 1)
    for distance in (0, 1, 5, 25):
        low = distance * loadings - rng.uniform(0, 1, len(H))
        high = low + rng.uniform(1, 3, len(H))
        exact = one_factor_mass(loadings, low, high)
        for rtol in (1e-3, 1e-6, 1e-10):
            found = mass([0] * len(H), H, low, high, rtol=rtol)
            assert found == pytest.approx(exact, rel=rtol, abs=0)


@pytest.mark.parametrize("width", [1e-13, 1e-3, 0.02, 0.4, 1])
@pytest.mark.parametrize("start", [-1e-4, 2, -30])
def test_the_diagonal_gaussian_keeps_rtol_in_thin_and_far_boxes(start, width):
    low, high = np.array([start, -1, 0, 1, -INF]), np.array([start + width, 1, INF, 2, INF])
    exact = integral(lambda x: math.exp(-((start + x) ** 2) / 2), 0, high[0] - start)
    exact *= normal_between(low[1:], high[1:]).prod() / math.sqrt(2 * math.pi)
    assert mass([0] * 5, np.eye(5), low, high) == pytest.approx(exact, rel=1e-12, abs=0)


@every_kernel
@pytest.mark.parametrize("H", [FULL[:2, :2], FULL, equicorrelated(0.5, 3), np.eye(3)])
def test_boxes_that_tile_space_add_up_on_a_lattice_of_points(kernel, H):
    dims, spans = len(H), list(itertools.pairwise([-INF, -0.25, 0, 0.5, INF]))
    points = np.random.default_rng(1).integers(-3, 4, (20, dims)) / 4
    boxes = [np.transpose(box) for box in itertools.product(spans, repeat=dims)]
    assert sum(mass(points, H, *box, kernel) for box in boxes) == pytest.approx(20, rel=1e-12)


@every_kernel
@pytest.mark.parametrize("dims", [2, 3])
def test_a_loose_rtol_is_kept(kernel, dims):
    rng = np.random.default_rng(2)
    for _ in range(30):
        low = rng.normal(size=dims) / 2 - 0.3
        box = [0] * dims, FULL[:dims, :dims], low, low + rng.exponential(size=dims), kernel
        for rtol in (1e-3, 1e-6):
            assert mass(*box, rtol) == pytest.approx(mass(*box), rel=rtol, abs=1e-15)


@pytest.mark.parametrize("kernel", ["gaussian", "biweight"])
@pytest.mark.parametrize("H", [FULL, np.eye(3)])
def test_weights_and_widths_apply_to_each_point(kernel, H):
    rng, box = np.random.default_rng(3), ([-1, -2, 0], [1, INF, 3], kernel)
    points, (weights, widths) = heavy_tailed(rng, 30, 3), rng.uniform(0.2, 3, (30, 2)).T
    exact = weights @ [mass(x, H * h**2, *box) for x, h in zip(points, widths, strict=True)]
    found = mass(np.asfortranarray(points), H, *box, weights=weights[:, None], widths=widths)
    assert found == pytest.approx(exact, rel=1e-11)


@pytest.mark.parametrize("kernel", ["gaussian", "tricube"])
@pytest.mark.parametrize(("offset", "unit"), [(1e12, 1), (0, 2.0**-400), (0, 2.0**400)])
def test_offset_and_units_change_no_bit(kernel, offset, unit):
    points = np.round(256 * mixture(np.random.default_rng(4), 3000, 3)) / 256
    low, high = np.array([-1, -0.5, -2]), np.array([1, 2, 0.25])
    moved = [(x + offset) * unit for x in (points, low, high)]
    found = mass(moved[0], FULL / 100 * unit**2, *moved[1:], kernel, 1e-6)
    assert found == mass(points, FULL / 100, low, high, kernel, 1e-6)


def test_open_axes_drop_out_of_a_gaussian_in_any_dimension():
    low, high = [-INF, 0, -INF, -1, 1], [INF, 1, INF, 2, INF]
    exact = one_factor_mass(np.full(5, 0.5), np.array(low), np.array(high))
    assert mass([0] * 5, equicorrelated(0.25, 5), low, high) == pytest.approx(exact, rel=1e-11)


@every_kernel
def test_flat_remote_and_endless_boxes_are_exact(kernel):
    assert mass([0, 0, 0], FULL, [0, -1, -1], [0, 1, 1], kernel) == 0
    assert mass([0, 0, 0], FULL, [1e300, -1, -1], [INF, 1, 1], kernel) == 0
    assert mass([0, 0, 0], FULL, [-1e308] * 3, [1e308] * 3, kernel) == 1
    assert mass([0, 0, 0], FULL, [-INF] * 3, [INF] * 3, kernel) == 1
    assert 0 <= mass([0, 0, 0], FULL, [0.1] * 3, [0.1 + 1e-9] * 3, kernel) < 1e-15


def test_what_is_missing_is_named():
    with pytest.raises(NotImplementedError, match="cosine kernel in 4 dimensions"):
        mass([0] * 4, np.eye(4), [0] * 4, [1] * 4, "cosine")
    with pytest.raises(NotImplementedError, match=r"limits on 4 axes.*diagonal"):
        mass([0] * 4, equicorrelated(0.5, 4), [0] * 4, [1] * 4)
