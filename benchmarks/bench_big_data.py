"""A billion points through a sketch, and a Parquet data set through Dask."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import dask.dataframe as dd
import datasets
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from jobs import seconds_of

import kdefast

BANDWIDTH = 0.1


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def streamed(rows, chunks):
    """The seconds in the sketch, and the process's peak memory. Each chunk is a base, moved."""
    rng, sketch, seconds = np.random.default_rng(0), kdefast.Sketch(BANDWIDTH), 0.0
    base, chunk = datasets.mixture(rng, rows, 2), np.empty((rows, 2))
    for _ in range(chunks):
        np.add(base, 0.02 * rng.normal(size=2), out=chunk)
        start = time.perf_counter()
        sketch.update(chunk)
        seconds += time.perf_counter() - start
    sketch.estimate(BANDWIDTH).grid(512)
    return seconds + time.perf_counter() - start, peak_megabytes()


@pytest.mark.parametrize(("rows", "chunks"), [(2_000_000, 500), (10_000, 10_000)])
def test_a_stream_through_a_sketch(report, rows, chunks):
    with ProcessPoolExecutor(1, get_context("forkserver")) as fresh:
        seconds, megabytes = fresh.submit(streamed, rows, chunks).result()
    data = datasets.mixture(np.random.default_rng(0), 10_000_000, 2)
    each = seconds_of(lambda: kdefast.density(data, BANDWIDTH, size=512)) / len(data)
    count = rows * chunks
    report(
        f"| {count:.0e} points in chunks of {rows:.0e} | {seconds:.2g} s | "
        f"{each * count / seconds:.0%} | {megabytes:.0f} MB |"
    )


@pytest.mark.parametrize("files", [8, 40])
def test_parquet_through_dask(report, files, tmp_path):
    rng = np.random.default_rng(0)
    for index in range(files):
        frame = pd.DataFrame(datasets.mixture(rng, 2_000_000, 2), columns=["x", "y"])
        frame.to_parquet(tmp_path / f"{index:03}.parquet", use_dictionary=False)
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        frame = dd.read_parquet(tmp_path)
        kdefast.dask.density(frame.partitions[:2], BANDWIDTH)
        start = time.perf_counter()
        grid = kdefast.dask.density(frame, BANDWIDTH, size=512, limits=(-6, 6))
        seconds = time.perf_counter() - start
        status = client.run(lambda: open("/proc/self/status").read())  # noqa: SIM115
    peak = max(int(text.split("VmHWM:")[1].split()[0]) for text in status.values()) / 1024
    exact = kdefast.density(pd.read_parquet(tmp_path), BANDWIDTH, size=512, limits=(-6, 6))
    error = abs(grid.values - exact.values).max() / exact.values.max()
    report(f"| {files} files of 32 MB | {seconds:.2g} s | {error:.0e} | {peak:.0f} MB |")
    assert error < 1e-6
