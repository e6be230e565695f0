"""NumPy's operators, methods and slicing, for operands and for device arrays."""

import operator
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from ._dtypes import DTYPES, Type

# One for each op. The module ops fills it in.
FUNCTIONS: dict[str, Callable[..., Any]] = {}

# NumPy's names, where they differ from ours.
_UFUNCS = {
    "subtract": "sub",
    "multiply": "mul",
    "divide": "div",
    "power": "pow",
    "negative": "neg",
    "positive": "copy",
    "absolute": "abs",
    "conjugate": "conj",
    "arctan": "atan",
    "rint": "round",
    "invert": "bitwise_not",
}


def _op(name: str, *inputs: Any, **attrs: Any) -> Any:
    return FUNCTIONS[name](*inputs, **attrs)


def _method(name: str) -> Callable[..., Any]:
    return lambda *operands: _op(name, *operands)


def _binary(name: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    return _method(name), lambda b, a: _op(name, a, b)


def _reduction(name: str) -> Callable[..., Any]:
    def reduce(x: Any, axis: Any = None, *, keepdims: bool = False, **rest: Any) -> Any:
        given = {key: value for key, value in rest.items() if value is not None}
        return _op(name, x, axis=axis, keepdims=keepdims, **given)

    return reduce


def _index_axis(x: Any, index: Any, axis: int) -> Any:
    if index is None:
        return _op("expand_dims", x, axis)
    if isinstance(index, slice):
        return _op("slice", x, axis=axis, start=index.start, stop=index.stop, step=index.step)
    if not _is_integer(index):
        return _op("gather", x, index, axis=axis)
    i = operator.index(index)
    return _op("squeeze", _op("slice", x, axis=axis, start=i, stop=i + 1 or None), axis)


def _is_integer(index: object) -> bool:
    return isinstance(index, int | np.integer) and not isinstance(index, bool)


def is_basic(key: Any) -> bool:
    """Whether NumPy gives a view for this index."""
    return all(
        index is None or index is ... or isinstance(index, slice) or _is_integer(index)
        for index in (key if isinstance(key, tuple) else (key,))
    )


def indexed(x: Any, key: Any) -> Any:
    """It needs no shape: axes after an ellipsis are counted from the end."""
    key = key if isinstance(key, tuple) else (key,)
    dots = [i for i, index in enumerate(key) if index is ...]
    picks = [
        index
        for index in key
        if index is not None and index is not ... and not isinstance(index, slice)
    ]
    if len(dots) > 1 or (len(picks) > 1 and not all(map(_is_integer, picks))):
        raise IndexError("an index may have one ellipsis, and integers or else one array")
    split = dots[0] if dots else len(key)
    # From the inside out, so that no step moves an axis that a later one counts.
    head, tail = key[:split], key[split + 1 :]
    for i in reversed(range(len(head))):
        x = _index_axis(x, head[i], sum(index is not None for index in head[:i]))
    for i in range(len(tail)):
        x = _index_axis(x, tail[i], -1 - sum(index is not None for index in tail[i + 1 :]))
    return x


class Operators:
    __slots__ = ()

    @property
    def type(self) -> Type:
        raise NotImplementedError

    @property
    def shape(self) -> tuple[int, ...]:
        return self.type[1]

    @property
    def dtype(self) -> np.dtype[Any]:
        return DTYPES[self.type[0]]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        return indexed(self, key)

    def __iter__(self) -> Iterator[Self]:
        return (self[i] for i in range(len(self)))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        name = _UFUNCS.get(ufunc.__name__, ufunc.__name__)
        is_ours = method == "__call__" and not options and name in FUNCTIONS
        return _op(name, *inputs) if is_ours else NotImplemented

    def reshape(self, *shape: Any) -> Any:
        return _op("reshape", self, shape[0] if len(shape) == 1 else shape)

    def transpose(self, *axes: Any) -> Any:
        return _op("transpose", self, perm=axes[0] if len(axes) == 1 else axes or None)

    def astype(self, dtype: DTypeLike) -> Any:
        return _op("cast", self, dtype)

    __add__, __radd__ = _binary("add")
    __sub__, __rsub__ = _binary("sub")
    __mul__, __rmul__ = _binary("mul")
    __truediv__, __rtruediv__ = _binary("div")
    __floordiv__, __rfloordiv__ = _binary("floor_divide")
    __mod__, __rmod__ = _binary("remainder")
    __pow__, __rpow__ = _binary("pow")
    __matmul__, __rmatmul__ = _binary("matmul")
    __and__, __rand__ = _binary("bitwise_and")
    __or__, __ror__ = _binary("bitwise_or")
    __xor__, __rxor__ = _binary("bitwise_xor")
    __lshift__, __rlshift__ = _binary("left_shift")
    __rshift__, __rrshift__ = _binary("right_shift")
    __lt__, __le__ = _method("less"), _method("less_equal")
    __gt__, __ge__ = _method("greater"), _method("greater_equal")
    __eq__, __ne__ = _method("equal"), _method("not_equal")
    __neg__, __pos__, __abs__ = _method("neg"), _method("copy"), _method("abs")
    __invert__, conj = _method("bitwise_not"), _method("conj")
    T, real, imag = (property(_method(name)) for name in ["transpose", "real", "imag"])
    sum, prod, mean, std = (_reduction(name) for name in ["sum", "prod", "mean", "std"])
    min, max, argmin, argmax = (_reduction(name) for name in ["min", "max", "argmin", "argmax"])
