"""Many dimensions, where distances come from products and the sources are whitened once."""

import numpy as np
import pytest
from choices import near_and_far, seeded
from contract import Exact

from kdefast import KDE


@pytest.mark.parametrize("full_matrix", [False, True])
@pytest.mark.parametrize("separation", [0, 30, 1e3, 1e5, 1e9])
@pytest.mark.parametrize("dims", [8, 33, 300])
def test_products_do_not_lose_the_contract_to_cancellation(dims, separation, full_matrix):
    """Two clusters, so that no one origin is near all the points."""
    rng = seeded(dims, separation)
    data = rng.normal(size=(300, dims)) / np.sqrt(dims) + separation * rng.integers(
        2, size=(300, 1)
    )
    bandwidth = (np.eye(dims) + 1 / dims) if full_matrix else 1.0
    points = np.r_[data[:40], near_and_far(rng, data, 1.0, 40)]
    exact = Exact(data, points, bandwidth)
    for method, rtol in [("direct", 1e-3), ("direct", 1e-6), ("direct", 1e-10), ("tree", 1e-8)]:
        kde = KDE(data, bandwidth, rtol=rtol, method=method)
        exact.check_logpdf(kde.logpdf(points), rtol)
        exact.check_pdf(kde.pdf(points), rtol)
