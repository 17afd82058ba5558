"""A sample too large to hold, as the selectors see it."""

import math
from dataclasses import dataclass

from kdefast.arrays import Floats
from kdefast.door.sample import Sample
from kdefast.pairs.lags import Part
from kdefast.summaries import Spread, spread, unbiased


@dataclass(slots=True)
class Summary(Sample):
    """Its rows are a probe. What is known of the whole sample stands beside them."""

    size: float = 0.0  # The whole sample's `own_size`.
    spread: Spread | None = None  # Its covariance, without Bessel's correction.
    stand_ins: Part | None = None  # Signed weights whose pairs sum as its pairs do.
    floors: Floats | None = None  # The least bandwidth for which they do.

    @property
    def own_size(self) -> float:
        return self.size

    @property
    def weights_are_counts(self) -> bool:
        return False


def sizes_of(total: float, squares: float, stated: float | None) -> tuple[float, float | None]:
    """The own and the stated size, from the sums of the weights and their squares."""
    if stated == 0:
        raise ValueError("n_effective must be positive, but it is 0.")
    are_counts = stated and math.isclose(stated, total, rel_tol=1e-6)
    return (total, None) if are_counts else (total * (total / squares), stated)


def whole_spread(sample: Sample) -> Spread:
    if isinstance(sample, Summary) and sample.spread:
        return unbiased(sample.spread, sample.n_effective)
    return spread(sample)
