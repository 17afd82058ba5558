"""The bookkeeping of benchmarks/compare.py. CI runs the command itself with every peer."""

import math
import sys
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture
def parts(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    names = ["cases", "contenders", "races", "report"]
    return SimpleNamespace(**{name: import_module(f"comparison.{name}") for name in names})


@pytest.mark.parametrize("options", [{}, {"size": 16}, {"new": True}])
@pytest.mark.parametrize("dims", [1, 2])
def test_scipy_and_kdefast_are_given_the_oracles_estimate(parts, dims, options):
    others = set(parts.contenders.PACKAGES) - {"kdefast", "SciPy"}
    row = parts.races.race(parts.cases.Case(200, dims, **options), parts.races.QUICK, others)
    assert set(row) == {"kdefast", "SciPy"}
    assert row["kdefast"].error <= 1e-6
    assert row["SciPy"].error <= 1e-12


def test_a_missing_peer_and_a_lost_race_are_reported(parts, monkeypatch):
    packages = {name: parts.contenders.PACKAGES[name] for name in ["kdefast", "SciPy", "FIGTree"]}
    monkeypatch.setattr(parts.contenders, "PACKAGES", packages)
    monkeypatch.setitem(sys.modules, "pyfigtree", None)
    missing = parts.contenders.missing_packages()
    table = {"job": {"kdefast": parts.races.Result(2, 0), "SciPy": parts.races.Result(1, 0)}}
    text = parts.report.markdown(table, {}, parts.races.QUICK, missing, quick=True)
    assert "FIGTree was skipped" in text
    assert "job: SciPy is 2.00 times as fast" in text


@pytest.mark.parametrize(("error", "count"), [(1e-7, 0), (2e-6, 1), (math.nan, 1)])
def test_an_error_outside_the_tolerance_is_a_breach(parts, error, count):
    assert len(parts.races.breaches("job", [parts.races.Result(1, error, knob=1e-6)])) == count
