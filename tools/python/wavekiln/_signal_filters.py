"""scipy.signal's filters, their design, and changes of rate."""

import operator
import warnings
from functools import partial
from typing import Any

import numpy as np

from . import ops
from ._jit import jit
from ._operators import FUNCTIONS
from ._scipy import array, like, moved, scipys

_signal = like("signal")
_BANDS = {
    "lowpass": "l low lp",
    "highpass": "h high hp",
    "bandpass": "band bp pass",
    "bandstop": "bands bs stop",
}


@jit
def _results(op: str, results: tuple[str, ...], *inputs: Any, **attrs: Any) -> Any:
    return tuple(FUNCTIONS[op](*inputs, result=result, **attrs) for result in results)


def _vector(x: Any) -> Any:
    x = array(x)
    return x if x.ndim else x.reshape(1)


def _sections(sos: Any) -> Any:
    sos = array(sos)
    if isinstance(sos, np.ndarray) and not np.all(np.atleast_2d(sos)[:, 3] == 1):
        raise ValueError("each section must have an a0 of 1")
    return sos


@_signal
def lfilter(b: Any, a: Any, x: Any, axis: int = -1, zi: Any = None) -> Any:
    inputs = _vector(b), _vector(a), array(x)
    if zi is None:
        return ops.lfilter(*inputs, axis=axis)
    zi, order = array(zi), max(inputs[0].size, inputs[1].size) - 1
    if zi.ndim != inputs[2].ndim or zi.shape[axis] != order:
        raise ValueError(f"zi must have the axes of x, and {order} states along axis {axis}")
    return _results("lfilter", ("y", "zf"), *inputs, zi, axis=axis)


@_signal
def sosfilt(sos: Any, x: Any, axis: int = -1, zi: Any = None) -> Any:
    sos, x = _sections(sos), array(x)
    if zi is None:
        return ops.sosfilt(sos, x, axis=axis)
    y, zf = _results("sosfilt", ("y", "zf"), sos, x, array(zi), axis=axis)
    if zf.shape != np.shape(zi):
        raise ValueError(f"zi must have the shape {zf.shape}, not {np.shape(zi)}")
    return y, zf


@_signal
def filtfilt(
    b: Any,
    a: Any,
    x: Any,
    axis: int = -1,
    padtype: str | None = "odd",
    padlen: int | None = None,
    method: str = "pad",
    irlen: int | None = None,
) -> Any:
    """It lacks Gustafsson's method."""
    if method != "pad":
        raise ValueError(f"wavekiln has only the method 'pad', not {method!r}")
    return ops.filtfilt(
        _vector(b), _vector(a), array(x), axis=axis, padtype=padtype or "none", padlen=padlen
    )


@_signal
def sosfiltfilt(
    sos: Any, x: Any, axis: int = -1, padtype: str | None = "odd", padlen: int | None = None
) -> Any:
    return ops.sosfiltfilt(
        _sections(sos), array(x), axis=axis, padtype=padtype or "none", padlen=padlen
    )


def _designed(
    op: str, numbers: list[Any], Wn: Any, btype: str, analog: bool, output: str, fs: Any
) -> Any:
    if output not in ("ba", "zpk", "sos") or (analog and fs is not None):
        raise ValueError("output must be 'ba', 'zpk' or 'sos', and an analog filter has no fs")
    btype = next(
        (band for band, names in _BANDS.items() if btype.lower() in names.split()), btype.lower()
    )
    design = partial(
        FUNCTIONS[op], *numbers, np.ravel(Wn) + 0.0, btype=btype, analog=bool(analog), fs=fs
    )
    if output == "ba":
        b, a = design(output="ba")
        return (np.trim_zeros(b, "f") if analog and isinstance(b, np.ndarray) else b), a
    if output == "sos" and not analog:
        return design()
    zeros, poles, gain = (design(output=part) for part in ["zeros", "poles", "gain"])
    if (
        isinstance(zeros, np.ndarray)
        and op in ("butter", "cheby1")
        and not btype.startswith("band")
    ):
        zeros = zeros.real
    if output == "zpk":
        return zeros, poles, gain[()]
    return scipys("signal", "zpk2sos")(zeros, poles, gain, analog=True)


@_signal
def butter(
    N: int,
    Wn: Any,
    btype: str = "low",
    analog: bool = False,
    output: str = "ba",
    fs: float | None = None,
) -> Any:
    return _designed("butter", [N], Wn, btype, analog, output, fs)


@_signal
def cheby1(
    N: int,
    rp: float,
    Wn: Any,
    btype: str = "low",
    analog: bool = False,
    output: str = "ba",
    fs: float | None = None,
) -> Any:
    return _designed("cheby1", [N, rp], Wn, btype, analog, output, fs)


@_signal
def cheby2(
    N: int,
    rs: float,
    Wn: Any,
    btype: str = "low",
    analog: bool = False,
    output: str = "ba",
    fs: float | None = None,
) -> Any:
    return _designed("cheby2", [N, rs], Wn, btype, analog, output, fs)


@_signal
def ellip(
    N: int,
    rp: float,
    rs: float,
    Wn: Any,
    btype: str = "low",
    analog: bool = False,
    output: str = "ba",
    fs: float | None = None,
) -> Any:
    return _designed("ellip", [N, rp, rs], Wn, btype, analog, output, fs)


@_signal
def iirnotch(w0: float, Q: float, fs: float = 2.0) -> Any:
    (section,) = ops.iirnotch(float(w0), float(Q), fs=float(fs))
    return section[:3], section[3:]


@_signal
def savgol_filter(
    x: Any,
    window_length: int,
    polyorder: int,
    deriv: int = 0,
    delta: float = 1.0,
    axis: int = -1,
    mode: str = "interp",
    cval: float = 0.0,
) -> Any:
    return ops.savgol_filter(
        array(x),
        window_length,
        polyorder,
        deriv=deriv,
        delta=delta,
        axis=axis,
        mode=mode,
        cval=cval,
    )


@_signal
def medfilt(volume: Any, kernel_size: Any = None) -> Any:
    volume = _vector(volume)
    if volume.dtype.kind not in "iuf":
        raise ValueError(f"it takes integers or real numbers, not {volume.dtype}")
    if np.any(np.greater(3 if kernel_size is None else kernel_size, volume.shape)):
        warnings.warn("kernel_size exceeds volume extent, so zeros fill the rest", stacklevel=3)
    return ops.medfilt(volume, kernel_size=kernel_size)


@_signal
def medfilt2d(input: Any, kernel_size: Any = 3) -> Any:
    if np.ndim(input) != 2:
        raise ValueError(f"it takes 2 axes, not {np.ndim(input)}")
    return medfilt(input, kernel_size)


@_signal
def detrend(
    data: Any, axis: int = -1, type: str = "linear", bp: Any = 0, overwrite_data: bool = False
) -> Any:
    data, type = array(data), {"l": "linear", "c": "constant"}.get(type, type)
    ends = np.unique([0, *np.ravel(bp if type == "linear" else 0), data.shape[axis]])
    if ends[-1] > data.shape[axis]:
        raise ValueError(f"a break point is past the {data.shape[axis]} samples")
    if len(ends) <= 2:
        return ops.detrend(data, type=type, axis=axis)
    parts = (
        ops.slice(data, axis=axis, start=a, stop=b) for a, b in zip(ends, ends[1:], strict=False)
    )
    return ops.concat([ops.detrend(part, axis=axis) for part in parts], axis=axis)


@_signal
def hilbert(x: Any, N: int | None = None, axis: int = -1) -> Any:
    return ops.hilbert(array(x), N=N, axis=axis)


@_signal
def upfirdn(
    h: Any,
    x: Any,
    up: int = 1,
    down: int = 1,
    axis: int = -1,
    mode: str = "constant",
    cval: float = 0,
) -> Any:
    return ops.upfirdn(array(h), array(x), up=up, down=down, axis=axis, mode=mode, cval=cval)


@_signal
def resample_poly(
    x: Any,
    up: int,
    down: int,
    axis: int = 0,
    window: Any = ("kaiser", 5.0),
    padtype: str = "constant",
    cval: float | None = None,
) -> Any:
    """up and down need not be whole."""
    if cval is not None and padtype != "constant":
        raise ValueError("cval is for the padtype 'constant'")
    if isinstance(window, str | tuple | float) and window != ("kaiser", 5.0) and up != down:
        factor = max(up, down) // np.gcd(up, down)
        window = scipys("signal", "firwin")(20 * factor + 1, 1 / factor, window=window)
    return ops.resample_poly(
        array(x), up=up, down=down, axis=axis, window=window, padtype=padtype, cval=cval
    )


@_signal
def resample(
    x: Any, num: int, t: Any = None, axis: int = 0, window: Any = None, domain: str = "time"
) -> Any:
    if domain not in ("time", "freq"):
        raise ValueError(f"domain must be 'time' or 'freq', not {domain!r}")
    x = ops.ifft(array(x), axes=axis) if domain == "freq" else array(x)
    n = x.shape[axis]
    if callable(window):
        window = window(np.fft.fftfreq(n))
    elif isinstance(window, str | tuple | float):
        window = np.fft.fftshift(scipys("signal", "get_window")(window, n))
    y = ops.resample(x, num, axis=axis, window=window)
    return y if t is None else (y, t[0] + (t[1] - t[0]) * n / num * np.arange(num))


@_signal
def decimate(
    x: Any,
    q: int,
    n: int | None = None,
    ftype: Any = "iir",
    axis: int = -1,
    zero_phase: bool = True,
) -> Any:
    x, q = array(x), operator.index(q)
    if isinstance(ftype, str):
        return ops.decimate(
            x, q, n=n and operator.index(n), ftype=ftype, axis=axis, zero_phase=bool(zero_phase)
        )
    system = ftype.to_tf()
    if len(system.den) == 1 and zero_phase:
        y = ops.convolve(moved(x, axis, -1), system.num / system.den, mode="same")
        y = moved(y, -1, axis)
    else:
        y = (filtfilt if zero_phase else lfilter)(system.num, system.den, x, axis)
    return ops.slice(y, axis=axis, step=q)


def _bounds(condition: Any) -> Any:
    if condition is None:
        return None
    is_pair = isinstance(condition, tuple | list) or np.shape(condition) == (2,)
    low, high = condition if is_pair else (condition, None)
    if not all(bound is None or np.ndim(bound) == 0 for bound in (low, high)):
        raise ValueError("wavekiln takes numbers as bounds, not an array with one for each sample")
    most = np.finfo("f8").max
    return np.clip(
        [-most if low is None else low, *([] if high is None else [high])], -most, most
    ).tolist()


@_signal
def find_peaks(
    x: Any,
    height: Any = None,
    threshold: Any = None,
    distance: Any = None,
    prominence: Any = None,
    width: Any = None,
    wlen: Any = None,
    rel_height: float = 0.5,
    plateau_size: Any = None,
) -> Any:
    """For an operand the arrays have room for all peaks, and are filled up with -1 or NaN."""
    x = array(x).astype("f8")
    if x.ndim != 1:
        raise ValueError(f"x must have one axis, not {x.ndim}")
    bases = "prominences left_bases right_bases"
    conditions = {
        "plateau_size": (plateau_size, "plateau_sizes left_edges right_edges"),
        "height": (height, "peak_heights"),
        "threshold": (threshold, "left_thresholds right_thresholds"),
        "prominence": (prominence, bases),
        "width": (width, f"{bases} widths width_heights left_ips right_ips"),
    }
    names = dict.fromkeys(
        name for given, text in conditions.values() if given is not None for name in text.split()
    )
    attrs = {name: _bounds(given) for name, (given, _) in conditions.items()}
    attrs |= {"distance": distance, "wlen": wlen, "rel_height": rel_height}
    found = _results(
        "find_peaks",
        ("peaks", *names),
        x,
        **{name: np.asarray(value).tolist() for name, value in attrs.items()},
    )
    if isinstance(found[0], np.ndarray):
        found = [values[found[0] >= 0] for values in found]
    return found[0], dict(zip(names, found[1:], strict=True))
