"""The standard error of an estimate: the root of the sum of ``p_i^2 (K_i - f)^2``.

Expanded, that needs the sums of the kernel and of its square under the squared weights.
"""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from kdefast import _core
from kdefast.arrays import Cloud, Floats, Indices
from kdefast.bounded.images import count_images, images_of, reaches_for, reaches_of
from kdefast.domain import inside
from kdefast.estimate import Estimate
from kdefast.kernels import GAUSSIAN, KERNELS, Kernel

_MOST_IMAGES, _PAIRS_AT_ONCE = 2000, 1 << 22
_LIGHTEST = 1e-150  # A weight whose square does not underflow.
_SQUARES = {"uniform": "uniform", "epanechnikov": "biweight"}


class StandardErrors:
    def __init__(self, estimate: Estimate) -> None:
        sample, kernel, domain = estimate.sample, estimate.kernel, estimate.sample.domain
        if domain and (kernel is not GAUSSIAN or (estimate.linear and domain.circles)):
            raise NotImplementedError(
                "With bounds or a period, stderr needs the Gaussian kernel, and it cannot have "
                'both a period and boundary="linear".'
            )
        # Where the kernels are all alike at a point, the three terms nearly cancel.
        settings = estimate.settings._replace(rtol=estimate.rtol / 16, atol=0.0)
        self._estimate = self._first = Estimate(sample, estimate.metric, settings, estimate.factors)
        if sample.weights is not None and not sample.weights_are_counts:
            relative = np.maximum(sample.weights / sample.weights.max(), _LIGHTEST)
            sample = sample.reweighted(relative**2)
            self._first = Estimate(sample, estimate.metric, settings, estimate.factors)
        # The squared weights' total, over the weights' total squared.
        self._inverse_size = 1 / estimate.sample.n_effective

        squared, narrowing = _squared(kernel)
        if (factors := estimate.factors) is not None:  # A kernel's square has its peak twice.
            peaks = np.maximum(factors[:, None] ** -len(estimate.metric.scales), _LIGHTEST)
            self._peaks = sample.mean_of(peaks[:, 0])
            sample = sample.reweighted(peaks if sample.weights is None else peaks * sample.weights)
        else:
            self._peaks = 1.0
        settings = settings._replace(kernel=squared, method="auto")
        metric = estimate.metric.times(narrowing)
        self._second = Estimate(replace(sample, domain=None), metric, settings, factors)

    def at(self, targets: Cloud) -> Floats:
        estimate, domain = self._estimate, self._estimate.sample.domain
        errors = np.zeros(len(targets.points))
        served, rows = inside(targets, domain)
        if served is None:
            return errors
        means = _mean(estimate, served)[0]
        if estimate.linear:
            first, second = self._linearised(served)
        else:
            first = means if self._first is estimate else _mean(self._first, served)[0]
            if domain:
                second = self._folded_squares(served, first)
            else:
                second = _mean(self._second, served)[0]
        variances = self._peaks * second - means * (2 * first - means)
        errors[rows] = np.sqrt(np.maximum(variances, 0) * self._inverse_size)
        return estimate.normalise(errors, 1.0)

    def _folded_squares(self, targets: Cloud, first: Floats) -> Floats:
        """The product of two Gaussians is one at their midpoint, so sum over pairs of images."""
        sources, domain = self._first.sources, self._first.sample.domain
        assert domain
        request, sums = self._first.request(targets), np.zeros(len(first))
        reaches = reaches_for(sources, domain.intervals, request, first * sources.totals[0])
        count = count_images(targets, domain.intervals, sources.cloud, reaches, _MOST_IMAGES)
        step = max(1, int(_PAIRS_AT_ONCE / count**2))
        for rows in (slice(start, start + step) for start in range(0, len(first), step)):
            points, near = targets.points[rows], reaches_of(reaches, rows)
            found = list(images_of(points, domain.intervals, sources.cloud, near))
            images = np.concatenate([points, *(some.points for some in found)])
            originals = (np.asarray(some.rows) for some in found)
            owners = np.concatenate([np.arange(len(points)), *originals])
            one, other = _pairs_alike(owners)
            gaps = images[other] - images[one]
            apart = sources.metric.image(gaps, [0.0] * sources.dims).points
            terms = np.exp(-np.einsum("ij,ij->i", apart, apart) / 4) * (1 + (one != other))
            # The square of the mean is less than the mean square, so it shows what can be dropped.
            least = request.rtol / count**2 * first[rows][owners[one]] ** 2
            kept = np.flatnonzero((terms >= least) | (one == other))
            middles = Cloud.of(images[one[kept]] + gaps[kept] / 2)
            terms = terms[kept] * _mean(self._second, middles)[0]
            sums[rows] = np.bincount(owners[one[kept]], terms, len(points))
        return sums

    def _linearised(self, targets: Cloud) -> tuple[Floats, Floats]:
        """To first order, a source at the offset u counts as its kernel times ``a + b . u``."""
        estimate, linear, metric = self._estimate, self._estimate.linear, self._estimate.metric
        assert linear
        _, offsets = linear.offsets(estimate.request(targets, log=True))
        factors = np.exp(linear.exponents(targets.points, offsets)) * linear.scale
        root, a, b = metric.root(), factors.copy(), np.zeros(targets.points.T.shape)
        for correction, offset in zip(linear.corrections, offsets, strict=True):
            slopes = factors * correction.slopes(targets.points)
            a -= slopes * offset
            b += np.outer(root[correction.axis] / metric.scales[correction.axis], slopes)

        dims, plain = len(b), replace(self._first.sample, domain=None)
        once = _mean(Estimate(plain, metric, estimate.settings), targets, 1)
        twice = _mean(self._second, targets, 2)  # Its own offsets are sqrt(2) times as long.
        hessian = twice[1 + dims :].reshape(dims, dims, -1)
        outer = hessian + np.multiply.outer(np.eye(dims), twice[0])
        second = a * a * twice[0] + math.sqrt(2) * a * np.einsum("am,am->m", b, twice[1 : 1 + dims])
        second += np.einsum("am,abm,bm->m", b, outer, b) / 2
        return a * once[0] + np.einsum("am,am->m", b, once[1:]), second


def _pairs_alike(labels: Indices) -> tuple[Indices, Indices]:
    """Every pair of places that have one label, once, and each place with itself."""
    order = np.argsort(labels, kind="stable")
    places = np.arange(len(labels))
    counts = labels[order].searchsorted(labels[order], "right") - places
    first = places.repeat(counts)
    return order[first], order[first + np.arange(len(first)) - (np.cumsum(counts) - counts)[first]]


def _mean(estimate: Estimate, targets: Cloud, order: int = 0) -> Floats:
    """Of the kernel over its peak."""
    request = estimate.request(targets)
    request.order = order
    return estimate.sums.sum(request) / estimate.sample.total


@cache
def _squared(kernel: Kernel) -> tuple[Kernel, float]:
    """The kernel whose profile is this one's square, and the factor on its bandwidth."""
    if kernel.decays:
        return kernel, kernel.radius(1.0) / kernel.radius(2.0)
    if kernel.name in _SQUARES:
        return KERNELS[_SQUARES[kernel.name]], 1.0
    return kernel.tabulated(kernel.profile(np.linspace(0, 1, _core.TABLE_CELLS + 1)) ** 2), 1.0
