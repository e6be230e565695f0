"""SigMF and raw samples, in and out."""

import json
import tarfile
import zipfile

import numpy as np
import pytest
from conftest import node
from scipy.io import wavfile

DATATYPES = [
    kind + part
    for kind in "rc"
    for part in ["i8", "u8"]
    + [p + order for p in ["i16", "u16", "i32", "u32", "f32", "f64"] for order in ["_le", "_be"]]
]


@pytest.fixture
def copy(wavekiln):
    return wavekiln.graph({"x": np.zeros(1)}, [node("y", "copy", "x")], ["y"])[0]


def stored_type(datatype):
    order = ">" if datatype.endswith("_be") else "<"
    return np.dtype(f"{order}{datatype[1]}{int(datatype[2:].split('_')[0]) // 8}")


def scaled(parts, is_complex):
    full = 1 if parts.dtype.kind == "f" else 2.0 ** (8 * parts.itemsize - 1)
    x = (parts.astype("f8") - (full if parts.dtype.kind == "u" else 0)) / full
    return x.view("c16") if is_complex else x


def write_sigmf(folder, data, datatype, captures=({},), **keys):
    def core(fields):
        return {f"core:{key}": value for key, value in fields.items()}

    meta = {
        "global": core({"datatype": datatype, "version": "1.2.5"} | keys),
        "captures": [core({"sample_start": 0} | capture) for capture in captures],
        "annotations": [],
    }
    (folder / "x.sigmf-meta").write_text(json.dumps(meta))
    (folder / "x.sigmf-data").write_bytes(data)
    return "x.sigmf-meta"


@pytest.mark.parametrize("datatype", DATATYPES)
def test_every_datatype_with_three_channels(wavekiln, copy, noise, datatype):
    stored = stored_type(datatype)
    parts = noise(stored.newbyteorder("="), 600).astype(stored)
    name = write_sigmf(wavekiln.folder, parts.tobytes(), datatype, num_channels=3)
    want = scaled(parts, datatype[0] == "c").reshape(-1, 3).T
    np.testing.assert_allclose(wavekiln.result(copy, name), want, rtol=1e-7)


@pytest.mark.parametrize("ending", ["", ".gz", ".xz", ".zip"])
def test_archives(wavekiln, copy, noise, ending):
    x = noise("c8", 30000)
    write_sigmf(wavekiln.folder, x.tobytes(), "cf32_le")
    path = wavekiln.folder / f"x.sigmf{ending}"
    is_zip = ending == ".zip"
    with zipfile.ZipFile(path, "w") if is_zip else tarfile.open(path, f"w:{ending[1:]}") as archive:
        for name in ["x.sigmf-meta", "x.sigmf-data"]:
            (archive.write if is_zip else archive.add)(wavekiln.folder / name, f"é/{name}")
    np.testing.assert_array_equal(wavekiln.result(copy, path), x)
    path.write_bytes(path.read_bytes()[:100000])
    assert path.name in wavekiln.refusal(copy, path)


def test_headers_and_trailing_bytes_are_passed_over(wavekiln, copy, noise):
    x = noise("f4", 100)
    data = b"abc" + x[:40].tobytes() + b"defgh" + x[40:].tobytes() + b"ij"
    captures = [{"header_bytes": 3}, {"sample_start": 40, "header_bytes": 5}]
    name = write_sigmf(wavekiln.folder, data, "rf32_le", captures, trailing_bytes=2)
    np.testing.assert_array_equal(wavekiln.result(copy, name), x)


@pytest.mark.parametrize(
    ("keys", "word"),
    [
        ({"num_channels": 0}, "core:num_channels"),
        ({"sample_rate": "fast"}, "core:sample_rate"),
        ({"dataset": "../x"}, "same folder"),
        ({"trailing_bytes": 99}, "cut off"),
    ],
)
def test_bad_metadata_is_named(wavekiln, copy, keys, word):
    assert word in wavekiln.refusal(copy, write_sigmf(wavekiln.folder, b"1234", "cu8", **keys))


@pytest.mark.parametrize(
    ("format", "datatype"),
    [("cu8", "cu8"), ("cs8", "ci8"), ("cs16", "ci16"), ("cf32", "cf32"), ("s16", "ri16")],
)
def test_raw_samples_by_extension_or_flag(wavekiln, copy, noise, format, datatype):
    parts = noise(stored_type(datatype), 64)
    for name, flags in [(f"x.{format.upper()}", []), ("x.bin", ["--format", format])]:
        parts.tofile(wavekiln.folder / name)
        want = scaled(parts, datatype[0] == "c")
        np.testing.assert_array_equal(wavekiln.result(copy, name, *flags), want)
    assert "--format" in wavekiln.refusal(copy, "x.bin")


def test_a_capture_that_ends_inside_a_sample_warns(wavekiln, copy):
    (wavekiln.folder / "x.cs16").write_bytes(bytes(43))
    assert "last 3 bytes" in wavekiln("run", copy, "x.cs16", "-o", "y.npy").stderr
    assert np.load(wavekiln.folder / "y.npy").shape == (10,)


def test_two_channels_as_iq(wavekiln, copy, noise):
    parts = noise("i2", 50, 2)
    wavfile.write(wavekiln.folder / "x.wav", 8000, parts)
    np.testing.assert_array_equal(wavekiln.result(copy, "x.wav", "--iq"), scaled(parts, True)[:, 0])


def test_outputs_are_interleaved_and_keep_the_rate(wavekiln, noise):
    x = noise("c8", 2, 300000) / 8
    args = wavekiln.graph({"x": x}, [node("y", "slice", "x", step=2)], ["y"])
    outputs = [f"--output=y.{ending}" for ending in ["sigmf-meta", "cs16", "npy"]]
    wavekiln("run", *args, "--rate=1e6", "--memory=1M", *outputs)
    want = x[:, ::2].T.ravel()
    keys = json.loads((wavekiln.folder / "y.sigmf-meta").read_text())["global"]
    assert [keys[f"core:{k}"] for k in ["datatype", "num_channels", "sample_rate"]] == [
        "cf32_le",
        2,
        5e5,
    ]
    np.testing.assert_array_equal(np.fromfile(wavekiln.folder / "y.sigmf-data", "c8"), want)
    np.testing.assert_array_equal(np.load(wavekiln.folder / "y.npy"), x[:, ::2])
    got = scaled(np.fromfile(wavekiln.folder / "y.cs16", "i2"), True)
    np.testing.assert_allclose(got, want, atol=2**-15)


def test_the_centre_frequency_moves_a_plots_axis(wavekiln, noise):
    pictures = set()
    for centre in [100e6, 433e6]:
        captures = [{"frequency": centre}]
        name = write_sigmf(
            wavekiln.folder, bytes(range(256)) * 32, "cu8", captures, sample_rate=2e6
        )
        wavekiln("run", "psd", name, "-o", "psd.png")
        pictures.add((wavekiln.folder / "psd.png").read_bytes())
    assert len(pictures) == 2
