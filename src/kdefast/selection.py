"""Choosing a bandwidth, and the scores by which cross-validation chooses."""

import numpy as np
from numpy.typing import ArrayLike

from kdefast.arrays import Floats
from kdefast.bandwidth.forms import FORMS
from kdefast.bandwidth.given import read_bandwidths
from kdefast.bandwidth.scores import CRITERIA
from kdefast.bandwidth.seam import unrolled
from kdefast.bandwidth.selectors import SELECTORS
from kdefast.door.bounds import Bounds, Period, confined
from kdefast.door.options import read_name, read_nan_policy
from kdefast.door.sample import read_sample
from kdefast.kernels import KERNELS_AND_ALIASES
from kdefast.tasks import tracked


def select_bandwidth(
    data: ArrayLike,
    selector: str = "auto",
    *,
    kernel: str = "gaussian",
    weights: ArrayLike | None = None,
    n_effective: float | None = None,
    bounds: Bounds = None,
    period: Period = None,
    boundary: str = "reflect",
    form: str = "full",
    nan_policy: str = "raise",
) -> float | Floats:
    """Choose a bandwidth from the data.

    Parameters
    ----------
    data : array_like, shape (n,) or (n, d)
    selector : str
        - ``"auto"``: ``"sj"`` in 1-D, ``"plugin"`` in 2-D and 3-D, and above that the normal rule,
          guarded against outliers, rounding and far-apart modes. It answers for any data with
          spread in every direction.
        - ``"sj"`` (Sheather-Jones, 1-D), ``"plugin"`` and ``"isj"`` (improved Sheather-Jones, 1-D
          and 2-D) estimate the density's curvature.
        - ``"lscv"``, ``"mlcv"``, ``"bcv"`` (1-D) and ``"scv"`` are least-squares, likelihood,
          biased and smoothed cross-validation.
        - ``"silverman"``, ``"normal"`` and ``"scott"`` are rules of thumb. Unlike the others, they
          make no allowance for rounded or tied values.
    kernel, weights, n_effective, nan_policy
        As for `KDE`.
    bounds, period, boundary
        As for `KDE`. The choice is for the reflected estimate; ``boundary="linear"`` only keeps H
        to what that kernel can use. The rules ignore bounds.
    form : {"full", "diagonal", "scalar"}
        The freedom of H above one dimension. ``"scalar"`` is ``h^2 I``.

    Returns
    -------
    float or ndarray, shape (d, d)
        h in one dimension and otherwise H, to pass to `KDE` with the same kernel.

    Raises
    ------
    ValueError
        If the selector has no answer for this data. The message says why.
    NotImplementedError
        Above three dimensions, from ``"plugin"``, ``"lscv"`` and ``"scv"``, if the data reaches a
        bound or goes round a period.

    Examples
    --------
    >>> import kdefast, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> two_modes = rng.normal(size=10_000) + rng.choice([-4, 4], 10_000)
    >>> [round(kdefast.select_bandwidth(two_modes, name), 1) for name in ("auto", "scott")]
    [0.2, 0.7]
    >>> kdefast.select_bandwidth(two_modes.reshape(-1, 2), "lscv", form="diagonal").round(1)
    array([[0.1, 0. ],
           [0. , 0.1]])
    """
    chosen = read_name(selector, "selector", SELECTORS)
    radial = read_name(kernel, "kernel", KERNELS_AND_ALIASES)
    shape = read_name(form, "form", FORMS)
    omit = read_nan_policy(nan_policy)
    sample = read_sample(data, weights, n_effective, omit, own=False, in_place=True)
    sample = confined(sample, bounds, period, boundary)
    return chosen.select(sample, radial, shape).as_bandwidth()


def cv_score(
    data: ArrayLike,
    bandwidths: ArrayLike,
    criterion: str = "lscv",
    *,
    kernel: str = "gaussian",
    weights: ArrayLike | None = None,
    n_effective: float | None = None,
    bounds: Bounds = None,
    period: Period = None,
    nan_policy: str = "raise",
) -> Floats:
    """A cross-validation score for each of several bandwidths.

    Parameters
    ----------
    data : array_like, shape (n,) or (n, d)
    bandwidths : sequence
        Each is a number h, one number per axis, or a matrix H. A number alone gives one score.
    criterion : {"lscv", "mlcv", "bcv", "scv"}
        ``"lscv"`` is the integral of ``f^2`` less twice the mean leave-one-out density, to 1e-6 of
        that integral. ``"mlcv"`` is the mean leave-one-out log density, to 1e-6; for it alone,
        higher is better. ``"bcv"`` (1-D) and ``"scv"`` estimate the mean integrated squared error,
        and need the Gaussian kernel. ``"scv"`` alone allows for ties, as its selector does.
    kernel, weights, n_effective, nan_policy
        As for `KDE`.
    bounds, period
        As for `KDE`. The scores are those of the reflected estimate.

    Returns
    -------
    ndarray, shape (len(bandwidths),)

    Raises
    ------
    NotImplementedError
        For ``"lscv"``, if H correlates an axis whose bounds it reaches, or in 1-D if a kernel other
        than the Gaussian reaches a bound or goes round a period. For ``"scv"``, if the data reaches
        a bound and H is correlated, and where its selector does.

    Examples
    --------
    >>> import kdefast, numpy as np
    >>> data = np.random.default_rng(0).normal(size=1000)
    >>> kdefast.cv_score(data, [0.01, 0.3, 1.0]).round(2)
    array([-0.27, -0.29, -0.27])
    """
    scores = read_name(criterion, "criterion", CRITERIA)
    radial = read_name(kernel, "kernel", KERNELS_AND_ALIASES)
    sample = read_sample(data, weights, n_effective, read_nan_policy(nan_policy), own=False)
    sample = unrolled(confined(sample, bounds, period, "reflect"))
    metrics, shape = read_bandwidths(bandwidths, sample.rows.schema)
    for metric in metrics:
        metric.require_measurable(sample.cloud, "data")
    # From narrow to wide, what is built for one bandwidth serves the next few.
    order = np.argsort([metric.log_volume for metric in metrics])
    found = np.empty(len(metrics))
    scored = scores(sample, [metrics[i] for i in order], radial)
    found[order] = list(tracked(scored, "scoring", len(order)))
    return found.reshape(shape)[()]
