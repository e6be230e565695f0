"""Convolution, resampling and recursive filters against SciPy."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from conftest import double, node, single_as
from scipy import signal

MODES = ["full", "same", "valid"]


@pytest.mark.parametrize(
    "op, dtypes, length, taps",
    [
        ("convolve", "f4 f4", 101, 1),
        ("correlate", "f4 c8", 7, 12),
        ("convolve", "f4 f4", 3001, 34),
        ("convolve", "c8 f4", 90, 301),
        ("correlate", "c16 c16", 40, 40),
        ("correlate", "i2 i2", 50, 37),
    ],
)
def test_convolution(wavekiln, noise, op, dtypes, length, taps):
    x, h = noise(dtypes.split()[0], 2, length), noise(dtypes.split()[1], taps)
    cases = [
        (
            op,
            ["x", "h"],
            {"mode": mode},
            np.array([getattr(signal, op)(double(row), double(h), mode, "direct") for row in x]),
        )
        for mode in MODES
    ]
    wavekiln.check({"x": x, "h": h}, single_as(x, cases), ulps=32)


def test_each_method_with_a_bank_of_filters(wavekiln, noise):
    x, h = noise("f4", 2, 1, 700), noise("f4", 3, 9)
    want = signal.fftconvolve(double(x), double(h)[None], axes=-1).astype("f4")
    wavekiln.check(
        {"x": x, "h": h},
        [("convolve", ["x", "h"], {"method": m}, want) for m in ("direct", "fft")],
        ulps=32,
    )


@pytest.mark.parametrize(
    "dtype, shape, kernel, axes",
    [
        ("f4", (19, 30), (4, 7), None),
        ("c8", (5, 6, 11), (2, 3, 1), None),
        ("f8", (3, 2), (8, 9), None),
        ("f4", (9, 2, 8), (3, 2, 3), [0, 2]),
    ],
)
def test_fftconvolve(wavekiln, noise, dtype, shape, kernel, axes):
    x, h = noise(dtype, *shape), noise(dtype, *kernel)
    cases = [
        (
            "fftconvolve",
            ["x", "h"],
            {"mode": m, "axes": axes},
            signal.fftconvolve(double(x), double(h), m, axes),
        )
        for m in MODES
    ]
    wavekiln.check({"x": x, "h": h}, single_as(x, cases), ulps=32)


def test_firwin(wavekiln):
    options = [
        {"numtaps": 1, "cutoff": 0.5},
        {"numtaps": 30, "cutoff": 900, "fs": 8000, "window": ("kaiser", 7)},
        {"numtaps": 31, "cutoff": 0.2, "pass_zero": False},
        {"numtaps": 40, "cutoff": [0.2, 0.5], "pass_zero": False},
        {"numtaps": 41, "cutoff": [0.1, 0.2, 0.5, 0.7], "scale": False},
    ]
    wavekiln.check(
        {},
        [("firwin", [], o | {"dtype": "float64"}, signal.firwin(**o)) for o in options],
        ulps=512,
    )


@pytest.mark.parametrize("dtype", ["f4", "c16"])
def test_resampling(wavekiln, noise, dtype):
    x, h = noise(dtype, 3, 211), noise("f4", 10)
    cases = []
    for up, down in [(1, 1), (1, 7), (13, 1), (6, 4), (147, 160), (2, 500)]:
        rates = {"up": up, "down": down}
        cases.append(("resample_poly", ["x"], rates, signal.resample_poly(double(x), up, down, -1)))
        cases.append(("upfirdn", ["h", "x"], rates, signal.upfirdn(double(h), double(x), up, down)))
    attrs = {"up": 5, "down": 2, "axis": 0, "window": "hann"}
    cases.append(("resample_poly", ["x"], attrs, signal.resample_poly(double(x), **attrs)))
    wavekiln.check({"x": x, "h": h}, single_as(x, cases), ulps=64)


@pytest.mark.parametrize("dtype", ["f4", "c16"])
def test_resample_poly_by_any_ratio(wavekiln, noise, dtype):
    x = noise(dtype, 2, 700)
    cases = [
        (
            "resample_poly",
            ["x"],
            {"up": up / scale, "down": down / scale},
            signal.resample_poly(double(x), up, down, -1),
        )
        for up, down, scale in [(5, 2, 2), (16000, 88201, 2), (48001, 32749, 1)]
    ]
    # The fine ones interpolate their filter.
    wavekiln.check({"x": x}, single_as(x, cases), ulps=2e-5 / np.finfo(dtype).eps)


def test_a_fine_ratio_does_not_drift(wavekiln):
    """The last of 2^40 results, by the samples' own numbers."""
    first, down = 2**40, 1.0000123456789
    nodes = [
        node("n", "arange", stop=2 * first, dtype="int64"),
        node("turn", "remainder", "n", 64),
        node("angle", "mul", "turn", 2 * np.pi / 64),
        node("tone", "sin", "angle"),
        node("slow", "resample_poly", "tone", down=down),
        node("y", "slice", "slow", start=first, stop=first + 99),
    ]
    got = wavekiln.result(wavekiln.chain(*nodes))
    want = [
        np.sin(2 * np.pi / 64 * float(m * Fraction(down) % 64)) for m in range(first, first + 99)
    ]
    np.testing.assert_allclose(got, want, 0, 2e-3)


@pytest.mark.parametrize("dtype, orders", [("f4", [None]), ("f8", [3])])
def test_decimate(wavekiln, noise, dtype, orders):
    x = noise(dtype, 2, 503) + 1
    cases = []
    for ftype, n, zero_phase in itertools.product(["iir", "fir"], orders, [True, False]):
        attrs = {"q": 5, "n": n, "ftype": ftype, "zero_phase": zero_phase}
        cases.append(("decimate", ["x"], attrs, signal.decimate(double(x), **attrs)))
    wavekiln.check({"x": x}, single_as(x, cases), ulps=256)


@pytest.mark.parametrize("dtype, channels", [("c8", 8), ("f4", 11), ("c16", 2)])
def test_a_channel_is_the_band_shifted_and_resampled(wavekiln, noise, dtype, channels):
    x = noise(dtype, 2, 1, 403)
    mixers = np.exp(-2j * np.pi * (np.outer(range(channels), range(403)) % channels) / channels)
    want = signal.resample_poly(x * mixers, 1, channels, -1)[:, None]
    wavekiln.check(
        {"x": x}, single_as(x, [("channelize", ["x"], {"channels": channels}, want)]), ulps=64
    )


@pytest.mark.parametrize("dtype", ["f4", "c8", "f8"])
def test_sosfilt(wavekiln, noise, dtype):
    x = noise(dtype, 2, 9001)
    filters = {
        "odd": signal.butter(3, 0.3, output="sos"),
        "band": signal.ellip(2, 1, 40, [0.6, 0.7], "bandpass", output="sos"),
        "fir_and_double_pole": np.array([[1, 2, 3, 1, 0, 0], [1, 0, 0, 1, 1, 0.25]]),
    }
    filters = {name: sos.astype(x.real.dtype) for name, sos in filters.items()}
    cases = [
        ("sosfilt", [name, "x"], {}, signal.sosfilt(double(sos), double(x)))
        for name, sos in filters.items()
    ]
    cases.append(("sosfilt", ["odd", "t"], {"axis": 0}, cases[0][3].T))
    wavekiln.check(filters | {"x": x, "t": x.T}, single_as(x, cases), ulps=256)


@pytest.mark.parametrize("shape", [(1, 1), (5, 63), (37, 70), (9, 2111), (300, 130)], ids=str)
def test_sosfilt_on_few_and_many_lines(wavekiln, noise, shape):
    sos, x = signal.cheby1(3, 1, [0.2, 0.4], "bandstop", output="sos"), noise("c16", *shape)
    want = signal.sosfilt(sos, x)
    cases = [("sosfilt", ["sos", "x"], {}, want), ("sosfilt", ["sos", "t"], {"axis": 0}, want.T)]
    wavekiln.check({"sos": sos, "x": x, "t": x.T.copy()}, cases, ulps=256)


@pytest.mark.parametrize("kind, edge", [("low", 0.002), ("high", 0.002), ("low", 0.998)])
def test_a_narrow_filter_is_no_less_accurate_than_scipys(wavekiln, noise, kind, edge):
    sos, x = signal.butter(4, edge, kind, output="sos").astype("f4"), noise("f4", 100_000) + 10
    got = wavekiln.result(
        *wavekiln.graph({"s": sos, "x": x}, [node("y", "sosfilt", "s", "x")], ["y"])
    )
    want = signal.sosfilt(double(sos), double(x))
    assert np.linalg.norm(got - want) <= np.linalg.norm(signal.sosfilt(sos, x) - want)


@pytest.mark.parametrize(
    "op, inputs, attrs, message",
    [
        ("firwin", [], {"numtaps": 9, "cutoff": [0.5, 0.2]}, "[0.5, 0.2]"),
        ("firwin", [], {"numtaps": 8, "cutoff": 0.2, "pass_zero": False}, "odd numtaps"),
        ("resample_poly", ["x"], {"up": 2**40, "down": 3}, "1099511627776 / 3"),
        ("resample_poly", ["x"], {"up": 2, "window": "kaiser"}, "beta"),
        ("welch", ["x"], {"window": ["hann", 1]}, "no parameter"),
        ("welch", ["x"], {"noverlap": 20}, "noverlap"),
        ("decimate", ["x"], {"q": 2}, "more than 27 samples"),
        ("sosfilt", ["x", "x"], {}, "[sections, 6]"),
        ("convolve", ["x", 1], {}, "no samples"),
        ("dct", ["x"], {"type": 5}, "2, 3 or 4"),
        ("czt", ["x"], {"w": 0}, "w must"),
        ("cfar_noise", ["x"], {"guard": 10, "train": 1}, "guard 10"),
    ],
)
def test_refusals_name_the_cause(wavekiln, op, inputs, attrs, message):
    assert message in wavekiln.refusal(
        *wavekiln.graph({"x": np.ones(20, "f4")}, [node("y", op, *inputs, **attrs)], ["y"])
    )
