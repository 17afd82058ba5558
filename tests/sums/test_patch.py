"""The certificate itself: a lattice's error is within the bound that it states."""

import numpy as np
import oracle
import pytest

from kdefast.arrays import Cloud
from kdefast.kernels import GAUSSIAN
from kdefast.sums.layout import Site
from kdefast.sums.metric import Metric
from kdefast.sums.patch import Patch
from kdefast.sums.problem import Sources
from kdefast.sums.spline import ALIASING_SHARE, ORDERS, Spline


@pytest.mark.parametrize("pointwise", [True, False])
@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize(("dims", "rtol"), [(1, 1e-3), (1, 1e-8), (2, 1e-2), (2, 1e-5), (3, 1e-3)])
def test_the_bound_holds_round_a_lone_source(dims, rtol, order, pointwise):
    """One source is the worst case, as errors of opposite sign cannot cancel."""
    rng, spline = np.random.default_rng(order), Spline(order, dims, rtol, pointwise)
    site = Site([0.0] * dims, [(-12, -12, 12, 12)] * dims, 0)
    for source in rng.uniform(-1, 1, (4, 1, dims)):
        sources = Sources(Cloud.of(source), None, [1.0], Metric([1.0] * dims), GAUSSIAN)
        patch = Patch(sources, 0, site, spline, rtol)
        points = rng.uniform(-1, 1, (20_000, dims)) * rng.uniform(0, 12, (20_000, 1))
        exact = oracle.kernel_sum(source, points, 1.0, np.ones(1))
        excess = abs(patch.values(points) - exact) - ALIASING_SHARE * rtol * exact
        assert (excess <= patch.local_floor(points)).all()
        assert excess.max() <= patch.floor < rtol


def test_long_filters_go_through_the_fft(monkeypatch):
    calls, transform = [], np.fft.rfft
    monkeypatch.setattr(np.fft, "rfft", lambda *args: calls.append(args) or transform(*args))
    data = np.random.default_rng(0).normal(size=(1000, 1))
    sources = Sources(Cloud.of(data), None, [1000.0], Metric([1.0]), GAUSSIAN)
    site = Site([0.0], [(-5, -5, 5, 5)], 0)
    values = Patch(sources, 0, site, Spline(4, 1, 1e-6, True), 1e-6).values(data)
    assert calls
    np.testing.assert_allclose(values, oracle.kernel_sum(data, data, 1, np.ones(1000)), rtol=1e-6)
