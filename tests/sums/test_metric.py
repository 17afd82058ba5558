from fractions import Fraction

import numpy as np
import pytest
from choices import seeded

from kdefast.sums.metric import Metric

exactly = np.vectorize(Fraction, otypes=[object])


@pytest.mark.parametrize("dims", [2, 3, 8, 70])
@pytest.mark.parametrize("condition", [1e4, 1e8, 1e11])
def test_whitening_loses_only_the_root_of_the_condition_number(dims, condition):
    rng = seeded(dims, condition)
    axes = np.linalg.qr(rng.normal(size=(dims, dims)))[0]
    root = 10 ** rng.uniform(-9, 9, (dims, 1)) * axes * np.geomspace(1, condition**-0.5, dims)
    matrix = root @ root.T
    thinnest = exactly(Metric.of_matrix(matrix).whitening()[-3:])
    errors = thinnest @ exactly(matrix) @ thinnest.T - np.eye(len(thinnest), dtype=int)
    assert float(abs(errors).max()) < 1e-15 * np.sqrt(condition)
