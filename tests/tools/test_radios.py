"""The program on a SoapySDR module that replays a file, and on several pipes."""

import json
import os
import signal as signals
import subprocess
import threading

import numpy as np
import pytest
from conftest import node
from scipy import signal

RADIO = "soapy:driver=replay,file=band.cf32,centre=98.4e6"


@pytest.fixture
def band(wavekiln, program):
    """A tone of 1 kHz, on a station at 98.5 MHz."""
    wavekiln.env["SOAPY_SDR_PLUGIN_PATH"] = str(program.parent / "radios")
    t = np.arange(96000) / 480000
    iq = np.exp(2j * np.pi * 1e5 * t + 20j * np.sin(2000 * np.pi * t)).astype("c8")
    wavekiln.write("band.cf32", iq.tobytes())
    return iq


def test_fm_from_a_radio(wavekiln, band):
    said = wavekiln("run", "fm", RADIO, "--frequency", "98.5M", "-o", "out.npy").stderr
    audio = np.load(wavekiln.folder / "out.npy")
    assert (len(audio), abs(np.fft.rfft(audio)).argmax() * 5) == (9600, 1000)
    assert "warning" not in said


def test_overruns_are_counted(wavekiln, band):
    got, said = wavekiln.read(RADIO + ",overrun=5", "--gain", 20)
    np.testing.assert_allclose(got, 10 * band, atol=1e-5)
    assert "overrun 1:" in said
    assert "5 overruns in all" in said


def test_a_duration_and_a_rate_that_the_radio_lacks(wavekiln, band):
    got, said = wavekiln.read(RADIO + ",endless=1", "--duration", 0.05, "--rate", "4M")
    np.testing.assert_array_equal(got, np.tile(band, 2)[:150000])
    assert "3000000 Hz, not 4000000" in said


def test_ctrl_c_keeps_what_a_radio_has_sent(wavekiln, band):
    command = [wavekiln.path, "run", wavekiln.chain(), RADIO + ",endless=1", "-o-", "-oout.npy"]
    with subprocess.Popen(
        command, cwd=wavekiln.folder, env=wavekiln.env, stdout=subprocess.PIPE
    ) as run:
        heard = run.stdout.read(8)
        run.send_signal(signals.SIGINT)
        heard += run.stdout.read()
    assert run.returncode == 0
    assert np.load(wavekiln.folder / "out.npy").tobytes() == heard


def test_faults_of_a_radio_are_named(wavekiln, band):
    assert "STREAM_ERROR" in wavekiln.unreadable(RADIO + ",fails=3")
    assert "cannot open it" in wavekiln.unreadable("soapy:driver=absent")
    assert "no file to replay" in wavekiln.unreadable("soapy:driver=replay,file=absent")
    assert "no effect" in wavekiln.read("band.cf32", "--frequency=1M")[1]


def test_without_soapysdr_only_a_radio_is_refused(wavekiln, band):
    wavekiln.write("libSoapySDR.so.0.8", "This is no library.")
    assert "needs SoapySDR" in wavekiln.unreadable(RADIO, LD_LIBRARY_PATH=str(wavekiln.folder))
    wavekiln.read("band.cf32", LD_LIBRARY_PATH=str(wavekiln.folder))


def test_two_pipes_at_related_rates_come_out_before_they_end(wavekiln, noise):
    inputs = {"fast": noise("f4", 24000), "slow": noise("f4", 16000)}
    nodes = [node("less", "resample_poly", "fast", up=2, down=3), node("y", "add", "less", "slow")]
    wavekiln.graph(inputs, nodes, ["y"])
    has_heard = threading.Event()

    def write(name):
        with open(wavekiln.folder / name, "wb", buffering=0) as pipe:
            pipe.write(inputs[name].tobytes())
            has_heard.wait(300)

    for name in inputs:
        os.mkfifo(wavekiln.folder / name)
        threading.Thread(target=write, args=[name], daemon=True).start()
    flags = [
        "-ifast=fast",
        "-islow=slow",
        "--format=f32",
        "--rate=12k",
        "--input-rate=slow=8k",
        "-o-",
    ]
    with subprocess.Popen(
        [wavekiln.path, "run", "graph.json", *flags],
        cwd=wavekiln.folder,
        env=wavekiln.env,
        stdout=subprocess.PIPE,
    ) as run:
        heard = run.stdout.read(4 * 15000)
        has_heard.set()
        heard += run.stdout.read()
    want = signal.resample_poly(inputs["fast"], 2, 3) + inputs["slow"]
    np.testing.assert_allclose(np.frombuffer(heard, "f4"), want, atol=1e-5)


def test_explain_states_the_latency(wavekiln):
    graph = wavekiln.chain(
        node("h", "firwin", numtaps=21, cutoff=0.1), node("y", "convolve", "x", "h", mode="same")
    )
    flags = ["--shape=9999", "--rate=8k", "--block=0.01"]
    assert "y has a latency of 90 samples (11.25 ms)" in wavekiln("explain", graph, *flags).stdout
    report = json.loads(wavekiln("explain", graph, *flags, "--json").stdout)
    assert report["latency"] == {"input": "x", "block": 80, "samples": {"y": 90}}
    assert (
        "latency"
        not in wavekiln("explain", wavekiln.chain(node("y", "fft", "x")), "--shape=64").stdout
    )
