"""NumPy's functions and ufuncs, for operands. Each has NumPy's parameters, as far as it takes them.

One that is not here runs NumPy's own code, if that needs no values.
"""

from collections import namedtuple
from collections.abc import Callable
from functools import partial, reduce
from itertools import count
from math import inf, log, pi
from string import ascii_letters
from typing import Any

import numpy as np

from . import ops
from ._operators import FUNCTIONS, NUMPY

Function = Callable[..., Any]
EighResult = namedtuple("EighResult", "eigenvalues eigenvectors")

_NAMESAKES = """add floor_divide remainder minimum maximum less greater equal not_equal less_equal
    greater_equal sqrt cbrt square exp expm1 log log2 log10 log1p sin cos sinh cosh tanh floor ceil
    sign copysign isnan bitwise_and bitwise_or bitwise_xor left_shift right_shift matmul"""
_RENAMED = {
    "subtract": "sub",
    "multiply": "mul",
    "divide": "div",
    "power": "pow",
    "negative": "neg",
    "positive": "copy",
    "absolute": "abs",
    "fabs": "abs",
    "conjugate": "conj",
    "arctan": "atan",
    "arctan2": "atan2",
    "rint": "round",
    "invert": "bitwise_not",
    "expit": "sigmoid",
    "erf": "erf",
}


def _serves(*names: str) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        NUMPY.update(dict.fromkeys(names, function))
        return function

    return register


def _array(x: Any) -> Any:
    return x if hasattr(x, "shape") else np.asarray(x)


def _axis(axis: int, rank: int) -> int:
    return range(rank)[axis]


def _axes(axes: Any, rank: int) -> list[int]:
    return [_axis(axis, rank) for axis in (range(rank) if axes is None else np.atleast_1d(axes))]


def _flat(x: Any, axis: int | None) -> tuple[Any, int]:
    return (ops.reshape(x, [-1]), 0) if axis is None else (x, axis)


def _truth(x: Any) -> Any:
    return ops.cast(x, bool)


def _inexact(x: Any) -> Any:
    return x if x.dtype.kind in "fc" else x.astype("f8")


def _is_infinite(x: Any) -> Any:
    return (ops.abs(x.real) == inf) | (ops.abs(x.imag) == inf)


def _leg(x: Any) -> Any:
    return ops.sqrt((1 - x) * (1 + x))


NUMPY.update({name: FUNCTIONS[name] for name in _NAMESAKES.split()})
NUMPY.update({theirs: FUNCTIONS[ours] for theirs, ours in _RENAMED.items()})
NUMPY.update(
    {
        "trunc": lambda x: ops.copysign(ops.floor(abs(x)), x),
        "tan": lambda x: ops.sin(x) / ops.cos(x),
        "arcsin": lambda x: ops.atan2(x, _leg(x)),
        "arccos": lambda x: ops.atan2(_leg(x), x),
        "arctanh": lambda x: (ops.log1p(x) - ops.log1p(-x)) / 2,
        "exp2": lambda x: ops.pow(2.0, x),
        "reciprocal": lambda x: (1 / x).astype(x.dtype),
        "hypot": lambda a, b: ops.abs(ops.complex(a, b)),
        "logaddexp": lambda a, b: (
            ops.maximum(a, b) + ops.where(a == b, log(2), ops.log1p(ops.exp(-abs(a - b))))
        ),
        "fmax": lambda a, b: ops.where(ops.isnan(b) | (a > b), a, b),
        "fmin": lambda a, b: ops.where(ops.isnan(b) | (a < b), a, b),
        "isinf": _is_infinite,
        "isfinite": lambda x: ~(_is_infinite(x) | ops.isnan(x)),
        "logical_and": lambda a, b: _truth(a) & _truth(b),
        "logical_or": lambda a, b: _truth(a) | _truth(b),
        "logical_xor": lambda a, b: _truth(a) ^ _truth(b),
        "logical_not": lambda x: ~_truth(x),
        **dict.fromkeys(["deg2rad", "radians"], lambda x: x * (pi / 180)),
        **dict.fromkeys(["rad2deg", "degrees"], lambda x: x * (180 / pi)),
        "angle": lambda z, deg=False: ops.angle(z) * (180 / pi) if deg else ops.angle(z),
        "sinc": lambda x: ops.where(x == 0, 1, ops.sin(pi * x) / (pi * x)),
        "where": lambda condition, x, y, /: ops.where(condition, x, y),
        "copy": lambda a: ops.copy(a),
        "isclose": lambda a, b, rtol=1e-5, atol=1e-8: (
            (a == b) | ((abs(a - b) <= atol + rtol * abs(b)) & (abs(b) < inf))
        ),
        "ravel": lambda a: a.reshape(-1),
        "broadcast_to": lambda array, shape: ops.broadcast_to(array, shape),
        "take": lambda a, indices, axis=None: ops.gather(
            _flat(a, axis)[0], indices, axis=axis or 0
        ),
        "take_along_axis": lambda arr, indices, axis=-1: ops.take_along_axis(
            _flat(arr, axis)[0], indices, axis=axis or 0
        ),
        "concatenate": lambda arrays, /, axis=0: ops.concat(
            [_flat(x, axis)[0] for x in arrays], axis=axis or 0
        ),
        "stack": lambda arrays, axis=0: ops.concat(
            [ops.expand_dims(x, axis) for x in arrays], axis=axis
        ),
        "vstack": lambda tup: ops.concat([_at_least(2, x) for x in tup]),
        "hstack": lambda tup: ops.concat(
            [_at_least(1, x) for x in tup], axis=int(np.ndim(tup[0]) > 1)
        ),
        "column_stack": lambda tup: ops.concat([ops.reshape(x, [len(x), -1]) for x in tup], axis=1),
        "append": lambda arr, values, axis=None: np.concatenate([arr, values], axis),
        "atleast_1d": lambda x: _at_least(1, x),
        "atleast_2d": lambda x: _at_least(2, x),
        "zeros_like": lambda a, dtype=None, *, shape=None: _full_like(a, 0, dtype, shape=shape),
        "empty_like": lambda a, dtype=None, *, shape=None: _full_like(a, 0, dtype, shape=shape),
        "ones_like": lambda a, dtype=None, *, shape=None: _full_like(a, 1, dtype, shape=shape),
        "triu": lambda m, k=0: ops.where(
            ~np.tri(m.shape[-2], m.shape[-1], k - 1, bool), m, np.zeros_like(m)
        ),
        "tril": lambda m, k=0: ops.where(
            np.tri(m.shape[-2], m.shape[-1], k, bool), m, np.zeros_like(m)
        ),
        "trace": lambda a, offset=0, axis1=0, axis2=1: np.sum(
            _diagonal(a, offset, axis1, axis2), -1
        ),
        "unwrap": lambda p, discont=None, axis=-1, *, period=2 * pi: ops.unwrap(
            p, discont=discont, axis=axis, period=period
        ),
        "interp": lambda x, xp, fp, left=None, right=None: ops.interp(
            ops.cast(x, "f8"), xp, fp, left=left, right=right
        ),
        "searchsorted": lambda a, v, side="left": ops.searchsorted(a, v, side=side),
        "sort": lambda a, axis=-1, kind=None, *, stable=None: ops.sort(
            _flat(a, axis)[0], axis=axis or 0
        ),
        "argsort": lambda a, axis=-1, kind=None, *, stable=None: ops.argsort(
            _flat(a, axis)[0], axis=axis or 0
        ),
        "partition": lambda a, kth, axis=-1: np.sort(a, axis),
        "argpartition": lambda a, kth, axis=-1: np.argsort(a, axis),
        "median": lambda a, axis=None, *, keepdims=False: ops.median(
            a, axes=axis, keepdims=keepdims
        ),
        "quantile": lambda a, q, axis=None, *, method="linear", keepdims=False: ops.quantile(
            a, q, axes=axis, method=method, keepdims=keepdims
        ),
        "percentile": lambda a, q, axis=None, **options: np.quantile(
            a, np.divide(q, 100), axis, **options
        ),
        "any": lambda a, axis=None, *, keepdims=False: ops.max(
            _truth(a), axes=axis, keepdims=keepdims
        ),
        "all": lambda a, axis=None, *, keepdims=False: ops.min(
            _truth(a), axes=axis, keepdims=keepdims
        ),
        "count_nonzero": lambda a, axis=None, *, keepdims=False: ops.sum(
            _truth(a), axes=axis, keepdims=keepdims
        ),
        "ptp": lambda a, axis=None, *, keepdims=False: (
            a.max(axis, keepdims=keepdims) - a.min(axis, keepdims=keepdims)
        ),
        "var": lambda a, *args, **options: ops.square(NUMPY["std"](a, *args, **options)),
        "nansum": lambda a, axis=None, *, keepdims=False: ops.sum(
            ops.where(ops.isnan(a), 0, a), axes=axis, keepdims=keepdims
        ),
        "nanmean": lambda a, axis=None, *, keepdims=False: (
            np.nansum(a, axis, keepdims=keepdims)
            / (~ops.isnan(a)).sum(axis, keepdims=keepdims).astype(_inexact(a).real.dtype)
        ),
        "cumsum": lambda a, axis=None, dtype=None: ops.cumsum(a, axis=axis, dtype=dtype),
        "add.accumulate": lambda a, axis=0, dtype=None: ops.cumsum(a, axis=axis, dtype=dtype),
        "einsum": lambda subscripts, *operands, optimize=False: ops.einsum(operands, subscripts),
        "outer": lambda a, b: ops.reshape(a, [-1, 1]) * ops.reshape(b, [-1]),
        "inner": lambda a, b: _tensordot(a, b, (-1, -1)),
        "vdot": lambda a, b: ops.conj(ops.reshape(a, [-1])) @ ops.reshape(b, [-1]),
        "dot": lambda a, b: (
            _tensordot(a, b, (-1, max(np.ndim(b) - 2, 0))) if np.ndim(a) and np.ndim(b) else a * b
        ),
        "polyval": lambda p, x: reduce(
            lambda total, coefficient: total * x + coefficient, p, 0 * x
        ),
        "convolve": lambda a, v, mode="full": ops.convolve(
            *sorted([a, v], key=len, reverse=True), mode=mode
        ),
        "linalg.solve": lambda a, b: ops.solve(a, b),
        "linalg.inv": lambda a: ops.solve(a, np.eye(a.shape[-1], dtype=a.dtype)),
        "linalg.eigvalsh": lambda a, UPLO="L": _eigh(a, UPLO)[0],
        "fft.fftshift": lambda x, axes=None: ops.fftshift(x, axes=axes),
        "fft.ifftshift": lambda x, axes=None: ops.ifftshift(x, axes=axes),
    }
)


def _reduction(op: str) -> Function:
    def reduced(a: Any, axis: Any = None, dtype: Any = None, out: None = None, **more: Any) -> Any:
        more = {name: value for name, value in more.items() if value is not None}
        if out is not None or more.keys() - {"keepdims", "ddof", "axes"}:
            raise TypeError(f"wavekiln serves numpy.{op} without out, initial or where")
        if dtype is None:
            return FUNCTIONS[op](a, axis=axis, **more)
        return FUNCTIONS[op](a.astype(dtype), axis=axis, **more).astype(dtype)

    return reduced


def _along_first(name: str, a: Any, axis: Any = 0, **options: Any) -> Any:
    return NUMPY[name](a, axis, **options)


NUMPY.update(
    {op: _reduction(op) for op in ["sum", "prod", "mean", "std", "min", "max", "argmin", "argmax"]}
)
NUMPY.update({"amin": NUMPY["min"], "amax": NUMPY["max"]})
for ufunc, name in {"add": "sum", "multiply": "prod", "minimum": "min", "maximum": "max"}.items():
    NUMPY[f"{ufunc}.reduce"] = partial(_along_first, name)


def _at_least(rank: int, x: Any) -> Any:
    return _array(x).reshape((1,) * (rank - np.ndim(x)) + np.shape(x))


@_serves("clip")
def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    for op, limit in [("maximum", a_min), ("maximum", min), ("minimum", a_max), ("minimum", max)]:
        a = a if limit is None else FUNCTIONS[op](a, limit)
    return ops.copy(a)


@_serves("round", "around")
def _round(a: Any, decimals: int = 0, out: None = None) -> Any:
    if out is not None:
        raise TypeError("wavekiln serves numpy.round without out")
    if decimals == 0 or (decimals > 0 and a.dtype.kind in "iu"):
        return ops.round(a) if a.dtype.kind in "fc" else ops.copy(a)
    scale = 10.0 ** abs(decimals)
    return (ops.round(a * scale) / scale if decimals > 0 else ops.round(a / scale) * scale).astype(
        a.dtype
    )


@_serves("nan_to_num")
def _nan_to_num(x: Any, *, nan: float = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    if x.dtype.kind == "c":
        return ops.complex(
            *(_nan_to_num(y, nan=nan, posinf=posinf, neginf=neginf) for y in [x.real, x.imag])
        )
    if x.dtype.kind != "f":
        return ops.copy(x)
    most = float(np.finfo(x.dtype).max)
    high = ops.where(x == inf, most if posinf is None else posinf, x)
    return ops.where(
        ops.isnan(x), nan, ops.where(x == -inf, -most if neginf is None else neginf, high)
    )


@_serves("full_like")
def _full_like(a: Any, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> Any:
    value = a.graph.apply("cast", [fill_value], {"dtype": np.dtype(dtype or a.dtype)})
    return ops.broadcast_to(value, a.shape if shape is None else shape)


@_serves("squeeze")
def _squeeze(a: Any, axis: Any = None) -> Any:
    gone = (
        [i for i, size in enumerate(a.shape) if size == 1] if axis is None else _axes(axis, a.ndim)
    )
    if any(a.shape[i] != 1 for i in gone):
        raise ValueError(f"axis {axis} of the shape {a.shape} is not of size 1")
    return a.reshape([size for i, size in enumerate(a.shape) if i not in gone])


@_serves("expand_dims")
def _expand_dims(a: Any, axis: Any) -> Any:
    return a.reshape(np.expand_dims(np.broadcast_to(0, a.shape), axis).shape)


@_serves("swapaxes")
def _swapaxes(a: Any, axis1: int, axis2: int) -> Any:
    order = list(range(a.ndim))
    order[axis1], order[axis2] = order[axis2], order[axis1]
    return a.transpose(order)


@_serves("diagonal")
def _diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    a = np.moveaxis(a, (axis1, axis2), (-2, -1))[..., max(-offset, 0) :, max(offset, 0) :]
    size = min(a.shape[-2:])
    return ops.einsum([a[..., :size, :size]], "...ii->...i")


@_serves("diag")
def _diag(v: Any, k: int = 0) -> Any:
    if v.ndim != 1:
        return _diagonal(v, k)
    columns = ops.pad(v, before=max(k, 0), after=max(-k, 0))
    return ops.where(np.eye(len(columns), k=k, dtype=bool), columns, np.zeros_like(columns))


@_serves("roll")
def _roll(a: Any, shift: Any, axis: Any = None) -> Any:
    for places, along in np.broadcast(shift, axis):
        a = ops.roll(a, places, axis=along)
    return a


@_serves("repeat")
def _repeat(a: Any, repeats: Any, axis: int | None = None) -> Any:
    a, axis = _flat(a, axis)
    axis = _axis(axis, a.ndim)
    if np.ndim(repeats):
        return ops.gather(a, np.arange(a.shape[axis]).repeat(repeats), axis=axis)
    head, size, tail = a.shape[:axis], a.shape[axis], a.shape[axis + 1 :]
    copies = ops.broadcast_to(ops.expand_dims(a, axis + 1), [*head, size, repeats, *tail])
    return ops.reshape(copies, [*head, size * repeats, *tail])


@_serves("tile")
def _tile(A: Any, reps: Any) -> Any:
    A = ops.copy(_at_least(np.size(reps), A))
    for axis, times in zip(count(-1, -1), np.atleast_1d(reps)[::-1]):
        A = ops.pad(A, axis=axis, after=A.shape[axis] * (times - 1), mode="wrap")
    return A


@_serves("pad")
def _pad(
    array: Any,
    pad_width: Any,
    mode: str = "constant",
    *,
    constant_values: Any = 0,
    end_values: Any = 0,
    reflect_type: str = "even",
) -> Any:
    if reflect_type == "odd":
        mode = {"reflect": "antireflect", "symmetric": "odd_symmetric"}[mode]
    widths = np.broadcast_to(pad_width, (array.ndim, 2))
    values = (
        np.broadcast_to(end_values if mode == "linear_ramp" else constant_values, widths.shape)
        + 0.0
    )
    for axis, ((before, after), (first, last)) in enumerate(zip(widths, values, strict=True)):
        if first != last:
            array, before = ops.pad(array, axis=axis, before=before, mode=mode, value=first), 0
        array = ops.pad(array, axis=axis, before=before, after=after, mode=mode, value=last)
    return array


@_serves("lib.stride_tricks.sliding_window_view")
def _sliding_window_view(x: Any, window_shape: Any, axis: Any = None) -> Any:
    for along, size in zip(_axes(axis, x.ndim), np.atleast_1d(window_shape), strict=True):
        x = np.moveaxis(ops.frame(x, size, 1, axis=along), along + 1, -1)
    return x


@_serves("diff")
def _diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Any:
    slab = [1 if i == _axis(axis, a.ndim) else size for i, size in enumerate(a.shape)]
    parts = [
        x if np.ndim(x) else ops.broadcast_to(_array(x), slab)
        for x in [prepend, a, append]
        if x is not None
    ]
    return ops.diff(ops.concat(parts, axis=axis), n=n, axis=axis)


@_serves("gradient")
def _gradient(f: Any, spacing: float = 1.0, *, axis: Any = None) -> Any:
    slopes = []
    for along in _axes(axis, f.ndim):
        x = ops.pad(_inexact(f), axis=along, before=1, after=1, mode="antireflect")
        slopes.append(
            (ops.slice(x, axis=along, start=2) - ops.slice(x, axis=along, stop=-2)) / (2 * spacing)
        )
    return tuple(slopes) if len(slopes) > 1 else slopes[0]


@_serves("average")
def _average(a: Any, axis: Any = None, weights: Any = None, *, keepdims: bool = False) -> Any:
    if weights is None:
        return a.mean(axis, keepdims=keepdims)
    if np.shape(weights) != np.shape(a):
        weights = np.moveaxis(_at_least(a.ndim, weights), -1, axis)
    return ops.sum(a * weights, axes=axis, keepdims=keepdims) / ops.sum(
        weights, axes=axis, keepdims=keepdims
    )


@_serves("cov")
def _cov(m: Any, *, rowvar: bool = True, bias: bool = False) -> Any:
    x = _at_least(2, m if rowvar else m.T).astype(np.result_type(m.dtype, "f8"))
    x = x - x.mean(1, keepdims=True)
    return (x @ x.T.conj() / (x.shape[1] - (not bias))).squeeze()


@_serves("histogram")
def _histogram(
    a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> Any:
    run = partial(ops.histogram, a, weights, bins=bins, range=range, density=bool(density))
    return run(), run(result="edges")


@_serves("correlate")
def _correlate(a: Any, v: Any, mode: str = "valid") -> Any:
    if len(a) < len(v):
        return ops.flip(ops.conj(ops.correlate(v, a, mode=mode)))
    return ops.correlate(a, v, mode=mode)


@_serves("tensordot")
def _tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    ours, theirs = (
        (range(-axes, 0), range(axes)) if isinstance(axes, int) else map(np.atleast_1d, axes)
    )
    left, right = list(ascii_letters[: np.ndim(a)]), list(ascii_letters[::-1][: np.ndim(b)])
    for i, j in zip(ours, theirs, strict=True):
        if np.shape(a)[i] != np.shape(b)[j]:
            raise ValueError(f"axis {i} of {np.shape(a)} and axis {j} of {np.shape(b)} differ")
        right[j] = left[i]
    kept = [label for label in left + right if (label in left) != (label in right)]
    return ops.einsum([a, b], "".join([*left, ",", *right, "->", *kept]))


@_serves("linalg.eigh")
def _eigh(a: Any, UPLO: str = "L") -> Any:
    a = a.mT.conj() if UPLO.upper() == "U" else a
    return EighResult(ops.eigh(a), ops.eigh(a, result="vectors"))


@_serves("linalg.norm")
def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = _inexact(x)
    if ord in (None, "fro"):
        return ops.sqrt(ops.abs2(x).sum(axis, keepdims=keepdims))
    if len(_axes(axis, x.ndim)) != 1 or ord == 0:
        raise TypeError(f"wavekiln does not serve numpy.linalg.norm with ord={ord} there")
    if abs(ord) == inf:
        return (abs(x).max if ord > 0 else abs(x).min)(axis, keepdims=keepdims)
    return (abs(x) ** ord).sum(axis, keepdims=keepdims) ** (1 / ord)


def _fft(op: str, a: Any, n: Any = None, axis: int = -1, norm: str | None = None) -> Any:
    return FUNCTIONS[op](a, fft_length=n, axes=axis, norm=norm)


def _fftn(op: str, usual: Any, a: Any, s: Any = None, axes: Any = None, norm: Any = None) -> Any:
    if axes is None:
        axes = usual or range(-(a.ndim if s is None else len(s)), 0)
    if len(axes) > 3:
        raise TypeError(f"wavekiln serves numpy.fft.{op}n over 3 axes at most")
    return FUNCTIONS[op + ["", "2d", "3d"][len(axes) - 1]](a, fft_length=s, axes=axes, norm=norm)


for name in ["fft", "ifft", "rfft", "irfft"]:
    NUMPY[f"fft.{name}"] = partial(_fft, name)
    NUMPY[f"fft.{name}2"] = partial(_fftn, name, (-2, -1))
    NUMPY[f"fft.{name}n"] = partial(_fftn, name, None)
