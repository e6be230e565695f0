"""The built-in graphs on real speech."""

import json

import numpy as np
import pytest
from scipy import signal
from scipy.io import wavfile


def whisper(audio, mels=80):
    """Whisper's features from their definition, in double precision."""
    top = 15 + 27 * np.log(8) / np.log(6.4)
    edges = np.array(
        [
            m * 200 / 3 if m < 15 else 1000 * 6.4 ** ((m - 15) / 27)
            for m in np.linspace(0, top, mels + 2)
        ]
    )
    bank = [
        np.interp(np.arange(201) * 40, edges[m : m + 3], [0, 2 / (edges[m + 2] - edges[m]), 0])
        for m in range(mels)
    ]
    padded, window = np.pad(audio.astype("f8"), 200, "reflect"), signal.get_window("hann", 400)
    frames = [padded[160 * i : 160 * i + 400] * window for i in range(len(audio) // 160)]
    level = np.log10(np.maximum(np.array(bank) @ abs(np.fft.rfft(frames)).T ** 2, 1e-10))
    return np.maximum(level, level.max() - 8) / 4 + 1


def assert_features(got, want):
    assert got.dtype == "f4"
    np.testing.assert_allclose(got, want, atol=1e-4)


@pytest.fixture
def samples(speech):
    return wavfile.read(speech)[1] / 32768


@pytest.mark.parametrize(
    ("mels", "flags"), [(80, []), (128, ["--set", "mels=128"]), (80, ["--no-fuse"])]
)
def test_speech_matches_whisper(wavekiln, speech, samples, mels, flags):
    assert_features(wavekiln.result("logmel", speech, *flags), whisper(samples, mels))


def test_each_clip_has_its_own_maximum(wavekiln, samples):
    clips = samples[:32002].reshape(2, -1) * [[1], [1e-3]]
    assert_features(
        wavekiln.result("logmel", wavekiln.save("clips.npy", clips)), [whisper(c) for c in clips]
    )


def test_channels_are_averaged(wavekiln, samples):
    stereo = np.stack([samples, samples[::-1]], -1).astype("f4")
    wavfile.write(wavekiln.folder / "stereo.wav", 16000, stereo)
    assert_features(wavekiln.result("logmel", "stereo.wav"), whisper(stereo.mean(-1)))


def test_it_is_fused(wavekiln):
    plan = json.loads(wavekiln("explain", "logmel", "--shape", "audio=4x480000", "--json").stdout)
    assert plan["steps"] <= 4
    assert plan["device_bytes"] <= 4 * (4 * 480000 + 2 * 4 * 80 * 3000) + 2**20


def test_other_rates_are_resampled(wavekiln, samples):
    got = wavekiln.result("logmel", wavekiln.save("x.npy", samples), "--rate", 44100)
    assert_features(got, whisper(signal.resample_poly(samples, 160, 441)))


def test_integers_of_unknown_scale_are_refused(wavekiln, samples):
    assert "int16" in wavekiln.refusal("logmel", wavekiln.save("x.npy", samples.astype("i2")))


def test_spectrogram_of_iq_starts_at_the_lowest_frequency(wavekiln):
    iq = np.exp(-2j * np.pi * np.arange(4096) / 8).astype("c8")
    db = wavekiln.result("spectrogram", wavekiln.save("iq.npy", iq), "--set", "size=256")
    assert db.shape == (256, 33)
    assert db[:, 10].argmax() == 128 - 32
    assert db[:, 10].max() == pytest.approx(0, abs=1e-4)
