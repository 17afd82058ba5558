"""What the public estimators, and their grids, ask of a density."""

from typing import Protocol

from kdefast.arrays import Cloud, Floats
from kdefast.door.sample import Sample
from kdefast.kernels import Kernel


class Model(Protocol):
    """Points are clean, and like the sample's are measured from its schema's origin."""

    sample: Sample
    kernel: Kernel

    def at(self, targets: Cloud, log: bool) -> Floats: ...

    def leaving_one_out(self, log: bool) -> Floats:
        """At each sample, without its row or, if the weights are counts, one copy of it."""

    def on_grid(self, nodes: Cloud, axes: list[Floats], peak: float | None) -> Floats:
        """To rtol of the largest value. One slab of many has a `peak`, which may be larger."""

    def widths(self) -> list[float]:
        """The bandwidth that a grid has to resolve along each axis."""

    def covering(self, axis: int, first: float, last: float, depth: float) -> tuple[float, float]:
        """The range of the kernels of the data between two values, down to exp(-depth)."""
