"""A Dask collection as pairs of rows and weights, and graphs that sum over those."""

import math
from collections.abc import Callable
from functools import cache, partial, reduce
from typing import Any, TypeVar
from uuid import uuid4

import numpy as np

from kdefast.bandwidth.given import read_bandwidth
from kdefast.door.clock import Clock
from kdefast.door.points import in_data_order
from kdefast.door.schema import Schema
from kdefast.door.stamps import DURATION
from kdefast.door.tables import column_names
from kdefast.optional import needs
from kdefast.tasks import this_thread

with needs("Dask", "kdefast.dask", '"dask[array,dataframe]" threadpoolctl'):
    import dask
    import dask.array
    from dask.delayed import Delayed
    from dask.highlevelgraph import HighLevelGraph
    from dask.task_spec import Alias
    from threadpoolctl import ThreadpoolController

T = TypeVar("T")
_FAN_IN = 4  # Results that are added at a time, and so held at once.

Add = Callable[[Any, Any], Any]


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
        blocks = _parts_of(data, name)
        has_length = isinstance(data, dask.array.Array) and not np.isnan(data.shape[0])
        if weights is not None and has_length:
            if len(weights := dask.array.asarray(weights)) != len(data):
                raise ValueError(f"weights has {len(weights)} rows, but {name} has {len(data)}.")
            weights = weights.rechunk({0: data.chunks[0]})
        shares = [None] * len(blocks) if weights is None else _parts_of(weights, "weights")
        if len(shares) != len(blocks):
            raise ValueError(
                f"weights has {len(shares)} partitions, but {name} has {len(blocks)}. Partition "
                "them alike."
            )
        self._pairs = [
            (block.key, None if share is None else share.key)
            for block, share in zip(blocks, shares, strict=True)
        ]
        # The parts of one collection share a graph, so the first speaks for all.
        self._inputs = [blocks[0]] if weights is None else [blocks[0], shares[0]]
        self.count, self._layout = len(blocks), _layout_of(data)
        #: The shape of one row of the weights.
        self.weight_shape = () if weights is None else tuple(weights.shape[1:])

    def require_bandwidth(self, bandwidth: Any) -> None:
        """Refuse at once a bandwidth that no partition could take."""
        if callable(bandwidth):
            raise TypeError(
                "the rows of a Dask collection are not gathered, so bandwidth cannot be a "
                "function of them. Give a number, a matrix or the name of a selector."
            )
        clocks = (Clock(DURATION),) * self._layout.dims  # Any axis may turn out to hold times.
        read_bandwidth(bandwidth, self._layout._replace(times=clocks))

    def total(self, function: Callable[..., Any], add: Add) -> Any:
        """The sum of ``function(rows, weights)``, to which None adds nothing."""
        name, layer = _fresh_name(), dict[Any, Any]()
        layer[name] = self._sum(layer, name, function, add)
        return _computed(Delayed(name, HighLevelGraph.from_collections(name, layer, self._inputs)))

    def total_at(
        self,
        points: Any,
        function: Callable[..., Any],
        add: Add,
        finish: Callable[[Any], Any],
        shape: tuple[int, ...],
    ) -> Any:
        """`finish` of the sum of ``function(rows, weights, points)``. It is lazy if they are."""
        if not dask.is_dask_collection(points):
            return finish(self.total(partial(function, points=points), add))
        # One layer of plain tasks: a Delayed for each pair of partitions takes seconds to build.
        name, layer = _fresh_name(), dict[Any, Any]()
        blocks, last = _parts_of(points, "points"), partial(_one_per_row, finish, shape)
        for index, block in enumerate(blocks):
            found = self._sum(layer, name, function, add, block.key)
            layer[name, index, *[0] * len(shape)] = last, found, block.key
        graph = HighLevelGraph.from_collections(name, layer, [*self._inputs, blocks[0]])
        is_array = isinstance(points, dask.array.Array)
        lengths = points.chunks[0] if is_array else (math.nan,) * len(blocks)
        return dask.array.Array(graph, name, (lengths, *((size,) for size in shape)), float)

    def _sum(
        self, layer: dict[Any, Any], name: str, function: Callable[..., Any], add: Add, *keys: Any
    ) -> tuple[Any, ...]:
        """The root of a tree of tasks that add in a fixed order. The rest go into the layer."""
        run, join = partial(_on_one_thread, function), partial(_add_all, add)
        tasks = [(partial(run, index), *pair, *keys) for index, pair in enumerate(self._pairs)]
        while True:
            level = [(f"sum-{name}", len(layer) + index) for index in range(len(tasks))]
            layer.update(zip(level, tasks, strict=True))
            if len(level) == 1:
                return _require_rows, level[0]
            tasks = [(join, *level[i : i + _FAN_IN]) for i in range(0, len(level), _FAN_IN)]


def _fresh_name() -> str:
    return f"kdefast-{uuid4().hex}"


def _layout_of(collection: Any) -> Schema:
    names = column_names(collection)
    dims = 1 if collection.ndim == 1 else len(names) if names else collection.shape[1]
    return Schema(dims, collection.ndim == 1, names, None, False)


def _parts_of(collection: Any, name: str) -> list[Any]:
    """Delayed blocks of whole rows, with the columns in the collection's own order."""
    if not dask.is_dask_collection(collection):
        raise TypeError(f"{name} must be a Dask collection that is partitioned as the data is.")
    if not isinstance(collection, dask.array.Array):
        if collection.ndim == 2:
            align = partial(in_data_order, schema=_layout_of(collection), name="a partition")
            collection = collection.map_partitions(align, meta=collection, enforce_metadata=False)
        return _rekeyed(collection.to_delayed())
    if collection.ndim not in (1, 2):
        raise ValueError(f"{name} must have shape (n,) or (n, d), but it has {collection.shape}.")
    whole_rows = collection.rechunk({1: -1}) if collection.numblocks[1:] > (1,) else collection
    return list(whole_rows.to_delayed().ravel())


def _rekeyed(parts: list[Any]) -> list[Any]:
    """`from_delayed` leaves aliases under keys that are not their own, and arrays fail on those."""
    layer = {
        key: Alias(key, task.target) if isinstance(task, Alias) else task
        for key, task in parts[0].dask.items()
    }
    name = _fresh_name()
    graph = HighLevelGraph.from_collections(name, layer)
    return [Delayed(part.key, graph, layer=name) for part in parts]


def _one_per_row(
    finish: Callable[[Any], Any], shape: tuple[int, ...], found: Any, block: Any
) -> Any:
    if (values := finish(found)).size != len(block) * math.prod(shape):
        raise ValueError("each row of Dask points must be one point, with the data's columns.")
    return values.reshape(len(block), *shape)


def _computed(delayed: Any) -> Any:
    if this_thread.watch is None:
        return dask.compute(delayed)[0]
    from tqdm.dask import TqdmCallback

    with TqdmCallback():
        return dask.compute(delayed)[0]


def _require_rows(found: T | None) -> T:
    if found is None:
        raise ValueError("data has no row to use: it is empty, or all missing or of weight zero.")
    return found


def _add_all(add: Add, *parts: Any) -> Any:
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
