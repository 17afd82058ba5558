"""A 2-D estimate, as contours or as coloured points."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgb, to_rgba
from numpy.typing import ArrayLike

from kdefast.arrays import Cloud, Flags, Indices
from kdefast.door.sample import Sample
from kdefast.estimators.base import Limits, Size
from kdefast.plot.frames import as_numbers, axes_or_current, dress, places
from kdefast.plot.subject import Subject, edged_grid, estimator_of, split_keywords
from kdefast.plot.thinning import one_per_cell

#: Keywords of a line that contours take too.
LINE_KEYWORDS = ("color", "c", "linewidth", "lw", "linestyle", "ls", "alpha")

_MOST_POINTS, _SCATTER_CELLS = 10_000, 200


def contours(
    data: Subject,
    masses: ArrayLike = (0.68, 0.95),
    *,
    ax: Axes | None = None,
    fill: bool = True,
    size: Size = None,
    limits: Limits = None,
    **keywords: Any,
) -> Axes:
    """Outline the smallest regions that hold given masses of a 2-D density. Bounds close them.

    Parameters
    ----------
    data : KDE, AdaptiveKDE, TransformedKDE or array_like, shape (n, 2)
    masses : float or sequence of float
        As for `KDE.levels`.
    ax : Axes, optional
        By default the current ones.
    fill : bool
        Tint the regions, the densest most.
    size, limits
        As for `KDE.grid`.
    **keywords
        Those of `KDE`, for raw data; a line's ``label``, ``color``, ``linewidth``, ``linestyle``
        and ``alpha``. The rest go to ``Axes.contour``.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kdefast, matplotlib.pyplot as plt
    >>> ax = kdefast.plot.contours([[0, 0]], [0.68, 0.95], bandwidth=1)
    >>> ax.collections[-1].levels.round(3)
    array([0.008, 0.051])
    >>> plt.close()
    """
    options, style = split_keywords(data, keywords)
    kde = estimator_of(data, options, "contours", 2)
    levels = np.unique(kde.levels(masses))
    if levels.size == 0:
        raise ValueError("masses is empty. Give at least one, such as 0.95.")
    nodes, values, edges = edged_grid(kde, size, limits)
    x, y = (np.pad(as_numbers(n), ends, "edge") for n, ends in zip(nodes, edges, strict=True))
    values = np.pad(values, edges)
    if limits is None:  # The view follows the grid, which goes far beyond the contours.
        across, up = (_around((values >= levels[0]).any(axis=other)) for other in (1, 0))
        x, y, values = x[across], y[up], values[across, up]

    ax = axes_or_current(ax)
    dress(ax, kde)
    # An empty line takes the next colour, and stands for the contours in a legend.
    (key,) = ax.plot([], [], **{k: style.pop(k) for k in (*LINE_KEYWORDS, "label") if k in style})
    colour, drawn = to_rgba(key.get_color(), key.get_alpha()), []
    if fill:
        depths = np.linspace(0, 0.4 * colour[3], len(levels) + 1)[1:]
        steps = [*levels, 2 * max(levels[-1], values.max())]
        drawn.append(ax.contourf(x, y, values.T, steps, colors=[(colour, d) for d in depths]))
    usual: dict[str, Any] = {"linewidths": key.get_linewidth(), "linestyles": key.get_linestyle()}
    if "cmap" not in style:
        usual["colors"] = [colour]
    drawn.append(ax.contour(x, y, values.T, levels, **(usual | style)))
    for each in drawn:  # Without a margin, the frame would hide a contour along a bound.
        each.sticky_edges.x[:] = each.sticky_edges.y[:] = []
    ax.autoscale_view(tight=False)
    return ax


def scatter(data: Subject, *, ax: Axes | None = None, **keywords: Any) -> Axes:
    """Draw 2-D samples coloured by their density, the densest on top.

    Of more than 10,000 it draws that many at random, and one from each occupied cell of a 200 x 200
    raster. So dense parts are covered, and every lone point shows.

    Parameters
    ----------
    data : KDE, AdaptiveKDE, TransformedKDE or array_like, shape (n, 2)
    ax : Axes, optional
        By default the current ones. For a colour bar, the points are ``ax.collections[-1]``.
    **keywords
        Those of `KDE`, for raw data; ``label``; and ``color``, whose shades are used unless there
        is a ``cmap``. The rest go to ``Axes.scatter``.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kdefast, matplotlib.pyplot as plt
    >>> ax = kdefast.plot.scatter([[0, 0], [0, 1], [3, 0]], bandwidth=1, cmap="viridis")
    >>> ax.collections[-1].get_array().data.round(3)
    array([0.054, 0.086, 0.086])
    >>> plt.close()
    """
    options, style = split_keywords(data, keywords)
    kde = estimator_of(data, options, "scatter", 2)
    sample = kde._model.sample
    points = sample.cloud.points[_rows_to_draw(sample)]
    densities = kde._model.at(Cloud.of(points), False)
    order = np.argsort(densities)

    ax = axes_or_current(ax)
    dress(ax, kde)
    (key,) = ax.plot([], [], "o", **{k: style.pop(k) for k in ("color", "label") if k in style})
    hue = np.array(to_rgb(key.get_color()))
    shades = LinearSegmentedColormap.from_list("shades", [0.5 + hue / 2, hue, 0.3 * hue])
    usual: dict[str, Any] = {"s": 6 if len(points) > 1000 else 16, "cmap": shades}
    if not style.keys() & {"lw", "linewidth", "edgecolor", "edgecolors", "ec", "marker"}:
        usual["linewidths"] = 0
    x, y = places(kde._schema, points[order])
    dots = ax.scatter(x, y, c=densities[order], **(usual | style))
    if "cmap" in style:
        key.set_color(dots.get_cmap()(0.5))
    return ax


def _around(flags: Flags) -> slice:
    """From the first that is set to the last, and a little more."""
    found = np.flatnonzero(flags)
    if found.size == 0:
        return slice(None)
    air = 2 + (found[-1] - found[0]) // 20
    return slice(max(found[0] - air, 0), found[-1] + air + 1)


def _rows_to_draw(sample: Sample) -> Indices:
    cloud = sample.cloud
    if len(cloud.points) <= _MOST_POINTS:
        return np.arange(len(cloud.points))
    # An outlier can squeeze the rest into a few cells. These are there for whoever zooms in.
    some = np.random.default_rng(0).choice(len(cloud.points), _MOST_POINTS, replace=False)
    return np.union1d(some, one_per_cell(sample, cloud.low, cloud.high, _SCATTER_CELLS)[0])
