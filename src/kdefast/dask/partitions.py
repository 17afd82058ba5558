"""A Dask collection as delayed pairs of rows and weights, and sums over those."""

import operator
from collections.abc import Callable
from functools import cache, reduce
from typing import Any, TypeVar

import numpy as np

from kdefast.optional import needs
from kdefast.tasks import this_thread

with needs("Dask", "kdefast.dask", '"dask[array,dataframe]" threadpoolctl'):
    import dask as dask
    import dask.array
    from threadpoolctl import ThreadpoolController

T = TypeVar("T")
_FAN_IN = 4  # Results that are added at a time, and so held at once.


class Partitions:
    def __init__(self, data: Any, weights: Any, name: str = "data") -> None:
        if not dask.is_dask_collection(data):
            raise TypeError(
                f"{name} must be a Dask array, series or data frame, not {type(data).__name__}. "
                "For data in memory or in a memory map, use the same function of kdefast itself."
            )
        if isinstance(weights, str):
            if weights not in getattr(data, "columns", ()):
                raise ValueError(f"weights names the column {weights!r}, which {name} lacks.")
            data, weights = data.drop(columns=weights), data[weights]
        blocks = blocks_of(data, name)
        if (
            weights is not None
            and isinstance(data, dask.array.Array)
            and not np.isnan(data.shape[0])
        ):
            if len(weights := dask.array.asarray(weights)) != len(data):
                raise ValueError(f"weights has {len(weights)} rows, but {name} has {len(data)}.")
            weights = weights.rechunk({0: data.chunks[0]})
        shares = [None] * len(blocks) if weights is None else blocks_of(weights, "weights")
        if len(shares) != len(blocks):
            raise ValueError(
                f"weights has {len(shares)} partitions, but {name} has {len(blocks)}. Partition "
                "them alike."
            )
        self._pairs, self.count = list(zip(blocks, shares, strict=True)), len(blocks)
        #: The shape of one row of the weights.
        self.weight_shape = () if weights is None else tuple(weights.shape[1:])

    def map(self, function: Callable[..., Any], *arguments: Any) -> list[Any]:
        """Delayed calls of ``function(rows, weights, *arguments)``."""
        task = dask.delayed(_on_one_thread)
        return [task(function, i, *pair, *arguments) for i, pair in enumerate(self._pairs)]


def blocks_of(collection: Any, name: str) -> list[Any]:
    if not dask.is_dask_collection(collection):
        raise TypeError(f"{name} must be a Dask collection that is partitioned as the data is.")
    if not isinstance(collection, dask.array.Array):
        return list(collection.to_delayed())
    if collection.ndim not in (1, 2):
        raise ValueError(f"{name} must have shape (n,) or (n, d), but it has {collection.shape}.")
    whole_rows = collection.rechunk({1: -1}) if collection.numblocks[1:] > (1,) else collection
    return list(whole_rows.to_delayed().ravel())


def added(parts: list[Any], add: Callable[[Any, Any], Any] = operator.add) -> Any:
    """The delayed sum of delayed parts, in a fixed order. None stands for nothing."""
    while len(parts) > 1:
        groups = (parts[start : start + _FAN_IN] for start in range(0, len(parts), _FAN_IN))
        parts = [dask.delayed(_add_all)(add, *group) for group in groups]
    return parts[0]


def computed(delayed: Any) -> Any:
    if this_thread.watch is None:
        return dask.compute(delayed)[0]
    from tqdm.dask import TqdmCallback

    with TqdmCallback():
        return dask.compute(delayed)[0]


def require_rows(found: T | None) -> T:
    if found is None:
        raise ValueError("data has no row to use: it is empty, or all missing or of weight zero.")
    return found


def _add_all(add: Callable[[Any, Any], Any], *parts: Any) -> Any:
    present = [part for part in parts if part is not None]
    with _threads().limit(limits=1, user_api="openmp"):
        return reduce(add, present) if present else None


def _on_one_thread(function: Callable[..., T], index: int, *arguments: Any) -> T:
    """Dask runs a task on each core, so more threads would only get in each other's way."""
    try:
        with _threads().limit(limits=1, user_api="openmp"):
            return function(*arguments)
    except (ValueError, TypeError) as error:
        error.add_note(f"That was in partition {index}, and rows count from its start.")
        raise


@cache
def _threads() -> Any:
    return ThreadpoolController()
