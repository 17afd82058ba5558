"""Discrete variables: their levels, the peer's kernels between levels, and groups of like rows."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from kdefast.arrays import Floats, Indices
from kdefast.optional import needs

with needs("statsmodels"):
    from statsmodels.nonparametric import kernels

#: By the letter of a variable's type, a function of (bandwidth, levels, value).
Family: TypeAlias = dict[str, Callable[..., Floats]]

DENSITY: Family = {"o": kernels.wang_ryzin, "u": kernels.aitchison_aitken}
CUMULATIVE: Family = {"o": kernels.wang_ryzin_cdf, "u": kernels.aitchison_aitken_cdf}
CONVOLVED: Family = {
    "o": kernels.wang_ryzin_convolution,
    "u": kernels.aitchison_aitken_convolution,
}

_KEPT_VALUES = 1 << 20  # Of a variable's level-by-level table.


class Variable:
    """One ordered or unordered column of the data, under its kernel."""

    def __init__(self, column: Floats, kernel: Callable[..., Floats], bandwidth: float) -> None:
        self.levels = np.unique(column)
        self.codes = self.levels.searchsorted(column)
        self.counts = np.bincount(self.codes)
        self._kernel, self._bandwidth = kernel, bandwidth
        self._table: dict[tuple[float, bool], Floats] = {}

    def weights(self, value: np.float64, leave_one_out: bool = False) -> Floats:
        """The kernel between a value and each row."""
        by_level = self._table.get((value, leave_one_out))
        if by_level is None:
            by_level = self._by_level(value, leave_one_out)
            if len(self._table) * len(by_level) < _KEPT_VALUES:
                self._table[value, leave_one_out] = by_level
        return by_level.take(self.codes)

    def _by_level(self, value: np.float64, leave_one_out: bool) -> Floats:
        with np.errstate(all="ignore"):
            if not leave_one_out or self.counts[self.levels.searchsorted(value)] > 1:
                return self._kernel(self._bandwidth, self.levels, value)
            # The level leaves with its only row, and the unordered kernel counts those that stay.
            staying, by_level = self.levels != value, np.zeros(len(self.levels))
            by_level[staying] = self._kernel(self._bandwidth, self.levels[staying], value)
            return by_level


def categories(values: Floats) -> list[Indices]:
    """The numbers of the rows that hold each distinct combination of values."""
    if not values.shape[1]:
        return [np.arange(len(values))]
    order = np.lexsort(values.T)
    ordered = values[order]
    starts = (np.flatnonzero((ordered[1:] != ordered[:-1]).any(axis=1)) + 1).tolist()
    return [order[start:end] for start, end in zip([0, *starts], [*starts, None], strict=True)]
