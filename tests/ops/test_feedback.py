"""Loops that follow a signal, against what GNU Radio 3.10 gave, and against NumPy.

tools/bench/gnuradio_blocks.py records the former.
"""

import json

import numpy as np
import pytest
from conftest import ROOT, node
from scipy import signal

RECORDED = np.load(ROOT / "tests/samples/gnuradio.npz")
BLOCKS = [name.removesuffix("/call") for name in RECORDED if name.endswith("/call")]


def run(wavekiln, inputs, *nodes):
    names = [each["name"] for each in nodes]
    wavekiln.graph(inputs, nodes, names)
    return wavekiln.results("graph.json", inputs, names).values()


@pytest.mark.parametrize("block", [name for name in BLOCKS if "symbol" not in name])
def test_as_gnu_radio(wavekiln, block):
    op, attrs = json.loads(str(RECORDED[f"{block}/call"]))
    [got] = run(wavekiln, {"x": RECORDED[f"{block}/x"]}, node("y", op, "x", **attrs))
    np.testing.assert_allclose(got, RECORDED[f"{block}/y"], atol=2e-5)


def test_symbols_are_gnu_radios_once_both_have_locked(wavekiln):
    results = ["symbols", "count", "slots"]
    nodes = [node(name, "symbol_sync", "x", sps=4, result=name) for name in results]
    symbols, count, slots = run(wavekiln, {"x": RECORDED["symbol_sync_cc/x"]}, *nodes)
    assert (count, len(symbols)) == (375, 500)
    np.testing.assert_array_equal(symbols, [*slots[~np.isnan(slots)], *np.zeros(125)])
    assert np.std(symbols[151:371] - RECORDED["symbol_sync_cc/y"][150:370]) < 0.05


def test_adaptive_filters_are_gnu_radios(wavekiln):
    inputs = {name: RECORDED[f"equalizer/{name}"] for name in ["x", "desired"]}
    nodes = [node(op, op, "x", "desired", taps=7, mu=0.05) for op in ["lms", "nlms"]]
    for op, got in zip(["lms", "nlms"], run(wavekiln, inputs, *nodes), strict=True):
        np.testing.assert_allclose(got, RECORDED[f"equalizer/{op}"], atol=2e-5)


@pytest.mark.parametrize(("dtype", "taps"), [("f8", 1), ("f4", 45), ("c8", 18)])
def test_the_weights_become_the_filter_of_each_line(wavekiln, noise, dtype, taps):
    x, h = noise(dtype, 1500), noise(dtype, 5, taps)
    desired = np.array([signal.lfilter(each, 1, x) for each in h], dtype)
    nodes = [
        node(name, "nlms", "x", "d", taps=taps, mu=1, result=name) for name in ["weights", "error"]
    ]
    weights, error = run(wavekiln, {"x": x, "d": desired}, *nodes)
    np.testing.assert_allclose(weights, h, atol=1e-3)
    np.testing.assert_array_equal(error[:, 0], desired[:, 0])


def test_the_exponential_law_settles_at_any_level(wavekiln):
    x = (np.exp(1j * np.arange(3000))[:, None] * [1e-4, 1, 1e4]).astype("c8")
    [y] = run(
        wavekiln, {"x": x}, node("y", "agc", "x", law="exponential", rate=0.01, reference=3, axis=0)
    )
    np.testing.assert_allclose(abs(y[2500:]), 3, 1e-3)


def test_a_sample_that_is_not_finite_is_passed_over(wavekiln):
    clean = RECORDED["costas_loop_cc 4/x"]
    x = np.insert(clean, [100, 700], [np.nan, np.inf])
    nodes = [
        node("agc", "agc", "x", rate=0.01),
        node("costas", "costas", "x", bandwidth=0.03, order=4),
    ]
    for got, want in zip(
        run(wavekiln, {"x": x}, *nodes), run(wavekiln, {"x": clean}, *nodes), strict=True
    ):
        np.testing.assert_array_equal(np.delete(got, [100, 701]), want)


def test_mix_and_the_pulse(wavekiln, noise):
    x, f = noise("c8", 2, 95), 30 * noise("f8", 95)

    def mixed(frequency):
        each = np.broadcast_to(frequency, np.broadcast_shapes(np.shape(frequency), (95,)))
        return (x * np.exp(2j * np.pi * (np.cumsum(each, -1) - each) / 8)).astype("c8")

    inputs = {"x": x, "f": f, "slow": f[:10], "lines": f[:3].reshape(3, 1, 1)}
    cases = [
        ("mix", ["x", "f"], {"fs": 8}, mixed(f)),
        ("mix", ["x", 4], {"fs": 8}, mixed(4)),
        ("mix", ["x", "slow"], {"fs": 8, "hold": 10}, mixed(f[:10].repeat(10)[:95])),
        ("mix", ["x", "lines"], {"fs": 8}, mixed(inputs["lines"])),
        (
            "root_raised_cosine",
            [],
            {"sps": 4, "rolloff": 0.25, "span": 10},
            RECORDED["root_raised_cosine"],
        ),
    ]
    wavekiln.check(inputs, cases, ulps=32)


def test_compress(wavekiln, noise):
    x, keeps = noise("i2", 6, 64), noise("?", 6, 64)
    keeps[1], keeps[2] = True, False

    def packed(rows, size):
        return np.array([np.pad(row, (0, size))[:size] for row in rows])

    cases = [
        ("compress", ["keeps", "x"], {}, packed(map(np.compress, keeps, x), 64)),
        ("compress", ["row", "x"], {"size": 9}, packed(x[:, keeps[0]], 9)),
        ("compress", ["column", "x"], {"axis": 0, "size": 8}, packed(x[keeps[:, 0]].T, 8).T),
    ]
    wavekiln.check({"x": x, "keeps": keeps, "row": keeps[0], "column": keeps[:, 0]}, cases)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "words"),
    [
        ("pll", ["x"], {"bandwidth": 0.1}, "must be complex"),
        ("costas", ["x"], {"bandwidth": 0.1, "order": 3}, "2, 4 or 8"),
        ("agc", ["x"], {"rate": 0}, "rate must be positive"),
        ("symbol_sync", ["x"], {"sps": 1}, "from 2 to 4096"),
        ("lms", ["x", "x"], {"taps": 10**6, "mu": 1}, "limit is 65536"),
        ("mix", ["x", "x"], {"hold": 2}, "8 samples need 1 or 4"),
        ("compress", [1, "x"], {}, "must have the shape"),
    ],
)
def test_refusals(wavekiln, op, inputs, attrs, words):
    args = wavekiln.graph({"x": np.ones(8, "f4")}, [node("y", op, *inputs, **attrs)], ["y"])
    assert words in wavekiln.refusal(*args)
