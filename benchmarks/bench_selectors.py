"""Bandwidth selection, against statsmodels, R, and one density on a grid."""

import shutil
import subprocess

import jobs
import numpy as np
import pytest
from jobs import seconds_of
from statsmodels.nonparametric.kernel_density import KDEMultivariate

import kdefast


def row(name, n, dims, seconds):
    return f"| `{name}`, n = 1e{np.log10(n):.0f}, {dims}-D | {seconds * 1e3:.4g} ms"


def seconds_in_r(call, data, folder):
    """The better of two runs, after R has started and read the data."""
    if not shutil.which("Rscript"):
        pytest.skip("needs Rscript, with the package ks")
    data.T.tofile(folder / "data")
    script = f"""
        library(ks)
        x <- drop(matrix(readBin("data", "double", {data.size}), {len(data)}))
        cat(min(replicate(2, system.time({call})[["elapsed"]])))
    """
    done = subprocess.run(["Rscript", "-e", script], cwd=folder, capture_output=True, check=True)
    return float(done.stdout)


@pytest.mark.parametrize("contender", ["kdefast", "statsmodels"])
def test_small_lscv(race, contender):
    """The error is the distance from the least of the score on a fine grid of bandwidths."""
    data = jobs.data_and_bandwidth(2000, 1)[0]
    widths = np.geomspace(0.02, 0.5, 30_000)
    best = widths[kdefast.cv_score(data, widths).argmin()]
    function = {
        "kdefast": lambda: kdefast.select_bandwidth(data, "lscv"),
        "statsmodels": lambda: KDEMultivariate(data, "c", bw="cv_ls", rng=0).bw.item(),
    }[contender]
    error = race("LSCV, n = 2000, 1-D", 1000, contender, function, lambda h: abs(h / best - 1))
    assert error < 1e-3 or contender != "kdefast"


def test_selectors_against_r(report, tmp_path):
    report("\n| Job | kdefast | R | Its time | Ratio | Goal |\n|---|--:|---|--:|--:|--:|")
    for name, n, dims, peer, goal in [
        ("sj", 10**7, 1, "bw.SJ", ""),
        ("plugin", 10**5, 2, "Hpi", "20x"),
        ("scv", 10**5, 2, "Hscv", "20x"),
        ("lscv", 10**5, 2, "Hlscv", "20x"),
    ]:
        data = jobs.data_and_bandwidth(n, dims)[0]
        ours = seconds_of(lambda data=data, name=name: kdefast.select_bandwidth(data, name))
        theirs = seconds_in_r(f"{peer}(x)", data, tmp_path)
        ratio = theirs / ours
        report(f"{row(name, n, dims, ours)} | `{peer}` | {theirs:.3g} s | {ratio:.0f}x | {goal} |")


def test_selectors_against_a_given_bandwidth(report):
    report("\n| Job | Time | Over `density(data, h)` | Goal |\n|---|--:|--:|--:|")
    for name, n, dims, goal in [
        *[(name, 10**7, 1, "4") for name in ("sj", "isj", "lscv")],
        ("plugin", 10**6, 2, ""),
        ("plugin", 10**6, 3, ""),
        ("mlcv", 10**6, 2, "seconds"),
    ]:
        data = jobs.data_and_bandwidth(n, dims)[0]
        h = kdefast.select_bandwidth(data, name)
        ours = seconds_of(lambda data=data, name=name: kdefast.select_bandwidth(data, name))
        given = seconds_of(lambda data=data, h=h: kdefast.density(data, h))
        report(f"{row(name, n, dims, ours)} | {ours / given:.2g} | {goal} |")
    data = jobs.data_and_bandwidth(1000, 1)[0]
    seconds = seconds_of(lambda: kdefast.density(data))
    report(f"| `density(data)`, n = 1000, all defaults | {seconds * 1e3:.2g} ms | | 1 ms |")
