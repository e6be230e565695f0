"""More transforms and estimates, against SciPy, Kaldi's and librosa's results, and plain sums."""

import itertools

import numpy as np
import pytest
import scipy.fft
import wavekiln as wk
from conftest import ROOT, assert_near, double, together
from scipy import signal
from scipy.io import wavfile


def test_medians_and_given_windows(noise):
    x, window = noise("f4", 2, 700), np.blackman(50)
    bins = signal.stft(x.T, 1, window, 50, boundary="odd", detrend="linear", axis=0)[2]
    together(
        x,
        [
            (
                lambda x: wk.welch(x, window=window, average="median"),
                signal.welch(x, 1, window, average="median")[1],
            ),
            (
                lambda x: wk.csd(x[0], x[1], nperseg=32, average="median"),
                signal.csd(*x, nperseg=32, average="median")[1],
            ),
            (lambda x: wk.stft(x.T, window=window, boundary="odd", detrend="linear", axis=0), bins),
            (lambda x: wk.istft(wk.stft(x, nperseg=64), length=700), x),
            (lambda x: wk.rfft(x, np.int32([12])), np.fft.rfft(x, 12)),
        ],
    )


def scipys(x, name, type, norm):
    """SciPy before 1.11 scales the wrong end of an orthonormal DST of type 2 or 3."""
    if not (name.endswith("dst") and type in (2, 3) and norm == "ortho"):
        return getattr(scipy.fft, name)(x, type, norm=norm)
    matrix = scipy.fft.dst(np.eye(x.shape[-1]), 2)
    matrix /= np.linalg.norm(matrix, axis=0)
    return x @ (matrix if (name == "dst") == (type == 2) else matrix.T)


def trigonometric(x, norms):
    return [
        (lambda x, c=c: getattr(wk, c[0])(x, type=c[1], norm=c[2]), scipys(double(x), *c))
        for c in itertools.product(["dct", "idct", "dst", "idst"], [1, 2, 3, 4], norms)
    ]


def resampled(x, counts, window=None):
    return [
        (
            lambda x, n=n: wk.resample(x, n, window=window),
            signal.resample(double(x), n, axis=-1, window=window),
        )
        for n in counts
    ]


def test_sines_and_resampling(noise):
    x = noise("f4", 2, 8)
    together(
        x, [*trigonometric(x, ["ortho"])[::2], *resampled(x, [4, 12]), *resampled(x, [5], "hann")]
    )
    assert_near(wk.fftfreq(7, d=0.1, dtype="f8"), np.fft.fftfreq(7, 0.1), 0)
    assert_near(wk.rfftfreq(8, dtype="f8"), np.fft.rfftfreq(8), 0)


@pytest.mark.cpu
@pytest.mark.parametrize("dtype", ["f8", "c16"])
def test_those_at_many_lengths(noise, dtype):
    for n in [2, 3, 8, 15]:
        x = noise(dtype, 2, n)
        counts = [1, 3, 4, 7, 8, 15, 16]
        # Versions of SciPy centre a named window of odd length differently.
        window = noise("f8", n) if n % 2 else ("kaiser", 3)
        together(
            x,
            trigonometric(x, ["backward", "ortho", "forward"])
            + resampled(x, counts)
            + resampled(x, counts, window),
            1e-13,
        )


def test_multitaper(noise):
    for length, width, count in [(9, 1.5, 3), (512, 2.5, 6), (5001, 30, 59)]:
        assert_near(
            wk.dpss(length, width, count, dtype="f8"),
            signal.windows.dpss(length, width, count),
            1e-8,
        )
    x = noise("f4", 2, 200)

    def thomson(length, width, count):
        return np.mean(
            [
                signal.welch(double(x), 50, taper)[1]
                for taper in signal.windows.dpss(length, width, count)
            ],
            0,
        )

    together(
        x,
        [
            (lambda x: wk.multitaper(x, fs=50), thomson(200, 4, 7)),
            (lambda x: wk.multitaper(x, fs=50, NW=2, Kmax=2, nperseg=64), thomson(64, 2, 2)),
        ],
    )


def test_morlet_wavelets(noise):
    x, frequencies = noise("f4", 300), np.array([4, 10, 33.3])
    t = (np.arange(300)[:, None] - np.arange(300)) / (
        widths := 6 * 100 / (2 * np.pi * frequencies)
    )[:, None, None]
    want = np.exp(6j * t - t * t / 2) @ x / np.sqrt(np.sqrt(np.pi) * widths)[:, None]
    assert_near(wk.cwt(x, frequencies, fs=100, w=6), want, dtype="c8")


def test_speech_features_are_those_of_their_libraries(speech):
    x = wavfile.read(speech)[1][8000:12000].astype("f4")
    theirs = np.load(ROOT / "tests/samples/features.npz")
    options = {"rate": 16000, "hop_length": 255, "fmin": 220, "n_bins": 30}
    assert_near(wk.cqt(x, **options), theirs["cqt"], 2e-3)
    assert_near(wk.fbank(x, num_mel_bins=80), theirs["fbank"], 5e-5)
    assert_near(
        wk.fbank(x, snip_edges=False, window_type="hamming", high_freq=-400),
        theirs["fbank_mirrored"],
        5e-5,
    )
    assert_near(wk.mfcc(x, top_db=40), theirs["mfcc"])
    assert_near(wk.power_to_db(x * x, ref=9, top_db=30), theirs["decibels"])


def test_whispers_padding(noise):
    x, logmel = noise("f4", 2, 1000), wk.load("logmel")
    assert_near(wk.pad_or_trim(x, seconds=0.01), x[:, :160], 0)
    assert_near(logmel(x, seconds=0.1), logmel(np.pad(x, [(0, 0), (0, 600)])))


@pytest.mark.parametrize(
    ("dtype", "modes", "eps"),
    [("f4", (25,), 1e-5), ("f8", (8, 13), 1e-11), ("f4", (4, 5, 6), 1e-3)],
)
def test_nufft(noise, dtype, modes, eps):
    points = 3 * noise(dtype, len(modes), 150)
    points[:, :3] = [np.pi, -np.pi, 0]
    complex_type = np.result_type(dtype, "c8")
    values, grid = noise(complex_type, 2, 150), noise(complex_type, 2, *modes)
    numbers = np.stack(np.meshgrid(*(np.arange(n) - n // 2 for n in modes), indexing="ij"), -1)
    waves = np.exp(1j * numbers @ double(points)).reshape(-1, 150)
    assert_near(
        wk.nufft1(points, values, modes, eps=eps),
        (values @ waves.T).reshape(grid.shape),
        5 * eps,
        complex_type,
    )
    assert_near(
        wk.nufft2(points, grid, eps=eps), grid.reshape(2, -1) @ waves.conj(), 5 * eps, complex_type
    )


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda x: wk.welch(x, window=np.ones(9)), "9 values"),
        (lambda x: wk.dct(x[:1], type=1), "2 samples"),
        (lambda x: wk.dpss(8, 4, 2), "below 4"),
        (lambda x: wk.cqt(x, n_bins=200), "below rate / 2"),
        (lambda x: wk.nufft1(x + np.inf, x, 4), "infinite"),
        (lambda x: wk.nufft1(x, x, (4, 4)), "as many sizes"),
        (lambda x: wk.jit(lambda x, n: wk.fft(x, n))(x, np.int32([4])), "must be constant"),
    ],
)
def test_mistakes(noise, call, cause):
    with pytest.raises(wk.Error, match=cause):
        call(noise("f4", 5))
