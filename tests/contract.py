"""The error contract, as assertions against the oracle."""

import numpy as np
import oracle

ROUNDING = 1e-13  # Of the oracle itself, and all that an rtol of zero allows.


def floor_of(data, points, bandwidth, kernel, weights):
    """The error that rounding may add, in units of one kernel's peak times the weights'."""
    if kernel in oracle.LOG_PROFILES:
        return 1e-290 * np.abs(weights).max(axis=0)
    return 1e-14 * ((oracle.distances(data, points, bandwidth) <= 1 + 1e-13) @ np.abs(weights))


def assert_within(found, exact, allowed):
    error = np.where(found == exact, 0, np.abs(found - np.where(found == exact, 0, exact)))
    excess = np.nan_to_num(error - allowed, nan=np.inf)
    worst = np.unravel_index(excess.argmax(), excess.shape)
    assert (error <= allowed).all(), f"at {worst}: {found[worst]!r} is not {exact[worst]!r}"


class Exact:
    """The oracle's answers at some points, and what the contract allows there."""

    def __init__(self, data, points, bandwidth, kernel="gaussian", weights=None, leave_out=None):
        self.log = oracle.logpdf(data, points, bandwidth, kernel, weights, leave_out)
        self.pdf = np.exp(self.log)
        shares = np.ones(len(data)) if weights is None else weights
        peak = np.exp(oracle.log_peak(kernel, bandwidth, oracle.as_rows(data).shape[1]))
        total = shares.sum() - (0 if leave_out is None else shares[leave_out])
        self.floor = floor_of(data, points, bandwidth, kernel, shares) * peak / total
        self.is_compact = kernel in oracle.COMPACT_PROFILES

    def check_pdf(self, found, rtol, atol=0.0):
        rounding = ROUNDING + 1e-15 * np.abs(self.log.clip(-1e3))
        assert_within(found, self.pdf, atol + (rtol + rounding) * self.pdf + self.floor)
        assert (found >= 0).all()

    def check_logpdf(self, found, rtol):
        if self.is_compact:
            return self.check_pdf(np.exp(found), rtol)
        assert_within(found, self.log, rtol + ROUNDING + 1e-14 * np.abs(self.log))


def check_grid(grid, data, bandwidth, rtol, kernel="gaussian", weights=None, atol=0.0):
    """At the highest node and at 300 others."""
    values = grid.values.ravel()
    nodes = np.r_[values.argmax(), np.random.default_rng(0).permutation(values.size)[:300]]
    places = np.unravel_index(nodes, grid.values.shape)
    points = np.column_stack([axis[place] for axis, place in zip(grid.axes, places, strict=True)])
    exact = Exact(data, points, bandwidth, kernel, weights)
    assert_within(
        values[nodes], exact.pdf, atol + (rtol + ROUNDING) * exact.pdf.max() + exact.floor
    )
    assert (values >= 0).all()
