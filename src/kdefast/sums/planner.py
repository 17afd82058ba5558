"""The entry to the kernel sums: a method by name, or the cheapest."""

from collections.abc import Callable
from dataclasses import dataclass

from kdefast.sums import binned
from kdefast.sums.binned import Binned
from kdefast.sums.choice import Cheapest, pair_by_pair
from kdefast.sums.direct import Direct
from kdefast.sums.problem import Method, Offer, Sources
from kdefast.sums.tree import Tree

TIGHTEST_RTOL = 1e-12  # Below this, sums are direct.


@dataclass(frozen=True)
class Plan:
    """How a call would be served.

    Attributes
    ----------
    method : str
        ``"direct"``, ``"tree"`` or ``"binned"``.
    seconds : float
        The predicted time on a two-core reference machine, with whatever has still to be built.
    parameters : dict
        What the method would use. The keys are for reading, and may change between releases.
    """

    method: str
    seconds: float
    parameters: dict[str, object]

    @classmethod
    def of(cls, offer: Offer) -> "Plan":
        return cls(offer.method, offer.seconds, offer.describe())


def _auto(sources: Sources) -> list[Method]:
    direct, tree = Direct(sources), Tree(sources)
    if binned.objection(sources):
        return [direct, tree]
    return [direct, Binned(sources, Cheapest([direct, tree])), tree]


def _only_binned(sources: Sources) -> list[Method]:
    if reason := binned.objection(sources):
        raise ValueError(f'method="binned" cannot serve this: {reason}. Use method="auto".')
    return [Binned(sources, pair_by_pair(sources), insist=True)]


_METHODS: dict[str, Callable[[Sources], list[Method]]] = {
    "auto": _auto,
    "direct": lambda sources: [Direct(sources)],
    "tree": lambda sources: [Tree(sources)],
    "binned": _only_binned,
}
METHOD_NAMES = {name: name for name in _METHODS}


def planner(sources: Sources, method: str, rtol: float) -> Cheapest:
    """Answers requests on these sources, all at this rtol, and keeps what it builds."""
    methods = _METHODS[method](sources)
    return Cheapest([Direct(sources)] if rtol < TIGHTEST_RTOL else methods)
