"""Maps round as they are written, fused or not: bit for bit as NumPy's do."""

import random

import numpy as np
import pytest
from conftest import node

BINARY = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "maximum": np.maximum,
    "minimum": np.minimum,
}
UNARY = {"neg": np.negative, "abs": np.abs, "square": np.square}


def run(wavekiln, inputs, nodes, outputs, *flags):
    args = wavekiln.graph(inputs, nodes, outputs)
    wavekiln("run", *args, *flags, *[f"-o{name}={name}.npy" for name in outputs])
    return {name: np.load(wavekiln.folder / f"{name}.npy") for name in outputs}


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_what_a_compiler_would_simplify(wavekiln, dtype):
    x = np.array([1, 1e6, -4, np.nan, np.inf, 3e38], dtype)
    nodes = [
        node("q", "sub", 1, "x"),
        node("floor", "add", "q", 1e-10),
        node("entropy", "log", "floor"),
        node("far", "sub", "x", 1e6),
        node("near", "add", "far", 0.01),
        node("root", "sqrt", "x"),
        node("back", "square", "root"),
        node("zero", "mul", "x", 0),
        node("same", "sub", "x", "x"),
        node("one", "div", "x", "x"),
        node("rest", "remainder", "x", "x"),
        node("single", "cast", "near", dtype="float32"),
        node("again", "cast", "single", dtype="float64"),
    ]
    small, real = x.dtype.type(1e-10), x.dtype.type
    near = (x - real(1e6)) + real(0.01)
    want = {
        "entropy": np.log((1 - x) + small),
        "back": np.square(np.sqrt(x)),
        "near": near,
        "zero": x * 0,
        "same": x - x,
        "one": x / x,
        "rest": x % x,
        "again": near.astype("f4").astype("f8"),
    }
    for name, got in run(wavekiln, {"x": x}, nodes, want).items():
        tolerance = 4 * np.finfo(dtype).eps if name in ["entropy", "back"] else 0
        np.testing.assert_allclose(got, want[name], tolerance, err_msg=name)


def test_two_copies_of_a_product_are_equal(wavekiln, noise):
    nodes = [
        node("p", "mul", "a", "b"),
        node("top", "max", "p", axes=[1], keepdims=True),
        node("gap", "sub", "top", "p"),
        node("y", "sqrt", "gap"),
    ]
    got = run(wavekiln, {"a": noise("f4", 500, 7), "b": noise("f4", 500, 7)}, nodes, ["y"])["y"]
    assert np.all(got.min(axis=1) == 0)


def wild(chance, dtype, count):
    """Values that cancel, overflow, and are no numbers. None leads to a subnormal one."""
    large = np.sqrt(np.finfo(dtype).max) * 4
    pool = [0, 1, -1, 1e6, -1e6, 1e6 + 1, 0.01, 3, large, -large, np.inf, -np.inf, np.nan]
    return np.array(
        [chance.choice([*pool, chance.gauss(0, 1), chance.gauss(0, 1)]) for _ in range(count)],
        dtype,
    )


@pytest.mark.parametrize("seed", range(6))
def test_random_maps_of_wild_data(wavekiln, seed):
    chance, dtype = random.Random(seed), ["f4", "f8"][seed % 2]
    inputs = {name: wild(chance, dtype, 4099) for name in "abc"}
    values, nodes = dict(inputs), []
    # A device may flush a subnormal number, and all that follows from it is then unknown.
    unsure = {name: np.zeros(4099, bool) for name in inputs}
    for name in map("n{}".format, range(24)):
        op = chance.choice([*BINARY, "add", "sub", "mul", *UNARY])
        args = [chance.choice(list(values)[-6:]) for _ in range(2 if op in BINARY else 1)]
        if op in BINARY and chance.random() < 0.3:
            args[chance.randrange(2)] = chance.choice([0, 1, 1e6, 0.01, 3])
        operands = [values.get(x, np.array(0 if x in values else x, dtype)) for x in args]
        y = values[name] = (BINARY | UNARY)[op](*operands)
        # Nor need the greater of 0 and -0 be either.
        is_tie = op.endswith("imum") and (operands[0] == 0) & (operands[1] == 0)
        unsure[name] = (y != 0) & (abs(y) < np.finfo(dtype).tiny) | is_tie
        for x in args:
            unsure[name] |= unsure.get(x, False)
        nodes.append(node(name, op, *args))
    outputs = [f"n{i}" for i in range(3, 24, 4)]
    for flags in [[], ["--no-fuse"]]:
        for name, got in run(wavekiln, inputs, nodes, outputs, *flags).items():
            sure = ~unsure[name]
            np.testing.assert_array_equal(got[sure], values[name][sure], f"{name} {flags}")


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_division_is_exact_over_the_whole_range(wavekiln, noise, dtype):
    a, b = noise(dtype.replace("f", "u"), 2, 200000).view(dtype)
    a[:100000], b[:100000] = noise(dtype, 2, 100000)
    got = run(wavekiln, {"a": a, "b": b}, [node("y", "div", "a", "b")], ["y"])["y"]
    normal = ~np.any([abs(x) < np.finfo(dtype).tiny for x in [a, b, a / b]], axis=0)
    np.testing.assert_array_equal(got[normal], (a / b)[normal])
