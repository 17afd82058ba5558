"""The 1-D selectors against R's, run to convergence. The numbers are stored, so R is not needed."""

import pytest
from mixtures import draw
from reference.make_r_bandwidths import r_bandwidths
from scipy import stats

from kdefast import select_bandwidth

TOLERANCES = {"sj": 1e-3, "plugin": 1e-3, "bcv": 1e-2, "lscv": 1e-2, "scv": 1e-2}


def sd_is_the_smaller_scale(data):
    return data.std(ddof=1) < stats.iqr(data) / 1.349


CASES = [
    pytest.param(selector, name, n, h, id=f"{selector}-{name}-{n}")
    for selector in TOLERANCES
    for (name, n), (h,) in r_bandwidths("converged", selector).items()
    # ks::hscv scales its pilots by the sd, even where the IQR gives a smaller scale.
    if selector != "scv" or sd_is_the_smaller_scale(draw(name, n))
]


@pytest.mark.parametrize(("selector", "name", "n", "h"), CASES)
def test_selectors_match_converged_r(selector, name, n, h):
    assert select_bandwidth(draw(name, n), selector) == pytest.approx(h, rel=TOLERANCES[selector])
