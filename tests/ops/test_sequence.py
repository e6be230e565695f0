"""Ops between neighbouring samples, against NumPy and SciPy."""

from fractions import Fraction

import numpy as np
import pytest
from conftest import double, node, single_as
from scipy import ndimage, signal


@pytest.mark.parametrize("dtype", ["f4", "c16"])
def test_neighbours_and_positions(wavekiln, noise, dtype):
    x = noise(dtype, 5, 103)
    wide = double(x)
    cells = np.array([1, 1, 1, 0, 0, 0, 0, 0, 1, 1, 1], "f8")
    around = [ndimage.convolve1d(y, cells, mode="constant") for y in (wide, np.ones(103))]
    cases = [
        ("detrend", ["x"], {}, signal.detrend(wide)),
        ("detrend", ["x"], {"type": "constant", "axis": 0}, wide - wide.mean(0)),
        ("diff", ["x"], {"n": 3}, np.diff(x, 3)),
        ("diff", ["x"], {"n": 7, "axis": 0}, np.diff(x, 7, 0)),
        ("flip", ["x"], {}, np.flip(x)),
        (
            "taper",
            ["x"],
            {"axis": 0, "window": "flattop"},
            wide * signal.get_window("flattop", 5)[:, None],
        ),
        ("shrink", ["x"], {"size": 10}, wide[:, :99].reshape(5, 9, 11).mean(-1)),
        ("shrink", ["x"], {"size": 103}, x),
        ("cfar_noise", ["x"], {"guard": 2, "train": 3}, around[0] / around[1]),
        ("positions", ["x"], {"axis": 0}, np.arange(5)[:, None]),
        (
            "frequency_shift",
            ["x"],
            {"frequency": -11, "fs": 8},
            wide * np.exp(-2j * np.pi * (np.arange(103) * 11 % 8) / 8),
        ),
    ]
    wavekiln.check({"x": x}, single_as(x, cases), ulps=32)


def test_diff_of_integers_and_booleans(wavekiln, noise):
    inputs = {"n": noise("u1", 9), "b": noise("?", 9)}
    wavekiln.check(inputs, [("diff", [name], {}, np.diff(x)) for name, x in inputs.items()])


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_unwrap(wavekiln, noise, dtype):
    x = 5 * noise(dtype, 3, 5001)
    ties = np.array([0, 2, 0, 6, 3, -3, np.nan, 1], dtype)
    options = [{}, {"axis": 0}, {"discont": 9, "period": 4}]
    cases = [("unwrap", ["x"], o, np.unwrap(double(x), **o)) for o in options]
    cases.append(("unwrap", ["ties"], {"period": 4}, np.unwrap(ties, period=4)))
    wavekiln.check({"x": x, "ties": ties}, single_as(x, cases), ulps=1024, verify=False)


def test_a_frequency_shift_keeps_its_phase_for_long(wavekiln):
    """The last samples of a long tone; those before them are never computed."""
    length, frequency, fs = 2**31 - 1, 123456.789, 2.4e6
    nodes = [
        node("ones", "set", dtype="complex64", shape=[length], value=1),
        node("tone", "frequency_shift", "ones", frequency=frequency, fs=fs),
        node("y", "slice", "tone", start=-5),
    ]
    turns = [float(n * Fraction(frequency) / Fraction(fs) % 1) for n in range(length - 5, length)]
    got = wavekiln.result(*wavekiln.graph({}, nodes, ["y"]))
    np.testing.assert_allclose(got, np.exp(2j * np.pi * np.array(turns)), 0, 5e-7)
