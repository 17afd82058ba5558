"""The peers' own KDE tests, unmodified and from their wheels, pass with our classes swapped in."""

import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest

# The files, the tests to select in them, and the least share of those that must reach the core. The
# others test errors, rules, or members that are inherited.
SUITES = {
    "scipy": ("scipy/stats/tests/test_kdeoth.py", "not xslow", 0.35),
    "scikit-learn": ("sklearn/neighbors/tests/test_kde.py", "", 0.7),
    "statsmodels": ("statsmodels/nonparametric/tests/test_k[de]*[ey].py", "", 0.7),
    "matplotlib": ("matplotlib/tests/test_mlab.py", "TestGaussianKDE", 0.3),
}


@pytest.mark.parametrize("package", SUITES)
def test_the_peers_own_suite_passes_on_our_core(package, tmp_path):
    pattern, selection, least_share = SUITES[package]
    files = sorted(Path(distribution(package).locate_file("")).glob(pattern))
    if package == "matplotlib":  # Its tests' package refuses to load without the baseline images.
        files = [shutil.copy(file, tmp_path) for file in files]
    (tmp_path / "pytest.ini").touch()
    options = ["-c", "pytest.ini", "-p", "peer_plugin", "-p", "no:cacheprovider", "--noconftest"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *options, "-k", selection, *files],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parent)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr
    tests, served = json.loads((tmp_path / "counts.json").read_text())
    assert served >= least_share * tests
