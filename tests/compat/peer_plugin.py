"""A pytest plugin that runs another library's own tests against its adapter."""

import json
from pathlib import Path

import pytest

import kdefast
from kdefast.compat import matplotlib, scipy
from kdefast.sums.choice import Cheapest

#: The ends of the tests' ids, and why the peer is wrong to expect what they do.
EXPECTED_FAILURES = {
    "TestKDEExceptions::test_non_weighted_fft_exception": "weights need not be refused",
    "TestKDEExceptions::test_non_gaussian_fft_exception": "other kernels need not be refused",
    "TestKDEGauss::test_icdf_gridded": "its icdf ignores the bandwidth",
    "TestKDEGaussPandas::test_icdf_gridded": "its icdf ignores the bandwidth",
}

SUMS = []
SERVED = []  # The tests in which the core summed something.


def pytest_configure():
    kdefast.patch()
    scipy._TINY_WORK = matplotlib._TINY_WORK = 0  # These inputs are small enough to be handed back.
    original = Cheapest.sum
    Cheapest.sum = lambda self, request: SUMS.append(request.count) or original(self, request)


def pytest_collection_modifyitems(items):
    for item in items:
        for end, reason in EXPECTED_FAILURES.items():
            if item.nodeid.endswith(f"::{end}"):
                item.add_marker(pytest.mark.xfail(reason=reason, strict=True))


def pytest_runtest_logfinish(nodeid):
    if SUMS:
        SERVED.append(nodeid)
        SUMS.clear()


def pytest_sessionfinish(session):
    Path("counts.json").write_text(json.dumps([session.testscollected, len(SERVED)]))
