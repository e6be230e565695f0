"""SigMF and raw samples, in and out."""

import json
import tarfile
import zipfile

import numpy as np
import pytest
from conftest import assert_read, node
from PIL import Image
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


@pytest.mark.parametrize("first", [5000, 0])
def test_indices_count_from_the_offset_unless_they_are_below_it(wavekiln, copy, noise, first):
    x = noise("f4", 100)
    data = b"abc" + x[:40].tobytes() + b"defgh" + x[40:].tobytes()
    captures = [{"sample_start": first + at, "header_bytes": n} for at, n in [(0, 3), (40, 5)]]
    name = write_sigmf(wavekiln.folder, data, "rf32_le", captures, offset=5000)
    assert_read(wavekiln.read(name), x, None if first else "core:offset")


def saved_notes(wavekiln, *nodes):
    """Of a recording at 1 MHz with two captures, whose indices start at 7000."""
    captures = [
        {"sample_start": 7000, "frequency": 100e6, "datetime": "2024-03-05T06:07:08.25Z"},
        {"sample_start": 9000, "frequency": 101e6, "global_index": 50000},
    ]
    name = write_sigmf(
        wavekiln.folder,
        bytes(8000),
        "ci8",
        captures,
        sample_rate=1e6,
        offset=7000,
        author="A",
        sha512="00",
    )
    meta = json.loads((wavekiln.folder / name).read_text())
    meta["annotations"] = [
        {"core:sample_start": start, "core:sample_count": 402, "core:label": label}
        | {"core:freq_lower_edge": low, "core:freq_upper_edge": low + 1e4}
        for label, start, low in [
            ("early", 7000, 100.2e6),
            ("near", 8000, 100.2e6),
            ("far", 8000, 99.6e6),
        ]
    ]
    wavekiln(
        "run", wavekiln.chain(*nodes), wavekiln.write(name, json.dumps(meta)), "-o", "y.sigmf-meta"
    )
    return json.loads((wavekiln.folder / "y.sigmf-meta").read_text().replace("core:", ""))


def test_metadata_follows_a_cut_a_shift_and_a_change_of_rate(wavekiln):
    notes = saved_notes(
        wavekiln,
        node("late", "slice", "x", start=500),
        node("half", "resample_poly", "late", down=2),
        node("tuned", "frequency_shift", "half", frequency=-200e3, fs=500e3),
        node("slow", "decimate", "tuned", q=2),
    )
    assert notes["global"] == {
        "author": "A",
        "datatype": "cf32_le",
        "num_channels": 1,
        "sample_rate": 250e3,
        "version": "1.2.0",
    }
    assert notes["captures"] == [
        {"sample_start": 0, "frequency": 100.2e6, "datetime": "2024-03-05T06:07:08.250500000Z"},
        {"sample_start": 375, "frequency": 101.2e6, "global_index": 12500},
    ]
    near = {"sample_start": 125, "sample_count": 101, "label": "near"}
    assert notes["annotations"] == [
        near | {"freq_lower_edge": 100.2e6, "freq_upper_edge": 100.21e6}
    ]


def test_what_is_demodulated_keeps_its_times_but_no_frequency(wavekiln):
    notes = saved_notes(wavekiln, node("envelope", "abs", "x"))
    assert notes["captures"][0] == {"sample_start": 0, "datetime": "2024-03-05T06:07:08.25Z"}
    assert notes["annotations"][1] == {"sample_start": 1000, "sample_count": 402, "label": "near"}


def test_a_tone_is_drawn_at_its_own_frequency_after_tuning_and_decimating(wavekiln):
    tone = np.exp(2j * np.pi * 0.21 * np.arange(40_000)).astype("c8")
    tuned = [
        node("tuned", "frequency_shift", "x", frequency=-200e3, fs="$rate"),
        node("x2", "resample_poly", "tuned", down=10),
    ]
    plots = {"y": {"x": "frequency", "decibels": True}}

    def draw(samples, centre, rate, *nodes):
        name = write_sigmf(
            wavekiln.folder, samples.tobytes(), "cf32_le", [{"frequency": centre}], sample_rate=rate
        )
        graph = wavekiln.chain(
            *nodes, node("power", "welch", "x2", nperseg=100, centered=True), plots=plots
        )
        wavekiln("run", graph, name, "--axes", "-o", "y.csv", "-o", "y.png")
        hertz, power = np.loadtxt(wavekiln.folder / "y.csv", delimiter=",", skiprows=1).T
        assert hertz[power.argmax()] == 100.21e6
        return np.array(Image.open(wavekiln.folder / "y.png"))[470:]  # The axis and its labels.

    plain = np.exp(2j * np.pi * 0.1 * np.arange(4000)).astype("c8")
    np.testing.assert_array_equal(
        draw(tone, 100e6, 1e6, *tuned), draw(plain, 100.2e6, 1e5, node("x2", "copy", "x"))
    )
