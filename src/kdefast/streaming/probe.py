"""Points like those that a sketch took in, for the selectors' guards that look at single points."""

import math

import numpy as np

from kdefast.arrays import Floats, probe_rows, rows_at_marks
from kdefast.bandwidth.summary import Sizes
from kdefast.door.sample import Sample
from kdefast.pairs.lags import Part
from kdefast.streaming import nodes
from kdefast.streaming.contents import Contents
from kdefast.streaming.spikes import find_spikes, retied
from kdefast.summaries import Spread

_PROBE_SIZE = 1 << 16
_FEWEST_DRAWS, _MOST_DRAWS = 32, 1 << 19


def probe_of(contents: Contents, sizes: Sizes) -> Sample:
    """Its weights are counts if those of the data are, and it has room for every observation."""
    tiles, rng = contents.tiles, np.random.default_rng(0)
    observation = 1.0 if sizes.are_counts else contents.total / sizes.of_rows
    parts = []
    if len(tiles.keys):
        plain = nodes.plain(tiles)
        drawn = _drawn(plain, observation, rng)
        places = drawn.points / tiles.steps + rng.uniform(-0.5, 0.5, drawn.points.shape)
        for axis, step in enumerate(tiles.steps):
            spikes = find_spikes(plain, axis, step, contents.total / sizes.of_rows, observation)
            places[:, axis] = retied(places[:, axis], spikes, rng)
        parts.append(drawn._replace(points=_inside(places * tiles.steps, contents.box)))
    for loose in tiles.loose:
        is_merged = tiles.is_far(loose.points) & (loose.masses() > 1.5 * observation)
        if is_merged.any():
            parts.append(_drawn(loose.subset(np.flatnonzero(is_merged)), observation, rng))
        if not is_merged.all():
            parts.append(_thinned(loose.subset(np.flatnonzero(~is_merged))))
    probe, is_whole = Part.joined(parts), all(len(part.points) < _PROBE_SIZE for part in parts)
    if sizes.are_counts and is_whole:
        return contents.sample_of(probe, float(probe.masses().sum()))
    return contents.sample_of(Part(probe.points, probe.masses()[:, None] / contents.total))


def flattened(
    probe: Sample, stand_ins: Part, mean: Floats, spread: Spread, steps: Floats
) -> Floats | None:
    """If the data lies on a line or plane, the probe's points put back onto it."""
    if len(steps) == 1 or not (np.isfinite(spread.correlation).all() and spread.deviations.all()):
        return None
    variances, directions = np.linalg.eigh(spread.correlation)
    if variances[0] > 1e-8:
        return None
    normal = directions[:, 0] * steps / spread.deviations
    normal /= np.linalg.norm(normal)
    # Far clusters make the correlation singular too, but they leave the data some thickness.
    heights = (stand_ins.points - mean) / steps @ normal
    if np.average(heights**2, weights=stand_ins.masses()) > 1e-6:
        return None
    points = probe.cloud.points
    return np.asarray(points - np.outer((points - mean) / steps @ normal, normal * steps))


def _drawn(part: Part, observation: float, rng: np.random.Generator) -> Part:
    """A draw for each observation, and then some of those at random, which keeps their noise."""
    running = np.cumsum(part.masses())
    count = min(max(math.ceil(running[-1] / observation - 0.5), _FEWEST_DRAWS), _MOST_DRAWS)
    draws = np.sort(rng.choice(count, min(count, _PROBE_SIZE), replace=False))
    rows = rows_at_marks(running, draws, count)
    return Part(part.points[rows], np.full((len(rows), 1), running[-1] / len(rows)))


def _inside(points: Floats, box: Floats) -> Floats:
    """What the spline took past the data's ends is mirrored back: clipping would make ties."""
    return np.asarray((2 * points.clip(*box) - points).clip(*box))


def _thinned(part: Part) -> Part:
    some = part.subset(probe_rows(len(part.points), _PROBE_SIZE))
    masses = some.masses() / some.masses().sum() * part.masses().sum()
    return Part(some.points, masses[:, None])
