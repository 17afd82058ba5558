import os

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from contract import Exact, check_grid
from datasets import mixture
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

import kdefast
from kdefast import _core
from kdefast.dask import density, kernel_sum, logpdf, select_bandwidth, sketch

RNG = np.random.default_rng(0)
DATA, WEIGHTS = mixture(RNG, 3000, 2), RNG.lognormal(size=3000)
LAZY = da.from_array(DATA, chunks=((1000, 0, 1, 1999), 1))


@pytest.mark.parametrize(("dims", "kernel"), [(1, "cosine"), (2, "gaussian"), (5, "exponential")])
def test_sorted_partitions_keep_the_contract(dims, kernel):
    data = np.sort(np.random.default_rng(0).random((3000, dims)), axis=0) * 9
    lazy, options = da.from_array(data, chunks=200), {"kernel": kernel, "weights": WEIGHTS}
    check_grid(
        density(lazy, 0.2, size=4 if dims > 3 else 99, **options), data, 0.2, 1e-6, kernel, WEIGHTS
    )
    points = data[::100] * 1.5
    Exact(data, points, 0.2, kernel, WEIGHTS).check_logpdf(
        logpdf(lazy, points, 0.2, **options), 1e-6
    )


def test_defaults_are_those_in_memory():
    options = {"bounds": {0: (-9, None)}, "period": {1: 5}}
    for found, exact in (
        (density(LAZY), kdefast.density(DATA)),
        (density(LAZY, 0.3, **options), kdefast.density(DATA, 0.3, **options)),
    ):
        assert_allclose(found.axes[0], exact.axes[0], atol=1e-9)
        assert_allclose(found.values, exact.values, atol=2e-6 * exact.values.max())
    assert density(LAZY, 1, limits=(0, 9)).mass == pytest.approx((DATA > 0).all(axis=1).mean())


def test_dask_targets_give_a_lazy_result():
    def refuse(*arguments, **options):
        raise AssertionError("it was computed")

    weights = np.c_[WEIGHTS - 2, WEIGHTS]
    with dask.config.set(scheduler=refuse):
        sums, logs = kernel_sum(LAZY, LAZY, 0.3, weights=weights), logpdf(LAZY, LAZY, 0.3)
    assert (sums.shape, logs.shape) == ((3000, 2), (3000,))
    assert_allclose(sums.compute(), kdefast.kernel_sum(DATA, DATA, 0.3, weights=weights), atol=1e-3)
    assert_allclose(logs.compute(), kdefast.KDE(DATA, 0.3).logpdf(), atol=2e-6)


def test_a_frame_may_hold_dates_weights_and_gaps():
    days = pd.date_range("2026", periods=300, freq="D", tz="Europe/Paris")
    frame = pd.DataFrame({"day": days, "x": DATA[:300, 0], "w": WEIGHTS[:300]})
    frame.loc[:99, "x"] = np.nan
    lazy, bandwidth = dd.from_pandas(frame, npartitions=3), [pd.Timedelta("9D"), 0.5]
    kde = kdefast.KDE(frame[["day", "x"]], bandwidth, weights=frame.w, nan_policy="omit")
    found = density(lazy, bandwidth, weights="w", nan_policy="omit")
    assert_allclose(found.values, kde.grid().values, atol=2e-6 * found.values.max())
    logs = logpdf(lazy, lazy[["x", "day"]], bandwidth, weights="w", nan_policy="omit")
    assert_allclose(logs.compute(), kde.logpdf(), atol=2e-6)
    with pytest.raises(ValueError, match="missing values") as raised:
        density(lazy, bandwidth, weights="w")
    assert "partition 0" in raised.value.__notes__[0]


@pytest.mark.parametrize(
    ("dims", "selector", "rtol"),
    [
        (1, "auto", 0.01),
        (1, "silverman", 0.01),
        (2, "auto", 0.06),
        (3, "auto", 0.15),
        (6, "scott", 1e-12),
    ],
)
def test_selectors_on_much_data_come_near_those_in_memory(dims, selector, rtol, monkeypatch):
    monkeypatch.setattr("kdefast.dask.overview._PROBE_SIZE", 20_000)
    data = mixture(np.random.default_rng(0), 60_000, dims)
    exact = kdefast.select_bandwidth(data, selector, kernel="biweight")
    found = select_bandwidth(da.from_array(data, chunks=(9000, -1)), selector, kernel="biweight")
    assert_allclose(found, exact, atol=rtol * np.max(exact))


def test_a_task_uses_one_thread():
    seen = kdefast.dask.partitions.Partitions(LAZY, None).map(lambda *pair: _core.thread_count())
    assert dask.compute(*seen) == (1,) * 4


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: density(DATA), TypeError, "must be a Dask"),
        (lambda: density(LAZY, weights="w"), ValueError, "column 'w'"),
        (lambda: density(LAZY, weights=np.ones(5)), ValueError, "5 rows"),
        (lambda: density(LAZY[:0]), ValueError, "no row to use"),
        (lambda: density(LAZY, 1, bounds=(0, None)), ValueError, "outside the bounds"),
        (lambda: kernel_sum(LAZY, LAZY, 1, kernel="gauss"), ValueError, "unknown kernel"),
    ],
)
def test_faults_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def end_this_process_once(block, marker):
    if len(block) == 1999 and not marker.exists():
        marker.touch()
        os._exit(1)
    return block


def test_a_cluster_of_processes_outlives_a_worker(tmp_path):
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    expected = density(LAZY, 0.3).values
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **options) as cluster,
        Client(cluster),
    ):
        assert_array_equal(density(LAZY, 0.3).values, expected)
        found = sketch(LAZY, 0.3).estimate(0.3).pdf(DATA[:50])
        assert_allclose(found, kdefast.KDE(DATA, 0.3).pdf(DATA[:50]), atol=1e-6)
        doomed = LAZY.rechunk({1: -1}).map_blocks(
            end_this_process_once, tmp_path / "ended", meta=DATA
        )
        assert_array_equal(density(doomed, 0.3).values, expected)
    assert (tmp_path / "ended").exists()
