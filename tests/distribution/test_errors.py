import numpy as np
import oracle
import pytest
from bounded_oracle import folded_logpdf, jones_foster
from numpy.testing import assert_allclose

from kdefast import KDE, AdaptiveKDE, TransformedKDE

RNG = np.random.default_rng(0)
DATA, POINTS, WEIGHTS = RNG.random((15, 2)), RNG.random((6, 2)) ** 2, RNG.random(15)
MATRIX = np.array([[0.2, 0.1], [0.1, 0.3]])


def by_definition(kernels, weights=WEIGHTS):
    """From each sample's kernel at each point."""
    shares = weights / weights.sum()
    return np.sqrt(shares**2 @ (kernels - shares @ kernels) ** 2)


@pytest.mark.parametrize("kernel", oracle.KERNELS)
def test_every_kernel_follows_the_formula(kernel):
    kernels = np.array([oracle.pdf([row], POINTS, MATRIX, kernel) for row in DATA])
    found = KDE(DATA, MATRIX, kernel=kernel, weights=WEIGHTS).stderr(POINTS)
    assert_allclose(found, by_definition(kernels), rtol=1e-6)


def test_images_belong_to_their_samples_kernel():
    bounds, period = [(0, 1), None], [None, 1]
    kernels = np.exp([folded_logpdf([row], POINTS, MATRIX / 4, bounds, period) for row in DATA])
    kde = KDE(DATA, MATRIX / 4, weights=WEIGHTS, bounds=bounds, period=period)
    assert_allclose(kde.stderr(POINTS), by_definition(kernels), rtol=1e-6)
    assert kde.stderr([-1, 0]) == 0


def test_the_linear_kernel_follows_each_samples_influence():
    box, shares = [(0, np.inf), (-np.inf, np.inf)], WEIGHTS / WEIGHTS.sum()
    kde = KDE(DATA, MATRIX, weights=WEIGHTS, bounds=box, boundary="linear")

    def at(weights):
        return jones_foster(DATA, POINTS[:1], MATRIX, box, weights=weights)[0]

    influences = np.array([at(shares + 1e-6 * row) - at(shares) for row in np.eye(15)]) / 1e-6
    exact = np.linalg.norm(shares * influences) * kde.pdf(POINTS[0]) / at(shares)
    assert kde.stderr(POINTS[0]) == pytest.approx(exact, rel=1e-4)


def test_adaptive_and_transformed_kernels_follow_the_formula():
    widths = np.geomspace(0.1, 1, 15)
    kernels = np.array([oracle.pdf([row], POINTS, h) for row, h in zip(DATA, widths, strict=True)])
    assert_allclose(
        AdaptiveKDE(DATA, widths, weights=WEIGHTS).stderr(POINTS), by_definition(kernels), 1e-6
    )
    kernels = np.array([oracle.pdf([row], np.log(POINTS), 1) for row in np.log(DATA)])
    found = TransformedKDE(DATA, "log", 1, weights=WEIGHTS).stderr(POINTS)
    assert_allclose(found, by_definition(kernels) / POINTS.prod(axis=1), 1e-6)


def test_the_effective_size_scales_it_and_counts_are_repeats():
    plain, counts = KDE(DATA, 0.3).stderr(POINTS), np.arange(1, 16)
    assert_allclose(KDE(DATA, 0.3, n_effective=60).stderr(POINTS), plain / 2, 1e-6)
    counted = KDE(DATA, 0.3, weights=counts, n_effective=counts.sum())
    assert_allclose(
        counted.stderr(POINTS), KDE(DATA.repeat(counts, axis=0), 0.3).stderr(POINTS), 1e-6
    )


def test_it_is_the_spread_of_repeated_estimates():
    kdes = [KDE(data, 0.2) for data in np.random.default_rng(1).normal(size=(400, 500))]
    spread = np.std([kde.pdf([0, 1.5]) for kde in kdes], axis=0)
    assert_allclose(np.mean([kde.stderr([0, 1.5]) for kde in kdes[:20]], axis=0), spread, rtol=0.1)


def test_too_many_images_are_refused_at_once():
    kde = KDE(DATA, 1e3, bounds=(0, 1))
    for call in (
        kde.stderr,
        lambda: kde.probability([0, 0], [0.5, 0.5]),
        lambda: kde.conditional({0: 0}),
    ):
        with pytest.raises(ValueError, match="images, and the limit"):
            call()
