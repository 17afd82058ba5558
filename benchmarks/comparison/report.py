"""Writes the results as Markdown, with what is needed to repeat them."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_info

from comparison import cases, contenders
from kdefast import _core

SAME_SUM = """\
Each cell has the time from the raw array to the result, and under it the error against a NumPy sum.
The fastest in a row is bold. `~` marks a time scaled up from a subset of the points.
"""

NOTES = f"""\
- Everyone has the same kernel, bandwidth and points. The data is a mixture of three Gaussians and
  the kernel is Gaussian, unless stated. The bandwidth is near Scott's rule. Above 1-D the data is
  whitened beforehand, since SciPy's kernel takes the shape of the covariance.
- An error is the largest at {cases.CHECKED} points, {cases.REMOTE} of them the most remote. It is
  over the peak for a grid, and over each value otherwise.
- kdefast, scikit-learn, mlpack, FIGTree and FINUFFT get a tolerance of {contenders.TOLERANCE:.0e}.
  The last two promise nothing relative to each value, so they err more in the tails.
- KDEpy is `FFTKDE`, and statsmodels in 1-D is its FFT. At scattered points both are interpolated
  linearly from {contenders.NODES_PER_BANDWIDTH} nodes a bandwidth, or {contenders.MOST_NODES:,}
  nodes in all if that is fewer. Above 1-D statsmodels is `KDEMultivariate`.
- FINUFFT is a type 1 transform, the Gaussian's spectrum and a type 2 transform, also for grids.
  NumPy is a blocked matrix product and `exp`, entered at new points.
- A dash is a job not entered: a compact kernel for the Gaussian-only methods, more than 3-D for the
  FFT methods, and data over {contenders.FIGTREE_WIDTH} bandwidths wide for FIGTree.
- Scaling is along a line through the times of two subsets, so building counts once. The plot
  against n scales nothing: a curve ends where the next call would take several seconds.
"""

AT_DEFAULTS = """\
fastkde chooses its own kernel, so here each package makes its own estimate on a grid from the raw
data. Under the time is the integrated squared error against the true density (samples averaged:
{samples}). scikit-learn and KDEpy default to a bandwidth of 1 whatever the data, so they get
`"scott"` and `"ISJ"`; the second is 1-D only. Packages with no grid of their own get 512 or 48^2
nodes. mlpack, FIGTree and FINUFFT choose no bandwidth.
"""


def markdown(table, at_defaults, effort, missing, quick):
    """The two tables are job -> contender -> result."""
    skipped = "".join(f"- {line}\n" for line in skip_notices(missing))
    warning = "This is a quick run on little data. Its times say nothing about speed.\n"
    parts = [
        "# kdefast and other packages\n",
        *([warning] if quick else []),
        "## The same estimate\n",
        SAME_SUM,
        _table(table, ".0e"),
        "Where kdefast loses:\n",
        _bullets(_slower(table)),
        "![Time against error](comparison_error.png)\n",
        "![Time against n](comparison_size.png)\n",
        "## Each package's own estimate\n",
        AT_DEFAULTS.format(samples=effort.samples),
        _table(at_defaults, ".1e"),
        "Where kdefast loses:\n",
        _bullets(_slower(at_defaults) + _farther(at_defaults)),
        "## Notes\n",
        NOTES + skipped + _setting(missing),
    ]
    return "\n".join(parts)


def skip_notices(missing):
    return [f"{name} was skipped: {why}." for name, why in missing.items()]


def _table(rows, error_format):
    names = [name for name in contenders.PACKAGES if any(name in row for row in rows.values())]
    lines = [["Job", *names], ["---", *["--:"] * len(names)]]
    for job, row in rows.items():
        best = min(result.seconds for result in row.values())
        cells = {
            name: (f"**{_time(result)}**" if result.seconds == best else _time(result))
            + f"<br>{result.error:{error_format}}"
            for name, result in row.items()
        }
        lines.append([job, *[cells.get(name, "-") for name in names]])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _time(result):
    seconds = float(f"{result.seconds:.2g}")
    return "~" * result.scaled + (f"{seconds:g} s" if seconds >= 1 else f"{seconds * 1e3:g} ms")


def _pairs(rows):
    for job, row in rows.items():
        yield from ((job, name, theirs, row["kdefast"]) for name, theirs in row.items())


def _slower(rows):
    return [
        f"{job}: {name} is {ours.seconds / theirs.seconds:.2f} times as fast, with an error of "
        f"{theirs.error:.1e} against {ours.error:.1e}."
        for job, name, theirs, ours in _pairs(rows)
        if theirs.seconds < ours.seconds
    ]


def _farther(rows):
    return [
        f"{job}: {name} has {theirs.error / ours.error:.3f} times kdefast's error."
        for job, name, theirs, ours in _pairs(rows)
        if theirs.error < ours.error
    ]


def _bullets(lines):
    return "".join(f"- {line}\n" for line in lines or ["None of these jobs."])


def _setting(missing):
    versions = [
        f"{name} {version(distribution)}"
        for name, (_, distribution) in contenders.PACKAGES.items()
        if name not in missing
    ]
    blas = {
        f"{pool['internal_api']} ({pool.get('architecture')}, {pool['num_threads']} threads)"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    return _bullets(
        [
            f"Hardware: {_processor()}, {os.cpu_count()} logical CPUs, {platform.system()}.",
            f"kdefast: {_core.thread_count()} threads, {_core.simd_levels()[-1]} instructions. "
            f"BLAS: {', '.join(sorted(blas)) or 'unknown'}. Peers use the threads they choose.",
            f"Versions: Python {platform.python_version()}, {', '.join(versions)}.",
        ]
    )


def _processor():
    info = Path("/proc/cpuinfo")
    found = info.exists() and re.search(r"model name\s*: (.+)", info.read_text())
    return found[1] if found else platform.processor() or platform.machine()
