"""Averaged spectra, the inverse STFT and MFCCs against SciPy."""

import json

import numpy as np
import pytest
import scipy.fft
from conftest import double, node, single_as
from scipy import signal

OPTIONS = [
    {},
    {"nperseg": 45, "noverlap": 7, "nfft": 63, "detrend": "linear", "scaling": "spectrum"},
    {"nperseg": 22, "window": ("tukey", 0.3), "detrend": False, "fs": 8000},
    {"nperseg": 1, "detrend": False, "return_onesided": False},
]


@pytest.mark.parametrize("dtype", ["f4", "c8", "f8"])
def test_welch(wavekiln, noise, dtype):
    x = noise(dtype, 2, 1001) + 1
    cases = [("welch", ["x"], o, signal.welch(double(x), **o)[1]) for o in OPTIONS]
    cases += [
        ("welch", ["x"], {"nperseg": 5000}, signal.welch(double(x), nperseg=5000)[1]),
        ("welch", ["t"], {"axis": 0}, cases[0][3].T),
    ]
    wavekiln.check({"x": x, "t": x.T}, single_as(x, cases), ulps=64)


@pytest.mark.parametrize("dtype", ["f4", "c16"])
def test_csd_and_coherence(wavekiln, noise, dtype):
    x, y = noise(dtype, 2, 1001), noise(dtype, 1001)
    x += y
    cases = [
        ("csd", ["x", "short"], o, signal.csd(double(x), double(y[:900]), **o)[1])
        for o in OPTIONS[:2]
    ]
    cases.append(
        (
            "coherence",
            ["x", "y"],
            {"nperseg": 50},
            signal.coherence(double(x), double(y), nperseg=50)[1],
        )
    )
    wavekiln.check({"x": x, "y": y, "short": y[:900]}, single_as(x, cases), ulps=64)


@pytest.mark.parametrize("shape", ["float32:3x9000000", "complex64:500000", "cint16:30000000"])
@pytest.mark.parametrize("attrs", [{"nperseg": 1024}, {"nperseg": 600, "detrend": "linear"}])
def test_welch_stores_no_frames(wavekiln, shape, attrs):
    graph = wavekiln.graph({"x": 0}, [node("y", "welch", "x", **attrs)], ["y"])[0]
    plan = json.loads(wavekiln("explain", graph, "--shape", shape, "--json").stdout)
    assert plan["steps"] <= 3
    assert plan["device_bytes"] < 1.15 * plan["schedule"][0]["bytes_read"]


@pytest.mark.parametrize("dtype", ["c8", "c16"])
def test_istft(wavekiln, noise, dtype):
    z = noise(dtype, 2, 33, 21)
    options = [
        {},
        {"nperseg": 65, "noverlap": 50, "window": "hamming", "boundary": False},
        {"nperseg": 30, "noverlap": 0, "window": "boxcar", "scaling": "psd", "fs": 9},
        {"input_onesided": False, "nperseg": 20, "noverlap": 13},
    ]
    cases = [("istft", ["z"], o, signal.istft(double(z), **o)[1]) for o in options]
    wavekiln.check({"z": z}, single_as(z, cases), ulps=64)


def test_mfcc(wavekiln, noise):
    x = noise("f4", 2, 3001)
    filters = wavekiln.result(
        *wavekiln.graph(
            {}, [node("y", "mel_filters", rate=8000, fft_length=250, mels=23, fmin=50)], ["y"]
        )
    )
    bins = signal.stft(double(x), nperseg=250, noverlap=170, padded=False)[2] * 125
    want = scipy.fft.dct(10 * np.log10(filters @ abs(bins) ** 2), axis=1, norm="ortho")[:, :11]
    attrs = {"rate": 8000, "n_mfcc": 11, "n_fft": 250, "hop_length": 80, "n_mels": 23, "fmin": 50}
    wavekiln.check({"x": x}, [("mfcc", ["x"], attrs, want.astype("f4"))], ulps=256)
