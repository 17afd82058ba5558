"""Product-kernel sums over those of a margin, and their logs, however faint both are."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kdefast.arrays import Floats, Indices
from kdefast.compat.statsmodels.product import FAINT, Product


class Ratio:
    """The sums of `joint` over those of `margin`, which has its last variables, or over 1.

    Without targets they are taken at the data, each row leaving itself out.
    """

    def __init__(self, joint: Product, margin: Product | None, targets: Floats | None) -> None:
        self._joint, self._margin, self._targets = joint, margin, targets
        self._scale = joint.scale / (margin.scale if margin else 1.0)
        self.above, self.below = self._sums(None, log=False)
        self._faint = np.flatnonzero(np.minimum(abs(self.above), abs(self.below)) < FAINT)

    def values(self) -> Floats:
        with np.errstate(all="ignore"):
            values = self.above / self.below * self._scale
            if len(self._faint):
                rows, logs = self._faint_logs()
                values[rows] = np.exp(logs) * self._scale
        return values

    def total(self, function: Callable[[Any], Any]) -> Any:
        """The sum of a function of each value. It need not take arrays."""
        if function is not np.log:
            values = self.values()
            is_ufunc = isinstance(function, np.ufunc)
            return function(values).sum() if is_ufunc else sum(map(function, values))
        with np.errstate(all="ignore"):
            logs = np.log(self.above / self.below * self._scale)
            if len(self._faint) and self._scale > 0:
                rows, faint_logs = self._faint_logs()
                logs[rows] = faint_logs + np.log(self._scale)
            return logs.sum()

    def _faint_logs(self) -> tuple[Indices, Floats]:
        above, below = self._sums(self._faint, log=True)
        logs = above - below
        known = ~np.isnan(logs)  # A negative sum has no log.
        return self._faint[known], logs[known]

    def _sums(self, rows: Indices | None, log: bool) -> tuple[Floats, Floats]:
        joint, margin, targets = self._joint, self._margin, self._targets
        above = joint.sums(joint.groups(targets, rows), log=log)
        if margin is None:
            return above, np.full(len(above), 0.0 if log else 1.0)
        given = None if targets is None else targets[:, -len(margin.types) :]
        return above, margin.sums(margin.groups(given, rows), log=log)
