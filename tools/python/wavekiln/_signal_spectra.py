"""scipy.signal's spectra."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from . import ops
from ._jit import jit
from ._scipy import array, like, moved, scipys

_signal = like("signal")


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=5)


def _window(window: Any, length: int) -> Any:
    """As an op takes it. SciPy makes those that wavekiln lacks."""
    if not isinstance(window, str | tuple):
        return np.asarray(window, "f8")
    if window in ("hann", "hamming", "blackman", "boxcar") or window[0] in ("kaiser", "tukey"):
        return window
    return scipys("signal", "get_window")(window, length)


class _Segments(NamedTuple):
    window: Any
    nperseg: int
    noverlap: int
    nfft: int
    return_onesided: bool

    def frequencies(self, fs: float) -> Any:
        return (np.fft.rfftfreq if self.return_onesided else np.fft.fftfreq)(self.nfft, 1 / fs)

    def times(self, frames: int, fs: float, first: float) -> Any:
        return (np.arange(frames) * (self.nperseg - self.noverlap) + first) / fs

    def apply(self, op: Callable[..., Any], signals: list[Any], detrend: Any, **attrs: Any) -> Any:
        """Along the last axis. A function detrends segments, which then follow each other."""
        attrs |= self._asdict()
        if not callable(detrend):
            return op(
                *signals,
                detrend={"l": "linear", "c": "constant"}.get(detrend, detrend or "none"),
                **attrs,
            )
        frames = (ops.frame(x, self.nperseg, self.nperseg - self.noverlap) for x in signals)
        return op(
            *(detrend(x).reshape((*x.shape[:-2], -1)) for x in frames),
            detrend="none",
            **attrs | {"noverlap": 0},
        )


def _segments(
    x: Any, window: Any, nperseg: Any, noverlap: Any, nfft: Any, is_onesided: bool, share: int = 2
) -> _Segments:
    samples = x.shape[-1]
    if isinstance(window, str | tuple):
        nperseg = 256 if nperseg is None else int(nperseg)
        if nperseg > samples:
            _warn(f"nperseg={nperseg} is greater than signal length {samples}, so it is {samples}")
            nperseg = samples
    elif np.ndim(window) != 1 or nperseg not in (None, len(window)) or len(window) > samples:
        raise ValueError("the window must be a vector of nperseg values, and no longer than x")
    else:
        nperseg = len(window)
    noverlap = nperseg // share if noverlap is None else int(noverlap)
    nfft = nperseg if nfft is None else int(nfft)
    return _Segments(
        _window(window, nperseg), nperseg, noverlap, nfft, bool(is_onesided) and x.dtype.kind != "c"
    )


def _averaged(
    op: Callable[..., Any],
    signals: list[Any],
    fs: float,
    window: Any,
    sizes: list[Any],
    detrend: Any,
    is_onesided: bool,
    axis: int,
    **attrs: Any,
) -> Any:
    signals = [moved(array(x), axis, -1) for x in signals]
    samples = max(x.shape[-1] for x in signals)
    if any(x.size == 0 for x in signals):
        lines = np.broadcast_shapes(*(x.shape[:-1] for x in signals))
        empty = moved(np.empty((*lines, min(x.shape[-1] for x in signals))), -1, axis)
        return empty, empty.copy()
    signals = [
        x if x.shape[-1] == samples else ops.pad(x, after=samples - x.shape[-1]) for x in signals
    ]
    widest = max(signals, key=lambda x: bool(x.dtype.kind == "c"))
    nperseg, noverlap, nfft = sizes
    segments = _segments(widest, window, nperseg, noverlap, nfft, is_onesided)
    spectrum = segments.apply(op, signals, detrend, fs=float(fs), **attrs)
    return segments.frequencies(fs), moved(spectrum, -1, axis)


@_signal
def welch(
    x: Any,
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: Any = None,
    noverlap: Any = None,
    nfft: Any = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
) -> Any:
    return _averaged(
        ops.welch,
        [x],
        fs,
        window,
        [nperseg, noverlap, nfft],
        detrend,
        return_onesided,
        axis,
        scaling=scaling,
        average=average,
    )


@_signal
def csd(
    x: Any,
    y: Any,
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: Any = None,
    noverlap: Any = None,
    nfft: Any = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
) -> Any:
    return _averaged(
        ops.csd,
        [x, y],
        fs,
        window,
        [nperseg, noverlap, nfft],
        detrend,
        return_onesided,
        axis,
        scaling=scaling,
        average=average,
    )


@_signal
def coherence(
    x: Any,
    y: Any,
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: Any = None,
    noverlap: Any = None,
    nfft: Any = None,
    detrend: Any = "constant",
    axis: int = -1,
) -> Any:
    return _averaged(
        ops.coherence, [x, y], fs, window, [nperseg, noverlap, nfft], detrend, True, axis
    )


@_signal
def periodogram(
    x: Any,
    fs: float = 1.0,
    window: Any = "boxcar",
    nfft: Any = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
) -> Any:
    x = array(x)
    if nfft is not None and nfft < x.shape[axis]:
        x = ops.slice(x, axis=axis, stop=nfft)
    return welch(
        x,
        fs,
        "boxcar" if window is None else window,
        x.shape[axis],
        0,
        nfft,
        detrend,
        return_onesided,
        scaling,
        axis,
    )


def _frames_first(bins: Any, axis: int) -> Any:
    """The bins take the place of the samples, and the frames stay last."""
    return moved(bins, -2, range(bins.ndim - 1)[axis])


def _one_or_two_sided(x: Any, return_onesided: bool) -> None:
    if return_onesided and x.dtype.kind == "c":
        _warn("Input data is complex, switching to return_onesided=False")


@_signal
def stft(
    x: Any,
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: Any = 256,
    noverlap: Any = None,
    nfft: Any = None,
    detrend: Any = False,
    return_onesided: bool = True,
    boundary: Any = "zeros",
    padded: bool = True,
    axis: int = -1,
    scaling: str = "spectrum",
) -> Any:
    x = array(x)
    if scaling not in ("spectrum", "psd"):
        raise ValueError(f"scaling must be 'spectrum' or 'psd', not {scaling!r}")
    if x.size == 0:
        return np.empty(x.shape), np.empty(x.shape), np.empty(x.shape)
    x = moved(x, axis, -1)
    _one_or_two_sided(x, return_onesided)
    segments = _segments(x, window, nperseg, noverlap, nfft, return_onesided)
    first = segments.nperseg / 2 if boundary is None else 0
    if callable(detrend):
        mode = {"even": "reflect", "odd": "antireflect", "constant": "edge"}.get(
            boundary, "constant"
        )
        margin = 0 if boundary is None else segments.nperseg // 2
        x = ops.pad(x, before=margin, after=margin, mode=mode)
        x = ops.pad(
            x,
            after=padded
            * ((segments.nperseg - x.shape[-1]) % (segments.nperseg - segments.noverlap)),
        )
        boundary, padded = None, False
    bins = segments.apply(
        ops.stft,
        [x],
        detrend,
        boundary=boundary or "none",
        padded=bool(padded),
        scaling=scaling,
        fs=float(fs),
    )
    return (
        segments.frequencies(fs),
        segments.times(bins.shape[-1], fs, first),
        _frames_first(bins, axis),
    )


@jit
def _spectrogram(x: Any, segments: Any, detrend: Any, mode: str, **attrs: Any) -> Any:
    segments = _Segments(*segments)
    bins = segments.apply(ops.stft, [x], detrend, boundary="none", padded=False, **attrs)
    if mode != "psd":
        views: dict[str, Callable[[Any], Any]] = {
            "complex": ops.copy,
            "magnitude": ops.abs,
            "angle": ops.angle,
            "phase": lambda z: ops.unwrap(ops.angle(z), axis=-2),
        }
        return views[mode](bins)
    power = ops.abs2(bins)
    has_mirror = segments.return_onesided & (np.arange(bins.shape[-2]) * 2 % segments.nfft > 0)
    return power * (1 + has_mirror[:, None]).astype(power.dtype)


@_signal
def spectrogram(
    x: Any,
    fs: float = 1.0,
    window: Any = ("tukey", 0.25),
    nperseg: Any = None,
    noverlap: Any = None,
    nfft: Any = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    mode: str = "psd",
) -> Any:
    x = moved(array(x), axis, -1)
    _one_or_two_sided(x, return_onesided)
    segments = _segments(x, window, nperseg, noverlap, nfft, return_onesided, share=8)
    values = _spectrogram(
        x,
        tuple(segments),
        detrend,
        mode,
        scaling={"density": "psd", "spectrum": "spectrum"}[scaling],
        fs=float(fs),
    )
    return (
        segments.frequencies(fs),
        segments.times(values.shape[-1], fs, segments.nperseg / 2),
        _frames_first(values, axis),
    )


@_signal
def istft(
    Zxx: Any,
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: Any = None,
    noverlap: Any = None,
    nfft: Any = None,
    input_onesided: bool = True,
    boundary: bool = True,
    time_axis: int = -1,
    freq_axis: int = -2,
    scaling: str = "spectrum",
) -> Any:
    bins = moved(array(Zxx), (freq_axis, time_axis), (-2, -1))
    if scaling not in ("spectrum", "psd"):
        raise ValueError(f"scaling must be 'spectrum' or 'psd', not {scaling!r}")
    if nperseg is None:
        nperseg = 2 * (bins.shape[-2] - 1) if input_onesided else bins.shape[-2]
    x = ops.istft(
        bins,
        window=_window(window, nperseg),
        nperseg=nperseg,
        noverlap=noverlap,
        nfft=nfft,
        input_onesided=bool(input_onesided),
        boundary=bool(boundary),
        scaling=scaling,
        fs=float(fs),
    )
    bins_at, frames_at = (range(bins.ndim)[axis] for axis in (freq_axis, time_axis))
    if frames_at < bins.ndim - 1:
        x = moved(x, -1, frames_at - (bins_at < frames_at))
    return np.arange(x.shape[0]) / fs, x


@_signal
def czt(
    x: Any, m: int | None = None, w: complex | None = None, a: complex = 1 + 0j, *, axis: int = -1
) -> Any:
    x = array(x)
    return ops.czt(x.astype(np.result_type(x.dtype, "f8")), m=m, w=w, a=a, axis=axis)
