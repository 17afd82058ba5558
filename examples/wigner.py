"""Measure a cat state in simulation, estimate it, and draw its Wigner function.

Usage: python examples/wigner.py [picture]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

from kdefast.quantum import HomodyneState

rng, x = np.random.default_rng(0), np.linspace(-8, 8, 8001)
phases = np.arange(30) * np.pi / 30
amplitudes = (1 + 0.5j) * np.exp(2j * np.pi * np.arange(3) / 3)

quadratures = []
for phase in phases:
    b = amplitudes[:, None] * np.exp(-1j * phase)
    chances = abs(np.exp(-(x**2) / 2 + 2**0.5 * b * x - b**2 / 2).sum(axis=0)) ** 2
    quadratures.append(rng.choice(x, 24_900, p=chances / chances.sum()))

state = HomodyneState(phases, quadratures)
print(f"purity {state.purity():.3f}")

q, turn = np.linspace(-4, 4, 201), np.linspace(0, 2 * np.pi, 181)
figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
tomogram = left.pcolormesh(turn, q, state.tomogram(turn, q[:, None]), cmap="magma")
left.set(title="Tomogram", xlabel="phase", ylabel="quadrature")
wigner = right.pcolormesh(q, q, state.wigner(q, q[:, None]), cmap="RdBu_r", vmin=-0.3, vmax=0.3)
right.set(title="Wigner function", xlabel="q", ylabel="p", aspect="equal")
figure.colorbar(tomogram)
figure.colorbar(wigner)

picture = sys.argv[1] if len(sys.argv) > 1 else "wigner.png"
figure.savefig(picture, dpi=80)
print(f"saved {picture}")
