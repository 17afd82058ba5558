"""A known distribution of noise, as its characteristic function."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from kdefast.arrays import Complexes, Floats

Noise: TypeAlias = Callable[[Floats], Complexes]

# Of each family in scipy.stats, from the frequency times the standard deviation.
_SHAPES = {"norm": lambda s: np.exp(-(s**2) / 2), "laplace": lambda s: 1 / (1 + s**2 / 2)}


def read_noise(given: Any) -> Noise:
    """From a frozen normal or Laplace distribution, or a function of an array of frequencies."""
    if given is None:
        return lambda t: np.ones(t.shape, complex)
    if hasattr(given, "dist") and hasattr(given, "std"):
        return _of_distribution(given.dist.name, given.mean(), given.std())
    if hasattr(given, "standard_deviation"):  # Such as scipy.stats.Normal(sigma=0.5).
        name = "norm" if type(given).__name__ in ("Normal", "StandardNormal") else str(given)
        return _of_distribution(name, given.mean(), given.standard_deviation())
    if not callable(given) or hasattr(given, "pdf"):
        raise TypeError(
            "noise must be a frozen distribution such as scipy.stats.norm(scale=0.5), or a "
            f"characteristic function, not {given!r:.60}."
        )

    def checked(t: Floats) -> Complexes:
        values = np.asarray(given(t), complex)
        if values.shape != t.shape or not (abs(values) <= 1 + 1e-9).all():
            raise ValueError(
                "noise must map an array of frequencies to its characteristic function at each, "
                "which is finite and at most 1 in size."
            )
        return values

    if abs(checked(np.zeros(1))[0] - 1) > 1e-9:
        raise ValueError(
            "noise is not a characteristic function: at 0 it is not 1. Is it a density?"
        )
    return checked


def split_mean(noise: Noise, step: float) -> tuple[float, Noise]:
    """The noise's mean, and the noise less that. `step` is a low frequency for the data."""
    slow = 1e-9 * step
    mean = float(np.angle(noise(np.array([slow]))[0]) / slow)
    return mean, lambda t: np.asarray(noise(t) * np.exp(-1j * mean * t))


def _of_distribution(name: str, mean: Any, deviation: Any) -> Noise:
    if name not in _SHAPES:
        reason = "Its transform has zeros, where the data says nothing. " * (name == "uniform")
        raise ValueError(
            f"noise may be a normal or a Laplace distribution, but this is {name}. {reason}For "
            "another, pass its characteristic function."
        )
    if np.ndim(deviation) or np.ndim(mean) or not np.isfinite([mean, deviation]).all():
        raise ValueError("noise must have one finite mean and one positive scale for all the data.")
    return lambda t: np.asarray(_SHAPES[name](deviation * t) * np.exp(1j * mean * t))
