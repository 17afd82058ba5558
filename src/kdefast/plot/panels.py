"""The corner plot: each column, and each pair of them."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from kdefast.door.options import read_probabilities
from kdefast.door.schema import Schema
from kdefast.estimators.distribution import Distribution
from kdefast.kde import KDE
from kdefast.plot.curves import curve
from kdefast.plot.frames import name_of
from kdefast.plot.planes import LINE_KEYWORDS, contours
from kdefast.plot.subject import Subject, part_of, split_keywords, turn_of

_PANEL_INCHES = 1.8


def corner(
    data: Subject,
    masses: ArrayLike = (0.68, 0.95),
    *,
    figure: Figure | None = None,
    band: bool | None = None,
    fill: bool = True,
    **keywords: Any,
) -> Figure:
    """Draw the density of each column, and below them the contours of each pair.

    From raw data each panel selects its own bandwidth, as one for all d columns is too wide for one
    or two. From an estimate, or a bandwidth in numbers, each has its block of H. With the Gaussian
    kernel and reflection, that is the marginal.

    Parameters
    ----------
    data : KDE, AdaptiveKDE, TransformedKDE or array_like, shape (n, d)
    masses, fill
        As for `contours`.
    figure : Figure, optional
        An empty one, or a corner plot of the same columns to draw over. By default a new one.
    band : bool, optional
        As for `curve`.
    **keywords
        Those of `KDE`, for raw data. The rest go to ``Axes.plot``, and the contours follow the
        line's colour, width and style. A ``label`` shows in ``figure.legend()``.

    Returns
    -------
    Figure

    Examples
    --------
    >>> import kdefast, matplotlib.pyplot as plt, numpy as np
    >>> chain = np.random.default_rng(0).exponential(size=(1000, 2))
    >>> figure = kdefast.plot.corner(chain, bounds={0: (0, None)}, n_effective=300)
    >>> len(figure.axes)
    3
    >>> plt.close()
    """
    options, style = split_keywords(data, keywords)
    selector = None
    if isinstance(data, Distribution):
        kde = data
    else:
        if isinstance(bandwidth := options.pop("bandwidth", "auto"), str):
            selector, bandwidth = bandwidth, 1.0  # No panel uses it.
        kde = KDE(data, bandwidth, **options)
    schema = kde._schema
    if schema.dims < 2:
        raise ValueError("corner draws data of two or more columns, but this is 1-D. Use curve.")
    singles = [part_of(kde, [axis], selector) for axis in range(schema.dims)]
    widest = read_probabilities(masses, "masses").max(initial=0.95)
    limits = [_view(single, max((1 - widest) / 20, 1e-6)) for single in singles]

    if figure is None:
        import matplotlib.pyplot as plt

        figure = plt.figure(figsize=(0.6 + _PANEL_INCHES * schema.dims,) * 2, layout="constrained")
    panels = _panels_in(figure, schema) if figure.axes else _new_panels(figure, schema)
    label = style.pop("label", None)
    outline = {k: style[k] for k in LINE_KEYWORDS if k in style}
    for (row, column), ax in panels.items():
        if row == column:
            named = style | {"label": label if row == 0 else None}
            curve(singles[row], ax=ax, band=band, rug=False, limits=[limits[row]], **named)
            ax.set_ylabel("")
        else:
            pair, box = part_of(kde, [column, row], selector), [limits[column], limits[row]]
            contours(pair, masses, ax=ax, fill=fill, limits=box, **outline)
        ax.label_outer()
    return figure


def _view(single: Distribution, tail: float) -> tuple[Any, Any]:
    """All but thin tails, which would leave the contours a speck."""
    if (turn := turn_of(single, 0)) is not None:
        return turn[0], turn[1]
    low, high = single.ppf([tail, 1 - tail])
    return low - (high - low) / 10, high + (high - low) / 10


def _new_panels(figure: Figure, schema: Schema) -> dict[tuple[int, int], Axes]:
    cells = figure.add_gridspec(schema.dims, schema.dims)
    panels: dict[tuple[int, int], Axes] = {}
    for row, column in _places(schema.dims):
        panels[row, column] = ax = figure.add_subplot(
            cells[row, column],
            sharex=panels.get((column, column)),
            sharey=panels.get((row, 0)) if column < row else None,
            label=_tag(schema, row, column),
        )
        ax.locator_params(nbins=4)
        if row == column:
            ax.set_yticks([])
    return panels


def _panels_in(figure: Figure, schema: Schema) -> dict[tuple[int, int], Axes]:
    found = {ax.get_label(): ax for ax in figure.axes if str(ax.get_label()).startswith("corner ")}
    tags = {place: _tag(schema, *place) for place in _places(schema.dims)}
    if found.keys() != set(tags.values()):
        raise ValueError(
            "the figure must be empty, or hold a corner plot of the same columns in the same order."
        )
    return {place: found[tag] for place, tag in tags.items()}


def _places(dims: int) -> list[tuple[int, int]]:
    return [(row, column) for row in range(dims) for column in range(row + 1)]


def _tag(schema: Schema, row: int, column: int) -> str:
    """By which a later call knows the panel."""
    return f"corner {row} {column} {name_of(schema, row)} {name_of(schema, column)}"
