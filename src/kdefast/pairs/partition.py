"""Cutting data of any range into parts whose pairs are quick to tabulate.

A dense part is binned at the table's step, and a sparse one has its pairs listed. So the cost
follows the room that the data fills, and not its range.
"""

from typing import NamedTuple

import numpy as np

from kdefast import _core
from kdefast.arrays import Cloud, Flags, Floats, Indices, is_in_box, probe_rows
from kdefast.kernels import KERNELS
from kdefast.pairs.lags import Lags, Part
from kdefast.sums.metric import Box

_PROBE_SIZE = 1024
MOST_NODES = 1.2e7  # In one transform.
FEW_NODES = 2e4  # No other way is worth seeking for so small a transform.
OFF_STEP = 0.37  # Keeps a box's faces clear of points that are a whole number of steps apart.
_NODES_PER_PAIR = 6  # That are transformed in the time that it takes to list a pair.
_WORTH_SKIPPING = 1e6  # In nodes.


def tabulate(lags: Lags, whole: Part, images: Part, cloud: Cloud, slack: float) -> None:
    """Add the pairs of each point with every point and image, but for costly tails that hold up to
    a share `slack` of the near ones."""
    partition = _Partition(lags, slack)
    partition.add(whole, images, cloud)
    while partition.waiting:
        part, others = partition.waiting.pop()
        partition.add(part, others, Cloud.of(part.points))


class _Survey(NamedTuple):
    """What a probe says of a part. Two points are near if the table holds their lag."""

    probe: Floats
    neighbours: Floats  # Of each point of the probe.
    closeness: Floats  # The weight of the near pairs that each stands for.
    listing: float  # The cost of listing the pairs, in nodes.
    binning: float  # The least cost of binning: the nodes that the part fills.


class _Partition:
    def __init__(self, lags: Lags, slack: float) -> None:
        self.waiting: list[tuple[Part, Part]] = []
        self._lags, self._slack = lags, slack
        self._spare: float | None = None  # The closeness that may still be skipped.
        self._table_size = float(2 * lags.extent) ** lags.dims

    def add(self, part: Part, others: Part, cloud: Cloud) -> None:
        """Add the pairs of a point in `part` with one in either, or leave its pieces waiting."""
        lags = self._lags
        box = lags.box(cloud, cloud.centre())
        if self._is_quick(box, part) and len(part.points) ** 2 > self._table_size / 100:
            return lags.correlate(part, box, others)

        survey = self._survey(part, others)
        closeness = float(survey.closeness.sum())
        if self._spare is None:
            self._spare = self._slack * closeness
        if min(survey.listing, survey.binning) > _WORTH_SKIPPING and closeness < self._spare:
            self._spare -= closeness
            return lags.add_own_pairs(part)
        densest = survey.probe[survey.neighbours.argmax()].tolist()
        if survey.listing <= min(survey.binning, lags.nodes(box)):
            near = self._touched(others, part)
            return lags.list_pairs(part, near, densest, float(survey.neighbours.mean()))

        core, filled = self._widened(part, self._core_of(survey, densest), lags.box(cloud, densest))
        if 2 * lags.nodes(filled) < lags.nodes(box):
            halo = self._cut_off(part, others, core)
            if self._is_quick(filled, part):  # It is most of the data, so it is not copied.
                return lags.correlate(part, filled, halo)
            self.waiting.append((self._inside(part, core), halo))
        elif lags.nodes(box) <= min(MOST_NODES, 16 * survey.binning) or self._is_quick(box, part):
            lags.correlate(part, box, others)
        else:
            half = _lower_half(box)
            self.waiting.append((self._inside(part, half), self._cut_off(part, others, half)))

    def _is_quick(self, box: Box, part: Part) -> bool:
        """Whether binning the whole box costs little more than any other way could."""
        affordable = max(FEW_NODES, 2 * self._table_size, len(part.points) / 2)
        return self._lags.nodes(box) <= min(affordable, MOST_NODES)

    def _survey(self, part: Part, others: Part) -> _Survey:
        count = len(part.points)
        probe = part.subset(probe_rows(count, _PROBE_SIZE))

        def near(among: Part, own: bool) -> Floats:
            """The number and the weight of the points near each of the probe's."""
            some = among.subset(probe_rows(len(among.points), _PROBE_SIZE))
            columns = np.stack([np.ones(len(some.points)), abs(some.masses())], axis=1)
            skip = np.arange(len(columns)) if own else None
            sums = self._sums_within_reach(Part(some.points, columns), probe.points, skip)
            return sums * (len(among.points) / len(columns))

        neighbours, weights = near(part, True) + (near(others, False) if len(others.points) else 0)
        each = count / len(probe.points)
        listing = count * float(neighbours.mean()) * _NODES_PER_PAIR
        binning = self._table_size * max(1.0, float((each / (neighbours + each)).sum()))
        closeness = each * weights * abs(probe.masses())
        return _Survey(probe.points, neighbours, closeness, listing, binning)

    def _touched(self, others: Part, part: Part) -> Part:
        """Only the others that are near the part, if it is small enough to find them quickly."""
        if len(others.points) == 0 or len(part.points) > 4 * _PROBE_SIZE:
            return others
        counts = self._sums_within_reach(Part(part.points, None), others.points, None)
        return others.subset(np.flatnonzero(counts))

    def _sums_within_reach(self, sources: Part, targets: Floats, skip: Indices | None) -> Floats:
        metric = _core.Metric(self._lags.matrix, self._lags.extent, 1e-15)
        return KERNELS["uniform"].sums(metric, *sources, targets, skip)

    def _core_of(self, survey: _Survey, origin: list[float]) -> Box:
        """Round the points that have too many neighbours to list, and that matter."""
        order = np.argsort(survey.neighbours)
        running = np.cumsum(survey.closeness[order])
        matter = order[running >= self._slack / 4 * running[-1]]
        crowded = survey.neighbours[matter] ** 2 * _NODES_PER_PAIR > self._table_size
        dense = survey.probe[matter[crowded] if crowded.any() else matter]
        margin = self._lags.extent / len(origin) + OFF_STEP
        return self._lags.box(Cloud.of(dense), origin).grown(margin)

    def _widened(self, part: Part, core: Box, whole: Box) -> tuple[Box, Box]:
        """With its faces as far from the crowd as costs little, and the box that is then filled."""
        lags, wider = self._lags, core.grown(2 * self._lags.extent)
        filled = lags.box_within(part, wider)
        if lags.nodes(filled) < 1.5 * lags.nodes(core):
            core = wider
        else:
            filled = lags.box_within(part, core)
        low = [a if a > b else -np.inf for a, b in zip(core.low, whole.low, strict=True)]
        high = [a if a < b else np.inf for a, b in zip(core.high, whole.high, strict=True)]
        core = Box(core.origin, low, high)
        return core, core.overlap(filled)

    def _cut_off(self, part: Part, others: Part, box: Box) -> Part:
        """Leave the points outside a box waiting, and return the others of those inside it."""
        extent = self._lags.extent
        shell = part.subset(np.flatnonzero(~self._within(part, box.grown(-extent))))
        is_rim = self._within(shell, box)
        outside = shell.subset(np.flatnonzero(~is_rim))
        round_outside = self._lags.box(Cloud.of(outside.points), box.origin)
        rim = shell.subset(np.flatnonzero(is_rim))
        self.waiting.append((outside, self._near(rim.plus(others), round_outside)))
        return self._near(outside.plus(others), box)

    def _inside(self, part: Part, box: Box) -> Part:
        return part.subset(np.flatnonzero(self._within(part, box)))

    def _near(self, part: Part, box: Box) -> Part:
        return self._inside(part, box.grown(self._lags.extent))

    def _within(self, part: Part, box: Box) -> Flags:
        return is_in_box(part.points, self._lags.frame(box.origin), box.low, box.high)


def _lower_half(box: Box) -> Box:
    axis = int(np.subtract(box.high, box.low).argmax())
    low, high = [-np.inf] * len(box.low), [np.inf] * len(box.low)
    high[axis] = box.low[axis] / 2 + box.high[axis] / 2
    return Box(box.origin, low, high)
