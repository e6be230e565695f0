"""Recursive filters, their design, and sliding windows, against SciPy."""

import itertools

import numpy as np
import pytest
import wavekiln as wk
from conftest import assert_near, double, together
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal

SOS = signal.cheby1(5, 1, 0.3, output="sos")
RATIOS = [
    ([1, 2, 3], [2]),
    ([0.5, 0.2], [2, -1.5]),
    signal.iirnotch(0.2, 5),
    signal.butter(5, 0.3),
    ([2, 1], [1j, 0.5]),
]


@pytest.mark.parametrize(("b", "a"), RATIOS)
def test_lfilter_and_filtfilt(noise, b, a):
    x, zi = noise("f8", 70, 2), noise("f8", max(len(a), len(b)) - 1, 2)
    y, zf = signal.lfilter(b, a, x, 0, zi)
    together(
        x,
        [
            (lambda x: wk.lfilter(b, a, x, zi, axis=0), y),
            (lambda x: wk.lfilter(b, a, x, zi, axis=0, result="zf"), zf),
            (lambda x: wk.filtfilt(b, a, x, axis=0), signal.filtfilt(b, a, x, 0)),
        ],
        1e-11,
    )


def test_sections_with_states_and_both_ways(noise):
    x, zi, sos = noise("c8", 2, 300, 3), noise("c8", 3, 2, 2, 3), SOS.astype("f4")
    y, zf = signal.sosfilt(double(sos), x, 1, zi)
    together(
        x,
        [
            (lambda x: wk.sosfilt(sos, x, zi, axis=1), y),
            (lambda x: wk.sosfilt(sos, x, zi, axis=1, result="zf"), zf),
            (lambda x: wk.sosfiltfilt(sos, x, axis=1), signal.sosfiltfilt(double(sos), x, 1)),
        ],
    )


@pytest.mark.cpu
def test_every_padtype(noise):
    x = noise("f8", 2, 90)
    assert_near(wk.sosfiltfilt(SOS, x), signal.sosfiltfilt(SOS, x), 1e-12)
    for padtype in ["even", "constant", None]:
        assert_near(
            wk.sosfiltfilt(SOS, x, padtype=padtype or "none", padlen=7),
            signal.sosfiltfilt(SOS, x, -1, padtype, 7),
            1e-12,
        )
    for padtype in [
        "mean",
        "median",
        "minimum",
        "maximum",
        "edge",
        "wrap",
        "reflect",
        "symmetric",
        "antireflect",
        "antisymmetric",
        "smooth",
        "line",
    ]:
        for short in [x, x[:, :4]]:
            assert_near(
                wk.resample_poly(short, up=3, down=2, padtype=padtype),
                signal.resample_poly(short, 3, 2, -1, padtype=padtype),
                1e-12,
            )


def test_designs():
    bands = [("lowpass", 30), ("highpass", 30), ("bandpass", [10, 60]), ("bandstop", [40, 45])]
    kinds = {"butter": [], "cheby1": [0.5], "cheby2": [50], "ellip": [0.5, 50]}
    for (name, ripples), (btype, edges), order in itertools.product(
        kinds.items(), bands, [1, 2, 5, 8]
    ):
        for output in ["sos", "ba"]:
            want = getattr(signal, name)(order, *ripples, edges, btype, fs=250, output=output)
            got = getattr(wk, name)(order, *ripples, edges, btype=btype, fs=250, output=output)
            if (
                output == "sos" and "band" in btype
            ):  # Poles that are as near as each other come in any order.
                got, want = (signal.sosfreqz(sos, 64)[1] for sos in [got, want])
            assert_near(got, want, 1e-8)
    assert_near(wk.iirnotch(50, 30, fs=250), [np.ravel(signal.iirnotch(50, 30, 250))], 1e-14)


def test_savgol(noise):
    x = noise("f4", 40, 3)
    cases = [
        (7, 2, {}),
        (8, 3, {"deriv": 2, "delta": 0.5}),
        (9, 4, {"mode": "mirror", "deriv": 1}),
        (6, 2, {"mode": "constant", "cval": 2}),
    ]
    together(
        x,
        [
            (
                lambda x, c=c: wk.savgol_filter(x, *c[:2], axis=0, **c[2]),
                signal.savgol_filter(double(x), *c[:2], axis=0, **c[2]),
            )
            for c in cases
        ],
    )


@pytest.mark.parametrize("size", [5, 100])
def test_moving_windows_forget_a_large_event(noise, size):
    x = np.abs(noise("f4", 2, 450))
    x[:, 130], x[1, 333] = 1e20, np.nan
    got = wk.jit(lambda x: [f(x, size) for f in [wk.moving_mean, wk.moving_max, wk.moving_min]])(x)
    for values, statistic in zip(got, [np.mean, np.max, np.min], strict=True):
        np.testing.assert_allclose(
            values, statistic(sliding_window_view(double(x), size, -1), -1), 2e-6
        )


def test_an_axis_for_convolve_and_taps_for_resample_poly(noise):
    x, h = noise("f4", 30, 4), noise("f4", 7, 4)
    together(
        x,
        [
            (lambda x: wk.convolve(x, h, axis=0), signal.fftconvolve(x, h, axes=0)),
            (
                lambda x: wk.correlate(x, h[:, 0], axis=0, mode="same"),
                signal.correlate(x, h[:, :1], "same"),
            ),
            (
                lambda x: wk.resample_poly(x, up=2, down=3, axis=0, window=h[:, 0], padtype="line"),
                signal.resample_poly(x, 2, 3, 0, h[:, 0].copy(), "line"),
            ),
            (
                lambda x: wk.upfirdn(h[:, 0], x, up=2, axis=0, cval=3),
                signal.upfirdn(h[:, 0], x, 2, 1, 0, cval=3),
            ),
        ],
    )


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda x: wk.lfilter([1], [0, 1], x), r"a\[0\]"),
        (lambda x: wk.sosfilt(SOS, x, x), "zi must"),
        (lambda x: wk.sosfiltfilt(SOS, x), "more than 18"),
        (lambda x: wk.butter(2, 1.5), "below fs / 2"),
        (lambda x: wk.ellip(2, 3, 1, 0.5), "more than rp"),
        (lambda x: wk.butter(2, [0.1, 0.2]), "one edge"),
        (lambda x: wk.savgol_filter(x, 7, 2), "at most 5"),
        (lambda x: wk.moving_max(x, 6), "only 5"),
    ],
)
def test_mistakes(noise, call, cause):
    with pytest.raises(wk.Error, match=cause):
        call(noise("f4", 5))
