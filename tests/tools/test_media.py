"""TIFF, PNG, WAV and CSV files, against other libraries' readers and writers."""

import numpy as np
import pytest
import tifffile
from conftest import node
from PIL import Image
from scipy.io import wavfile


def copy(wavekiln, source, target="out.npy", status=0, op="copy", flags=(), **attrs):
    graph = wavekiln.graph({"x": 0}, [node("y", op, "x", **attrs)], ["y"])[0]
    return wavekiln("run", graph, source, "-o", target, *flags, status=status).stderr


def read(wavekiln, name):
    copy(wavekiln, name)
    return np.load(wavekiln.folder / "out.npy")


@pytest.mark.parametrize(
    "dtype, shape, options",
    [
        ("u1", (37, 50), {"rowsperstrip": 5}),
        ("u2", (5, 37, 50), {"tile": (16, 32), "compression": "zlib", "predictor": True}),
        ("i2", (2, 37, 50), {"byteorder": ">", "bigtiff": True}),
        ("f4", (6, 37, 50), {"imagej": True}),
        ("u1", (37, 50, 3), {"photometric": "rgb"}),
    ],
)
def test_tiff_in(wavekiln, noise, dtype, shape, options):
    x = noise(dtype, *shape)
    tifffile.imwrite(wavekiln.folder / "a.TIF", x, **options)
    np.testing.assert_array_equal(read(wavekiln, "a.TIF"), x, strict=True)


def test_tiff_planes_and_lzw(wavekiln, noise):
    x = noise("u1", 3, 20, 40)
    tifffile.imwrite(
        wavekiln.folder / "planes.tif", x, photometric="rgb", planarconfig="separate", tile=(16, 16)
    )
    Image.fromarray(x[0]).save(wavekiln.folder / "lzw.tiff", compression="tiff_lzw")
    np.testing.assert_array_equal(read(wavekiln, "planes.tif"), np.moveaxis(x, 0, -1))
    np.testing.assert_array_equal(read(wavekiln, "lzw.tiff"), x[0])


@pytest.mark.parametrize("dtype", ["u2", "f4", "i4"])
def test_tiff_out(wavekiln, noise, dtype):
    x = noise(dtype, 3, 7, 9)
    copy(wavekiln, wavekiln.save("x.npy", x), "y.tif")
    np.testing.assert_array_equal(tifffile.imread(wavekiln.folder / "y.tif"), x, strict=True)


@pytest.mark.parametrize(
    "mode, as_mode", [("L", "L"), ("LA", "L"), ("1", "L"), ("P", "RGB"), ("RGBA", "RGB")]
)
def test_png_in(wavekiln, noise, mode, as_mode):
    picture = Image.fromarray(noise("u1", 11, 13, 3)).convert(mode)
    picture.save(wavekiln.folder / "a.png")
    np.testing.assert_array_equal(read(wavekiln, "a.png"), np.array(picture.convert(as_mode)))


def test_png_of_16_bits(wavekiln, noise):
    x = noise("u2", 11, 13)
    Image.fromarray(x).save(wavekiln.folder / "a.png")
    np.testing.assert_array_equal(read(wavekiln, "a.png"), x, strict=True)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("kept", [0, 20, 3000, 7000])
def test_a_picture_that_is_cut_off_is_refused(wavekiln, noise, name, kept):
    path = wavekiln.folder / name
    page = Image.fromarray(noise("u1", 70, 70) if name == "a.tif" else noise("u1", 99, 99))
    page.save(path, save_all=True, append_images=[page] * (name == "a.tif"))
    path.write_bytes(path.read_bytes()[:kept])
    assert name in copy(wavekiln, name, status=1)


def test_unsupported_pictures_are_named(wavekiln, noise):
    Image.fromarray(noise("u1", 8, 8, 3)).convert("CMYK").save(wavekiln.folder / "cmyk.tif")
    assert "colour space" in copy(wavekiln, "cmyk.tif", status=1)
    for side in (8, 9):
        tifffile.imwrite(wavekiln.folder / "mixed.tif", noise("u1", side, side), append=True)
    assert "page 2" in copy(wavekiln, "mixed.tif", status=1)
    assert "complex64" in copy(wavekiln, wavekiln.save("z.npy", noise("c8", 2, 2)), "z.tif", 1)


def test_wav_keeps_samples_and_follows_the_rate(wavekiln, noise):
    x = noise("i2", 500, 2)
    wavfile.write(wavekiln.folder / "in.wav", 44100, x)
    assert "warning" not in copy(wavekiln, "in.wav", "same.wav")
    copy(wavekiln, "in.wav", "slow.wav", op="resample_poly", up=160, down=441)
    rate, same = wavfile.read(wavekiln.folder / "same.wav")
    assert (rate, same.tolist()) == (44100, x.tolist())
    assert wavfile.read(wavekiln.folder / "slow.wav")[0] == 16000


def test_wav_warns_of_clipping_and_needs_a_rate(wavekiln):
    x = wavekiln.save("x.npy", np.array([0.5, 1, -2.5, 3], "f4"))
    assert "--rate" in copy(wavekiln, x, "y.wav", 1)
    assert "2 samples were clipped" in copy(wavekiln, x, "y.wav", flags=["--output-rate", 8000])
    assert wavfile.read(wavekiln.folder / "y.wav")[1].tolist() == [16384, 32767, -32768, 32767]


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8", "i8", "u8"])
def test_csv_reads_back_exactly(wavekiln, noise, dtype):
    x = noise(dtype, 3, 4)
    copy(wavekiln, wavekiln.save("x.npy", x), "y.csv")
    np.testing.assert_array_equal(np.loadtxt(wavekiln.folder / "y.csv", dtype, delimiter=","), x)
