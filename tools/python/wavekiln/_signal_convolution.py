"""scipy.signal's convolutions, over any number of axes."""

from string import ascii_lowercase
from typing import Any

import numpy as np

from . import ops
from ._jit import jit
from ._scipy import array, like

_signal = like("signal")
_MOST_DIRECT = 32


def _middle(x: Any, shape: list[int]) -> Any:
    starts = [(size - kept) // 2 for size, kept in zip(x.shape, shape, strict=True)]
    return x[tuple(slice(start, start + kept) for start, kept in zip(starts, shape, strict=True))]


def _summed(x: Any, h: Any, axes: list[int]) -> Any:
    """In full, over all axes."""
    for axis in reversed(axes):
        x = ops.pad(x, axis=axis, before=h.shape[axis] - 1, after=h.shape[axis] - 1)
    for axis in reversed(axes):
        x = ops.frame(x, h.shape[axis], 1, axis=axis)
    taps = ascii_lowercase[: h.ndim]
    pairs = "".join(tap.upper() + tap for tap in taps)
    return ops.einsum([x, ops.flip(h)], f"{pairs},{taps}->{taps.upper()}")


def _by_spectra(x: Any, h: Any, axes: list[int]) -> Any:
    """In full, over more axes than one transform takes."""
    is_real = "c" not in (x.dtype.kind, h.dtype.kind)
    for axis in axes:
        size = x.shape[axis] + h.shape[axis] - 1
        x, h = (ops.fft(part, fft_length=size, axes=axis) for part in [x, h])
    y = x * h
    for axis in axes:
        y = ops.ifft(y, axes=axis)
    return y.real if is_real else y


@jit
def _convolved(
    x: Any, h: Any, mode: str, axes: Any, is_direct: bool, correlates: bool = False
) -> Any:
    if x.ndim != h.ndim or mode not in ("full", "same", "valid"):
        raise ValueError(
            f"it takes as many axes in each, and a known mode, not {x.ndim}, {h.ndim} and {mode!r}"
        )
    h = ops.conj(ops.flip(h)) if correlates else h
    if x.ndim == 0:
        return x * h
    axes = list(range(x.ndim)) if axes is None else [range(x.ndim)[axis] for axis in axes]
    if not 0 < len(axes) == len(set(axes)):
        raise ValueError(f"axes must differ, and not be empty, but are {axes}")
    long = [axis for axis in axes if is_direct or min(x.shape[axis], h.shape[axis]) > 1]
    excess = [x.shape[axis] - h.shape[axis] for axis in long]
    if mode == "valid" and min(excess, default=0) < 0 < max(excess):
        raise ValueError(
            "in the mode valid, one must be at least as large as the other on every axis"
        )
    if not long:
        y = x * h
    elif not is_direct:
        y = (
            ops.fftconvolve(x, h, axes=long, mode=mode)
            if len(long) <= 3
            else _by_spectra(x, h, long)
        )
    elif x.ndim == 1:
        y = ops.convolve(x, h, mode=mode, method="direct")
    else:
        y = _summed(x, h, long) if x.size >= h.size else _summed(h, x, long)
    if mode == "valid":
        return _middle(
            y,
            [abs(x.shape[i] - h.shape[i]) + 1 if i in long else y.shape[i] for i in range(y.ndim)],
        )
    return _middle(y, x.shape) if mode == "same" else y


def _by_method(in1: Any, in2: Any, mode: str, method: str, correlates: bool) -> Any:
    x, h = array(in1), array(in2)
    if method not in ("auto", "direct", "fft"):
        raise ValueError(f"method must be 'auto', 'direct' or 'fft', not {method!r}")
    is_exact = np.result_type(x.dtype, h.dtype).kind in "biu"
    if method == "auto" and x.ndim == h.ndim == 1:
        return (ops.correlate if correlates else ops.convolve)(x, h, mode=mode)
    is_direct = (
        is_exact or method == "direct" or (method == "auto" and min(x.size, h.size) <= _MOST_DIRECT)
    )
    return _convolved(x, h, mode, None, is_direct, correlates)[()]


@_signal
def convolve(in1: Any, in2: Any, mode: str = "full", method: str = "auto") -> Any:
    return _by_method(in1, in2, mode, method, False)


@_signal
def correlate(in1: Any, in2: Any, mode: str = "full", method: str = "auto") -> Any:
    return _by_method(in1, in2, mode, method, True)


@_signal
def fftconvolve(in1: Any, in2: Any, mode: str = "full", axes: Any = None) -> Any:
    x, h = array(in1), array(in2)
    if x.ndim == h.ndim and 0 in (x.size, h.size):
        return np.array([])
    return _convolved(x, h, mode, None if axes is None else np.atleast_1d(axes).tolist(), False)[()]


@_signal
def oaconvolve(in1: Any, in2: Any, mode: str = "full", axes: Any = None) -> Any:
    x, h = array(in1), array(in2)
    if x.ndim == h.ndim == 1 and axes is None and x.size and h.size and x.dtype.kind in "fc":
        return ops.convolve(x, h, mode=mode)
    return fftconvolve(x, h, mode, axes)
