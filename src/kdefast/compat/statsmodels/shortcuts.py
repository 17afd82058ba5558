"""Jobs that the peer's loop over the points finishes before the core has been set up.

Costs are in pairs of that loop, from benchmarks/bench_statsmodels.py. The peer computes in its
input's type, so it is given float64 alone.
"""

from typing import Any

import numpy as np

from kdefast.arrays import Floats
from kdefast.compat.statsmodels.categories import categories

_POINT = 1000  # The loop's cost for each point, besides its pairs.
_SUM = 4000  # Of setting up a kernel sum.
_CDF, _CDF_ROW = 40_000, 5  # Of building a distribution function, and of each row in it.


def is_brief_pdf(data: Any, points: Floats) -> bool:
    return bool(data.dtype == np.float64) and len(points) * (_POINT + len(data)) < _SUM


def has_quick_cdf(data: Any, points: Floats, types: str) -> bool:
    """In the core, which takes one continuous variable and builds a function for each category."""
    if types.count("c") != 1:
        return False
    if data.dtype != np.float64:
        return True
    count = len(categories(points[:, [kind != "c" for kind in types]])) if len(points) > 1 else 1
    looping = len(points) * (_POINT + len(data)) * len(types)
    return looping > count * (_CDF + _CDF_ROW * len(data))
