"""The Hilbert, cosine and chirp transforms against SciPy."""

import itertools

import numpy as np
import pytest
import scipy.fft
from conftest import double, node, single_as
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


@pytest.mark.parametrize("dtype, bound", [("c8", 3e-6), ("f8", 1e-13)])
def test_czt_on_a_spiral_is_the_direct_sum(wavekiln, noise, dtype, bound):
    x = noise(dtype, 2, 150)
    for radius, m in [(0.997, 128), (1.002, 97), (0.5, 9)]:
        w, a = radius * np.exp(-0.04j), 1.01 * np.exp(0.3j)
        graph = wavekiln.chain(node("z", "czt", "x", m=m, w=[w.real, w.imag], a=[a.real, a.imag]))
        n = np.arange(150, dtype=np.longdouble)[:, None]
        terms = np.exp(n * (np.arange(m) * np.log(np.clongdouble(w)) - np.log(np.clongdouble(a))))
        error = abs(wavekiln.result(graph, wavekiln.save("x.npy", x)) - x @ terms)
        assert (error < bound * (abs(x) @ abs(terms))).all()
    graph = wavekiln.chain(node("z", "czt", "x", w=0.9))
    assert "spiral" in wavekiln("explain", graph, "--shape=100000", status=1).stderr
