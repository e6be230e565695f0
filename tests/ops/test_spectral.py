"""FFT options, windows, the STFT and mel filters against NumPy and SciPy."""

import itertools

import numpy as np
import pytest
import scipy.fft
from scipy import signal


@pytest.mark.parametrize("kind", ["fft", "ifft", "rfft", "irfft"])
def test_fft_length_axes_and_norm(wavekiln, noise, kind):
    x = noise("f4" if kind == "rfft" else "c8", 2, 5, 3, 6)
    cases = []
    for lengths, axes, norm in [
        ([8], [1], "ortho"),
        ([3], [-1], "forward"),
        ([4, 7], [3, 1], "forward"),
        ([3, 4, 2], [0, 2, 1], "ortho"),
    ]:
        op = kind + {1: "", 2: "2d", 3: "3d"}[len(axes)]
        want = getattr(scipy.fft, kind + "n")(x, lengths, axes, norm)
        cases.append((op, ["x"], {"fft_length": lengths, "axes": axes, "norm": norm}, want))
    wavekiln.check({"x": x}, cases)


def test_transforms_promote_their_input(wavekiln, noise):
    x, n = noise("f4", 12), noise("i2", 12)
    cases = [
        ("fft", ["x"], {}, scipy.fft.fft(x)),
        ("irfft", ["x"], {}, scipy.fft.irfft(x)),
        ("rfft", ["n"], {}, scipy.fft.rfft(n)),
    ]
    wavekiln.check({"x": x, "n": n}, cases)


def test_windows(wavekiln):
    kinds = ["hann", "hamming", "blackman", "nuttall", "bartlett", "boxcar", "flattop"]
    kinds += [
        "blackmanharris",
        "tukey",
        ("tukey", 0),
        ("tukey", 0.31),
        ("tukey", 2),
        ("kaiser", 8.6),
    ]
    cases = []
    for kind, length, periodic in itertools.product(kinds, [1, 8, 401], [True, False]):
        attrs = {"kind": kind, "length": length, "periodic": periodic, "dtype": "float64"}
        cases.append(("window", [], attrs, signal.get_window(kind, length, periodic)))
    wavekiln.check({}, cases, ulps=128)


@pytest.mark.parametrize("dtype", ["f4", "c16"])
def test_stft(wavekiln, noise, dtype):
    x = noise(dtype, 2, 1001)
    cases = []
    for attrs in [
        {},
        {"nperseg": 45, "noverlap": 30, "nfft": 64, "window": "hamming", "boundary": "even"},
        {"nperseg": 22, "boundary": None, "padded": False, "scaling": "psd", "fs": 8000},
        {"nperseg": 15, "noverlap": 0, "boundary": "constant", "return_onesided": False},
    ]:
        sides = {"return_onesided": dtype == "f4"} | attrs
        cases.append(("stft", ["x"], attrs, signal.stft(x, **sides)[2]))
    cases.append(("stft", ["x"], attrs | {"centered": True}, np.fft.fftshift(cases[-1][3], -2)))
    wavekiln.check({"x": x}, cases, ulps=32)


def test_htk_mel_filters(wavekiln):
    mels = np.linspace(*(1127 * np.log1p(np.array([300, 3400]) / 700)), 12)
    edges, hertz = 700 * np.expm1(mels / 1127), np.fft.rfftfreq(255, 1 / 8000)
    want = np.array([np.interp(hertz, edges[m : m + 3], [0, 1, 0]) for m in range(10)])
    attrs = {
        "rate": 8000,
        "fft_length": 255,
        "mels": 10,
        "fmin": 300,
        "fmax": 3400,
        "scale": "htk",
        "norm": "none",
    }
    wavekiln.check({}, [("mel_filters", [], attrs, want.astype("f4"))])
