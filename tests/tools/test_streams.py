"""Runs in blocks, pipes, and the ways in which a long run ends."""

import contextlib
import json
import os
import pty
import re
import resource
import select
import signal as signals
import subprocess
from subprocess import DEVNULL, PIPE

import numpy as np
import pytest
from conftest import node
from PIL import Image
from scipy import signal
from scipy.io import wavfile

FM = ["run", "fm", "-", "--format", "cu8", "--rate", "2400000"]


def start(wavekiln, *args, **options):
    options = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE} | options
    return subprocess.Popen(
        [wavekiln.path, *args], cwd=wavekiln.folder, env=wavekiln.env, **options
    )


def piped(wavekiln, data, *args):
    with start(wavekiln, *args) as process:
        output, said = process.communicate(data)
    assert process.returncode == 0, said
    return output


@pytest.fixture
def station():
    """Half a second of a tone on FM, as a cheap receiver gives it."""
    z = np.exp(40j * np.sin(2 * np.pi * np.arange(1_200_000) / 2400))
    return (128 + 100 * z.view("f8")).round().astype("u1")


def test_the_cap_holds_and_changes_no_result(wavekiln, noise):
    x = noise("c8", 1_000_000)
    args = ["psd", wavekiln.save("x.npy", x), "--memory=2M"]
    said = wavekiln("run", *args, "--stats", "-o", "psd.npy").stderr
    assert 0 < int(said.split()[-2]) <= 2 << 20
    want = np.fft.fftshift(signal.welch(x.astype("c16"), nperseg=1024, return_onesided=False)[1])
    np.testing.assert_allclose(np.load(wavekiln.folder / "psd.npy"), want, rtol=1e-5)


def test_explain_shows_the_passes_of_a_huge_recording(wavekiln):
    report = json.loads(wavekiln("explain", "logmel", "--shape=1000000000", "--json").stdout)
    assert [each["blocks"] > 10 for each in report["passes"]] == [True, True]
    assert report["device_bytes"] <= 256 << 20
    assert "Pass 2 of 2" in wavekiln("explain", "logmel", "--shape=999999", "--memory=1M").stdout


def test_what_cannot_be_split_is_named_with_its_need(wavekiln, noise):
    nodes = [node("all of it", "histogram", "x", bins=1 << 19, range=[-1, 1])]
    args = wavekiln.graph({"x": noise("f4", 999)}, nodes, ["all of it"])
    said = wavekiln.refusal(*args, "--memory=1M")
    assert "'all of it'" in said and "1 MiB" in said
    wavekiln.result(*args, "--memory", re.search(r"needs about (.*) of device memory", said)[1])


def test_a_picture_is_reduced_on_the_way(wavekiln, noise):
    args = ["run", "spectrogram", wavekiln.save("x.npy", noise("f4", 600_000)), "--set=size=64"]
    wavekiln(*args, "-o", "whole.png")
    wavekiln(*args, "--memory=1M", "-o", "blocks.png")
    a, b = (np.array(Image.open(wavekiln.folder / f"{n}.png"), int) for n in ["whole", "blocks"])
    assert np.abs(a - b).mean() < 0.01


def test_a_pipe_gives_what_a_file_does(wavekiln, station):
    station.tofile(wavekiln.folder / "x.cu8")
    want = wavekiln.result("fm", "x.cu8", "--rate=2400000")
    piped(wavekiln, station.tobytes(), *FM, "-o", "y.wav", "-o", "y.npy")
    np.testing.assert_allclose(np.load(wavekiln.folder / "y.npy"), want, atol=1e-5)
    rate, audio = wavfile.read(wavekiln.folder / "y.wav")
    assert rate == 48000
    np.testing.assert_allclose(audio / 32768, want, atol=1e-4)


def test_live_audio_is_less_than_200_ms_behind(wavekiln, station):
    """The writer is paced by the output, not by a clock: it waits whenever it is 200 ms ahead."""
    audio = b""
    with start(wavekiln, *FM, "-o", "-") as process:
        for sent, piece in enumerate(np.split(station, 50), 1):  # 10 ms each.
            process.stdin.write(piece.tobytes())
            process.stdin.flush()
            while len(audio) // 4 <= (sent - 19) * 480:
                assert select.select([process.stdout], [], [], 120)[0], "it holds back more"
                more = os.read(process.stdout.fileno(), 1 << 16)
                assert more, process.stderr.read()
                audio += more
        audio += process.communicate()[0]
    assert process.returncode == 0
    samples = np.frombuffer(audio, "f4")
    assert len(samples) == 24000
    assert np.abs(np.fft.rfft(samples)).argmax() == 500


def test_an_empty_pipe_is_an_error(wavekiln):
    with start(wavekiln, "run", "logmel", "-", "--format=s16", "-o", "y.npy", stdin=DEVNULL) as run:
        assert b"no samples" in run.communicate()[1]
    assert run.returncode == 1 and not list(wavekiln.folder.iterdir())


def test_ctrl_c_clears_the_progress_bar_and_leaves_no_file(wavekiln):
    with open(wavekiln.folder / "x.cu8", "wb") as sparse:
        sparse.truncate(1 << 34)
    screen, terminal = pty.openpty()
    with start(wavekiln, "run", "psd", "x.cu8", "-o", "y.npy", stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b" left" not in shown:
            shown += os.read(screen, 999)
        process.send_signal(signals.SIGINT)
        with contextlib.suppress(OSError):
            while more := os.read(screen, 999):
                shown += more
    os.close(screen)
    assert process.returncode == 1
    assert b"samples/s" in shown and b"\r\x1b[Kwavekiln: interrupted" in shown
    assert os.listdir(wavekiln.folder) == ["x.cu8"]


@pytest.mark.parametrize("output", ["y.npy", "y.wav", "y.sigmf-meta"])
def test_a_full_disk_leaves_no_file(wavekiln, output):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 21, 1 << 21))

    args = wavekiln.graph({"x": np.zeros(1 << 21, "f4")}, [node("y", "copy", "x")], ["y"])
    before = os.listdir(wavekiln.folder)
    args.append("--memory=256K")  # Mesa 26 keeps device memory in a file, which has the limit too.
    with start(wavekiln, "run", *args, "--rate=8000", "-o", output, preexec_fn=limit) as process:
        assert b"File too large" in process.communicate()[1]
    assert process.returncode == 1 and os.listdir(wavekiln.folder) == before


def test_a_closed_pipe_leaves_no_file(wavekiln, station):
    with start(wavekiln, *FM, "-o", "-", "-o", "y.wav", stdout=PIPE) as process:
        process.stdout.close()
        process.stdout = None
        assert b"standard output" in process.communicate(station.tobytes())[1]
    assert process.returncode == 1 and not os.listdir(wavekiln.folder)


@pytest.mark.parametrize("waits_for", ["its reader", "a header"])
def test_ctrl_c_is_answered_whatever_it_waits_for(wavekiln, waits_for):
    source = wavekiln.save("x.npy", np.zeros(3_000_000, "f4")) if waits_for == "its reader" else "-"
    with start(wavekiln, "run", wavekiln.chain(), source, "-o", "-", "-o", "y.npy") as process:
        if source == "-":  # More than a pipe holds, so it has been reading.
            process.stdin.write(b"RIFF\0\0\0\0WAVEnote\0\0\0\1" + bytes(1 << 20))
        else:
            process.stdout.read(4)
        process.send_signal(signals.SIGINT)
        assert process.wait(120) == 1
    assert not (wavekiln.folder / "y.npy").exists()


def stop_midway(wavekiln, number):
    with start(wavekiln, "run", wavekiln.chain(), "-", "--format=f32", "-o", "y.f32") as process:
        process.stdin.write(bytes(50_000_000))
        process.send_signal(number)
        process.wait()
    return set(os.listdir(wavekiln.folder)) - {"chain.json"}


def test_a_kill_leaves_no_file(wavekiln):
    assert not stop_midway(wavekiln, signals.SIGKILL)


@pytest.mark.cpu
def test_where_every_file_needs_a_name_the_next_run_clears_up(wavekiln, tmp_path_factory):
    shim = tmp_path_factory.mktemp("shim") / "shim.so"
    source = """
        #include <errno.h>
        #include <linux/fcntl.h>
        int openat(int, const char*, int, int);
        int open(const char* path, int flags, int mode) {
          if ((flags & O_TMPFILE) != O_TMPFILE) return openat(AT_FDCWD, path, flags, mode);
          errno = EOPNOTSUPP;
          return -1;
        }"""
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-xc", "-", "-o", shim], input=source, text=True, check=True
    )
    wavekiln.env["LD_PRELOAD"] = str(shim)
    assert len(stop_midway(wavekiln, signals.SIGKILL)) == 1
    assert not stop_midway(wavekiln, signals.SIGTERM)
    wavekiln("run", "chain.json", "-", "--format=f32", "-o", "y.h5", stdin=bytes(8))
    assert sorted(os.listdir(wavekiln.folder)) == ["chain.json", "y.h5"]


def test_a_long_filter_into_welch_under_a_cap(wavekiln, noise):
    x = noise("f4", 1_500_000)
    nodes = (
        node("h", "firwin", numtaps=70001, cutoff=0.5),
        node("low", "convolve", "x", "h"),
        node("p", "welch", "low"),
    )
    got = wavekiln.result(wavekiln.chain(*nodes), wavekiln.save("x.npy", x), "--memory=16M")
    want = signal.welch(signal.fftconvolve(x, signal.firwin(70001, 0.5)))[1]
    np.testing.assert_allclose(got, want, 1e-4, 1e-6)


def test_a_short_part_of_a_long_file_is_all_that_is_read(wavekiln):
    x = np.lib.format.open_memmap(wavekiln.folder / "x.npy", "w+", "f4", (20_000_000,))
    x[-3:] = 1, 2, 3
    x.flush()
    graph = wavekiln.chain(node("end", "slice", "x", start=len(x) - 3))
    said = wavekiln("run", graph, "x.npy", "--stats", "-o", "y.npy").stderr
    assert np.load(wavekiln.folder / "y.npy").tolist() == [1, 2, 3]
    assert int(said.split()[-2]) < 1 << 20
