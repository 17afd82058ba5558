"""Tables of lags on a domain: each point pairs with the mirror images and turns of all."""

import math

import numpy as np

from kdefast.arrays import Cloud, Floats, is_in_box, probe_rows
from kdefast.bounded.images import images_of
from kdefast.domain import Interval
from kdefast.pairs.lags import FIRST_NODE, Lags, Part, stretches
from kdefast.pairs.partition import FEW_NODES, MOST_NODES, OFF_STEP, tabulate
from kdefast.sums.metric import Box

_PROBE_SIZE = 2048
_TAILS = (0.001, 0.01, 0.05)  # Shares of the rows that a lattice may leave out at each face.
_NODES_PER_IMAGE = 4  # That are transformed in the time that it takes to make and bin an image.


def tabulate_folded(
    plain: Lags, whole: Part, cloud: Cloud, ends: tuple[Interval, ...], slack: float
) -> Lags:
    """The `plain` table filled, or one as fine and as wide whose steps are along the axes."""
    count, table_size = len(whole.points), (2.0 * plain.extent) ** plain.dims
    copies = math.prod(1 + 2 * plain.reaches()[end.axis] / end.length for end in ends)
    affordable = min(max(FEW_NODES, 8 * table_size, count * copies), MOST_NODES)
    lags = _Aligned(plain, cloud, ends)
    box = lags.cheapest_box(count * copies * _NODES_PER_IMAGE)
    if lags.size(box) > affordable:  # The kernel is thin and tilted, or the data is sparse.
        _tabulate_with_images(plain, whole, cloud, ends, slack)
        return plain
    tails = lags.add_box(whole, box)
    if len(tails.points):
        slack = min(slack * count / len(tails.points), 0.1)
        _tabulate_with_images(lags, tails, Cloud.of(tails.points), ends, slack)
    return lags


def _tabulate_with_images(
    lags: Lags, part: Part, cloud: Cloud, ends: tuple[Interval, ...], slack: float
) -> None:
    found = list(images_of(part.points, ends, cloud, [lags.reaches()[end.axis] for end in ends]))
    points = np.concatenate([part.points[:0], *(some.points for some in found)])
    weights = part.weights
    if weights is not None:
        weights = np.concatenate([weights[:0], *(weights[some.rows] for some in found)])
    tabulate(lags, part, Part(points, weights), cloud, slack)


class _Aligned(Lags):
    """On a lattice along the axes whose cells end at the bounds, nodes mirror as points do. So
    the points are binned once, however many images they have."""

    def __init__(self, plain: Lags, cloud: Cloud, ends: tuple[Interval, ...]) -> None:
        self._probe = np.sort(cloud.points[probe_rows(len(cloud.points), _PROBE_SIZE)], axis=0)
        origin = self._probe[len(self._probe) // 2].tolist()
        steps = 1 / np.hypot.reduce(plain.whitening, axis=0)
        steps /= stretches(plain.whitening * steps)[1]
        for end in ends:
            axis, low, high, _ = end
            origin[axis] = low if origin[axis] - low <= high - origin[axis] else high
            if (cells := end.length / steps.item(axis)) < 1e15:
                steps[axis] = end.length / math.ceil(cells)
        extent = math.ceil(plain.extent / stretches(plain.whitening * steps)[0])
        super().__init__(np.diag(1 / steps), extent)
        self._ends, self._cloud, self._origin = ends, cloud, origin

    def size(self, box: Box) -> float:
        return self.nodes(box.grown(self.extent / 2))

    def cheapest_box(self, listing: float) -> Box:
        """Round all the points, or all but some tails. Images of all would cost `listing` nodes."""
        every = self.box(self._cloud, self._origin)
        if self.size(every) <= max(FEW_NODES, len(self._cloud.points) / 4):
            return every
        probe, origin, margin = self._probe, self._origin, self.extent / 4 + OFF_STEP
        costs = [(self.size(every), every)]
        for share in _TAILS:
            cut = int(share * len(probe))
            inner = self.box(Cloud.of(probe[[cut, -1 - cut]]), origin).grown(margin)
            low, high = list(map(max, inner.low, every.low)), list(map(min, inner.high, every.high))
            for axis in (end.axis for end in self._ends if end.period):
                low[axis], high[axis] = every.low[axis], every.high[axis]
            box = Box(origin, low, high)
            costs.append((self.size(box) + share * self.dims * listing, box))
        return min(costs)[1]

    def add_box(self, whole: Part, box: Box) -> Part:
        """Add every pair that has a point in the box, and return the points outside it."""
        origin, low, high = box.grown(self.extent)
        room = Box(origin, [math.floor(a) - 0.5 for a in low], high)
        every, outside = self.box(self._cloud, origin), np.arange(0)
        if (box.low, box.high) != (every.low, every.high):
            outside = np.flatnonzero(~is_in_box(whole.points, self.frame(origin), *box[1:]))
        partners = nodes = self.spread(whole, box, room)
        tails = whole.subset(outside)
        if outside.size:  # No mirror image is nearer the box than its original, so room holds all.
            partners = nodes + 2 * self.spread(tails, room, room)
        for end in self._ends:
            cells = np.arange(nodes.shape[end.axis], dtype=float)
            cells += room.low[end.axis] - 0.5 + FIRST_NODE
            count = round(end.length * self.matrix[end.axis], 0)
            partners = _pooled(partners, end.axis, _originals(cells, count, bool(end.period)))
        self.add_products(nodes, partners - nodes)
        return tails


def _originals(cells: Floats, count: float, is_periodic: bool) -> Floats:
    """For cells that are numbered from one end of an interval of so many, those inside it."""
    if is_periodic:
        return cells % count
    cells = np.where(cells < 0, -1 - cells, cells) % (2 * count)
    return np.minimum(cells, 2 * count - 1 - cells)


def _pooled(nodes: Floats, axis: int, labels: Floats) -> Floats:
    """Each node becomes the sum of those along an axis that have its label."""
    from scipy.sparse import csc_array

    groups, count = np.unique(labels, return_inverse=True)[1], len(labels)
    lines = np.moveaxis(nodes, axis, 0)
    sums = csc_array((np.ones(count), groups, np.arange(count + 1))) @ lines.reshape(count, -1)
    return np.moveaxis(np.asarray(sums)[groups].reshape(lines.shape), 0, axis)
