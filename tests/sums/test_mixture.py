import numpy as np
import oracle
import pytest
from choices import near_and_far, seeded, some_bandwidth, some_weights
from contract import Exact, assert_within, check_grid
from datasets import SHAPES

from kdefast import KDE, kernel_sum
from kdefast.sums import costs
from kdefast.sums.mixture import Mixture


@pytest.fixture
def gaussians(monkeypatch):
    """Sets how many terms are summed as Gaussians, and makes the mixture the cheapest method."""
    monkeypatch.setattr(costs, "PLANNING", 0.0)
    return lambda count: monkeypatch.setattr(
        Mixture, "_prices", lambda *_: np.append(np.zeros(count - 1), -1.0)
    )


@pytest.mark.parametrize(("dims", "rtol", "count"), [(2, 1e-3, 22), (2, 1e-9, 45), (3, 1e-6, 27)])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_mixture_keeps_the_contract(gaussians, shape, dims, rtol, count):
    gaussians(count)
    rng = seeded(shape, dims, rtol)
    data, weights = SHAPES[shape](rng, 400, dims), some_weights(rng, 400, "skewed")
    bandwidth = some_bandwidth(rng, dims, rng.choice(["number", "matrix"]), 0.3)
    kde = KDE(data, bandwidth, kernel="exponential", weights=weights, rtol=rtol)
    assert kde.plan().method == "mixture"

    points = np.r_[near_and_far(rng, data, 1.0), data[::2] + 0.01]
    exact = Exact(data, points, bandwidth, "exponential", weights)
    exact.check_pdf(kde.pdf(points), rtol)
    exact.check_logpdf(kde.logpdf(points), rtol)
    left_out = Exact(data, data, bandwidth, "exponential", weights, np.arange(400))
    left_out.check_logpdf(kde.logpdf(leave_one_out=True), rtol)
    for away in (0, 12):
        grid = kde.grid(9, data[200][:, None] + away + [-1, 2])
        check_grid(grid, data, bandwidth, rtol, "exponential", weights)


def test_dense_data_is_served_by_it():
    data = seeded().normal(size=(30_000, 2))
    kde = KDE(data, 0.2, kernel="exponential")
    assert "gaussians" in kde.plan().parameters
    Exact(data, data[:40], 0.2, "exponential").check_pdf(kde.pdf()[:40], 1e-6)


def test_a_lone_points_own_term_does_not_swamp_what_is_left(gaussians):
    gaussians(22)
    data = np.r_[seeded().normal(size=(3000, 2)), np.c_[np.arange(1, 9) ** 2 + 4, np.zeros(8)]]
    found = KDE(data, 1.0, kernel="exponential", rtol=1e-3).logpdf(leave_one_out=True)
    rows = np.arange(3000, 3008)
    Exact(data, data[rows], 1.0, "exponential", None, rows).check_logpdf(found[rows], 1e-3)


def test_columns_of_signed_weights(gaussians):
    gaussians(28)
    data, weights = seeded().normal(size=(2, 500, 2))
    found = kernel_sum(data, data * 1.5, 0.3, kernel="exponential", weights=weights)
    exact, size = (
        oracle.kernel_sum(data, data * 1.5, 0.3, w, "exponential") for w in (weights, abs(weights))
    )
    assert_within(found, exact, 1e-6 * size)
