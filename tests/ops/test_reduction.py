"""Reductions and matmul against NumPy."""

import numpy as np
import pytest
from conftest import node


def widened(x):
    return x.astype(np.result_type(x, "f8")) if x.dtype.kind in "fc" else x


def precisely(function, *arrays, **options):
    return function(*map(widened, arrays), **options).astype(function(*arrays, **options).dtype)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i8", "f4", "f8", "c8"])
def test_statistics_in_every_type(wavekiln, noise, dtype):
    x = noise(dtype, 3, 301, 5)
    cases = []
    for axes in (None, [1], [0, -1]):
        for op in ("sum", "mean", "std", "min", "max"):
            want = precisely(getattr(np, op), x, axis=axes and tuple(axes), keepdims=axes == [1])
            cases.append((op, ["x"], {"axes": axes, "keepdims": axes == [1]}, want))
    for axis in (None, 1):
        cases += [(op, ["x"], {"axis": axis}, getattr(x, op)(axis)) for op in ("argmin", "argmax")]
    wavekiln.check({"x": x}, cases, ulps=200)


def test_nan_spreads_and_ties_go_to_the_first(wavekiln):
    x = np.zeros((4, 70_000), "f4")
    x[0, [69_000, 500, 40_000]] = 7
    x[1, [60_000, 9]] = np.nan
    x[1, 3] = np.inf
    x[2] = -np.inf
    cases = [(op, ["x"], {"axes": [1]}, getattr(x, op)(1)) for op in ("min", "max")]
    cases += [(op, ["x"], {"axis": 1}, getattr(x, op)(1)) for op in ("argmin", "argmax")]
    wavekiln.check({"x": x}, cases)


def test_long_sums_stay_accurate(wavekiln, noise):
    tenths, offset = np.full((3000, 1000), 0.1, "f4"), noise("f4", 100_000) + np.float32(1000)
    cases = [
        ("sum", ["x"], {"axes": axes}, precisely(np.sum, tenths, axis=axes))
        for axes in (None, 0, 1)
    ]
    wavekiln.check(
        {"x": tenths, "offset": offset},
        [*cases, ("std", ["offset"], {}, precisely(np.std, offset))],
        ulps=8,
        verify=False,
    )


def test_empty_axes_and_scalars(wavekiln):
    none, one = np.zeros((2, 0), "f4"), np.float32(3)
    wavekiln.check(
        {"none": none, "one": one},
        [
            ("sum", ["none"], {"axes": [1]}, np.zeros(2, "f4")),
            ("mean", ["none"], {}, np.float32("nan")),
            ("max", ["none"], {"axes": [0]}, np.zeros(0, "f4")),
            ("std", ["one"], {}, np.float32(0)),
            ("argmax", ["one"], {}, np.int64(0)),
        ],
    )
    assert "no elements" in wavekiln.refusal(
        *wavekiln.graph({"x": none}, [node("y", "max", "x")], ["y"])
    )


@pytest.mark.parametrize(("left", "right"), [("f4", "c8"), ("i2", "i4"), ("f8", "f8")])
def test_matmul_broadcasts(wavekiln, noise, left, right):
    x = {"a": noise(left, 2, 1, 5, 70), "b": noise(right, 3, 70, 4), "v": noise(right, 70)}
    x |= {"wide": noise(left, 2, 0), "tall": noise(right, 0, 3)}
    pairs = [("a", "b"), ("a", "v"), ("v", "b"), ("v", "v"), ("wide", "tall")]
    wavekiln.check(
        x, [("matmul", [a, b], {}, precisely(np.matmul, x[a], x[b])) for a, b in pairs], ulps=64
    )


def test_matmul_with_a_banded_constant(wavekiln, noise):
    band = np.triu(np.tril(noise("f4", 40, 50), 12), 9)
    band[7] = 0
    x = {"b": noise("c8", 2, 50, 3), "a": noise("f4", 2, 3, 40), "v": noise("f4", 50)}
    constant = node("m", "constant", file=wavekiln.save("band.npy", band))
    wavekiln.check(
        x,
        [
            ("matmul", ["m", "b"], {}, band @ x["b"]),
            ("matmul", ["a", "m"], {}, x["a"] @ band),
            ("matmul", ["m", "v"], {}, band @ x["v"]),
        ],
        [constant],
    )


@pytest.mark.parametrize(
    "shape", [(1,), (4097,), (3, 70_001), (300, 40), (20_000, 33), (2, 130, 5)]
)
def test_cumsum_is_exact_on_every_axis(wavekiln, noise, shape):
    x = noise("i4", *shape)
    cases = [("cumsum", ["x"], {"axis": axis}, x.cumsum(axis)) for axis in range(x.ndim)]
    cases.append(
        ("cumsum", ["x"], {"dtype": "int32", "exclusive": True}, x.cumsum(dtype="i4") - x.ravel())
    )
    wavekiln.check({"x": x}, cases)


def test_a_long_float_cumsum_keeps_its_small_terms(wavekiln):
    x = np.full(20_000_000, 0.1, "f4")
    cases = [("cumsum", ["x"], {}, x.cumsum(dtype="f8").astype("f4"))]
    wavekiln.check({"x": x}, cases, verify=False)


def test_statistics_of_magnitudes(wavekiln, noise):
    x = noise("i2", 4, 500)
    x[1, 7] = -32768
    size = abs(x.astype("i4")).astype("u2")
    y = abs(noise("f4", 500)) + 1
    cases = [(f"{op}_abs", ["x"], {"axes": [1]}, getattr(size, op)(1)) for op in ("min", "max")]
    cases += [
        (f"{op}_abs", ["x"], {"axis": 1}, getattr(size, op)(1)) for op in ("argmin", "argmax")
    ]
    cases += [("std", ["x"], {"ddof": 1}, x.std(ddof=1)), ("sum_ln", ["y"], {}, np.log(y).sum())]
    wavekiln.check({"x": x, "y": y}, cases)
