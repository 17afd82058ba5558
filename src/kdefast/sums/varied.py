"""Sums of kernels that each have their own width, as a sum over classes of like widths."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kdefast.arrays import Floats, Indices, probe_rows, take_rows
from kdefast.sums.blur import can_blur
from kdefast.sums.blurred import Blurred, blurred
from kdefast.sums.choice import Cheapest, without_lattices
from kdefast.sums.problem import Request, Sources
from kdefast.tasks import tracked

_FAINT = 1e-250  # Of the weight. A smaller sum may have lost terms to underflow.
_LOOSEST_OWN = 0.5  # Times what remains, the most that may be subtracted from a sum.


def width_classes(factors: Floats, dims: int) -> list[Indices]:
    """The rows of each class, the widest first. Its kernels' peaks differ at most fourfold."""
    octaves = np.log2(factors)
    octaves -= octaves.min()
    octaves *= math.ceil(dims / 2)
    count = int(octaves.max()) + 1
    labels = octaves.astype(np.min_scalar_type(count))
    classes = (np.flatnonzero(labels == label) for label in reversed(range(count)))
    return [rows for rows in classes if rows.size]


class _Class(NamedTuple):
    rows: Indices
    sources: Sources  # Under its widest kernel, and weighted by each one's peak over that one's.
    log_peak: float  # Of its widest kernel.
    exact: Cheapest

    @classmethod
    def of(cls, sources: Sources, rows: Indices, factors: Floats) -> "_Class":
        widest = float(factors.max())
        narrowing = np.divide(widest, factors, out=factors)
        weights = (narrowing**sources.dims)[:, None]
        if sources.weights is not None:
            weights *= sources.weights[rows]
        cloud, metric = sources.cloud.subset(rows), sources.metric.times(widest)
        squeezes = np.square(narrowing, out=narrowing)
        own = Sources(cloud, weights, [float(weights.sum())], metric, sources.kernel, squeezes)
        return cls(rows, own, -sources.dims * math.log(widest), without_lattices(own))

    def subset(self, rows: Indices) -> "_Class":
        sources = self.sources.subset(rows)
        return _Class(self.rows[rows], sources, self.log_peak, without_lattices(sources))

    def sum(self, request: Request) -> Floats:
        """By pairs, in units of the narrowest kernel's peak."""
        peak = math.exp(self.log_peak)
        request = replace(request, atol=[min(request.atol[0] / max(peak, 1e-300), 1e150)])
        if request.own is None:
            sums = self.exact.sum(request)[0]
        else:
            places = self.rows.searchsorted(request.own).clip(max=len(self.rows) - 1)
            is_member, sums = self.rows[places] == request.own, np.empty(request.count)
            for chosen, own in ((is_member, places), (~is_member, None)):
                if (rows := np.flatnonzero(chosen)).size:
                    sums[rows] = self.exact.sum(replace(request, own=own).subset(rows))[0]
        return np.asarray(sums + self.log_peak if request.log else sums * peak)


class Varied:
    """Of ``weight * K(u / factor) / factor^d``, for one column and factors of at least 1."""

    def __init__(self, sources: Sources, factors: Floats) -> None:
        self._sources, self._factors = sources, factors
        classes = width_classes(factors, sources.dims)
        self._classes = [_Class.of(sources, rows, factors.take(rows)) for rows in classes]

    def sum(self, request: Request) -> Floats:
        if not request.log:
            return self._sum(request)[None]
        sums = self._sum(replace(request, log=False))
        faint = np.flatnonzero(sums < _FAINT * self._sources.totals[0])
        with np.errstate(divide="ignore"):
            np.log(sums, out=sums)
        if faint.size:
            part = request.subset(faint)
            sums[faint] = np.logaddexp.reduce([each.sum(part) for each in self._classes])
        return sums[None]

    def _sum(self, request: Request) -> Floats:
        sources, half = self._sources, request.with_share(0.5)
        if not can_blur(sources, request.rtol):
            return _by_pairs(self._classes, request)
        sums, fields, left = np.zeros(request.count), [], []
        on_lattices = np.ones(sources.count, bool)
        for each in tracked(self._classes, "summing"):
            found, rest = blurred(each.sources, math.exp(each.log_peak), half, sums)
            fields += found
            if rest.size:
                left.append(each if rest.size == len(each.rows) else each.subset(rest))
                on_lattices[each.rows[rest]] = False
        if not fields:
            return _by_pairs(self._classes, request)
        own: Floats | float = 0.0
        if request.own is not None:
            own = sources.weights_at(request.own) * self._factors[request.own] ** -sources.dims
            own = own * on_lattices[request.own]
            sums -= own
        np.maximum(sums, 0, out=sums)
        if request.peak is not None:
            request = request.given_peak(sums.max() / 2)
            half = request.with_share(0.5)
        if left:
            sums += _by_pairs(left, half, float(sums.min()) / 2)
        if (rows := _doubtful(fields, request, sums - own / _LOOSEST_OWN)).size:
            sums[rows] = _by_pairs(self._classes, request.subset(rows))
        return sums


def _by_pairs(classes: list[_Class], request: Request, least: float = 0.0) -> Floats:
    """The wide classes come first. What they give lets the narrow ones pass over far targets."""
    if request.peak is not None:
        pilot = replace(request.subset(probe_rows(request.count, 128)), rtol=0.1, peak=None)
        request = request.given_peak(_by_pairs(classes, pilot).max() / 1.2)
    sums = np.zeros(request.count)
    for each in tracked(classes, "summing"):
        atol = (request.atol[0] + request.rtol * (least + float(sums.min())) / 3) / len(classes)
        sums += each.sum(replace(request, rtol=request.rtol / 2, atol=[atol]))
    return sums


def _doubtful(fields: list[Blurred], request: Request, sums: Floats) -> Indices:
    """Where the lattices' excess errors may be more than a quarter of the tolerance."""
    atol, rtol = request.atol[0] / 4, request.rtol / 4
    unsure = np.flatnonzero(sums < (sum(field.floor for field in fields) - atol) / rtol)
    if unsure.size == 0:
        return unsure
    points = take_rows(request.targets.points, unsure)
    return unsure[sum(field.local_floor(points) for field in fields) > atol + rtol * sums[unsure]]
