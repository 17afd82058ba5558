import numpy as np
import pytest
from datasets import SHAPES
from numpy.testing import assert_allclose

from kdefast.door.sample import read_sample
from kdefast.summaries import quantiles, spread

LEVELS = [0, 0.001, 0.25, 0.5, 0.75, 0.999, 1]


def sample_of(data, weights=None, n_effective=None):
    return read_sample(data, weights, n_effective, False, own=False)


@pytest.mark.parametrize("n", [2, 7, 1000, 100_001])
@pytest.mark.parametrize("shape", SHAPES)
def test_quantiles_match_numpy_on_repeated_rows(shape, n):
    rng = np.random.default_rng(n)
    data, counts = SHAPES[shape](rng, n, 2), rng.geometric(0.3, n)
    counts[n // 2] = n  # A probe is likely to miss this row.
    for sample, rows in [
        (sample_of(data), data),
        (sample_of(data, counts, counts.sum()), np.repeat(data, counts, axis=0)),
    ]:
        found = quantiles(sample, 1, LEVELS)
        assert_allclose(found, np.quantile(rows[:, 1], LEVELS), rtol=1e-9, atol=1e-9 * np.ptp(data))


@pytest.mark.parametrize("dims", [1, 3, 70])
def test_the_covariance_matches_numpy(simd_level, dims):
    rng = np.random.default_rng(dims)
    data, weights = rng.normal(size=(5001, dims)).cumsum(axis=1) + 1e6, rng.random(5001)
    data[2500], weights[2500] = 1e12, 1e-30
    deviations, correlation = spread(sample_of(data, weights))
    expected = np.cov(data.T, aweights=weights)
    assert_allclose(correlation * np.outer(deviations, deviations), expected, rtol=1e-9)
