import numpy as np
import pytest

from kdefast import KDE


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kernel": "gausian"}, "unknown kernel 'gausian'. Did you mean 'gaussian'"),
        ({"kernel": None}, "unknown kernel None"),
        ({"method": "fft"}, "The choices are auto, direct, tree, binned"),
        ({"bandwidth": "silvermann"}, "Did you mean 'silverman'"),
        ({"nan_policy": "propagate"}, "raise, omit"),
        ({"rtol": -1e-3}, "rtol must be finite and not negative"),
        ({"rtol": 1}, "rtol must be below 1"),
        ({"atol": np.nan}, "atol must be finite"),
        ({"atol": [0, 1]}, "atol must be one number"),
    ],
)
def test_bad_options_are_refused_with_the_cause(options, message):
    with pytest.raises(ValueError, match=message):
        KDE([1.0, 2.0], **options)
