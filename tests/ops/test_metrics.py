"""Error metrics, norms and dot products, in every type that NPP lists."""

import math
from fractions import Fraction

import numpy as np
import pytest
from conftest import node
from exact import INTEGERS, combinations, finished

COMPLEX_INTEGERS = {"cint16": "i2", "cint32": "i4", "cint64": "i8"}


def parts(x, is_pairs):
    """For each element, its exact parts."""
    if not is_pairs:
        x = np.stack([x.real, x.imag], -1)
    return [[Fraction(part) for part in pair] for pair in x.tolist()]


def size(re, im):
    return np.hypot(np.longdouble(float(re / 4)), np.longdouble(float(im / 4))) * 4


def metrics(a, b):
    gaps = np.array([size(p - r, q - s) for (p, q), (r, s) in zip(a, b, strict=True)])
    sizes = np.array([max(size(*x), size(*y)) for x, y in zip(a, b, strict=True)])
    relative = np.divide(gaps, sizes, out=np.zeros_like(gaps), where=sizes != 0)
    return {
        "average_error": gaps.mean(),
        "maximum_error": gaps.max(),
        "average_relative_error": relative.mean(),
        "maximum_relative_error": relative.max(),
    }


@pytest.mark.parametrize("dtype", [*INTEGERS, *COMPLEX_INTEGERS, "f4", "f8", "c8", "c16"])
def test_error_metrics(wavekiln, noise, dtype):
    is_pairs = dtype in COMPLEX_INTEGERS
    if is_pairs:
        a, b = (
            combinations(COMPLEX_INTEGERS[dtype], 4, noise).T[::11].reshape(-1, 2, 2).swapaxes(0, 1)
        )
    else:
        a, b = combinations(dtype, 2, noise) if dtype in INTEGERS else noise(dtype, 2, 700)
    # The second row is nearly equal, so that a rounded difference would show.
    near = a ^ 1 if a.dtype.kind in "iu" else a * (1 + np.finfo(a.dtype).eps)
    rows = [metrics(parts(a, is_pairs), parts(other, is_pairs)) for other in (b, near, a)]
    cases = [(op, ["a", "b"], {}, np.array([row[op] for row in rows], "f8")) for op in rows[0]]
    dtypes = {"a": dtype, "b": dtype} if is_pairs else None
    inputs = {"a": a, "b": np.stack([b, near, a])}
    wavekiln.check(inputs, cases, dtypes=dtypes)


def test_each_metric_is_right_element_by_element(wavekiln):
    top = np.iinfo("i8").max
    a = np.array([[top], [top], [0], [-top - 1]])
    b = np.array([[top - 1], [-top - 1], [0], [-top]])
    nodes = [
        node("gap", "maximum_error", "a", "b"),
        node("ratio", "maximum_relative_error", "a", "b"),
    ]
    for name, want in (("gap", [1, 2.0**64, 0, 1]), ("ratio", [2.0**-63, 2, 0, 2.0**-63])):
        assert wavekiln.result(*wavekiln.graph({"a": a, "b": b}, nodes, [name])).tolist() == want


def test_complex_dot_products_are_exact(wavekiln, noise):
    a, b = noise("i2", 2, 2, 100_003, 2)
    a[0] = b[0] = -32768
    (p, q), (r, s) = np.moveaxis(a.astype("i8"), -1, 0), np.moveaxis(b.astype("i8"), -1, 0)
    both = np.stack([p * r - q * s, p * s + q * r], -1).sum(1)
    scaled = finished(both.ravel().tolist(), "i4", 16).reshape(2, 2)
    cases = [
        ("dot_prod", ["a", "b"], {}, both),
        ("dot_prod", ["real", "b"], {}, np.stack([p * r, p * s], -1).sum(1)),
        ("dot_prod_sfs", ["a", "b"], {"scale_factor": 16, "dtype": "cint32"}, scaled),
        ("dot_prod_sfs", ["a", "b"], {"scale_factor": -1, "dtype": "cint64"}, 2 * both),
    ]
    wavekiln.check(
        {"a": a, "b": b, "real": a[..., 0]}, cases, dtypes={"a": "cint16", "b": "cint16"}
    )


@pytest.mark.parametrize("dtype", ["u1", "i2", "i4", "u8"])
def test_real_dot_products_and_norms(wavekiln, noise, dtype):
    a, b = combinations(dtype, 2, noise)
    pairs = list(zip(a.tolist(), b.tolist(), strict=True))
    total = sum(x * y for x, y in pairs)
    wide = np.array(total % 2**64, "u8").view(dtype[0] + "8")
    shift = 2 * np.iinfo(dtype).bits - 2
    cases = [
        ("dot_prod", ["a", "b"], {}, wide),
        ("dot_prod_sfs", ["a", "b"], {"scale_factor": shift}, finished([total], dtype, shift)[0]),
    ]
    for op, names, gaps in (
        ("norm", ["a"], [abs(x) for x, _ in pairs]),
        ("norm_diff", ["a", "b"], [abs(x - y) for x, y in pairs]),
    ):
        squares = sum(x * x for x in gaps)
        kind = "i8" if a.itemsize <= 2 else "f8"
        wants = {"inf": max(gaps), "l1": sum(gaps), "l2_squared": squares}
        cases += [(op, names, {"kind": k}, np.array(want, kind)) for k, want in wants.items()]
        cases.append((op, names, {}, np.float64(math.sqrt(squares))))
    wavekiln.check({"a": a, "b": b}, cases)


def test_floating_norms_and_dot_products(wavekiln, noise):
    z, x = noise("c8", 3, 999), noise("f4", 999)
    orders = {"inf": np.inf, "l1": 1, "l2": 2}
    cases = [
        ("norm_diff", ["z", "x"], {"kind": k}, np.linalg.norm(z - x, n, -1))
        for k, n in orders.items()
    ]
    cases.append(("dot_prod", ["z", "z"], {"dtype": "complex128"}, (z.astype("c16") ** 2).sum(-1)))
    wavekiln.check({"z": z, "x": x}, cases, ulps=100)


def test_signals_of_different_lengths_are_refused(wavekiln):
    inputs = {"a": np.ones(5), "b": np.ones(1)}
    said = wavekiln.refusal(*wavekiln.graph(inputs, [node("y", "dot_prod", "a", "b")], ["y"]))
    assert "[5] and [1]" in said


def test_set_keeps_all_64_bits(wavekiln):
    value = [-(2**63), 2**63 - 1]
    cases = [
        ("set", [], {"dtype": "cint64", "shape": [3], "value": value}, np.array([value] * 3)),
        ("zero", [], {"dtype": "cint16", "shape": [2]}, np.zeros((2, 2), "i2")),
        ("copy", ["x"], {}, np.array([value])),
    ]
    wavekiln.check({"x": np.array([value])}, cases, dtypes={"x": "cint64"})
