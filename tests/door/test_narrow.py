import tracemalloc

import numpy as np
import pytest

import kdefast
from kdefast import narrow
from kdefast.kernels import KERNELS
from kdefast.narrow import Narrow

DTYPES = ["f4", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", ">f4", "?"]


@pytest.fixture
def always_narrow(monkeypatch):
    monkeypatch.setattr(narrow, "MOST_CONVERTED", 0)


def points_of(dtype, *shape):
    values = np.random.default_rng(0).normal(0, 20, shape)
    if np.dtype(dtype).kind == "u":  # Where the top bit is set, a signed read would show.
        values = abs(values + 128) * 256.0 ** (min(np.dtype(dtype).itemsize, 4) - 1)
    return (values > 0 if dtype == "?" else values).astype(dtype)


def assert_as_float64(data, *args, **options):
    found, wanted = (kdefast.density(x, *args, **options) for x in (data, data.astype(float)))
    np.testing.assert_allclose(found.axes, wanted.axes, rtol=1e-12)
    np.testing.assert_allclose(found.values, wanted.values, atol=1e-12 * wanted.values.max())
    assert found.mass == wanted.mass


@pytest.mark.usefixtures("always_narrow")
class TestTheResultIsThatOfFloat64:
    @pytest.mark.parametrize("dtype", DTYPES)
    @pytest.mark.parametrize("method", ["direct", "tree", "binned"])
    def test_for_every_type(self, dtype, method):
        data = points_of(dtype, 500, 2)
        wide = data.astype(float)
        found, wanted = (
            kdefast.kernel_sum(x, x[:70], wide.std() / 2, method=method) for x in (data, wide)
        )
        np.testing.assert_array_equal(found, wanted)

    @pytest.mark.parametrize("cut", [np.s_[::-1, 1:3], np.s_[::3, ::2], np.s_[:, 2], np.s_[:]])
    @pytest.mark.parametrize("order", ["C", "F"])
    def test_in_every_layout(self, cut, order):
        assert_as_float64(np.asarray(points_of("f4", 900, 4), order=order)[cut], 15.0, size=7)

    @pytest.mark.parametrize("kernel", KERNELS)
    @pytest.mark.parametrize("dims", [1, 2])
    def test_for_every_kernel(self, kernel, dims):
        assert_as_float64(points_of("i2", 4000, dims), 9.0, kernel=kernel, size=40)

    @pytest.mark.parametrize("selector", ["auto", "scott", "silverman", "lscv"])
    @pytest.mark.parametrize("dims", [1, 2])
    @pytest.mark.parametrize("dtype", ["f4", "i1"])
    def test_for_selectors(self, selector, dims, dtype):
        assert_as_float64(points_of(dtype, 300, dims), selector, size=20)

    @pytest.mark.parametrize(
        "options",
        [
            {"bounds": (0, None)},
            {"bounds": (0, None), "boundary": "linear"},
            {"period": 30},
            {"weights": np.arange(400) % 3},
            {"limits": (5, 20)},
            {"bandwidth": lambda data: data.std() / 3},
        ],
    )
    def test_with_options(self, options):
        assert_as_float64(abs(points_of("f4", 400)), size=30, **options)

    def test_with_missing_values(self):
        data = points_of("f4", 400)
        data[7] = np.nan
        assert_as_float64(data, size=30, nan_policy="omit")
        assert_as_float64(np.ma.masked_invalid(data), size=30)
        with pytest.raises(ValueError, match="row 7"):
            kdefast.density(data)

    def test_for_integers_that_float64_would_round(self):
        data = points_of("i8", 400)
        far = kdefast.kernel_sum(data + 2**60, data[:9] + 2**60, 3.0)
        np.testing.assert_allclose(far, kdefast.kernel_sum(data, data[:9], 3.0), rtol=2e-6)

    def test_for_a_kde_which_keeps_its_own_copy(self):
        data = points_of("f4", 400)
        kde, wanted = kdefast.KDE(data), kdefast.KDE(data.astype(float)).pdf(1.0)
        data[:] = 0
        assert kde.pdf(1.0) == wanted


def test_arithmetic_is_in_float64_and_never_writes():
    stored = np.full((3, 2), 100, np.int8)
    points = Narrow(stored)
    assert (points + points == 200).all()
    assert points.sum().dtype == points[[0]].dtype == np.concatenate([points]).dtype == float
    with pytest.raises(TypeError):
        points += 1


def test_an_attribute_converts_nothing():
    points = Narrow(np.broadcast_to(np.int8(1), (2**40, 2)))
    assert (points.dtype, points.nbytes) == (float, 2**44)
    assert hasattr(points, "sum")
    assert not hasattr(points, "strides")


@pytest.mark.parametrize("bandwidth", [5.0, "scott", "auto"])
@pytest.mark.parametrize("dims", [1, 2])
def test_a_memory_map_is_not_copied(tmp_path, bandwidth, dims):
    np.save(tmp_path / "data.npy", points_of("f4", 3_000_000 // dims, dims))
    data = np.load(tmp_path / "data.npy", mmap_mode="r")
    kdefast.density(data[:100], bandwidth)  # Imports are not to be counted.
    tracemalloc.start()
    try:
        kdefast.density(data, bandwidth, size=64)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2 * data.nbytes * (0.9 if bandwidth == "auto" else 0.25)
