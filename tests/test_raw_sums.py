import numpy as np
import oracle
import pytest
from contract import assert_within
from datasets import z
from numpy.testing import assert_allclose, assert_array_equal

from kdefast import kernel_sum
from kdefast.sums.binned import Binned


def test_a_source_counts_one_at_its_own_place(method):
    assert kernel_sum([3.0, 3.0], 3.0, 0.1, method=method) == pytest.approx(2, rel=1e-6)


@pytest.mark.parametrize(
    ("targets", "weights", "shape"),
    [
        ((4, 5, 2), None, (4, 5)),
        ((4, 2), (9,), (4,)),
        ((4, 2), (9, 1), (4, 1)),
        ((2,), (9, 3), (3,)),
        ((0, 2), (9, 3), (0, 3)),
    ],
)
def test_results_have_the_shape_of_the_targets_then_the_columns(targets, weights, shape):
    found = kernel_sum(np.ones((9, 2)), np.ones(targets), 1.0, weights=weights and np.ones(weights))
    assert_array_equal(found, np.full(shape, 9.0), strict=True)


def test_weights_may_all_be_zero_or_negative(method):
    assert_array_equal(kernel_sum(z(99), [0, 50], 1.0, weights=np.zeros(99), method=method), 0)
    found = kernel_sum(z(99), [0, 5], 1.0, weights=-np.ones(99), method=method)
    assert_allclose(found, -oracle.kernel_sum(z(99), [0, 5], 1.0, np.ones(99)), rtol=1e-6)


def test_missing_rows_may_be_omitted():
    sources = np.array([0, np.nan, 1, 2])
    found = kernel_sum(sources, sources, 1.0, weights=[1, 1, np.nan, -1], nan_policy="omit")
    assert_allclose(found, [1 - np.exp(-2), np.nan, 0, np.exp(-2) - 1], atol=1e-6)


def test_a_rule_is_refused():
    with pytest.raises(TypeError, match="numeric bandwidth"):
        kernel_sum(z(9), z(9), "scott")


def test_signs_that_vary_by_place_are_served_by_the_lattice(monkeypatch):
    """As in kernel regression. Each sign's own sum is tiny where the other prevails."""
    data, again = np.random.default_rng(0).uniform(-3, 3, (50_000, 2)), []
    monkeypatch.setattr(Binned, "_sum_again", lambda *arguments: again.append(arguments))
    found = kernel_sum(data, data, 0.1, weights=data[:, 0], method="binned")
    exact, size = (
        oracle.kernel_sum(data, data[:50], 0.1, w) for w in (data[:, 0], abs(data[:, 0]))
    )
    assert_within(found[:50], exact, 1e-6 * size)
    assert not again
