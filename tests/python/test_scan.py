"""wk.scan, against the same step run by NumPy."""

import json
from collections import namedtuple

import numpy as np
import pytest
import wavekiln as wk
from scipy import signal


def by_numpy(step, state, xs):
    ys = []
    for x in xs:
        state, y = step(state, x)
        ys.append(y)
    return state, np.array(ys)


def assert_as_numpy(step, init, xs, tolerance=2e-5):
    for got, want in zip(wk.scan(step, init, xs), by_numpy(step, init, xs), strict=True):
        np.testing.assert_allclose(got, want, tolerance, tolerance)


def track(state, sample):
    phase, speed = state
    error = (sample * np.exp(-1j * phase)).imag
    return (np.remainder(phase + speed + 0.1 * error, 2 * np.pi), speed + 0.002 * error), error


def test_a_phase_locked_loop(noise):
    x = (np.exp(0.02j * np.arange(3000) + 1j) + noise("c16", 3000) / 10).astype("c8")
    assert_as_numpy(track, (0.0, 0), x, 1e-4)
    assert wk.scan(track, (0.0, 0), x)[1].dtype == "f4"


def test_the_same_loop_unrolled(noise):
    def unrolled(x):
        state, errors = (np.float32(0), np.float32(0)), []
        for i in range(24):
            state, error = track(state, x[i])
            errors.append(error)
        return errors

    x = noise("c8", 24, 5)
    np.testing.assert_allclose(wk.jit(unrolled)(x), unrolled(x), atol=1e-5)


# The first fits a thread, the second shared memory, and the third neither.
@pytest.mark.parametrize("size", [3, 50, 9000])
def test_a_state_that_is_a_vector(noise, size):
    def step(state, x):
        state = 0.9 * state[::-1] + x - state.mean()
        return state, state.max()

    assert_as_numpy(step, noise("f4", size), noise("f4", 40, size))


def test_a_recurrent_layer_reads_the_operands_around_it(noise):
    def layer(scan, w, xs):
        def step(h, x):
            h = np.sin(w @ h / 9 + x)
            return h, h[:5]

        return scan(step, np.zeros(33, "f4"), xs)

    w, xs = noise("f4", 33, 33), noise("f4", 60, 33)
    got = wk.jit(lambda w, xs: layer(wk.scan, w, xs))(w, xs)
    for own, want in zip(got, layer(by_numpy, w, xs), strict=True):
        np.testing.assert_allclose(own, want, atol=1e-5)


@pytest.mark.parametrize("lines", [1, 3, 37])
def test_lines_are_stepped_apart(noise, lines):
    def step(state, x):
        return state[::-1] * x, state.argmax()

    init, xs = noise("f4", lines, 3), noise("f4", lines, 9)
    got = wk.scan(step, init, xs, batch_axes=1)
    for line in range(lines):
        for own, want in zip(got, by_numpy(step, init[line], xs[line]), strict=True):
            np.testing.assert_array_equal(own[line], want)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i8", "f8", "c16"])
def test_two_states_swap(noise, dtype):
    def step(state, x):
        return (state[1], state[0] + x), state[0]

    assert_as_numpy(step, tuple(noise(dtype, 2, 4)), noise(dtype, 7, 4), 0)


def test_trees_a_length_and_reverse(noise):
    Pair = namedtuple("Pair", "total count")
    x = noise("f4", 9)

    def step(state, x):
        return Pair(state.total + x["a"] * x["b"], state.count + 1), {
            "so_far": state.total,
            "none": None,
        }

    last, ys = wk.scan(step, Pair(0, 0), {"b": x, "a": x}, reverse=True)
    assert (last.count, last.count.dtype, last.total.dtype, ys["none"]) == (9, "i8", "f4", None)
    np.testing.assert_allclose(ys["so_far"], np.cumsum(x[::-1] ** 2)[::-1] - x**2, atol=1e-5)
    assert list(wk.scan(lambda s, _: ((s[1], s[0] + s[1]), s[0]), (0, 1), length=7)[1]) == [
        0,
        1,
        1,
        2,
        3,
        5,
        8,
    ]
    last, ys = wk.scan(lambda s, x: (s + x, s), np.float32(3), x[:0])
    assert (last, ys.shape) == (3, (0,))


def test_a_step_looks_up_by_its_state():
    table = np.array([[1, 2], [2, 0], [0, 1]], "i4")

    def step(state, bit):
        return wk.gather(wk.gather(table, state), bit), state

    bits = np.array([0, 1, 1, 0, 0, 1, 0], "i4")
    assert list(wk.scan(step, np.int32(0), bits)[1]) == [0, 1, 0, 2, 0, 1, 0]
    with pytest.raises(wk.Error, match="out of range"):
        wk.scan(step, np.int32(0), bits + 1)


def test_a_step_holds_transforms_scans_filters_and_loops(noise):
    sos = signal.butter(2, 0.3, output="sos").astype("f4")

    def ours(state, x):
        state = wk.irfft(wk.rfft(state / 2 + x) * np.complex64(0.5j), fft_length=6) + wk.cumsum(x)
        return state, wk.sosfilt(sos, state) + wk.scan(lambda s, x: (s / 2 + x, s), 0.0, state)[1]

    def theirs(state, x):
        state = np.fft.irfft(np.fft.rfft(state / 2 + x) * 0.5j, 6) + np.cumsum(x)
        return state, signal.sosfilt(sos, state) + signal.lfilter([0, 1], [1, -0.5], state)

    init, xs = noise("f4", 6), noise("f4", 5, 6)
    np.testing.assert_allclose(wk.scan(ours, init, xs)[1], by_numpy(theirs, init, xs)[1], atol=1e-5)


def test_a_saved_loop_has_any_length_and_a_parameter_and_streams(noise, tmp_path):
    with wk.Graph() as inner:
        decay = inner.param("decay", 0.5)
        inner.output("y", wk.scan(lambda s, x: (s * decay + x,) * 2, 0.0, inner.input("x"))[1])
    with wk.Graph() as graph:
        graph.output("y", inner(inner(graph.input("x")), decay=0.25))
    graph.save(tmp_path / "loop.json")
    assert len(json.loads((tmp_path / "loop.json").read_text())["subgraphs"]) == 4
    x = noise("f4", 900)
    got = np.concatenate(list(wk.load(tmp_path / "loop.json").stream(np.split(x, 3))))
    np.testing.assert_allclose(got, signal.lfilter([1], np.poly([0.5, 0.25]), x), atol=1e-5)


def test_mistakes_are_named(noise):
    x = noise("c8", 5)
    with pytest.raises(wk.Error, match=r"is float32\[\], but the step makes it complex64"):
        wk.scan(lambda s, x: (s + x, s), np.float32(0), x)
    with pytest.raises(TypeError, match="a pair"):
        wk.scan(lambda s, x: s + x, 0.0, x)
    with pytest.raises(TypeError, match="structure of init"):
        wk.scan(lambda s, x: ((s, s), s), 0.0, x)
    with pytest.raises(wk.Error, match="needs a length"):
        wk.scan(lambda s, _: (s, s), 0.0)
    with pytest.raises(wk.LimitError, match="FFT of 2048 points"):
        wk.scan(lambda s, x: (s, wk.fft(x)), 0.0, noise("c8", 2, 2048))
