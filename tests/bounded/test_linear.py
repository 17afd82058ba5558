import numpy as np
import oracle
import pytest
from bounded_oracle import jones_foster, legendre, mesh
from numpy.testing import assert_allclose

from kdefast import KDE

INF = np.inf
MATRIX = np.array([[0.04, 0.03], [0.03, 0.09]])


def test_it_follows_the_slope_at_a_bound_where_reflection_does_not():
    data = np.random.default_rng(0).exponential(size=100_000)
    assert KDE(data, 0.15, bounds=(0, None), boundary="linear").pdf(0) == pytest.approx(1, abs=0.04)
    assert KDE(data, 0.15, bounds=(0, None)).pdf(0) == pytest.approx(0.89, abs=0.01)


@pytest.mark.parametrize("kernel", oracle.KERNELS)
@pytest.mark.parametrize(("box", "h"), [((0, INF), 0.3), ((-INF, 1), 0.1), ((0, 1), 0.8)])
def test_every_kernel_is_jones_and_fosters_with_mass_one(kernel, box, h):
    rng = np.random.default_rng(1)
    data, weights, points = rng.beta(1, 2, 12), rng.random(12), np.linspace(0, 0.7, 6)
    kde = KDE(data, h, kernel=kernel, weights=weights, bounds=box, boundary="linear")
    exact = jones_foster(data, points, h, [box], kernel, weights)
    assert_allclose(kde.pdf(points), exact * kde.pdf(points[2]) / exact[2], rtol=1e-6)
    knots = np.r_[data, data - h, data + h, h, 1 - h, np.arange(-400, 400) * h / 8]
    nodes, shares = legendre(np.unique(knots.clip(*box)))
    assert kde.pdf(nodes) @ shares == pytest.approx(1, rel=1e-6)


@pytest.mark.parametrize("method", ["direct", "tree", "binned"])
@pytest.mark.parametrize(
    ("bandwidth", "box"), [(MATRIX, [(0, INF), (-INF, INF)]), ([0.2, 0.3], [(0, 1), (0, INF)])]
)
def test_two_dimensions_are_jones_and_fosters_with_mass_one(bandwidth, box, method):
    data = np.random.default_rng(0).beta(1, 2, (40, 2))
    kde = KDE(data, bandwidth, bounds=box, boundary="linear", method=method)
    points = np.array([[0.3, 0.3], [0, 0], [0.1, 0.6], [1, 0.05], [0.05, 2.5]])
    exact = np.log(jones_foster(data, points, bandwidth, box))
    assert_allclose(kde.logpdf(points) - kde.logpdf(points[0]), exact - exact[0], atol=1e-6)
    nodes, shares = mesh(*(legendre(np.linspace(*np.clip(ends, -3, 4), 15)) for ends in box))
    assert kde.pdf(nodes) @ shares == pytest.approx(1, rel=1e-6)


def test_a_grid_agrees_with_points_beside_a_period():
    data = np.random.default_rng(0).beta(1, 2, (3000, 2))
    kde = KDE(data, 0.1, bounds={0: (0, None)}, period={1: 1}, boundary="linear")
    grid = kde.grid(60)
    exact = kde.pdf(np.stack(np.meshgrid(*grid.axes, indexing="ij"), axis=-1))
    assert_allclose(grid.values, exact, atol=2e-6 * exact.max())
    nodes, shares = mesh(legendre(np.linspace(0, 2, 11)), legendre(np.linspace(0, 1, 6)))
    assert kde.pdf(nodes) @ shares == pytest.approx(1, rel=1e-6)


def test_what_it_does_not_serve_is_refused():
    data, options = (
        np.random.default_rng(0).random((9, 4)),
        {"bounds": (0, 1), "boundary": "linear"},
    )
    kde = KDE(data[:, :2], 0.2, **options)
    for call, message in [
        (lambda: KDE(data, 0.2, **options), "up to 3 dimensions"),
        (lambda: KDE(data[:, :2], 0.2, kernel="cosine", **options), "cosine in 2"),
        (lambda: KDE(data[:, :2], MATRIX, **options), "correlates"),
        (lambda: kde.pdf(leave_one_out=True), "leave_one_out"),
        (kde.modes, "modes"),
        (lambda: kde.marginal(0), "marginal"),
    ]:
        with pytest.raises(NotImplementedError, match=message):
            call()


@pytest.mark.parametrize("dims", [1, 2])
def test_an_offset_or_an_outlier_changes_nothing(dims):
    data = np.round(8 * np.random.default_rng(0).exponential(size=(99, dims))) / 8
    near, far = (
        KDE(data + offset, 0.3, bounds={0: (offset, None)}, boundary="linear")
        for offset in (0, 2**48)
    )
    assert_allclose(far.pdf(), near.pdf(), rtol=1e-6)
    assert_allclose(far.covariance, near.covariance, rtol=1e-5)
    outliers = [np.r_[data, [[0] * (dims - 1) + [place]]] for place in (50, 1e15)]
    near, far = (KDE(each, 0.3, bounds={0: (0, None)}, boundary="linear") for each in outliers)
    assert_allclose(far.pdf(data), near.pdf(data), rtol=1e-6)


def test_the_mass_of_a_few_points_is_one_to_the_tolerance():
    data = abs(np.random.default_rng(0).normal(size=(50, 2)))
    data[0] = 0
    kde = KDE(data, 0.1, bounds=[(0, None), (None, None)], boundary="linear", method="direct")
    nodes, shares = np.polynomial.legendre.leggauss(10)
    x = (np.arange(0, 5, 0.1)[:, None] + 0.05 * (nodes + 1)).ravel()
    weights = np.tile(0.05 * shares, 50)
    values = kde.pdf(np.stack(np.meshgrid(x, x - 1), axis=-1))
    assert weights @ values @ weights == pytest.approx(1, abs=1e-7)
