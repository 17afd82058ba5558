"""A large array of float32 or integers that passes for float64, without a copy."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

MOST_CONVERTED = 1 << 20  # Values. A copy of so few costs less than a wrapper does.

_LAYOUT = {"shape", "ndim", "size", "flags"}
# Methods that read every value, and so may take a converted copy.
_OF_THE_WHOLE = {
    *("astype", "copy", "view", "flatten", "ravel", "repeat", "tolist", "clip", "round", "cumsum"),
    *("all", "any", "min", "max", "argmin", "argmax", "argsort", "sum", "mean", "std", "var"),
}


def can_stay_narrow(array: NDArray[Any]) -> bool:
    """Whether the core can read it in place, and that is worth while."""
    dtype = array.dtype
    is_readable = (dtype.kind in "iu" or dtype.char == "f") and dtype.isnative
    return array.size > MOST_CONVERTED and is_readable and array.flags.aligned


class Narrow(NDArrayOperatorsMixin):
    """Acts as ``stored.astype(float)``, but is never written to.

    The core reads `stored` itself. Large 2-D views stay narrow, and other picks convert only what
    they pick. Arithmetic converts the whole, which is right but takes the memory.
    """

    __slots__ = ("stored",)

    dtype = np.dtype(np.float64)

    def __init__(self, stored: NDArray[Any]) -> None:
        self.stored = stored

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.stored.astype(np.float64), dtype)

    def __getattr__(self, name: str) -> Any:
        if name in _LAYOUT:
            return getattr(self.stored, name)
        if name in _OF_THE_WHOLE:
            return lambda *given, **options: getattr(np.asarray(self), name)(*given, **options)
        raise AttributeError(f"a Narrow has no {name!r}. Convert it with np.asarray first.")

    @property
    def nbytes(self) -> int:
        return self.stored.size * self.dtype.itemsize

    def __len__(self) -> int:
        return len(self.stored)

    def __iter__(self) -> Iterator[Any]:
        return map(self._seen, self.stored)

    def __getitem__(self, index: Any) -> Any:
        return self._seen(self.stored[index])

    @property
    def T(self) -> Any:
        return self._seen(self.stored.T)

    def reshape(self, *shape: Any) -> Any:
        return self._seen(self.stored.reshape(*shape))

    def take(self, rows: NDArray[np.intp], axis: int) -> Any:
        return self._seen(self.stored.take(rows, axis))

    def _seen(self, part: NDArray[Any]) -> Any:
        if part.ndim == 2 and can_stay_narrow(part) and np.may_share_memory(part, self.stored):
            return Narrow(part)
        return part.astype(np.float64)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(out, Narrow) for out in options.get("out", ())):
            return NotImplemented
        arrays = (np.asarray(each) if isinstance(each, Narrow) else each for each in inputs)
        return getattr(ufunc, method)(*arrays, **options)
