"""Writes fixtures/r_bandwidths.json, in about ten minutes. Needs R with ks and KernSmooth.

Usage: PYTHONPATH=tests python tests/reference/make_r_bandwidths.py

A record holds a selector's bandwidths on `draw(name, n, seed)` for the seeds 0, 1, ... The
"converged" records go by kdefast's name for the selector, and the "defaults" by R's.
"""

import json
import subprocess
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from mixtures import MARRON_WAND, WAND_JONES, draw

SCRIPT = Path(__file__).with_name("r_bandwidths.R")
FIXTURE = Path(__file__).parents[1] / "fixtures" / "r_bandwidths.json"

SAMPLES = {
    50: ["normal", "bimodal"],
    200: ["skewed", "two modes", "exponential", "t3"],
    1000: ["normal", "claw", "trimodal", "log-normal"],
    5000: ["strongly skewed", "skewed bimodal", "t3"],
    100_000: ["bimodal"],
}

# R divides the cross-validation sums by n^2, not n (n - 1), which shows in small samples. Exact
# hscv is quadratic in n, and binned hscv wanders by 0.5% however fine its grid.
SIZES = {
    "sj": (0, np.inf),
    "plugin": (0, np.inf),
    "scv": (0, 5000),
    "lscv": (1000, np.inf),
    "bcv": (1000, np.inf),
}

# Each job is (selector, name, n, number of seeds).
PARTS = {
    "converged": [
        (selector, name, n, 1)
        for selector, (least, most) in SIZES.items()
        for n, names in SAMPLES.items()
        for name in names
        if least <= n <= most
    ],
    "defaults": [("bw.SJ", name, n, 20) for name in MARRON_WAND for n in (100, 1000)]
    + [
        (selector, name, n, seeds)
        for selector, seeds in [("Hpi", 6), ("Hpi.diag", 6), ("Hscv", 3)]
        for name in WAND_JONES
        for n in (200, 1000)
    ],
}


def r_bandwidths(part, selector):
    """The stored bandwidths, an h or an H for each seed, by (name, n)."""
    return {
        (record["name"], record["n"]): np.array(record["bandwidths"])
        for record in json.loads(FIXTURE.read_text())[part]
        if record["selector"] == selector
    }


def run_r(jobs):
    """R's versions, and a record for each job."""
    with TemporaryDirectory() as folder:
        requests = []
        for selector, name, n, seeds in jobs:
            for seed in range(seeds):
                data, path = draw(name, n, seed), Path(folder, str(len(requests)))
                data.tofile(path)
                requests.append(f"{selector}\t{data.size // n}\t{path}\n")
        output = subprocess.check_output(["Rscript", SCRIPT], input="".join(requests), text=True)
    versions, *lines = output.splitlines()
    answers = map(parse_bandwidth, lines)
    return versions, [
        {"selector": selector, "name": name, "n": n, "bandwidths": list(islice(answers, seeds))}
        for selector, name, n, seeds in jobs
    ]


def parse_bandwidth(line):
    values = np.array(line.split(), float)
    return values.item() if values.size == 1 else values.reshape(2, 2).tolist()


def main():
    sections = []
    for part, jobs in PARTS.items():
        versions, records = run_r(jobs)
        sections.append(f'"{part}": [\n' + ",\n".join(map(json.dumps, records)) + "\n]")
    FIXTURE.write_text(f'{{"versions": "{versions}",\n' + ",\n".join(sections) + "}\n")


if __name__ == "__main__":
    main()
