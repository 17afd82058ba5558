"""The entry to the kernel sums: a method by name, or the cheapest."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from kdefast.arrays import Floats
from kdefast.kernels import GAUSSIAN
from kdefast.sums.binned import Binned
from kdefast.sums.blocks import blocks_of, sum_by_blocks
from kdefast.sums.cells import FOURTH_DERIVATIVES, Cells
from kdefast.sums.choice import Cheapest, general_methods, led_by, without_lattices
from kdefast.sums.direct import Direct
from kdefast.sums.districts import FEWEST_SOURCES, Districts
from kdefast.sums.mixture import EXPONENTIAL, Mixture
from kdefast.sums.problem import ROUNDING_RTOL, Method, Offer, PlannedSums, Request, Sources
from kdefast.sums.sweep import POWERS, Sweep
from kdefast.sums.tree import Tree
from kdefast.sums.whitened import cheapest_of


@dataclass(frozen=True)
class Plan:
    """How a call would be served.

    Attributes
    ----------
    method : str
        ``"direct"``, ``"tree"``, ``"binned"`` or ``"fgt"``, or for the exponential kernel
        ``"mixture"``, which only ``method="auto"`` uses.
    seconds : float
        The predicted time on a two-core reference machine, with whatever has still to be built.
    parameters : dict
        What the method would use. The keys are for reading, and may change between releases.

    Examples
    --------
    >>> import kdefast
    >>> kdefast.KDE([0.0, 1.0], bandwidth=1).plan().method
    'direct'
    """

    method: str
    seconds: float
    parameters: dict[str, object]


def _objection(method: str, sources: Sources) -> str | None:
    """Why a method cannot serve these sources, if it cannot."""
    if method in ("binned", "fgt") and sources.kernel is not GAUSSIAN:
        return f"it needs the Gaussian kernel, not {sources.kernel.name}"
    if method == "binned" and sources.dims > 3:
        return f"its lattice has at most 3 dimensions, and the data has {sources.dims}"
    return None


def _auto(sources: Sources) -> list[Method]:
    dims, kernel = sources.dims, sources.kernel
    if dims <= 3 and kernel is GAUSSIAN:
        if sources.count >= FEWEST_SOURCES:
            return led_by(sources, Binned, Districts)
        return led_by(sources, Binned)
    if dims == 1 and kernel.name in FOURTH_DERIVATIVES:
        return led_by(sources, Cells)
    if dims == 2 and kernel.name in POWERS and sources.metric.is_diagonal:
        return led_by(sources, Sweep)
    if dims <= 3 and kernel is EXPONENTIAL:
        return led_by(sources, Mixture)
    return general_methods(sources)


_METHODS: dict[str, Callable[[Sources], list[Method]]] = {
    "auto": _auto,
    "direct": lambda sources: [Direct(sources)],
    "tree": lambda sources: [Tree(sources, "tree")],
    "binned": lambda sources: [Binned(sources, without_lattices(sources))],
    "fgt": lambda sources: [Tree(sources, "fgt")],
}
METHOD_NAMES = {name: name for name in _METHODS}


def planner(sources: Sources, method: str, rtol: float) -> PlannedSums:
    """Answers requests on these sources, all at this rtol, and keeps what it builds."""
    if method != "auto" and (reason := _objection(method, sources)):
        raise ValueError(f'method="{method}" cannot serve this: {reason}. Use method="auto".')
    make = _METHODS["direct" if rtol < ROUNDING_RTOL else method]
    if sources.is_borrowed and sources.dims > 3:
        return _ByBlocks(make, sources, rtol)
    return cheapest_of(make, sources, rtol)


class _ByBlocks:
    """Past three dimensions every method copies its sources, so each block has its own plan."""

    def __init__(
        self, make: Callable[[Sources], list[Method]], sources: Sources, rtol: float
    ) -> None:
        self._make, self._sources, self._rtol = make, sources, rtol

    @cached_property
    def _whole(self) -> Cheapest:
        return cheapest_of(self._make, self._sources, self._rtol)

    def explain(self, request: Request) -> Offer:
        return self._whole.explain(request)

    def sum(self, request: Request) -> Floats:
        if len(blocks := blocks_of(self._sources, request)) == 1:
            return self._whole.sum(request)
        return sum_by_blocks(self._sources, blocks, self._sum_block, request)

    def _sum_block(self, block: Sources, request: Request) -> Floats:
        return cheapest_of(self._make, block, self._rtol).sum(request)
