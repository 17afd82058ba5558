"""Weighted nodes that stand for the points that were spread onto a sketch's tiles."""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from kdefast import _core
from kdefast.arrays import Floats, label_rows, rows_at_marks
from kdefast.pairs.lags import Part
from kdefast.streaming.tiles import ORDER, Tiles
from kdefast.sums.spline import gaussian_taps, spline_spectrum

#: Of the spline, in squared steps. Each of its alias zeros adds some to the B-spline's.
SPLINE_VARIANCE = ORDER / 12 + _core.alias_zeros(ORDER) / (2 * math.pi**2)

_TILES_A_SIDE = (1024, 32, 6)  # Of the blocks that are filtered at once.


def plain(tiles: Tiles) -> Part:
    """They are the points under the spline."""
    return _filtered(tiles, np.ones(1), 1, 0.0)


def sharpened(tiles: Tiles) -> Part:
    """Their weights are signed, and smooth functions see them as the points themselves."""
    return _filtered(tiles, _sharpening(), 1, None)


def blurred(tiles: Tiles, width: float, stride: int, least: float) -> Part:
    """They are the points under a Gaussian, so many steps wide, at every `stride` nodes.

    Those with less than the share `least` of the heaviest are left out.
    """
    reach = math.ceil(width * math.sqrt(-2 * math.log(least)))
    return _filtered(tiles, stride * gaussian_taps(ORDER, width, reach, blurs=1), stride, least)


def thinned(part: Part, count: int) -> Part:
    """At most so many of them, at even steps of their weight."""
    if len(part.points) <= count:
        return part
    running = np.cumsum(part.masses())
    rows = rows_at_marks(running, np.arange(count), count)
    return Part(part.points[rows], np.full((count, 1), running[-1] / count))


@cache
def _sharpening() -> Floats:
    """One over the spline's spectrum at low frequencies f, as a polynomial in sin(pi f)^2."""
    frequency = np.linspace(0, 0.05, 32)
    wanted = 1 / spline_spectrum(ORDER, frequency)
    taps = np.zeros(1)
    for coefficient in np.polyfit(np.sin(np.pi * frequency) ** 2, wanted, 4):
        taps = np.convolve(taps, [-0.25, 0.5, -0.25])
        taps[len(taps) // 2] += coefficient
    return np.asarray(taps[1:-1] / taps.sum())


def _filtered(tiles: Tiles, taps: Floats, stride: int, least: float | None) -> Part:
    found, heaviest = [], 0.0
    for first, nodes in _blocks(tiles, len(taps) // 2):
        for axis in range(nodes.ndim):
            _core.smooth(nodes.ravel(), nodes.shape, axis, taps)
            strided = nodes[(slice(None),) * axis + (slice(None, None, stride),)]
            nodes = np.ascontiguousarray(strided)
        heaviest = max(heaviest, float(nodes.max()))
        is_kept = nodes != 0 if least is None else nodes > least * heaviest
        found.append((first, is_kept, nodes[is_kept]))
    masses = np.concatenate([np.empty(0), *(kept for _, _, kept in found)])
    # There may be millions, so their places are written once, straight to where they belong.
    places, start = np.empty((len(tiles.steps), len(masses))), 0
    for first, is_kept, kept in found:
        for axis, indices in enumerate(np.indices(is_kept.shape, sparse=True)):
            line = (first[axis] + stride * indices) * tiles.steps[axis]
            places[axis, start : start + len(kept)] = np.broadcast_to(line, is_kept.shape)[is_kept]
        start += len(kept)
    return Part(places.T, masses[:, None])


def _blocks(tiles: Tiles, margin: int) -> Iterator[tuple[Floats, Floats]]:
    """Neighbouring tiles added onto one array, with its first node's steps from zero."""
    side, dims = tiles.side, len(tiles.steps)
    labels, _ = label_rows(np.floor(tiles.keys / _TILES_A_SIDE[dims - 1]).T)
    ordered = np.argsort(labels, kind="stable")
    for members in np.split(ordered, np.cumsum(np.bincount(labels)))[:-1]:
        corner = tiles.keys[members].min(axis=0)
        starts = (side * (tiles.keys[members] - corner)).astype(np.intp) + margin
        nodes = np.zeros(starts.max(axis=0) + side + ORDER + margin)
        for member, start in zip(members, starts.tolist(), strict=True):
            window = tuple(slice(first, first + side + ORDER) for first in start)
            nodes[window] += tiles.pool[member]
        yield corner * side - margin - (ORDER // 2 - 1), nodes
