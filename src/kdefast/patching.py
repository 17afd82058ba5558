"""One switch that sends other libraries' density estimates through kdefast."""

import copyreg
import importlib
import importlib.util
import sys
import threading
from collections.abc import Sequence
from functools import partial
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Self

_STATSMODELS = ["KDEUnivariate", "KDEMultivariate", "KDEMultivariateConditional"]
_KDEPY = ["FFTKDE", "TreeKDE", "NaiveKDE"]
#: For each module: the adapter, and the names that it replaces there.
_TARGETS = {
    "scipy.stats": ("scipy", ["gaussian_kde"]),
    "seaborn._statistics": ("scipy", ["gaussian_kde"]),
    "seaborn._stats.density": ("scipy", ["gaussian_kde"]),
    "matplotlib.mlab": ("matplotlib", ["GaussianKDE"]),
    "sklearn.neighbors": ("sklearn", ["KernelDensity"]),
    "statsmodels.nonparametric.api": ("statsmodels", _STATSMODELS),
    "statsmodels.nonparametric.kde": ("statsmodels", _STATSMODELS[:1]),
    "statsmodels.nonparametric.kernel_density": ("statsmodels", _STATSMODELS[1:]),
    "statsmodels.graphics.boxplots": ("scipy", ["gaussian_kde"]),
    "statsmodels.graphics.functional": ("statsmodels", ["KDEMultivariate"]),
    "statsmodels.tsa.ar_model": ("scipy", ["gaussian_kde"]),
    "KDEpy": ("kdepy", _KDEPY),
    **{f"KDEpy.{name}": ("kdepy", [name]) for name in _KDEPY},
    "mlpack": ("mlpack", ["kde"]),
}
_WATCHED = {*_TARGETS, *(f"kdefast.compat.{adapter}" for adapter, _ in _TARGETS.values())}


class Patch:
    """What `patch` returns. Leaving it as a context manager, or `undo`, ends it."""

    def __init__(self) -> None:
        _switch.hold(self)

    def undo(self) -> None:
        """Put the original names back, unless another patch is still in force."""
        _switch.release(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.undo()


def patch() -> Patch:
    """Send other libraries' density estimates through kdefast, in this process.

    It reaches SciPy, seaborn, pandas, Matplotlib, scikit-learn, statsmodels, KDEpy and mlpack,
    whether they are imported before or after, and imports none of them. It cannot reach a name that
    was bound earlier, as by ``from scipy.stats import gaussian_kde``.

    Returns
    -------
    Patch
        A context manager, with a method ``undo``.

    Examples
    --------
    >>> import kdefast, scipy.stats
    >>> with kdefast.patch():
    ...     scipy.stats.gaussian_kde
    <class 'kdefast.compat.scipy.gaussian_kde'>
    """
    return Patch()


class _Switch(MetaPathFinder):
    """While a patch is in force, it sees each watched module through its import."""

    def __init__(self) -> None:
        self._patches: set[Patch] = set()
        self._originals: dict[Any, Any] = {}  # By adapter.
        self._replaced: set[tuple[ModuleType, str]] = set()
        self._threads = threading.local()

    @property
    def _importing(self) -> set[str]:
        """The watched modules that this thread is in the middle of."""
        names: set[str] = vars(self._threads).setdefault("names", set())
        return names

    def hold(self, held: Patch) -> None:
        if not self._patches:
            sys.meta_path.insert(0, self)
        self._patches.add(held)
        try:
            self.replace_names()
        except BaseException:
            self.release(held)
            raise

    def release(self, held: Patch) -> None:
        is_last = self._patches == {held}
        self._patches.discard(held)
        if not is_last:
            return
        sys.meta_path.remove(self)
        self._replaced.clear()
        for module, _, name in _loaded_targets():
            current = getattr(module, name)
            setattr(module, name, self._originals.get(current, current))
        for original in self._originals.values():
            copyreg.dispatch_table.pop(original, None)

    def replace_names(self) -> None:
        """An adapter imports its peer, so while either is half made, this waits for its end."""
        if self._importing or not self._patches:
            return
        for module, adapter, name in _loaded_targets():
            ours = getattr(importlib.import_module(f"kdefast.compat.{adapter}"), name)
            current = getattr(module, name)
            if (module, name) not in self._replaced and current is not ours:
                self._originals.setdefault(ours, current)
                setattr(module, name, ours)
                if isinstance(current, type) and current.__module__ == module.__name__:
                    copyreg.pickle(current, partial(_reduce_original, ours))
            self._replaced.add((module, name))

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _WATCHED or name in self._importing:
            return None
        self._importing.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._importing.remove(name)
        if spec and spec.loader:
            spec.loader = _Watch(spec.loader)
        return spec

    def run(self, loader: Loader, module: ModuleType) -> None:
        self._importing.add(module.__name__)
        try:
            loader.exec_module(module)
        finally:
            self._importing.remove(module.__name__)
        self.replace_names()


class _Watch(Loader):
    """Stands for a loader until its module runs."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        module.__loader__ = module.__spec__.loader = self._loader
        _switch.run(self._loader, module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)


def _reduce_original(adapter: type, estimator: object) -> tuple[Any, ...]:
    """Pickle looks a class up by its name, which now leads to the adapter."""
    return _blank_original, (adapter,), vars(estimator)


def _blank_original(adapter: type) -> object:
    return object.__new__(next(c for c in adapter.__mro__[1:] if c.__name__ == adapter.__name__))


def _loaded_targets() -> list[tuple[ModuleType, str, str]]:
    return [
        (module, adapter, name)
        for path, (adapter, names) in _TARGETS.items()
        if (module := sys.modules.get(path))
        for name in names
        if name in vars(module)
    ]


_switch = _Switch()
