"""Estimate a density from five million points, check it against the exact sum, and draw it.

Usage: python examples/quickstart.py [picture.png]
"""

import sys
import time

import matplotlib.pyplot as plt
import numpy as np

import kdefast

picture = sys.argv[1] if len(sys.argv) > 1 else "quickstart.png"

# A two-armed spiral.
rng = np.random.default_rng(0)
count = 5_000_000
radius = rng.gamma(3, 1, count)
angle = 1.1 * radius + np.pi * rng.integers(2, size=count)
data = radius[:, None] * np.c_[np.cos(angle), np.sin(angle)] + rng.normal(0, 0.35, (count, 2))

h = 0.08
start = time.perf_counter()
grid = kdefast.density(data, h, size=512, limits=(-8, 8))
seconds = time.perf_counter() - start
print(f"{count:,} points onto a 512 x 512 grid in {seconds * 1e3:.0f} ms")

errors = []
for i, j in rng.integers(180, 330, (10, 2)):
    squares = (data[:, 0] - grid.axes[0][i]) ** 2 + (data[:, 1] - grid.axes[1][j]) ** 2
    exact = np.exp(-squares / (2 * h * h)).mean() / (2 * np.pi * h * h)
    errors.append(abs(grid.values[i, j] - exact) / grid.values.max())
print(f"largest error at 10 nodes, against the exact sum: {max(errors):.0e} of the peak")

figure, axes = plt.subplots(figsize=(5, 4), layout="constrained")
mesh = axes.pcolormesh(*grid.axes, grid.values.T, cmap="magma")
axes.set_aspect("equal")
figure.colorbar(mesh, label="density")
figure.savefig(picture, dpi=110)
print(f"saved {picture}")
