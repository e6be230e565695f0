"""Jobs that need a whole axis which does not fit, and jobs on several devices."""

import os
import re
import resource
import signal as signals
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import assert_near, double, node
from scipy import fft, ndimage, signal

SOS = signal.butter(4, 0.1, output="sos")


def capped(wavekiln, x, *nodes, memory=1 << 20):
    """The result under a cap, with a part of what waits on the disk."""
    args = [wavekiln.chain(*nodes), wavekiln.save("x.npy", x), f"--memory={memory}"]
    said = wavekiln("run", *args, f"--host-memory={3 * memory}", "--stats", "-o", "y.npy").stderr
    assert int(said.split()[-2]) <= memory
    return np.load(wavekiln.folder / "y.npy")


def on_cpu(*case):
    return pytest.param(*case, marks=pytest.mark.cpu)


@pytest.mark.parametrize(
    ("op", "dtype", "shape", "oracle"),
    [
        ("fft", "c8", [1 << 18], fft.fft),
        ("rfft2d", "f4", [500, 640], fft.rfft2),
        on_cpu("fft", "c8", [200_003], fft.fft),
        on_cpu("fft", "c8", [2 * 100_003], fft.fft),
        on_cpu("ifft", "c16", [3, 3**11], fft.ifft),
        on_cpu("ifft", "c16", [1009 * 211], fft.ifft),
        on_cpu("rfft", "f4", [600_000], fft.rfft),
        on_cpu("rfft", "f8", [3**11], fft.rfft),
        on_cpu("irfft", "c8", [(1 << 18) + 1], fft.irfft),
        on_cpu("fft2d", "c8", [3, 1 << 17], fft.fft2),
        on_cpu("ifft2d", "c8", [1 << 17, 3], fft.ifft2),
        on_cpu("fft3d", "c8", [67, 70, 72], fft.fftn),
        on_cpu("irfft3d", "c8", [66, 70, 65], fft.irfftn),
    ],
)
def test_transforms_keep_their_accuracy(wavekiln, noise, op, dtype, shape, oracle):
    x = noise(dtype, *shape)
    want = oracle(double(x))
    error = np.linalg.norm(capped(wavekiln, x, node("y", op, "x")) - want) / np.linalg.norm(want)
    assert error < (1e-6 if x.real.dtype == "f4" else 5e-15)


def test_a_modular_transform(wavekiln, noise):
    modulus = 2013265921
    x = noise("u4", 3 << 17) % np.uint32(modulus)
    got = capped(wavekiln, x, node("y", "ntt", "x", modulus=modulus))
    assert got[0] == x.sum(dtype="u8") % modulus
    np.testing.assert_array_equal(got, wavekiln.result("chain.json", "x.npy", "--device=cpu"))


WHOLE_AXES = {
    "roll": ([node("y", "roll", "x", shift=123_457)], lambda x: np.roll(x, 123_457)),
    "hilbert": ([node("y", "hilbert", "x")], signal.hilbert),
    "dct": ([node("y", "dct", "x")], fft.dct),
    "transpose": (
        [node("m", "reshape", "x", shape=[750, 800]), node("y", "transpose", "m")],
        lambda x: x.reshape(750, 800).T,
    ),
    "scramble": (
        [
            node("m", "reshape", "x", shape=[3, 200_000]),
            node("t", "transpose", "m"),
            node("y", "reshape", "t", shape=[5, 120_000]),
        ],
        lambda x: x.reshape(3, -1).T.reshape(5, -1),
    ),
    "sosfiltfilt": (
        [
            node("sos", "constant", values=SOS.ravel().tolist(), shape=[2, 6], dtype="float32"),
            node("y", "sosfiltfilt", "sos", "x"),
        ],
        lambda x: signal.sosfiltfilt(SOS, x),
    ),
    "last states": (
        [
            node("sos", "constant", values=SOS.ravel().tolist(), shape=[2, 6], dtype="float32"),
            node("y", "sosfilt", "sos", "x", result="zf"),
        ],
        lambda x: signal.sosfilt(SOS, x, zi=np.zeros((2, 2)))[1],
    ),
    "sort": ([node("y", "sort", "x")], np.sort),
    "argsort": (
        [node("few", "round", "x"), node("y", "argsort", "few")],
        lambda x: np.argsort(x.round(), kind="stable"),
    ),
    "median": ([node("y", "median", "x")], np.median),
    "gather": (
        [node("order", "argsort", "x"), node("y", "gather", "x", "order")],
        np.sort,
    ),
    "compress": (
        [node("high", "greater", "x", 2), node("y", "compress", "high", "x", size=9000)],
        lambda x: x[x > 2][:9000],
    ),
    "peaks": (
        [node("y", "find_peaks", "x", size=9000)],
        lambda x: signal.find_peaks(x)[0][:9000],
    ),
}


@pytest.mark.parametrize(
    "job",
    [job if job in ["roll", "transpose", "sosfiltfilt"] else on_cpu(job) for job in WHOLE_AXES],
)
def test_what_else_needs_a_whole_axis(wavekiln, noise, job):
    nodes, oracle = WHOLE_AXES[job]
    x = noise("f4", 600_000)
    got = capped(wavekiln, x, *nodes)
    assert_near(got, oracle(double(x)), dtype=got.dtype)


def test_a_sort_on_either_device(wavekiln, noise):
    x = noise("i4", 150_000)
    np.testing.assert_array_equal(capped(wavekiln, x, node("y", "sort", "x")), np.sort(x))


@pytest.fixture
def blurred(wavekiln, noise):
    psf = ndimage.gaussian_filter(np.pad(np.ones((1, 1, 1), "f4"), 2), 1)
    stack = signal.fftconvolve(noise("f4", 12, 120, 130) ** 4, psf, "same").astype("f4")
    files = [f"-iimage={wavekiln.save('x.npy', stack)}", f"-ipsf={wavekiln.save('psf.npy', psf)}"]
    return ["deconvolve", *files, "--set=iterations=3"]


def test_deconvolve_in_passes_and_in_tiles(wavekiln, blurred):
    want = wavekiln.result(*blurred, "--device=cpu")
    assert_near(wavekiln.result(*blurred, "--memory=2M"), want, 1e-4)
    # In three iterations, light moves 12 pixels at most.
    assert_near(wavekiln.result(*blurred, "--set=tile=50", "--set=overlap=14"), want, 1e-4)


@pytest.fixture
def long_fft(wavekiln, tmp_path_factory):
    """The command, and its folder for temporary files."""
    with open(wavekiln.folder / "x.cf32", "wb") as sparse:
        sparse.truncate(1 << 29)
    scratch = tmp_path_factory.mktemp("scratch")
    wavekiln.env["TMPDIR"] = str(scratch)
    graph = wavekiln.chain(node("y", "fft", "x"))
    return [wavekiln.path, "run", graph, "x.cf32", "--memory=4M", "-o", "y.npy"], scratch


def assert_nothing_is_left(wavekiln, scratch):
    assert sorted(os.listdir(wavekiln.folder)) == ["chain.json", "x.cf32"]
    assert not os.listdir(scratch)


@pytest.mark.cpu
@pytest.mark.parametrize("number", [signals.SIGINT, signals.SIGKILL])
def test_a_signal_leaves_no_file(wavekiln, long_fft, number):
    command, scratch = long_fft
    with subprocess.Popen(command, cwd=wavekiln.folder, env=wavekiln.env) as process:
        opened = Path(f"/proc/{process.pid}/fd")
        while str(scratch) not in subprocess.getoutput(f"ls -l {opened}"):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(number)
    assert process.returncode != 0
    assert_nothing_is_left(wavekiln, scratch)


@pytest.mark.cpu
def test_a_full_disk_leaves_no_file(wavekiln, long_fft):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 24, 1 << 24))

    command, scratch = long_fft
    done = subprocess.run(
        command, cwd=wavekiln.folder, env=wavekiln.env, preexec_fn=limit, capture_output=True
    )
    assert done.returncode == 1 and b"File too large" in done.stderr
    assert_nothing_is_left(wavekiln, scratch)


def shares(said):
    return [int(count) for count in re.findall(r"(?:blocks|files) on .*: (\d+)", said)]


@pytest.mark.vulkan
@pytest.mark.parametrize("devices", ["cpu,vulkan", "all"])
def test_two_devices_share_the_blocks(wavekiln, noise, devices):
    """It has a halo, a reduction, and an output that must come in order."""
    x = noise("f4", 900_000)
    nodes = node("d", "diff", "x"), node("top", "max", "d"), node("y", "div", "d", "top")
    args = [wavekiln.chain(*nodes), wavekiln.save("x.npy", x), "--memory=256K", "--rate=8000"]
    said = wavekiln("run", *args, "--device", devices, "--stats", "-o", "y.f32").stderr
    assert len(shares(said)) > 1 and min(shares(said)) > 0
    assert_near(np.fromfile(wavekiln.folder / "y.f32", "f4"), np.diff(x) / np.diff(x).max())


@pytest.mark.vulkan
@pytest.mark.parametrize(("op", "oracle"), [("cumsum", np.cumsum), ("fft", fft.fft)])
def test_two_devices_give_the_results_of_one(wavekiln, noise, op, oracle):
    x = noise("c8", 1 << 18)
    args = [wavekiln.chain(node("y", op, "x")), wavekiln.save("x.npy", x), "--memory=1M"]
    assert_near(wavekiln.result(*args, "--device=vulkan,cpu"), oracle(double(x)), dtype="c8")


@pytest.mark.vulkan
def test_two_devices_share_a_folder(wavekiln, noise):
    (wavekiln.folder / "in").mkdir()
    clips = [noise("f4", 999) for _ in range(40)]
    for number, x in enumerate(clips):
        wavekiln.save(f"in/{number}.npy", x)
    graph = wavekiln.chain(node("y", "abs", "x"))
    said = wavekiln("run", graph, "in", "-o", "out", "--device=cpu,vulkan", "--stats").stderr
    assert len(shares(said)) == 2 and sum(shares(said)) == len(clips)
    for number, x in enumerate(clips):
        np.testing.assert_array_equal(np.load(wavekiln.folder / f"out/{number}.npy"), abs(x))


@pytest.mark.vulkan
def test_a_list_of_devices_with_a_fault(wavekiln, noise):
    args = [wavekiln.chain(), wavekiln.save("x.npy", noise("f4", 9))]
    assert "twice" in wavekiln.refusal(*args, "--device=cpu,cpu")
    assert "nothing" in wavekiln.refusal(*args, "--device=cpu,nothing")
