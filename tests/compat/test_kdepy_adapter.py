import copy
import pickle

import KDEpy
import numpy as np
import oracle
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import kdefast
from kdefast.compat import kdepy

NAMES = ["FFTKDE", "TreeKDE", "NaiveKDE"]
KERNELS = list(KDEpy.NaiveKDE._available_kernels)


def sample(n, dims=1):
    rng = np.random.default_rng(0)
    return rng.normal(size=(n, dims)) + rng.choice([-1.5, 1.5], (n, 1))


@pytest.fixture(params=NAMES)
def classes(request):
    return getattr(kdepy, request.param), getattr(KDEpy, request.param)


@pytest.fixture
def without_peer(monkeypatch):
    """Call it once the peer's answers are in hand."""

    def forbid():
        for name in NAMES:
            monkeypatch.setattr(getattr(KDEpy, name), "evaluate", None)

    return forbid


@pytest.mark.parametrize("dims", [1, 2, 3])
@pytest.mark.parametrize("kernel", KERNELS)
def test_large_jobs_match_the_peers_exact_sum(kernel, dims, without_peer):
    data, weights = sample(2000, dims), np.random.default_rng(1).random(2000)
    size = {1: 600, 2: (30, 20), 3: (10, 9, 7)}[dims]
    theirs = KDEpy.NaiveKDE(kernel, 0.4).fit(data, weights)
    nodes, _ = KDEpy.FFTKDE(kernel, 0.4).fit(data).evaluate(size)
    # NaiveKDE's sum, but a node at a time: there are fewer nodes than samples.
    exact = [theirs.kernel(node - data, bw=0.4) @ theirs.weights for node in nodes]
    without_peer()
    for name in NAMES:
        x, y = getattr(kdepy, name)(kernel, 0.4).fit(data, weights).evaluate(size)
        assert_array_equal(x, nodes, strict=True)
        atol = 1e-6 * max(exact) if name == "FFTKDE" else 1e-14
        assert_allclose(y, np.array(exact), rtol=1e-9, atol=atol, strict=True)


@pytest.mark.parametrize("kernel", KERNELS)
def test_small_jobs_are_exact(kernel, classes):
    data, points = sample(50, 2), sample(20, 2)[::-1] + 0.1
    exact = KDEpy.NaiveKDE(kernel, 0.7).fit(data)(points)
    assert_allclose(classes[0](kernel, 0.7).fit(data)(points), exact, rtol=1e-12, strict=True)


@pytest.mark.parametrize("size", [None, 7, np.int64(7), (7, 5)])
def test_the_automatic_grid_is_the_peers(classes, size):
    ours, theirs = (each(bw=0.5).fit(sample(20, 2)) for each in classes)
    (nodes, values), expected = ours(size), theirs(size)
    assert_array_equal(nodes, expected[0], strict=True)
    assert_array_equal(ours.grid_points, theirs.grid_points)
    assert values.shape == expected[1].shape
    assert_allclose(ours(nodes), values, atol=1e-6)


def test_the_classes_extend_the_peers_under_their_names(classes):
    assert issubclass(*classes)
    assert classes[0].__name__ == classes[1].__name__


def test_the_box_is_open_at_its_edge(classes):
    data, nodes, bw = np.tile(np.arange(-20, 21), 50), np.arange(-300, 301), np.sqrt(1 / 3)
    assert_allclose(classes[0]("box", bw).fit(data)(nodes), (abs(nodes) <= 20) / 82, atol=1e-15)
    assert KDEpy.NaiveKDE("box", bw).fit([0])([1]) < 1e-15


@pytest.mark.parametrize("dims", [1, 2])
def test_fft_takes_a_grid_that_the_user_made_as_a_grid(dims, monkeypatch):
    axes = np.arange(-1, 2, 0.1), np.linspace(0, 1, 7)
    nodes = np.stack(np.meshgrid(*axes[:dims], indexing="ij"), -1).reshape(-1, dims)
    data = sample(500, dims)
    monkeypatch.setattr(kdepy, "density_at", None)
    exact = oracle.pdf(data, nodes, 0.3)
    assert_allclose(kdepy.FFTKDE(bw=0.3).fit(data)(nodes), exact, atol=1e-6 * exact.max())


@pytest.mark.parametrize(
    "points",
    [
        np.array([[0.5]]),
        np.linspace(1, -1, 9)[:, None],
        np.geomspace(0.1, 9, 9)[:, None],
        np.array([[0.0], [0], [1], [1]]),
        np.array([[0.0, 0], [1, 0], [0, 1], [1, 1]]),
        np.array([[0.0, 0], [0, 1], [1, 0], [1, 2]]),
        np.array([[0.0, 0], [0, 1], [1, 0.5], [1, 1]]),
        np.array([[0.0, 0], [0, 1], [1, 0]]),
        np.array([[0.0, 0], [0, 1], [0, 2]]),
    ],
)
def test_fft_takes_any_points(points):
    data = sample(50, points.shape[1])
    assert_allclose(
        kdepy.FFTKDE().fit(data)(points), oracle.pdf(data, points, 1.0), rtol=1e-12, atol=1e-15
    )


def test_fft_is_right_on_a_coarse_grid():
    data = np.r_[sample(500)[:, 0], 1000]
    x, y = kdepy.FFTKDE(bw=0.1).fit(data)()
    exact = oracle.pdf(data, x, 0.1)
    assert_allclose(y, exact, atol=1e-6 * exact.max())
    assert KDEpy.FFTKDE(bw=0.1).fit(data)(x).max() > 2 * exact.max()


@pytest.mark.parametrize("name", ["FFTKDE", "TreeKDE"])
def test_no_mass_is_lost_in_large_units(name):
    data, x = 300 * sample(50), np.linspace(-5000, 5000, 200)
    ours, theirs = (getattr(each, name)(bw=300).fit(data)(x) for each in (kdepy, KDEpy))
    assert np.trapezoid(ours, x) == pytest.approx(1, abs=1e-6)
    assert np.trapezoid(theirs, x) < 0.99


@pytest.mark.parametrize(("kernel", "unit"), [("gaussian", 1e9), ("exponential", 0.01)])
def test_there_is_a_grid_at_scales_where_the_peer_finds_none(classes, kernel, unit):
    data = unit * sample(30, 2)
    with pytest.raises(ValueError, match="Unable to solve"):
        classes[1](kernel, unit).fit(data)()
    nodes, values = classes[0](kernel, unit).fit(data)()
    assert_allclose(nodes / unit, classes[1](kernel, 1).fit(data / unit)()[0], atol=1e-12)
    exact = oracle.pdf(data, nodes, unit if kernel == "gaussian" else unit / np.sqrt(2), kernel)
    assert_allclose(values, exact, atol=1e-6 * exact.max())


def test_no_value_is_zero_as_in_the_peer(classes):
    assert classes[0]("epa").fit([0.0])([50.0]) == np.finfo(float).eps
    assert 0 < classes[0]("epa", 1e20).fit([0.0])([1e22]) < 1e-30


@pytest.mark.parametrize("unit", [1e-3, 1, 1e3])
def test_isj_does_not_depend_on_units(classes, unit):
    data, weights = sample(1000), np.arange(1000.0)
    expected = kdefast.select_bandwidth(data, "isj", weights=weights)
    assert classes[0](bw="ISJ").fit(unit * data, weights).bw == pytest.approx(unit * expected)


@pytest.mark.parametrize("rule", ["scott", "silverman"])
def test_the_rules_of_thumb_keep_the_peers_constants(classes, rule):
    ours, theirs = (each(bw=rule).fit(sample(100)) for each in classes)
    assert ours.bw == theirs.bw


def test_every_norm_is_served_in_one_dimension(classes, without_peer):
    exact = KDEpy.NaiveKDE(norm=np.inf).fit(sample(30))([0, 1, 3])
    without_peer()
    assert_allclose(classes[0](norm=np.inf).fit(sample(30))([0, 1, 3]), exact, rtol=1e-12)


OWN_KERNEL = KDEpy.kernel_funcs.Kernel(lambda r, dims: 1.0 * (r < 1), var=1, support=1)


@pytest.mark.parametrize(
    ("options", "weights"),
    [({"norm": 1}, None), ({"kernel": OWN_KERNEL}, None), ({}, np.arange(30) - 3)],
)
def test_what_the_library_lacks_is_the_peers_answer(classes, options, weights):
    ours, theirs = (each(**options).fit(sample(30, 2), weights)(8)[1] for each in classes)
    assert_array_equal(ours, theirs)


@pytest.mark.parametrize("name", ["TreeKDE", "NaiveKDE"])
def test_a_bandwidth_per_point_is_the_peers_answer(name):
    ours, theirs = (
        getattr(each, name)("epa", [1, 2, 3]).fit([0, 1, 5])([0, 2]) for each in (kdepy, KDEpy)
    )
    assert_array_equal(ours, theirs)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda cls: cls().evaluate(),
        lambda cls: cls("nonesuch"),
        lambda cls: cls(bw=-1),
        lambda cls: cls().fit([]),
        lambda cls: cls().fit([0, np.nan]),
        lambda cls: cls().fit([0, 1], [1, 2, 3]),
        lambda cls: cls().fit(pd.Series([0.0, 1.0])),
        lambda cls: cls(bw="ISJ").fit(sample(50, 2)),
        lambda cls: cls().fit([0, 1])([]),
        lambda cls: cls().fit([0, 1])([np.inf]),
        lambda cls: cls().fit([0, 1])(1),
        lambda cls: cls().fit([0, 1])((4, 4)),
        lambda cls: cls().fit([0, 1])(2.5),
        lambda cls: cls().fit(sample(9, 2))(np.eye(3)),
        lambda cls: cls().fit([0, 1])(9, eps=0),
    ],
)
def test_misuse_raises_what_the_peer_raises(classes, misuse):
    with pytest.raises((ValueError, TypeError, AssertionError)) as theirs:
        misuse(classes[1])
    with pytest.raises(theirs.type) as ours:
        misuse(classes[0])
    assert str(ours.value) == str(theirs.value)


def test_inputs_are_left_unchanged(classes):
    inputs = sample(3000), np.arange(3000.0), np.linspace(-9, 9, 500)
    before = copy.deepcopy(inputs)
    classes[0]("epa").fit(*inputs[:2])(inputs[2])
    for after, then in zip(inputs, before, strict=True):
        assert_array_equal(after, then, strict=True)


def test_a_frames_read_only_values_are_served(classes):
    values = pd.DataFrame(sample(30, 2)).to_numpy()
    assert_allclose(classes[0]().fit(values)(values), oracle.pdf(values, values, 1.0), rtol=1e-12)


def test_an_unpickled_estimator_is_still_served(classes, without_peer):
    without_peer()
    kde = classes[0]("epa", "ISJ").fit(sample(500))
    assert_array_equal(pickle.loads(pickle.dumps(kde))(), kde())
