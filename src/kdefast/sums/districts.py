"""Data that is dense in too many places for one set of lattices, summed a district at a time.

Districts are cubes of one grid in whitened coordinates. Each dense one is a job of its own, with
the sources of a halo round it, and all the sparse ones together are one more.
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import product
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kdefast import _core
from kdefast.arrays import Cloud, Floats, Indices, label_rows, probe_rows, take_rows
from kdefast.sums import costs
from kdefast.sums.binned import Binned
from kdefast.sums.blocks import blocks_of
from kdefast.sums.choice import Cheapest, led_by
from kdefast.sums.distant import are_negligible, leaving_room
from kdefast.sums.metric import Metric
from kdefast.sums.problem import Offer, Request, Sources
from kdefast.sums.slopes import STEEPEST
from kdefast.sums.spline import Spline, splines
from kdefast.tasks import tracked

FEWEST_SOURCES = 100_000
_PROBE_SIZE = 1 << 14  # Twice the number of districts must fit a label.
_SIDES = (64.0, 192.0, 576.0, 1728.0)  # In bandwidths, and each more than twice any halo.
_SPARE_HALO = 3  # In bandwidths, so that sums far below the mean weight are certified too.
_MOST_LEFT, _MOST_COPIED = 0.5, 0.75  # Shares of the sources: in sparse districts, and in halos.
_FEWEST_DENSE = 8  # Fewer lattices than this can each pass over all the data.
_TIGHTEST = 2e-11  # Below this rtol, rounding leaves a lattice too short for a district.
_BATCH = 1 << 16

Labels = NDArray[np.uint16]


class _Map(NamedTuple):
    metric: Metric
    origin: list[float]
    side: float
    keys: Floats  # A dense district starts at its row times the side.

    def describe(self) -> dict[str, object]:
        return {"districts": len(self.keys), "side_in_bandwidths": self.side}

    def labels(self, whitened: Floats) -> Labels:
        """Twice the district's number, which is 0 for the sparse ones."""
        steps, pitch = [1.0] * len(self.origin), 2 * self.side
        places, _ = _core.place_in_pool(self.keys, steps, self.side, pitch, whitened)
        return ((places[:, 0] + (pitch + 0.5)) / pitch).astype(np.uint16) * np.uint16(2)

    def unserved(self, points: Floats, seen: Floats, halo: float) -> float:
        """The share that is beyond the halo of the box `seen` in each dense district."""
        whitened = self.metric.image(points, self.origin).points
        rows = self.labels(whitened).astype(np.intp) // 2 - 1
        beyond = np.maximum(seen[rows, 0] - whitened, whitened - seen[rows, 1]).max(axis=1)
        return float(np.mean((rows < 0) | (beyond > halo)))

    def members(self, points: Floats, halo: float = 0.0) -> list[tuple[Indices, int]]:
        """Per district: the rows within it, in order, then those of its halo; and how many of the
        first there are."""
        homes, guests, hosts = [], [np.empty(0, np.intp)], []
        for start in tracked(range(0, len(points), _BATCH), "sorting"):
            whitened = self.metric.image(points[start : start + _BATCH], self.origin).points
            homes.append(self.labels(whitened))
            if halo:
                rows, labels = self.in_halos(whitened, homes[-1], halo)
                guests.append(start + rows)
                hosts.append(labels + 1)
        labels = np.concatenate(homes + hosts)
        order = labels.argsort(kind="stable")
        starts = labels.searchsorted(
            np.arange(2 * len(self.keys) + 3, dtype=np.uint16), sorter=order
        )
        late = np.flatnonzero(order >= len(points))
        order[late] = np.concatenate(guests)[order[late] - len(points)]
        bounds = zip(starts[:-1:2], starts[1::2], starts[2::2], strict=True)
        return [(order[first:end], middle - first) for first, middle, end in bounds]

    def in_halos(self, whitened: Floats, homes: Labels, halo: float) -> tuple[Indices, Labels]:
        """A row and a label for each other district that a point is near."""
        places = whitened.T / self.side
        rows = np.flatnonzero((abs(places - np.rint(places)) <= halo / self.side).any(axis=0))
        if rows.size == 0:
            return rows, homes[:0]
        near, found = take_rows(whitened, rows), [homes[rows]]
        for corner in product((-halo, halo), repeat=len(self.origin)):
            labels = self.labels(near + corner)
            found.append(np.where((labels == np.array(found)).any(axis=0), found[0], labels))
        table = np.array(found)
        is_new = table != found[0]
        return rows[is_new.nonzero()[1]], table[is_new]


class Districts:
    def __init__(self, sources: Sources, fallback: Cheapest) -> None:
        self._sources, self._fallback = sources, fallback

    def offer(self, request: Request, to_beat: float, credit: float) -> Offer | None:
        sources = self._sources
        if to_beat < costs.MAPPING or not request.is_pointwise or request.rtol < _TIGHTEST:
            return None
        if len(blocks_of(sources, request)) > 1:
            return None
        if request.own is not None and request.targets is not sources.cloud:
            return None
        again = 4 if request.is_one_of_many else 1  # The other methods keep what they build.

        def after_mapping(rival: float) -> Offer | None:
            if rival < 2 * again * costs.districts(sources, request, 0.0):
                return None
            maps = self._priced_maps(request, rival)
            seconds, chosen = min(maps, key=itemgetter(0), default=(math.inf, None))
            if chosen is None:
                return unpriced
            run = partial(self._sum, chosen)
            return Offer("binned", again * seconds, 0.0, run, chosen.describe)

        unpriced = Offer("binned", math.inf, 0.0, self._fallback.sum)
        return unpriced._replace(refine=after_mapping, refining=costs.MAPPING)

    def _priced_maps(self, request: Request, rival: float) -> Iterator[tuple[float, _Map]]:
        """Points in sparse districts are taken to cost their share of the `rival` seconds."""
        sources, metric, halo = self._sources, self._sources.metric, self._halo(request)
        probe, targets = (
            take_rows(cloud.points, probe_rows(len(cloud.points), _PROBE_SIZE))
            for cloud in (sources.cloud, request.targets)
        )
        median = np.sort(probe, axis=0)[len(probe) // 2]
        spline = splines(sources.dims, request.lattice_rtol, True, request.order)[-1]
        fields, stencil = len(request.atol) * spline.fields, costs.stencil(sources.dims, 8)
        everything = max(rival, sources.count * costs.straggler(sources, request))

        for side in _SIDES:
            origin = (median - side / 2 * metric.root().sum(axis=1)).tolist()  # Mid-district.
            whitened = metric.image(probe, origin).points
            keys, seen, shares, nodes = _occupied(whitened, side, spline, metric.rounding)
            points = shares * (sources.count + request.count)
            each = costs.DISTRICT + fields * (nodes + points * stencil)
            is_dense = each < shares * rival
            left = 1 - shares[is_dense].sum()
            if left > _MOST_LEFT or is_dense.sum() < _FEWEST_DENSE:
                continue
            found = _Map(metric, origin, side, keys[is_dense])
            left = max(left, found.unserved(targets, seen[is_dense], halo))
            copied = len(found.in_halos(whitened, found.labels(whitened), halo)[0]) / len(probe)
            if copied <= _MOST_COPIED:
                summing = each[is_dense].sum() + copied * sources.count * fields * stencil
                sorting = costs.districts(sources, request, copied)
                yield float(sorting + summing + left * everything), found

    def _halo(self, request: Request) -> float:
        """In bandwidths."""
        negligible = request.rtol / self._sources.count / STEEPEST**request.order
        return math.sqrt(-2 * math.log(negligible)) + _SPARE_HALO

    def _sum(self, chosen: _Map, request: Request) -> Floats:
        sources, halo = self._sources, self._halo(request)
        members = chosen.members(sources.cloud.points, halo + 0.1)  # And a little for rounding.
        is_own = request.targets is sources.cloud
        askers = members if is_own else chosen.members(request.targets.points)

        sums, within = request.zeros(), leaving_room(request)
        within.is_one_of_many = False
        for (rows, _), (asking, count) in tracked(list(zip(members, askers, strict=True)), "sums"):
            if rows.size and count:
                district, asking = sources.subset(rows), asking[:count]
                part = within.subset(asking, _first(district.cloud, count) if is_own else None)
                if part.own is not None:  # Each is at its target's place, so in this district.
                    part.own = asking.searchsorted(part.own)
                sums[:, asking] = Cheapest(led_by(district, Binned)).sum(part)
        doubtful = np.flatnonzero(~are_negligible(sources, halo**2, request, sums))
        if doubtful.size:
            sums[:, doubtful] = self._fallback.sum(request.subset(doubtful))
        return sums


def _first(cloud: Cloud, count: int) -> Cloud:
    return cloud if count == len(cloud.points) else Cloud.of(cloud.points[:count])


def _occupied(
    probe: Floats, side: float, spline: Spline, rounding: float
) -> tuple[Floats, Floats, Floats, Floats]:
    """Per district: its key, the ends of a whitened probe in it, its share of that probe, and the
    seconds for its nodes."""
    keys = np.floor(probe / side)
    labels, rows = label_rows(keys.T)
    counts = np.bincount(labels)
    ordered, starts = probe[labels.argsort()], counts.cumsum() - counts
    low, high = np.minimum.reduceat(ordered, starts), np.maximum.reduceat(ordered, starts)
    # The data reaches farther than its probe, and all the more where that has few points.
    sides = np.minimum((high - low) * (1.3 + 4 / counts[:, None]), side) + 2 * spline.margin
    volumes = sides.prod(axis=1)
    is_placed = abs(keys[rows]).max(axis=1) * side * rounding < 0.01
    is_possible = is_placed & (counts > 2) & (volumes * spline.density < spline.most_nodes / 2)
    seconds = np.where(is_possible, volumes * spline.volume_seconds, np.inf)
    return keys[rows], np.stack([low, high], axis=1), counts / len(probe), seconds
