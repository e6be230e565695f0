"""Files as people save them, and as they get damaged."""

import subprocess

import numpy as np
import pytest
from conftest import node
from scipy.io import wavfile


@pytest.fixture
def identity(wavekiln):
    """The arguments of a graph that copies its input."""
    return wavekiln.graph({"x": 0}, [], ["x"])[:1]


@pytest.mark.parametrize("dtype", ["?", ">i2", "<u8", ">f4", ">c16"])
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3, 4)])
def test_npy_in_both_byte_orders_and_fortran_order(wavekiln, identity, noise, dtype, shape):
    x = np.array(noise(np.dtype(dtype).newbyteorder("="), *shape), dtype, order="F")
    got = wavekiln.result(*identity, wavekiln.save("x.npy", x))
    assert got.shape == shape and got.dtype == x.dtype.newbyteorder("=")
    np.testing.assert_array_equal(got, x)


@pytest.mark.parametrize("version", [(2, 0), (3, 0)])
def test_later_npy_versions(wavekiln, identity, version):
    with open(wavekiln.folder / "a=b.NPY", "wb") as file:
        np.lib.format.write_array(file, np.arange(3), version)
    assert wavekiln.result(*identity, "a=b.NPY").tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.zeros(2, "m8[s]"), "m8"),
        (np.array(["a"]), "'U1'"),
        (np.array([None]), "'O'"),
        (np.zeros(2, "f4,f4"), "records"),
    ],
)
def test_other_npy_types_are_named(wavekiln, identity, array, words):
    assert words in wavekiln.refusal(*identity, wavekiln.save("x.npy", array))


def test_a_false_npy_size_allocates_nothing(wavekiln, identity):
    with open(wavekiln.folder / "x.npy", "wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f4", "fortran_order": False, "shape": (2**50,)}
        )
    assert "cut off" in wavekiln.refusal(*identity, "x.npy")


@pytest.mark.parametrize("name", ["a.wav", "24 bits é.WAV", "a.flac", "a.aiff"])
def test_audio_is_scaled_and_a_cut_is_refused(wavekiln, identity, speech, name):
    path = wavekiln.folder / name
    subprocess.run(["sox", speech, "-b", "24" if "24" in name else "16", path], check=True)
    np.testing.assert_array_equal(wavekiln.result(*identity, name), wavfile.read(speech)[1] / 32768)
    path.write_bytes(path.read_bytes()[:-3000])
    assert f"{name}: it is cut off" in wavekiln.refusal(*identity, name)


@pytest.mark.parametrize("length", [0x7FFFF000, 0xFFFFFFFF])
def test_a_wav_written_to_a_pipe_is_whole(wavekiln, identity, speech, length):
    data = bytearray(speech.read_bytes())
    at = data.index(b"data") + 4
    data[4:8] = data[at : at + 4] = length.to_bytes(4, "little")
    (wavekiln.folder / "piped.wav").write_bytes(data)
    assert wavekiln.result(*identity, "piped.wav").shape == wavfile.read(speech)[1].shape


def test_channels_are_rows_and_the_rate_is_a_parameter(wavekiln):
    wavfile.write(wavekiln.folder / "two.wav", 8000, np.array([[0, 192], [128, 64]], "u1"))
    graph = wavekiln.graph({"x": 0}, [node("y", "mul", "x", "$rate")], ["y"])[0]
    assert wavekiln.result(graph, "two.wav").tolist() == [[-8000, 0], [4000, -4000]]
    assert wavekiln.result(graph, "two.wav", "--rate", 2).tolist() == [[-2, 0], [1, -1]]


def test_files_that_cannot_be_read(wavekiln, identity):
    (wavekiln.folder / "text.wav").write_text("not audio")
    (wavekiln.folder / "folder.npy").mkdir()
    assert "text.wav: cannot read it as audio" in wavekiln.refusal(*identity, "text.wav")
    assert "No such file" in wavekiln.refusal(*identity, "absent.wav")
    assert "directory" in wavekiln.refusal(*identity, "folder.npy")


@pytest.mark.parametrize("bad", ["absent/y.npy", "y.txt", "y.png", "kept.npy", "z=y.npy"])
def test_one_bad_output_leaves_the_others_alone(wavekiln, identity, bad):
    said = wavekiln.refusal(*identity, wavekiln.save("x.npy", np.zeros((99, 2, 2))), "-o", bad)
    assert bad.split("=")[0] in said
