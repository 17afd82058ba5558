"""Fast kernel density estimation for big data, right to a stated tolerance."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from kdefast.adaptive import AdaptiveKDE
from kdefast.bars import progress
from kdefast.deconvolution import deconvolve
from kdefast.grid import Grid
from kdefast.kde import KDE, density
from kdefast.patching import patch
from kdefast.raw_sums import kernel_sum
from kdefast.selection import cv_score, select_bandwidth
from kdefast.sketch import Sketch
from kdefast.sums.planner import Plan
from kdefast.transformed import TransformedKDE

__version__ = "0.1.0"
__all__ = [
    "KDE",
    "AdaptiveKDE",
    "Grid",
    "Plan",
    "Sketch",
    "TransformedKDE",
    "cv_score",
    "deconvolve",
    "density",
    "kernel_sum",
    "patch",
    "progress",
    "select_bandwidth",
]

# These need other packages or serve few, so they are imported on first use.
_LAZY = ("dask", "plot", "quantum")

if TYPE_CHECKING:
    from kdefast import dask as dask
    from kdefast import plot as plot
    from kdefast import quantum as quantum
else:  # Seen by a type checker, this would make every misspelt name legal.

    def __getattr__(name: str) -> ModuleType:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return importlib.import_module(f"{__name__}.{name}")
