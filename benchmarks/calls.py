"""Every public call and adapter, as a function of a case, from the raw data to the result."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import stats

import kdefast
from kdefast import AdaptiveKDE, Sketch, TransformedKDE, density, select_bandwidth
from kdefast.compat.kdepy import FFTKDE
from kdefast.compat.matplotlib import GaussianKDE
from kdefast.compat.mlpack import kde as mlpack_kde
from kdefast.compat.scipy import gaussian_kde
from kdefast.compat.sklearn import KernelDensity
from kdefast.compat.statsmodels import KDEMultivariate, KDEUnivariate


class Call(NamedTuple):
    run: Callable
    most_dims: int = 3
    largest: float = 1e6  # Of n.


def kde(case, **options):
    return kdefast.KDE(case.data, case.h, **case.options, **options)


def rows(case):
    return np.asarray(case.data).reshape(len(case.data), -1)


@lru_cache(maxsize=8)
def uniform(*shape):
    return np.random.default_rng(1).uniform(-1, 1, shape)


def round_the_data(case):
    """A tenth as many points as the data, spread evenly to well beyond its bulk."""
    return rows(case)[0] + 6 * uniform(len(case.data) // 10, rows(case).shape[1])


def grid(case, **options):
    size = (1024, 256, 64)[rows(case).shape[1] - 1]
    return density(case.data, case.h, size=size, **case.options, **options)


def select(selector):
    return lambda case: select_bandwidth(case.data, selector, weights=case.weights)


def bounded(boundary):
    def run(case):
        folded = case._replace(data=abs(case.data))
        return kde(folded, bounds=(0, None), boundary=boundary).pdf()

    return run


def signed_sum(case):
    weights = uniform(len(case.data))
    return kdefast.kernel_sum(case.data, case.data, case.h, weights=weights, rtol=case.rtol)


def sketched(case):
    sketch = Sketch(case.h)
    sketch.update(case.data, case.weights)
    return sketch.estimate(case.h).pdf(case.data[:1000])


def deconvolved(case):
    return kdefast.deconvolve(case.data, stats.laplace(scale=0.01), weights=case.weights, size=1024)


def by_scipy(case):
    return gaussian_kde(rows(case).T, weights=case.weights)(rows(case).T)


def by_sklearn(case):
    fitted = KernelDensity(bandwidth=case.h).fit(rows(case), sample_weight=case.weights)
    return fitted.score_samples(rows(case))


def by_statsmodels(case):
    if rows(case).shape[1] == 1:
        return KDEUnivariate(case.data).fit(bw=case.h).density
    dims = rows(case).shape[1]
    return KDEMultivariate(rows(case), "c" * dims, [case.h] * dims, rng=0).pdf()


def by_mlpack(case):
    return mlpack_kde(reference=rows(case), query=rows(case), bandwidth=case.h, rel_error=case.rtol)


CALLS = {
    "density": Call(grid, largest=1e7),
    "density, defaults": Call(lambda c: density(c.data, **c.options), largest=1e7),
    "density, epanechnikov": Call(lambda c: grid(c, kernel="epanechnikov")),
    "pdf": Call(lambda c: kde(c).pdf(), largest=1e7),
    "pdf, leave one out": Call(lambda c: kde(c).pdf(leave_one_out=True)),
    "pdf, epanechnikov": Call(lambda c: kde(c, kernel="epanechnikov").pdf(), 2),
    "logpdf, scattered": Call(lambda c: kde(c).logpdf(round_the_data(c))),
    "kernel_sum, signed": Call(signed_sum, largest=1e7),
    "select auto": Call(select("auto"), largest=1e7),
    "select isj": Call(select("isj"), 2),
    "select lscv": Call(select("lscv"), 2),
    "select mlcv": Call(select("mlcv"), 1),
    "cv_score": Call(lambda c: kdefast.cv_score(c.data, [c.h, 2 * c.h], weights=c.weights)),
    "cdf": Call(lambda c: kde(c).cdf(c.data), 1, 1e7),
    "ppf": Call(lambda c: kde(c).ppf(abs(uniform(len(c.data)))), 1, 1e7),
    "probability": Call(lambda c: kde(c).probability(rows(c)[0].squeeze(), None)),
    "sample": Call(lambda c: kde(c).sample(len(c.data), 0)),
    "covariance": Call(lambda c: kde(c).covariance),
    "gradient": Call(lambda c: kde(c).gradient()),
    "hessian": Call(lambda c: kde(c).hessian(), 2),
    "stderr": Call(lambda c: kde(c).stderr(c.data), 2),
    "levels": Call(lambda c: kde(c).levels([0.68, 0.95])),
    "cluster": Call(lambda c: kde(c).cluster(), 2, 1e5),
    "characteristic": Call(lambda c: kde(c).characteristic_function(round_the_data(c)[:1000])),
    "reflected": Call(bounded("reflect")),
    "local linear": Call(bounded("linear"), 2),
    "sample point": Call(lambda c: AdaptiveKDE(c.data, c.h, **c.options).pdf(), 2),
    "balloon": Call(lambda c: AdaptiveKDE(c.data, c.h, kind="balloon").pdf(c.data[:1000]), 2),
    "transformed": Call(lambda c: TransformedKDE(abs(c.data) + 0.01, "log", **c.options).pdf(), 2),
    "Sketch": Call(sketched, largest=1e7),
    "deconvolve": Call(deconvolved, 1, 1e7),
    "SciPy adapter": Call(by_scipy),
    "scikit-learn adapter": Call(by_sklearn, 2),
    "statsmodels adapter": Call(by_statsmodels, 2),
    "KDEpy adapter": Call(lambda c: FFTKDE(bw=c.h).fit(rows(c), c.weights).evaluate(), 2),
    "Matplotlib adapter": Call(lambda c: GaussianKDE(rows(c).T)(rows(c)[:100].T), 1),
    "mlpack adapter": Call(by_mlpack, 2),
}
