"""Times and scores the contenders: on a job, over their knobs, and as n grows."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from statistics import median
from time import perf_counter

from comparison.cases import CHECKED, Job
from comparison.contenders import entries


@dataclass(frozen=True)
class Effort:
    most_n: int
    seconds: float  # A call that would take longer is scaled up from a shorter one, or dropped.
    samples: int  # Drawn from each density in the job at defaults.


FULL = Effort(most_n=10**7, seconds=1.5, samples=3)
QUICK = Effort(most_n=1000, seconds=0.03, samples=1)


@dataclass(frozen=True)
class Result:
    seconds: float
    error: float
    knob: float | None = None
    scaled: bool = False


def timed(function, effort):
    """The median time, and the answer. The first run only warms up, unless it is a slow one."""
    times = []
    while sum(times) < effort.seconds / (2 if len(times) < 4 else 15):
        start = perf_counter()
        answer = function()
        times.append(perf_counter() - start)
    return median(times[1:] or times), answer


def measure(job, entry, knob, effort):
    if entry.pointwise and (result := _scaled_up(job, entry, knob, effort)):
        return result
    seconds, values = timed(partial(entry.run, job.points, knob), effort)
    return Result(seconds, job.error(values[job.order[:CHECKED]]), knob)


def _scaled_up(job, entry, knob, effort):
    """None if the whole job is quick enough. Else a line through the times of two subsets.

    The line's intercept is the cost of building, which must not be scaled with the points.
    """

    def probe(count):
        points, start = job.points[job.order[:count]], perf_counter()
        values = entry.run(points, knob)
        return perf_counter() - start, job.error(values[:CHECKED])

    total, count = len(job.points), 4 * CHECKED
    if total <= count:
        return None
    base, _ = probe(CHECKED)
    while count < total:
        seconds, error = probe(count)
        whole = base + (seconds - base) * (total - CHECKED) / (count - CHECKED)
        # Until the points cost as much as building, the slope is mostly noise.
        if seconds - base > max(base, effort.seconds / 5) and whole > effort.seconds:
            return Result(whole, error, knob, scaled=True)
        count *= 4
    return None


def race(case, effort, missing):
    """Contender -> result, each at its usual setting."""
    job = Job(case)
    return {
        name: measure(job, entry, entry.knob, effort)
        for name, entry in entries(job, missing).items()
    }


def sweep_knobs(case, effort, missing):
    """Contender -> results, from the loosest setting to the tightest."""
    job = Job(case)
    return {
        name: [measure(job, entry, knob, effort) for knob in entry.sweep]
        for name, entry in entries(job, missing).items()
    }


def sweep_sizes(case, effort, missing):
    """Contender -> n -> seconds, by half decades, until its next call would take too long."""
    curves, dropped = defaultdict(dict), set(missing)
    for half_decades in range(4, round(2 * math.log10(case.n)) + 1):
        n = round(10 ** (half_decades / 2))
        job = Job(replace(case, n=n))
        for name, entry in entries(job, dropped).items():
            seconds, _ = timed(partial(entry.run, job.points, entry.knob), effort)
            # Nothing here is worse than quadratic, so a larger step is noise.
            growth = min(seconds / next(reversed(curves[name].values()), seconds), 10)
            curves[name][n] = seconds
            if seconds * growth > 2 * effort.seconds and name != "kdefast":
                dropped.add(name)
    return dict(curves)


def breaches(label, results):
    """What to say about each of kdefast's results that is outside its tolerance, or NaN."""
    return [
        f"{label}: kdefast erred by {result.error:.1e} at rtol {result.knob:.0e}"
        for result in results
        if not result.error <= result.knob
    ]
