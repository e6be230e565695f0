"""GraphDefs that TensorFlow saved, against the results that it computed."""

import json
import re
from pathlib import Path

import numpy as np
import onnx_nodes
import pytest

FOLDER = Path(__file__).parent / "graphdefs"
MFCC = FOLDER / "mfcc.pb"


def check(wavekiln, graph, name):
    data = dict(np.load(FOLDER / f"{name}.npz"))
    outputs = {key: data.pop(key) for key in list(data) if key.endswith(("_out", "Identity"))}
    for key, got in wavekiln.results(graph, data, outputs).items():
        want = outputs[key]
        assert (got.dtype, got.shape) == (want.dtype, want.shape), key
        floor = (1e-12 if "64" in name else 1e-5) * np.abs(want * 1.0).max(initial=0)
        np.testing.assert_allclose(got * 1.0, want * 1.0, 0, floor, err_msg=key)


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.pb")))
def test_results(wavekiln, name):
    check(wavekiln, FOLDER / f"{name}.pb", name)


def test_the_files_use_every_op_that_is_claimed():
    """An op's name is field 2, after its length. TensorFlow no longer makes the Batch FFTs."""
    data = b"".join(path.read_bytes() for path in FOLDER.glob("*.pb"))
    ops = onnx_nodes.claimed("TensorFlow")
    missing = {op for op in ops if bytes([0x12, len(op)]) + op.encode() not in data}
    assert missing == {op for op in ops if re.match("BatchI?FFT", op)}


def test_the_batch_names_are_aliases(wavekiln, noise):
    def field(number, text):
        return bytes([number << 3 | 2, len(text)]) + text

    dtype = field(5, field(1, b"dtype") + field(2, b"\x30\x08"))
    nodes = [field(1, b"z") + field(2, b"Placeholder") + dtype]
    nodes.insert(0, field(1, b"y") + field(2, b"BatchIFFT2D") + field(3, b"z:0"))
    (wavekiln.folder / "m.pb").write_bytes(b"".join(field(1, each) for each in nodes))
    z = noise("c8", 2, 4, 8)
    got = wavekiln.result("m.pb", wavekiln.save("z.npy", z))
    np.testing.assert_allclose(got, np.fft.ifft2(z), atol=1e-6)


def test_a_converted_graph_has_frames_in_place_of_a_gather(wavekiln):
    wavekiln("convert", MFCC, "--shape=2x1500", "-o", "mfcc.json")
    ops = {node["op"] for node in json.loads((wavekiln.folder / "mfcc.json").read_text())["nodes"]}
    assert "frame" in ops and "gather" not in ops
    check(wavekiln, "mfcc.json", "mfcc")


@pytest.mark.parametrize("shape", ["1x1500", "8x2400000"])
def test_mfcc_fuses(wavekiln, shape):
    report = json.loads(wavekiln("explain", MFCC, "--shape", shape, "--json").stdout)
    assert report["steps"] == 2
    assert "job/stft/rfft" in report["schedule"][0]["nodes"]


def test_a_model_runs_in_blocks(wavekiln, noise):
    x = wavekiln.save("x.npy", noise("f4", 1, 500_000))
    np.testing.assert_allclose(
        wavekiln.result(MFCC, x, "--memory=1M"), wavekiln.result(MFCC, x), atol=1e-4
    )


def test_a_cut_file_is_refused(wavekiln):
    (wavekiln.folder / "cut.pb").write_bytes(MFCC.read_bytes()[:3001])
    assert "cut.pb: it is cut off" in wavekiln.refusal("cut.pb")
