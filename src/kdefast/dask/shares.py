"""Combining partitions by their shares of the weight, which cannot overflow as its total can."""

import math
import sys
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from kdefast.door.sample import Sample


def weight_of(sample: Sample) -> Fraction:
    return Fraction(sample.total) / Fraction(sample.unit)


class Means(NamedTuple):
    """Weighted means over some partitions, or the logs of such means."""

    weight: Fraction
    values: tuple[Any, ...]
    are_logs: bool = False

    def plus(self, other: "Means") -> "Means":
        weight = self.weight + other.weight
        ours, theirs = self.weight / weight, other.weight / weight
        pairs = zip(self.values, other.values, strict=True)
        if self.are_logs:
            with np.errstate(invalid="ignore"):  # Omitted points are NaN.
                values = tuple(np.logaddexp(a + _log(ours), b + _log(theirs)) for a, b in pairs)
        else:
            values = tuple(a * float(ours) + b * float(theirs) for a, b in pairs)
        return Means(weight, values, self.are_logs)


def _log(share: Fraction) -> float:
    if share >= sys.float_info.min:
        return math.log(share)
    return math.log(share.numerator) - math.log(share.denominator)
