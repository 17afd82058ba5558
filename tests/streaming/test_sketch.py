import pickle

import numpy as np
import oracle
import pandas as pd
import pytest
from datasets import SHAPES, mixture
from numpy.testing import assert_allclose

from kdefast import KDE, Sketch, _core, select_bandwidth


def sketch_of(data, least, weights=None, parts=3, **options):
    sketch = Sketch(least, **options)
    for rows in np.array_split(np.arange(len(data)), parts):
        sketch.update(data[rows], None if weights is None else weights[rows])
    return sketch


def check(estimate, data, points, bandwidth, rtol, weights=None):
    """The promise: a share of the peak everywhere, and 5% of the log of the ratio in the tails."""
    exact = oracle.logpdf(data, points, bandwidth, weights=weights)
    peak = KDE(data, bandwidth, weights=weights, rtol=1e-2).logpdf(data[::20]).max()
    assert abs(estimate.pdf(points) - np.exp(exact)).max() <= rtol * np.exp(peak)
    assert (abs(estimate.logpdf(points) - exact) <= 0.05 * (peak - exact).clip(0.1)).all()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("dims", "rtol"), [(1, 1e-6), (1, 1e-9), (2, 1e-6), (2, 1e-4), (3, 1e-6)])
def test_estimates_keep_the_promise(shape, dims, rtol):
    rng = np.random.default_rng(dims)
    data, weights, least = SHAPES[shape](rng, 10_000, dims), rng.lognormal(size=10_000), 0.11 * dims
    sketch = sketch_of(data, least, weights, rtol=rtol)
    moves = least * rng.normal(size=(60, dims)) * np.geomspace(0.01, 300, 60)[:, None]
    for bandwidth in least, (2 * least) ** 2 * (np.eye(dims) + 1), 30 * least:
        check(sketch.estimate(bandwidth), data, data[-60:] + moves, bandwidth, rtol, weights)


@pytest.mark.parametrize("least", np.geomspace(1, 2, 9))
def test_the_tails_of_one_tied_value_keep_the_promise(least):
    data = np.full((100, 1), 0.37)
    check(
        sketch_of(data, least).estimate(least),
        data,
        least * np.geomspace(0.1, 1e4, 200),
        least,
        1e-6,
    )


def test_a_default_grid_is_that_of_the_data():
    data = np.r_[mixture(np.random.default_rng(0), 50_000, 2), [[1e20, 0]]]
    grid = sketch_of(data, [0.05, 0.1]).estimate(0.1).grid()
    exact = KDE(data, 0.1, rtol=1e-8).grid(grid.values.shape, [axis[[0, -1]] for axis in grid.axes])
    assert_allclose(grid.values, exact.values, atol=1e-6 * exact.values.max(), rtol=0)
    assert grid.values.min() >= 0
    assert grid.mass == pytest.approx(exact.mass, abs=1e-3)
    assert np.ptp(grid.axes[0]) < 20


def test_the_order_and_split_of_chunks_change_only_rounding():
    rng = np.random.default_rng(0)
    data = rng.standard_t(2, (150_000, 2))
    shuffled = rng.permutation(data)
    whole = sketch_of(data, 0.1, parts=1).estimate("plugin")
    for sketch in (
        sketch_of(data[np.argsort(data[:, 0])], 0.1, parts=300),
        sum(sketch_of(part, 0.1) for part in np.array_split(shuffled, 7)),
    ):
        assert sketch.count == len(data)
        assert_allclose(sketch.estimate("plugin").bandwidth, whole.bandwidth, rtol=1e-6)
        assert_allclose(
            sketch.estimate(0.1).pdf(data[:500]),
            sketch_of(data, 0.1).estimate(0.1).pdf(data[:500]),
            atol=1e-13,
        )


def test_memory_follows_the_region_and_not_the_count_or_an_outlier():
    rng, sketch, sizes = np.random.default_rng(0), Sketch(0.1), []
    for count in (100_000, 2_000_000):
        sketch.update(rng.random((count, 2)))
        sketch.update([[1e15, -1e30]])
        sizes.append(len(pickle.dumps(sketch)))
    assert sizes[1] < sizes[0] + 100 < 60_000


@pytest.mark.parametrize(
    ("dims", "selector", "rtol"),
    [
        *[(1, name, 0.01) for name in ("auto", "silverman", "plugin", "isj", "lscv", "bcv", "scv")],
        *[(2, "plugin", 0.02), (2, "lscv", 0.03), (3, "auto", 0.03), (2, "scott", 1e-9)],
    ],
)
def test_selectors_choose_as_from_the_data(dims, selector, rtol):
    data = mixture(np.random.default_rng(0), 60_000 // dims, dims)
    # The shape of a plug-in H rests on a probe, and varies by some percent with the rows' order.
    orders = (data, data[::-1], data[data[:, 0].argsort()]) if selector == "plugin" else (data,)
    exact = np.atleast_2d(np.mean([select_bandwidth(rows, selector) for rows in orders], axis=0))
    least = (exact.item() if dims == 1 else np.linalg.eigvalsh(exact)[0] ** 0.5) / (
        3 if dims < 3 else 1.6
    )
    found = sketch_of(data, least).estimate(selector).bandwidth
    assert np.linalg.det(np.atleast_2d(found)) ** (1 / dims) == pytest.approx(
        np.linalg.det(exact) ** (1 / dims), rel=rtol
    )
    assert_allclose(found, exact.squeeze(), atol=5 * rtol * exact.max())


def test_a_selector_stops_at_the_minimum_and_counts_are_repeats():
    data, counts = np.random.default_rng(0).normal(size=5000), np.arange(5000) % 4
    assert sketch_of(data, 1.0).estimate().bandwidth == pytest.approx(1)
    assert sketch_of(data, 1.0).estimate("scott").bandwidth == pytest.approx(1)
    counted = sketch_of(data, 0.05, counts).estimate("scott", n_effective=counts.sum())
    assert counted.bandwidth == pytest.approx(select_bandwidth(data.repeat(counts), "scott"))


Z = np.random.default_rng(0).normal(size=100_000)


@pytest.mark.parametrize(
    ("data", "selector", "rtol"),
    [
        (np.r_[np.zeros(80), 1:21], "silverman", 1e-6),
        (np.r_[np.zeros(80), 1:21], "auto", 0.1),
        (np.r_[Z, np.zeros(40_000)], "auto", 0.05),
        (np.r_[np.exp(Z), np.zeros(40_000)], "auto", 0.1),
        (np.r_[Z, np.full(40_000, 1e20)], "auto", 0.05),
        (np.round(2 * Z), "auto", 0.01),
        (np.round(2 * Z) / 30, "auto", 0.01),
        (np.c_[Z * (Z[::-1] > -0.5), np.roll(Z, 1)], "auto", 0.1),
    ],
)
def test_selectors_see_ties(data, selector, rtol):
    exact = select_bandwidth(data, selector)
    found = sketch_of(data, 0.01 if data.ndim == 1 else 0.04).estimate(selector).bandwidth
    assert_allclose(found, exact, atol=rtol * np.max(exact))


def test_a_narrow_peak_is_no_tie():
    assert sketch_of(np.r_[Z, 1e9], 30).estimate().bandwidth == pytest.approx(30)


@pytest.mark.parametrize("selector", ["auto", "scott", "silverman"])
def test_data_on_a_line_is_refused_but_far_clusters_are_not(selector):
    with pytest.raises(ValueError, match="linearly dependent"):
        sketch_of(np.c_[Z, 3 * Z + 1], 0.1).estimate(selector)
    clusters = Z.reshape(-1, 2) + np.repeat([[0], [1e5]], 25_000, axis=0)
    sketch_of(clusters, 0.1).estimate(selector)


@pytest.mark.parametrize("data", [Z, Z[:20], np.round(Z, 1), np.arange(60.0)])
def test_a_search_takes_counts_as_in_memory(data):
    counts = np.random.default_rng(0).integers(1, 9 if len(data) > 60 else 900, len(data))
    exact = select_bandwidth(data, weights=counts, n_effective=counts.sum())
    found = sketch_of(data, 0.01, counts).estimate(n_effective=counts.sum()).bandwidth
    assert found == pytest.approx(exact, rel=0.05)


def test_weights_may_fall_to_nothing():
    data = np.sort(Z)[:, None]
    weights = np.exp(-((9 * data[:, 0]) ** 2) / 2)
    sketch = sketch_of(data, 0.01, weights, parts=500)
    rows, points = weights > 0, np.linspace(-6, 6, 61)[:, None]
    check(sketch.estimate(0.02), data[rows], points, 0.02, 1e-6, weights[rows])
    exact = select_bandwidth(data, weights=weights)
    assert sketch.estimate().bandwidth == pytest.approx(exact, rel=0.03)


def test_equal_points_beyond_the_lattice_are_kept_once():
    sketch = sketch_of(np.r_[np.full(300_000, 1e20), 0], 0.01)
    assert len(pickle.dumps(sketch)) < 2000
    assert sketch.estimate(1).pdf(1e20) == pytest.approx(0.398942 * 300_000 / 300_001, rel=1e-6)


def test_min_bandwidth_keeps_its_labels_and_units():
    frame, least = pd.DataFrame({"a": Z, "b": Z**2}), pd.Series({"b": 1.0, "a": 0.1})
    first, second = Sketch(least), pickle.loads(pickle.dumps(Sketch(least)))
    first.update(frame[:50_000])
    second.update(frame[50_000:][["b", "a"]])
    found = (first + second).estimate([0.1, 1]).pdf(frame[:99])
    assert_allclose(found, KDE(frame, least).pdf(frame[:99]), atol=1e-6)
    with pytest.raises(TypeError, match="length of time"):
        Sketch(pd.Timedelta("1s")).update(Z)


def test_frames_are_matched_by_name_and_may_hold_dates():
    frame = pd.DataFrame(
        {"t": pd.date_range("2026", periods=900, freq="min"), "x": np.arange(900) % 7}
    )
    sketch = Sketch([np.timedelta64(1, "h"), 1], nan_policy="omit")
    for chunk in frame[:0], frame[:400], frame[["x", "t"]][400:], frame[:1].assign(x=np.nan):
        sketch.update(chunk)
    exact = KDE(frame, [3600, 1]).pdf()
    estimate = pickle.loads(pickle.dumps(sketch.estimate([3600, 1])))
    assert_allclose(estimate.pdf(frame), exact, atol=2e-6 * exact.max())
    assert estimate.grid().axes[0].dtype.kind == "M"


def test_a_refused_or_interrupted_chunk_leaves_no_trace(monkeypatch):
    data = np.random.default_rng(0).normal(size=(300_000, 2))
    sketch = sketch_of(data[:1000], 0.5)
    before, calls, place = pickle.dumps(sketch), [], _core.place_in_pool
    for chunk in np.r_[data, [[np.nan, 0]]], data[:, 0], [["a", "b"]]:
        with pytest.raises((ValueError, TypeError)):
            sketch.update(chunk)

    def interrupted(*arguments):
        if len(calls) == 1:
            raise KeyboardInterrupt
        calls.append(arguments)
        return place(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(_core, "place_in_pool", interrupted)
        sketch.update(data)
    assert pickle.dumps(sketch) == before


def test_it_keeps_no_hold_on_a_chunk():
    chunk, sketch = np.zeros(3), Sketch(1)
    sketch.update(chunk)
    chunk += 50
    assert sketch.estimate(1).pdf(0) == pytest.approx(0.398942)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda sketch: Sketch(0), "one positive number"),
        (lambda sketch: Sketch(1, rtol=0), "from 1e-9"),
        (lambda sketch: Sketch(1).estimate(), "empty"),
        (lambda sketch: Sketch(1).update(np.eye(4)), "at most 3 dimensions"),
        (lambda sketch: Sketch(1).update(np.arange(2) + 2**60), "too far from zero"),
        (lambda sketch: sketch.update([1.0]), "one column"),
        (lambda sketch: sketch.update([1, 2]), r"like \[\[1, 2\]\]"),
        (lambda sketch: Sketch(1).update(np.array([1, 2**63 - 1])), "marks missing data"),
        (lambda sketch: sketch.estimate(1, n_effective=0), "must be positive"),
        (lambda sketch: Sketch(1).update([0], [1e101]), "up to 1e100"),
        (lambda sketch: sketch_of(np.eye(3), 1, np.full(3, 1e-170)).estimate(1), "add up to"),
        (lambda sketch: sketch.estimate([1, 0.5]), "0.5 times the sketch's min_bandwidth"),
        (lambda sketch: sketch.estimate("mlcv"), "needs the samples"),
        (lambda sketch: sketch.estimate(1).pdf(), "does not keep its samples"),
        (lambda sketch: sketch + sketch_of(np.eye(2), 2), "differ in min_bandwidth"),
        (lambda sketch: sketch + sketch_of(np.eye(3), 1), "different columns"),
        (lambda sketch: sketch_of(np.ones(999), 1).estimate(), "same"),
    ],
)
def test_faults_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(sketch_of(np.eye(2), 1))
