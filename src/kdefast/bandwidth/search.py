"""Bounded searches for a width, or for a matrix, that the first dip does not fool."""

import math
from collections.abc import Callable
from operator import itemgetter
from typing import Any

import numpy as np

from kdefast.arrays import Floats
from kdefast.bandwidth.evidence import Evidence
from kdefast.bandwidth.forms import Form

Curve = Callable[[float], float]

_PRECISION = 1e-5  # Of a width, relatively.
_MOST_STRETCH = 100.0  # Of a matrix, along any axis, from where its search starts.


def least_width(
    score: Curve,
    usual: tuple[float, float],
    limits: tuple[float, float],
    floor: float,
    ratio: float,
    ceiling: float = math.inf,
) -> float:
    """Where the score is least, or 0 or infinity if it is still falling at one of the limits.

    The usual range is scanned in steps of a `ratio`, and more while the best is at an end. The
    scan stops a little above a floor, where the comb of rounded data makes a false dip. A
    score that is still falling at a `ceiling` below the limit is least there.
    """
    lowest = 1.4 * floor
    widths = [max(min(usual[1], ceiling), lowest * ratio)]
    scores = [score(widths[0])]
    while True:
        best = scores.index(min(scores))
        next_down, next_up = widths[-1] / ratio, widths[0] * ratio
        if next_down >= max(lowest, limits[0] if best == len(scores) - 1 else usual[0]):
            widths.append(next_down)
            scores.append(score(next_down))
        elif best == 0 and next_up <= limits[1] and widths[0] < ceiling:
            widths.insert(0, next_up)
            scores.insert(0, score(next_up))
        else:
            break
    dips = [i for i in range(1, len(scores) - 1) if scores[i - 1] > scores[i] <= scores[i + 1]]
    brackets = [(widths[i + 1], widths[i - 1]) for i in sorted(dips, key=scores.__getitem__)[:2]]
    if best == len(scores) - 1 and next_down < lowest:
        brackets.append((floor, widths[-1] * ratio))
    elif best == 0:
        return ceiling if widths[0] >= ceiling else math.inf
    return min((refined(score, *bracket) for bracket in brackets), default=(0, 0.0))[1]


def refined(score: Curve, low: float, high: float) -> tuple[float, float]:
    """The least score between two widths, and its width."""
    from scipy.optimize import minimize_scalar

    found = minimize_scalar(score, bounds=(low, high), options={"xatol": _PRECISION * low})
    return float(found.fun), float(found.x)


def fixed_width(update: Curve, start: float, ratio: float, most_steps: int) -> float | None:
    """The first width that `update` keeps, in the direction in which it moves `start`."""
    from scipy.optimize import brentq

    known: dict[float, float] = {}

    def pull(log_width: float) -> float:
        if log_width not in known:
            known[log_width] = math.log(update(math.exp(log_width))) - log_width
        return known[log_width]

    here = math.log(start)
    step = math.copysign(math.log(ratio), pull(here))
    for _ in range(most_steps):
        if pull(here + step) * step <= 0:
            return math.exp(brentq(pull, here, here + step, xtol=_PRECISION / 100))
        here += step
    return None


def least_matrix(
    score: Callable[[Floats], Any], has_gradient: bool, width: float, evidence: Evidence, form: Form
) -> Floats | None:
    """Descend from a round matrix, over ``floor + T T'`` for triangular T. None if it collapses.

    `score` changes by about 1 when the matrix doubles, and may also give its gradient.
    """
    from scipy.optimize import minimize

    floor, ceiling = evidence.floor, evidence.ceiling
    width = min(width, 0.7 * ceiling.width)  # Above the ceiling there is no slope to follow.
    dims, thinnest = len(floor), (width / _MOST_STRETCH) ** 2
    floor = floor + thinnest / 10 * np.eye(dims)  # No shear makes it singular.
    free = np.tril_indices(dims) if form == "full" else np.diag_indices(dims)
    tried: list[tuple[float, Floats]] = []

    def objective(entries: Floats) -> Any:
        root = np.zeros((dims, dims))
        root[free] = width * entries.clip(-_MOST_STRETCH, _MOST_STRETCH)
        asked = floor + root @ root.T
        matrix = ceiling.lowered(asked)
        found = score(matrix)
        value, gradient = found if has_gradient else (found, None)
        tried.append((value, matrix))
        # A quarter brings the curvature near 1, which is what the first step takes it to be.
        if gradient is None:
            return value / 4
        return value / 4, width / 2 * (ceiling.pulled_back(asked, gradient) @ root)[free]

    # L-BFGS-B would wake BLAS's threads, which then spin beside the core's.
    stop = {"gtol": 1e-6, "xrtol": 1e-5} if has_gradient else {"gtol": 2e-4, "xrtol": 3e-4}
    options = {"eps": 3e-4, "maxiter": 60, **stop}
    minimize(objective, np.eye(dims)[free], jac=has_gradient, method="BFGS", options=options)  # type: ignore[call-overload]
    matrix = min(tried, key=itemgetter(0))[1]
    return matrix if np.linalg.eigvalsh(matrix)[0] > 2 * thinnest else None
