"""Modes and their basins, by mean shift. csrc/climb.hpp has the way that it is sped up."""

import itertools

import numpy as np

from kdefast import _core
from kdefast.arrays import Cloud, Floats, Indices, is_in_box, take_rows
from kdefast.domain import box_of, folded
from kdefast.estimate import Estimate
from kdefast.kernels import GAUSSIAN

# Lengths are in bandwidths.
_LONGEST_STRIDE = 0.3
_NEARLY_THERE, _THERE = 2e-3, 1e-7
_SAME = 0.05  # Two true modes that near have no dip between them that the sums could show.
_PLATEAU = 2.0  # Points that near, with level ground between them, are on one mode.
_MOST_STRIDES = 20_000
_POINTS_AT_ONCE = 1 << 17


class Modes:
    """Those that the samples climb to, the highest first."""

    def __init__(self, estimate: Estimate) -> None:
        if estimate.kernel is not GAUSSIAN:
            raise NotImplementedError(
                f"modes and cluster need the Gaussian kernel, not {estimate.kernel.name}, whose "
                "kinks make small peaks of their own."
            )
        settings = estimate.settings._replace(rtol=min(estimate.rtol, 1e-6), atol=0.0)
        self._estimate = Estimate(estimate.sample, estimate.metric, settings)
        self._noise = 10 * max(settings.rtol, 1e-12)
        domain = estimate.sample.domain
        self._intervals = domain.intervals if domain else ()

        self._tops, top_of_sample = self._tops_of(estimate.sample.cloud)
        groups, heights = self._grouped(self._tops)
        order = np.argsort(-heights, kind="stable")
        _, leaders = np.unique(groups[order], return_index=True)
        self._labels = np.argsort(np.argsort(leaders))[groups]
        self.points: Floats = self._tops[order[np.sort(leaders)]]
        self.at_samples: Indices = self._labels[top_of_sample]

    def labels(self, targets: Cloud) -> Indices:
        """-1 outside the bounds, and for a point that climbs to a mode that no sample does."""
        walls = tuple(interval for interval in self._intervals if not interval.period)
        inside = is_in_box(targets.points, None, *box_of(walls, len(targets.low)))
        labels, known = np.full(len(inside), -1), len(self._tops)
        if inside.any():
            tops, top_of_target = self._tops_of(targets.subset(np.flatnonzero(inside)))
            groups, _ = self._grouped(np.concatenate([self._tops, tops]))
            label_of_group = np.full(len(groups), -1)
            label_of_group[groups[:known]] = self._labels
            labels[inside] = label_of_group[groups[known:]][top_of_target]
        return labels

    def _tops_of(self, starts: Cloud) -> tuple[Floats, Indices]:
        """The places where some climbs end, and which of them each point's is."""
        ends = np.empty(starts.points.shape, order="F")
        for first in range(0, len(ends), _POINTS_AT_ONCE):
            some = slice(first, first + _POINTS_AT_ONCE)
            ends[some] = self._climbed(starts.points[some], _NEARLY_THERE)
        cells = np.zeros(len(ends), np.intp)
        for places in self._whitened(ends).T:
            ranks = np.unique(np.floor(places / _SAME), return_inverse=True)[1]
            cells = np.unique(cells * len(ends) + ranks, return_inverse=True)[1]
        rows = np.empty(cells.max() + 1, np.intp)
        rows[cells] = np.arange(len(ends))
        tops = self._climbed(ends[rows], _THERE)
        for axis, low, high, period in self._intervals:  # A mode on a seam is found at both ends.
            if period:
                at_seam = tops[:, axis] > high - 1e-4 * self._estimate.metric.scales[axis]
                tops[at_seam, axis] = low
        return tops, cells

    def _climbed(self, points: Floats, shortest: float) -> Floats:
        estimate, dims = self._estimate, points.shape[1]
        ends, rows = np.empty(points.shape), np.arange(len(points))
        back = _core.Frame([0.0] * dims, estimate.metric.root().ravel().tolist())
        damping = self._damping()
        for _ in range(_MOST_STRIDES):
            request = estimate.request(folded(Cloud.of(points), self._intervals), log=True)
            request.order, points = 2, request.targets.points
            slopes = estimate.sums.sum(request)[1:].T
            strides = _core.strides(slopes, dims, damping, _LONGEST_STRIDE, self._noise)
            moved = Cloud.image_of(strides[:dims].T, back).points
            moved += points
            goes_on = (strides[dims] > shortest) & (moved.T != points.T).any(axis=0)
            points = moved
            if not goes_on.all():
                done, left = np.flatnonzero(~goes_on), np.flatnonzero(goes_on)
                ends[rows[done]], rows, points = moved[done], rows[left], take_rows(moved, left)
            if rows.size == 0:
                break
        ends[rows] = points
        return np.array(folded(Cloud.of(ends), self._intervals).points)

    def _damping(self) -> float:
        """A mirrored kernel leans the other way, and a full step could overshoot it."""
        metric = self._estimate.metric
        axes = [i.axis for i in self._intervals if not (i.period or metric.is_uncorrelated(i.axis))]
        flips = itertools.chain(*(itertools.combinations(axes, k) for k in (0, 1, 2, 3)))
        return float(min(np.linalg.norm(metric.mirror(flip), 2) ** -2 for flip in flips))

    def _grouped(self, tops: Floats) -> tuple[Indices, Floats]:
        """Which of some places are one mode, and their log densities."""
        from scipy.sparse import coo_array, csgraph
        from scipy.spatial import KDTree

        places, heights = self._whitened(tops), self._estimate.at(Cloud.of(tops), True)
        count = min(len(tops), 2 * tops.shape[1] + 5)
        found = KDTree(places).query(places, [*range(1, count + 1)], distance_upper_bound=_PLATEAU)
        lengths, others = map(np.asarray, found)
        first, column = np.nonzero(np.isfinite(lengths))
        second, lengths = others[first, column], lengths[first, column]
        middles = self._estimate.at(Cloud.of(tops[first] / 2 + tops[second] / 2), True)
        is_level = np.ptp([heights[first], heights[second], middles], axis=0) <= 4 * self._noise
        links = coo_array((is_level | (lengths < _SAME), (first, second)), (len(tops),) * 2)
        links.eliminate_zeros()
        return csgraph.connected_components(links, directed=False)[1].astype(np.intp), heights

    def _whitened(self, points: Floats) -> Floats:
        origin = np.median(points[:: 1 + len(points) // 255], axis=0).tolist()
        return self._estimate.metric.image(points, origin).points
