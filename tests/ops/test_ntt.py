"""Modular ops and transforms, against their definitions in Python's integers."""

import numpy as np
import pytest
from conftest import node

# The greatest primes below 2^31, 2^32 and 2^64 for which 768 divides p - 1, and a small one.
PRIMES = [(2147483137, "u4"), (4294957057, "u4"), (18446744073709550593, "u8"), (769, "u8")]
APFLOAT = {2113929217: 5, 2013265921: 31, 1811939329: 13}


def root_of(order, p):
    """Any root of that order, which is 2^k or 3 x 2^k."""
    roots = (pow(g, (p - 1) // order, p) for g in range(2, p))
    return next(w for w in roots if all(order % q or pow(w, order // q, p) != 1 for q in (2, 3)))


def evaluated(x, points, p):
    powers = np.array([[pow(z, n, p) for z in points] for n in range(x.shape[-1])], object)
    return (x.astype(object) @ powers % p).astype(x.dtype)


def with_edges(x, p):
    x.flat[:5] = np.array([0, 1, p - 1, p, np.iinfo(x.dtype).max], x.dtype)
    return x


@pytest.mark.parametrize("p, dtype", PRIMES)
def test_maps_take_unreduced_operands(wavekiln, noise, p, dtype):
    a, b = with_edges(noise(dtype, 2, 25), p), with_edges(noise(dtype, 25), p)
    a[1] = np.resize(b[:5], 25)[::-1]
    e = noise("i8", 25) // 2**20

    def want(function, *operands):
        return (
            np.frompyfunc(function, len(operands), 1)(*[x.astype(object) for x in operands]) % p
        ).astype(dtype)

    def power(x, n):
        return pow(x, n, p) if x % p or n >= 0 else 0

    cases = [
        ("mod_add", ["a", "b"], want(lambda x, y: x + y, a, b)),
        ("mod_sub", ["a", "b"], want(lambda x, y: x - y, a, b)),
        ("mod_mul", ["a", "b"], want(lambda x, y: x * y, a, b)),
        ("mod_mul", ["a", 3], want(lambda x: x * 3, a)),
        ("mod_neg", ["a"], want(lambda x: -x, a)),
        ("mod_pow", ["a", "e"], want(power, a, e)),
        ("mod_pow", ["a", 0], np.ones_like(a)),
        ("mod_inv", ["a"], want(lambda x: power(x, -1), a)),
    ]
    wavekiln.check({"a": a, "b": b, "e": e}, [(op, x, {"modulus": p}, y) for op, x, y in cases])


@pytest.mark.parametrize(
    "p, dtype, length",
    [(*PRIMES[i], n) for i, n in [(0, 1), (0, 64), (1, 96), (2, 3), (2, 24), (3, 16)]],
)
def test_transforms_match_the_definition(wavekiln, noise, p, dtype, length):
    x = with_edges(noise(dtype, 5, length), p)
    w, psi = root_of(length, p), root_of(2 * length, p)
    forms = [
        ({"root": w}, [pow(w, k, p) for k in range(length)]),
        ({"root": w, "coset": 5}, [5 * pow(w, k, p) for k in range(length)]),
        ({"root": psi, "negacyclic": True}, [pow(psi, 2 * k + 1, p) for k in range(length)]),
    ]
    inputs, cases = {"x": x}, []
    for i, (attrs, points) in enumerate(forms):
        inputs[f"y{i}"] = evaluated(x, points, p)
        cases.append(("ntt", ["x"], attrs | {"modulus": p}, inputs[f"y{i}"]))
        cases.append(("intt", [f"y{i}"], attrs | {"modulus": p}, x % x.dtype.type(p)))
    wavekiln.check(inputs, cases)


def test_a_long_transform_with_the_default_root(wavekiln):
    p, length, at = 2**64 - 2**32 + 1, 3 << 13, 1234
    x = np.zeros(length, "u8")
    x[at] = 1
    y = np.array([pow(7, (p - 1) // length * at * k, p) for k in range(length)], "u8")
    wavekiln.check(
        {"x": x, "y": y}, [("ntt", ["x"], {"modulus": p}, y), ("intt", ["y"], {"modulus": p}, x)]
    )


def columns(x, p, inverse, chosen):
    n = x.shape[-1] // 3
    w = pow(APFLOAT[p], (p - 1) // (3 * n) * (1 if inverse else -1), p)
    y = x.copy()
    for j in chosen:
        for r in range(3):
            factors = [pow(w, n * r * s + j * (s if inverse else r), p) for s in range(3)]
            y[..., r * n + j] = x[..., j::n].astype(object) @ np.array(factors, object) % p
    return y


@pytest.mark.parametrize("index, p", enumerate(APFLOAT))
def test_apfloats_columns(wavekiln, noise, index, p):
    x = noise("i4", 2, 96)
    cases = [
        (
            "ntt_factor3_columns",
            ["x"],
            {"modulus_index": index, "inverse": inverse} | attrs,
            columns(x, p, inverse, chosen),
        )
        for inverse in (False, True)
        for attrs, chosen in [
            ({}, range(32)),
            ({"start_column": 5, "columns": 9}, range(5, 14)),
            ({"columns": 0}, []),
        ]
    ]
    wavekiln.check({"x": x}, cases)


@pytest.mark.parametrize("p, dtype", PRIMES[1:3])
def test_polynomials_broadcast(wavekiln, noise, p, dtype):
    a, b = with_edges(noise(dtype, 3, 150), p), noise(dtype, 40)

    def product(x, y):
        return (np.convolve(x.astype(object), y.astype(object)) % p).astype(dtype)

    cases = [
        ("poly_mul", ["a", "b"], {"modulus": p}, [product(row, b) for row in a]),
        ("poly_mul", ["b", "b"], {"modulus": p}, product(b, b)),
    ]
    wavekiln.check({"a": a, "b": b}, cases)


@pytest.mark.parametrize(
    "op, dtype, length, attrs, words",
    [
        ("ntt", "u4", 8, {"modulus": 3215031751}, ["3215031751", "prime"]),
        ("ntt", "u4", 8, {"modulus": 2}, ["2", "odd"]),
        ("ntt", "u4", 12, {"modulus": 998244353}, ["12", "998244353"]),
        ("ntt", "u4", 7, {"modulus": 998244353}, ["length 7"]),
        ("intt", "u4", 8, {"modulus": 17, "root": 4}, ["root 4", "order 4", "order 8"]),
        ("ntt", "u4", 16, {"modulus": 17, "negacyclic": True}, ["32", "17"]),
        ("ntt", "u4", 8, {"modulus": 17, "coset": 34}, ["coset 34"]),
        ("ntt", "u4", 8, {"modulus": 2**64 - 2**32 + 1}, ["uint64", "18446744069414584321"]),
        ("ntt", "f4", 8, {"modulus": 17}, ["float32"]),
        ("ntt_factor3_columns", "i4", 6, {"modulus_index": 3}, ["modulus_index", "3"]),
        ("ntt_factor3_columns", "i4", 8, {"modulus_index": 0}, ["3 x 2^k", "8"]),
        ("ntt_factor3_columns", "i4", 6, {"modulus_index": 0, "columns": 3}, ["3 columns"]),
    ],
)
def test_refusals_name_the_value(wavekiln, op, dtype, length, attrs, words):
    said = wavekiln.refusal(
        *wavekiln.graph({"x": np.ones(length, dtype)}, [node("y", op, "x", **attrs)], ["y"])
    )
    assert all(word in said for word in words), said
