"""A 1-D estimate as a curve."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from numpy.typing import NDArray

from kdefast.arrays import Floats
from kdefast.estimators.base import Limits, Size
from kdefast.estimators.distribution import Distribution
from kdefast.plot.frames import as_numbers, axes_or_current, density_label, dress, places
from kdefast.plot.subject import Subject, edged_grid, estimator_of, split_keywords
from kdefast.plot.thinning import one_per_cell

_RUG_CELLS = 2000
_RUG_HEIGHT = 0.03  # Of the axes.
_RUG = "_rug"  # Legends pass over a label that starts so.


def curve(
    data: Subject,
    *,
    ax: Axes | None = None,
    band: bool | None = None,
    rug: bool = True,
    size: Size = None,
    limits: Limits = None,
    **keywords: Any,
) -> Axes:
    """Draw a 1-D density, with its error band and a rug. At a bound it drops to zero.

    Parameters
    ----------
    data : KDE, AdaptiveKDE, TransformedKDE or array_like, shape (n,)
    ax : Axes, optional
        By default the current ones.
    band : bool, optional
        Shade two `stderr` either side, which shows the noise and not the bias. By default, if the
        estimate has standard errors.
    rug : bool
        Mark the samples that are within the limits. Those in the same 2000th of that range share a
        tick, which is darker for more weight, so big data is quick and lone points still show.
    size, limits
        As for `KDE.grid`.
    **keywords
        Those of `KDE`, for raw data. The rest go to ``Axes.plot``.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kdefast, matplotlib.pyplot as plt, numpy as np
    >>> waits = np.random.default_rng(0).exponential(size=1000)
    >>> ax = kdefast.plot.curve(waits, bounds=(0, None), label="waits")
    >>> ax.lines[0].get_xydata()[0]
    array([0., 0.])
    >>> plt.close()
    """
    options, style = split_keywords(data, keywords)
    kde = estimator_of(data, options, "curve", 1)
    (nodes,), values, (edges,) = edged_grid(kde, size, limits)
    errors = _errors(kde, nodes, band)

    ax, x = axes_or_current(ax), as_numbers(nodes)
    dress(ax, kde)
    (line,) = ax.plot(np.pad(x, edges, "edge"), np.pad(values, edges), **style)
    line.sticky_edges.y.append(0)
    ax.update_datalim([(x[0], 0)])
    if errors is not None:
        low, high = np.maximum(values - 2 * errors, 0), values + 2 * errors
        ax.fill_between(x, low, high, color=line.get_color(), alpha=0.25, linewidth=0)
    if rug:
        _draw_rug(ax, kde, nodes, line.get_color())
    ax.set_ylabel(ax.get_ylabel() or density_label(kde._schema))
    return ax


def _errors(kde: Distribution, nodes: NDArray[Any], band: bool | None) -> Floats | None:
    if band is not None and not band:
        return None
    try:
        return kde.stderr(nodes[:, None]).ravel()
    except (NotImplementedError, ValueError):
        if band:
            raise
        return None


def _draw_rug(ax: Axes, kde: Distribution, nodes: NDArray[Any], colour: Any) -> None:
    sample = kde._model.sample
    low, high = kde._schema.measure_axis(nodes[[0, -1]], 0)
    rows, weights = one_per_cell(sample, [low], [high], _RUG_CELLS)
    (x,) = places(kde._schema, sample.cloud.points[rows])
    # As dark as half-transparent ticks, one for each sample of average weight, but never unseen.
    shades = np.repeat(to_rgba_array(colour), len(x), axis=0)
    shades[:, 3] = 1 - 0.5 ** (weights / sample.total * len(sample.cloud.points)).clip(0.2, 50)
    foot = _RUG_HEIGHT * sum(other.get_label() == _RUG for other in ax.collections)
    ticks = [[(place, foot), (place, foot + _RUG_HEIGHT)] for place in x]
    transform = ax.get_xaxis_transform()
    marks = LineCollection(ticks, colors=shades, linewidths=0.8, transform=transform, label=_RUG)
    ax.add_collection(marks, autolim=False)
