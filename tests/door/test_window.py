import numpy as np
import pytest

from kdefast import density


@pytest.mark.parametrize(
    ("dims", "options", "message"),
    [
        (5, {"size": 512}, r"has 3.5e13 nodes.*use pdf"),
        (400, {}, "should it be transposed"),
        (4, {}, "no default grid size in 4 dimensions.*use pdf"),
        (1, {"size": 1}, "at least 2"),
        (2, {"size": (4, 4, 4)}, "all 2 axes or for each"),
        (1, {"limits": (1, 1)}, "lower limit must be below"),
        (1, {"limits": (0, np.inf)}, "must be finite"),
        (1, {"limits": (np.nan, 1)}, "must be finite"),
        (2, {"limits": (0, 1, 0, 1)}, r"one \(low, high\) pair"),
    ],
)
def test_bad_grids_are_refused_with_the_cause(dims, options, message):
    with pytest.raises(ValueError, match=message):
        density(np.ones((3, dims)), 1, **options)


def test_a_size_must_be_whole():
    with pytest.raises(TypeError, match="size must be an integer"):
        density([1.0], 1, size=10.5)


def test_one_pair_of_limits_serves_every_axis():
    grid = density(np.eye(2), 1, size=np.array([2, 3]), limits=np.array([0, 1]))
    assert [axis.tolist() for axis in grid.axes] == [[0, 1], [0, 0.5, 1]]
