"""The densities that bound the regions of highest density."""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from kdefast.arrays import Cloud, Floats
from kdefast.grid import values_on
from kdefast.model import Model
from kdefast.tasks import tracked

_SIDES = (1 << 16, 512, 128)  # Of the grid, in one, two and three dimensions.
_STEPS = (16, 2, 1.5)  # The fewest that it may have in a bandwidth.
_DEPTH = 20.0  # The grid ends where a kernel is down to exp(-this).
_DRAWS, _MOST_DRAWS = 1 << 18, 1 << 24
_LEAST_OUTSIDE = 1000  # Draws, beyond the widest region.


def levels(model: Model, draw: Callable[[int, Generator], Floats], masses: Floats) -> Floats:
    """By a grid if one of modest size resolves the whole estimate, and otherwise by draws."""
    tails = 1 - masses
    thinnest = tails.min(where=tails > 0, initial=1.0)
    if _LEAST_OUTSIDE / thinnest > _MOST_DRAWS:
        raise ValueError(
            f"a mass of 1 - {thinnest:.2g} is too near 1 to find its level. The limit is "
            f"1 - {_LEAST_OUTSIDE / _MOST_DRAWS:.0e}."
        )
    if (found := _on_grid(model)) is not None:
        running = np.cumsum(found)
        return np.where(tails > 0, np.interp(tails * running[-1], running - found / 2, found), 0.0)

    dims = model.sample.rows.schema.dims
    count = max(_DRAWS if dims <= 3 else _DRAWS // 4, math.ceil(_LEAST_OUTSIDE / thinnest))
    rng, parts = np.random.default_rng(0), tracked(range(math.ceil(count / _DRAWS)), "levels")
    drawn = [model.at(Cloud.of(draw(min(count, _DRAWS), rng)), False) for _ in parts]
    ordered = np.sort(np.concatenate(drawn))
    return np.where(tails > 0, ordered[(tails * (len(ordered) - 1)).round().astype(np.intp)], 0.0)


def _on_grid(model: Model) -> Floats | None:
    """The densities at the middles of equal cells, in rising order."""
    cloud = model.sample.cloud
    if (dims := len(cloud.low)) > len(_SIDES):
        return None
    axes, log_cell, side = [], 0.0, _SIDES[dims - 1]
    finest = min(1.0, math.sqrt(model.kernel.variance(dims))) / _STEPS[dims - 1]
    for axis, width in enumerate(model.widths()):
        low, high = model.covering(axis, cloud.low[axis], cloud.high[axis], _DEPTH)
        step = (high - low) / side
        if not 1e3 * math.ulp(max(-low, high)) < step <= finest * width:
            return None
        axes.append(low + (np.arange(side) + 0.5) * step)
        log_cell += math.log(step)
    values = np.sort(values_on(model, axes), axis=None)
    # A peak that is narrower than the bandwidth, as a transform can make, shows in the total.
    return values if abs(np.log(values.sum()) + log_cell) < 1e-3 else None
