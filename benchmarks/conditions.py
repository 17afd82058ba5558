"""Awkward data and settings, each one step away from a friendly case."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd


class Case(NamedTuple):
    data: Any  # (n,) in one dimension.
    h: float
    weights: np.ndarray | None = None
    rtol: float = 1e-6
    simd_level: str | None = None

    @property
    def options(self):
        return {"weights": self.weights, "rtol": self.rtol}


def friendly(rng, n, dims):
    return Case(rng.normal(size=(n, dims) if dims > 1 else n), n ** (-1 / (dims + 4)))


def _clusters(rng, case):
    centres = rng.uniform(-1e4, 1e4, (200, *case.data.shape[1:]))
    return {"data": case.data + centres[rng.integers(200, size=len(case.data))]}


def _ridge(rng, case):
    """A parabola, a hundredth as thick as it is long."""
    along = case.data.reshape(len(case.data), -1)[:, :1]
    curve = along ** (1 + np.arange(case.data[0].size) % 2)
    return {"data": curve.reshape(case.data.shape) + 0.02 * case.data, "h": case.h / 3}


def _sorted(rng, case):
    return {"data": case.data[case.data.reshape(len(case.data), -1)[:, 0].argsort()]}


def _frame(rng, case):
    return {"data": (pd.Series if case.data.ndim == 1 else pd.DataFrame)(case.data.copy("F"))}


# What each changes of the friendly case.
CONDITIONS = {
    "friendly": lambda rng, case: {},
    "Cauchy": lambda rng, case: {"data": rng.standard_cauchy(case.data.shape)},
    "log-normal": lambda rng, case: {"data": np.exp(case.data)},
    "sorted": _sorted,
    "rounded": lambda rng, case: {"data": case.data.round(1)},
    "ridge": _ridge,
    "clusters": _clusters,
    "weights": lambda rng, case: {"weights": rng.lognormal(0, 3, len(case.data))},
    "float32": lambda rng, case: {"data": case.data.astype(np.float32)},
    "frame": _frame,
    "h / 30": lambda rng, case: {"h": case.h / 30},
    "h * 100": lambda rng, case: {"h": case.h * 100},
    "rtol 1e-3": lambda rng, case: {"rtol": 1e-3},
    "rtol 1e-10": lambda rng, case: {"rtol": 1e-10},
    "AVX2": lambda rng, case: {"simd_level": "avx2"},
}


def make_case(condition, n, dims):
    rng = np.random.default_rng(0)
    case = friendly(rng, n, dims)
    return case._replace(**CONDITIONS[condition](rng, case))
