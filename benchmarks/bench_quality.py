"""The true error that each selector's bandwidth gives on known densities, beside R's defaults."""

from functools import cache

import numpy as np
import pytest
from mixtures import MIXTURES, draw
from reference.make_r_bandwidths import r_bandwidths

import kdefast

# Dimensions, selector, form, R's selector, and the most that the mean ratio may be.
CONTESTS = [
    (1, "sj", "full", "bw.SJ", 1.02),
    *[(1, name, "full", "bw.SJ", None) for name in ("plugin", "isj", "lscv", "bcv", "scv", "mlcv")],
    (2, "plugin", "full", "Hpi", 1.05),
    (2, "plugin", "diagonal", "Hpi.diag", None),
    (2, "scv", "full", "Hscv", None),
    (2, "lscv", "full", "Hpi", None),
    (2, "isj", "diagonal", "Hpi.diag", None),
]


@cache
def errors_of_r(peer):
    return {
        (name, n): [MIXTURES[name].ise(draw(name, n, seed), h) for seed, h in enumerate(bandwidths)]
        for (name, n), bandwidths in r_bandwidths("defaults", peer).items()
    }


def compare(selector, form, peer):
    """Ratios of mean ISEs by (name, n), and the number of refusals, which neither mean includes."""
    ratios, refusals = {}, 0
    for (name, n), errors in errors_of_r(peer).items():
        ours = theirs = 0
        for seed, error in enumerate(errors):
            data = draw(name, n, seed)
            try:
                bandwidth = kdefast.select_bandwidth(data, selector, form=form)
            except ValueError:
                refusals += 1
                continue
            ours += MIXTURES[name].ise(data, bandwidth)
            theirs += error
        if theirs:
            ratios[name, n] = ours / theirs
    return ratios, refusals


def test_true_error_against_r(report):
    report("")
    report("| Selector | R's | Mean ISE over R's | Goal | Worst density | Its ratio | Refused |")
    report("|---|---|--:|--:|---|--:|--:|")
    missed = []
    for dims, selector, form, peer, goal in CONTESTS:
        ratios, refusals = compare(selector, form, peer)
        mean, (name, n) = np.mean(list(ratios.values())), max(ratios, key=ratios.get)
        label = f"`{selector}`, " + ("1-D" if dims == 1 else f"2-D {form}")
        samples = sum(map(len, errors_of_r(peer).values()))
        report(
            f"| {label} | `{peer}` | {mean:.3f} | {goal or ''} | {name}, n = {n} "
            f"| {ratios[name, n]:.2f} | {refusals} of {samples} |"
        )
        if goal and (mean > goal or refusals):
            missed.append(label)
    assert not missed


def test_the_default_converges_at_the_optimal_rate(report):
    sizes, nodes = [10**power for power in range(2, 7)], np.linspace(-7, 7, 1401)
    errors = [
        [
            MIXTURES["normal"].ise_on_grid(kdefast.KDE(draw("normal", n, seed)).pdf, nodes)
            for seed in range(20)
        ]
        for n in sizes
    ]
    slope = np.polyfit(np.log(sizes), np.log(np.mean(errors, axis=1)), 1)[0]
    report("")
    report(f"On normal data, from n = 1e2 to 1e6, the default's mean ISE falls as n^{slope:.2f}.")
    assert slope == pytest.approx(-0.8, abs=0.1)
