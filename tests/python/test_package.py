"""The Python package, against NumPy and SciPy."""

import inspect
import json
import pickle
import subprocess
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import wavekiln as wk
from conftest import ROOT, assert_close
from scipy import signal
from scipy.io import wavfile


@wk.jit
def compress(x, h):
    return abs(wk.ifft(wk.fft(x) * h))


def compressed(x, h):
    return abs(np.fft.ifft(np.fft.fft(x) * h)).astype("f4")


@pytest.fixture
def pair(noise):
    return noise("c8", 3, 16), noise("c8", 16)


def python(code):
    done = subprocess.run(
        [sys.executable, "-B", "-c", code], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_builtin_graph_on_an_array_and_on_a_file(wavekiln, speech):
    want = wavekiln.result("psd", speech, "--set=size=64")
    audio = wavfile.read(speech)[1].astype("f4") / 32768
    np.testing.assert_allclose(wk.load("psd")(audio, rate=16000, size=64), want, rtol=1e-4)
    np.testing.assert_allclose(wk.load("psd")(speech, size=64), want, rtol=1e-4)
    np.testing.assert_array_equal(wk.load("psd").open(speech)[5:99], audio[5:99])


def test_jit_traces_once_for_each_shape(noise):
    traces = []

    @wk.jit
    def scaled(x, gain, offset=0):
        traces.append(x.shape)
        return {"y": x * gain + offset, "peak": x.max()}

    for size, gain in [(5, 2), (5, 3), (6, 2), (5, 4)]:
        x = noise("f4", size)
        got = scaled(x, np.float32(gain))
        assert_close(got["y"], x * gain)
        assert got["peak"] == x.max()
    assert traces == [(5,), (6,)]
    assert [scaled(np.arange(2), n)["y"].dtype for n in [1, 1.0]] == ["i8", "f8"]


def test_jit_fuses_and_saves(pair, wavekiln):
    assert_close(compress(*pair), compressed(*pair))
    assert compress.explain(*pair).startswith("1 step ")
    compress.trace(wk.Spec((3, 16), "c8"), h=pair[1]).save(wavekiln.folder / "g.json")
    assert_close(
        wavekiln.results("g.json", dict(zip("xh", pair, strict=True)), "y")["y"], compressed(*pair)
    )


def test_operators_and_slicing_are_numpys(noise):
    def everything(x, n):
        table = np.arange(4, dtype="f4")
        return (
            (2 - x) / (x**2 + 1) * table,
            table @ x[0].T,
            -x // 0.25 % 3,
            np.exp(+x),
            np.maximum(x, 0),
            (x <= 0) ^ (x > 1) | ~(x != 2) & (x >= 0),
            (1 << (n & 3)) + (n >> 2),
            x.astype("i4") == 0,
            x.sum(-1),
            np.mean(x, axis=(0, 1), keepdims=True),
            x.argmax(1),
            x.reshape(6, -1),
            x.transpose(1, 0, 2),
            x[1],
            x[-1, ::-2],
            x[..., None, 1],
            x[None, :, 2, None],
            x[:, ..., -1, 1:],
            x[:, [2, 0]],
            x[..., n & 3],
            *x,
        )

    x, n = noise("f4", 2, 3, 4), noise("i4", 5)
    for i, (got, want) in enumerate(zip(wk.jit(everything)(x, n), everything(x, n), strict=True)):
        assert_close(got, want, str(i))


def test_a_repeated_call_heeds_each_arrays_layout(noise):
    square, x = wk.jit(lambda x: x * x), noise("f4", 4, 4)
    odd = np.frombuffer(b"." + x.tobytes(), "f4", offset=1).reshape(4, 4)
    for given in [x, x.T, x.astype(">f4"), x.astype("f8"), odd, x[::-1], wk.to_device(x)] * 2:
        assert_close(np.asarray(square(given)), np.asarray(given) ** 2)


def test_a_repeated_call_follows_the_default_device(noise, monkeypatch):
    square, x = wk.jit(lambda x: x * x), noise("f4", 4)
    square(x)
    other = wk.Device("cpu")
    monkeypatch.setattr(wk._device, "_default", other)
    assert_close(square(x), x * x)
    assert len(other._kept) == 1


def test_ops_run_at_once_on_arrays(noise):
    x = noise("f8", 2, 200)
    assert_close(wk.welch(x, nperseg=16, fs=2), signal.welch(x, 2, nperseg=16)[1], ulps=64)
    assert_close(wk.concat([x, x[:1]]), np.concatenate([x, x[:1]]))
    assert_close(wk.window("hann", 8, dtype=float), signal.get_window("hann", 8))
    assert wk.sum([[1, 2]], axis=1).tolist() == [3]


def test_any_layout_and_dlpack(noise):
    class Foreign:
        def __dlpack__(self, **options):
            return x.__dlpack__(**options)

        def __dlpack_device__(self):
            return x.__dlpack_device__()

    x = noise("f4", 4, 6)
    unaligned = np.frombuffer(b"0" + x.tobytes(), "f4", offset=1).reshape(4, 6)
    for y in [
        x[::-1],
        np.asfortranarray(x),
        np.broadcast_to(x[0], (4, 6)),
        x.astype(">f4"),
        unaligned,
        x[:0],
        x[0, 0],
    ]:
        np.testing.assert_array_equal(wk.neg(y), -y)
    np.testing.assert_array_equal(wk.neg(Foreign()), -x)
    assert wk.imag(np.array([(1, 2)], wk.cint16)).tolist() == [2]


def test_numpy_makes_no_copy_of_a_contiguous_input():
    x = np.ones(1 << 20, "f4")
    wk.sum(x)
    tracemalloc.start()
    assert wk.sum(x) == 1 << 20
    assert tracemalloc.get_traced_memory()[1] < x.nbytes / 8
    tracemalloc.stop()


def test_device_arrays_stay_on_the_device(pair):
    y = compress(wk.to_device(pair[0]), pair[1])
    z = (y * 2)[1:]
    assert isinstance(z, wk.DeviceArray) and (z.shape, z.dtype) == ((2, 16), "f4")
    assert_close(np.asarray(z), 2 * compressed(*pair)[1:])


def test_an_array_larger_than_a_binding_is_split():
    x = np.full((1 << 27) + 5, 3, "u1")
    x[-2] = 7
    assert wk.slice(x, start=3, step=1 << 20).tolist() == [3] * 128 + [7]


def test_a_graph_with_open_sizes_parameters_and_a_graph_inside(noise):
    with wk.Graph() as graph:
        x = graph.input("x", "float32", ["clips", "samples"])
        graph.output("y", wk.load("psd")(x[0] * graph.param("gain", 2), size=16))
    x = noise("f4", 2, 100)
    assert json.loads(graph.to_json())["wavekiln"] == 1
    assert_close(graph(x, gain=3), signal.welch(3 * x[0], nperseg=16)[1])


def test_a_graph_that_grows_after_it_was_asked_about():
    with wk.Graph() as graph:
        x = graph.input("x", "float32", [8])
        graph.output("y", -x)
        assert (graph.inputs, graph.outputs, wk.rfft(x).shape) == (["x"], ["y"], (5,))
    z = graph.input("z", "float64", [2, 1]) + x
    graph.output("w", z)
    assert (graph.inputs, graph.outputs) == (["x", "z"], ["y", "w"])
    assert (z.shape, z.dtype) == ((2, 8), np.float64)


def test_a_stream_yields_as_it_goes(noise):
    x, sos, taken = noise("f4", 3000), signal.butter(2, 0.2, output="sos").astype("f4"), []
    with wk.Graph() as graph:
        graph.output("y", wk.sosfilt(sos, graph.input("x")))
    blocks = (taken.append(block) or block for block in np.split(x, 6))
    results = [(len(taken), y) for y in graph.stream(blocks)]
    assert results[0][0] <= 2
    np.testing.assert_allclose(
        np.concatenate([y for _, y in results]), signal.sosfilt(sos, x), atol=1e-5
    )


def test_a_model(noise):
    data = np.load(ROOT / "tests/import/graphdefs/frozen.npz")
    model = pickle.loads(pickle.dumps(wk.load(ROOT / "tests/import/graphdefs/frozen.pb")))
    for graph in [model, model.convert(data["x"])]:
        np.testing.assert_allclose(graph(data["x"]), data["Identity"], atol=1e-4)


def test_errors_point_at_the_users_line(noise):
    @wk.jit
    def wrong(x):
        return x + x[:2]

    line = inspect.currentframe().f_lineno - 2
    with pytest.raises(wk.Error, match=f"test_package.py line {line}: .* do not broadcast"):
        wrong(noise("f4", 3))
    with pytest.raises(wk.Error, match="norm"):
        wk.fft(noise("f4", 3), norm="orthogonal")
    with pytest.raises(wk.Error, match="float128"):
        wk.fft(noise("g", 3))
    with pytest.raises(wk.Error, match="out of range"):
        wk.gather(noise("f4", 3), [3])
    with pytest.raises(wk.Error, match="logmel"):
        wk.load("logmell")
    with pytest.raises(TypeError, match="wavekiln.where"):
        wk.jit(lambda x: x if x > 0 else -x)(np.float32(1))


def test_pickles(pair):
    compiled = compress.trace(*pair).compile()
    for thing in [compress, compiled.graph, compiled]:
        assert_close(pickle.loads(pickle.dumps(thing))(*pair), compressed(*pair))


def test_threads_share_a_function(noise):
    xs = [noise("c8", 3, 16) for _ in range(32)]
    with ThreadPoolExecutor(8) as pool:
        for x, y in zip(xs, pool.map(lambda x: compress(x, xs[0][0]), xs), strict=True):
            assert_close(y, compressed(x, xs[0][0]))


def test_other_threads_run_during_work(pair):
    """With no switching by time, the other thread runs only if this one lets go of the GIL."""
    compress(*pair)
    go, seen = threading.Event(), []
    other = threading.Thread(target=lambda: seen.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    other.start()
    go.set()
    # Busy cores may keep the other thread waiting through thousands of calls.
    give_up = time.monotonic() + 60
    while not seen and time.monotonic() < give_up:
        compress(*pair)
    ran = bool(seen)
    sys.setswitchinterval(interval)
    other.join()
    assert ran


@pytest.mark.vulkan
def test_use_after_fork_is_an_error(monkeypatch):
    # The validation layer of Vulkan 1.4 hangs when a forked child exits.
    monkeypatch.delenv("WAVEKILN_VALIDATE")
    said = python("""
import os, sys, wavekiln as wk
x = wk.to_device([1.0]) + 1
if os.fork() == 0:
    try:
        x.numpy()
    except RuntimeError as error:
        print(error)
    wk.set_device("cpu")
    sys.exit(int(wk.sum([1, 2]) != 3))
assert os.wait()[1] == 0 and x.numpy() == 2""")
    assert "forked" in said and "spawn" in said


@pytest.mark.cpu
def test_the_cpu_works_in_a_child_forked_after_use(monkeypatch):
    monkeypatch.delenv("WAVEKILN_VALIDATE")
    said = python("""
import multiprocessing, numpy as np, wavekiln as wk
wk.set_threads(2)
wk.all_devices()
audio = np.random.default_rng(0).standard_normal((4, 160000), "f4")
want, kept = wk.load("logmel")(audio), wk.to_device([1.0])
def same(i):
    return np.array_equal(wk.load("logmel")(audio), want) and float((kept + i)[0]) == 1 + i
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(same, range(3)))""")
    assert said == "[True, True, True]\n"


@pytest.mark.cpu
def test_without_vulkan_it_runs_on_the_cpu_and_does_not_warn(monkeypatch, no_vulkan):
    monkeypatch.delenv("WAVEKILN_DEVICE")
    for name, value in (no_vulkan | {"PYTHONWARNINGS": "error"}).items():
        monkeypatch.setenv(name, value)
    said = python("import wavekiln as wk; print(wk.sum([1, 2]), wk.get_device(), wk.all_devices())")
    assert said.startswith("3 <wavekiln.Device cpu> [0: cpu")


@pytest.mark.cpu
def test_set_threads_reaches_open_devices_and_later_ones():
    earlier = wk.Device("cpu")
    default = earlier.threads
    wk.set_threads(5)
    assert (earlier.threads, wk.Device("cpu").threads) == (5, 5)
    with pytest.raises(wk.Error, match="threads must be"):
        wk.set_threads(-1)
    wk.set_threads(0)
    assert earlier.threads == default


@pytest.mark.cpu
def test_the_cpu_reads_strided_arrays_where_they_lie():
    x = np.arange(1 << 20, dtype="i4").reshape(1024, 1024) % 7
    views = [x.T, x[::-1, ::-2], x[3:, 5:900], np.broadcast_to(x[1], x.shape)]
    wants = [y.sum(0) for y in views]
    compiled = wk.jit(lambda y: y.sum(0)).trace(x).compile()
    tracemalloc.start()
    for y, want in zip(views, wants, strict=True):
        np.testing.assert_array_equal(wk.sum(y, axis=0), want)
    np.testing.assert_array_equal(compiled(x.T), wants[0])
    assert tracemalloc.get_traced_memory()[1] < x.nbytes / 8
    tracemalloc.stop()


def test_every_op_has_a_function_and_the_stubs_are_current(wavekiln):
    assert wk.ops.__all__ == [line.split()[0] for line in wavekiln("ops").stdout.splitlines()]
    assert "nperseg" in wk.welch.__doc__ and "hop" in inspect.signature(wk.frame).parameters
    stubs = (ROOT / "tools/python/wavekiln/ops.pyi").read_text()
    assert python((ROOT / "tools/write_stubs.py").read_text()) == stubs


def test_results_and_device_arrays_export_dlpack(noise):
    x = noise("c8", 3, 4)
    there = wk.conj(wk.to_device(x))
    first, second = np.from_dlpack(there), np.from_dlpack(there)
    assert np.shares_memory(first, second) == there.device.info.is_cpu
    there.__dlpack__()  # Nobody takes this one.
    del there
    np.testing.assert_array_equal(first, np.from_dlpack(wk.conj(x)), strict=True)
    assert np.from_dlpack(wk.to_device(x[:0])).shape == (0, 4)
