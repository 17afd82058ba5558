"""Data that is dense in too many places for one set of lattices, summed a district at a time.

Districts are cubes of one grid in whitened coordinates. Each dense one is a job of its own, with
the sources of a halo round it, and all the sparse ones together are one more.
"""

import math
from functools import partial
from itertools import product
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

    def members(self, points: Floats, halo: float = 0.0) -> list[tuple[Indices, int]]:
        """Per district: the rows within it, in order, then those of its halo; and how many of the
        first there are."""
        homes, guests, hosts = [], [np.empty(0, np.intp)], []
        for start in tracked(range(0, len(points), _BATCH), "sorting"):
            whitened = self.metric.image(points[start : start + _BATCH], self.origin).points
            homes.append(self.labels(whitened))
            if halo:
                rows, labels = self._in_halos(whitened, homes[-1], halo)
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

    def _in_halos(self, whitened: Floats, homes: Labels, halo: float) -> tuple[Indices, Labels]:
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
        if not request.is_pointwise or len(blocks_of(sources, request)) > 1:
            return None
        is_own = request.targets is sources.cloud
        if request.own is not None and not is_own:
            return None
        sorting = costs.districts(sources.count + request.count * (not is_own), sources.dims)

        gain = 4.0 if request.is_one_of_many else 1.25  # Others keep what they build.

        def after_mapping(rival: float) -> Offer | None:
            if rival < 1.5 * gain * sorting:
                return None
            seconds, chosen = self._cheapest_map(request, rival)
            if not chosen.keys.size or rival < gain * (sorting + seconds):
                return unpriced
            run = partial(self._sum, chosen)
            return Offer("binned", sorting + seconds, 0.0, run, chosen.describe)

        unpriced = Offer("binned", math.inf, 0.0, self._fallback.sum)
        return unpriced._replace(refine=after_mapping, refining=costs.MAPPING)

    def _cheapest_map(self, request: Request, rival: float) -> tuple[float, _Map]:
        """Points in sparse districts are taken to cost their share of the `rival` seconds."""
        sources, metric = self._sources, self._sources.metric
        probe, targets = (
            take_rows(cloud.points, probe_rows(len(cloud.points), _PROBE_SIZE))
            for cloud in (sources.cloud, request.targets)
        )
        origin = np.sort(probe, axis=0)[len(probe) // 2].tolist()
        probe, targets = metric.image(probe, origin).points, metric.image(targets, origin).points
        spline = splines(sources.dims, request.lattice_rtol, True, request.order)[-1]
        everything = max(rival, sources.count * costs.straggler(sources, request))

        priced = []
        for side in _SIDES:
            keys, shares, lattices = _occupied(probe, side, spline, metric.rounding)
            lattices += shares * (sources.count + request.count) * costs.stencil(sources.dims, 8)
            lattices = costs.DISTRICT + len(request.atol) * spline.fields * lattices
            is_dense = lattices < shares * rival
            found, left = _Map(metric, origin, side, keys[is_dense]), 1 - shares[is_dense].sum()
            if is_dense.any():
                left = max(left, np.mean(found.labels(targets) == 0))
            priced.append((float(lattices[is_dense].sum() + left * everything), found))
        return min(priced, key=lambda each: each[0])

    def _sum(self, chosen: _Map, request: Request) -> Floats:
        sources = self._sources
        negligible = request.rtol / sources.count / STEEPEST**request.order
        halo = math.sqrt(-2 * math.log(negligible)) + _SPARE_HALO
        members = chosen.members(sources.cloud.points, halo + 0.1)  # And a little for rounding.
        is_own = request.targets is sources.cloud
        askers = members if is_own else chosen.members(request.targets.points)

        sums, within = request.zeros(), leaving_room(request)
        within.is_one_of_many = False
        for (rows, _), (asking, count) in tracked(list(zip(members, askers, strict=True)), "sums"):
            if rows.size and count:
                district, asking = sources.subset(rows), asking[:count]
                part = within.subset(asking, _first(district.cloud, count) if is_own else None)
                part.own = None if part.own is None else asking.searchsorted(part.own)
                sums[:, asking] = Cheapest(led_by(district, Binned)).sum(part)
        doubtful = np.flatnonzero(~are_negligible(sources, halo**2, request, sums))
        if doubtful.size:
            sums[:, doubtful] = self._fallback.sum(request.subset(doubtful))
        return sums


def _first(cloud: Cloud, count: int) -> Cloud:
    return cloud if count == len(cloud.points) else Cloud.of(cloud.points[:count])


def _occupied(
    probe: Floats, side: float, spline: Spline, rounding: float
) -> tuple[Floats, Floats, Floats]:
    """The districts' keys, their shares of a whitened probe, and the seconds for their nodes."""
    keys = np.floor(probe / side)
    labels, rows = label_rows(keys.T)
    counts = np.bincount(labels)
    ordered, starts = probe[labels.argsort()], counts.cumsum() - counts
    seen = np.maximum.reduceat(ordered, starts) - np.minimum.reduceat(ordered, starts)
    # The data reaches farther than its probe, and all the more where that has few points.
    sides = np.minimum(seen * (1.3 + 4 / counts[:, None]), side) + 2 * spline.margin
    volumes = sides.prod(axis=1)
    is_placed = abs(keys[rows]).max(axis=1) * side * rounding < 0.01
    is_possible = is_placed & (counts > 2) & (volumes * spline.density < spline.most_nodes / 2)
    seconds = np.where(is_possible, volumes * spline.volume_seconds, np.inf)
    return keys[rows], counts / len(probe), seconds
