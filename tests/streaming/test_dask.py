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


@pytest.mark.parametrize("first", [2, 3], ids=["alone", "with a good row"])
@pytest.mark.parametrize("dates", [False, True])
def test_stragglers_in_the_first_partition_cost_no_precision(dates, first):
    data = np.r_[np.full(2, 2**62), (DATA[:, 0] * 100).astype(np.int64)]
    if dates:
        data = np.r_[0, 0, 17 * 10**17 + data[2:]].view("M8[ns]")
    lazy = da.from_array(data, chunks=((first, 3002 - first),))
    bandwidth = kdefast.select_bandwidth(data)
    assert select_bandwidth(lazy) == pytest.approx(bandwidth, rel=1e-9)
    options = {"size": 50, "limits": (data[2:].min(), data[2:].max())}
    found, exact = density(lazy, bandwidth, **options), kdefast.density(data, bandwidth, **options)
    assert_allclose(found.values, exact.values, atol=2e-6 * exact.values.max())


@pytest.mark.parametrize(("weight", "unit"), [(1e-30, 1e150), (1e170, 1), (1e-170, 1), (1e306, 1)])
def test_the_scale_of_the_weights_does_not_matter(weight, unit):
    weights, kde = WEIGHTS * weight, kdefast.KDE(DATA * unit, 0.3 * unit, weights=WEIGHTS)
    found, exact = density(LAZY * unit, 0.3 * unit, weights=weights, size=9), kde.grid(9)
    assert_allclose(found.values, exact.values, atol=2e-6 * exact.values.max())
    logs = logpdf(LAZY * unit, DATA[:9] * unit, 0.3 * unit, weights=weights)
    assert_allclose(logs, kde.logpdf(DATA[:9] * unit), atol=2e-6)


def test_partitions_are_matched_by_column_name():
    frame = pd.DataFrame(DATA + np.array([0, 10]), columns=["a", "b"])
    parts = [dask.delayed(frame[:1000]), dask.delayed(frame[1000:][["b", "a"]])]
    lazy, kde = dd.from_delayed(parts, frame[:0], verify_meta=False), kdefast.KDE(frame, [0.3, 1])
    assert_allclose(density(lazy, [0.3, 1], size=20).values, kde.grid(20).values, atol=1e-6)
    assert_allclose(logpdf(lazy, lazy, [0.3, 1]).compute(), kde.logpdf(), atol=2e-6)
    assert_allclose(sketch(lazy, [0.3, 1]).estimate([0.3, 1]).pdf(frame), kde.pdf(), atol=1e-6)


@pytest.mark.parametrize("case", ["importance", "huge", "counts", "rounded counts", "dates"])
def test_large_data_is_selected_for_as_in_memory(case, monkeypatch):
    monkeypatch.setattr("kdefast.dask.overview._PROBE_SIZE", 20_000)
    rng = np.random.default_rng(0)
    z, counts = rng.normal(size=60_000), rng.integers(1, 9, 60_000)
    data, options = {
        "importance": (z, {"weights": np.exp(-((8 * z) ** 2) / 2)}),
        "huge": (z, {"weights": counts * 1e306}),
        "counts": (z, {"weights": counts, "n_effective": counts.sum()}),
        "rounded counts": (z.round(2), {"weights": counts, "n_effective": counts.sum()}),
        "dates": (np.datetime64("2024", "ns") + (z * 1e7).astype("m8[ns]"), {}),
    }[case]
    found = select_bandwidth(da.from_array(data, chunks=9000), **options)
    assert found == pytest.approx(kdefast.select_bandwidth(data, **options), rel=0.03)


def test_the_probe_misses_no_heavy_or_outermost_row(monkeypatch):
    monkeypatch.setattr("kdefast.dask.overview._PROBE_SIZE", 2000)
    data, weights = np.random.default_rng(0).normal(size=40_000), np.ones(40_000)
    data[780:782], weights[780] = (1e3, 2e3), 4e3
    assert density(da.from_array(data, chunks=9000), 0.05, weights=weights).mass >= 0.995
    rare = np.zeros(40_000)
    rare[[5, 7]] = 1, 2
    found = select_bandwidth(da.from_array(rare, chunks=9000), "scott")
    assert found == pytest.approx(kdefast.select_bandwidth(rare, "scott"))


def test_a_lazy_result_adds_one_layer_to_the_graph():
    lazy = da.from_array(DATA, chunks=(30, 2))
    assert len(logpdf(lazy, lazy, 0.2).dask.layers) <= 3


def test_a_task_uses_one_thread():
    partitions = kdefast.dask.partitions.Partitions(LAZY, None)
    assert partitions.total(lambda *pair: [_core.thread_count()], list.__add__) == [1] * 4


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: density(DATA), TypeError, "must be a Dask"),
        (lambda: density(LAZY, weights="w"), ValueError, "column 'w'"),
        (lambda: density(LAZY, weights=np.ones(5)), ValueError, "5 rows"),
        (lambda: density(LAZY[:0]), ValueError, "no row to use"),
        (lambda: density(LAZY, 1, bounds=(0, None)), ValueError, "outside the bounds"),
        (lambda: logpdf(LAZY, LAZY, -1), ValueError, "must be positive"),
        (lambda: kernel_sum(LAZY, LAZY, [1, 2, 3]), ValueError, "has shape"),
        (lambda: density(LAZY, np.std), TypeError, "cannot be a function"),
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
