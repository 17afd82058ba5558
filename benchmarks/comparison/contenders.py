"""Who takes part, which jobs each can do, and the knob that sets its accuracy."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

import peers

import kdefast

TOLERANCE = 1e-6
TOLERANCES = (1e-2, 1e-4, 1e-6, 1e-8, 1e-10)
NODES_PER_BANDWIDTH = 8
RESOLUTIONS = (1, 2, 4, 8, 16, 64, 256)
MOST_NODES = 2**20
FIGTREE_WIDTH = 150  # Bandwidths across the data. On wider data it can hang or exhaust memory.

# Name -> (module, distribution).
PACKAGES = {
    "kdefast": ("kdefast", "kdefast"),
    "SciPy": ("scipy.stats", "scipy"),
    "scikit-learn": ("sklearn.neighbors", "scikit-learn"),
    "statsmodels": ("statsmodels.nonparametric.api", "statsmodels"),
    "KDEpy": ("KDEpy", "KDEpy"),
    "fastkde": ("fastkde", "fastkde"),
    "mlpack": ("mlpack", "mlpack"),
    "FIGTree": ("pyfigtree", "pyfigtree"),
    "FINUFFT": ("finufft", "finufft"),
    "NumPy": ("numpy", "numpy"),
}


def missing_packages():
    """Name -> why it cannot be imported. Importing the rest now keeps that out of their times."""
    missing = {}
    for name, (module, _) in PACKAGES.items():
        try:
            import_module(module)
        except (ImportError, OSError) as error:  # The second is for a C library that will not load.
            missing[name] = str(error).partition("\n")[0]
    return missing


@dataclass(frozen=True)
class Entry:
    """How one contender does one job."""

    run: Callable  # (points, knob) -> values; the points are all of the job's, unless `pointwise`
    knob: float | None = TOLERANCE
    sweep: tuple = TOLERANCES
    pointwise: bool = False  # Its time grows with the points, so some can stand for all.


def entries(job, missing=()):
    found = {name: enter(job) for name, enter in _ENTRANTS.items() if name not in missing}
    return {name: entry for name, entry in found.items() if entry}


def _kdefast(job):
    def run(points, rtol):
        options = {"kernel": job.kernel, "rtol": rtol}
        if job.case.size:
            grid = kdefast.density(
                job.data, job.h, size=job.case.size, limits=job.limits, **options
            )
            return grid.values.ravel()
        return kdefast.KDE(job.data, job.h, **options).pdf(_unless_samples(job, points))

    return Entry(run)


def _scipy(job):
    if job.kernel != "gaussian":
        return None
    factor = job.h / job.data.std(ddof=1) if job.dims == 1 else job.h
    return _exact(lambda points: peers.scipy_at(job.data, points, factor))


def _sklearn(job):
    return Entry(
        lambda points, rtol: peers.sklearn_at(job.data, points, job.h, rtol, job.kernel),
        pointwise=True,
    )


def _statsmodels(job):
    if job.kernel != "gaussian":
        return None
    if job.dims > 1:
        return _exact(lambda points: peers.statsmodels_at(job.data, points, job.h))
    if job.case.size:
        return Entry(lambda *_: peers.statsmodels_grid(job.data, job.h, job.case.size)[1], None, ())
    return _binned(
        job, lambda points, size: peers.statsmodels_interpolated(job.data, job.h, points, size)
    )


def _kdepy(job):
    if job.dims > 3:
        return None
    if job.case.size:
        return Entry(
            lambda nodes, _: peers.kdepy_grid(job.data, job.h, nodes, job.kernel)[1], None, ()
        )
    return _binned(
        job,
        lambda points, size: peers.kdepy_interpolated(job.data, job.h, points, size, job.kernel),
    )


def _mlpack(job):
    return Entry(
        lambda points, rtol: peers.mlpack_at(job.data, points, job.h, rtol, job.kernel),
        pointwise=True,
    )


def _figtree(job):
    if job.kernel != "gaussian" or job.width > FIGTREE_WIDTH:
        return None
    return Entry(lambda points, eps: peers.figtree_at(job.data, points, job.h, eps), pointwise=True)


def _finufft(job):
    if job.kernel != "gaussian" or job.dims > 3:
        return None
    return Entry(
        lambda points, eps: peers.finufft_at(job.data, job.h, _unless_samples(job, points), eps)
    )


def _numpy(job):
    if job.kernel != "gaussian" or not job.case.new:
        return None
    return _exact(lambda points: peers.numpy_blocked(job.data, points, job.h))


def _exact(at):
    return Entry(lambda points, _: at(points), None, (None,), pointwise=True)


def _binned(job, at):
    """The knob is the nodes to a bandwidth, on a grid that is neither tiny nor huge."""
    fewest, most = round(2 ** (6 / job.dims)), int(MOST_NODES ** (1 / job.dims))

    def size(resolution):
        return min(max(int(resolution * (job.width + 6)), fewest), most)

    sweep = {size(resolution) for resolution in RESOLUTIONS}
    return Entry(at, size(NODES_PER_BANDWIDTH), tuple(sorted(sweep)))


def _unless_samples(job, points):
    return None if points is job.data else points


_ENTRANTS = {
    "kdefast": _kdefast,
    "SciPy": _scipy,
    "scikit-learn": _sklearn,
    "statsmodels": _statsmodels,
    "KDEpy": _kdepy,
    "mlpack": _mlpack,
    "FIGTree": _figtree,
    "FINUFFT": _finufft,
    "NumPy": _numpy,
}
