"""The distribution's methods, and the other estimators, over the time of `pdf` at the samples."""

import jobs
import numpy as np
import pytest
from jobs import seconds_of

from kdefast import KDE, AdaptiveKDE

N = 1_000_000
SHARES = np.random.default_rng(0).random(N)


def bounded(boundary):
    return lambda data, h: KDE(data, h, bounds=(0, None), boundary=boundary).pdf()


CALLS = {
    "`cdf` at the samples": (5, lambda data, h: KDE(data, h).cdf(data)),
    "`ppf` at 1e6 shares": (5, lambda data, h: KDE(data, h).ppf(SHARES)),
    "`gradient` at the samples": (5, lambda data, h: KDE(data, h).gradient()),
    "`levels`": (5, lambda data, h: KDE(data, h).levels([0.68, 0.95])),
    "`pdf`, reflected": (5, bounded("reflect")),
    "`pdf`, local linear": (5, bounded("linear")),
    "`pdf`, sample point": (30, lambda data, h: AdaptiveKDE(data, h).pdf()),
    "`probability` of a box": ("", lambda data, h: KDE(data, h).probability(0 * data[0], None)),
    "`sample` of 1e6": ("", lambda data, h: KDE(data, h).sample(N, 0)),
}


@pytest.mark.parametrize("name", CALLS)
def test_over_pdf(report, name):
    """Bounded data is exponential, so that most of it is within reach of its bounds."""
    (goal, call), cells = CALLS[name], []
    for dims in (1,) if name[1:4] in ("cdf", "ppf") else (1, 2, 3):
        data, h = jobs.data_and_bandwidth(N, dims)
        if name.endswith(("reflected", "linear")):
            data, h = np.random.default_rng(0).exponential(size=data.shape), N ** (-1 / (dims + 4))
        seconds = seconds_of(lambda: call(data, h))  # noqa: B023
        ratio = seconds / seconds_of(lambda: KDE(data, h).pdf())  # noqa: B023
        cells.append(f"{seconds * 1e3:.4g} ms, {ratio:.1f}")
    report(f"| {name} | {' | '.join([*cells, '', ''][:3])} | {goal} |")


@pytest.mark.parametrize("bandwidth", ["scott", "auto"])
def test_cluster(report, bandwidth):
    data = jobs.data_and_bandwidth(N, 2)[0]
    seconds = seconds_of(lambda: KDE(data, bandwidth).cluster())
    report(f"| `cluster` of 1e6 samples, 2-D, {bandwidth} | {seconds:.2g} s |")
