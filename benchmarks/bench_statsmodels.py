"""The statsmodels adapter against statsmodels, from raw arrays to the result.

Each error is the largest difference from statsmodels' result, over its largest value. For `fit`
that is statsmodels' own binning error, and its `icdf` is another quantity: the data's quantiles.
"""

from functools import cache

import numpy as np
import pytest
from statsmodels.nonparametric import api

from kdefast.compat import statsmodels as adapter

LIBRARIES = {"kdefast": adapter, "statsmodels": api}
BANDWIDTHS = {"c": 0.3, "o": 0.3, "u": 0.2}


@cache
def table(types, n):
    rng = np.random.default_rng(0)
    columns = rng.normal(size=n) + rng.normal(size=(len(types), n))
    return np.column_stack(
        [
            x if kind == "c" else x.round().clip(-1, 1)
            for x, kind in zip(columns, types, strict=True)
        ]
    )


def univariate(read, **options):
    return lambda library, n: read(library.KDEUnivariate(table("c", n)[:, 0]).fit(**options))


def mixed(types, read, bw=None):
    """A bar in `types` separates the dependent variables from the given ones."""
    first, _, given = types.partition("|")
    bw = bw or np.array([BANDWIDTHS[kind] for kind in first + given])

    def run(library, n):
        data = table(first + given, n)
        if not given:
            return read(library.KDEMultivariate(data, types, bw, rng=0))
        endog, exog = np.split(data, [len(first)], axis=1)
        return read(library.KDEMultivariateConditional(endog, exog, first, given, bw, rng=0))

    return run


JOBS = {
    "fit": (univariate(lambda kde: kde.density), 10**6),
    "fit, given bw": (univariate(lambda kde: kde.density, bw=0.3), 10**6),
    "fit, epa": (univariate(lambda kde: kde.density, kernel="epa", fft=False), 3000),
    "fit + evaluate": (univariate(lambda kde: kde.evaluate(kde.endog)), 3000),
    "fit + cdf": (univariate(lambda kde: kde.cdf), 1000),
    "fit + icdf": (univariate(lambda kde: kde.icdf), 10**5),
    "fit + entropy": (univariate(lambda kde: kde.entropy), 10**5),
    "pdf, ccuo": (mixed("ccuo", lambda kde: kde.pdf()), 2000),
    "pdf at a point, cc": (mixed("cc", lambda kde: kde.pdf([0.0, 0.0])), 10**5),
    "cdf, cu": (mixed("cu", lambda kde: kde.cdf()), 2000),
    "cv_ml, cu": (mixed("cu", lambda kde: kde.bw, "cv_ml"), 300),
    "cv_ls, c": (mixed("c", lambda kde: kde.bw, "cv_ls"), 500),
    "pdf, c given cu": (mixed("c|cu", lambda kde: kde.pdf()), 2000),
    "imse, c given c": (mixed("c|c", lambda kde: kde.imse(kde.bw)), 200),
}


@cache
def expected(name, n):
    return JOBS[name][0](api, n)


@pytest.mark.filterwarnings("ignore:invalid value encountered in log")  # statsmodels' cv_ml
@pytest.mark.benchmark(min_rounds=1, max_time=0.15)
@pytest.mark.parametrize("contender", LIBRARIES)
@pytest.mark.parametrize(
    ("name", "n"), [(name, n) for name, (_, large) in JOBS.items() for n in (100, large)]
)
def test_adapter(race, name, n, contender):
    def error_of(found):
        if contender == "statsmodels":
            return 0.0
        return np.max(abs(found - expected(name, n))) / np.max(np.abs(expected(name, n)))

    run, library = JOBS[name][0], LIBRARIES[contender]
    race(f"statsmodels {name}, n = {n}", 1, contender, lambda: run(library, n), error_of, "min")
