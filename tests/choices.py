"""Seeded random choices for the sweeps of the contract."""

import zlib

import numpy as np


def seeded(*key):
    return np.random.default_rng(zlib.crc32(repr(key).encode()))


def some_bandwidth(rng, dims, form, size):
    if form == "number":
        return size
    scales = size * rng.uniform(0.5, 2, dims)
    if form == "per axis":
        return scales
    root = scales[:, None] * (np.eye(dims) + np.tril(rng.normal(0, 0.7, (dims, dims)), -1))
    return root @ root.T


def some_weights(rng, n, kind):
    return {
        "none": None,
        "even": rng.uniform(0.5, 2, n),
        "skewed": np.exp(8 * rng.normal(size=n)),
    }[kind]


def near_and_far(rng, data, size, count=120):
    """From a hundredth of a bandwidth off a sample to ten thousand bandwidths."""
    distances = size * np.r_[rng.uniform(0, 10, count // 2), np.logspace(-2, 4, count // 2)]
    directions = rng.normal(size=(count, data.shape[1]))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return data[rng.choice(len(data), count)] + distances[:, None] * directions
