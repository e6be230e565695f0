"""Rounding, division with a remainder, and the comparisons that go with them, against NumPy."""

import numpy as np
import pytest
from conftest import node


@pytest.mark.parametrize("dtype", ["i1", "i4", "i8", "u2", "u8", "f4", "f8"])
def test_against_numpy(wavekiln, noise, dtype):
    a = noise(dtype, 60)
    b = (np.arange(60) % 15 - 7).astype(dtype)
    if dtype[0] == "f":
        a = np.round(a * 40) / 4
        b[b == 0] = 0.5
    else:
        a[6] = np.iinfo(dtype).min
    a[:3] = b[:3]
    ops = ["floor_divide", "remainder", "not_equal", "less_equal", "greater_equal"]
    cases = [(op, ["a", "b"], {}, getattr(np, op)(a, b)) for op in ops]
    for op in ["floor", "ceil", "round"]:
        cases.append((op, ["a"], {}, getattr(np, op)(a) if dtype[0] == "f" else a))
    cases.append(("prod", ["c"], {"axes": 1}, b.reshape(20, 3).prod(1)))
    cases.append(
        ("arange", [], {"stop": 9, "dtype": np.dtype(dtype).name}, np.arange(9, dtype=dtype))
    )
    wavekiln.check({"a": a, "b": b, "c": b.reshape(20, 3)}, cases)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_fractions_at_every_size(wavekiln, dtype):
    sizes = 2.0 ** np.arange(-2, 55)[:, None] + [0, 0.25, 0.5, 0.75, 1, 1.5]
    a = np.concatenate([sizes.ravel(), -sizes.ravel(), [0.5 - 2**-54, np.inf, np.nan]]).astype(
        dtype
    )
    cases = [(op, ["a"], {}, getattr(np, op)(a)) for op in ["floor", "ceil", "round"]]
    cases.append(
        (
            "pow",
            ["minus_one", "a"],
            {},
            np.where(a == np.trunc(a), 1 - 2 * (a % 2 == 1), np.nan).astype(dtype),
        )
    )
    wavekiln.check({"a": a, "minus_one": -np.ones(1, dtype)}, cases, ulps=0)


def test_a_requirement_fails_the_run(wavekiln):
    nodes = [node("y", "require", "x", "x", message="no zeros, please")]
    assert wavekiln.result(*wavekiln.graph({"x": np.ones(2)}, nodes, ["y"])).tolist() == [1, 1]
    assert "no zeros, please" in wavekiln.refusal(
        *wavekiln.graph({"x": np.arange(2)}, nodes, ["y"])
    )
