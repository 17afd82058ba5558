"""The SciPy and scikit-learn adapters, and seaborn under patch(), beside the originals."""

import time
from contextlib import nullcontext

import jobs
import numpy as np
import pytest
import scipy.stats
import seaborn
import sklearn.neighbors
from matplotlib.figure import Figure

import kdefast
from kdefast.compat.scipy import gaussian_kde
from kdefast.compat.sklearn import KernelDensity

pytestmark = pytest.mark.benchmark(max_time=0.2, min_rounds=3)


def by_scipy(kind, data, points, h):
    return kind(data.T)(points.T)


def by_sklearn(kind, data, points, h):
    return np.exp(kind(bandwidth=h).fit(data).score_samples(points))


ADAPTERS = {
    "SciPy": (by_scipy, gaussian_kde, scipy.stats.gaussian_kde),
    "scikit-learn": (by_sklearn, KernelDensity, sklearn.neighbors.KernelDensity),
}


def error_of(peer, data, h, values):
    bandwidth = scipy.stats.gaussian_kde(data.T).covariance if peer == "SciPy" else h
    return jobs.relative_error(data, bandwidth, data[: len(values)], values)


@pytest.mark.parametrize("is_ours", [True, False])
@pytest.mark.parametrize("n", [100, 1000])
@pytest.mark.parametrize("peer", ADAPTERS)
def test_small(race, peer, n, is_ours):
    (data, h), (run, ours, theirs) = jobs.data_and_bandwidth(n, 2), ADAPTERS[peer]
    error = race(
        f"`{ours.__name__}`, n = m = {n}, 2-D",
        1,
        "kdefast" if is_ours else peer,
        lambda: run(ours if is_ours else theirs, data, data, h),
        lambda values: error_of(peer, data, h, values),
    )
    assert error <= 1e-9 or not is_ours


@pytest.mark.parametrize("peer", ADAPTERS)
def test_large(report, peer):
    """The originals take the same time for each point, so they are timed on a fiftieth of them."""
    (data, h), (run, ours, theirs) = jobs.data_and_bandwidth(10**5, 2), ADAPTERS[peer]

    def seconds(kind, points):
        start = time.perf_counter()
        values = run(kind, data, points, h)
        return time.perf_counter() - start, values

    times, (values, *_) = zip(*[seconds(ours, data.copy()) for _ in range(5)], strict=True)
    fitting = seconds(theirs, data[:1])[0]
    original = fitting + 50 * (seconds(theirs, data[:2000])[0] - fitting)
    error, median = error_of(peer, data, h, values), np.median(times)
    report(
        f"| `{ours.__name__}`, n = m = 1e5, 2-D | {median * 1e3:.3g} ms | {error:.0e} | {peer} "
        f"| {original:.3g} s | | {original / median:.0f}x | 500x |"
    )
    assert error <= 1e-9


@pytest.mark.parametrize("contender", ["kdefast", "seaborn"])
@pytest.mark.parametrize(
    ("job", "goal", "n", "dims", "options"),
    [
        ("`kdeplot`, 2-D, n = 3e4", 100, 30_000, 2, {}),
        ("`kdeplot`, 1-D, n = 1e6", 1, 10**6, 1, {}),
        ("`kdeplot`, cumulative, n = 1e5", 1, 10**5, 1, {"cumulative": True}),
    ],
)
def test_seaborn(race, job, goal, n, dims, options, contender):
    """The whole call, onto axes that exist. The lines are compared in the tests."""
    columns = dict(zip("xy", jobs.data_and_bandwidth(n, dims)[0].reshape(n, -1).T, strict=False))
    axes = Figure().add_subplot()
    with kdefast.patch() if contender == "kdefast" else nullcontext():
        race(job, goal, contender, lambda: seaborn.kdeplot(**columns, **options, ax=axes), None)
