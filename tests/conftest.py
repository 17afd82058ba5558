import pytest

from kdefast import _core


@pytest.fixture(params=["direct", "tree", "binned", "fgt", "auto"])
def method(request):
    return request.param


@pytest.fixture(params=_core.simd_levels())
def simd_level(request):
    _core.use_simd_level(request.param)
    yield request.param
    _core.use_simd_level(_core.simd_levels()[-1])
