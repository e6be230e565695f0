"""WAV files whose headers are wrong about their length, in files and on pipes."""

import struct
import subprocess

import numpy as np
import pytest
from conftest import assert_read, node
from scipy.io import wavfile

UNKNOWN = 0xFFFFFFFF
X = (np.arange(4000) * 997 % 60001 - 30000).astype("<i2")
WANT = (X / 32768).astype("f4")
FORMAT = struct.pack("<HHIIHH", 1, 1, 8000, 16000, 2, 16)
TAG = b"LIST\x0c\0\0\0INFOISFT\0\0\0\0"


def riff(size, outer=None, before=b""):
    outer = (size + 36 + len(before)) % 2**32 if outer is None else outer
    start = struct.pack("<4sI8sI", b"RIFF", outer, b"WAVEfmt ", 16)
    return start + FORMAT + before + struct.pack("<4sI", b"data", size)


def rf64(size):
    sizes = struct.pack("<4sIQQQI", b"ds64", 28, size + 72, size, size // 2, 0)
    return b"RF64\xff\xff\xff\xffWAVE" + sizes + riff(UNKNOWN)[12:]


def w64(size):
    guid = bytes.fromhex("f3acd3118cd100c04f8edb8a")
    start = b"riff" + bytes.fromhex("2e91cf11a5d628db04c10000") + struct.pack("<Q", size + 104)
    chunks = b"fmt " + guid + struct.pack("<Q", 40) + FORMAT + b"data" + guid
    return start + b"wave" + guid + chunks + struct.pack("<Q", size + 24)


RIGHT = {
    "a tag after": riff(8000, 8036 + len(TAG)) + X.tobytes() + TAG,
    "a tag that is cut off": riff(8000, 8036 + len(TAG)) + X.tobytes() + TAG[:-3],
    "an ID3 tag": riff(8000) + X.tobytes() + b"TAG" + bytes(125),
    "an odd chunk": riff(8000, before=b"note\3\0\0\0abc\0") + X.tobytes(),
    "an odd chunk with no padding": riff(8000, before=b"note\3\0\0\0abc") + X.tobytes(),
    "RF64": rf64(8000) + X.tobytes(),
    "Wave64": w64(8000) + X.tobytes(),
}
WRONG = {
    "zero": riff(0, 0),
    "zero in a whole header": riff(0),
    "stale": riff(2000),
    "FFmpeg's": riff(UNKNOWN, UNKNOWN),
    "SoX's": riff(0x7FFFF000),
    "arecord's": riff(0x80000000),
    "RF64 of zero": rf64(0),
    "stale Wave64": w64(2000),
}


@pytest.mark.cpu
@pytest.mark.parametrize("case", RIGHT)
def test_what_is_not_samples_is_left_out(wavekiln, case):
    assert_read(wavekiln.read(wavekiln.write("x.wav", RIGHT[case])), WANT)
    assert_read(wavekiln.read("-", stdin=RIGHT[case]), WANT)


@pytest.mark.cpu
@pytest.mark.parametrize("case", WRONG)
def test_every_sample_is_read_whatever_the_header_says(wavekiln, case):
    data = WRONG[case] + X.tobytes()
    assert_read(wavekiln.read(wavekiln.write("x.wav", data)), WANT, "its header")
    assert_read(wavekiln.read("-", stdin=data), WANT, "its header" if "stale" in case else None)


@pytest.mark.cpu
@pytest.mark.parametrize("header", [riff(8002), riff(3 << 30), rf64(9000), w64(9000)])
def test_a_cut_is_refused(wavekiln, header):
    assert "cut off" in wavekiln.unreadable(wavekiln.write("x.wav", header + X.tobytes()))
    assert "cut off" in wavekiln.unreadable("-", stdin=header + X.tobytes())


@pytest.mark.cpu
def test_files_that_are_joined_are_refused(wavekiln):
    assert "several WAV" in wavekiln.unreadable(
        wavekiln.write("x.wav", 2 * (riff(8000) + X.tobytes()))
    )


@pytest.mark.parametrize("stated, size", [(8000, 2**32 + 8000), (0x7FFFF000, 2**31 + 8000)])
def test_gigabytes_past_the_size_are_read_and_the_tag_is_not(wavekiln, stated, size):
    with open(wavekiln.folder / "long.wav", "wb") as sparse:
        sparse.write(riff(stated))
        sparse.seek(44 + size - X.nbytes)
        sparse.write(X.tobytes() + TAG)
    graph = wavekiln.chain(node("end", "slice", "x", start=size // 2 - len(X)))
    np.testing.assert_array_equal(wavekiln.result(graph, "long.wav"), WANT)


@pytest.mark.cpu
@pytest.mark.parametrize(
    "options", ["-b 8", "-b 24", "-b 32", "-e float -b 64", "-B", "-B -b 24", "-e mu-law"]
)
def test_each_encoding_is_read_as_sox_reads_it(wavekiln, noise, options):
    wavfile.write(wavekiln.folder / "in.wav", 8000, noise("f4", 501, 3) / 9)
    subprocess.run(["sox", "in.wav", *options.split(), "x.wav"], cwd=wavekiln.folder, check=True)
    raw = subprocess.check_output(["sox", "x.wav", "-t", "f64", "-L", "-"], cwd=wavekiln.folder)
    want = np.frombuffer(raw).reshape(-1, 3).T
    for got, said in [
        wavekiln.read("x.wav"),
        wavekiln.read("-", stdin=(wavekiln.folder / "x.wav").read_bytes()),
    ]:
        np.testing.assert_allclose(got, want, 0, 1e-7)
        assert not said


@pytest.mark.cpu
def test_mu_law_whose_size_was_left_zero(wavekiln, speech):
    subprocess.run(["sox", speech, "-e", "mu-law", "x.wav"], cwd=wavekiln.folder, check=True)
    want = wavekiln.read("x.wav")[0]
    data = bytearray((wavekiln.folder / "x.wav").read_bytes())
    at = data.index(b"data") + 4
    data[4:8] = data[at : at + 4] = bytes(4)
    assert_read(wavekiln.read(wavekiln.write("x.wav", data)), want, "its header")


def test_a_pipe_gives_its_rate_and_its_channels(wavekiln, noise):
    wavfile.write(wavekiln.folder / "x.wav", 44100, x := noise("i2", 3000, 2))
    data = (wavekiln.folder / "x.wav").read_bytes()
    wavekiln("run", wavekiln.chain(), "-", "--iq", "-o", "y.wav", stdin=data)
    rate, y = wavfile.read(wavekiln.folder / "y.wav")
    assert (rate, y.tolist()) == (44100, x.tolist())
    assert "WAV header" in wavekiln.read("-", "--format=s16", stdin=data)[1]
    assert "--format" in wavekiln.unreadable("-", stdin=x.tobytes())


@pytest.mark.cpu
@pytest.mark.parametrize(
    "format, dtype, bits",
    [("u8", "u1", 8), ("s24", "i4", 24), ("s32", "i4", 32), ("f32", "f4", 32)],
)
def test_output_format_chooses_the_samples(wavekiln, noise, format, dtype, bits):
    x = noise("f4", 2, 101) / 9
    wavekiln(
        "run",
        wavekiln.chain(),
        wavekiln.save("x.npy", x),
        "--rate=8k",
        f"--output-format={format}",
        "-o",
        "y.wav",
    )
    y = wavfile.read(wavekiln.folder / "y.wav")[1].T
    assert y.dtype == dtype
    full = 1 if dtype == "f4" else 2.0 ** (8 * y.itemsize - 1)
    np.testing.assert_allclose(y / full - (dtype == "u1"), x, 0, 2.0**-bits)
