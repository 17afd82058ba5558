import numpy as np
import oracle
import pytest
from bounded_oracle import folded_logpdf
from contract import assert_within
from datasets import SHAPES
from numpy.testing import assert_allclose

from kdefast import KDE, _core


def differences(function, points, step):
    """Central, with the axis of the derivative last."""
    moves = step * np.eye(points.shape[1])
    return np.stack([function(points + m) - function(points - m) for m in moves], -1) / (2 * step)


def check_gaussian(kde, data, points, h, rtol, weights=None):
    """Against the closed forms, to the contract."""
    u = (points[:, None] - data) / h
    terms = np.exp(oracle.log_peak("gaussian", h, data.shape[1]) - (u**2).sum(axis=2) / 2)
    terms *= 1 / len(data) if weights is None else weights / weights.sum()
    growth = 1 + np.linalg.norm(u, axis=2)
    gradient = -np.einsum("mn,mna->ma", terms, u) / h
    assert_within(
        kde.gradient(points), gradient, rtol * (terms * growth).sum(1)[:, None] / h + 1e-280
    )
    hessian = np.einsum("mn,mna,mnb->mab", terms, u, u) - terms.sum(1)[:, None, None] * np.eye(
        u.shape[2]
    )
    allowed = rtol * (terms * growth**2).sum(1)[:, None, None] / h**2 + 1e-280
    assert_within(kde.hessian(points), hessian / h**2, allowed)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("method", "dims", "rtol"),
    [
        *[("binned", *case) for case in [(1, 1e-6), (1, 1e-10), (2, 1e-6), (2, 1e-3), (3, 1e-3)]],
        *[("tree", 2, 1e-6), ("fgt", 3, 1e-9), ("direct", 1, 1e-6), ("auto", 6, 1e-6)],
    ],
)
def test_gaussian_derivatives_keep_the_contract(shape, method, dims, rtol):
    rng = np.random.default_rng(dims)
    data, weights = SHAPES[shape](rng, 1500, dims), rng.lognormal(0, 3, 1500)
    points = data[-100:] + rng.normal(size=(100, dims)) * np.geomspace(1e-3, 4, 100)[:, None]
    check_gaussian(
        KDE(data, 0.5, weights=weights, method=method, rtol=rtol), data, points, 0.5, rtol, weights
    )


@pytest.mark.parametrize("level", _core.simd_levels())
@pytest.mark.parametrize("kernel", sorted(set(oracle.KERNELS) - {"uniform"}))
def test_every_kernel_matches_finite_differences(kernel, level):
    rng, matrix = np.random.default_rng(0), np.array([[1.0, 0.5, 0], [0.5, 2, 0.3], [0, 0.3, 1]])
    data, points = rng.normal(size=(70, 3)), rng.normal(size=(9, 3))
    kde = KDE(data, matrix, kernel=kernel, method="tree")

    def gradient(points, step=1e-6):
        return differences(lambda at: oracle.pdf(data, at, matrix, kernel), points, step)

    _core.use_simd_level(level)
    try:
        assert_allclose(kde.gradient(points), gradient(points), atol=1e-8)
        assert np.isfinite(kde.gradient()).all()
        if kernel in ("gaussian", "biweight", "triweight", "tricube"):
            exact = differences(lambda at: gradient(at, 1e-4), points, 1e-4)
            assert_allclose(kde.hessian(points), exact, atol=1e-6)
    finally:
        _core.use_simd_level(_core.simd_levels()[-1])


def test_mirror_images_turn_their_derivatives_round():
    rng, matrix = np.random.default_rng(0), np.array([[0.04, 0.03], [0.03, 0.09]])
    data, points, bounds = rng.random((20, 2)), rng.uniform(0.01, 0.3, (5, 2)), [(0, 1), (0, None)]
    kde = KDE(data, matrix, bounds=bounds)

    def gradient(points):
        return differences(
            lambda at: np.exp(folded_logpdf(data, at, matrix, bounds, [0, 0], 1)), points, 1e-4
        )

    assert_allclose(kde.gradient(points), gradient(points), atol=1e-5)
    assert_allclose(kde.hessian(points), differences(gradient, points, 1e-4), atol=1e-4)


def test_results_have_the_points_shape():
    flat, plane = KDE([0.0, np.nan, 1], 1, nan_policy="omit"), KDE(np.eye(2), 1)
    assert flat.gradient(np.zeros((4, 5))).shape == flat.hessian(np.zeros((4, 5))).shape == (4, 5)
    assert np.isnan(flat.gradient()).tolist() == [False, True, False]
    assert plane.gradient(np.zeros((4, 5, 2))).shape == (4, 5, 2)
    assert plane.hessian(np.zeros((0, 2))).shape == (0, 2, 2)


def test_a_jump_has_no_derivative():
    with pytest.raises(ValueError, match=r"uniform kernel .* no gradient"):
        KDE([0.0], 1, kernel="uniform").gradient(0)
    with pytest.raises(ValueError, match=r"epanechnikov kernel .* no Hessian"):
        KDE([0.0], 1, kernel="epanechnikov").hessian(0)
