"""The rows worth drawing, when more would only cover each other."""

from collections.abc import Sequence

import numpy as np

from kdefast.arrays import Floats, Indices
from kdefast.door.sample import Sample

_CHUNK = 1 << 16  # Rows at a time, so that their cell numbers stay in the cache.


def one_per_cell(
    sample: Sample, low: Sequence[float], high: Sequence[float], side: int
) -> tuple[Indices, Floats]:
    """A row from each occupied cell of a raster over the box, and the weight in that cell."""
    points, shape = sample.cloud.points, (side + 2,) * len(low)  # The rim takes what is outside.
    rows, weights = np.full(np.prod(shape), -1), np.zeros(np.prod(shape))
    for start in range(0, len(points), _CHUNK):
        part = slice(start, start + _CHUNK)
        cells = np.zeros(len(points[part]), np.intp)
        for values, first, last in zip(points[part].T, low, high, strict=True):
            steps = (values - first) / ((last - first) or 1.0) * (side - 1e-6) + 1
            cells = cells * (side + 2) + steps.clip(0, side + 1).astype(np.intp)
        rows[cells] = np.arange(start, start + len(cells))
        each = None if sample.weights is None else sample.weights[part, 0]
        weights += np.bincount(cells, each, len(weights))
    inner = (slice(1, -1),) * len(low)
    rows, weights = rows.reshape(shape)[inner], weights.reshape(shape)[inner]
    return rows[rows >= 0], weights[rows >= 0]
