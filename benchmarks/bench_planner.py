"""`auto` against the best forced method, on problems and shapes that it was not fitted on."""

import os

import jobs
import numpy as np
import pytest
from problems import JUDGING_SHAPES, Problem, best_time, random_problem

SEED, COUNT = int(os.environ.get("PLANNER_SEED", "8")), 200


def seconds(problem, method):
    return best_time(lambda: method, lambda method: problem.kde(method).pdf(problem.points))


def forced_times(problem, chosen, automatic):
    """Of the methods that serve the problem and are not predicted to be hopeless."""
    methods = ["direct", "tree"]
    if problem.kernel == "gaussian":
        methods += ["fgt", "binned"][: 1 + (problem.data.shape[1] <= 3)]
    hopeful = [
        m
        for m in methods
        if m == chosen or problem.kde(m).plan(problem.points).seconds < 30 * automatic
    ]
    return {method: seconds(problem, method) for method in hopeful}


def test_auto_is_near_the_best(report):
    rng, results = np.random.default_rng(SEED), []
    for _ in range(COUNT):
        problem = random_problem(rng, JUDGING_SHAPES, 5e9)
        automatic, chosen = (
            seconds(problem, "auto"),
            problem.kde("auto").plan(problem.points).method,
        )
        times = forced_times(problem, chosen, automatic)
        if automatic > 1.3 * min(times.values()):  # Once more, lest it was a hiccup.
            automatic = min(automatic, seconds(problem, "auto"))
        best = min(times, key=times.get)
        results.append((automatic / times[best], chosen, best, automatic, str(problem)))
    ratios = np.array([result[0] for result in results])
    report(
        f"planner: auto over the best forced method on {COUNT} problems: median "
        f"{np.median(ratios):.2f}, worst {ratios.max():.2f}, "
        f"{(ratios > 1.5).sum()} over the goal of 1.5"
    )
    for ratio, chosen, best, automatic, problem in sorted(results, reverse=True):
        if ratio > 1.4:
            report(
                f"planner: {ratio:.2f}, {chosen} ({automatic * 1e3:.3g} ms) for {best}: {problem}"
            )
    if np.median(ratios) > 1.5:
        pytest.fail("the planner's rates do not suit this machine; run benchmarks/fit_costs.py")


@pytest.mark.parametrize("targets", [100, 50_000])
def test_map_of_the_fastest_method(report, targets):
    widths = [0.01, 0.05, 0.2, 0.5, 1, 3]
    report(f"\n| m = {targets} | " + " | ".join(f"h = {width} sd" for width in widths) + " |")
    report("|---" * (1 + len(widths)) + "|")
    for dims in (1, 2, 3, 4, 6, 8, 16):
        both, cells = jobs.data_and_bandwidth(50_000 + targets, dims)[0].reshape(-1, dims), []
        for width in widths:
            h = width * both.std(axis=0).mean()
            problem = Problem("mixture", both[:50_000], both[50_000:], h, "gaussian", 1e-6)
            times = forced_times(problem, "direct", seconds(problem, "auto"))
            if "fgt" in times:  # Without series it is the tree, so it has to win clearly.
                times["fgt"] *= 1.1
            best = min(times, key=times.get)
            cells.append(f"{best} {seconds(problem, best) * 1e3:.3g}")
        report(f"| {dims}-D | " + " | ".join(cells) + " |")
