"""Nodes that stand for many Gaussians.

A Gaussian is a narrower one convolved with the difference. Summed over a fine enough lattice, that
convolution keeps its relative accuracy at every distance. So each source is spread with its own
difference, and the nodes then stand for the sources, all with one width.
"""

import math

import numpy as np

from kdefast import _core
from kdefast.arrays import Cloud, Floats
from kdefast.kernels import GAUSSIAN
from kdefast.sums.metric import Box
from kdefast.sums.problem import Sources

_TIGHTEST_RTOL = 1e-9  # Below this, the spreading rounds too much.


def can_blur(sources: Sources, rtol: float) -> bool:
    return sources.kernel is GAUSSIAN and sources.dims <= 3 and rtol >= _TIGHTEST_RTOL


class Blur:
    """Lengths are in the bandwidths of the sources, which have squeezes."""

    def __init__(
        self, sources: Sources, box: Box, kept: float, sharpest: float, reach: float, rtol: float
    ) -> None:
        """A source is spread out to `reach` times its width less the `kept` one. `sharpest` is the
        least width of the product of that Gaussian and the one that the nodes will be summed with.
        """
        self._sources, self._kept, self._reach, self._rtol = sources, kept, reach, rtol
        # This step makes the trapezoidal rule err by rtol / 4.
        self._step = sharpest * math.pi / math.sqrt(math.log(8 * sources.dims / rtol) / 2)
        self.box = box.grown(reach * math.sqrt(1 - kept**2))
        sides = zip(self.box.low, self.box.high, strict=True)
        self.shape = [math.ceil((high - low) / self._step) + 3 for low, high in sides]
        self.shape[-1] += 8

    def nodes(self) -> tuple[Cloud, Floats]:
        """Their places, measured from the box's origin, and their (n, 1) weights."""
        sources, step = self._sources, self._step
        assert sources.squeezes is not None
        corner = [low / step - 1 for low in self.box.low]
        masses = _core.blur(
            sources.cloud.points,
            sources.weights,
            sources.squeezes,
            sources.metric.frame(self.box.origin, 1 / step),
            corner,
            self.shape,
            step**-2,
            (self._kept / step) ** 2,
            self._reach,
            self._rtol < 1e-7 * sources.dims,
        )
        places, root = masses.nonzero(), sources.metric.root()
        back = _core.Frame([-start for start in corner], (root * step).ravel().tolist())
        return Cloud.image_of(np.array(places, np.float64).T, back), masses[places][:, None]
