"""Code that was written for NumPy and SciPy gives under jit what it gives without."""

import numpy as np
import pytest
import scipy.ndimage
import scipy.signal
import wavekiln as wk
from conftest import assert_near
from wavekiln._operators import NUMPY

PICKS = np.array([2, -1, 0])
# Of x [3, 4, 6], its first matrix m [4, 4], and its first row v.
EXPRESSIONS = """
x[0, :, PICKS]; x[:, PICKS, PICKS]; x[PICKS[:, None], ..., PICKS]; x[:, 1, PICKS]
x[:, PICKS[:, None], 2:, None]; x[0, :, np.argmax(v)]; x[np.argsort(v)[:2] % 3, :, 1]
x[:, np.arange(4) > 1]; x[..., 0, [1, 1]]; x[[0], ..., [1], :]; np.where(x > 0, x, 0)
np.clip(x, -1, None); x.clip(min=0, max=1); np.stack([x, x], -1); np.concatenate([m, m], None)
np.vstack([v, v]); np.hstack([m, m]); np.column_stack([v, v]); np.append(m, v); np.atleast_1d(v[0])
np.atleast_2d(v); x[:1].squeeze(); np.squeeze(x[:1], 0); x.ravel(); np.ravel(x); x.flatten()
np.expand_dims(m, (0, -1)); x.swapaxes(0, 2); np.moveaxis(x, 0, -1); np.split(x, 2, 2)[1]
np.flip(x, 1); np.roll(x, (1, 2), (0, 1)); np.roll(m, 1); np.copy(x); np.repeat(m, 2, 0)
np.repeat(m, [1, 0, 2, 1], 1); np.tile(v, (2, 2)); np.broadcast_to(v, (2, 6)); np.take(x, PICKS, 1)
np.take_along_axis(x, np.argsort(x, 1), 1); np.pad(m, 1); np.pad(m, (1, 2), constant_values=(3, 4))
np.pad(m, 2, "symmetric"); np.pad(v, 2, "reflect", reflect_type="odd")
np.lib.stride_tricks.sliding_window_view(x, (2, 3), (1, 2)); np.zeros_like(x); np.ones_like(v, int)
np.full_like(m, 2.5); np.empty_like(v).size + v; np.triu(x, 1); np.tril(m, -1); np.diag(m, 1)
np.diag(v, -1); np.diagonal(x, -1, 2, 1); np.trace(m); np.diff(x, 2, 1); np.diff(v, prepend=v[:1])
np.gradient(x, 0.5, axis=1); np.unwrap(9 * v); np.interp(m, np.sort(v), v)
np.searchsorted(np.sort(v), m); np.sort(x, None); np.partition(v, 2)[2]; np.argpartition(v, 2)[2]
np.median(x, (0, 2)); np.quantile(x, 0.3, 1); np.percentile(x, [10, 90], 0)
np.histogram(x.astype("f8"), 4)[0]; np.any(x > 2, 1); (x > -1).all(0); np.count_nonzero(x > 0)
np.ptp(x, 0); np.var(x, 1, ddof=1); x.std(); np.sum(x, 1, np.float64); np.prod(v)
np.mean(x, keepdims=True); np.amin(x); np.amax(x, 0); np.min(v); np.max(v); np.argmin(x, 1)
np.cumsum(x, 1); np.add.accumulate(m); np.add.reduce(x); np.multiply.reduce(m, 1)
np.minimum.reduce(m); np.maximum.reduce(m); np.subtract.outer(v, m); np.average(x, 2, v * v)
np.cov(x[0]); np.nansum(np.log(x), 1); np.nanmean(np.log(x)); np.nan_to_num(np.log(x), nan=1)
np.isclose(x, x.round(3), atol=2e-4); np.einsum("bij,j->ib", x, v); np.dot(x, x[0].T); m.dot(m)
np.matmul(m, m); np.tensordot(x, x, ([0, 2], [0, 2])); np.inner(x, v); np.outer(v, v)
np.vdot(v * 1j, v); np.polyval([1, 2, 3], v); np.convolve(v[:2], v, "same")
np.correlate(v[:4] * 1j, v, "same"); np.linalg.solve(m, m.T); np.linalg.inv(m)
np.linalg.eigvalsh(m, "U"); abs(np.linalg.eigh(m)[1]); np.linalg.norm(x); np.linalg.norm(x, 1, 2)
np.linalg.norm(v, np.inf); np.fft.rfft(x, n=8); np.fft.irfft(x, 5, 1); np.fft.fft(x, norm="ortho")
np.fft.ifft(v); np.fft.fft2(x); np.fft.ifft2(x, (2, 3)); np.fft.rfft2(m); np.fft.irfft2(x)
np.fft.fftn(x); np.fft.ifftn(x, axes=[1]); np.fft.rfftn(x); np.fft.irfftn(x, (4, 4), (0, 1))
np.fft.fftshift(x, 1); np.fft.ifftshift(v); np.angle(x + 1j, deg=True); np.sinc(x); np.around(x, 1)
np.round(x); np.multiply(v, 2, dtype="f8"); np.real(x * 1j); np.imag(x * 1j); np.invert(x > 0)
np.shape(x)[0] * v
"""
EXPRESSIONS = [text.strip() for line in EXPRESSIONS.split("\n") if line for text in line.split(";")]


def evaluated(text, x):
    return eval(text, globals(), {"x": x, "m": x[0, :, :4], "v": x[0, 0]})


def assert_as_numpy(function, x):
    with np.errstate(all="ignore"):
        want = np.asarray(function(x))
    got = wk.jit(function)(x)
    # NumPy 1 transforms in double, and some functions promote further than they need.
    assert got.dtype.kind == want.dtype.kind
    assert_near(got, want, dtype=got.dtype)


@pytest.mark.cpu
@pytest.mark.parametrize("text", EXPRESSIONS)
def test_functions(noise, text):
    assert_as_numpy(lambda x: evaluated(text, x), noise("f4", 3, 4, 6))


@pytest.mark.cpu
def test_ufuncs_and_that_all_of_the_table_is_tried(noise):
    ufuncs = {
        name: f
        for name in NUMPY
        if isinstance(f := getattr(np, name, getattr(scipy.special, name, None)), np.ufunc)
    }
    for name, ufunc in ufuncs.items():
        x = (
            noise("f4", 2, 9)
            if any(types.startswith("f") for types in ufunc.types)
            else noise("u1", 2, 9) % 7
        )

        def call(x, ufunc=ufunc):
            return ufunc(*x[: ufunc.nin])

        assert_as_numpy(call, x)
        assert wk.jit(call)(x).dtype == call(x).dtype, name
    assert not [
        name for name in NUMPY.keys() - ufuncs.keys() if f".{name}(" not in "".join(EXPRESSIONS)
    ]


def test_a_whole_job_with_assignments(noise):
    def job(x):
        power = np.abs(np.fft.rfft(np.clip(x, -1, 1) * np.hanning(16).astype("f4"))) ** 2
        power[:, 0] = 0
        power[power > 9] = 9
        level = np.zeros_like(power)
        level[1:, ::2] = np.log1p(power[:-1, ::2])
        np.tanh(level, out=level)
        return np.concatenate([level.ravel(), np.median(power, axis=0), power[0, PICKS]])

    assert_as_numpy(job, noise("f4", 5, 16))


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (np.unique, "numpy.unique"),
        (np.linalg.svd, "numpy.linalg.svd"),
        (np.spacing, "numpy.spacing"),
        (np.cumprod, "numpy.cumprod"),
        (np.maximum.accumulate, "numpy.maximum.accumulate"),
        (np.where, "numpy.where"),
        (lambda x: np.add(x, x, where=True), "numpy.add with where="),
        (lambda x: x[x > 0], "use where or compress"),
    ],
)
def test_what_is_not_served_is_named(noise, function, name):
    with pytest.raises((TypeError, IndexError), match=name):
        wk.jit(lambda x: function(x))(noise("f4", 3, 3))


def test_explain_takes_all_that_jit_runs(noise):
    class Model:
        @wk.jit
        def run(self, x, unused, gain=2):
            return x * gain

    x = noise("f4", 8)
    for given in [x, x[::2], wk.to_device(x), np.float32(1), wk.Spec((1 << 30, 3))]:
        assert "map" in Model().run.explain(given, x, gain=3)


def test_numpy_takes_a_device_array_to_the_host_and_flips_are_views(noise):
    x = noise("f4", 1, 4)
    for function in [np.squeeze, np.var, np.cumsum, np.sort]:
        np.testing.assert_array_equal(function(wk.to_device(x)), function(x), strict=True)

    def job(x):
        y = x + 1
        np.flip(y, 1)[0, :1] = 0
        return y.sum(axes=0) if isinstance(y, wk.Operand) else y.sum(0)

    assert_as_numpy(job, x)


def test_reprs(noise):
    assert (
        repr(wk.load("mfcc"))
        == "<wavekiln.Graph audio: float32|float64, coefficients=13, mels=40, rate=16000 -> mfcc>"
    )
    with wk.Graph() as graph:
        x = graph.input("x", "int16", ["clips", 4])
        assert "open" in repr(x) and "float32[2]" in repr(graph.input("h", "f4", [2]) * 2)
        graph.output("y", x + x)
    assert "x: int16[clips, 4]" in repr(graph)
    assert "-> y: int16[3, 4], on " in repr(graph.compile(wk.Spec((3, 4), "i2")))
    assert repr(wk.to_device(np.int32([1, 2]))).endswith("\n[1 2]>") and "\n" not in repr(
        wk.to_device(noise("f4", 9999))
    )


SOS = scipy.signal.butter(3, 0.3, output="sos")
CALLS = """
signal.ellip(3, 1, 40, [5, 9], "stop", fs=50); signal.cheby2(4, 40, 3, analog=True)
signal.butter(3, 0.2, output="zpk")[1:]; signal.cheby1(3, 1, 0.2, "high", output="sos")
signal.iirnotch(5, 9, 50); signal.lfilter([1, 2], 2, x, 0, x[:1])
signal.sosfilt(SOS, x, zi=np.ones((2, 3, 2))); signal.sosfiltfilt(SOS, x)
signal.filtfilt([1, 2], [1, 0.5], x.T, 0, None); signal.savgol_filter(x, 5, 2); signal.medfilt(x)
signal.medfilt2d(x, (1, 5)); signal.detrend(x, bp=[20]); signal.hilbert(x)
signal.upfirdn([1, 2, 3], x, 2, 3, mode="smooth"); signal.resample_poly(x.T, 2, 3, window="hann")
signal.decimate(x, 2); signal.resample(x, 9, np.arange(60), 1, "cosine")
signal.find_peaks(x[0], 0, width=(None, 3))[0]; signal.czt(x, 5)
signal.convolve(x, x[:2, :3], "same"); signal.correlate(x[:2, :30], x, "valid")
signal.fftconvolve(x, x[:1], axes=1); signal.oaconvolve(x[0], x[1, :9])
signal.welch(x.T, 9, "bohman", 16, axis=0, average="median")
signal.csd(x, x[0, :50], 9, nperseg=16); signal.coherence(x, x[::-1], nperseg=16)
signal.periodogram(x, nfft=32); signal.spectrogram(x, nperseg=16)
signal.stft(x.T, nperseg=16, axis=0, detrend=lambda s: s * 2)
signal.istft(signal.stft(x[0], nperseg=16)[2])
ndimage.gaussian_filter(x, 1, mode=["wrap", "nearest"])
ndimage.gaussian_filter1d(x, 2, order=1, radius=3); ndimage.uniform_filter(x)
ndimage.uniform_filter1d((9 * x).astype("i2"), 4); ndimage.minimum_filter(x, 2)
ndimage.maximum_filter(x, footprint=np.eye(3)); ndimage.minimum_filter1d(x, 3)
ndimage.maximum_filter1d(x, 2, 0); ndimage.median_filter(x, 3, output="f4")
ndimage.rank_filter(x, 1, 2); ndimage.percentile_filter(x, -20, 3)
ndimage.map_coordinates(x, abs(x[:2]), mode="mirror")
"""
CALLS = [text.strip() for line in CALLS.split("\n") if line for text in line.split(";")]


@pytest.mark.parametrize(
    "text",
    [pytest.param(text, marks=[pytest.mark.cpu] * (i % 8 > 0)) for i, text in enumerate(CALLS)],
)
def test_one_import_is_enough(noise, text):
    def call(x, library):
        result = eval(
            text, globals(), {"x": x, "signal": library.signal, "ndimage": library.ndimage}
        )
        return result if isinstance(result, tuple) else (result,)

    x = noise("f8", 3, 60)
    want = call(x, scipy)
    traced = [] if "x" not in text or "find_peaks" in text else [wk.jit(lambda x: call(x, wk))(x)]
    for results in [call(x, wk), *traced]:
        for got, theirs in zip(results, want, strict=True):
            assert_near(np.asarray(got), theirs, 1e-9)


def test_the_rest_is_scipys_and_so_are_the_errors():
    assert not [
        name for name in wk.signal.__all__ + wk.ndimage.__all__ if f".{name}(" not in "".join(CALLS)
    ]
    assert wk.signal.freqz is scipy.signal.freqz and wk.ndimage.label is scipy.ndimage.label
    with pytest.raises(RuntimeError):
        wk.ndimage.median_filter(np.ones(5))
    with pytest.raises(ValueError, match="only the method 'pad'"):
        wk.signal.filtfilt([1, 1], [1, 0.5], np.ones(50), method="gust")
