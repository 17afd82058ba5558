"""Homodyne measurements as a laboratory holds them, in groups of like phase."""

import math
from typing import Any, NamedTuple

import numpy as np

from kdefast.arrays import Floats, Indices
from kdefast.door.faults import refuse_rows
from kdefast.door.tables import read_table

MOST_GROUPS = 128  # A sweep is cut into so many.


class Measurements(NamedTuple):
    """Turning the phase by pi changes only the quadrature's sign, so phases are from 0 to pi."""

    phases: Floats
    quadratures: Floats
    starts: Indices  # Of each group. They are in order.


def read_measurements(phases: Any, quadratures: Any) -> Measurements:
    angles = read_table(phases, "phases").values
    if isinstance(quadratures, list | tuple) and all(np.ndim(run) == 1 for run in quadratures):
        runs = [read_table(run, "quadratures").values for run in quadratures]
    else:
        values = read_table(quadratures, "quadratures").values
        runs = list(values) if values.ndim == 2 and values.shape != angles.shape else []
    if runs and angles.shape == (len(runs),):
        angles, values = angles.repeat(list(map(len, runs))), np.concatenate(runs)
    elif runs or np.shape(quadratures) != angles.shape or not angles.size:
        raise ValueError(
            "give one phase for each quadrature, or for each row or list of quadratures. There are "
            f"{angles.size} phases and {len(runs) or np.size(quadratures)} of those."
        )
    angles, values = angles.ravel(), values.ravel()
    for name, given in (("phases", angles), ("quadratures", values)):
        refuse_rows(~np.isfinite(given), name, "missing or infinite values", "Drop them.")

    # The hair keeps a phase that rounds either side of a border in one group.
    places = angles * (MOST_GROUPS / math.pi) + 0.37
    turns = np.floor(places / MOST_GROUPS)
    groups = (places - turns * MOST_GROUPS).clip(0, MOST_GROUPS - 1).astype(np.uint8)
    order = np.argsort(groups, kind="stable")
    signed = values * (1 - 2 * (turns % 2))
    starts = np.flatnonzero(np.diff(groups[order].astype(np.int16), prepend=-1))
    return Measurements((angles - math.pi * turns)[order], signed[order], starts)
