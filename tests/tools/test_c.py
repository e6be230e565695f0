"""The C interface from another language: Python's ctypes, with NumPy's own DLPack."""

import ctypes as c
import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import ROOT, assert_near, node
from scipy import signal

INVALID, PAST_LIMIT, FAILED = 1, 2, 4


class Tensor(c.Structure):
    _fields_ = [
        ("data", c.c_void_p),
        ("device", c.c_int * 2),
        ("ndim", c.c_int),
        ("dtype", c.c_uint8 * 4),
        ("shape", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("byte_offset", c.c_uint64),
    ]


def python_api(name, result, *parameters):
    return c.PYFUNCTYPE(result, *parameters)((name, c.pythonapi))


def tensors(*arrays):
    """A list of them, and its length."""
    capsules = [x.__dlpack__() for x in arrays]
    pointer = python_api("PyCapsule_GetPointer", c.POINTER(Tensor), c.py_object, c.c_char_p)
    listed = (Tensor * len(arrays))(*(pointer(each, b"dltensor")[0] for each in capsules))
    listed.capsules = capsules
    return listed, len(arrays)


class Taken(c.c_void_p):
    """NumPy takes it over, and calls its deleter."""

    def __dlpack__(self, **_):
        return python_api("PyCapsule_New", c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)(
            self, NAME, None
        )


NAME = b"dltensor"


class Library:
    def __init__(self, path):
        self.raw = c.CDLL(str(path))
        self.raw.wk_last_error.restype = c.c_char_p
        self.device = self.make("device_open", None)

    def call(self, name, *args, status=0):
        got = getattr(self.raw, f"wk_{name}")(*args)
        assert got == status, self.raw.wk_last_error()
        return self.raw.wk_last_error().decode()

    def make(self, name, *args, kind=c.c_void_p):
        handle = kind()
        self.call(name, *args, c.byref(handle))
        return handle

    def graph(self, inputs, *nodes):
        outputs = {each["name"]: each["name"] for each in reversed(nodes)}
        text = {
            "wavekiln": 1,
            "inputs": dict.fromkeys(inputs, {}),
            "nodes": nodes,
            "outputs": outputs,
        }
        return self.make("graph_parse", json.dumps(text).encode())

    def job(self, graph, *arrays):
        job = self.make("compile", graph, self.device, *tensors(*arrays))
        self.raw.wk_graph_free(graph)
        return job


@pytest.fixture(scope="module")
def wk(program):
    return Library(program.with_name("libwavekiln.so"))


@pytest.mark.cpu
def test_it_exports_its_header_and_nothing_else(program):
    library = program.with_name("libwavekiln.so")
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "-j", library], text=True)
    declared = re.findall(r"\b(wk_\w+)\(", (ROOT / "tools/c/c.h").read_text())
    assert {name.split("@")[0] for name in symbols.split()} == {"WAVEKILN_0", *declared}
    header = subprocess.check_output(["readelf", "-d", library], text=True)
    assert "[libwavekiln.so.0]" in header and "vulkan" not in header


def test_tensors_may_lie_in_any_way(wk, noise):
    x, h = noise("c8", 6, 16), noise("f4", 32)[::-2]
    graph = wk.graph("xh", node("bins", "fft", "x"), node("weighted", "mul", "bins", "h"))
    job = wk.job(graph, x, h)
    want = np.fft.fft(x)
    weighted = np.zeros((16, 6), "c8").T
    wk.call("run", job, *tensors(x, h), *tensors(weighted, x))
    assert_near(x, want, dtype="c8")
    assert_near(weighted, want * h, dtype="c8")
    assert "overlaps" in wk.call("run", job, *tensors(x, h), *tensors(x, x), status=INVALID)


def test_threads_share_a_job_but_not_their_errors(wk, noise):
    job = wk.job(wk.graph("x", node("y", "neg", "x")), noise("i4", 999))

    def work(length):
        x, y = np.arange(length, dtype="i4"), np.zeros(999, "i4")
        said = wk.call("run", job, *tensors(x), *tensors(y), status=INVALID * (length != 999))
        return (y == -x).all() if length == 999 else f"[{length}]" in said

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, [999, 1, 999, 2] * 20))


@pytest.mark.vulkan
def test_what_does_not_fit_goes_in_blocks(wk):
    x = np.arange(17_000_000)
    y = np.zeros_like(x)
    wk.call("run", wk.job(wk.graph("x", node("y", "neg", "x")), x), *tensors(x), *tensors(y))
    assert (y == -x).all()


def test_pushes_give_the_whole_result(wk, noise):
    x, h = noise("f4", 3000), noise("f4", 9)
    inputs, count = tensors(x[:400], h)
    inputs[0].data = None
    live = wk.make(
        "live_start", wk.graph("xh", node("y", "convolve", "x", "h")), wk.device, inputs, count
    )
    taken = []
    for block in [*np.array_split(x, 7), None]:
        if block is None:
            wk.call("live_finish", live)
        else:
            wk.call("live_push", live, 0, tensors(block)[0])
        taken.append(wk.make("live_take", live, 0, kind=Taken))
    wk.call("live_finish", live)
    assert not wk.make("live_take", live, 0, kind=Taken)
    assert "finished" in wk.call("live_push", live, 0, tensors(x)[0], status=INVALID)
    wk.raw.wk_live_free(live)
    assert sum(map(bool, taken)) > 4
    assert_near(np.concatenate([np.from_dlpack(y) for y in taken if y]), signal.convolve(x, h))


def test_mistakes_are_statuses_with_messages(wk, noise):
    handle = c.c_void_p(1)
    made = c.byref(handle)
    assert "none.json" in wk.call("graph_load", b"none.json", made, status=FAILED) and not handle
    assert "line 1" in wk.call("graph_parse", b"{", made, status=INVALID)
    assert "NULL" in wk.call("graph_parse", None, made, status=INVALID)
    assert "NULL" in wk.call("graph_load", b"psd", None, status=INVALID)
    assert "size" in wk.call(
        "graph_set", wk.make("graph_load", b"psd"), b"sise", b"1", status=INVALID
    )

    x, places = noise("f4", 3), np.array([3])
    graph = wk.graph("xi", node("y", "gather", "x", "i"))
    assert "has 2" in wk.call("compile", graph, wk.device, *tensors(x), made, status=INVALID)
    job = wk.job(graph, x, places)
    assert "no output 1" in wk.call("job_output", job, 1, c.byref(Tensor()), status=INVALID)
    assert "out of range" in wk.call(
        "run", job, *tensors(x, places), *tensors(x[:1]), status=INVALID
    )
    assert "output 'y'" in wk.call("run", job, *tensors(x, places), *tensors(x), status=INVALID)
    for field, value, word in [
        ("data", None, "no data"),
        ("device", (2, 0), "host's memory"),
        ("ndim", -1, "shape"),
        ("dtype", (2, 24, 1, 0), "24 bits"),
    ]:
        inputs, count = tensors(x, places)
        setattr(inputs[0], field, value)
        said = wk.call("run", job, inputs, count, *tensors(x[:1]), status=INVALID)
        assert "input 'x'" in said and word in said
    huge = wk.graph("", node("y", "zero", shape=[1 << 40, 1 << 40]))
    wk.call("compile", huge, wk.device, None, 0, made, status=PAST_LIMIT)
