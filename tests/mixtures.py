"""Normal mixtures, on which the true error of a Gaussian estimate has a closed form.

The 1-D densities and the MISE are from Marron and Wand (1992), "Exact mean integrated squared
error"; the 2-D densities, A to L, from Wand and Jones (1993), "Comparison of smoothing
parameterizations in bivariate kernel density estimation".
"""

from zlib import crc32

import numpy as np
from oracle import as_rows, root_of
from scipy.spatial.distance import cdist


class Mixture:
    """Each component is (weight, mean, root), with covariance root @ root.T: the sd in 1-D."""

    def __init__(self, *components):
        weights, means, roots = zip(*components, strict=True)
        self.weights, self.means = np.array(weights, float), as_rows(means)
        self.dims = self.means.shape[1]
        self.roots = np.reshape(roots, (-1, self.dims, self.dims))
        self.covariances = self.roots @ self.roots.transpose(0, 2, 1)

    def sample(self, rng, n):
        which = rng.choice(len(self.weights), n, p=self.weights)
        noise = np.einsum("nij,nj->ni", self.roots[which], rng.standard_normal((n, self.dims)))
        data = self.means[which] + noise
        return data[:, 0] if self.dims == 1 else data

    def pdf(self, points, blur=0):
        """The density, convolved with a Gaussian of covariance `blur`."""
        return self.weights @ [
            _normal_pdf(as_rows(points) - mean, covariance + blur)
            for mean, covariance in zip(self.means, self.covariances, strict=True)
        ]

    def ise(self, data, bandwidth):
        """The integrated squared error of the Gaussian estimate with this h or H."""
        root = root_of(bandwidth, self.dims)
        cross = self.pdf(data, root @ root.T).mean()
        return _estimate_squared(as_rows(data), root) - 2 * cross + self._overlap(0)

    def ise_on_grid(self, pdf, nodes):
        """The same for any 1-D estimate, by summing over evenly spaced nodes."""
        return np.sum((pdf(nodes) - self.pdf(nodes)) ** 2) * (nodes[1] - nodes[0])

    def mise(self, n, h):
        """The mean error of the Gaussian estimate over all samples of size n, in 1-D."""
        squared = 1 / (2 * np.sqrt(np.pi) * n * h) + (1 - 1 / n) * self._overlap(2 * h**2)
        return squared - 2 * self._overlap(h**2) + self._overlap(0)

    def _overlap(self, blur):
        """The integral of the density times its blurred self."""
        return self.weights @ [
            self.pdf([mean], covariance + blur)[0]
            for mean, covariance in zip(self.means, self.covariances, strict=True)
        ]


def _normal_pdf(gaps, covariance):
    squares = np.einsum("ni,ni->n", gaps @ np.linalg.inv(covariance), gaps)
    return np.exp(-squares / 2) / np.sqrt(np.linalg.det(2 * np.pi * covariance))


def _estimate_squared(rows, root, block=100):
    """The integral of the squared estimate: the mean over all pairs of N(x_i - x_j; 2H)."""
    scaled = np.linalg.solve(2 * root, rows.T).T
    total = 0
    for start in range(0, len(rows), block):
        squares = cdist(scaled[start : start + block], scaled[start:], "sqeuclidean")
        terms = np.exp(-np.minimum(squares, 100))  # exp is slow where it underflows
        total += terms[:, :block].sum() + 2 * terms[:, block:].sum()
    return total / len(rows) ** 2 / np.linalg.det(2 * np.sqrt(np.pi) * root)


def _bivariate(*components):
    """Each component is (weight, mean x, mean y, sd x, sd y, correlation)."""
    return Mixture(
        *[
            (weight, (x, y), [[sx, 0], [sy * rho, sy * np.sqrt(1 - rho**2)]])
            for weight, x, y, sx, sy, rho in components
        ]
    )


MARRON_WAND = {
    "normal": Mixture((1, 0, 1)),
    "skewed": Mixture((0.2, 0, 1), (0.2, 0.5, 2 / 3), (0.6, 13 / 12, 5 / 9)),
    "strongly skewed": Mixture(*[(1 / 8, 3 * (2 / 3) ** i - 3, (2 / 3) ** i) for i in range(8)]),
    "kurtotic": Mixture((2 / 3, 0, 1), (1 / 3, 0, 0.1)),
    "outlier": Mixture((0.1, 0, 1), (0.9, 0, 0.1)),
    "bimodal": Mixture((0.5, -1, 2 / 3), (0.5, 1, 2 / 3)),
    "separated bimodal": Mixture((0.5, -1.5, 0.5), (0.5, 1.5, 0.5)),
    "skewed bimodal": Mixture((0.75, 0, 1), (0.25, 1.5, 1 / 3)),
    "trimodal": Mixture((0.45, -1.2, 0.6), (0.45, 1.2, 0.6), (0.1, 0, 0.25)),
    "claw": Mixture((0.5, 0, 1), *[(0.1, i / 2, 0.1) for i in range(-2, 3)]),
    "double claw": Mixture(
        *[(0.49, i, 2 / 3) for i in (-1, 1)], *[(1 / 350, i / 2, 0.01) for i in range(-3, 4)]
    ),
    "asymmetric claw": Mixture(
        (0.5, 0, 1), *[(2 ** (1 - i) / 31, i + 0.5, 2**-i / 10) for i in range(-2, 3)]
    ),
    "asymmetric double claw": Mixture(
        *[(0.46, i, 2 / 3) for i in (-1, 1)],
        *[(1 / 300, -i / 2, 0.01) for i in (1, 2, 3)],
        *[(7 / 300, i / 2, 0.07) for i in (1, 2, 3)],
    ),
    "smooth comb": Mixture(
        *[(2 ** (5 - i) / 63, (65 - 96 / 2**i) / 21, 32 / 63 / 2**i) for i in range(6)]
    ),
    "discrete comb": Mixture(
        *[(2 / 7, (12 * i - 15) / 7, 2 / 7) for i in (0, 1, 2)],
        *[(1 / 21, 2 * i / 7, 1 / 21) for i in (8, 9, 10)],
    ),
}

WAND_JONES = {
    "A": _bivariate((1, 0, 0, 0.5, 1, 0)),
    "B": _bivariate((1, 0, 0, 1, 1, 0.7)),
    "C": _bivariate(
        (0.2, 0, 0, 1, 1, 0),
        (0.2, 0.5, 0.5, 2 / 3, 2 / 3, 0),
        (0.6, 13 / 12, 13 / 12, 5 / 9, 5 / 9, 0),
    ),
    "D": _bivariate((2 / 3, 0, 0, 1, 2, 0.5), (1 / 3, 0, 0, 2 / 3, 1 / 3, -0.5)),
    "E": _bivariate((0.5, -1, 0, 2 / 3, 2 / 3, 0), (0.5, 1, 0, 2 / 3, 2 / 3, 0)),
    "F": _bivariate((0.5, -1.5, 0, 0.25, 1, 0), (0.5, 1.5, 0, 0.25, 1, 0)),
    "G": _bivariate((0.5, -1, 1, 2 / 3, 2 / 3, 0.6), (0.5, 1, -1, 2 / 3, 2 / 3, 0.6)),
    "H": _bivariate((0.5, 1, -1, 2 / 3, 2 / 3, 0.7), (0.5, -1, 1, 2 / 3, 2 / 3, 0)),
    "I": _bivariate(
        (0.45, -1.2, 1.2, 0.6, 0.6, 0.3),
        (0.45, 1.2, -1.2, 0.6, 0.6, -0.6),
        (0.1, 0, 0, 0.25, 0.25, 0.2),
    ),
    "J": _bivariate(
        (1 / 3, -1.2, 0, 0.6, 0.6, 0.7),
        (1 / 3, 1.2, 0, 0.6, 0.6, 0.7),
        (1 / 3, 0, 0, 0.6, 0.6, -0.7),
    ),
    "K": _bivariate(
        (3 / 7, -1, 0, 0.6, 0.7, 0.6),
        (3 / 7, 1, 2 / np.sqrt(3), 0.6, 0.7, 0),
        (1 / 7, 1, -2 / np.sqrt(3), 0.6, 0.7, 0),
    ),
    "L": _bivariate(
        (1 / 8, -1, 1, 2 / 3, 2 / 3, 0.4),
        (3 / 8, -1, -1, 2 / 3, 2 / 3, 0.6),
        (1 / 8, 1, -1, 2 / 3, 2 / 3, -0.7),
        (3 / 8, 1, 1, 2 / 3, 2 / 3, -0.5),
    ),
}

MIXTURES = {**MARRON_WAND, **WAND_JONES, "two modes": Mixture((0.5, -10, 1), (0.5, 10, 1))}

SAMPLERS = {
    **{name: mixture.sample for name, mixture in MIXTURES.items()},
    "log-normal": lambda rng, n: rng.lognormal(size=n),
    "t3": lambda rng, n: rng.standard_t(3, n),
    "exponential": lambda rng, n: rng.exponential(size=n),
}


def draw(name, n, seed=0):
    """The same sample under every NumPy: RandomState's stream is frozen, and Generator's is not."""
    return SAMPLERS[name](np.random.RandomState([crc32(name.encode()), n, seed]), n)
