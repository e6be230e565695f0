"""Views against NumPy."""

import itertools

import numpy as np
import pytest
from conftest import node
from numpy.lib.stride_tricks import sliding_window_view


def test_slices_follow_python(wavekiln, noise):
    x = noise("i4", 2, 7)
    cases = []
    for start, stop, step in itertools.product([None, 2, -3, 99], [None, 5, -(2**63)], [1, 3, -2]):
        attrs = {"axis": 1, "start": start, "stop": stop, "step": step}
        cases.append(("slice", ["x"], attrs, x[:, start:stop:step]))
    wavekiln.check({"x": x}, cases)


@pytest.mark.parametrize("mode", ["constant", "reflect", "edge", "wrap"])
def test_pads_of_any_width(wavekiln, noise, mode):
    x = noise("f4", 1, 2, 5)
    cases = []
    for axis, (before, after) in itertools.product(range(3), [(0, 4), (3, 1), (16, 24)]):
        widths = [(before, after) if i == axis else (0, 0) for i in range(3)]
        attrs = {"axis": axis, "before": before, "after": after, "mode": mode}
        # Before 1.25, numpy.pad wraps wrongly when the padding is wider than the data.
        wrapped = x.take(range(-before, x.shape[axis] + after), axis, mode="wrap")
        cases.append(("pad", ["x"], attrs, wrapped if mode == "wrap" else np.pad(x, widths, mode)))
    wavekiln.check({"x": x}, cases)


@pytest.mark.parametrize("dtype", ["u1", "c16"])
def test_other_views(wavekiln, noise, dtype):
    x, at = noise(dtype, 3, 11, 4), np.array([[10, -1], [0, -11]], "i1")
    frames = np.moveaxis(sliding_window_view(x, 4, 1)[:, ::3], -1, 2)
    wavekiln.check(
        {"x": x, "at": at, "none": x[:, :0], "f": np.ones((3, 2, 4), "f4")},
        [
            ("reshape", ["x"], {"shape": [2, -1, 3]}, x.reshape(2, -1, 3)),
            ("broadcast_to", ["x"], {"shape": [2, 3, 11, 4]}, np.broadcast_to(x, (2, 3, 11, 4))),
            ("transpose", ["x"], {}, x.T),
            ("transpose", ["x"], {"perm": [1, -1, 0]}, x.transpose(1, 2, 0)),
            ("swapaxes", ["x"], {"axis1": 0, "axis2": -2}, x.swapaxes(0, 1)),
            ("frame", ["x"], {"length": 4, "hop": 3, "axis": 1}, frames),
            ("roll", ["x"], {"shift": -25, "axis": 1}, np.roll(x, -25, 1)),
            ("roll", ["x"], {"shift": 5}, np.roll(x, 5)),
            ("roll", ["none"], {"shift": 5, "axis": 1}, x[:, :0]),
            ("fftshift", ["x"], {}, np.fft.fftshift(x)),
            ("ifftshift", ["x"], {"axes": [1]}, np.fft.ifftshift(x, 1)),
            (
                "concat",
                ["none", "x", "f", "none", "x"],
                {"axis": 1},
                np.concatenate([x, np.ones((3, 2, 4), "f4"), x], 1),
            ),
            ("pad", ["none"], {"axis": 1, "after": 2}, np.zeros((3, 2, 4), dtype)),
            ("gather", ["x", "at"], {"axis": 1}, x.take(at, 1)),
            ("gather", ["x", -1], {}, x[-1]),
        ],
    )


def test_concat_of_more_parts_than_bindings(wavekiln, noise):
    parts = {f"p{i}": noise("f4", 1 + i % 3) for i in range(70)}
    wavekiln.check(parts, [("concat", list(parts), {}, np.concatenate(list(parts.values())))])


def test_constants(wavekiln):
    wavekiln.check(
        {},
        [
            ("constant", [], {"values": [1, 2.5]}, np.array([1, 2.5], "f4")),
            (
                "constant",
                [],
                {"dtype": "uint64", "shape": [], "values": [2**64 - 1]},
                np.uint64(2**64 - 1),
            ),
            (
                "constant",
                [],
                {"dtype": "complex64", "shape": [2, 1], "values": [[1, 2], 3]},
                np.array([[1 + 2j], [3]], "c8"),
            ),
            (
                "constant",
                [],
                {"dtype": "cint64", "values": [[2**63 - 1, -1]]},
                np.array([[2**63 - 1, -1]]),
            ),
        ],
    )


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "words"),
    [
        ("reshape", ["x"], {"shape": [5, -1]}, "do not make the shape [5, -1]"),
        ("reshape", ["x"], {"shape": [0, -1]}, "do not make the shape"),
        ("reshape", ["x"], {"shape": [-1, -1]}, "only one -1"),
        ("reshape", ["x"], {"shape": [1] * 40 + [-1]}, "41 axes"),
        ("broadcast_to", ["x"], {"shape": [8]}, "does not broadcast"),
        ("transpose", ["x"], {"perm": [0]}, "every axis"),
        ("slice", ["x"], {"step": 0}, "step must not be 0"),
        ("slice", ["x"], {"axis": 2}, "axis 2"),
        ("pad", ["x"], {"before": -1}, "before must be"),
        ("pad", ["x"], {"after": 2**56}, "too large"),
        ("frame", ["x"], {"length": 9, "hop": 1}, "shorter"),
        ("concat", ["x", 1], {}, "may differ only"),
        ("gather", ["x", 4], {}, "out of range"),
        ("gather", ["x", "x"], {}, "must be integers"),
        ("constant", [], {"shape": [3], "values": [1]}, "3 values, not 1"),
        ("constant", [], {"dtype": "int8", "values": [1.5]}, "1.5 does not fit int8"),
        ("window", [], {"kind": "hann", "length": 2**40}, "limit"),
        ("matmul", ["x", "x"], {}, "[4, 8]"),
    ],
)
def test_mistakes_are_named(wavekiln, noise, op, inputs, attrs, words):
    args = wavekiln.graph({"x": noise("f4", 4, 8)}, [node("y", op, *inputs, **attrs)], ["y"])
    said = wavekiln.refusal(*args)
    assert "node 'y'" in said and words in said


def test_an_output_that_no_disk_holds_is_refused_at_once(wavekiln, noise):
    args = wavekiln.graph({"x": noise("f4", 4, 8)}, [node("y", "pad", "x", after=2**50)], ["y"])
    said = wavekiln.refusal(*args)
    assert "output 'y'" in said and "the disk has" in said
