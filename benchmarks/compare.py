"""Compares kdefast with other packages, in a table and two pictures. Run it on an idle machine."""

import argparse
import sys
import time
from dataclasses import replace
from pathlib import Path

# The oracle and the data are the tests'.
sys.path.insert(1, str(Path(__file__).resolve().parents[1] / "tests"))

from comparison import cases, contenders, defaults, plots, races, report


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small jobs, to check that all works")
    parser.add_argument("--out", type=Path, default=Path(), metavar="FOLDER", help="default: here")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    effort, started = races.QUICK if options.quick else races.FULL, time.monotonic()
    missing = contenders.missing_packages()
    for notice in report.skip_notices(missing):
        print(notice)

    def announce(label):
        print(f"{time.monotonic() - started:4.0f} s  {label}", flush=True)
        return label

    def run(race, chosen, label):
        chosen = [replace(case, n=min(case.n, effort.most_n)) for case in chosen]
        return {announce(label(case)): race(case, effort, missing) for case in chosen}

    table = run(races.race, cases.TABLE, lambda case: case.name)
    by_knob = run(races.sweep_knobs, cases.ERROR_SWEEPS, lambda case: case.name)
    by_size = run(races.sweep_sizes, cases.SIZE_SWEEPS, lambda case: case.task)
    n = min(defaults.N, effort.most_n)
    at_defaults = {
        announce(f"{label}, n = {n:,}"): defaults.race(density, n, effort, missing)
        for label, density in defaults.DENSITIES.items()
    }

    text = report.markdown(table, at_defaults, effort, missing, options.quick)
    (options.out / "comparison.md").write_text(text, encoding="utf-8")
    plots.time_against_error(by_knob, options.out / "comparison_error.png")
    plots.time_against_size(by_size, options.out / "comparison_size.png")
    announce(f"Wrote comparison.md and its two pictures to {options.out.resolve()}")

    wrong = [line for job, row in table.items() for line in races.breaches(job, [row["kdefast"]])]
    wrong += [line for job, row in by_knob.items() for line in races.breaches(job, row["kdefast"])]
    if wrong:
        sys.exit("\n".join(wrong))


if __name__ == "__main__":
    main()
