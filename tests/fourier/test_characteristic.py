from fractions import Fraction

import numpy as np
import oracle
import pytest
from datasets import SHAPES
from numpy.testing import assert_allclose
from scipy import special

from kdefast import KDE
from kdefast.fourier import exponentials
from kdefast.fourier.waves import plane_wave


def empirical(data, t, weights=None):
    wide = data.astype(np.longdouble) @ t.T.astype(np.longdouble)
    return np.average(np.exp(1j * wide), axis=0, weights=weights).astype(complex)


@pytest.mark.parametrize("kernel", oracle.KERNELS)
@pytest.mark.parametrize("dims", [1, 2, 5])
def test_a_kernels_transform_is_its_radial_integral(kernel, dims):
    def transform(s):
        return oracle.radial_integral(
            kernel, dims, lambda r, k: k * (special.hyp0f1(dims / 2, -((r * s) ** 2) / 4) + 2)
        )

    radii, mass = (
        np.array([0, 0.7, 4.0] + [60.0] * (kernel in oracle.COMPACT_PROFILES)),
        transform(0) / 3,
    )
    t = radii[:, None] * np.ones(dims) / dims**0.5
    found = KDE(np.zeros((1, dims)), 1, kernel=kernel, rtol=1e-9).characteristic_function(t)
    assert_allclose(found, [transform(s) / mass - 2 for s in radii], atol=1e-9)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("dims", "rtol"), [(1, 1e-6), (1, 1e-10), (2, 1e-6), (2, 1e-3), (3, 1e-6), (4, 1e-6)]
)
def test_it_is_the_damped_empirical_one(shape, dims, rtol):
    rng = np.random.default_rng(dims)
    count = 300 if dims > 3 else 3000
    data, weights = SHAPES[shape](rng, count, dims), rng.random(count)
    data = data[abs(data).max(axis=1) < 1e5] if shape != "far_offset" else data[:20] - 1e12
    weights, matrix = weights[: len(data)], 0.2 * (np.eye(dims) + 1)
    t = rng.standard_t(3, (count, dims)) * (1e-3 if shape == "far_offset" else 1)
    found = KDE(data, matrix, weights=weights, rtol=rtol).characteristic_function(t)[:60]
    damping = np.exp(-np.einsum("ma,ab,mb->m", t, matrix, t)[:60] / 2)
    assert_allclose(found, empirical(data, t[:60], weights) * damping, atol=rtol, rtol=0)


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_many_frequencies_do_not_meet_every_point(dims, monkeypatch):
    terms, direct = [], exponentials._direct
    monkeypatch.setattr(
        exponentials,
        "_direct",
        lambda x, w, t: terms.append(len(x.points) * len(t)) or direct(x, w, t),
    )
    rng = np.random.default_rng(0)
    data, t = (
        np.r_[rng.normal(size=(20_000, dims)), [[1e6] * dims]],
        np.r_[rng.normal(size=(20_000, dims)), [[300] * dims]],
    )
    found = KDE(data, 1, kernel="uniform").characteristic_function(t)
    damping = KDE(np.zeros((1, dims)), 1, kernel="uniform").characteristic_function(t[-9:])
    assert_allclose(found[-9:], empirical(data, t[-9:]) * damping, atol=1e-6)
    assert sum(terms) < 200_000


def test_its_bias_and_variance_follow_the_formulas():
    n, h, t = 50, 0.4, np.array([0.5, 1.5, 3.0])
    found = np.array(
        [
            KDE(x, h).characteristic_function(t)
            for x in np.random.default_rng(0).normal(size=(3000, n))
        ]
    )
    true, damping = np.exp(-(t**2) / 2), np.exp(-((h * t) ** 2) / 2)
    assert_allclose(found.mean(axis=0) - true, (damping - 1) * true, atol=0.005)
    assert_allclose(found.var(axis=0), damping**2 * (1 - true**2) / n, rtol=0.08)


def test_shapes_offsets_and_periods():
    kde = KDE(np.array([0, 2]) + 2**60, 1)
    assert kde.characteristic_function(np.zeros((2, 3))).shape == (2, 3)
    assert kde.characteristic_function([]).shape == (0,)
    assert kde.characteristic_function(2.0**-60) == pytest.approx(np.exp(1j))
    assert kde.characteristic_function(1e300) == 0
    circle = KDE([0.3, 6.0], 0.5, period=2 * np.pi)
    assert circle.characteristic_function(2) == pytest.approx(
        KDE([0.3, 6.0], 0.5).characteristic_function(2)
    )
    for kde in circle, KDE([0.3], 1, bounds=(0, None)):
        with pytest.raises(NotImplementedError, match="not available with bounds"):
            kde.characteristic_function(0.5)


@pytest.mark.parametrize("kernel", ["uniform", "epanechnikov", "tricube"])
@pytest.mark.parametrize("dims", [65, 200, 400])
def test_compact_kernels_serve_in_many_dimensions(kernel, dims):
    t = np.outer([0, 0.03, 5, 30, 1e3], np.eye(dims)[0])
    found = KDE(np.zeros((1, dims)), 1, kernel=kernel, rtol=1e-8).characteristic_function(t)
    # The series of hyp0f1, with the moments of r^2 under (1 - r^a)^b as beta functions.
    a, b = {"uniform": (2, 0), "epanechnikov": (2, 1), "tricube": (3, 3)}[kernel]
    k = np.arange(60)
    moments = special.beta((dims + 2 * k) / a, b + 1) / special.beta(dims / a, b + 1)
    terms = (-(t[:-1, :1] ** 2) / 4) ** k / special.factorial(k) / special.poch(dims / 2, k)
    assert_allclose(found, [*(terms @ moments), 0], atol=1e-8, rtol=0)


def test_a_narrow_band_of_high_frequencies_does_not_meet_every_point(monkeypatch):
    monkeypatch.delattr(exponentials, "_direct")
    data, t = np.random.default_rng(0).normal(size=5000), 1e6 + np.linspace(0, 1, 2000)
    found = KDE(data, 1e-12).characteristic_function(t)[::200]
    assert_allclose(found, empirical(data[:, None], t[::200, None]), atol=1e-6, rtol=0)


def test_a_huge_angle_loses_no_digits():
    t, place = np.random.default_rng(0).normal(size=(20, 2)), np.array([1e15 / 3, -1e18 / 7])
    pi = Fraction("3.14159265358979323846264338327950288419716939937510")
    exact = [sum(Fraction(a) * Fraction(b) for a, b in zip(row, place, strict=True)) for row in t]
    angles = np.array([float(angle % (2 * pi)) for angle in exact])
    assert_allclose(plane_wave(t, place), np.exp(1j * angles), atol=1e-13, rtol=0)
