"""Draw what the bandwidth selectors do: on hard data, along their curves, and with a matrix.

Usage: python examples/bandwidths.py [folder]
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

import kdefast

rng = np.random.default_rng(0)


def claw(count: int) -> np.ndarray:
    """Half standard normal, and half in five narrow peaks (Marron and Wand 1992)."""
    peaks = rng.choice([-1, -0.5, 0, 0.5, 1], count) + 0.1 * rng.normal(size=count)
    return np.where(rng.random(count) < 0.5, rng.normal(size=count), peaks)


def hard_data() -> Figure:
    cases = [
        ("Several modes", claw(5000), (-3, 3)),
        ("Far-apart modes", rng.normal(size=500) + rng.choice([0, 60], 500), (-10, 70)),
        ("Rounded", np.round(2 * rng.normal(size=50_000)), (-7, 7)),
    ]
    figure, panels = plt.subplots(1, 3, figsize=(10, 2.8), layout="constrained")
    for panel, (title, data, limits) in zip(panels, cases, strict=True):
        for name, colour in (("silverman", "0.65"), ("auto", "C0")):
            kde = kdefast.KDE(data, name)
            grid = kde.grid(limits=limits)
            panel.plot(*grid.axes, grid.values, colour, label=f"{name}: {kde.bandwidth:.2g}")
        panel.set(title=title, yticks=[], ylim=(0, 1.35 * panel.get_ylim()[1]))
        panel.legend(frameon=False, loc="upper right")
    return figure


def curves() -> Figure:
    data, widths = claw(1000), np.geomspace(0.02, 0.6, 100)
    figure, panels = plt.subplots(1, 3, figsize=(10, 2.8), layout="constrained")
    for panel, name in zip(panels, ("lscv", "mlcv", "scv"), strict=True):
        panel.semilogx(widths, kdefast.cv_score(data, widths, name))
        panel.axvline(kdefast.select_bandwidth(data, name), color="C1")
        panel.set(title=name, xlabel="h")
        panel.set_xticks([0.02, 0.05, 0.1, 0.2, 0.5], ["0.02", "0.05", "0.1", "0.2", "0.5"])
        panel.minorticks_off()
    return figure


def forms() -> Figure:
    along, across = rng.normal(size=(2, 600))
    data = np.c_[along, 2 * along + 0.4 * across + rng.choice([-1.2, 1.2], 600)]
    figure, panels = plt.subplots(1, 3, figsize=(10, 3), layout="constrained")
    angles = np.linspace(0, 2 * np.pi)
    for panel, form in zip(panels, ("full", "diagonal", "scalar"), strict=True):
        matrix = kdefast.select_bandwidth(data, form=form)
        grid = kdefast.density(data, matrix, limits=[(-3, 3), (-7, 7)])
        panel.contourf(*grid.axes, grid.values.T, cmap="Blues")
        x, y = 2 * np.linalg.cholesky(matrix) @ [np.cos(angles), np.sin(angles)]
        panel.plot(x + 1.9, y - 4.3, "C1")
        panel.set(title=f'form="{form}"', xticks=[], yticks=[])
    return figure


folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
for draw in (hard_data, curves, forms):
    picture = folder / f"bandwidth_{draw.__name__}.png"
    draw().savefig(picture, dpi=90)
    print(f"saved {picture}")
