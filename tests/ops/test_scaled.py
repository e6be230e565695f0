"""NPP's scaled integer arithmetic, logic and conversion, exactly."""

import math
import operator
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
import pytest
from exact import INTEGERS, combinations, extremes, finished, quotient

ENDINGS = [
    {},
    {"scale_factor": 1},
    {"scale_factor": 3, "rounding": "away"},
    {"scale_factor": 2, "rounding": "zero"},
    {"scale_factor": -2},
]


def case(op, names, inputs, function, dtype, ending):
    values = map(function, *(inputs[name].tolist() for name in names))
    return (op, names, ending, finished(values, dtype, **ending))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_arithmetic_at_the_extremes(wavekiln, noise, dtype):
    inputs = dict(zip("ab", combinations(dtype, 2, noise), strict=True))
    functions = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
    endings = [*ENDINGS, {"scale_factor": np.iinfo(dtype).bits}]
    cases = [
        case(f"{op}_sfs", ["a", "b"], inputs, function, dtype, ending)
        for op, function in functions.items()
        for ending in endings
    ]
    cases += [
        case("div_sfs", ["a", "b"], inputs, quotient, dtype, ending)
        for ending in (ENDINGS if np.iinfo(dtype).bits < 32 else ENDINGS[::2])
    ]
    cases += [
        case("square_sfs", ["a"], inputs, lambda x: x * x, dtype, endings[-1]),
        case("abs_sfs", ["a"], inputs, abs, dtype, {}),
        case("sqrt_sfs", ["b"], inputs, root, dtype, {}),
        case(
            "add_product_sfs", ["b", "a", "a"], inputs, lambda t, a, b: t + a * b, dtype, ENDINGS[1]
        ),
    ]
    wavekiln.check(inputs, cases)


def root(x):
    return Fraction(math.isqrt(max(x, 0) << 200), 2**100)


def precise(function):
    def apply(x):
        with localcontext(prec=60):
            return Fraction(round(function(Decimal(x)), 40)) if x > 0 else -(2**99)

    return apply


def test_functions_of_every_int16(wavekiln):
    x = np.arange(-50, 32768, 1).astype("i2")[
        (np.arange(32818) < 1200) | (np.arange(32818) % 50 == 0)
    ]
    functions = {
        "sqrt_sfs": root,
        "cbrt_sfs": lambda n: (
            n and precise(lambda d: d ** (Decimal(1) / 3))(abs(n)) * (n // abs(n))
        ),
        "exp_sfs": lambda n: math.exp(min(n, 99)),
        "log_sfs": precise(Decimal.ln),
        "ten_log10_sfs": precise(lambda d: 10 * d.log10()),
    }
    cases = [
        case(op, ["x"], {"x": x}, function, "i2", ending)
        for op, function in functions.items()
        for ending in ({"scale_factor": -6}, {"rounding": "zero"})
    ]
    wavekiln.check({"x": x}, cases)


def test_numbers_as_operands(wavekiln):
    x = np.arange(256).astype("u1")
    n = x.tolist()
    cases = [
        ("sub_sfs", [300, "x"], {}, finished([300 - v for v in n], "u1")),
        ("mul_sfs", ["x", -3], {"dtype": "int16"}, finished([-3 * v for v in n], "i2")),
        ("normalize_sfs", ["x", 9, 4], {}, finished([Fraction(v - 9, 4) for v in n], "u1")),
    ]
    wavekiln.check({"x": x}, cases)


@pytest.mark.parametrize(("dtype", "name"), [("i2", "cint16"), ("i4", "cint32")])
def test_complex_integers(wavekiln, noise, dtype, name):
    parts = combinations(dtype, 4, noise)[:, ::7]
    rows = parts.T.tolist()

    def ratio(p, q, r, s):
        if r == s == 0:
            return quotient(p, 0), quotient(q, 0)
        return Fraction(p * r + q * s, r * r + s * s), Fraction(q * r - p * s, r * r + s * s)

    functions = {
        "add_sfs": lambda p, q, r, s: (p + r, q + s),
        "mul_sfs": lambda p, q, r, s: (p * r - q * s, p * s + q * r),
        "div_sfs": ratio,
    }
    cases = [
        (
            op,
            ["a", "b"],
            {"scale_factor": 1},
            finished([x for row in rows for x in function(*row)], dtype, 1).reshape(-1, 2),
        )
        for op, function in functions.items()
    ]
    wavekiln.check({"a": parts[:2].T, "b": parts[2:].T}, cases, dtypes={"a": name, "b": name})


def test_conversion_rounds_and_saturates(wavekiln):
    inputs = {dtype: np.array(extremes(dtype), dtype) for dtype in ("i1", "u4", "i8", "u8")}
    inputs["f4"] = np.array(
        [-3e38, -129, -2.5, -0.5, 0.49999997, 1.5, 2.5, 2**31, 2**63, 3e38], "f4"
    )
    cases = [
        (
            "convert",
            [source],
            {"dtype": np.dtype(target).name, **ending},
            finished(x.tolist(), target, **ending),
        )
        for source, x in inputs.items()
        for target in ("i1", "u2", "i4", "i8", "u8")
        for ending in ENDINGS[::2]
    ]
    inputs["nan"] = np.array([np.nan, np.inf, -np.inf])
    cases += [
        ("convert", ["nan"], {"dtype": "int16"}, np.array([0, 32767, -32768], "i2")),
        (
            "convert",
            ["i1"],
            {"dtype": "float32", "scale_factor": 7},
            inputs["i1"] / np.float32(128),
        ),
    ]
    wavekiln.check(inputs, cases)


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "u4", "i8"])
def test_logic_and_shifts(wavekiln, noise, dtype):
    a, b = combinations(dtype, 2, noise)
    n = (np.arange(a.size) % 70).astype(dtype)
    cases = [
        (f"bitwise_{op}", ["a", "b"], {}, getattr(np, f"bitwise_{op}")(a, b))
        for op in ("and", "or", "xor")
    ]
    cases += [
        ("bitwise_not", ["a"], {}, ~a),
        ("left_shift", ["a", "n"], {}, a << n),
        ("right_shift", ["a", "n"], {}, a >> n),
        ("right_shift", ["a", 3], {}, a >> 3),
    ]
    wavekiln.check({"a": a, "b": b, "n": n}, cases)


@pytest.mark.parametrize(
    ("op", "dtype", "attrs", "words"),
    [
        ("add_sfs", "f4", {}, "float32"),
        ("add_sfs", "i2", {"scale_factor": 200}, "200"),
        ("div_sfs", "i2", {"rounding": "up"}, "rounding"),
        ("bitwise_and", "f4", {}, "float32"),
    ],
)
def test_refusals(wavekiln, op, dtype, attrs, words):
    nodes = [{"name": "y", "op": op, "inputs": ["x", "x"], "attrs": attrs}]
    said = wavekiln.refusal(*wavekiln.graph({"x": np.ones(3, dtype)}, nodes, ["y"]))
    assert "'y'" in said
    assert words in said
