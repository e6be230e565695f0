"""Each built-in job recovers a known answer."""

import json

import gallery
import numpy as np
import pytest
import scenes
import tifffile
from conftest import ROOT
from scipy import signal
from scipy.io import wavfile


def error(got, want):
    return np.linalg.norm(got - want) / np.linalg.norm(want)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, cache, program):
    """Where the gallery's commands have run."""
    folder = tmp_path_factory.mktemp("gallery")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(cache))
        patch.setenv("WAVEKILN_VALIDATE", "1")
        gallery.main(folder, program)
    return folder


def test_the_gallery_has_each_picture(folder):
    assert {p.name for p in folder.glob("*.png")} == {
        p.name for p in (ROOT / "docs/gallery").iterdir()
    }


def test_phase_retrieval_finds_the_photo(folder):
    assert error(np.load(folder / "found.npy"), scenes.photo()) <= 1e-4


def test_psd_is_welchs(folder):
    want = signal.welch(
        scenes.radio().astype("c16"), scenes.RADIO_RATE, nperseg=1024, return_onesided=False
    )[1]
    np.testing.assert_allclose(np.loadtxt(folder / "psd.csv"), np.fft.fftshift(want), 1e-3)


def test_the_waterfall_follows_the_sweep(wavekiln, folder):
    db = wavekiln.result("waterfall", folder / "radio.npy", "--set", "height=50")
    seconds = (np.arange(len(db)) + 0.5) / len(db) * len(scenes.speech()) / 48000
    hertz = (db[:, 200:500].argmax(1) + 200 - 512) / 1024 * scenes.RADIO_RATE
    assert 45 <= len(db) <= 50
    np.testing.assert_allclose(hertz, 80_000 * seconds - 260_000, 0, 8000)


def test_fm_gives_back_the_speech(folder):
    rate, audio = wavfile.read(folder / "fm.wav")
    assert rate == 48000
    assert error(audio[99:-99] / 32768 * 83 / 75, scenes.speech()[99:-99]) < 0.06


def test_each_signal_is_in_its_channel(folder):
    level = abs(np.load(folder / "channels.npy"))
    keyed = level[8 - 6].reshape(-1, 600).mean(1)
    np.testing.assert_allclose(keyed[[10, 40, 60]], [0.3, 0, 0.3], 0, 2e-3)
    assert level.mean(1).argmax() == 8 + 4


def test_mfcc_does_not_depend_on_the_rate(wavekiln, folder):
    at_48k = wavekiln.result("mfcc", wavekiln.save("x.npy", scenes.speech()), "--rate", 48000)
    assert error(at_48k, np.load(folder / "mfcc.npy")) < 0.02


def test_range_doppler_finds_the_targets_and_no_others(folder):
    found = np.argwhere(np.loadtxt(folder / "targets.csv", delimiter=","))
    assert found.tolist() == [[row, delay] for row, delay, _ in scenes.TARGETS]


def test_register_finds_the_shift(folder):
    assert tuple(np.loadtxt(folder / "shift.csv")) == scenes.SHIFT


def test_deconvolve_sharpens_a_picture(folder):
    truth = 20 * scenes.cells(200, 420)
    assert error(tifffile.imread(folder / "sharp.tif"), truth) < 0.7 * error(
        tifffile.imread(folder / "blurred.tif"), truth
    )


def test_deconvolve_is_richardson_and_lucy_on_a_stack(wavekiln):
    image, psf = scenes.blurred(scenes.cells(15, 30, 41))
    psf = psf[1:, :, 3:].astype("f8")
    args = [
        "-i",
        "image=" + wavekiln.save("i.npy", image),
        "-i",
        "psf=" + wavekiln.save("p.npy", psf),
    ]

    def back(x):
        return np.flip(signal.fftconvolve(np.flip(x), psf, "same"))

    want = np.ones(image.shape)
    for _ in range(4):
        want *= back(image / signal.fftconvolve(want, psf, "same")) / back(np.ones(image.shape))
    want *= psf.sum()
    assert error(wavekiln.result("deconvolve", *args, "--set", "iterations=4"), want) < 1e-5


@pytest.mark.parametrize(
    "image, psf", [("500x500", "9x9"), ("40x99x99", "9x9x9"), ("3000x3000", "5x5")]
)
def test_deconvolves_memory_does_not_grow(wavekiln, image, psf):
    def memory(iterations):
        shapes = ["--shape", f"image={image}", "--shape", f"psf={psf}"]
        return json.loads(
            wavekiln(
                "explain", "deconvolve", *shapes, "--set", f"iterations={iterations}", "--json"
            ).stdout
        )["device_bytes"]

    assert memory(60) <= memory(10)


def test_a_missing_rate_and_a_wrong_parameter_are_named(wavekiln):
    iq = wavekiln.save("iq.npy", np.ones(999, "c8"))
    assert "--rate" in wavekiln.refusal("fm", iq)
    assert "'channels'" in wavekiln.refusal("channelize", iq, "--set", "chanels=4")


@pytest.mark.parametrize("rate", [250_000, 1_024_000.5, 2_400_001])
def test_fm_takes_any_rate(wavekiln, rate):
    time = np.arange(round(rate / 20)) / rate
    iq = wavekiln.save("iq.npy", np.exp(40j * np.sin(2000 * np.pi * time)).astype("c8"))
    audio = wavekiln.result("fm", iq, "--rate", rate, "--set=deemphasis=0")
    # The phase is differenced, which delays it by half a sample at 240 kHz.
    want = 40 / 83 * np.cos(2000 * np.pi * (np.arange(2400) / 48000 - 0.5 / 240000))
    assert error(audio[99:2300], want[99:2300]) < 0.01


def two_pictures(wavekiln, graph, first, second):
    names = {"register": ["reference", "moved"], "deconvolve": ["image", "psf"]}[graph]
    return [
        graph,
        *[
            f"-i{n}={wavekiln.save(n + '.npy', x)}"
            for n, x in zip(names, [first, second], strict=True)
        ],
    ]


@pytest.mark.parametrize("scale", [1e-25, 1e25])
def test_register_is_right_at_any_scale_or_says_why_not(wavekiln, noise, scale):
    x = noise("f4", 32, 40) * np.float32(scale)
    moved = np.roll(x, (5, -7), (0, 1))
    assert "[5, -7]" in wavekiln("run", *two_pictures(wavekiln, "register", x, moved)).stdout
    for value, cause in [(np.nan, "NaN"), (-np.inf, "infinite")]:
        moved[3, 4] = value
        assert (
            cause in wavekiln("run", *two_pictures(wavekiln, "register", x, moved), status=1).stderr
        )
    assert (
        "blank"
        in wavekiln("run", *two_pictures(wavekiln, "register", x * 0 + 7, x), status=1).stderr
    )


def test_deconvolve_names_what_would_make_it_nan(wavekiln):
    image, psf = np.ones((8, 8), "f4"), np.ones((3, 3), "f4")
    for pair, cause in [((image, 0 * psf), "PSF is all zero"), ((image * np.nan, psf), "NaN")]:
        assert cause in wavekiln.refusal(
            *two_pictures(wavekiln, "deconvolve", *pair), "--set=iterations=1"
        )


@pytest.mark.parametrize("graph", ["spectrogram", "waterfall"])
def test_faint_signals_are_not_lost_under_the_floor(wavekiln, noise, graph):
    x = noise("f4", 2000)
    loud, faint, silent = (
        wavekiln.result(graph, wavekiln.save("x.npy", x * np.float32(s)), "--set=size=64")
        for s in [1, 1e-20, 0]
    )
    np.testing.assert_allclose(faint, loud - 400, 0, 0.01)
    np.testing.assert_allclose(silent, -140, 1e-6)
