import numpy as np
import oracle
import pytest

from kdefast import KDE
from kdefast.kernels import KERNELS


@pytest.mark.parametrize("dims", [1, 2, 3, 4, 7, 30])
@pytest.mark.parametrize("name", oracle.KERNELS)
def test_constants_match_quadrature(name, dims):
    kernel, mass = KERNELS[name], oracle.radial_integral(name, dims, lambda r, k: k)
    variance = oracle.radial_integral(name, dims, lambda r, k: r * r * k) / mass / dims
    roughness = oracle.radial_integral(name, dims, lambda r, k: k * k) / mass**2
    assert kernel.log_peak(dims) == pytest.approx(-np.log(mass), abs=1e-12)
    assert kernel.variance(dims) == pytest.approx(variance, rel=1e-11)
    assert kernel.log_roughness(dims) == pytest.approx(np.log(roughness), abs=1e-11)


@pytest.mark.parametrize(("dims", "expected"), [(2, -0.373989), (4, -0.380003), (6, -0.114016)])
def test_the_cosine_kernel_is_normalised_in_even_dimensions(dims, expected):
    kde = KDE(np.zeros((1, dims)), 1, kernel="cosine")
    assert kde.logpdf(np.zeros(dims)) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("alias", "name"),
    [
        ("Quartic", "biweight"),
        ("tophat", "uniform"),
        ("BOX", "uniform"),
        ("linear", "triangular"),
        ("normal", "gaussian"),
    ],
)
def test_aliases_ignore_case(alias, name):
    assert KDE([0.0], 1, kernel=alias).kernel == name
