"""The Hilbert, cosine and chirp transforms against SciPy."""

import itertools

import numpy as np
import pytest
import scipy.fft
from conftest import double, single_as
from scipy import signal


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_hilbert(wavekiln, noise, dtype):
    x = noise(dtype, 7, 90)
    options = [{}, {"axis": 0}, {"N": 1}, {"N": 2}, {"N": 101}]
    cases = [("hilbert", ["x"], o, signal.hilbert(double(x), **o)) for o in options]
    wavekiln.check({"x": x}, single_as(x, cases), ulps=32)


@pytest.mark.parametrize(
    "dtype, options",
    [("f4", {}), ("f8", {"axis": 0}), ("c8", {"n": 2}), ("f4", {"n": 1}), ("f4", {"n": 11})],
)
def test_dct(wavekiln, noise, dtype, options):
    x = noise(dtype, 9, 20)
    cases = []
    for op, kind, norm in itertools.product(
        ["dct", "idct"], [2, 3, 4], ["backward", "ortho", "forward"]
    ):
        attrs = options | {"type": kind, "norm": norm}
        cases.append((op, ["x"], attrs, getattr(scipy.fft, op)(double(x), **attrs)))
    wavekiln.check({"x": x}, single_as(x, cases), ulps=32)


@pytest.mark.parametrize("dtype", ["f4", "c16"])
def test_czt(wavekiln, noise, dtype):
    x = noise(dtype, 3, 37)
    w, a = 0.9999 * np.exp(-0.02j), 1.01 * np.exp(0.3j)
    cases = [
        ("czt", ["x"], {}, np.fft.fft(x)),
        ("czt", ["x"], {"m": 1, "axis": 0}, x.sum(0, "c16", keepdims=True)),
        (
            "czt",
            ["x"],
            {"m": 50, "w": [w.real, w.imag], "a": [a.real, a.imag]},
            signal.czt(double(x), 50, w, a),
        ),
    ]
    wavekiln.check({"x": x}, single_as(x, cases), ulps=128)
