"""Rising maps of one variable, under which skewed or heavy-tailed data is easier to estimate.

At the ends of their ranges, they may divide by zero and overflow.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from kdefast.arrays import Flags, Floats


@dataclass(frozen=True)
class Transform:
    """This one changes nothing. The fields of the others are their fitted parameters."""

    name: ClassVar[str] = "identity"
    needs: ClassVar[str] = "finite"
    low: ClassVar[float] = -math.inf
    high: ClassVar[float] = math.inf
    is_bounded: ClassVar[bool] = False  # Its images are from 0 to 1, and reach those ends.

    @classmethod
    def fitted(cls, values: Floats, weights: Floats | None) -> Self:
        return cls()

    @classmethod
    def serves(cls, values: Floats) -> Flags:
        return (values >= cls.low if cls.is_bounded else values > cls.low) & (values < cls.high)

    def forward(self, values: Floats) -> Floats:
        return values

    def log_slope(self, values: Floats) -> Floats:
        return np.zeros(values.shape)

    def inverse(self, images: Floats) -> Floats:
        return images

    def tail_index(self) -> float:
        """Beside an image of 1, the inverse grows as its distance to the power -1 over this."""
        return math.inf


class Log(Transform):
    name, needs, low = "log", "above 0", 0.0

    def forward(self, values: Floats) -> Floats:
        return np.log(values)

    def log_slope(self, values: Floats) -> Floats:
        return -np.log(values)

    def inverse(self, images: Floats) -> Floats:
        return np.exp(images)


class Logit(Transform):
    name, needs, low, high = "logit", "above 0 and below 1", 0.0, 1.0

    def forward(self, values: Floats) -> Floats:
        return np.asarray(np.log(values) - np.log1p(-values))

    def log_slope(self, values: Floats) -> Floats:
        return -np.log(values) - np.log1p(-values)

    def inverse(self, images: Floats) -> Floats:
        return np.asarray(1 / (1 + np.exp(-images)))
