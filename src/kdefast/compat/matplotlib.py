"""Matplotlib's `GaussianKDE`, which draws its violins."""

from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from kdefast.arrays import Floats
from kdefast.compat._common import REFUSALS, tolerance
from kdefast.optional import needs
from kdefast.raw_sums import kernel_sum

with needs("matplotlib"):
    from matplotlib.mlab import GaussianKDE as _Peer

__all__ = ["GaussianKDE"]

# Matplotlib loops over the samples or the points, whichever are fewer. With no more work than this,
# counted in pairs of the two, its loop ends before our checks of the input do.
_TINY_WORK = 24_000
_WORK_PER_TURN = 2000


class GaussianKDE(_Peer):
    """`matplotlib.mlab.GaussianKDE`, with its sums done by kdefast.

    Small jobs are exact, and large ones are within 1e-9 of each value.

    Parameters
    ----------
    dataset : array_like, shape (n,) or (d, n)
    bw_method : {"scott", "silverman"}, float or callable, optional
        Gives the factor by which the data's spread is scaled to make the kernel's.

    Examples
    --------
    >>> from kdefast.compat.matplotlib import GaussianKDE
    >>> GaussianKDE([1, 2, 2, 3, 5, 8], bw_method=0.5)([2, 6]).round(4)
    array([0.1825, 0.0581])
    """

    def evaluate(self, points: ArrayLike) -> Floats:
        """The density at each column of `points`, which has shape (d, m), or (m,) in 1-D.

        Examples
        --------
        >>> from kdefast.compat.matplotlib import GaussianKDE
        >>> GaussianKDE([[0, 0, 3, 1], [0, 1, 0, 2]]).evaluate([[0, 1], [0, 1]]).round(4)
        array([0.0688, 0.0665])
        """
        data, columns = self.dataset, np.atleast_2d(points)
        pairs = self.num_dp * columns.shape[-1]
        work = pairs + _WORK_PER_TURN * min(self.num_dp, columns.shape[-1])
        # Masked arrays and matrices have an arithmetic of their own.
        if work > _TINY_WORK and type(data) is type(columns) is np.ndarray and columns.ndim == 2:
            with suppress(*REFUSALS):
                # Not `covariance`: the original reads only these attributes, and programs set them.
                matrix = np.linalg.inv(np.asarray(self.inv_cov))
                sums = kernel_sum(data.T, columns.T, matrix, rtol=tolerance(pairs))
                return sums / self.norm_factor
        if columns.dtype.kind in "iu":  # Differences of integers can wrap round.
            columns = columns.astype(float)
        return super().evaluate(columns)

    __call__ = evaluate
