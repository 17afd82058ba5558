"""A cross-validation score against the bandwidth."""

from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from kdefast.arrays import Floats
from kdefast.bandwidth.given import read_bandwidth, read_bandwidths
from kdefast.door.bounds import Bounds, Period, confined
from kdefast.door.options import read_nan_policy
from kdefast.door.sample import Sample, read_sample
from kdefast.door.schema import Schema
from kdefast.estimators.base import Estimator
from kdefast.plot.frames import axes_or_current, name_of
from kdefast.selection import cv_score, select_bandwidth
from kdefast.sums.metric import Metric


def cv_curve(
    data: ArrayLike,
    bandwidths: ArrayLike | None = None,
    criterion: str = "lscv",
    *,
    ax: Axes | None = None,
    base: ArrayLike | None = None,
    kernel: str = "gaussian",
    weights: ArrayLike | None = None,
    n_effective: float | None = None,
    bounds: Bounds = None,
    period: Period = None,
    nan_policy: str = "raise",
    **style: Any,
) -> Axes:
    """Draw `cv_score` against the bandwidth, and mark the best of those drawn.

    The mark is a dot, or an arrowhead if it is at an end of the curve, past which may lie better.

    Parameters
    ----------
    data : array_like, shape (n,) or (n, d)
    bandwidths : sequence of float, optional
        In one dimension, values of h. Above, multiples m of the base, for the matrices ``m^2 H``.
        By default from a quarter of the base (a half, above one dimension) to twice it.
    criterion, kernel, weights, n_effective, bounds, period, nan_policy
        As for `cv_score`.
    ax : Axes, optional
        By default the current ones.
    base : float or array_like, optional
        A bandwidth. By default the criterion's own choice or, if it has none, that of ``"auto"``.
    **style
        For ``Axes.plot``.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kdefast, matplotlib.pyplot as plt, numpy as np
    >>> data = np.random.default_rng(0).normal(size=1000)
    >>> ax = kdefast.plot.cv_curve(data, [0.01, 0.3, 1.0])
    >>> ax.lines[-1].get_xdata()
    array([0.3])
    >>> plt.close()
    """
    if isinstance(data, Estimator):
        raise TypeError("cv_curve compares bandwidths, so it takes the data and not an estimate.")
    sample = read_sample(data, weights, n_effective, read_nan_policy(nan_policy), own=False)
    sample, schema = confined(sample, bounds, period, "reflect"), sample.rows.schema
    options: dict[str, Any] = {"kernel": kernel, "weights": weights, "n_effective": n_effective}
    options |= {"bounds": bounds, "period": period, "nan_policy": nan_policy}

    if schema.dims == 1 and bandwidths is not None:
        x = np.sort([metric.scales[0] for metric in read_bandwidths(bandwidths, schema)[0]])
        tried = list(x)
    else:
        chosen = _choice(data, criterion, options) if base is None else base
        metric = read_bandwidth(chosen, schema)
        x = _usual_multiples(sample, metric) if bandwidths is None else _read_multiples(bandwidths)
        tried = [metric.times(multiple).as_bandwidth() for multiple in x]
        x = x * metric.scales[0] if schema.dims == 1 else x
    if not tried:
        raise ValueError("there are no bandwidths to score.")
    scores = cv_score(data, tried, criterion, **options)
    is_gain = criterion.lower() == "mlcv"
    best = int(np.argmax(scores) if is_gain else np.argmin(scores))

    ax = axes_or_current(ax)
    (line,) = ax.plot(x, scores, **style)
    marker = {0: "<", len(x) - 1: ">"}.get(best, "o")
    ax.plot(x[[best]], scores[[best]], marker, color=line.get_color())
    _dress_bandwidth_axis(ax, schema)
    ax.set_ylabel(ax.get_ylabel() or f"{criterion} ({'higher' if is_gain else 'lower'} is better)")
    return ax


def _dress_bandwidth_axis(ax: Axes, schema: Schema) -> None:
    ax.set_xscale("log")
    low, high = ax.get_xlim()
    ticks = (1,) if high > 1000 * low else (1, 2, 5) if high > 12 * low else (1, 1.5, 2, 3, 5, 7)
    ax.xaxis.set_major_locator(ticker.LogLocator(subs=ticks))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(ticker.NullFormatter())
    across = "bandwidth, as a multiple of the base"
    if schema.dims == 1:
        name = name_of(schema, 0)
        across = "bandwidth" + f" of {name}" * bool(name) + " (s)" * bool(schema.times)
    ax.set_xlabel(ax.get_xlabel() or across)


def _choice(data: ArrayLike, criterion: str, options: dict[str, Any]) -> float | Floats:
    try:
        return select_bandwidth(data, criterion, **options)
    except (ValueError, NotImplementedError):  # The curve may show why it has none.
        return select_bandwidth(data, **options)


def _usual_multiples(sample: Sample, metric: Metric) -> Floats:
    """The error grows as ``m^-d`` to the left and ``m^4`` to the right, so both arms show."""
    multiples = 2 ** (np.arange(-16 if len(metric.scales) == 1 else -8, 9) / 8)
    for interval in sample.domain.intervals if sample.domain else ():
        multiples = multiples[multiples * metric.scales[interval.axis] <= interval.length]
    return multiples


def _read_multiples(given: ArrayLike) -> Floats:
    multiples = np.asarray(given, float)
    if multiples.ndim != 1 or not (np.isfinite(multiples) & (multiples > 0)).all():
        raise ValueError(
            "above one dimension, bandwidths must be a sequence of positive multiples of one "
            "bandwidth. Pass that as base."
        )
    return np.sort(multiples)
