"""The mean and covariance of an estimate."""

import itertools
from dataclasses import replace

import numpy as np

from kdefast.arrays import Cloud, Floats
from kdefast.bounded.strips import over_strips
from kdefast.distribution.slices import marginal
from kdefast.estimate import Estimate
from kdefast.kernels import GAUSSIAN
from kdefast.line import Line
from kdefast.pieces import quadrature
from kdefast.summaries import mean_and_spread


def moments(estimate: Estimate) -> tuple[Floats, Floats]:
    """(d,) and (d, d)."""
    domain, dims = estimate.sample.domain, len(estimate.metric.scales)
    if domain is None:
        return _plain(estimate)
    if domain.circles:
        label = estimate.sample.rows.schema.label(domain.circles[0].axis)
        raise ValueError(
            f"axis {label} is periodic, so it has no mean or covariance. Use modes(), or take the "
            "marginal of the other axes."
        )
    if dims == 1:
        return _along_line(estimate)
    is_flat = any(estimate.metric.scales[wall.axis] > 2 * wall.length for wall in domain.walls)
    if estimate.kernel is not GAUSSIAN or is_flat:
        raise NotImplementedError(
            "With bounds, the mean and covariance above one dimension need the Gaussian kernel, at "
            "most twice as wide as the bounds. Estimate them from sample()."
        )
    if dims <= 2 or estimate.linear:
        return _bounded(estimate)
    mean, covariance = _plain(estimate)
    for pair in map(list, itertools.combinations(range(dims), 2)):
        if domain.of_axes(pair):
            mean[pair], covariance[np.ix_(pair, pair)] = _bounded(marginal(estimate, pair, False))
    return mean, covariance


def _plain(estimate: Estimate) -> tuple[Floats, Floats]:
    sample, factors = estimate.sample, estimate.factors
    mean, (deviations, correlation) = mean_and_spread(sample)
    variance = estimate.kernel.variance(len(mean))
    variance *= 1.0 if factors is None else sample.mean_of(factors**2)
    root = estimate.metric.root()
    with np.errstate(over="ignore"):
        spread = np.nan_to_num(correlation) * np.outer(deviations, deviations)
        return mean, spread + variance * np.einsum("ik,jk", root, root)


def _along_line(estimate: Estimate) -> tuple[Floats, Floats]:
    line, origin = Line(estimate), mean_and_spread(estimate.sample)[0].item()
    knots, terms = line.cut(1e-12)
    places, weights = quadrature(knots, terms + 2)
    shares = line.densities(places) * weights
    shares /= shares.sum()
    offsets = line.value_at(places.ravel(), origin).reshape(places.shape)
    shift = (shares * offsets).sum()
    return np.array([origin + shift]), np.array([[(shares * (offsets - shift) ** 2).sum()]])


def _bounded(estimate: Estimate) -> tuple[Floats, Floats]:
    """The plain estimate's, and what the bounds change in the strips along them."""
    origin, scales = mean_and_spread(estimate.sample)[0], np.array(estimate.metric.scales)
    assert estimate.sample.domain
    domain = estimate.sample.domain.less(origin.tolist())
    centred = estimate.sample.moved(Cloud.of(estimate.sample.cloud.points - origin))
    sample = replace(centred, domain=domain)
    settings = estimate.settings._replace(rtol=min(estimate.rtol, 1e-6))
    estimate = Estimate(sample, estimate.metric, settings)
    plain = Estimate(centred, estimate.metric, settings)
    mean, covariance = _plain(plain)
    scale = estimate.linear.scale if estimate.linear else 1.0
    shift, second = np.zeros(len(mean)), np.zeros(covariance.shape)
    for nodes, weights in over_strips(estimate.sources, domain, estimate.rtol / 100):
        request = estimate.request(nodes)
        request.atol = [estimate.rtol / 100 * sample.total / max(weights.sum(), 1.0)]
        gains = estimate.sums.sum(request)[0] - scale * plain.sums.sum(request)[0]
        gains *= weights / sample.total
        offsets = (nodes.points - mean) / scales
        shift += np.einsum("m,ma->a", gains, offsets) * scales
        second += np.einsum("m,ma,mb->ab", gains, offsets, offsets) * np.outer(scales, scales)
    return origin + (mean + shift), scale * covariance + second - np.outer(shift, shift)
