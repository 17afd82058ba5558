"""Threads, signals and processes."""

import os
import signal
import subprocess
import sys
import textwrap
import threading
import time

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from kdefast import KDE, _core

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and POSIX signals")
needs_openmp = pytest.mark.skipif(
    not any(pool["user_api"] == "openmp" for pool in threadpool_info()),
    reason="built without OpenMP",
)


def run_python(code, **environment):
    command = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@posix_only
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("method", ["direct", "tree"])
def test_ctrl_c_stops_a_call_that_would_take_minutes(method, threads):
    """How soon is a matter of speed, which benchmarks/bench_threads.py measures."""
    data = np.random.default_rng(0).normal(size=(10**6, 4))
    kde = KDE(data, 1.0, kernel="exponential", method=method)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    timer = threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])
    with threadpool_limits(threads, "openmp"), pytest.raises(KeyboardInterrupt):  # noqa: PT012
        timer.start()
        kde.pdf()
    expected = np.exp(-np.linalg.norm(data, axis=1)).mean() / (12 * np.pi**2)
    assert kde.pdf(np.zeros(4)) == pytest.approx(expected, rel=1e-6)


def test_other_threads_run_during_a_call():
    kde = KDE(np.random.default_rng(0).normal(size=(30_000, 4)), 1.0, method="direct")
    worker, turns = threading.Thread(target=kde.pdf), 0
    worker.start()
    while worker.is_alive():
        turns += 1
        time.sleep(0.001)
    assert turns > 5  # With the GIL held there would be one or two.


@posix_only
def test_a_forked_child_works():
    code = """
        import os, signal, numpy as np, kdefast
        data = np.random.default_rng(0).normal(size=(200_000, 2))
        before = kdefast.KDE(data, 0.1).pdf()
        child = os.fork()
        signal.alarm(60)
        same = np.array_equal(kdefast.KDE(data, 0.1).pdf(), before)
        if child == 0:
            os._exit(not same)
        print(same, os.waitpid(child, 0)[1])
    """
    assert run_python(code, OMP_NUM_THREADS="2") == "True 0"


@needs_openmp
def test_threads_follow_the_environment_and_threadpoolctl():
    code = "from kdefast import _core; print(_core.thread_count())"
    assert run_python(code, OMP_NUM_THREADS="37") == "37"
    with threadpool_limits(1, "openmp"):
        assert _core.thread_count() == 1


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="Linux only")
def test_threads_follow_a_change_of_affinity():
    code = """
        import os
        os.environ.pop("OMP_NUM_THREADS", None)
        from kdefast import _core
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        print(_core.thread_count())
    """
    assert run_python(code) == "1"


def test_importing_loads_no_other_package_than_numpy():
    code = """
        import sys, numpy
        before = set(sys.modules)
        import kdefast
        new = {name.partition(".")[0] for name in set(sys.modules) - before}
        print(*sorted(n for n in new - sys.stdlib_module_names - {"numpy"} if "cython" not in n))
    """
    assert run_python(code) == "kdefast"
