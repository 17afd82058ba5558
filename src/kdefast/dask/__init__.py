"""Estimates over Dask arrays and data frames, without gathering the data.

Kernel sums are linear, so each partition is summed where it lies and the results are added, within
the same tolerance as in memory. `weights` is a Dask array or series that is partitioned as the data
is, or the name of one of a frame's columns. The work runs on Dask's current scheduler.
"""

from kdefast.dask.grids import density
from kdefast.dask.selection import select_bandwidth, sketch
from kdefast.dask.targets import kernel_sum, logpdf

__all__ = ["density", "kernel_sum", "logpdf", "select_bandwidth", "sketch"]
