"""Modes, and their basins."""

import numpy as np

from kdefast.arrays import Cloud, Floats, Indices, label_rows
from kdefast.distribution.climbing import climbed
from kdefast.domain import inside
from kdefast.estimate import Estimate
from kdefast.kernels import GAUSSIAN

# Lengths are in bandwidths.
_NEARLY_THERE, _THERE = 2e-3, 1e-7
_SAME = 0.05  # Two true modes that near have no dip between them that the sums could show.
_PLATEAU = 2.0  # Points that near, with level ground between them, are on one mode.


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
        self._tops, top_of_sample = self._tops_of(estimate.sample.cloud.points)
        groups, heights = self._grouped(self._tops)
        order = np.argsort(-heights, kind="stable")
        _, leaders = np.unique(groups[order], return_index=True)
        self._labels = np.argsort(np.argsort(leaders))[groups]
        self.points: Floats = self._tops[order[np.sort(leaders)]]
        self.at_samples: Indices = self._labels[top_of_sample]

    def labels(self, targets: Cloud) -> Indices:
        """-1 outside the bounds, and for a point that climbs to a mode that no sample does."""
        labels, known = np.full(len(targets.points), -1), len(self._tops)
        starts, rows = inside(targets, self._estimate.sample.domain)
        if starts:
            tops, top_of_target = self._tops_of(starts.points)
            groups, _ = self._grouped(np.concatenate([self._tops, tops]))
            label_of_group = np.full(len(groups), -1)
            label_of_group[groups[:known]] = self._labels
            labels[rows] = label_of_group[groups[known:]][top_of_target]
        return labels

    def _tops_of(self, starts: Floats) -> tuple[Floats, Indices]:
        """The places where some climbs end, and which of them each point's is."""
        estimate, domain = self._estimate, self._estimate.sample.domain
        near, first_cells = self._merged(climbed(estimate, starts, _NEARLY_THERE))
        tops = climbed(estimate, near, _THERE)
        for axis, low, high, _ in domain.circles if domain else ():
            # A mode on a seam is found at both ends of the turn.
            tops[tops[:, axis] > high - 1e-4 * estimate.metric.scales[axis], axis] = low
        tops, cells = self._merged(tops)
        return tops, cells[first_cells]

    def _merged(self, points: Floats) -> tuple[Floats, Indices]:
        """One point for each small cell that has any, and each point's cell."""
        cells, rows = label_rows(np.floor(points / self._estimate.widths() / _SAME).T)
        return points[rows], cells

    def _grouped(self, tops: Floats) -> tuple[Indices, Floats]:
        """Which of some places are one mode, and their log densities."""
        from scipy.sparse import coo_array, csgraph
        from scipy.spatial import KDTree

        estimate, (count, dims) = self._estimate, tops.shape
        places, ranks = tops / estimate.metric.scales, [*range(1, 4 * dims + 9)]
        nearest = KDTree(places).query(places, ranks, p=np.inf, distance_upper_bound=_PLATEAU)
        others = np.asarray(nearest[1])
        first, column = np.nonzero(others < count)
        second = others[first, column]
        gaps = estimate.metric.image(tops[first] - tops[second], [0.0] * dims).points
        lengths = np.sqrt(np.einsum("ij,ij->i", gaps, gaps))

        heights = estimate.at(Cloud.of(tops), True)
        middles = estimate.at(Cloud.of(tops[first] / 2 + tops[second] / 2), True)
        relief = np.ptp([heights[first], heights[second], middles], axis=0)
        is_level = (relief <= 4 * max(estimate.rtol, 1e-12)) & (lengths <= _PLATEAU)
        links = coo_array((is_level | (lengths < _SAME), (first, second)), (count, count))
        links.eliminate_zeros()
        return csgraph.connected_components(links, directed=False)[1].astype(np.intp), heights
