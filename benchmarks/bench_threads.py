"""Threads beside a busy process, and how soon Ctrl-C is obeyed."""

import signal
import subprocess
import sys
import threading
import time

import jobs
import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import kdefast


@pytest.fixture
def busy_process():
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        time.sleep(0.5)  # For the scheduler to give it a core of its own.
        yield
        process.kill()


@pytest.mark.benchmark(max_time=2)
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(("n", "dims"), [(1000, 4), (10**5, 1), (10**5, 2), (10**6, 1), (10**6, 3)])
def test_beside_a_busy_process(race, busy_process, n, dims, threads):
    """The goal is two threads in 1.3 times the time of one. Means, as stalls must count."""
    data, h = jobs.data_and_bandwidth(n, dims)
    with threadpool_limits(threads, "openmp"):
        race(
            f"beside a busy process, n = {n:g}, {dims}-D",
            0.77,
            "kdefast" if threads == 2 else "one thread",
            lambda: kdefast.KDE(data, h).pdf(),
            lambda values: jobs.relative_error(data, h, data, values),
            "mean",
        )


@pytest.mark.parametrize(
    ("method", "n", "dims"),
    [("direct", 10**7, 2), ("tree", 2 * 10**7, 3), ("binned", 2 * 10**7, 3)],
)
def test_ctrl_c(report, method, n, dims):
    kde = kdefast.KDE(np.random.default_rng(0).normal(size=(n, dims)), 0.15, method=method)
    delays = []
    for wait in np.linspace(0.02, 0.6, 8):
        start = time.perf_counter()
        threading.Timer(wait, signal.raise_signal, [signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            while True:
                kde.pdf()
        delays.append(time.perf_counter() - start - wait)
    report(f"Ctrl-C, {method}, n = {n:g}, {dims}-D: at most {max(delays):.3f} s (goal 0.2 s)")
