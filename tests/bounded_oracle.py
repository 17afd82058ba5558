"""Bounded and periodic estimates by brute force. Shares no code with the library."""

import itertools

import numpy as np
import oracle
from scipy import special


def maps_of(bounds, periods, turns):
    """Every (signs, shifts) that takes a point to one of its images."""
    per_axis = []
    for pair, period in zip(bounds, periods, strict=True):
        ends, repeats = [end for end in pair or () if end is not None], range(-turns, turns + 1)
        if period:
            per_axis.append([(1, k * period) for k in repeats])
        else:
            shifts = [2 * k * (ends[1] - ends[0]) for k in repeats] if len(ends) == 2 else [0]
            mirrors = [(-1, 2 * ends[0] + shift) for shift in shifts] if ends else []
            per_axis.append([(1, shift) for shift in shifts] + mirrors)
    return [np.transpose(choice) for choice in itertools.product(*per_axis)]


def folded_logpdf(data, points, bandwidth, bounds, periods, turns=2, **options):
    maps, points = maps_of(bounds, periods, turns), oracle.as_rows(points)
    logs = [
        oracle.logpdf(data, points * sign + shift, bandwidth, **options) for sign, shift in maps
    ]
    with np.errstate(divide="ignore"):
        return special.logsumexp(logs, axis=0)


def legendre(knots, order=12):
    nodes, weights = special.roots_legendre(order)
    halves = np.diff(knots)[:, None] / 2
    return (knots[:-1, None] + halves * (nodes + 1)).ravel(), (halves * weights).ravel()


def mesh(*rules):
    """The points and weights of a product rule."""
    points = np.stack(np.meshgrid(*(nodes for nodes, _ in rules), indexing="ij"), axis=-1)
    weights = np.prod(np.meshgrid(*(weights for _, weights in rules), indexing="ij"), axis=0)
    return points.reshape(-1, len(rules)), weights.ravel()


def jones_foster(data, points, bandwidth, box, kernel="gaussian", weights=None):
    """Not yet renormalised. The kernel's moments within the box are found by quadrature."""
    data, points = oracle.as_rows(data), oracle.as_rows(points)
    shares = np.full(len(data), 1 / len(data)) if weights is None else weights / weights.sum()
    root = oracle.root_of(bandwidth, data.shape[1])
    reaches = np.linalg.norm(root, axis=1) * {"gaussian": 9, "exponential": 40}.get(kernel, 1)
    found = []
    for point in points:
        sides = zip(box, point, reaches, strict=True)
        ends = [(max(low - x, -reach), min(high - x, reach)) for (low, high), x, reach in sides]
        offsets, areas = mesh(*(legendre(np.union1d(np.linspace(*e, 7), 0.0), 16) for e in ends))
        design = np.c_[np.ones(len(offsets)), offsets]
        areas = areas * oracle.pdf(np.zeros((1, len(point))), offsets, bandwidth, kernel)
        moments = design.T @ (areas[:, None] * design)
        terms = shares * oracle.pdf([point], data, bandwidth, kernel)
        sums = terms @ np.c_[np.ones(len(data)), data - point]
        constant, linear = sums[0] / moments[0, 0], np.linalg.solve(moments, sums)[0]
        found.append(constant * np.exp(linear / constant - 1) if constant else 0.0)
    return np.array(found)
