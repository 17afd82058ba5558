"""A summary of a stream of points, from which to make estimates later."""

import copy
import os
import threading
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from kdefast.arrays import Floats
from kdefast.bandwidth.given import read_bandwidth
from kdefast.bandwidth.resolve import Bandwidth
from kdefast.bandwidth.selectors import SELECTORS
from kdefast.door.chunks import read_chunk, read_least_lengths, schema_from_zero
from kdefast.door.options import read_name, read_nan_policy, read_tolerances
from kdefast.estimators.base import Estimator
from kdefast.streaming import archive
from kdefast.streaming.contents import Contents
from kdefast.streaming.selection import select, times_floors
from kdefast.streaming.sketched import Sketched

_TIGHTEST_RTOL, _LOOSEST_RTOL = 1e-9, 1e-4


class Sketch:
    """Takes in data a chunk at a time, and keeps only what a Gaussian estimate needs of it.

    Its memory follows the region that the data fills, and not the number of points. It needs no
    range in advance, and the order and split of the chunks change only rounding. ``a + b`` is the
    sketch of both streams.

    Parameters
    ----------
    min_bandwidth : float, or one for each axis
        The narrowest bandwidth that will be asked for. Halving it can take 2^d times the memory.
    rtol : float
        Estimates are within this share of their peak. From 1e-9 to 1e-4.
    nan_policy : {"raise", "omit"}
        What to do about rows with missing values.

    Examples
    --------
    >>> import kdefast, numpy as np
    >>> rng, sketch = np.random.default_rng(0), kdefast.Sketch(min_bandwidth=0.05)
    >>> for _ in range(10):
    ...     sketch.update(rng.normal(size=(100_000, 2)))
    >>> sketch.estimate("scott").pdf([[0, 0], [1, 2]]).round(2)
    array([0.16, 0.01])
    """

    def __init__(
        self, min_bandwidth: Bandwidth, *, rtol: float = 1e-6, nan_policy: str = "raise"
    ) -> None:
        least = read_least_lengths(min_bandwidth, "min_bandwidth")
        if not _TIGHTEST_RTOL <= (rtol := read_tolerances(rtol, 0.0)[0]) <= _LOOSEST_RTOL:
            raise ValueError(f"a sketch's rtol must be from 1e-9 to 1e-4, but it is {rtol}.")
        self._options = archive.Options(least, rtol, read_nan_policy(nan_policy))
        self._contents: Contents | None = None
        self._lock = threading.Lock()

    @property
    def count(self) -> int:
        """The rows that it has taken in."""
        return self._contents.rows if self._contents else 0

    def update(self, chunk: ArrayLike, weights: ArrayLike | None = None) -> None:
        """Take in some rows, which are as `KDE`'s data in up to three dimensions.

        If the chunk is refused, or the call is interrupted, the sketch stays as it was.

        Examples
        --------
        >>> import kdefast
        >>> sketch = kdefast.Sketch(min_bandwidth=0.5)
        >>> sketch.update([1, 2, 3], weights=[1, 2, 1])
        >>> sketch.count
        3
        """
        least, rtol, omit = self._options
        with self._lock:
            contents, sample = self._contents, None
            if contents is None:
                if (first := read_chunk(chunk, weights, omit)) is None:
                    return
                contents = Contents.empty(schema_from_zero(first.rows.schema), least, rtol)
                if not (first.rows.schema.origin or first.rows.schema.times):
                    sample = first  # Otherwise it must be measured again, from zero.
            grain = contents.floors * rtol
            if sample := sample or read_chunk(chunk, weights, omit, contents.schema, grain):
                self._contents = contents.plus_sample(sample)

    def estimate(
        self, bandwidth: Bandwidth = "auto", *, n_effective: float | None = None
    ) -> "SketchEstimate":
        """The Gaussian estimate of the rows so far. Later updates do not change it.

        Parameters
        ----------
        bandwidth : float, array_like or str
            As for `KDE`, and no narrower than `min_bandwidth` in any direction. Any selector but
            ``"mlcv"`` will do, and gives `min_bandwidth` if it would choose less.
        n_effective : float, optional
            As for `KDE`.

        Examples
        --------
        >>> import kdefast
        >>> sketch = kdefast.Sketch(min_bandwidth=0.5)
        >>> sketch.update([1, 2, 2, 3, 5, 8])
        >>> sketch.estimate(1).pdf([2, 6]).round(4)
        array([0.2144, 0.0501])
        """
        if (contents := self._contents) is None:
            raise ValueError("the sketch is empty. Call update with some rows first.")
        contents, sizes = contents.settled(), contents.sizes(n_effective)
        if isinstance(bandwidth, str):
            metric = select(contents, read_name(bandwidth, "bandwidth", SELECTORS), sizes)
        elif callable(bandwidth):
            raise TypeError(
                "a sketch has no rows to give to a function. Give a bandwidth or a selector."
            )
        else:
            metric = read_bandwidth(bandwidth, contents.schema)
        if (times := times_floors(metric, contents)) < 1 - 1e-6:
            raise ValueError(
                f"the bandwidth is {times:.3g} times the sketch's min_bandwidth in some direction. "
                "Use a wider one, or make the sketch again with a smaller min_bandwidth."
            )
        return SketchEstimate(Sketched(contents, metric, self._options.rtol, sizes.effective))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an .npz file to exactly that path. An old one stays until the new is whole.

        Examples
        --------
        >>> import kdefast, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     kdefast.Sketch(min_bandwidth=0.5).save(f"{folder}/sketch.npz")
        ...     kdefast.Sketch.load(f"{folder}/sketch.npz").count
        0
        """
        archive.write(path, self.__getstate__())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` wrote. No code in the file is run."""
        sketch = cls.__new__(cls)
        sketch.__setstate__(archive.read(path), repr(os.fspath(path)))
        return sketch

    def __add__(self, other: "Sketch") -> "Sketch":
        if not isinstance(other, Sketch):
            return NotImplemented
        ours, theirs = self._contents, other._contents
        is_alike = (ours and theirs) or self._options.least == other._options.least
        if self._options.rtol != other._options.rtol or not is_alike:
            raise ValueError("the two sketches differ in min_bandwidth or rtol.")
        both = copy.copy(self)
        both._contents = ours.plus(theirs) if ours and theirs else ours or theirs
        return both

    def __radd__(self, other: int) -> "Sketch":
        """For the zero that `sum` starts from."""
        return copy.copy(self) if other == 0 else NotImplemented

    def __copy__(self) -> "Sketch":
        twin = Sketch.__new__(Sketch)
        twin._options, twin._contents, twin._lock = self._options, self._contents, threading.Lock()
        return twin

    def __getstate__(self) -> archive.Arrays:
        return archive.arrays_of(self._options, self._contents)

    def __setstate__(self, state: archive.Arrays, name: str = "this pickle") -> None:
        self._options, self._contents = archive.parts_from(state, name)
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        return f"<Sketch of {self.count} points, min_bandwidth {self._options.least.values}>"


class SketchEstimate(Estimator):
    """What `Sketch.estimate` gives: `pdf`, `logpdf` and `grid`, within ``rtol`` of the peak.

    In the far tails, `logpdf` is finite, and within 5% of the log of the density over its peak.
    """

    __slots__ = ()

    _model: Sketched

    def __init__(self, model: Sketched) -> None:
        self._model = model

    @property
    def bandwidth(self) -> float | Floats:
        """h in one dimension, and otherwise H."""
        return self._model.metric.as_bandwidth()

    def _density(self, points: ArrayLike | None, leave_one_out: bool, log: bool) -> Floats:
        if points is None:
            raise ValueError("a sketch does not keep its samples. Give the points to evaluate at.")
        return super()._density(points, leave_one_out, log)

    def __reduce__(self) -> Any:
        return SketchEstimate, (self._model,)

    def __repr__(self) -> str:
        scales = np.array2string(np.array(self._model.metric.scales), precision=4)
        return f"<SketchEstimate of {self._model.sample.rows.count} points, scales {scales}>"
