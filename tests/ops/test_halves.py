"""float16 against NumPy's, and bfloat16 against its definition."""

import numpy as np
import pytest
import wavekiln as wk
from conftest import assert_near, node
from scipy.io import wavfile

EVERY = np.arange(1 << 16, dtype="u2")


def widened(bits):
    return (bits.view("u2").astype("u4") << 16).view("f4")


def assert_same_bits(got, want):
    """Any NaN will do."""
    np.testing.assert_array_equal(np.isnan(got), np.isnan(want))
    whole = f"u{want.itemsize}"
    np.testing.assert_array_equal(
        got.view(whole)[~np.isnan(want)], want.view(whole)[~np.isnan(want)]
    )


def around_each_tie(values, dtype):
    values = np.sort(values[np.isfinite(values)].astype("f8"))
    ties = ((values[1:] + values[:-1]) / 2).astype(dtype)
    return np.concatenate([ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)])


def test_every_value_widens_exactly():
    assert_same_bits(wk.cast(EVERY.view("f2"), "float32"), EVERY.view("f2").astype("f4"))
    assert_same_bits(wk.cast(EVERY.view(wk.bfloat16), "float32"), widened(EVERY))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_narrowing_rounds_to_the_nearest_and_ties_to_even(dtype):
    ends = np.array([65519.99, 65520, 1e30, -np.inf, np.nan, 1e-30], dtype)
    x = np.concatenate([around_each_tie(EVERY.view("f2"), dtype), ends])
    with np.errstate(over="ignore"):
        assert_same_bits(wk.cast(x, "float16"), x.astype("f2"))

    normal = EVERY[0x80:0x7F80]
    ties, above, below = np.split(
        wk.cast(around_each_tie(widened(normal), dtype), "bfloat16").view("u2"), 3
    )
    np.testing.assert_array_equal(
        [ties, above, below], [normal[1:] & 0xFFFE, normal[1:], normal[:-1]]
    )


def test_arithmetic_is_numpys(noise):
    a, b = noise("f2", 2, 3, 50)

    def results(a, b):
        return [a * b + 1, a / b, np.maximum(a, b).T[::2], np.sort(a), a + b.astype("f4"), a < b]

    for got, want in zip(wk.jit(results)(a, b), results(a, b), strict=True):
        np.testing.assert_array_equal(got, want, strict=True)


def test_sums_and_transforms_are_in_float32(noise):
    x = abs(noise("f2", 2, 3000))
    total, product, bins, smooth = wk.jit(
        lambda x: (x.sum(), x @ x.T, wk.rfft(x[:, :64]), wk.moving_mean(x, 3))
    )(x)
    wide = x.astype("f8")
    assert_near(total, wide.sum(), 1e-3, "f2")
    assert_near(product, wide @ wide.T, 1e-3, "f2")
    assert_near(bins, np.fft.rfft(wide[:, :64]), 1e-6, "c8")
    assert smooth.dtype == "f4" and wk.sqrt(np.int8([4])).dtype == "f4"


def test_gradients_and_loops(noise):
    x = noise("f2", 20)
    assert_near(wk.grad(lambda x: wk.sin(x).sum())(x), np.cos(x.astype("f4")), 1e-3, "f2")
    sums = wk.scan(lambda total, each: (total + each, total), x[0], x[1:])[1]
    np.testing.assert_array_equal(sums, np.cumsum(x)[:-1], strict=True)


def test_files_and_blocks(wavekiln, noise):
    x = noise("f2", 100_000) / np.float16(16)
    twice = wavekiln.chain(node("y", "add", "x", "x"))
    got = wavekiln.result(twice, wavekiln.save("x.npy", x.astype(">f2")), "--memory=128K")
    np.testing.assert_array_equal(got, x + x, strict=True)
    wavekiln("run", twice, "x.npy", "--rate=8000", "--output-format=f32", "-oy.wav", "-oy.csv")
    np.testing.assert_array_equal(wavfile.read(wavekiln.folder / "y.wav")[1], x + x)
    np.testing.assert_array_equal(np.loadtxt(wavekiln.folder / "y.csv", "f4"), x + x)

    brain = wk.cast(x, "bfloat16")
    got = wavekiln.result(twice, wavekiln.save("x.npy", brain))
    assert got.dtype == "V2" and (widened(got) == 2 * widened(brain)).all()
