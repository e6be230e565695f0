"""A back end for SciPy: `with scipy.fft.set_backend(wavekiln.scipy_fft): ...`

It takes the FFTs, the DCTs and the DSTs. All else goes back to SciPy: other transforms, long
doubles, empty arrays, plans, what the device cannot do, and calls that are mistakes, so that those
raise SciPy's own errors.
"""

import functools
import inspect
import operator
import re
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from . import ops
from ._dtypes import Spec
from ._errors import LimitError, UnsupportedError
from ._jit import Jit, jit

__ua_domain__ = "numpy.scipy.fft"

Ints = tuple[int, ...]
_OPPOSITE = {"backward": "forward", "ortho": "ortho", "forward": "backward"}
_PLAIN = {int, bool, str, type(None)}


def _along(op: str, x: Any, lengths: Ints, axes: Ints, norm: str) -> Any:
    """One to three axes."""
    name = op if len(axes) == 1 else f"{op}{len(axes)}d"
    return getattr(ops, name)(x, fft_length=lengths, axes=axes, norm=norm)


def _transform(x: Any, kind: str, lengths: Ints, axes: Ints, norm: str, type: int) -> Any:
    if kind == "hfft":
        return _transform(x.conj(), "irfft", lengths, axes, _OPPOSITE[norm], type)
    if kind == "ihfft":
        return _transform(x, "rfft", lengths, axes, _OPPOSITE[norm], type).conj()
    if kind.endswith(("dct", "dst")):
        for n, axis in zip(lengths, axes, strict=True):
            x = getattr(ops, kind)(x, type=type, n=n, axis=axis, norm=norm)
        return x
    if len(axes) <= 3:
        return _along(kind, x, lengths, axes, norm)
    # The real axis is first on the way out, and last on the way back.
    parts = [(kind, lengths[-3:], axes[-3:]), (kind.replace("r", ""), lengths[:-3], axes[:-3])]
    for part in parts[::-1] if kind == "irfft" else parts:
        x = _transform(x, *part, norm, type)
    return x


def _ints(value: Any) -> Ints:
    return tuple(map(operator.index, value if np.ndim(value) else [value]))


def _layout(kind: str, shape: Ints, given: dict[str, Any]) -> tuple[Ints, Ints]:
    """The lengths and axes. It raises for any that SciPy should look at."""
    lengths, axes = given.get("s"), given.get("axes")
    if "axis" in given:
        axes = operator.index(given["axis"])
        lengths = None if given["n"] is None else operator.index(given["n"])
    if axes is None:
        axes = range(-len(shape if lengths is None else _ints(lengths)), 0)
    axes = tuple(range(len(shape))[axis] for axis in _ints(axes))
    if lengths is None:
        lengths = [shape[axis] for axis in axes]
        if kind in ("irfft", "hfft"):
            lengths[-1] = 2 * (lengths[-1] - 1)
    lengths = _ints(lengths)
    if len(set(axes)) != len(axes) or len(lengths) != len(axes) or min(lengths) < 1:
        raise ValueError
    return lengths, axes


def _arguments(kind: str, given: dict[str, Any]) -> tuple[Any, ...] | None:
    x = given["x"]
    norm = "backward" if given["norm"] is None else given["norm"]
    type = operator.index(given.get("type", 2))
    workers = given["workers"]
    if (
        0 in x.shape
        or x.dtype.char not in "?bhilqBHILQefdFD"
        or (kind in ("rfft", "ihfft") and x.dtype.kind == "c")
        or norm not in _OPPOSITE
        or type not in (1, 2, 3, 4)
        or given.get("plan") is not None
        or given.get("orthogonalize") not in (None, norm == "ortho")
        or (workers is not None and not (operator.index(workers) > 0 or workers == -1))
    ):
        return None
    lengths, axes = _layout(kind, x.shape, given)
    return None if type == 1 and min(lengths) < 2 else (kind, lengths, axes, norm, type)


@functools.lru_cache(256)
def _jitted(*arguments: Any) -> Jit:
    return jit(lambda x: _transform(x, *arguments))


def _function_for(
    method: Callable[..., Any], shape: Ints, dtype: np.dtype[Any], /, *args: Any, **kwargs: Any
) -> Jit | None:
    match = re.fullmatch("(i?[rh]?fft|i?d[cs]t)[2n]?", method.__name__)
    if not match:
        return None
    bound = inspect.signature(method).bind(Spec(shape, dtype), *args, **kwargs)
    bound.apply_defaults()
    arguments = _arguments(match[1], bound.arguments)
    return _jitted(*arguments) if arguments else None


# Reading the arguments takes far longer than a short transform.
_known_function_for = functools.lru_cache(256, typed=True)(_function_for)


def __ua_function__(method: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    try:
        if not args:
            kwargs = dict(kwargs)
            args = (kwargs.pop("x"),)
        x, rest = np.asarray(args[0]), args[1:]
        is_plain = _PLAIN.issuperset(map(type, (*rest, *kwargs.values())))
        find = _known_function_for if is_plain else _function_for
        function = find(method, x.shape, x.dtype, *rest, **kwargs)
    except (TypeError, ValueError, LookupError):
        return NotImplemented
    if function is None:
        return NotImplemented
    if x.dtype.char not in "fdFD":
        x = x.astype("f4" if x.dtype.char == "e" else "f8")
    try:
        return function(x)
    except (LimitError, UnsupportedError):
        return NotImplemented
    except RuntimeError as error:  # After a fork.
        warnings.warn(f"SciPy takes over: {error}", stacklevel=2)
        return NotImplemented
