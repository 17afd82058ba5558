"""Fast kernel density estimation for big data, right to a stated tolerance."""

from kdefast.adaptive import AdaptiveKDE
from kdefast.grid import Grid
from kdefast.kde import KDE, density
from kdefast.patching import patch
from kdefast.raw_sums import kernel_sum
from kdefast.selection import cv_score, select_bandwidth
from kdefast.sums.planner import Plan
from kdefast.transformed import TransformedKDE

__version__ = "0.1.0"
__all__ = [
    "KDE",
    "AdaptiveKDE",
    "Grid",
    "Plan",
    "TransformedKDE",
    "cv_score",
    "density",
    "kernel_sum",
    "patch",
    "select_bandwidth",
]
