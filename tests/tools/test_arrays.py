"""NPZ, MATLAB, HDF5 and miniSEED files."""

import subprocess

import h5py
import numpy as np
import pytest
from conftest import ROOT, assert_read, node
from scipy import io, signal

SAMPLES = ROOT / "tests/samples"


def save_hdf5(path, arrays, **options):
    with h5py.File(path, "w") as file:
        for name, x in arrays.items():
            file.create_dataset(name, data=x, **options)


def save_mat_73(path, arrays):
    classes = {"float64": "double", "float32": "single"}
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, x in arrays.items():
            part = x.real.dtype
            file[name] = np.ascontiguousarray(x.T).view(
                [("real", part), ("imag", part)] if x.dtype.kind == "c" else part
            )
            file[name].attrs["MATLAB_class"] = np.bytes_(classes.get(part.name, part.name))
        file["note"] = np.array([[104], [105]], "u2")
        file["note"].attrs["MATLAB_class"] = np.bytes_("char")
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


WRITERS = {
    "plain.npz": lambda path, arrays: np.savez(path, **arrays),
    "packed.npz": lambda path, arrays: np.savez_compressed(path, **arrays),
    "plain.mat": lambda path, arrays: io.savemat(path, arrays | {"note": "hi"}),
    "packed.mat": lambda path, arrays: io.savemat(path, arrays, do_compression=True),
    "v73.mat": save_mat_73,
    "plain.h5": save_hdf5,
    "packed.hdf5": lambda path, arrays: save_hdf5(path, arrays, chunks=True, compression="gzip"),
}


@pytest.mark.cpu
@pytest.mark.parametrize("name", WRITERS)
def test_an_array_is_chosen_by_name_unless_it_is_alone(wavekiln, noise, name):
    arrays = {"echoes": noise("c8", 4, 500), "counts": noise("i2", 2, 3, 40)}
    path = wavekiln.folder / name
    WRITERS[name](path, arrays)
    for key, x in arrays.items():
        assert_read(wavekiln.read(f"{name}:{key}", "--memory=4K"), x)
    said = wavekiln.unreadable(name)
    assert "FILE:NAME" in said and all(key in said for key in arrays)
    assert "echoes" in wavekiln.unreadable(f"{name}:echos")

    WRITERS[name](path, {"x": (x := noise("f8", 3, 900))})
    assert_read(wavekiln.read(name), x)
    assert "--rate" in wavekiln("run", wavekiln.chain(), name, "-o", "y.wav", status=1).stderr
    assert name in wavekiln.unreadable(wavekiln.write(name, path.read_bytes()[:-5000]))


@pytest.mark.cpu
def test_a_field_of_a_struct_and_a_column_as_a_signal(wavekiln, noise):
    x = noise("f8", 3000, 1)
    io.savemat(wavekiln.folder / "x.mat", {"EEG": {"data": x, "srate": 250.0}}, do_compression=True)
    assert_read(wavekiln.read("x.mat:EEG.data"), x)
    np.testing.assert_allclose(
        wavekiln.result("psd", "x.mat:EEG.data"), signal.welch(x[:, 0], nperseg=1024)[1], 1e-9
    )


@pytest.mark.cpu
def test_audio_that_libsndfile_saved_as_mat_keeps_its_rate(wavekiln, speech):
    subprocess.run(["sox", speech, "-t", "mat5", "x.mat"], cwd=wavekiln.folder, check=True)
    wavekiln("run", wavekiln.chain(), "x.mat", "-o", "y.wav")
    for got, want in zip(
        io.wavfile.read(wavekiln.folder / "y.wav"), io.wavfile.read(speech), strict=True
    ):
        np.testing.assert_array_equal(got, want)


@pytest.mark.cpu
def test_a_colon_may_be_part_of_a_name(wavekiln):
    np.savez(wavekiln.folder / "12:30.npz", **{"a:b": np.ones(2), "c": np.zeros(2)})
    assert_read(wavekiln.read("12:30.npz:a:b"), np.ones(2))
    assert "no name" in wavekiln.unreadable(wavekiln.save("x.npy", np.ones(2)) + ":a")


@pytest.mark.cpu
@pytest.mark.parametrize("stored, read", [(">f4", "f4"), ("f2", "f4"), ("?", "?"), (">u8", "u8")])
def test_hdf5_types(wavekiln, noise, stored, read):
    x = (noise("f4", 5) > 0).astype(stored)
    save_hdf5(wavekiln.folder / "x.h5", {"run/x": x, "label": "text"})
    assert_read(wavekiln.read("x.h5"), x.astype(read))


@pytest.mark.cpu
def test_hdf5_that_would_give_made_up_values_is_refused(wavekiln):
    layout = h5py.VirtualLayout((4,), "f4")
    layout[:] = h5py.VirtualSource("absent.h5", "x", (4,))
    with h5py.File(wavekiln.folder / "x.h5", "w") as file:
        file.create_virtual_dataset("virtual", layout)
        file.create_dataset("lzf", data=np.zeros(999), compression="lzf")
    assert "other files" in wavekiln.unreadable("x.h5:virtual")
    assert "filter" in wavekiln.unreadable("x.h5:lzf")


def test_hdf5_is_read_and_written_in_blocks_with_its_rate(wavekiln, noise):
    x = noise("c8", 2, 100_000)
    with h5py.File(wavekiln.folder / "x.h5", "w") as file:
        huge = file.create_dataset("iq", (2, 2**36), "c8", chunks=(1, 4096))
        huge[:, -100_000:] = x
        huge.attrs["sample_rate"] = 1e6
    graph = wavekiln.chain(node("end", "slice", "x", start=-100_000, step=4))
    wavekiln("run", graph, "x.h5", "--memory=256K", "-o", "y.h5")
    with h5py.File(wavekiln.folder / "y.h5") as file:
        np.testing.assert_array_equal(file["y"], x[:, ::4])
        assert file["y"].attrs["sample_rate"] == 250_000


@pytest.mark.cpu
def test_a_named_dataset_is_added_and_the_others_are_kept(wavekiln, noise):
    x = noise("f4", 50)
    save_hdf5(wavekiln.folder / "x.h5", {"raw": x, "out/y": np.ones(3)})
    graph = wavekiln.chain(node("less", "neg", "x"))
    assert "all of the file" in wavekiln("run", graph, "x.h5:raw", "-o", "x.h5", status=1).stderr
    wavekiln("run", graph, "x.h5:raw", "-o", "x.h5:/out/y", "-o", "x.h5:again")
    wavekiln("run", graph, "-", "--format=f32", "-o", "x.h5:piped", stdin=x.tobytes())
    before = (wavekiln.folder / "x.h5").read_bytes()
    wavekiln("run", graph, "x.h5:raw", "-o", "x.h5:out", status=1)
    assert (wavekiln.folder / "x.h5").read_bytes() == before
    with h5py.File(wavekiln.folder / "x.h5") as file:
        np.testing.assert_array_equal(
            [file[k] for k in ["raw", "out/y", "again", "piped"]], [x, -x, -x, -x]
        )


def counts(first, count):
    n = np.arange(first, first + count)
    return (n * n * 37 % 2001 - 1000).astype("i4")


@pytest.mark.cpu
def test_miniseed_gives_counts_and_its_rate(wavekiln):
    data = (SAMPLES / "steim.mseed").read_bytes()
    assert_read(
        wavekiln.read(wavekiln.write("XX.TEST..BHZ.D.2024.065", data), "--memory=2K"),
        counts(0, 900),
    )
    assert_read(wavekiln.read(SAMPLES / "floats.mseed"), counts(0, 300).astype("f4"))
    want = signal.welch(counts(0, 900).astype("f8"), 40, nperseg=900)[1]
    np.testing.assert_allclose(wavekiln.result("psd", SAMPLES / "steim.mseed"), want, 1e-9)
    assert "cut off" in wavekiln.unreadable(wavekiln.write("cut.mseed", data[:-100]))
    assert "damaged" in wavekiln.unreadable(
        wavekiln.write("bad.mseed", data[:700] + b"\x81" + data[701:])
    )


@pytest.mark.cpu
def test_miniseed_is_never_joined_across_a_gap(wavekiln):
    path = SAMPLES / "gap.mseed"
    assert "XX.TEST..BHN, XX.TEST..BHZ" in wavekiln.unreadable(path)
    assert_read(wavekiln.read(f"{path}:BHN"), counts(0, 200))
    assert "gap or an overlap before 2024-03-05T00:00:07.5" in wavekiln.unreadable(f"{path}:BHZ")
    assert_read(wavekiln.read(f"{path}:XX.TEST..BHZ#2"), counts(300, 200))
