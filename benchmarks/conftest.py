"""Runs each contender of a job, and ends with a table of times, errors and ratios."""

import math
from collections import defaultdict

import pytest

RESULTS = defaultdict(dict)  # job -> contender -> (seconds, error)
GOALS = {}
LINES = []


@pytest.fixture
def report():
    return LINES.append


@pytest.fixture
def race(benchmark):
    def run(job, goal, contender, function, error_of, statistic="median"):
        benchmark.group = job
        result = benchmark(function)
        error = error_of(result) if error_of else math.nan
        benchmark.extra_info["error"] = error
        if benchmark.stats:
            RESULTS[job][contender] = (benchmark.stats[statistic], error)
            GOALS[job] = f"{goal}x" if goal else ""
        return error

    return run


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("kdefast against the fastest peer")
    write = terminalreporter.write_line
    write("| Job | kdefast | Error | Fastest peer | Its time | Its error | Ratio | Goal |")
    write("|---|--:|--:|---|--:|--:|--:|--:|")
    for job, results in RESULTS.items():
        ours = results.pop("kdefast", None)
        if ours and results:
            name, peer = min(results.items(), key=lambda item: item[1])
            ratio = float(f"{peer[0] / ours[0]:.3g}")
            write(
                f"| {job} | {_time(ours[0])} | {_error(ours[1])} | {name} | {_time(peer[0])} "
                f"| {_error(peer[1])} | {ratio:g}x | {GOALS[job]} |"
            )
    for line in LINES:
        write(line)


def _error(error):
    return "" if math.isnan(error) else f"{error:.0e}"


def _time(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"
