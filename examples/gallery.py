"""Draw the pictures of docs/gallery.md.

Usage: python examples/gallery.py [folder]
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

import kdefast


def curve(rng: np.random.Generator) -> None:
    _, (left, right) = plt.subplots(1, 2, figsize=(9, 2.8))
    for name, mean in (("control", 10), ("treated", 13)):
        heights = pd.Series(rng.normal(mean, 2, 200), name="height (cm)")
        kdefast.plot.curve(heights, ax=left, label=name)
    left.legend()

    hours = rng.normal(rng.choice([8, 18, 23], 1000), 1.5)
    calls = pd.Series(pd.to_timedelta(hours, "h"), name="time of day")
    kdefast.plot.curve(calls, ax=right, period=pd.Timedelta("1D"))


def planes(rng: np.random.Generator) -> None:
    _, (left, right) = plt.subplots(1, 2, figsize=(9, 3.4))
    x, y = rng.normal(size=(2, 1_000_000))
    banana = kdefast.KDE(pd.DataFrame({"x": x, "y": y + x**2 / 2}))
    kdefast.plot.contours(banana, [0.5, 0.9, 0.99], ax=left)
    kdefast.plot.scatter(banana, ax=right, cmap="viridis")
    plt.colorbar(right.collections[-1], label="density")


def corner(rng: np.random.Generator) -> None:
    figure = plt.figure(figsize=(5.6, 5.6))
    for name, shift in (("first chain", 0.0), ("second chain", 1.5)):
        a, b, c = rng.normal(size=(3, 20_000))
        chain = pd.DataFrame({"mass": abs(a + shift), "slope": b + shift, "offset": c / 2 - b})
        kdefast.plot.corner(
            chain, figure=figure, bounds={"mass": (0, None)}, n_effective=5000, label=name
        )
    figure.legend()


def cv_curve(rng: np.random.Generator) -> None:
    _, (left, right) = plt.subplots(1, 2, figsize=(9, 2.8))
    data = rng.normal(size=(2000, 2)) + rng.choice([-2, 2], (2000, 1))
    kdefast.plot.cv_curve(data[:, 0], ax=left)
    kdefast.plot.cv_curve(data, criterion="mlcv", ax=right)


def bounds(rng: np.random.Generator) -> None:
    _, ax = plt.subplots(figsize=(6, 3))
    waits = rng.exponential(size=5000)
    for boundary in ("reflect", "linear"):
        kde = kdefast.KDE(waits, 0.25, bounds=(0, None), boundary=boundary)
        kdefast.plot.curve(kde, rug=False, limits=(0, 2.5), label=boundary)
    x = np.linspace(0, 2.5)
    ax.plot(x, stats.expon.pdf(x), "k:", label="true")
    ax.legend()


def tails(rng: np.random.Generator) -> None:
    _, panels = plt.subplots(1, 3, figsize=(9, 2.8), sharey=True)
    losses, x = rng.lognormal(size=2000), np.linspace(0.01, 25, 500)
    estimates = {
        "fixed": kdefast.KDE(losses, bounds=(0, None)),
        "adaptive": kdefast.AdaptiveKDE(losses),
        "transformed": kdefast.TransformedKDE(losses, "log"),
    }
    for ax, (name, kde) in zip(panels, estimates.items(), strict=True):
        kdefast.plot.curve(kde, ax=ax, band=False, limits=(0, 25))
        ax.plot(x, stats.lognorm.pdf(x, 1), "k:")
        ax.set(title=name, yscale="log", ylim=(1e-5, 1))
        ax.label_outer()


def clusters(rng: np.random.Generator) -> None:
    _, ax = plt.subplots(figsize=(5, 3.6))
    centres = np.array([[0, 0], [5, 1], [2, 4.5]])
    data = centres[rng.integers(3, size=900)] + rng.normal(size=(900, 2))
    kde = kdefast.KDE(data, 0.7)
    ax.scatter(*data.T, s=6, color=[f"C{label}" for label in kde.cluster()])
    kdefast.plot.contours(kde, [0.3, 0.6, 0.9], fill=False, color="0.4", linewidth=0.8)
    ax.plot(*kde.modes().T, "kX")


folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
plt.rcParams["figure.constrained_layout.use"] = True
for draw in (curve, planes, corner, cv_curve, bounds, tails, clusters):
    draw(np.random.default_rng(0))
    picture = folder / f"gallery_{draw.__name__}.png"
    plt.savefig(picture, dpi=80)
    plt.close()
    print(f"saved {picture}")
