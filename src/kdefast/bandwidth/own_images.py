"""The pairs of each point with its own images, which leave with it in cross-validation."""

import numpy as np

from kdefast.arrays import Floats, probe_rows
from kdefast.bandwidth.evidence import Covariance, Evidence
from kdefast.domain import Interval

_PROBE_SIZE = 1024
_FARTHEST = 1e9  # In the evidence's units. Longer lags are cut, so that no square overflows.
_TURNS = np.arange(-4.0, 5.0)[:, None]  # Enough for any Gaussian under the ceiling.


class OwnImages:
    """From a probe, as a product over the axes. That is exact if the Gaussian is one too."""

    def __init__(self, evidence: Evidence, intervals: tuple[Interval, ...]) -> None:
        sample, axes = evidence.sample, [interval.axis for interval in intervals]
        rows = probe_rows(len(sample.cloud.points), _PROBE_SIZE)
        weights = sample.weights_of(rows)
        pairs = (weights / weights.max()) ** (1 if sample.weights_are_counts else 2)
        units = np.abs(evidence.whitening[:, axes]).max(axis=0)
        self._evidence, self._shares = evidence, pairs / pairs.sum()
        self._directions = evidence.whitening[:, axes] / units
        self._squares: list[Floats] = []
        for interval, unit in zip(intervals, units.tolist(), strict=True):
            lags = _lags(sample.cloud.points[rows, interval.axis], interval)
            self._squares.append(np.square(lags.clip(-_FARTHEST / unit, _FARTHEST / unit) * unit))

    def overlap(self, covariance: Covariance) -> tuple[float, Floats]:
        """The mean at a point of the images of a Gaussian density centred there, and its gradient
        in the covariance."""
        inverse = np.linalg.inv(self._evidence.matrix(covariance))
        pulls = inverse @ self._directions
        precisions = (pulls * self._directions).sum(axis=0)
        terms, slopes = self._shares, []
        for squares, precision in zip(self._squares, precisions, strict=True):
            heights = np.exp(-precision / 2 * squares)
            sums = heights.sum(axis=0)
            terms = terms * sums
            slopes.append((squares * heights).sum(axis=0) / sums / 2)
        peak, mean = self._evidence.whiten(covariance)[1], float(terms.sum()) - 1
        mean_slopes = [(terms * slope).sum() for slope in slopes]
        gradient = pulls * mean_slopes @ pulls.T - mean / 2 * inverse
        return peak * mean, peak * gradient


def _lags(values: Floats, interval: Interval) -> Floats:
    """From each value, which has a column or shares one, to itself and to its images."""
    if interval.period:
        return interval.period * _TURNS
    mirrored = 2 * np.minimum(values - interval.low, interval.high - values)
    turns = np.zeros((1, 1)) if interval.length > 1e300 else 2 * interval.length * _TURNS[2:-2]
    return np.concatenate(np.broadcast_arrays(turns, turns + mirrored))
