"""The mixed-type estimators, beside statsmodels' own and the oracle."""

import math
import pickle

import numpy as np
import oracle
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats
from statsmodels.nonparametric import kernel_density as peer

from kdefast.compat import statsmodels as ours
from kdefast.compat.statsmodels import categories, multivariate, shortcuts, squares

# The optimiser strays to bandwidths like the last two.
BANDWIDTHS = {
    "usual": {"c": 0.4, "o": 0.3, "u": 0.2},
    "negative": {"c": -0.4, "o": -0.3, "u": -0.2},
    "past 1": {"c": 3.0, "o": 1.3, "u": 1.2},
}


def table(types, n, seed=0, singletons=False):
    """The variables depend on each other. With `singletons`, some levels have only one row."""
    rng = np.random.default_rng(seed)
    common = rng.normal(size=n)
    columns = [common + rng.normal(size=n) for _ in types]
    for axis, kind in enumerate(types):
        if kind != "c":
            columns[axis] = np.digitize(columns[axis], [-1, 0.5]).astype(float)
            if singletons:
                columns[axis][axis] = 4
    return np.column_stack(columns)


def bandwidths(types, which="usual"):
    letters = types.replace("|", "")
    return np.array([BANDWIDTHS[which][kind] * (1 + i / 10) for i, kind in enumerate(letters)])


def build(library, types, data, bw=None):
    """A bar in `types` separates the dependent variables from the given ones."""
    bw = bandwidths(types) if bw is None else bw
    if "|" not in types:
        return library.KDEMultivariate(data, types, bw, rng=0)
    dependent, given = types.split("|")
    endog, exog = np.split(data, [len(dependent)], axis=1)
    return library.KDEMultivariateConditional(endog, exog, dependent, given, bw, rng=0)


def both(types, n, bw=None, **options):
    data = table(types.replace("|", ""), n, **options)
    return build(ours, types, data, bw), build(peer, types, data, bw)


def arguments(types, points):
    return np.split(points, [types.index("|")], axis=1) if "|" in types else [points]


@pytest.fixture
def no_peer_sums(monkeypatch):
    def forbid():
        for cost in ("_SUM", "_CDF", "_CDF_ROW"):
            monkeypatch.setattr(shortcuts, cost, 0)
        monkeypatch.setattr(peer, "gpke", None)
        monkeypatch.setattr(peer, "LeaveOneOut", None)

    return forbid


@pytest.mark.parametrize("method", ["pdf", "cdf"])
@pytest.mark.parametrize("types", ["c", "o", "u", "cou", "uo", "c|u", "u|c", "ou|cc", "co|ou"])
def test_small_jobs_match_the_peer_to_rounding(types, method, no_peer_sums):
    mine, theirs = both(types, 40, singletons=True)
    points = table(types.replace("|", ""), 20, seed=1)
    points[0] = 3  # No row has this level.
    calls = [[], arguments(types, points), arguments(types, points[:1])]
    expected = [getattr(theirs, method)(*call) for call in calls]
    no_peer_sums()
    for call, values in zip(calls, expected, strict=True):
        assert_allclose(getattr(mine, method)(*call), values, rtol=1e-11, atol=1e-16, strict=True)


@pytest.mark.parametrize(
    ("types", "method"),
    [("cc", "pdf"), ("cuco", "pdf"), ("c|cu", "pdf"), ("cu", "cdf"), ("c|o", "cdf")],
)
def test_large_jobs_match_the_peer_to_the_tolerance(types, method):
    mine, theirs = both(types, 10_000)
    expected = getattr(theirs, method)(*arguments(types, mine.data[:40]))
    assert_allclose(getattr(mine, method)()[:40], expected, rtol=3e-9)


@pytest.mark.parametrize("method", ["pdf", "cdf"])
def test_one_point_among_few_rows_is_the_peers(method, monkeypatch):
    mine, theirs = both("cu", 100)
    monkeypatch.setattr(multivariate, "Product", lambda *args: pytest.fail("the core was set up"))
    assert getattr(mine, method)([0.5, 1]) == getattr(theirs, method)([0.5, 1])


@pytest.mark.parametrize("types", ["cc", "c|c"])
def test_a_cdf_over_several_continuous_variables_is_the_peers(types):
    mine, theirs = both(types, 30)
    assert_allclose(mine.cdf(), theirs.cdf(), rtol=0)


@pytest.mark.parametrize("which", BANDWIDTHS)
@pytest.mark.parametrize(
    "types", ["c", "ou", "ccuo", "c|c", "c|u", "u|c", "o|cu", "co|c", "cc|o", "u|o"]
)
def test_scores_match_the_peers_wherever_the_optimiser_goes(types, which, no_peer_sums):
    (mine, theirs), bw = both(types, 24, singletons=True), bandwidths(types, which)

    def scores(kde):
        return [kde.imse(bw), kde.loo_likelihood(bw), kde.loo_likelihood(bw, np.log)]

    with np.errstate(invalid="ignore"):
        expected = scores(theirs)
    no_peer_sums()
    assert_allclose(scores(mine), expected, rtol=1e-10)


@pytest.mark.parametrize("which", ["usual", "negative"])
@pytest.mark.parametrize("types", ["cu", "cco"])
def test_large_scores_match_the_peers(types, which):
    (mine, theirs), bw = both(types, 1100, singletons=True), bandwidths(types, which)
    assert_allclose(mine.imse(bw), theirs.imse(bw), rtol=1e-8)


@pytest.mark.parametrize("types", ["cu", "c|cu"])
def test_leaving_one_out_of_many_matches_the_oracle(types):
    data, bw = table(types.replace("|", ""), 20_000), bandwidths(types)
    data[0, :-1] = 11
    found = []
    build(ours, types, data).loo_likelihood(bw, lambda value: found.append(value) or 0)

    def left_out(row, start):
        weights = np.where(data[:, -1] == data[row, -1], 1 - bw[-1], bw[-1] / 2)
        weights[row] = 0
        points, widths = data[:, start:-1], bw[start:-1]
        sums = oracle.kernel_sum(points, points[[row]], widths, weights)
        return sums[0] / np.prod(widths * math.sqrt(2 * math.pi))

    expected = [left_out(row, 0) / (left_out(row, 1) if "|" in types else 1) for row in range(20)]
    assert_allclose(found[:20], expected, rtol=3e-9)


@pytest.mark.parametrize("which", BANDWIDTHS)
@pytest.mark.parametrize(("types", "n"), [("c|c", 1100), ("c|cu", 200), ("cu|c", 200)])
def test_the_shared_quadrature_agrees_with_each_row_alone(types, n, which, monkeypatch):
    mine, bw = both(types, n, singletons=True)[0], bandwidths(types, which)
    monkeypatch.setattr(squares, "_ROW_COST", math.inf)
    shared = mine.imse(bw)
    monkeypatch.setattr(squares, "_ROW_COST", -math.inf)
    assert_allclose(shared, mine.imse(bw), rtol=1e-8)


@pytest.mark.parametrize(
    ("types", "selector"),
    [("cu", "cv_ml"), ("c", "cv_ls"), ("o", "cv_ls"), ("c|c", "cv_ml"), ("u|c", "cv_ls")],
)
def test_cross_validation_selects_the_peers_bandwidths(types, selector):
    with np.errstate(invalid="ignore", divide="ignore"):
        mine, theirs = both(types, 24, selector)
    assert_allclose(mine.bw, theirs.bw, rtol=1e-9)


@pytest.mark.parametrize("distance", [8, 100])
def test_an_isolated_point_keeps_its_likelihood(distance):
    data = np.r_[table("c", 300), [[distance]]]
    expected = oracle.mlcv(data, 0.4) + math.log(300)
    found = build(ours, "c", data).loo_likelihood(np.array([0.4]), np.log)
    assert_allclose(found, -301 * expected, rtol=1e-12)


def test_a_level_of_one_row_keeps_its_likelihood():
    data = np.array([[0.0], [0], [1], [1], [2]])
    found = build(ours, "u", data).loo_likelihood(np.array([1e-30]), np.log)
    assert_allclose(found, -math.log(4e-30))


def test_a_conditional_density_far_from_the_data_is_finite():
    data, bw = table("cc", 50), np.array([0.4, 0.5])
    points = np.array([[0.5, 60], [1.5, -60]])
    logs = oracle.logpdf(data, points, bw) - oracle.logpdf(data[:, 1], points[:, 1], bw[1])
    found = build(ours, "c|c", data, bw).pdf(points[:, 0], points[:, 1])
    assert_allclose(found, np.exp(logs), rtol=1e-10)


def test_a_conditional_score_with_an_isolated_row_matches_quadrature():
    data, y = table("cc", 12), np.linspace(-9, 9, 400)
    data[0, 1] = 40
    terms = []
    for row in range(12):
        rest = np.delete(data, row, axis=0)
        logs = stats.norm.logpdf(rest[:, 1], data[row, 1], 0.5)
        shares = np.exp(logs - logs.max())
        curve = stats.norm.pdf(np.r_[data[row, 0], y][:, None], rest[:, 0], 0.4) @ shares
        curve /= shares.sum()
        terms.append(integrate.trapezoid(curve[1:] ** 2, y) - 2 * curve[0])
    assert_allclose(build(ours, "c|c", data).imse(np.array([0.4, 0.5])), np.mean(terms))


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.float32])
def test_arithmetic_is_not_in_the_inputs_type(dtype):
    data = np.array([3, 20, 50, 90, 120], dtype)
    found = ours.KDEMultivariate(data, "c", [15.0], rng=0).pdf(data[1:3])
    assert_allclose(found, oracle.pdf(data, data[1:3], 15.0), rtol=1e-13)


def test_a_function_of_the_likelihoods_need_not_take_arrays():
    (mine, theirs), bw = both("cu", 30), bandwidths("cu")
    assert_allclose(mine.loo_likelihood(bw, math.sqrt), theirs.loo_likelihood(bw, math.sqrt))


def test_tables_of_many_levels_are_not_kept_whole(monkeypatch):
    monkeypatch.setattr(categories, "_KEPT_VALUES", 200)
    variable = categories.Variable(np.arange(100.0), categories.DENSITY["o"], 0.5)
    sums = [variable.weights(level).sum() for level in variable.levels]
    assert sums[50] == pytest.approx(1)
    assert len(variable._table) == 2


@pytest.mark.parametrize(
    ("data", "types"), [(["a", "b", "b", "c"], "u"), ([0.0, 1.0, np.nan, 2.0], "c")]
)
def test_labels_and_missing_values_get_the_peers_answer(data, types):
    mine, theirs = (each.KDEMultivariate(data, types, [0.3], rng=0) for each in (ours, peer))
    assert_allclose(mine.pdf(), theirs.pdf(), rtol=0)


@pytest.mark.parametrize("library", [ours, peer])
def test_errors_are_the_peers(library):
    data = table("cc", 10)
    with pytest.raises(ValueError, match="number of observations"):
        build(library, "cc", data[:2])
    with pytest.raises(ValueError, match="reshape"):
        build(library, "cc", data).pdf(np.zeros((5, 3)))
    with pytest.raises(IndexError):
        build(library, "cc", data, [0.5]).pdf()
    with pytest.raises(KeyError):
        build(library, "cx", data, [0.5, 0.5]).pdf()
    with pytest.raises(ValueError, match="must match"):
        build(library, "c|c", data).pdf([1.0, 2.0], [1.0, 2.0, 3.0])


def test_frames_and_series_are_read_as_the_peer_reads_them():
    frame = pd.DataFrame(table("cu", 30), columns=["x", "group"]).astype({"group": int})
    for data in (frame, [frame.x, frame.group]):
        mine, theirs = (each.KDEMultivariate(data, "cu", rng=0) for each in (ours, peer))
        assert_allclose(mine.pdf(frame[:5]), theirs.pdf(frame[:5]), rtol=1e-12)


@pytest.mark.parametrize("types", ["cu", "c|o"])
def test_estimators_pickle_and_are_the_peers_too(types):
    mine, theirs = both(types, 30)
    assert isinstance(mine, type(theirs))
    assert type(mine).__name__ == type(theirs).__name__
    assert_allclose(pickle.loads(pickle.dumps(mine)).pdf(), mine.pdf(), rtol=0)


def test_a_new_bandwidth_takes_effect():
    mine, theirs = both("cu", 30)
    mine.pdf()
    mine.bw = theirs.bw = np.array([0.9, 0.5])
    assert_allclose(mine.pdf(), theirs.pdf(), rtol=1e-12)
