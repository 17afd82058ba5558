"""Homodyne measurements as a laboratory holds them, read as one phase for each quadrature."""

import math
from typing import Any, NamedTuple

import numpy as np

from kdefast.arrays import Floats, probe_rows
from kdefast.door.faults import refuse_rows
from kdefast.door.tables import read_table

_FEWEST = 100
_PLAINLY = 50  # A chi-squared, with four degrees of freedom, that chance does not give.


class Measurements(NamedTuple):
    phases: Floats
    quadratures: Floats


def read_measurements(phases: Any, quadratures: Any) -> Measurements:
    angles = read_table(phases, "phases").values
    if _holds_runs(quadratures):
        runs = [read_table(run, "quadratures").values for run in quadratures]
        angles, values = _paired_with_runs(angles, runs)
    else:
        angles, values = _paired(angles, read_table(quadratures, "quadratures").values)
    for name, given in (("phases", angles), ("quadratures", values)):
        refuse_rows(~np.isfinite(given), name, "missing or infinite values", "Drop them.")
    if len(values) < _FEWEST:
        raise ValueError(
            f"too few measurements to determine a state: there are {len(values)}, and it takes "
            f"at least {_FEWEST}."
        )
    return Measurements(angles, values)


def _holds_runs(given: Any) -> bool:
    """Whether it is a list or series of arrays, whose lengths may differ."""
    is_boxed = str(getattr(given, "dtype", "")) == "object" and np.ndim(given) == 1
    is_list = isinstance(given, list | tuple) or is_boxed
    return is_list and len(given) > 0 and all(np.ndim(run) == 1 for run in given)


def _paired_with_runs(angles: Floats, runs: list[Floats]) -> tuple[Floats, Floats]:
    if len({len(run) for run in runs}) == 1:
        return _paired(angles, np.array(runs))
    if angles.squeeze().shape != (len(runs),):
        raise _mismatch(angles, f"is a list of {len(runs)} arrays.")
    return angles.ravel().repeat([len(run) for run in runs]), np.concatenate(runs)


def _paired(angles: Floats, values: Floats) -> tuple[Floats, Floats]:
    if angles.squeeze().shape == values.squeeze().shape or angles.size == 1:
        return np.broadcast_to(angles.ravel(), values.size), values.ravel()
    is_table = values.ndim == 2 and angles.squeeze().ndim == 1
    if is_table and angles.size == len(values):
        return angles.ravel().repeat(values.shape[1]), values.ravel()
    is_transposed = is_table and angles.size == values.shape[1]
    hint = " If each column is one phase's, transpose it." * is_transposed
    raise _mismatch(angles, f"has shape {values.shape}.{hint}")


def _mismatch(angles: Floats, description: str) -> ValueError:
    return ValueError(
        "give one phase for each quadrature, or for each row or list of quadratures. phases has "
        f"shape {angles.shape}, and quadratures {description}"
    )


def require_radians(phases: Floats, quadratures: Floats) -> None:
    """A sweep may run over many turns, so it is the quadratures that tell the unit."""
    if np.ptp(phases) <= 2 * math.pi:
        return
    rows = probe_rows(len(phases), 1 << 14)
    as_radians = _dependence(phases[rows], quadratures[rows])
    if _dependence(np.radians(phases[rows]), quadratures[rows]) > 2 * as_radians + _PLAINLY:
        hint = " Or are the two arguments swapped?" if np.ptp(phases) < 45 else ""
        raise ValueError(
            f"phases run from {phases.min():.4g} to {phases.max():.4g}, and the quadratures follow "
            f"them as degrees. Pass radians: np.radians(phases).{hint}"
        )


def _dependence(phases: Floats, quadratures: Floats) -> float:
    """The chi-squared that the phase explains. In any state, the kth moment has harmonic k."""
    total = 0.0
    for order in (1, 2):
        design = np.c_[np.ones(len(phases)), np.cos(order * phases), np.sin(order * phases)]
        moments = quadratures**order
        fitted = design @ np.linalg.lstsq(design, moments, rcond=None)[0]
        total += len(phases) * fitted.var() / (moments.var() or math.inf)
    return total
