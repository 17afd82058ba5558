"""A sample too large to hold, as the selectors see it."""

import math
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from kdefast.arrays import Floats
from kdefast.door.sample import COUNTS_RTOL, Sample, read_stated_size
from kdefast.pairs.lags import Part
from kdefast.summaries import Spread, spread, unbiased


class Sizes(NamedTuple):
    """Of the whole sample."""

    of_rows: float  # ``(sum w)^2 / sum w^2``
    effective: float
    are_counts: bool

    @classmethod
    def read(cls, of_rows: float, total: float, n_effective: Any) -> "Sizes":
        if n_effective is None:
            return cls(of_rows, of_rows, False)
        stated = read_stated_size(n_effective)
        return cls(of_rows, stated, math.isclose(stated, total, rel_tol=COUNTS_RTOL))

    def with_copies_merged(self) -> "Sizes":
        """As a search sees repeated rows that rounding does not explain: one heavier row each."""
        return Sizes(self.of_rows, self.of_rows, False) if self.are_counts else self


@dataclass(slots=True, kw_only=True)
class Summary(Sample):
    """Its rows are a probe. What is known of the whole sample stands beside them."""

    size: float = 0.0  # The whole sample's `own_size`.
    spread: Spread | None = None  # Its covariance, without Bessel's correction.
    stand_ins: Part | None = None  # Signed weights whose pairs sum as its pairs do.
    floors: Floats | None = None  # The least bandwidth for which they do.

    @classmethod
    def of(cls, probe: Sample, sizes: Sizes, **known: Any) -> "Summary":
        inherited = {field.name: getattr(probe, field.name) for field in fields(Sample)}
        inherited["stated_size"] = sizes.effective
        size = sizes.effective if sizes.are_counts else sizes.of_rows
        return cls(**inherited, size=size, **known)

    @property
    def own_size(self) -> float:
        return self.size

    @property
    def weights_are_counts(self) -> bool:
        return False


def whole_spread(sample: Sample) -> Spread:
    if isinstance(sample, Summary) and sample.spread:
        return unbiased(sample.spread, sample.n_effective)
    return spread(sample)
