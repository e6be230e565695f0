"""SciPy's functions on our back end, against its own."""

import numpy as np
import pytest
import scipy.fft
import wavekiln as wk
from conftest import assert_close

CASES = [
    ("fft", "i2", {"n": 7, "axis": 1}),
    ("ifft", "c8", {"norm": "ortho", "workers": 2}),
    ("rfft2", "f2", {"s": (3, 5)}),
    ("irfftn", "c16", {}),
    ("rfftn", "f8", {"axes": (3, 0, 1, 2), "norm": "forward"}),
    ("hfft", "c8", {"n": 5}),
    ("ihfftn", "f4", {"s": (2, 4)}),
    ("dct", "f8", {"type": 3, "n": 6, "norm": "ortho"}),
    ("dct", "f4", {"type": 1}),
    ("idstn", "f8", {"type": 3, "axes": (1, 3)}),
    ("idctn", "c8", {"axes": (0, 3)}),
]


@pytest.mark.parametrize(("name", "dtype", "options"), CASES)
def test_we_compute_it(noise, name, dtype, options):
    x, function = noise(dtype, 2, 3, 2, 4), getattr(scipy.fft, name)
    with scipy.fft.set_backend(wk.scipy_fft, only=True):
        got = function(x, **options)
    assert_close(got, function(x, **options))


def test_the_rest_goes_back_to_scipy(noise):
    x = noise("f8", 8)
    for call in [
        lambda: scipy.fft.dct(x, orthogonalize=True),
        lambda: scipy.fft.fft(x.astype("g")),
    ]:
        with scipy.fft.set_backend(wk.scipy_fft, only=True), pytest.raises(NotImplementedError):
            call()
        with scipy.fft.set_backend(wk.scipy_fft):
            got = call()
        np.testing.assert_array_equal(got, call())
    with scipy.fft.set_backend(wk.scipy_fft), pytest.raises(ValueError, match="data points"):
        scipy.fft.fft(x, 0)


def test_arguments_that_are_equal_but_not_alike(noise):
    x = noise("c8", 8)
    want = scipy.fft.fft(x, 4)
    with scipy.fft.set_backend(wk.scipy_fft, only=True):
        for _ in range(2):
            assert_close(scipy.fft.fft(x, 4), want)
            assert_close(scipy.fft.fft(n=np.int8(4), x=list(x)), want)
            with pytest.raises(NotImplementedError):
                scipy.fft.fft(x, 4.0)
