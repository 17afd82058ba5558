"""The balloon estimate: at each point, the bandwidth is the distance to the kth nearest sample."""

import math
from typing import NoReturn

import numpy as np

from kdefast import _core
from kdefast.arrays import Cloud, Floats, probe_rows
from kdefast.estimate import Estimate
from kdefast.sums.at_widths import log_sums_at_widths
from kdefast.tasks import task

_FEW_POINTS = _core.BLOCK_SIZE**2  # With more, any tie that outweighs the root of n has one slot.


class Balloon:
    """A `Model`. Distances are measured in the bandwidths of a plain estimate."""

    def __init__(self, plain: Estimate, k: int | None) -> None:
        """By default k is the root of the sample's size, or more than are at any one place."""
        self.plain, self.sample, self.kernel = plain, plain.sample, plain.kernel
        sample = plain.sample
        self._tree = _core.Tree(sample.cloud.points, sample.weights, plain.metric.core)
        each = sample.total / sample.own_size  # The weight of a typical sample.
        if k is None:
            k = max(round(math.sqrt(sample.own_size)), math.floor(self._most_tied(each)) + 1)
        self.k, self._weight = k, min(k * each, sample.total) * (1 - 1e-9)

    def at(self, targets: Cloud, log: bool) -> Floats:
        with task("balloon", 1):
            return self._at(targets, log)

    def _at(self, targets: Cloud, log: bool) -> Floats:
        plain = self.plain
        request = plain.request(targets)
        radii = self._radii(targets.points)
        if not radii.all():
            raise ValueError(
                f"at least k = {self.k} samples are exactly at one of the points, so the balloon "
                'there has no width. Use a larger k, or kind="sample_point".'
            )
        # The kth neighbour is on the edge of a compact kernel, and rounding must not lose it.
        sums = log_sums_at_widths(plain.sources, request, radii * (1 + 1e-13), self._weight)
        logs = plain.normalise(sums - len(targets.low) * np.log(radii), self.sample.total, log=True)
        return logs if log else np.exp(logs)

    def leaving_one_out(self, log: bool) -> NoReturn:
        raise NotImplementedError('leave_one_out is not available with kind="balloon".')

    def on_grid(self, nodes: Cloud, axes: list[Floats], peak: float | None) -> Floats:
        return self.at(nodes, False)

    def widths(self) -> list[float]:
        points = self.sample.cloud.points
        radii = self._radii(points[probe_rows(len(points), 128)])
        narrow = float(np.quantile(radii[radii > 0], 0.1)) if radii.any() else 1.0
        return [narrow * width for width in self.plain.widths()]

    def covering(self, axis: int, first: float, last: float, depth: float) -> tuple[float, float]:
        """Its tails fall off too slowly to be covered."""
        margin = max((last - first) / 10, 2 * self.widths()[axis])
        return first - margin, last + margin

    def _most_tied(self, each: float) -> float:
        """The most weight at any one place, in samples of the weight `each`."""
        points, weights = self.sample.cloud.points, self.sample.weights
        is_few = len(points) <= _FEW_POINTS
        places = np.unique(points, axis=0, return_inverse=True)[1] if is_few else self._tree.slots
        masses = np.bincount(places.ravel(), None if weights is None else weights[:, 0])
        return float(masses.max() / each * (1 + 1e-9))

    def _radii(self, points: Floats) -> Floats:
        metric = self.plain.metric.core
        targets = _core.Tree(points, None, metric)
        return self._tree.radii_holding(metric, targets, self._weight).take(targets.slots)


class NoLaw:
    """Stands for the `Law` that a balloon estimate lacks."""

    def _refuse(self, *arguments: object) -> NoReturn:
        raise ValueError(
            "a balloon estimate does not integrate to 1, so it has no probabilities, draws, "
            'moments or standard errors. Use kind="sample_point".'
        )

    below = quantiles = probabilities = draw = moments = errors = _refuse
