"""Sums of ``w exp(i t . x)`` over points x, at any frequencies t."""

import math

import numpy as np

from kdefast.arrays import Cloud, Complexes, Flags, Floats, Indices, is_in_box, probe_rows
from kdefast.fourier.lattice import MOST_NODES, cheapest_transform
from kdefast.fourier.waves import plane_wave
from kdefast.tasks import tracked

Weights = Floats | Complexes | None

_TIGHTEST = 1e-12  # Below this tolerance, sums are direct.
_TERM_SECONDS = 1.5e-8
_SPLIT_SECONDS, _SPLIT_ROW_SECONDS = 3e-3, 2e-8  # A job that takes less is not worth splitting.
_TERMS_AT_ONCE = 1 << 16
_WAVE_SECONDS = 1e-7  # For a coordinate, in `plane_wave`.


def exponential_sums(
    points: Cloud, weights: Weights, frequencies: Cloud, tolerance: float
) -> Complexes:
    """Within `tolerance` times the sum of the abs(w).

    A transform's size is the product of the two ranges, so whatever stretches one is split off.
    """
    count, wanted = len(points.points), len(frequencies.points)
    if len(points.low) > 3 or tolerance < _TIGHTEST:
        return _direct(points, weights, frequencies.points)
    transform = cheapest_transform(points, frequencies, tolerance)
    direct = _TERM_SECONDS * count * wanted
    least = min(direct, transform.seconds() if transform.nodes < MOST_NODES else math.inf)
    if least > _SPLIT_SECONDS + _SPLIT_ROW_SECONDS * (count + wanted):
        carrier = _carrier(frequencies)
        if carrier.any() and least > _WAVE_SECONDS * points.points.size:
            waves = plane_wave(points.points, carrier)
            modulated = waves if weights is None else waves * weights
            offsets = Cloud.of(frequencies.points - carrier)
            return exponential_sums(points, modulated, offsets, tolerance)
        if bands := _bands(frequencies):
            sums = np.empty(wanted, complex)
            for rows in bands:
                sums[rows] = exponential_sums(points, weights, frequencies.subset(rows), tolerance)
            return sums
        if groups := _groups(points, frequencies, transform.seconds() < least):
            sums = np.zeros(wanted, complex)
            for rows in groups:
                some = None if weights is None else weights[rows]
                sums += exponential_sums(points.subset(rows), some, frequencies, tolerance)
            return sums
    if least == direct:
        return _direct(points, weights, frequencies.points)
    return transform.sums(weights)


def _carrier(frequencies: Cloud) -> Floats:
    """The centre, on each axis where it is so far from zero that subtracting it is exact."""
    centre = np.array(frequencies.centre())
    halves = np.array(frequencies.high) / 2 - np.array(frequencies.low) / 2
    return np.where(abs(centre) / 4 > halves, centre, 0.0)


def _bands(frequencies: Cloud) -> list[Indices]:
    """The usual frequencies and the very high ones, if there are any of those."""
    probe = np.abs(frequencies.points[probe_rows(len(frequencies.points), 256)])
    reach = 3 * np.quantile(probe, 0.9, axis=0)
    if frequencies.is_within((-2 * reach).tolist(), (2 * reach).tolist()):
        return []
    is_usual = is_in_box(frequencies.points, None, (-reach).tolist(), reach.tolist())
    return _rows_of(is_usual) if is_usual.any() else []


def _groups(points: Cloud, frequencies: Cloud, must: bool) -> list[Indices]:
    """Cut along the dearest axis: round the bulk, at a wide gap or, if it must be, in half."""
    reaches = np.maximum(np.abs(frequencies.low), np.abs(frequencies.high))
    axis = int(((np.array(points.high) / 2 - np.array(points.low) / 2) * reaches).argmax())
    values, low, high = points.points[:, axis], points.low[axis], points.high[axis]
    probe = np.sort(values[probe_rows(len(values), 256)])
    first, last = probe[len(probe) // 20], probe[-1 - len(probe) // 20]
    if 12 * (last - first) < high - low:
        return _rows_of(values < 3 * first - 2 * last, values > 3 * last - 2 * first)
    gaps = np.diff(probe, append=probe[-1])
    if gaps.max() > (high - low) / 8:
        return _rows_of(values <= probe[gaps.argmax()] + gaps.max() / 4)
    return _rows_of(values <= low / 2 + high / 2) if must else []


def _rows_of(*flags: Flags) -> list[Indices]:
    """Those of each set of flags, and those of none, unless that splits nothing."""
    groups = map(np.flatnonzero, (*flags, ~np.any(flags, axis=0)))
    filled = [rows for rows in groups if rows.size]
    return filled if len(filled) > 1 else []


def _direct(points: Cloud, weights: Weights, frequencies: Floats) -> Complexes:
    """Points are measured from one of their own, so that an offset costs no digits."""
    origin, sums = points.points[len(points.points) // 2], np.zeros(len(frequencies), complex)
    size = min(len(points.points), _TERMS_AT_ONCE)
    for start in tracked(range(0, len(points.points), size), "sum"):
        offsets = points.points[start : start + size] - origin
        some = np.ones(len(offsets)) if weights is None else weights[start : start + size]
        for first in range(0, len(frequencies), _TERMS_AT_ONCE // size):
            rows = slice(first, first + _TERMS_AT_ONCE // size)
            angles = np.einsum("ma,na->mn", frequencies[rows], offsets)
            sums[rows] += np.einsum("mn,n", np.cos(angles), some)
            sums[rows] += 1j * np.einsum("mn,n", np.sin(angles), some)
    return sums * plane_wave(frequencies, origin)


def sums_along_line(
    values: Floats, weights: Weights, frequencies: Floats, tolerance: float
) -> Complexes:
    points, wanted = Cloud.of(values[:, None]), Cloud.of(frequencies[:, None])
    return exponential_sums(points, weights, wanted, tolerance)
