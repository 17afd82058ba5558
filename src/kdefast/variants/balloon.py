"""The balloon estimate: at each point, the bandwidth is the distance to the kth nearest sample."""

import math
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from kdefast import _core
from kdefast.arrays import Cloud, Floats, probe_rows
from kdefast.estimate import Estimate
from kdefast.sums.choice import without_lattices
from kdefast.sums.problem import Request
from kdefast.sums.varied import width_classes

_NEIGHBOURS_AT_ONCE = 1 << 22


class Balloon:
    """A `Model`. Distances are measured in the bandwidths of a plain estimate."""

    def __init__(self, plain: Estimate, k: int) -> None:
        from scipy.spatial import KDTree

        self.plain, self.k, self.sample, self.kernel = plain, k, plain.sample, plain.kernel
        points, sample = plain.sample.cloud.points, plain.sample
        self._origin = np.median(points[probe_rows(len(points), 255)], axis=0).tolist()
        self._tree = KDTree(plain.metric.image(points, self._origin).points)
        # With weights, k samples are k times the weight of a typical one.
        self._each = sample.total / sample.own_size

    def at(self, targets: Cloud, log: bool) -> Floats:
        plain, dims = self.plain, len(targets.low)
        plain.metric.require_measurable(targets, "points")
        radii = self._radii(targets.points)
        logs: Floats = plain.log_peak - math.log(self.sample.total) - dims * np.log(radii)
        for rows in width_classes(radii, max(dims, 3)):
            # The kth neighbour is on the edge of a compact kernel, and rounding must not lose it.
            widest = float(radii[rows].max()) * (1 + 1e-12)
            sums = without_lattices(replace(plain.sources, metric=plain.metric.times(widest)))
            squeezes = (radii[rows].max() / radii[rows]) ** 2
            logs[rows] += sums.sum(
                Request(targets.subset(rows), plain.rtol, [0.0], True, squeezes=squeezes)
            )[0]
        return logs if log else np.exp(logs)

    def leaving_one_out(self, log: bool) -> NoReturn:
        raise NotImplementedError('leave_one_out is not available with kind="balloon".')

    def on_grid(self, nodes: Cloud, axes: list[Floats], peak: float) -> Floats:
        return self.at(nodes, False)

    def widths(self) -> list[float]:
        narrowest = np.quantile(
            self._radii(self.sample.cloud.points[probe_rows(self._tree.n, 128)]), 0.1
        )
        return [float(narrowest) * width for width in self.plain.widths()]

    def covering(self, axis: int, first: float, last: float, depth: float) -> tuple[float, float]:
        """Its tails fall off too slowly to be covered."""
        margin = max((last - first) / 10, 2 * self.widths()[axis])
        return first - margin, last + margin

    def _radii(self, points: Floats) -> Floats:
        places = self.plain.metric.image(points, self._origin).points
        if self.sample.weights is None:
            radii = self._nearest(places, [self.k])[0][:, 0]
        else:
            radii = self._weighted_radii(places, self.sample.weights[:, 0])
        if not radii.all():
            raise ValueError(
                f"at least k = {self.k} samples are exactly at one of the points, so the balloon "
                'there has no width. Use a larger k, or kind="sample_point".'
            )
        return np.asarray(radii)

    def _nearest(self, places: Floats, ranks: list[int]) -> Any:
        return self._tree.query(places, ranks, workers=_core.thread_count())

    def _weighted_radii(self, places: Floats, weights: Floats) -> Floats:
        """Looks at more and more neighbours, until they have the weight."""
        radii, left, count = np.empty(len(places)), np.arange(len(places)), self.k
        wanted = min(self.k * self._each, self.sample.total) * (1 - 1e-9)
        while left.size:
            count, short = min(2 * count, self._tree.n), []
            for rows in np.array_split(
                left, min(left.size, 1 + left.size * count // _NEIGHBOURS_AT_ONCE)
            ):
                lengths, others = self._nearest(places[rows], [*range(1, count + 1)])
                is_enough = np.cumsum(weights[others], axis=1) >= wanted
                radii[rows] = lengths[np.arange(len(rows)), is_enough.argmax(axis=1)]
                short.append(rows[~is_enough[:, -1]])
            left = np.concatenate(short)
        return radii


class NoLaw:
    """Stands for the `Law` that a balloon estimate lacks."""

    def _refuse(self, *arguments: object) -> NoReturn:
        raise ValueError(
            "a balloon estimate does not integrate to 1, so it has no probabilities, draws, "
            'moments or standard errors. Use kind="sample_point".'
        )

    below = quantiles = probabilities = draw = moments = errors = _refuse
