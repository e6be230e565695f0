"""Elementwise ops against NumPy."""

import itertools

import numpy as np
import pytest
from conftest import node

FLOATS = ["f4", "f8"]
INTEGERS = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]
DTYPES = ["?", *INTEGERS, *FLOATS, "c8", "c16"]
BINARY = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "minimum": np.minimum,
    "maximum": np.maximum,
    "less": np.less,
    "greater": np.greater,
    "equal": np.equal,
}
UNARY = {"neg": np.negative, "abs": np.abs, "conj": np.conj, "real": np.real, "imag": np.imag}
FUNCTIONS = {name: getattr(np, name) for name in ["sqrt", "exp", "log", "log10", "sin", "cos"]}


def precisely(function, *arrays):
    """Computed in extended precision, and rounded once."""
    wide = [x.astype(np.result_type(x, np.longdouble)) for x in arrays]
    return function(*wide).astype(function(*arrays).dtype)


@pytest.mark.parametrize("dtype", DTYPES[1:])
def test_arithmetic_in_every_type(wavekiln, noise, dtype):
    a, b = noise(dtype, 3, 37), noise(dtype, 37)
    a[0, :5] = b[:5]
    if dtype in INTEGERS:
        a[1, :2] = b[5:7] = np.iinfo(dtype).min, np.iinfo(dtype).max
    else:
        a[1, 0] = b[6] = np.nan
    cases = [(op, ["a", "b"], {}, f(a, b)) for op, f in BINARY.items()]
    cases += [(op, ["a"], {}, f(a)) for op, f in UNARY.items()]
    cases += [
        ("div", ["a", "b"], {}, a / b),
        ("abs2", ["a"], {}, (a * a.conj()).real),
        ("where", ["c", "a", "b"], {}, np.where(a.real > 0, a, b)),
    ]
    wavekiln.check({"a": a, "b": b, "c": a.real > 0}, cases)


def test_booleans(wavekiln):
    a, b = np.array([[False], [True]]), np.array([False, True])
    cases = [(op, ["a", "b"], {}, f(a, b)) for op, f in BINARY.items() if op != "sub"]
    wavekiln.check({"a": a, "b": b}, [*cases, ("add", ["a", 2], {}, a + 2)])
    assert "bool" in wavekiln.refusal(*wavekiln.graph({"a": a}, [node("y", "neg", "a")], ["y"]))


def test_every_pair_of_types_promotes_as_in_numpy(wavekiln, noise):
    inputs = {dtype: noise(dtype, 5) for dtype in DTYPES}
    pairs = itertools.combinations(DTYPES, 2)
    wavekiln.check(inputs, [("add", [a, b], {}, inputs[a] + inputs[b]) for a, b in pairs])


def test_numbers_take_the_other_operands_type(wavekiln, noise):
    x = {dtype: noise(dtype, 9) for dtype in ["i1", "i2", "u8", "i8", "f4", "c8"]}
    exact = [int(a) < int(b) for a, b in zip(x["i8"], x["u8"], strict=True)]
    wavekiln.check(
        x,
        [
            ("mul", ["f4", 0.1], {}, x["f4"] * np.float32(0.1)),
            ("mul", ["f4", [0, 2]], {}, (x["f4"] * 2j).astype("c8")),
            ("sub", [3, "i1"], {}, np.int8(3) - x["i1"]),
            ("mul", ["i2", 0.5], {}, x["i2"].astype("f8") / 2),
            ("div", ["i2", 32768], {}, x["i2"].astype("f8") / 32768),
            ("div", [1, "c8"], {}, (1 / x["c8"]).astype("c8")),
            ("add", ["u8", 2**64 - 1], {}, x["u8"] - np.uint64(1)),
            ("less", ["i1", 300], {}, np.full(9, True)),
            ("greater", ["u8", -1], {}, np.full(9, True)),
            ("less", ["i8", "u8"], {}, np.array(exact)),
            ("where", ["i1", 1, 2.5], {}, np.where(x["i1"], 1, 2.5)),
            ("complex", ["f4", 1], {}, (x["f4"] + 1j).astype("c8")),
        ],
    )
    args = wavekiln.graph({"x": x["i1"]}, [node("y", "add", "x", 300)], ["y"])
    assert "300 does not fit int8" in wavekiln.refusal(*args)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("op", FUNCTIONS)
def test_functions_are_accurate_over_the_whole_range(wavekiln, noise, op, dtype):
    limits = np.finfo(dtype)
    sizes = np.geomspace(float(limits.tiny) * 4, float(limits.max) / 4, 3000)
    special = [0, -0.0, 1, -1, np.inf, -np.inf, np.nan]
    x = np.concatenate(
        [sizes, -sizes, noise("f8", 3000) * 30, 1 + noise("f8", 500) / 1000, special]
    ).astype(dtype)
    got = wavekiln.result(*wavekiln.graph({"x": x}, [node("y", op, "x")], ["y"]))
    # Subnormal results may be flushed, and a sine's zeros are only as sharp as its argument.
    floor = limits.eps / 1000 if op in ("sin", "cos") else limits.tiny
    np.testing.assert_allclose(got, precisely(FUNCTIONS[op], x), 4 * limits.eps, floor)


@pytest.mark.parametrize("dtype", FLOATS)
def test_pow_angle_and_abs_at_special_values(wavekiln, noise, dtype):
    special = np.array([0, 0.5, 1, 2, 3, 10, 17, 1e-30, 1e30, np.inf, np.nan], dtype)
    values = np.concatenate([special, -special, noise(dtype, 40) * 3])
    a, b = np.meshgrid(values, values)
    z = np.stack([a, b], -1).view(np.result_type(dtype, "c8"))[..., 0]
    nodes = [node("pow", "pow", "a", "b"), node("angle", "angle", "z"), node("abs", "abs", "z")]
    args = wavekiln.graph({"a": a, "b": b, "z": z}, nodes, ["pow", "angle", "abs"])
    wavekiln("run", *args, *[f"-o{n['name']}={n['name']}.npy" for n in nodes])
    limits = np.finfo(dtype)
    for name, f, ulps in (
        ("pow", np.power, 16),
        ("angle", lambda x, y: np.arctan2(y, x), 4),
        ("abs", np.hypot, 2),
    ):
        got = np.load(wavekiln.folder / f"{name}.npy")
        np.testing.assert_allclose(
            got, precisely(f, a, b), ulps * limits.eps, limits.tiny, err_msg=name
        )


@pytest.mark.parametrize("dtype", ["c8", "c16"])
def test_complex_functions(wavekiln, noise, dtype):
    z, w = noise(dtype, 200), noise(dtype, 200)
    z[:4] = -4, 4, 1e-6j, 2j
    w[2] = 0.25  # A large logarithm would magnify the rounding of a large exponent.
    cases = [(op, ["z"], {}, precisely(f, z)) for op, f in FUNCTIONS.items()]
    cases += [("pow", ["z", "w"], {}, precisely(np.power, z, w))]
    cases += [("pow", ["z", n], {}, (z.astype("G") ** n).astype(dtype)) for n in (0, 2, 0.5, -1)]
    cases += [("div", ["big", "big"], {}, np.ones_like(z))]
    wavekiln.check({"z": z, "w": w, "big": w * np.float32(1e30)}, cases)


@pytest.mark.parametrize("dtype", ["i1", "u4", "i8"])
def test_integer_powers_wrap(wavekiln, noise, dtype):
    a, n = noise(dtype, 50), np.arange(50, dtype=dtype)
    wavekiln.check(
        {"a": a, "n": n}, [("pow", ["a", "n"], {}, a**n), ("pow", ["a", 3], {}, a * a * a)]
    )


def test_casts(wavekiln, noise):
    inputs = {
        "i8": noise("i8", 9),
        "u1": noise("u1", 9),
        "?": noise("?", 9),
        "c8": abs(noise("f4", 9)) * np.complex64(20 + 3j),
    }
    cases = []
    for (name, x), to in itertools.product(inputs.items(), map(np.dtype, DTYPES)):
        cases.append(
            ("cast", [name], {"dtype": to.name}, (x if to.kind in "cb" else x.real).astype(to))
        )
    wavekiln.check(inputs, cases)


@pytest.mark.parametrize("dtype", FLOATS)
def test_floats_saturate_when_cast(wavekiln, dtype):
    x = np.array([np.nan, -np.inf, -1e30, 1e30, np.inf, 2.9, -0.9], dtype)
    cases = []
    for to in map(np.iinfo, INTEGERS):
        want = np.array([0, to.min, to.min, to.max, to.max, 2, 0], to.dtype)
        cases.append(("cast", ["x"], {"dtype": to.dtype.name}, want))
    wavekiln.check({"x": x}, cases)


def test_complex_integers(wavekiln, noise):
    a, b = noise("i2", 2, 7, 2)
    (ar, ai), (br, bi) = a.T, b.T
    cases = [
        ("mul", ["a", "b"], {}, np.stack([ar * br - ai * bi, ar * bi + ai * br], -1)),
        ("sub", ["a", "b"], {}, a - b),
        ("imag", ["a"], {}, ai),
        ("sum", ["a"], {}, a.sum(0)),
        ("cast", ["a"], {"dtype": "complex64"}, (ar + 1j * ai).astype("c8")),
        ("abs", ["a"], {}, np.hypot(ar, ai)),
    ]
    wavekiln.check({"a": a, "b": b}, cases, dtypes={"a": "cint16", "b": "cint16"})


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_rest_of_npps_functions(wavekiln, noise, dtype):
    x, y = noise(dtype, 2, 300) * 3
    cases = [
        ("square", ["x"], {}, x * x),
        ("cbrt", ["x"], {}, np.cbrt(x)),
        ("atan", ["x"], {}, np.arctan(x)),
        ("add_product", ["x", "y", 3], {}, x + y * 3),
        ("normalize", ["x", 2, "y"], {}, (x - 2) / y),
        ("cauchy", ["x", 2], {}, np.log1p((x / 2) ** 2) / 2),
        ("cauchy_d", ["x", 2], {}, x / (4 + x * x)),
        ("cauchy_d2", ["x", 2], {}, (4 - x * x) / (4 + x * x) ** 2),
    ]
    wavekiln.check({"x": x, "y": y}, cases)
